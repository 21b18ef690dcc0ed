"""Fairness in graph neural networks: the package behind the executable textbook."""

from fairbook import metrics, nn, theory
from fairbook.data import DataUnavailableError, load
from fairbook.training import Run, train
from fairbook.version import VERSION as __version__

__all__ = ["DataUnavailableError", "Run", "__version__", "load", "metrics", "nn", "theory", "train"]
