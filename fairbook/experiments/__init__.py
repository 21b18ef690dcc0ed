"""Run records, the papers' tables, and benchmarks."""

from fairbook.experiments.tables import TABLES, curves, reproduce, runs, table
from fairbook.experiments.verdicts import margin

__all__ = ["TABLES", "curves", "margin", "reproduce", "runs", "table"]
