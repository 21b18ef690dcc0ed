"""The same models as a PyG user would write them: the benchmark's baselines, and the tests' oracle.

Each takes the initial weights of one of our models, so that both compute the same numbers.
"""

import copy
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric.data import Data
from torch_geometric.nn import GCNConv, MessagePassing
from torch_geometric.typing import OptTensor
from torch_geometric.utils import degree, scatter, spmm, to_torch_csr_tensor

from fairbook.nn.degfair import ENCODING_WIDTH, degree_encoding


def connectivity(data: Data, sparse: bool) -> Tensor:
    """PyG's layers take either `edge_index` or a sparse adjacency."""
    if not sparse:
        return data.edge_index
    return to_torch_csr_tensor(data.edge_index, size=data.num_nodes).to(data.x.dtype)


def masked_mnorm(x: Tensor, masks: list[Tensor], norm: Any) -> tuple[Tensor, Tensor, Tensor]:
    """Eq. 1 for two groups, one Boolean mask each. Also returns L_mu and L_delta."""
    out, means, l_delta = torch.empty_like(x), [], x.new_zeros(())
    for mask, alpha, gamma, beta in zip(masks, norm.alpha, norm.gamma, norm.beta):
        rows = x[mask]
        mean = rows.mean(0)
        centred = rows - mean
        scale = gamma / (centred.square().mean(0) + norm.eps).sqrt()
        out[mask] = scale * (rows - alpha * mean) + beta
        means.append(scale * (1 - alpha) * mean + beta)
        l_delta = l_delta + (scale * centred.abs().amax(0)).square().sum()
    return out, (means[0] - means[1]).square().sum(), l_delta


class PlainFairNorm(nn.Module):
    """GCNConv with its normalisation cached, and M-Norm by masks."""

    def __init__(self, ours: Any, data: Data, train_nodes: Tensor, sparse: bool) -> None:
        super().__init__()
        self.data, self.train_nodes, self.settings = data, train_nodes, ours.settings
        self.edges, self.masks = connectivity(data, sparse), [data.sens == 0, data.sens == 1]
        self.convs = nn.ModuleList()
        for linear in ours.network.linears:
            conv = GCNConv(linear.in_features, linear.out_features, cached=True)
            conv.lin.weight, conv.bias = copy.deepcopy(linear.weight), copy.deepcopy(linear.bias)
            self.convs.append(conv)
        self.norms = copy.deepcopy(ours.network.norms)
        self.classifier = copy.deepcopy(ours.network.classifier)

    def forward(self) -> tuple[Tensor, Tensor]:
        """The logits and the loss."""
        h, settings, penalty = self.data.x, self.settings, 0.0
        for conv, norm in zip(self.convs, self.norms):
            h, l_mu, l_delta = masked_mnorm(conv(h, self.edges), self.masks, norm)
            h = getattr(torch, settings.activation)(h)
            penalty += settings.kappa * l_mu + settings.tau * l_delta
        logits, nodes = self.classifier(h), self.train_nodes
        return logits, F.cross_entropy(logits[nodes], self.data.y[nodes]) + penalty


class NeighbourSum(MessagePassing):
    def forward(self, x: Tensor, edges: Tensor, weight: OptTensor = None) -> Tensor:
        return self.propagate(edges, x=x, weight=weight)

    def message(self, x_j: Tensor, weight: OptTensor) -> Tensor:
        return x_j if weight is None else weight[:, None] * x_j

    def message_and_aggregate(self, adj_t: Tensor, x: Tensor) -> Tensor:
        return spmm(adj_t, x)


class PlainDegFair(nn.Module):
    """The released form of DegFairGNN by PyG's message passing, on dense features."""

    def __init__(self, ours: Any, data: Data, train_nodes: Tensor, sparse: bool) -> None:
        super().__init__()
        self.data, self.train_nodes, self.settings = data, train_nodes, ours.settings
        self.backbone, self.edges = ours.backbone, connectivity(data, sparse)
        # Copies of our layers, for their parameters only.
        self.first, self.second = copy.deepcopy(ours.first), copy.deepcopy(ours.second)
        self.classifier = copy.deepcopy(ours.classifier)
        self.sum = NeighbourSum()
        self.degree = degree(data.edge_index[1], data.num_nodes, data.x.dtype)[:, None]
        self.low = self.degree < self.settings.threshold * self.degree.mean()
        self.encoding = degree_encoding(self.degree[:, 0], ENCODING_WIDTH)
        self.low_in_training = self.degree[train_nodes, 0] < self.degree[train_nodes].mean()

    def drop(self, x: Tensor) -> Tensor:
        return F.dropout(x, self.settings.dropout, self.training)

    def layer(self, p: Any, x: Tensor) -> tuple[Tensor, Tensor]:
        h = p.scale * (x @ p.weight + p.bias)
        total = self.sum(h, self.edges)
        context = total / self.degree.clamp(min=1)
        gamma = F.leaky_relu(p.modulation.gamma(self.encoding))
        beta = F.leaky_relu(p.modulation.beta(self.encoding))
        debias = (gamma + 1) * torch.where(self.low, p.low(context), p.high(context)) + beta
        correction = p.epsilon * torch.where(self.low, debias, -debias)
        sizes = [rows[self.train_nodes].norm(dim=1).mean() for rows in (debias, gamma, beta)]
        if self.backbone == "gcn":
            out = (h + total + correction) / (self.degree + 1)
        elif self.backbone == "gat":
            source, target = self.data.edge_index
            own, other = p.attention.view(2, -1) @ h.T
            weight = torch.exp(-F.leaky_relu(own[target] + other[source]))
            size = scatter(weight, target, dim_size=len(h))[:, None] + 1
            out = (self.sum(h, self.data.edge_index, self.drop(weight)) + correction) / size
        else:
            around = self.sum(x, self.edges) @ p.weight + p.bias
            out = torch.cat([h, (around + correction) / (self.degree + 1)], dim=1)
        return F.leaky_relu(out), torch.stack(sizes).sum()

    def forward(self) -> tuple[Tensor, Tensor]:
        """The logits and the loss."""
        x = self.drop(self.data.x) if self.backbone == "gat" else self.data.x
        states, penalties = zip(*(self.layer(head, x) for head in self.first))
        h, penalty = self.layer(self.second, self.drop(torch.cat(states, dim=1)))
        logits = h if self.classifier is None else self.classifier(self.drop(h))
        log_p, low = logits[self.train_nodes].log_softmax(1), self.low_in_training
        loss = F.nll_loss(log_p, self.data.y[self.train_nodes])
        loss = loss + self.settings.mu * F.mse_loss(log_p[low].mean(0), log_p[~low].mean(0))
        return logits, loss + self.settings.lam * (sum(penalties) / len(penalties) + penalty)
