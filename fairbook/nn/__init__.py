"""Layers. `MNorm` fits into any PyG model."""

from fairbook.nn.groupwise import Groups
from fairbook.nn.mnorm import MNorm, Penalties

__all__ = ["Groups", "MNorm", "Penalties"]
