"""FairNorm (Kose and Shen, arXiv 2205.09977), and the three networks it is measured against."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from torch import Tensor

from fairbook.methods.base import Method, Settings
from fairbook.nn.graph import Graph
from fairbook.nn.mnorm import Penalties
from fairbook.nn.networks import NormedGCN


@dataclass(frozen=True)
class NormSettings(Settings):
    activation: Literal["relu", "sigmoid"] = "relu"
    norm_first: bool = True  # False normalises after the activation (the paper's Remark 1)


@dataclass(frozen=True)
class AnyNormSettings(NormSettings):
    """For a penalty that can go with any normalisation."""

    norm: Literal["none", "graph", "group", "tied"] = "group"


class NoNorm(Method):
    """Two graph convolutions and a linear classifier."""

    defaults: ClassVar[Settings] = NormSettings()
    norm = "none"
    penalised = False
    hidden: Tensor  # of the latest call, like `penalties`
    penalties: list[Penalties]
    # A paper's settings or our search's, by data set and activation.
    tuned: ClassVar[Mapping[tuple[str, str], Mapping[str, Any]]] = {}

    @classmethod
    def preset(cls, dataset: str | None, asked: Any) -> Mapping[str, Any]:
        return cls.tuned.get((dataset or "", asked.activation)) or super().preset(dataset, asked)

    def __init__(self, graph: Graph, settings: NormSettings) -> None:
        super().__init__(graph, settings)
        self.network = NormedGCN(
            graph,
            settings.hidden,
            norm=getattr(settings, "norm", self.norm),
            activation=settings.activation,
            norm_first=settings.norm_first,
            dropout=settings.dropout,
        )

    def forward(self) -> Tensor:
        self.hidden, self.penalties = self.network(self.penalised and self.training)
        return self.network.classifier(self.hidden)


class WithGraphNorm(NoNorm):
    """One normalisation over the whole graph."""

    norm = "graph"


class WithMNorm(NoNorm):
    """One normalisation per group."""

    norm = "group"


@dataclass(frozen=True)
class FairNormSettings(NormSettings):
    kappa: float = 100.0  # the weight of L_mu
    tau: float = 1e-8  # the weight of L_delta


PUBLISHED_WEIGHTS = {  # the paper's Table 3: kappa and tau
    ("pokec-z", "relu"): (100, 1e-7),
    ("pokec-n", "relu"): (1000, 1e-9),
    ("recidivism", "relu"): (0.01, 1e-10),
    ("pokec-z", "sigmoid"): (10, 1e-7),
    ("pokec-n", "sigmoid"): (100, 1e-8),
    ("recidivism", "sigmoid"): (0.01, 1e-10),
}


class FairNorm(WithMNorm):
    """M-Norm, with cross-entropy + kappa * L_mu + tau * L_delta over both layers (Eq. 8)."""

    defaults = FairNormSettings()
    penalised = True
    tuned = {key: {"kappa": kappa, "tau": tau} for key, (kappa, tau) in PUBLISHED_WEIGHTS.items()}

    def loss(self, logits: Tensor) -> Tensor:
        loss = self.cross_entropy(logits)
        for l_mu, l_delta in self.penalties:
            loss = loss + self.settings.kappa * l_mu + self.settings.tau * l_delta
        return loss
