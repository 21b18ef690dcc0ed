"""Accuracy, and fairness between groups and between degrees.

Classes are whole numbers from 0. Groups may be numbers or words. Every gap is a fraction in
[0, 1]: the largest rate of any group minus the smallest. One that is undefined is NaN, and comes
with an `UndefinedMetricWarning` that names the group.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from torch import Tensor

from fairbook.checks import require_range
from fairbook.data.structure import adjacency_matrix

Values = Tensor | ArrayLike
DEGREE_GROUPS = ("low degree", "high degree")


class UndefinedMetricWarning(UserWarning):
    """A rate has no nodes behind it."""


def accuracy(pred: Values, y: Values) -> float:
    """The share of predictions that equal the label."""
    pred, y = _classes("pred", pred), _classes("y", y)
    _same_length(pred=pred, y=y)
    if not len(y):
        return _undefined("Accuracy is undefined: there are no nodes.")
    return float((pred == y).mean())


def statistical_parity_gap(
    pred: Values, group: Values, *, num_classes: int | None = None, groups: Sequence | None = None
) -> float:
    r"""SP, :math:`|P(\hat y = 1 \mid s = 0) - P(\hat y = 1 \mid s = 1)|`.

    With several classes, the mean over classes of the gap in how often each is predicted.
    Give `num_classes` if the last class may go unpredicted, and `groups` if a group may be absent.
    """
    return _Counts.of(pred, pred, group, num_classes, groups).parity()


def equal_opportunity_gap(
    pred: Values,
    y: Values,
    group: Values,
    *,
    num_classes: int | None = None,
    groups: Sequence | None = None,
) -> float:
    r"""EO, :math:`|P(\hat y = 1 \mid y = 1, s = 0) - P(\hat y = 1 \mid y = 1, s = 1)|`.

    With several classes, the mean over classes of the gap in recall. A class that a group lacks
    is left out of that mean, with a warning.
    """
    counts = _Counts.of(pred, y, group, num_classes, groups)
    return counts.opportunity(counts.favourable)


def generalized_degree(edge_index: Tensor, num_nodes: int, *, hops: int = 1) -> np.ndarray:
    r""":math:`A^r \mathbf 1`: how many walks of length r = `hops` start at each node."""
    require_range("hops", hops, 1)
    adjacency, walks = adjacency_matrix(edge_index, num_nodes), np.ones(num_nodes)
    for _ in range(hops):
        walks = adjacency @ walks
    return walks


def degree_groups(degree: Values, *, percent: float = 20) -> np.ndarray:
    """0 at or below the lower percentile, 1 above the upper one, and -1 in between.

    Ties can make group 0 larger than `percent`, and group 1 smaller.
    """
    require_range("percent", percent, 0, 50)
    degree = _vector("degree", degree)
    if not len(degree):
        return np.empty(0, dtype=int)
    low, high = np.percentile(degree, [percent, 100 - percent])
    return np.select([degree <= low, degree > high], [0, 1], -1)


def degree_parity_gap(
    pred: Values, degree: Values, *, percent: float = 20, num_classes: int | None = None
) -> float:
    """DSP: statistical parity between the nodes of lowest and of highest degree."""
    return _Counts.of_degrees(pred, pred, degree, percent, num_classes).parity()


def degree_opportunity_gap(
    pred: Values, y: Values, degree: Values, *, percent: float = 20, num_classes: int | None = None
) -> float:
    """DEO: their gap in recall, as a mean over all classes, even when there are just two."""
    counts = _Counts.of_degrees(pred, y, degree, percent, num_classes)
    return counts.opportunity(counts.classes)


@dataclass(frozen=True)
class Report:
    """`overall` has a row per metric (value, low, high), and `by_group` a row per group."""

    overall: pd.DataFrame
    by_group: pd.DataFrame

    def __repr__(self) -> str:
        return f"{self.overall.round(4)}\n\n{self.by_group.round(4)}"


def group_report(
    pred: Values,
    y: Values,
    group: Values,
    *,
    num_classes: int | None = None,
    groups: Sequence | None = None,
    resamples: int = 2000,
    confidence: float = 0.95,
    seed: int = 0,
) -> Report:
    """Accuracy, SP and EO with percentile bootstrap intervals, and each group's rates.

    Nodes are resampled within their group, as if independent. A gap cannot be negative, so noise
    alone keeps its interval above 0: that is no proof of unfairness.
    """
    counts = _Counts.of(pred, y, group, num_classes, groups)
    return counts.report(("sp", "eo"), counts.favourable, resamples, confidence, seed)


def degree_report(
    pred: Values,
    y: Values,
    degree: Values,
    *,
    percent: float = 20,
    num_classes: int | None = None,
    resamples: int = 2000,
    confidence: float = 0.95,
    seed: int = 0,
) -> Report:
    """`group_report` for DSP and DEO. The accuracy is that of all the nodes given."""
    counts = _Counts.of_degrees(pred, y, degree, percent, num_classes)
    return counts.report(("dsp", "deo"), counts.classes, resamples, confidence, seed)


@dataclass(frozen=True)
class _Counts:
    """Every metric is a function of this table, so the bootstrap resamples only the table."""

    table: np.ndarray  # [groups + 1, label, prediction]; the last holds the nodes of no group
    names: list

    @classmethod
    def of(
        cls,
        pred: Values,
        y: Values,
        group: Values,
        num_classes: int | None,
        groups: Sequence | None,
    ) -> "_Counts":
        group = _vector("group", group)
        names = np.unique(group).tolist() if groups is None else list(groups)
        codes = pd.Index(names, dtype=object).get_indexer(group.astype(object))
        if (codes < 0).any():
            raise ValueError(f"group holds {group[codes < 0][0]}, which is not among {names}.")
        return cls._tally(pred, y, codes, names, num_classes)

    @classmethod
    def of_degrees(
        cls, pred: Values, y: Values, degree: Values, percent: float, num_classes: int | None
    ) -> "_Counts":
        codes = degree_groups(degree, percent=percent)
        return cls._tally(pred, y, codes, list(DEGREE_GROUPS), num_classes)

    @classmethod
    def _tally(
        cls, pred: Values, y: Values, codes: np.ndarray, names: list, num_classes: int | None
    ) -> "_Counts":
        pred, y = _classes("pred", pred), _classes("y", y)
        _same_length(pred=pred, y=y, group=codes)
        seen = int(max(pred.max(initial=1), y.max(initial=1))) + 1
        width = seen if num_classes is None else num_classes
        require_range("num_classes", width, seen)
        if width > 1000:
            raise ValueError(f"Class {width - 1} is too large. Number up to 1,000 classes from 0.")
        table = np.zeros((len(names) + 1, width, width), dtype=np.int64)
        np.add.at(table, (codes, y, pred), 1)
        return cls(table, names)

    @property
    def classes(self) -> list[int]:
        return list(range(self.table.shape[-1]))

    @property
    def favourable(self) -> list[int]:
        return [1] if len(self.classes) == 2 else self.classes

    def comparable(self, metric: str) -> bool:
        empty = [name for name, cells in zip(self.names, self.table) if not cells.any()]
        if empty:
            _undefined(f"{metric} is undefined: group {empty[0]!r} has no nodes.")
        elif len(self.names) < 2:
            present = f"only group {self.names[0]!r} is present" if self.names else "no nodes"
            _undefined(f"{metric} is undefined: {present}.")
        return not empty and len(self.names) >= 2

    def parity(self) -> float:
        if not self.comparable("The parity gap"):
            return np.nan
        return float(_gap(_prediction_rates(self.table)))

    def opportunity(self, classes: list[int]) -> float:
        if not self.comparable("The opportunity gap"):
            return np.nan
        recalls = _recalls(self.table)[:, classes]
        gap = float(_gap(recalls))
        outcome = "is undefined" if np.isnan(gap) else "leaves out a class"
        for row, column in np.argwhere(np.isnan(recalls)):
            _undefined(
                f"The opportunity gap {outcome}: "
                f"group {self.names[row]!r} has no node of class {classes[column]}."
            )
        return gap

    def report(
        self,
        gaps: tuple[str, str],
        classes: list[int],
        resamples: int,
        confidence: float,
        seed: int,
    ) -> Report:
        require_range("resamples", resamples, 1)
        require_range("confidence", confidence, 0, 1)
        sizes = self.table.sum((1, 2))
        chances = self.table.reshape(len(sizes), -1) / sizes.clip(min=1)[:, None]
        rng = np.random.default_rng(seed)

        def scores(table: np.ndarray) -> tuple[float, float, float]:
            correct = _divide(np.trace(table.sum(0)), table.sum())
            return correct, _gap(_prediction_rates(table)), _gap(_recalls(table)[:, classes])

        values = [scores(self.table)[0], self.parity(), self.opportunity(classes)]
        tables = (rng.multinomial(sizes, chances) for _ in range(resamples))
        draws = pd.DataFrame([scores(table.reshape(self.table.shape)) for table in tables])
        low, high = draws.quantile([(1 - confidence) / 2, (1 + confidence) / 2]).to_numpy()
        overall = pd.DataFrame({"value": values, "low": low, "high": high}, ["accuracy", *gaps])
        overall.loc[overall["value"].isna()] = np.nan
        rates, recalls = _prediction_rates(self.table), _recalls(self.table)
        by_group = {
            "nodes": sizes[:-1],
            "accuracy": _divide(np.trace(self.table, axis1=1, axis2=2), sizes)[:-1],
            **{f"predicted {label}": rates[:, label] for label in classes},
            **{f"recall {label}": recalls[:, label] for label in classes},
        }
        return Report(overall, pd.DataFrame(by_group, pd.Index(self.names, name="group")))


def _prediction_rates(table: np.ndarray) -> np.ndarray:
    return _divide(table[:-1].sum(1), table[:-1].sum((1, 2))[:, None])  # [groups, classes]


def _recalls(table: np.ndarray) -> np.ndarray:
    return _divide(table[:-1].diagonal(axis1=1, axis2=2), table[:-1].sum(2))  # [groups, classes]


def _gap(rates: np.ndarray) -> float:
    """The mean, over the classes where it is defined, of the range of the groups' rates."""
    ranges = np.ptp(rates, axis=0) if len(rates) else np.array([np.nan])
    return _divide(np.nansum(ranges), np.isfinite(ranges).sum())


