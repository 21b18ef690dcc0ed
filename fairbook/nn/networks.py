"""FairNorm's network: two graph convolutions, each normalised, and a linear classifier."""

from typing import cast

import torch
from torch import Tensor, nn

from fairbook.nn.dense import TallLinear
from fairbook.nn.features import Features, dropout
from fairbook.nn.folded import FoldedInput
from fairbook.nn.graph import Graph
from fairbook.nn.groupwise import ACTIVATIONS, Groups
from fairbook.nn.mnorm import GraphNorm, MNorm, Penalties
from fairbook.nn.sparse import Constants


class NormedGCN(Constants):
    """Maps the graph to hidden states [nodes, hidden], which `classifier` reads."""

    aggregated: Tensor  # QX, [nodes, features]

    def __init__(
        self,
        graph: Graph,
        hidden: int,
        *,
        norm: str = "none",
        activation: str = "relu",
        norm_first: bool = True,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.activation, self.norm_first, self.dropout = activation, norm_first, dropout
        self.q = graph.aggregation("gcn")
        self.linears = nn.ModuleList(
            [TallLinear(graph.num_features, hidden), TallLinear(hidden, hidden)]
        )
        self.classifier = TallLinear(hidden, graph.num_classes)
        by_group = norm in ("group", "tied")
        self.groups = graph.groups if by_group else Groups(torch.zeros_like(graph.group))
        self.norms = nn.ModuleList(
            MNorm(hidden, graph.num_groups, tied=norm == "tied")
            if by_group
            else GraphNorm(hidden, 1)
            for _ in range(0 if norm == "none" else 2)
        )
        # QX never changes, so compute it once: unless that would fill in sparse features.
        features = Features(graph.x)
        self.sparse_features = features if features.dense is None else None
        self.folded: FoldedInput | None = None
        if features.dense is not None and self.norms and norm_first:
            self.folded = FoldedInput(self.q @ features.dense, self.groups)
        elif features.dense is not None:
            self.hold(aggregated=self.q @ features.dense)

    def forward(self, penalised: bool = False) -> tuple[Tensor, list[Penalties]]:
        first, second = cast(list[TallLinear], self.linears)
        if self.folded is not None:
            z, penalties = self.folded(first, self.norms[0], penalised)
            h = ACTIVATIONS[self.activation](z)
        elif self.sparse_features is not None:
            z = self.q @ (self.sparse_features @ first.weight.T) + first.bias
            h, penalties = self._finish(0, z, penalised)
        else:
            h, penalties = self._finish(0, first(self.aggregated), penalised)
        z = second(self.q @ dropout(h, self.dropout, self.training))
        h, more = self._finish(1, z, penalised)
        return h, [layer for layer in (penalties, more) if layer is not None]

    def _finish(self, layer: int, z: Tensor, penalised: bool) -> tuple[Tensor, Penalties | None]:
        """Normalise and activate, in the chosen order."""
        if not self.norms or not self.norm_first:
            z = ACTIVATIONS[self.activation](z)
        if not self.norms:
            return z, None
        after = self.activation if self.norm_first else None
        out = self.norms[layer](z, self.groups, activation=after, return_penalties=penalised)
        return out if penalised else (out, None)
