"""Training, validation and test nodes."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Data


class Split(NamedTuple):
    """The numbers of the nodes in each part."""

    train: Tensor
    val: Tensor
    test: Tensor


def split_nodes(data: Data, seed: int, train_share: float = 0.5, val_share: float = 0.25) -> Split:
    """The graph's own three masks if it has them, else a random cut of its labelled nodes.

    Masks with several columns hold several splits, and `seed` picks one.
    """
    labelled = data.y.cpu().numpy() >= 0
    if all(f"{part}_mask" in data for part in Split._fields):
        masks = [data[f"{part}_mask"].cpu().numpy() for part in Split._fields]
        masks = [mask[:, seed % mask.shape[1]] if mask.ndim == 2 else mask for mask in masks]
        if any(mask.shape != labelled.shape for mask in masks):
            raise ValueError("train_mask, val_mask and test_mask need one row per node.")
        if (np.count_nonzero(masks, axis=0) > 1).any():
            raise ValueError("train_mask, val_mask and test_mask overlap.")
        parts = [np.flatnonzero(np.logical_and(mask, labelled)) for mask in masks]
    else:
        # RandomState's stream is frozen, and its seed 0 gives DegFairGNN's published split.
        nodes = np.random.RandomState(seed).permutation(np.flatnonzero(labelled))
        cuts = [int(share * len(nodes)) for share in (train_share, train_share + val_share)]
        parts = np.split(nodes, cuts)
    for name, part in zip(Split._fields, parts):
        if not len(part):
            raise ValueError(f"The {name} set is empty. {labelled.sum()} nodes have a label.")
    return Split(*map(torch.from_numpy, parts))
