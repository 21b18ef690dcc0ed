"""A graph prepared for training."""

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Data

from fairbook.data.splits import Split
from fairbook.data.structure import adjacency_matrix
from fairbook.nn.groupwise import Groups
from fairbook.nn.ordering import neighbourly_order
from fairbook.nn.sparse import Constants, SparseMatrix, aggregation_matrix


def _filled(data: Data, split: Split) -> Tensor:
    """The features, with each cell that `x_missing` marks set to the training nodes' mean."""
    x = data.x.detach().cpu()
    if "x_missing" not in data:
        return x
    missing = data.x_missing.cpu()
    means = x.masked_fill(missing, torch.nan)[split.train].nanmean(0).nan_to_num()
    return torch.where(missing, means, x)


class Graph(Constants):
    """What a method may see, with the nodes renumbered for speed. Test labels are not here.

    Nodes are sorted by group, so that a group is a slice. Inside a group they follow reverse
    Cuthill-McKee order, which puts neighbours near each other in memory. Where there is no
    sensitive attribute, or with `groups="degree"`, group 1 is the nodes of more than the mean
    degree. With `groups="both"`, each sensitive group is cut in two that way.
    """

    group: Tensor  # [nodes]
    degree: Tensor  # [nodes]
    position: Tensor  # [nodes]: where each of the user's nodes went
    train_nodes: Tensor
    train_labels: Tensor
    val_nodes: Tensor
    val_labels: Tensor

    def __init__(
        self,
        data: Data,
        split: Split,
        *,
        groups: str = "sens",
        edges: bool = True,
        group_noise: float = 0.0,
    ) -> None:
        super().__init__()
        adjacency = adjacency_matrix(data.edge_index[:, : None if edges else 0], data.num_nodes)
        degree = np.diff(adjacency.indptr)
        group = (degree > degree.mean()).astype(np.int64)
        if "sens" in data and groups != "degree":
            sens = data.sens.cpu().numpy().astype(np.int64)
            group = sens if groups == "sens" else 2 * sens + group
        present, group = np.unique(group, return_inverse=True)
        if group_noise and len(present) > 1:
            wrong = torch.rand(len(group)) < group_noise
            hop = wrong * torch.randint(1, len(present), wrong.shape)
            group = np.unique((group + hop.numpy()) % len(present), return_inverse=True)[1]
        order = neighbourly_order(adjacency)
        order = order[np.argsort(group[order], kind="stable")]
        position = np.argsort(order)

        # These two stay on the host. A method builds the operators it needs from them.
        self.adjacency = adjacency[order][:, order]
        self.adjacency.sort_indices()
        self.x = _filled(data, split)[torch.from_numpy(order)].to(torch.get_default_dtype())

        y = data.y.cpu().numpy().astype(np.int64)
        self.num_nodes, self.num_features = self.x.shape
        self.num_classes, self.num_groups = int(y.max()) + 1, int(group.max()) + 1
        self.hold(
            group=group[order].astype(np.int64),
            degree=degree[order].astype(float),
            position=position,
        )
        for name, nodes in (("train", split.train), ("val", split.val)):
            places = np.sort(position[nodes.cpu().numpy()])
            self.hold(**{f"{name}_nodes": places, f"{name}_labels": y[order[places]]})
        self.groups = Groups(self.group)

    def aggregation(self, kind: str) -> SparseMatrix:
        return SparseMatrix(aggregation_matrix(self.adjacency, kind), symmetric=kind != "mean")

    def group_means(self, rows: Tensor) -> Tensor:
        """The mean row of each group, [groups, width]."""
        return torch.stack([part.mean(0) for part in rows.split(self.groups.sizes)])

    def restore(self, rows: Tensor) -> Tensor:
        """Put rows back in the user's order of nodes."""
        return rows.index_select(0, self.position)
