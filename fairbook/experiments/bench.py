"""`fairbook bench`: each fast path beside plain PyG, in one run."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch_geometric.data import Data
from torch_geometric.nn import GraphNorm

from fairbook.data import DataUnavailableError, load
from fairbook.experiments.plain import PlainDegFair, PlainFairNorm
from fairbook.experiments.timing import Work, median_seconds, peak_bytes
from fairbook.nn import MNorm
from fairbook.nn.dense import is_tall, tall_product
from fairbook.training import Trainer, build, seeded

OURS, BARE = "ours", "bare products"


def training_steps(data: Data, method: str, device: torch.device) -> dict[str, Work]:
    """Our whole step, with its curves and choice of epoch, and PyG's bare one in both forms."""
    model, split = build(data, method)
    kind = PlainFairNorm if method == "fairnorm" else PlainDegFair
    there, settings = data.clone().to(device), model.settings
    works: dict[str, Work] = {}
    for form, sparse in (("sparse adjacency", True), ("edge_index", False)):
        plain = kind(model, there, split.train.to(device), sparse).to(device)
        adam = torch.optim.Adam(plain.parameters(), settings.lr, weight_decay=settings.weight_decay)
        works[form] = partial(_plain_step, plain, adam)
    trainer = Trainer(model.to(device))

    def step() -> None:
        trainer.epoch = 0  # so that any number of steps fits the curves
        trainer.step()

    works[OURS] = step
    if method == "fairnorm":
        works[BARE] = bare_products(model.network, data.x.to(device))
    return works


def _plain_step(model: torch.nn.Module, optimizer: torch.optim.Optimizer) -> None:
    optimizer.zero_grad()
    model()[1].backward()
    optimizer.step()


def bare_products(network: Any, x: torch.Tensor) -> Work:
    """The two sparse and eight dense products of a step, by our kernels, and nothing else."""
    weights = [layer.weight.detach() for layer in (*network.linears, network.classifier)]

    def square(rows: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        return tall_product(rows, weight) if is_tall(rows, weight) else rows @ weight.T

    def products() -> object:
        aggregated = network.q @ (x @ weights[0].T)
        hidden = square(aggregated, weights[1])
        logits = hidden @ weights[2].T
        back = logits @ weights[2]
        first = network.q @ square(back, weights[1].T)
        return logits.T @ hidden, back.T @ aggregated, first.T @ x

    return products


def normalisations(device: torch.device, nodes: int = 100_000, width: int = 64) -> dict[str, Work]:
    """Forward and backward, with the groups in random order and sorted anew on each call."""
    x = torch.randn(nodes, width, device=device, requires_grad=True)
    group, grad = torch.randint(2, (nodes,), device=device), torch.randn_like(x)
    ours, theirs = MNorm(width).to(device), GraphNorm(width).to(device)

    def both_passes(layer: torch.nn.Module, *more: int) -> object:
        return torch.autograd.grad(layer(x, group, *more), [x, *layer.parameters()], grad)

    return {OURS: partial(both_passes, ours), "GraphNorm": partial(both_passes, theirs, 2)}


def compare(works: dict[str, Work], device: torch.device, rounds: int = 9) -> dict[str, Any]:
    """Time the works in turn. The baseline counts in its faster form."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse ")  # PyTorch calls PyG's CSR tensors beta
        seconds = median_seconds(works, device, rounds)
        form = min((name for name in works if name not in (OURS, BARE)), key=seconds.__getitem__)
        peaks = {name: peak_bytes(works[name]) for name in (OURS, form)}
    return {
        "ours_ms": 1e3 * seconds[OURS],
        "baseline_ms": 1e3 * seconds[form],
        "speed_up": seconds[form] / seconds[OURS],
        "baseline_form": form,
        "ours_peak_mb": peaks[OURS] / 1e6,
        "baseline_peak_mb": peaks[form] / 1e6,
        "times_bare": seconds[OURS] / seconds[BARE] if BARE in works else None,
        "all_ms": {name: 1e3 * value for name, value in seconds.items()},
    }


def _on(dataset: str, method: str, device: torch.device) -> dict[str, Work]:
    return training_steps(load(dataset), method, device)


CASES: dict[str, Callable[[torch.device], dict[str, Work]]] = {
    "FairNorm step, Recidivism": partial(_on, "recidivism", "fairnorm"),
    "MNorm, 100,000 x 64": normalisations,
    "DegFairGCN step, Squirrel": partial(_on, "squirrel", "degfair-gcn"),
    "DegFairGAT step, Squirrel": partial(_on, "squirrel", "degfair-gat"),
}


def bench(device: torch.device, rounds: int = 9) -> list[dict[str, Any]]:
    """A row per case. One whose data cannot be had says `not_run`, and why."""
    rows = []
    for work, prepare in CASES.items():
        try:
            with seeded(0, device), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sparse ")
                rows.append({"work": work, **compare(prepare(device), device, rounds)})
        except DataUnavailableError as error:
            rows.append({"work": work, "not_run": str(error).splitlines()[0]})
    return rows
