"""GCN, GAT and GraphSAGE in the shapes that DegFairGNN compares with, and that paper's protocol."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import torch.nn.functional as F
from torch import Tensor, nn

from fairbook.methods.base import Method, Settings
from fairbook.nn.backbones import GATLayer, GCNLayer, SAGELayer, backbone_matrix
from fairbook.nn.features import Features, Input, dropout
from fairbook.nn.graph import Graph

DEGREE_DATASETS = ("chameleon", "squirrel", "emnlp")


@dataclass(frozen=True)
class DegreeSettings(Settings):
    epochs: int = 500
    lr: float = 0.01
    weight_decay: float = 1e-4
    hidden: int = 32
    dropout: float = 0.5
    train_share: float = 0.6
    val_share: float = 0.2


def published(**by_dataset: tuple) -> dict[str, dict[str, Any]]:
    """Presets under DegFairGNN's protocol. Each setting has a value per `DEGREE_DATASETS`."""
    by_dataset = {"epochs": (500, 1000, 500)} | by_dataset
    presets = {
        name: {"select": "last", "split_seed": 0, "train_share": 0.6, "val_share": 0.2}
        | {setting: values[index] for setting, values in by_dataset.items()}
        for index, name in enumerate(DEGREE_DATASETS)
    }
    # The filtered graphs carry ten splits of their own, and the seed picks one.
    return presets | {
        f"{name}-filtered": presets[name] | {"split_seed": None} for name in DEGREE_DATASETS[:2]
    }


class Backbone(Method):
    """A method whose first layer multiplies the features by a weight matrix."""

    defaults: ClassVar[Settings] = DegreeSettings()

    def __init__(self, graph: Graph, settings: DegreeSettings, scale: float = 1.0) -> None:
        super().__init__(graph, settings)
        self.features = Features(graph.x if scale == 1 else scale * graph.x)

    def drop(self, h: Tensor) -> Tensor:
        return dropout(h, self.settings.dropout, self.training)

    def dropped_features(self) -> Input:
        return self.features.dropped(self.settings.dropout, self.training)


@dataclass(frozen=True)
class GCNSettings(DegreeSettings):
    aggregation: Literal["mean", "gcn", "sum"] = "mean"  # the paper's Appendix C says mean
    scale: float = 1.0  # a factor on the features


class GCN(Backbone):
    """Two graph convolutions and a linear classifier."""

    defaults: ClassVar[Settings] = GCNSettings()
    presets = published(hidden=(32, 64, 16))

    def __init__(self, graph: Graph, settings: GCNSettings) -> None:
        super().__init__(graph, settings, settings.scale)
        self.matrix = graph.aggregation(settings.aggregation)
        self.first = GCNLayer(graph.num_features, settings.hidden)
        self.second = GCNLayer(settings.hidden, settings.hidden)
        self.classifier = nn.Linear(settings.hidden, graph.num_classes)

    def encode(self) -> Tensor:
        h = self.drop(self.first(self.features, self.matrix).relu_())
        return self.second(h, self.matrix).relu_()

    def forward(self) -> Tensor:
        return self.classifier(self.drop(self.encode()))


@dataclass(frozen=True)
class GATSettings(DegreeSettings):
    hidden: int = 16
    heads: int = 3


class GAT(Backbone):
    """A layer of several heads, then one head as wide as the classes."""

    defaults = GATSettings()
    presets = published()

    def __init__(self, graph: Graph, settings: GATSettings) -> None:
        super().__init__(graph, settings)
        hidden, heads, p = settings.hidden, settings.heads, settings.dropout
        self.matrix = backbone_matrix(graph.adjacency, "gat")
        self.first = GATLayer(graph.num_features, hidden, heads, p)
        self.second = GATLayer(heads * hidden, graph.num_classes, 1, p)

    def forward(self) -> Tensor:
        h = F.elu(self.first(self.dropped_features(), self.matrix))
        return F.elu(self.second(self.drop(h), self.matrix))


class SAGE(Backbone):
    """Two GraphSAGE layers with unit-length outputs, and a linear classifier."""

    presets = published(hidden=(32, 32, 16))

    def __init__(self, graph: Graph, settings: DegreeSettings) -> None:
        super().__init__(graph, settings)
        narrow = max(settings.hidden // 2, 1)
        self.matrix = backbone_matrix(graph.adjacency, "sage")
        self.first = SAGELayer(graph.num_features, settings.hidden)
        self.second = SAGELayer(2 * settings.hidden, narrow)
        self.classifier = nn.Linear(2 * narrow, graph.num_classes)

    def forward(self) -> Tensor:
        h = self.drop(F.normalize(self.first(self.features, self.matrix).relu()))
        return self.classifier(F.normalize(self.second(h, self.matrix).relu()))
