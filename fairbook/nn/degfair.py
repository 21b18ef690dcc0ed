"""The layers of DegFairGNN (Liu, Nguyen and Fang, arXiv 2302.03881), in both forms."""

import numpy as np
import scipy.sparse as sp
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairbook.nn.attention import attend, edge_scores
from fairbook.nn.backbones import GATLayer, GCNLayer, SAGELayer, backbone_matrix, glorot, uniform
from fairbook.nn.features import Input
from fairbook.nn.sparse import Constants, SparseMatrix

ENCODING_WIDTH = 32  # of the released form


def degree_encoding(degree: Tensor, width: int) -> Tensor:
    """Entries 2i and 2i + 1 are the sine and cosine of degree / 10000^(2i / width)."""
    index = torch.arange(width, device=degree.device)
    angle = degree.double()[:, None] / 10000 ** ((index - index % 2).double() / width)
    return torch.where(index % 2 == 0, angle.sin(), angle.cos()).to(degree.dtype)


class Neighbourhoods(Constants):
    """All that a DegFair layer needs to know of the graph, computed once.

    Args:
        adjacency: Symmetric, without self-loops.
        threshold: K, the degree that divides low from high.
        train_nodes: The nodes whose penalties count.
        backbone: `gcn`, `gat` or `sage`.
        form: `released` or `paper`.
    """

    degree: Tensor  # [nodes, 1]
    high: Tensor  # [nodes, 1], 0 or 1
    high_nodes: Tensor
    is_train: Tensor  # [nodes], 0 or 1
    distinct: Tensor  # [distinct degrees]
    train_counts: Tensor  # [distinct degrees]: the training nodes of each

    def __init__(
        self,
        adjacency: sp.csr_array,
        threshold: float,
        train_nodes: Tensor,
        backbone: str = "gcn",
        form: str = "released",
    ) -> None:
        super().__init__()
        degree = np.diff(adjacency.indptr).astype(float)
        distinct, index = np.unique(degree, return_inverse=True)
        is_train = np.bincount(train_nodes.numpy(), minlength=len(degree)).astype(float)
        high = degree >= threshold if form == "released" else degree > threshold
        self.hold(
            degree=degree[:, None],
            high=high[:, None].astype(float),
            high_nodes=np.flatnonzero(high),
            is_train=is_train,
            distinct=distinct,
            train_counts=np.bincount(index, is_train),
        )
        # Copies a row per distinct degree out to the nodes, and sums their gradients back.
        self.expand = SparseMatrix(sp.eye_array(len(distinct), format="csr")[index])
        if form == "released":
            self.links = SparseMatrix(adjacency, symmetric=backbone != "gat")
        else:
            self.links = backbone_matrix(adjacency, backbone)
            self.closed_mean = (
                backbone_matrix(adjacency, "gcn") if backbone == "sage" else self.links
            )


class Modulation(nn.Module):
    """gamma and beta: one dense layer each on the degree encoding, once per distinct degree."""

    def __init__(self, width: int, released: bool) -> None:
        super().__init__()
        self.released = released
        inputs = ENCODING_WIDTH if released else width
        self.gamma, self.beta = nn.Linear(inputs, width), nn.Linear(inputs, width)
        if released:
            for parameter in self.parameters():
                nn.init.uniform_(parameter)

    def forward(self, graph: Neighbourhoods) -> tuple[Tensor, Tensor, Tensor]:
        """gamma + 1 and beta for every node, and L4 summed over the training nodes."""
        encoding = degree_encoding(graph.distinct, self.gamma.in_features)
        gamma, beta = self.gamma(encoding), self.beta(encoding)
        if self.released:
            gamma, beta = F.leaky_relu(gamma), F.leaky_relu(beta)
            sizes = gamma.norm(dim=1) + beta.norm(dim=1)
        else:
            sizes = gamma.square().sum(1) + beta.square().sum(1)
        return graph.expand @ (gamma + 1), graph.expand @ beta, (sizes * graph.train_counts).sum()


