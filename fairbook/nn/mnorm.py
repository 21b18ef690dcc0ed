"""M-Norm, and the two penalties that make it FairNorm."""

from typing import Any, NamedTuple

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
    mean and the biased variance of that group's rows of `x`. An absent group is skipped, also by
    the penalties.

    Args:
        channels: The width of the input.
        num_groups: Groups are numbered from 0 to `num_groups - 1`.
        eps: Keeps a constant feature and a group of one node finite.
        tied: Fix alpha at 1, and let all groups share one gamma and one beta.
        track_running_stats: Keep each group's running mean and variance, and use them in
            evaluation, so that a node's output does not depend on its batch.
        momentum: The weight of each new batch in those. A group's first batch counts in full.
    """

    running_mean: Tensor | None  # [groups, channels]
    running_var: Tensor
    batches_seen: Tensor  # [groups, 1]

    def __init__(
        self,
        channels: int,
        num_groups: int = 2,
        *,
        eps: float = 1e-5,
        tied: bool = False,
        track_running_stats: bool = False,
        momentum: float = 0.1,
    ) -> None:
        super().__init__()
        require_range("channels", channels, 1)
        require_range("num_groups", num_groups, 1)
        require_range("eps", eps, 0)
        require_range("momentum", momentum, 0, 1)
        self.channels, self.num_groups = channels, num_groups
        self.eps, self.tied, self.momentum = eps, tied, momentum
        shape = (1 if tied else num_groups, channels)
        self.alpha = None if tied else nn.Parameter(torch.empty(shape))
        self.gamma, self.beta = nn.Parameter(torch.empty(shape)), nn.Parameter(torch.empty(shape))
        for name, empty in (
            ("running_mean", torch.empty(num_groups, channels)),
            ("running_var", torch.empty(num_groups, channels)),
            ("batches_seen", torch.empty(num_groups, 1, dtype=torch.long)),
        ):
            self.register_buffer(name, empty if track_running_stats else None)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        for ones in (self.alpha, self.gamma, self.running_var):
            if ones is not None:
                nn.init.ones_(ones)
        for zeros in (self.beta, self.running_mean, self.batches_seen):
            if zeros is not None:
                nn.init.zeros_(zeros)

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
        centre, variance = self._statistics(mean, variance, groups)
        scale, new_centre = self.coefficients(centre, variance, groups)
        out = Affine.apply(rows, scale, new_centre - scale * centre, groups, activation)
        out = groups.unsort(out).to(x.dtype)
        if not return_penalties:
            return out
        new_mean = new_centre if centre is mean else new_centre + scale * (mean - centre)
        return out, Penalties.of(new_mean, scale * (farthest - mean))

    def coefficients(self, mean: Tensor, variance: Tensor, groups: Groups) -> tuple[Tensor, Tensor]:
        """Eq. 1 as `scale * (x - mean) + new_mean`. All are [groups present, channels]."""
        rows: Any = (1 if self.alpha is None else self.alpha, self.gamma, self.beta)
        if not self.tied and len(groups.sizes) < self.num_groups:
            rows = (parameter[groups.present] for parameter in rows)
        alpha, gamma, beta = rows
        kept = (1 - alpha) * mean  # the part of the mean that stays
        scale = gamma * (self.spread(variance, kept) + self.eps).rsqrt()
        return scale.to(mean.dtype), torch.addcmul(beta, scale, kept).to(mean.dtype)

    def spread(self, variance: Tensor, kept: Tensor) -> Tensor:
        """The square of the divisor."""
        return variance

    def _statistics(self, mean: Tensor, variance: Tensor, groups: Groups) -> tuple[Tensor, Tensor]:
        """The mean and variance to normalise by: the batch's own, or the running ones."""
        if self.running_mean is None:
            return mean, variance
        rows, pairs = groups.present, ((self.running_mean, mean), (self.running_var, variance))
        if not self.training:
            return self.running_mean[rows].to(mean.dtype), self.running_var[rows].to(mean.dtype)
        with torch.no_grad():
            usable = groups.counts > 1  # one node says nothing of its group's variance
            weight = torch.where(self.batches_seen[rows] == 0, 1.0, self.momentum) * usable
            for running, new in pairs:
                running[rows] = (running[rows] + weight * (new - running[rows])).to(running.dtype)
            self.batches_seen[rows] += usable
        return mean, variance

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
        options = {"tied": self.tied, "track_running_stats": self.running_mean is not None}
        chosen = "".join(f", {name}=True" for name, value in options.items() if value)
        return f"{self.channels}, num_groups={self.num_groups}{chosen}"


class GraphNorm(MNorm):
    """GraphNorm (Cai et al., 2021) takes its variance about alpha * mean, not about the mean."""

    def spread(self, variance: Tensor, kept: Tensor) -> Tensor:
        return variance + kept.square()
