"""Warnings about a graph that would train without complaint, and mislead."""

from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.metrics import recall_score
from sklearn.tree import DecisionTreeClassifier

from fairbook.data.own.columns import Features

GIVEAWAY = 0.95  # balanced accuracy from one column
SAMPLE = 2000  # nodes per class
SMALL_GROUP = 120  # labelled nodes: a quarter of them, 30, are tested


class DataWarning(UserWarning):
    """The data was read, but deserves a look."""


def giveaways(features: Features, target: np.ndarray, what: str) -> Iterator[str]:
    """The columns from which a small tree predicts the target, on nodes that it has not seen."""
    rng = np.random.default_rng(0)
    members = [
        rng.permutation(np.flatnonzero(target == k))[:SAMPLE] for k in range(target.max() + 1)
    ]
    members = [nodes for nodes in members if len(nodes) >= 6]
    if len(members) < 2:
        return
    fit, check = (np.concatenate([nodes[half::2] for nodes in members]) for half in (0, 1))
    for name, frame in features.items():
        x = frame.to_numpy()
        leaves = len(members) + x.shape[1] + 2
        tree = DecisionTreeClassifier(
            max_leaf_nodes=leaves, class_weight="balanced", random_state=0
        )
        guesses = tree.fit(x[fit], target[fit]).predict(x[check])
        if (score := recall_score(target[check], guesses, average="macro")) >= GIVEAWAY:
            yield (
                f"The column {name!r} alone predicts {what} with a balanced accuracy of "
                f"{score:.0%}. If it should not be a feature, leave it out with --drop."
            )


def small_groups(sens: np.ndarray, y: np.ndarray, names: Sequence[str]) -> Iterator[str]:
    for name, size in zip(names, np.bincount(sens[y >= 0], minlength=len(names))):
        if size < SMALL_GROUP:
            yield (
                f"The group {name!r} has {size} labelled nodes, so about {size // 4} are tested: "
                "too few to measure a gap."
            )
