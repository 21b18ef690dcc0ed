"""Run records, the papers' tables, and benchmarks."""

from fairbook.experiments.tables import TABLES, curves, reproduce, runs, table
from fairbook.experiments.verdicts import margin, paired

__all__ = ["TABLES", "curves", "margin", "paired", "reproduce", "runs", "table"]
