"""Three methods that neither paper has: two of this book's, and their simplest rival."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from sklearn.base import BaseEstimator
from torch import Tensor

from fairbook.checks import require_module, require_range
from fairbook.methods.fairnorm import AnyNormSettings, NoNorm, NormSettings
from fairbook.nn.graph import Graph


class Tied(NoNorm):
    """Each group is standardised by its own statistics, and all share one gamma and one beta."""

    norm = "tied"


@dataclass(frozen=True)
class GapSettings(AnyNormSettings):
    """The defaults are those that validation chose in chapter 15."""

    epochs: int = 200
    lr: float = 0.01
    norm: Literal["none", "graph", "group", "tied"] = "graph"
    parity: float = 10.0  # the weight of the squared soft SP, over all nodes
    opportunity: float = 30.0  # the weight of the squared soft EO, over the training nodes


class GapPenalty(NoNorm):
    """Penalises the two gaps themselves, with probabilities in place of predictions."""

    defaults = GapSettings()
    recall_weights: Tensor  # [nodes, classes]: makes a group's mean its soft recall
    measurable: Tensor  # [classes]: 1 if every group has a training node of the class

    def __init__(self, graph: Graph, settings: GapSettings) -> None:
        super().__init__(graph, settings)
        self.first_class = int(graph.num_classes == 2)  # as in SP and EO: of two, only class 1
        is_class = torch.zeros(graph.num_nodes, graph.num_classes)
        is_class[graph.train_nodes, graph.train_labels] = 1
        is_class = is_class[:, self.first_class :]
        shares = graph.group_means(is_class)
        self.hold(
            recall_weights=(is_class / shares[graph.group]).nan_to_num(),
            measurable=(shares > 0).all(0).to(is_class.dtype),
        )

    def soft_gaps(self, logits: Tensor) -> tuple[Tensor, Tensor]:
        p = logits.T.softmax(0)[self.first_class :].T
        rates, recalls = self.graph.group_means(p), self.graph.group_means(p * self.recall_weights)
        recall_gaps = (recalls.amax(0) - recalls.amin(0)) * self.measurable
        sp = (rates.amax(0) - rates.amin(0)).mean()
        return sp, recall_gaps.sum() / self.measurable.sum().clamp(min=1)

    def loss(self, logits: Tensor) -> Tensor:
        sp, eo = self.soft_gaps(logits)
        penalty = self.settings.parity * sp.square() + self.settings.opportunity * eo.square()
        return self.cross_entropy(logits) + penalty


@dataclass(frozen=True)
class ThresholdSettings(NormSettings):
    tolerance: float = 0.0  # the parity gap allowed on the validation nodes


class _Scores(BaseEstimator):
    """Hands Fairlearn the scores that the network has already computed."""

    def fit(self, scores: np.ndarray, y: np.ndarray) -> "_Scores":
        return self

    def predict(self, scores: np.ndarray) -> np.ndarray:
        return scores[:, 0]

    def __sklearn_is_fitted__(self) -> bool:
        return True


class Thresholds(NoNorm):
    """NoNorm, and then a threshold per group, which Fairlearn fits on the validation nodes."""

    defaults = ThresholdSettings()

    def __init__(self, graph: Graph, settings: ThresholdSettings) -> None:
        super().__init__(graph, settings)
        require_module("fairlearn.postprocessing", "The method thresholds")
        require_range("tolerance", settings.tolerance, 0, 1)
        if graph.num_classes != 2:
            raise ValueError(f"thresholds needs two classes, and there are {graph.num_classes}.")
        cells = 2 * graph.group[graph.val_nodes] + graph.val_labels
        if len(cells.unique()) < 2 * graph.num_groups:
            raise ValueError("thresholds needs validation nodes of both classes in every group.")

    def conclude(self) -> Tensor:
        from fairlearn.postprocessing import ThresholdOptimizer

        logits, graph = self.predict(), self.graph
        scores = (logits[:, 1:] - logits[:, :1]).double().cpu().numpy()
        val, y, group = (t.cpu().numpy() for t in (graph.val_nodes, graph.val_labels, graph.group))
        rule = ThresholdOptimizer(
            estimator=_Scores(), prefit=True, predict_method="predict", tol=self.settings.tolerance
        ).fit(scores[val], y, sensitive_features=group[val])
        # Between two thresholds, the rule tosses a coin.
        seed = int(torch.randint(2**31, (), device="cpu"))
        pred = rule.predict(scores, sensitive_features=group, random_state=seed)
        return torch.from_numpy(np.eye(2)[pred]).to(logits)
