"""The plain layers: GCN with mean aggregation, GAT and GraphSAGE."""

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor, nn

from fairbook.nn.attention import softmax_attention
from fairbook.nn.features import Input
from fairbook.nn.sparse import SparseMatrix, aggregation_matrix

BACKBONES = ("gcn", "gat", "sage")


def backbone_matrix(adjacency: sp.csr_array, backbone: str) -> SparseMatrix:
    """The matrix that a layer of this backbone aggregates with."""
    if backbone == "sage":  # the mean over neighbours, without the node itself
        degree = np.diff(adjacency.indptr).clip(min=1)
        return SparseMatrix(sp.diags_array(1 / degree) @ adjacency)
    return SparseMatrix(aggregation_matrix(adjacency, "mean"))


def uniform(bound: float, *shape: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))


def glorot(rows: int, columns: int, gain: float = 1.0) -> nn.Parameter:
    return uniform(gain * (6 / (rows + columns)) ** 0.5, rows, columns)


class GCNLayer(nn.Module):
    """Q X W + b."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = uniform(outputs**-0.5, inputs, outputs)
        self.bias = uniform(outputs**-0.5, outputs)

    def forward(self, x: Input, matrix: SparseMatrix) -> Tensor:
        return matrix @ (x @ self.weight) + self.bias


class GATLayer(nn.Module):
    """Heads of attention, each `outputs` wide, side by side."""

    def __init__(self, inputs: int, outputs: int, heads: int = 1, dropout: float = 0.0) -> None:
        super().__init__()
        self.dropout = dropout
        self.weight = uniform(1.414 * (6 / (inputs + outputs)) ** 0.5, inputs, heads * outputs)
        self.attention = uniform(1.414 * (6 / (1 + 2 * outputs)) ** 0.5, heads, 2 * outputs)

    def forward(self, x: Input, matrix: SparseMatrix) -> Tensor:
        heads = zip((x @ self.weight).chunk(len(self.attention), dim=1), self.attention)
        return torch.cat(
            [softmax_attention(matrix, h, a, self.dropout, self.training) for h, a in heads], dim=1
        )


class SAGELayer(nn.Module):
    """The node beside the mean of its neighbours, under one W: twice `outputs` wide."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = uniform(inputs**-0.5, inputs, outputs)

    def forward(self, x: Input, matrix: SparseMatrix) -> Tensor:
        h = x @ self.weight
        return torch.cat([h, matrix @ h], dim=1)
