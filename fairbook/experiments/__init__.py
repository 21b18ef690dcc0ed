"""Run records, the papers' tables, and benchmarks."""

from fairbook.experiments.tables import TABLES, cost, curves, reproduce, runs, table
from fairbook.experiments.verdicts import margin, paired

__all__ = ["TABLES", "cost", "curves", "margin", "paired", "reproduce", "runs", "table"]
