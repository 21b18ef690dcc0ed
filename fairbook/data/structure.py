"""Edges as a sparse matrix, and the statistics of a graph."""

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch_geometric.data import Data


def adjacency_matrix(edges: Tensor | np.ndarray, num_nodes: int) -> sp.csr_array:
    """The 0/1 adjacency of `edges` [2, E]: symmetric, without self-loops or repeats."""
    ends = edges.cpu().numpy() if isinstance(edges, Tensor) else np.asarray(edges)
    if ends.ndim != 2 or len(ends) != 2:
        raise ValueError(f"edge_index must have shape [2, edges], not {list(ends.shape)}.")
    if ends.size and not 0 <= ends.min() <= ends.max() < num_nodes:
        stray = ends.min() if ends.min() < 0 else ends.max()
        raise ValueError(f"An edge names node {stray}, but the nodes are 0 to {num_nodes - 1}.")
    source, target = ends.astype(np.int32)
    links = sp.csr_array((source != target, (source, target)), shape=(num_nodes, num_nodes))
    return (links + links.T).astype(np.float32)  # the Boolean sum drops the self-loops' zeros


def undirected(edges: Tensor | np.ndarray, num_nodes: int) -> Tensor:
    """A clean `edge_index` [2, 2E] that lists each edge in both directions."""
    links = adjacency_matrix(edges, num_nodes).tocoo()
    return torch.from_numpy(np.stack([links.row, links.col], dtype=np.int64))


def describe(data: Data) -> dict[str, int | list[int] | None]:
    """Counts of nodes, undirected edges, features, classes and groups. Needs no features."""
    links = adjacency_matrix(data.edge_index, data.num_nodes)
    counts: dict[str, int | list[int] | None] = {
        "nodes": data.num_nodes,
        "edges": links.nnz // 2,
        "features": None if data.x is None else data.x.shape[1],
        "isolated": int((np.diff(links.indptr) == 0).sum()),
        "class_sizes": data.y[data.y >= 0].long().bincount().tolist(),
    }
    if "sens" in data:
        sens, pairs = data.sens.cpu().numpy(), links.tocoo()
        between = int((sens[pairs.row] != sens[pairs.col]).sum()) // 2
        counts |= {
            "group_sizes": data.sens.long().bincount().tolist(),
            "edges_between": between,
            "edges_within": links.nnz // 2 - between,
        }
    return counts


def validate(data: Data) -> None:
    """Refuse a graph that cannot be trained on, and say why."""
    if not isinstance(data, Data):
        raise ValueError(f"Expected PyG Data, as from fairbook.load, not {type(data).__name__}.")
    for name in ("x", "edge_index", "y"):
        if not isinstance(getattr(data, name), Tensor):
            raise ValueError(f"The graph needs a tensor `{name}`.")
    if data.x.layout != torch.strided or data.x.ndim != 2 or not data.x.shape[1]:
        raise ValueError(f"x must be a dense [nodes, features] tensor, not {list(data.x.shape)}.")
    if len(data.x) != data.num_nodes:
        raise ValueError(f"x has {len(data.x)} rows, but the graph has {data.num_nodes} nodes.")
    if not (finite := data.x.isfinite()).all():
        row, column = (~finite).nonzero()[0].tolist()
        raise ValueError(f"x is not finite at row {row}, column {column}.")
    for name, lowest in (("y", -1), ("sens", 0)):
        if name not in data:
            continue
        values = data[name]
        if not isinstance(values, Tensor) or values.shape != (data.num_nodes,):
            raise ValueError(f"{name} must be a tensor of shape [{data.num_nodes}].")
        if (wrong := (values < lowest) | (values.double() % 1 != 0)).any():
            row = int(wrong.nonzero()[0])
            raise ValueError(
                f"{name} needs whole numbers from {lowest}: row {row} is {values[row]}."
            )
    if len(data.y[data.y >= 0].unique()) < 2:
        raise ValueError("y holds fewer than two classes (-1 means unlabelled).")