class ReleasedLayer(nn.Module):
    """The layer of the authors' program. It returns the new states and L3 + L4.

    With `sage` the output is twice `outputs` wide. `scale_shift` and `contrast` are the ablations.
    """

    def __init__(
        self,
        inputs: int,
        outputs: int,
        backbone: str = "gcn",
        *,
        epsilon: float = 1.0,
        dropout: float = 0.0,
        scale: float = ENCODING_WIDTH**0.5,
        scale_shift: bool = True,
        contrast: bool = True,
    ) -> None:
        super().__init__()
        self.backbone, self.epsilon, self.dropout, self.scale = backbone, epsilon, dropout, scale
        self.weight = uniform(inputs**-0.5, inputs, outputs)
        self.bias = uniform(inputs**-0.5, outputs)
        self.low = nn.Linear(outputs, outputs, bias=False)
        self.high = nn.Linear(outputs, outputs, bias=False) if contrast else None
        self.modulation = Modulation(outputs, released=True) if scale_shift else None
        if backbone == "gat":
            self.attention = glorot(1, 2 * outputs, gain=1.414)

    def forward(self, x: Input, graph: Neighbourhoods) -> tuple[Tensor, Tensor]:
        # Constant factors go on the small tensors, to save passes over the large ones.
        h = (x @ (self.scale * self.weight)).add_(self.scale * self.bias)
        total = graph.links @ h  # serves both the context and the aggregation
        context = total * graph.degree.clamp(min=1).reciprocal()
        debias, sign, penalty = self.low(context), torch.ones_like(graph.high), h.new_zeros(())
        if self.high is not None:
            nodes = graph.high_nodes  # few, where degrees are skewed
            debias.index_copy_(0, nodes, self.high(context.index_select(0, nodes)))
            sign = 1 - 2 * graph.high
        if self.modulation is not None:
            gain, shift, penalty = self.modulation(graph)
            debias = torch.addcmul(shift, gain, debias)
        penalty = (penalty + (row_norms(debias) * graph.is_train).sum()) / graph.is_train.sum()

        size = graph.degree + 1
        if self.backbone == "gcn":
            gathered = h + total
        elif self.backbone == "gat":
            weights = edge_scores(graph.links, h, self.attention, slope=0.01).neg().exp()
            gathered, weight = attend(graph.links, h, weights, self.dropout, self.training)
            size = weight + 1
        else:  # W (sum of x) + b, recovered from the sum of h
            gathered = total / self.scale + (1 - graph.degree) * self.bias
        out = torch.addcmul(gathered, debias, self.epsilon * sign) * size.reciprocal()
        out = torch.cat([h, out], dim=1) if self.backbone == "sage" else out
        return F.leaky_relu(out), penalty


def row_norms(x: Tensor) -> Tensor:
    """`x.norm(dim=1)`, with a cheaper backward pass. At zero its gradient is zero, too."""
    return (x * x).sum(1).clamp(min=1e-30).sqrt()


class PaperLayer(nn.Module):
    """Eq. 9 of the paper, before its activation. It returns the new states and L3 + L4."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        backbone: str = "gcn",
        *,
        heads: int = 1,
        epsilon: float = 1.0,
        dropout: float = 0.0,
        scale_shift: bool = True,
        contrast: bool = True,
    ) -> None:
        super().__init__()
        self.backbone, self.epsilon, self.contrast = backbone, epsilon, contrast
        self.base: nn.Module
        if backbone == "gat":
            self.base, outputs = GATLayer(inputs, outputs, heads, dropout), heads * outputs
        elif backbone == "sage":
            self.base, self.merge = SAGELayer(inputs, outputs), nn.Linear(2 * outputs, outputs)
        else:
            self.base = GCNLayer(inputs, outputs)
        # f_0 beside f_1. They are affine, so they can come before the mean, on narrower rows.
        self.context_weight = uniform(inputs**-0.5, inputs, (1 + contrast) * outputs)
        self.context_bias = uniform(inputs**-0.5, (1 + contrast) * outputs)
        self.modulation = Modulation(outputs, released=False) if scale_shift else None

    def forward(self, x: Input, graph: Neighbourhoods) -> tuple[Tensor, Tensor]:
        out = self.base(x, graph.links)
        out = self.merge(out) if self.backbone == "sage" else out
        contexts = graph.closed_mean @ (x @ self.context_weight) + self.context_bias
        debias, penalty = list(contexts.chunk(1 + self.contrast, dim=1)), contexts.new_zeros(())
        if self.modulation is not None:
            gain, shift, penalty = self.modulation(graph)
            debias = [torch.addcmul(shift, gain, context) for context in debias]
        own = debias[0]
        if self.contrast:
            low, high = debias
            own, other = torch.lerp(low, high, graph.high), torch.lerp(high, low, graph.high)
            penalty = penalty + (other.square().sum(1) * graph.is_train).sum()
        return out + self.epsilon * own, penalty
