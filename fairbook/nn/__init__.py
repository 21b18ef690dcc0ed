"""Layers. `MNorm` and `DegFairConv` fit into any PyG model."""

from fairbook.nn.degfair_conv import DegFairConv
from fairbook.nn.groupwise import Groups
from fairbook.nn.mnorm import MNorm, Penalties

__all__ = ["DegFairConv", "Groups", "MNorm", "Penalties"]
