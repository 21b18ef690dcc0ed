"""Fairness in graph neural networks: the package behind the executable textbook."""

from fairbook import experiments, metrics, nn, theory
from fairbook.comparison import Comparison, compare
from fairbook.data import DataUnavailableError, load
from fairbook.data.own import read_graph
from fairbook.run import Run
from fairbook.training import train
from fairbook.version import VERSION as __version__

__all__ = [
    "Comparison",
    "DataUnavailableError",
    "Run",
    "__version__",
    "compare",
    "experiments",
    "load",
    "metrics",
    "nn",
    "read_graph",
    "theory",
    "train",
]
