"""M-Norm, and the two penalties that make it FairNorm."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from fairbook.checks import require_range
from fairbook.nn.groupwise import ACTIVATIONS, Affine, Groups, Moments


class Penalties(NamedTuple):
    """FairNorm's regularisers for one layer."""

    l_mu: Tensor  # squared distance between the groups' means; the largest, with several groups
    l_delta: Tensor  # squared maximal deviations, summed over groups and channels

    @classmethod
    def of(cls, means: Tensor, deviations: Tensor) -> "Penalties":
        """From the normalised states' means and largest deviations, both [groups, channels]."""
        return cls((means[:, None] - means).square().sum(2).amax(), deviations.square().sum())


class MNorm(nn.Module):
    r"""Group-wise normalisation: Eq. 1 of FairNorm (Kose and Shen, arXiv 2205.09977).

    .. math::
        \bar h_v = \gamma_g \odot \frac{x_v - \alpha_g \odot m_g}{\sqrt{\sigma_g^2 + \epsilon}}
        + \beta_g

    Here :math:`g` is the group of node :math:`v`, and :math:`m_g` and :math:`\sigma_g^2` are the
    mean and the biased variance of that group's rows of `x`, in training and evaluation alike.
    An absent group is skipped, also by the penalties.

    Args:
        channels: The width of the input.
        num_groups: Groups are numbered from 0 to `num_groups - 1`.
        eps: Keeps a constant feature and a group of one node finite.
    """

    def __init__(self, channels: int, num_groups: int = 2, *, eps: float = 1e-5) -> None:
        super().__init__()
        require_range("channels", channels, 1)
        require_range("num_groups", num_groups, 1)
        require_range("eps", eps, 0)
        self.channels, self.num_groups, self.eps = channels, num_groups, eps
        self.alpha = nn.Parameter(torch.empty(num_groups, channels))
        self.gamma = nn.Parameter(torch.empty(num_groups, channels))
        self.beta = nn.Parameter(torch.empty(num_groups, channels))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        nn.init.ones_(self.alpha)
        nn.init.ones_(self.gamma)
        nn.init.zeros_(self.beta)

    def forward(
        self,
        x: Tensor,
        group: Tensor | Groups,
        *,
        activation: str | None = None,
        return_penalties: bool = False,
    ) -> Tensor | tuple[Tensor, Penalties]:
        """Normalise `x` [nodes, channels] within each `group` [nodes].

        An `activation`, `relu` or `sigmoid`, follows in the same pass. The penalties are those
        of the states before it.
        """
        groups = group if isinstance(group, Groups) else Groups(group)
        self._check(x, groups, activation)
        precise = torch.promote_types(x.dtype, torch.float32)  # squares overflow float16
        rows = groups.sort(x.to(precise))
        rows, mean, variance, farthest = Moments.apply(rows, groups, return_penalties)
        scale, new_mean = self.coefficients(mean, variance, groups)
        out = Affine.apply(rows, scale, new_mean - scale * mean, groups, activation)
        out = groups.unsort(out).to(x.dtype)
        return (out, Penalties.of(new_mean, scale * (farthest - mean))) if return_penalties else out

    def coefficients(self, mean: Tensor, variance: Tensor, groups: Groups) -> tuple[Tensor, Tensor]:
        """Eq. 1 as `scale * (x - mean) + new_mean`. All are [groups present, channels]."""
        alpha, gamma, beta = self.alpha, self.gamma, self.beta
        if len(groups.sizes) < self.num_groups:
            alpha, gamma, beta = (p.index_select(0, groups.present) for p in (alpha, gamma, beta))
        kept = (1 - alpha) * mean  # the part of the mean that stays
        scale = gamma * (self.spread(variance, kept) + self.eps).rsqrt()
        return scale.to(mean.dtype), torch.addcmul(beta, scale, kept).to(mean.dtype)

    def spread(self, variance: Tensor, kept: Tensor) -> Tensor:
        """The square of the divisor."""
        return variance

    def _check(self, x: Tensor, groups: Groups, activation: str | None) -> None:
        if activation is not None and activation not in ACTIVATIONS:
            raise ValueError(f"Unknown activation {activation!r}. Choose from: relu, sigmoid.")
        if not x.is_floating_point() or x.shape != (sum(groups.sizes), self.channels):
            raise ValueError(
                f"x must be floats of shape [{sum(groups.sizes)}, {self.channels}] (a row per "
                f"entry of group), not {x.dtype} of shape {list(x.shape)}."
            )
        if groups.largest >= self.num_groups:
            raise ValueError(f"group holds {groups.largest}, but num_groups is {self.num_groups}.")

    def extra_repr(self) -> str:
        return f"{self.channels}, num_groups={self.num_groups}"


class GraphNorm(MNorm):
    """GraphNorm (Cai et al., 2021) takes its variance about alpha * mean, not about the mean."""

    def spread(self, variance: Tensor, kept: Tensor) -> Tensor:
        return variance + kept.square()
