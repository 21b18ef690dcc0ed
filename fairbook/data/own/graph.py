"""`read_graph`: from a node table and an edge list to PyG `Data`."""

import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch_geometric.data import Data

from fairbook.data.benchmarks import standardise
from fairbook.data.own import audit
from fairbook.data.own.columns import read_features, read_groups, read_labels
from fairbook.data.own.edges import MAX_NEIGHBOUR_NODES, NodeIndex, nearest_neighbours, read_edges
from fairbook.data.own.nodes import NodeTable, header_position
from fairbook.data.own.objects import MASKS, networkx_tables, pyg_tables
from fairbook.data.own.sheets import Rows, Sheet, as_text, fold, from_frame, read_sheet
from fairbook.data.structure import undirected

Names = str | Sequence[str] | None
OWN_ID = "(node)"


def read_graph(
    nodes: Any,
    edges: Any = None,
    *,
    label: str = "y",
    id: str | None = None,
    sensitive: Names = None,
    features: Names = None,
    drop: Names = None,
    categorical: Names = None,
    positive: Any = None,
    missing: Names = None,
    neighbours: int = 10,
    decimal: str | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    edge_sheet: str | None = None,
    edge_columns: Sequence[str] | None = None,
    edge_header: bool | None = None,
    verbose: bool = True,
) -> Data:
    """Read your own graph, for `fairbook.train` and `fairbook.compare`.

    Args:
        nodes: A CSV, TSV or Excel file, a DataFrame, a NetworkX graph or PyG `Data`.
        edges: A file or DataFrame with two ids per row. Without one, nearest neighbours are linked.
        label: The column to predict. A blank, or -1 beside two or more classes, is unlabelled.
        id: The column that the edges refer to. By default one called id or node, or else the
            DataFrame's index, or the rows counted from 0.
        sensitive: One column or several, whose combinations are the groups.
        features: The only columns to use. By default all but the id, label and sensitive ones.
        drop: Columns to leave out.
        categorical: Columns to treat as words, though they look like numbers or seldom repeat.
        positive: Of two classes, the one whose recall EO compares. By default the later one.
        missing: The texts that mean missing, beside a blank. By default NA, NaN, null, ? and such.
        neighbours: How many nearest neighbours to link, when there are no `edges`.
        decimal: `.` or `,`, where the file leaves it unclear. So too for the next six.
        delimiter: One character, `tab` or `space`, for both files.
        encoding: Such as `utf-8` or `cp1250`, for both files.
        sheet: The Excel sheet with the nodes.
        edge_sheet: The Excel sheet with the edges.
        edge_columns: The names of the edge list's two columns.
        edge_header: Whether the edge list has a header.
        verbose: Whether to print what was read, on standard error. It is also in `data.summary`.
    """
    label, groups, id = as_text(label), _names(sensitive), None if id is None else as_text(id)
    masks, from_pyg = {}, isinstance(nodes, Data)
    if from_pyg:
        groups = ["sens"] if sensitive is None and "sens" in nodes else groups
        masks = {name: nodes[name] for name in MASKS if name in nodes}
        nodes, own_edges = pyg_tables(nodes, [label, *groups, *_names(features), *_names(id)])
        if own_edges is not None and id in nodes and own_edges.isin(nodes.index).all(axis=None):
            own_edges = own_edges.apply(lambda ends: nodes[id].to_numpy()[ends])
        edges = own_edges if edges is None else edges
    elif hasattr(nodes, "adjacency"):
        nodes, own_edges = networkx_tables(nodes, OWN_ID)
        drop, id = [*_names(drop), *_names(id)], OWN_ID
        edges = own_edges if edges is None and len(own_edges) else edges
    if isinstance(nodes, pd.DataFrame):
        nodes, id = _with_index(nodes, id)

    def open_sheet(source: Any, name: str, fit: Callable[[Rows], int], **excel: Any) -> Sheet:
        if isinstance(source, pd.DataFrame):
            return from_frame(source, name)
        if not isinstance(source, str | Path):
            raise ValueError(f"{name} must be a path or a DataFrame, not {type(source).__name__}.")
        return read_sheet(source, fit, delimiter=delimiter, encoding=encoding, **excel)

    wanted = [label, *groups, *_names(id)]
    if len(set(map(fold, wanted))) < len(wanted):
        raise ValueError("The id, label and sensitive columns must all be different.")
    node_sheet = open_sheet(
        nodes, "The node table", lambda rows: header_position(rows, wanted) is not None, sheet=sheet
    )
    table = NodeTable(node_sheet, wanted, None if missing is None else _names(missing))
    label, *groups = (table.name_of(name) for name in (label, *groups))
    id = table.find_id([label, *groups]) if id is None else table.name_of(id)
    ids = table.ids(id)
    if edges is None and len(ids) > MAX_NEIGHBOUR_NODES:
        raise table.error(
            f"nearest neighbours are found for at most {MAX_NEIGHBOUR_NODES:,} nodes, and there "
            f"are {len(ids):,}. Give an edge list with --edges."
        )
    y, class_names = read_labels(table, label, None if positive is None else as_text(positive))
    sens, group_names = read_groups(table, groups) if groups else (None, [])

    chosen, dropped, words = (
        [table.name_of(name) for name in _names(names)] for names in (features, drop, categorical)
    )
    if label in chosen:
        raise table.error("the label cannot also be a feature.", column=label)
    spare = [name for name in table.cells if name not in (id, label, *groups, "Unnamed: 0")]
    used = [name for name in dict.fromkeys(chosen or spare) if name not in dropped]
    columns, notes = read_features(table, used, words, decimal)
    if from_pyg:  # its features were prepared by their owner, and a bag of words should stay sparse
        for name in set(columns) & set(nodes.select_dtypes("number")) - set(words):
            columns[name] = nodes[[name]].astype(float)
    frame = pd.concat([pd.DataFrame(index=range(len(ids))), *columns.values()], axis=1)
    x, holes = frame.fillna(frame.mean()).to_numpy(np.float32), frame.isna().to_numpy()

    if edges is not None:
        index = NodeIndex(ids)
        excel = {"sheet": edge_sheet, "sheet_option": "--edge-sheet"}
        edge_sheet_read = open_sheet(edges, "The edge list", _edge_fit(index, wanted), **excel)
        header = True if isinstance(edges, pd.DataFrame) else edge_header
        pairs = read_edges(edge_sheet_read, index, edge_columns, header)
        notes = edge_sheet_read.notes + notes
    elif not columns:
        raise table.error("there are no features and no edges, so there is nothing to learn from.")
    else:
        pairs = nearest_neighbours(x, neighbours)
    edge_index, loops = undirected(pairs, len(ids)), int((pairs[0] == pairs[1]).sum())
    count, feature_names = edge_index.shape[1] // 2, tuple(frame.columns)
    origin = f"dropped {pairs.shape[1] - loops - count:,} duplicates and {loops:,} self-loops"
    if edges is None:
        origin = f"no edge list, so each node is linked to its {neighbours} nearest neighbours"
    if not columns:
        degree = np.bincount(edge_index[0].numpy(), minlength=len(ids))[:, None]
        x, feature_names = standardise(np.log1p(degree)).astype(np.float32), ("log degree",)
        notes.append("no column is a usable feature, so each node's log degree stands in")

    positive_note = f"; positive: {class_names[1]}" if len(class_names) == 2 else ""
    by_group = (
        "none, so fairness is measured by degree" if sens is None else _sizes(sens, group_names)
    )
    summary = [
        f"nodes: {len(ids):,}, "
        + (
            f"ids from {id!r}" if id not in (None, OWN_ID) else "ids from their keys or row numbers"
        ),
        f"edges: {count:,} undirected; {origin}",
        f"classes: {_sizes(y, class_names)}; {int((y < 0).sum()):,} unlabelled{positive_note}",
        f"groups: {by_group}",
        f"features: {x.shape[1]:,}",
        *node_sheet.notes,
        *notes,
    ]
    cautions = list(audit.giveaways(columns, y, "the label"))
    if sens is not None:
        cautions += [*audit.giveaways(columns, sens, "the group")]
        cautions += [*audit.small_groups(sens, y, group_names)]
    if verbose:
        print("\n".join(summary), file=sys.stderr)
    for caution in cautions:
        warnings.warn(caution, audit.DataWarning, stacklevel=2)
    return Data(
        x=torch.tensor(x),
        edge_index=edge_index,
        y=torch.tensor(y, dtype=torch.long),
        sens=None if sens is None else torch.tensor(sens, dtype=torch.long),
        x_missing=torch.tensor(holes) if holes.any() else None,
        num_nodes=len(ids),
        node_ids=ids,
        class_names=tuple(class_names),
        group_names=tuple(group_names),
        feature_names=feature_names,
        summary="\n".join(summary + [f"warning: {caution}" for caution in cautions]),
        **masks,
    )


def _names(names: Any) -> list[str]:
    listed = [] if names is None else names if pd.api.types.is_list_like(names) else [names]
    return [as_text(name) for name in listed]


def _with_index(frame: pd.DataFrame, id: str | None) -> tuple[pd.DataFrame, str | None]:
    """The index as a column, if it is the id. Then no row is blank, and none is lost."""
    if id is not None and id in frame.index.names and id not in frame:
        return frame.reset_index(id), id
    if id is None and not NodeTable.names_an_id(frame.columns):
        return frame.assign(**{OWN_ID: frame.index.to_flat_index()}), OWN_ID
    return frame, id


def _edge_fit(index: NodeIndex, node_columns: list[str]) -> Callable[[Rows], int]:
    # In a workbook, the node table's own numbers may look like ids.
    return lambda rows: index.fit(rows) if header_position(rows, node_columns) is None else 0


def _sizes(codes: np.ndarray, names: Sequence[str]) -> str:
    counts = np.bincount(codes[codes >= 0], minlength=len(names))
    return ", ".join(f"{name} ({count:,})" for name, count in zip(names, counts))