def _divide(part: ArrayLike, whole: ArrayLike) -> Any:
    with np.errstate(invalid="ignore"):  # 0 / 0 is NaN, and the caller warns by name
        return np.true_divide(part, whole)


def _undefined(message: str) -> float:
    warnings.warn(message, UndefinedMetricWarning, stacklevel=4)
    return np.nan


def _vector(name: str, values: Values) -> np.ndarray:
    array = values.detach().cpu().numpy() if isinstance(values, Tensor) else np.asarray(values)
    if array.ndim != 1:
        raise ValueError(f"{name} must have one entry per node, not shape {list(array.shape)}.")
    if pd.isna(array).any():
        raise ValueError(f"{name} is missing at position {pd.isna(array).argmax()}.")
    return array


def _classes(name: str, values: Values) -> np.ndarray:
    array = _vector(name, values)
    if array.dtype.kind not in "biuf" or (array < 0).any() or (array % 1 != 0).any():
        raise ValueError(f"{name} must hold classes 0, 1, ..., not scores, words or -1.")
    return array.astype(np.int64)


def _same_length(**arrays: np.ndarray) -> None:
    lengths = {name: len(array) for name, array in arrays.items()}
    if len(set(lengths.values())) > 1:
        raise ValueError(f"The inputs need one entry per node, but their lengths are {lengths}.")
