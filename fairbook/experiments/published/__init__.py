"""The figures that the two papers print, in percent."""

from pathlib import Path

import pandas as pd

RUNS = 5  # behind every published figure


def published(paper: str) -> pd.DataFrame:
    """A row per cell of the accuracy and fairness tables of `fairnorm` or `degfairgnn`."""
    return pd.read_csv(Path(__file__).with_name(f"{paper}.csv"), dtype={"table": str})
