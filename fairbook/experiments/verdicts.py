"""When two figures differ by more than their noise."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

LEVEL = 0.05
GAPS = ("sp", "eo", "dsp", "deo")  # smaller is better


class Sample(NamedTuple):
    mean: float
    deviation: float
    runs: int


def verdict(metric: str, ours: Sample, published: Sample) -> str:
    """`agrees`, unless Welch's two-sided t-test tells the means apart at the 5% level."""
    if ours.runs < 2:
        return "too few runs"
    if round(ours.mean, 2) == published.mean:  # also when neither has any spread
        return "agrees"
    if stats.ttest_ind_from_stats(*ours, *published, equal_var=False).pvalue >= LEVEL:
        return "agrees"
    return "better" if (ours.mean < published.mean) == (metric in GAPS) else "worse"


def paired(runs: pd.DataFrame, baseline: object, *, by: str = "method") -> pd.DataFrame:
    """Each run's figures minus those of the `baseline` run with the same data set and seed.

    Runs with one seed share their split, so its luck cancels. The baseline's rows are left out.
    """
    keys = [key for key in ("dataset", "activation", "seed") if key in runs and key != by]
    # Columns left of `seed` name a run, even if they hold numbers, as `kappa` does.
    labels = runs.columns[: list(runs).index("seed")]
    figures = [name for name in runs.select_dtypes(float) if name not in (by, *labels)]
    base, others = runs[runs[by] == baseline].set_index(keys), runs[runs[by] != baseline].copy()
    if base.empty or base.index.has_duplicates:
        raise ValueError(f"{by} {baseline!r} must have exactly one run per {', '.join(keys)}.")
    others[figures] -= base[figures].reindex(others.set_index(keys).index).to_numpy()
    return others


def margin(values: ArrayLike) -> float:
    """Half the width of the 95% t-interval of the mean. For a paired one, pass the differences."""
    values = np.asarray(values, dtype=float)
    if len(values) < 2:
        return math.nan
    quantile = stats.t.ppf(1 - LEVEL / 2, len(values) - 1)
    return float(quantile * values.std(ddof=1) / math.sqrt(len(values)))
