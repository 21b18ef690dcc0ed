"""The DegFair layer with PyG's calling convention, for graphs that change between calls."""

from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.utils import remove_self_loops, scatter

from fairbook.checks import choose, require_range
from fairbook.nn.backbones import BACKBONES
from fairbook.nn.degfair import ReleasedLayer


class _Gather:
    """A sparse matrix given by its entries' places, with the methods that the layer calls."""

    def __init__(self, rows: Tensor, columns: Tensor, size: int) -> None:
        self.rows, self.columns, self.size = rows, columns, size

    def __call__(self, x: Tensor, values: Tensor | None = None) -> Tensor:
        messages = x[self.columns] if values is None else values[:, None] * x[self.columns]
        return scatter(messages, self.rows, dim_size=self.size)

    __matmul__ = __call__


class DegFairConv(nn.Module):
    r"""A layer of DegFairGNN (Liu, Nguyen and Fang, arXiv 2302.03881), in its released form.

    .. math::
        h'_v = \mathrm{LeakyReLU}\Big(\frac{h_v + \sum_{u \in N(v)} h_u \pm \epsilon D(v)}
        {d_v + 1}\Big), \qquad h = \sqrt{32}\,(x W + b)

    That is the `gcn` backbone. The correction D is added below the threshold, and subtracted
    from it upwards. Self-loops are ignored.

    Args:
        in_channels: The width of the input.
        out_channels: The width of the output; with `sage`, half of it.
        threshold: K. The paper takes the whole graph's mean degree.
        backbone: `gcn`, `gat` or `sage`.
        **options: `epsilon`, `scale`, and for `gat`, `dropout`.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        threshold: float,
        *,
        backbone: str = "gcn",
        **options: Any,
    ) -> None:
        super().__init__()
        require_range("threshold", threshold, 0)
        backbone, self.threshold = choose("backbone", backbone, BACKBONES), threshold
        self.layer = ReleasedLayer(in_channels, out_channels, backbone, **options)

    def reset_parameters(self) -> None:
        inputs, outputs = self.layer.weight.shape
        options = {"scale_shift": self.layer.modulation is not None}
        fresh = ReleasedLayer(
            inputs,
            outputs,
            self.layer.backbone,
            contrast=self.layer.high is not None,
            **options,  # type: ignore[arg-type]
        )
        self.layer.load_state_dict(fresh.state_dict())

    def forward(
        self,
        x: Tensor,
        edge_index: Tensor,
        degree: Tensor | None = None,
        *,
        return_penalty: bool = False,
    ) -> Tensor | tuple[Tensor, Tensor]:
        """In a sampled mini-batch, pass each node's `degree` in the whole graph.

        The penalty is L3 + L4, as a mean over the nodes of this call.
        """
        size, width = len(x), len(self.layer.weight)
        if x.shape != (size, width) or not (degree is None or degree.shape == (size,)):
            raise ValueError(f"x must have shape [nodes, {width}], and degree [nodes].")
        source, target = remove_self_loops(edge_index)[0]
        dtype = self.layer.weight.dtype
        seen = torch.bincount(target, minlength=size).to(dtype)
        degree = seen if degree is None else degree.to(dtype)
        distinct, index, counts = degree.unique(return_inverse=True, return_counts=True)
        high = degree >= self.threshold
        graph: Any = SimpleNamespace(  # what `Neighbourhoods` holds for a fixed graph
            links=_Gather(target, source, size),
            expand=_Gather(torch.arange(size, device=x.device), index, size),
            degree=seen[:, None],
            high=high[:, None].to(dtype),
            high_nodes=high.nonzero()[:, 0],
            is_train=torch.ones_like(seen),
            distinct=distinct,
            train_counts=counts,
        )
        out, penalty = self.layer(x, graph)
        return (out, penalty) if return_penalty else out

    def extra_repr(self) -> str:
        return f"backbone={self.layer.backbone!r}, threshold={self.threshold:g}"
