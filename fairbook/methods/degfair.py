"""DegFairGNN (Liu, Nguyen and Fang, arXiv 2302.03881) on three backbones, in both forms."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairbook.methods.backbones import Backbone, DegreeSettings, published
from fairbook.methods.base import Settings
from fairbook.nn.degfair import ENCODING_WIDTH, Neighbourhoods, PaperLayer, ReleasedLayer
from fairbook.nn.graph import Graph

WEIGHTS = {"epsilon": (1, 1, 0.001), "mu": (0.001, 0.0001, 0.01)}  # the paper's Appendix E
HEADS = 3


@dataclass(frozen=True)
class DegFairSettings(DegreeSettings):
    form: Literal["released", "paper"] = "released"
    groups: Literal["degree"] = "degree"
    epsilon: float = 1.0  # the strength of the correction
    mu: float = 0.001  # the weight of the fairness loss L2
    lam: float = 1e-4  # the weight of L3 and L4
    threshold: float = 1.0  # K, in units of the mean degree
    scale: float = ENCODING_WIDTH**0.5  # the released form's factor on W x + b
    scale_shift: bool = True  # False sets gamma and beta to 0
    contrast: bool = True  # False treats low and high degrees alike


class DegFairGCN(Backbone):
    """Two debiasing layers. The released form ends in a linear classifier, but for GAT."""

    defaults: ClassVar[Settings] = DegFairSettings()
    presets = published(hidden=(32, 32, 16), **WEIGHTS)
    backbone = "gcn"
    difference: Tensor  # [training nodes]: its product with rows is one mean minus the other
    constraints: Tensor  # L3 + L4 of the latest call

    @classmethod
    def preset(cls, dataset: str | None, asked: Any) -> Mapping[str, Any]:
        # The paper's loss holds its own weight penalty.
        decay = {"weight_decay": 0.0} if asked.form == "paper" else {}
        return {**super().preset(dataset, asked), **decay}

    def __init__(self, graph: Graph, settings: DegFairSettings) -> None:
        super().__init__(graph, settings)
        self.released = settings.form == "released"
        threshold = settings.threshold * graph.adjacency.nnz / graph.num_nodes
        self.neighbourhoods = Neighbourhoods(
            graph.adjacency, threshold, graph.train_nodes, self.backbone, settings.form
        )
        build = self._released_layers if self.released else self._paper_layers
        first, self.second, self.classifier = build(
            graph.num_features,
            settings.hidden,
            graph.num_classes,
            epsilon=settings.epsilon,
            dropout=settings.dropout,
            scale_shift=settings.scale_shift,
            contrast=settings.contrast,
        )
        self.first = nn.ModuleList(first)

        degree = graph.degree[graph.train_nodes].numpy()
        low = degree < degree.mean() if self.released else degree <= threshold
        # If every node falls on one side, as in a regular graph, there is no gap to close.
        both = low.any() and not low.all()
        self.hold(difference=low / low.sum() - ~low / (~low).sum() if both else 0.0 * low)

    def _released_layers(
        self, inputs: int, hidden: int, classes: int, **options: Any
    ) -> tuple[list[nn.Module], nn.Module, nn.Module | None]:
        def layer(inputs: int, outputs: int) -> nn.Module:
            scale = self.settings.scale
            return ReleasedLayer(inputs, outputs, self.backbone, scale=scale, **options)

        if self.backbone == "gat":
            heads = [layer(inputs, hidden) for _ in range(HEADS)]
            return heads, layer(HEADS * hidden, classes), None
        if self.backbone == "sage":
            half = max(hidden // 2, 1)
            return [layer(inputs, hidden)], layer(2 * hidden, half), nn.Linear(2 * half, classes)
        return [layer(inputs, hidden)], layer(hidden, hidden), nn.Linear(hidden, classes)

    def _paper_layers(
        self, inputs: int, hidden: int, classes: int, **options: Any
    ) -> tuple[list[nn.Module], nn.Module, nn.Module | None]:
        heads = HEADS if self.backbone == "gat" else 1
        first = PaperLayer(inputs, hidden, self.backbone, heads=heads, **options)
        return [first], PaperLayer(heads * hidden, classes, self.backbone, **options), None

    def forward(self) -> Tensor:
        x = self.dropped_features() if self.backbone == "gat" else self.features
        states, penalties = zip(*(head(x, self.neighbourhoods) for head in self.first))
        h = torch.cat(states, dim=1) if len(states) > 1 else states[0]
        h, penalty = self.second(self.drop(h if self.released else h.relu()), self.neighbourhoods)
        self.constraints = sum(penalties) / len(penalties) + penalty
        return h if self.classifier is None else self.classifier(self.drop(h))

    def loss(self, logits: Tensor) -> Tensor:
        graph, mu, lam = self.graph, self.settings.mu, self.settings.lam
        log_p = logits.index_select(0, graph.train_nodes).T.log_softmax(0)  # [classes, nodes]
        cross_entropy = F.nll_loss(log_p.T, graph.train_labels)
        if self.released:
            gap = (log_p @ self.difference).square().mean()
            return cross_entropy + mu * gap + lam * self.constraints
        gap = (log_p.exp() @ self.difference).square().sum()
        weights = sum(parameter.square().sum() for parameter in self.parameters())
        return len(self.difference) * cross_entropy + mu * gap + lam * (self.constraints + weights)


class DegFairGAT(DegFairGCN):
    """Three heads, then one as wide as the classes."""

    defaults = DegFairSettings(hidden=16)
    presets = published(**WEIGHTS)
    backbone = "gat"


class DegFairSAGE(DegFairGCN):
    """The released program fixes the widths at 16 and 8."""

    defaults = DegFairSettings(hidden=16)
    presets = published(**WEIGHTS)
    backbone = "sage"

    @classmethod
    def preset(cls, dataset: str | None, asked: Any) -> Mapping[str, Any]:
        source = DegFairGCN.preset if asked.form == "paper" else super().preset
        return source(dataset, asked)
