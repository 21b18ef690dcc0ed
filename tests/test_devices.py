"""What can be known of the CUDA path without a GPU, and with one, the comparison itself."""

import copy
import functools
from pathlib import Path

import pytest
import torch
import torchgen
import yaml
from torch.utils._python_dispatch import TorchDispatchMode

import fairbook
from fairbook.training import Trainer, build, seeded

# These need a value on the host, so each would make a GPU wait.
WAITS = {
    "_local_scalar_dense",
    "nonzero",
    "masked_select",
    "equal",
    "bincount",
    "_unique2",
    "unique_consecutive",
}


class Operations(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen, self.waits = set(), set()

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        name = op.overloadpacket.__name__
        indices = args[1] if name in ("index", "index_put", "index_put_") else []
        if name in WAITS or any(i is not None and i.dtype == torch.bool for i in indices):
            self.waits.add(name)
        if op.namespace == "aten":
            self.seen.add(op.name().removeprefix("aten::"))
        return op(*args, **(kwargs or {}))


@functools.cache
def declared_kernels():
    """PyTorch ships the list from which its own dispatcher is generated."""
    path = Path(torchgen.__file__).parent / "packaged/ATen/native/native_functions.yaml"
    entries = yaml.load(path.read_text(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    return {entry["func"].partition("(")[0]: entry for entry in entries}


def runs_on_cuda(name):
    entry = declared_kernels()[name]
    if "structured_delegate" in entry:
        return runs_on_cuda(entry["structured_delegate"])
    keys = " ".join(entry.get("dispatch", {"CompositeImplicitAutograd": ""}))
    return "ufunc_inner_loop" in entry or "CUDA" in keys or "Composite" in keys


@pytest.fixture(params=["dense", "sparse"])
def data(request, graph):
    graph.x = graph.x if request.param == "dense" else (graph.x > 2.2).float()
    return graph


def test_a_step_stays_on_its_device(data, neural_method):
    name, settings = neural_method
    trainer = Trainer(build(data, name, **settings)[0])
    # A tensor made without a device now lands on `meta`, and fails beside the model's own.
    with torch.device("meta"), Operations() as operations:
        for _ in range(3):
            trainer.step()
    assert not operations.waits
    assert [op for op in operations.seen if not runs_on_cuda(op)] == []


def test_these_checks_can_fail():
    with Operations() as operations:
        x = torch.ones(3)
        float(x[x > 0].sum())
    assert operations.waits == {"index", "_local_scalar_dense"}
    assert not runs_on_cuda("mkldnn_linear") and runs_on_cuda("sparse_sampled_addmm")


def test_every_tensor_follows_the_model(data, neural_method):
    name, settings = neural_method
    model = build(data, name, **settings)[0].to("meta")
    left_behind = [
        f"{type(module).__name__}.{key}"
        for module in model.modules()
        for key, value in vars(module).items()
        if torch.is_tensor(value)
    ]
    assert left_behind == ["Graph.x"]  # read only while the model is built


@pytest.mark.gpu
def test_cuda_equals_the_cpu(data, neural_method):
    name, settings = neural_method
    with seeded(0, torch.device("cpu")):
        model = build(data, name, dropout=0, **settings)[0].eval()
    if name == "fairvgnn":  # its masks are random even in evaluation, unless they are certain
        model.mask_logits.data[:, 0] = 100
    results = []
    for one in (model, copy.deepcopy(model).cuda()):
        logits = one()
        gradients = torch.autograd.grad(
            one.cross_entropy(logits), list(one.parameters()), materialize_grads=True
        )
        results.append([tensor.cpu() for tensor in (logits, *gradients)])
    torch.testing.assert_close(*results, rtol=1e-3, atol=1e-4)


@pytest.mark.gpu
def test_training_on_cuda_never_waits_and_learns_as_much(graph, neural_method):
    name, settings = neural_method
    trainer = Trainer(build(graph, name, **settings)[0].cuda())
    trainer.step()
    torch.cuda.set_sync_debug_mode("error")
    try:
        trainer.step()
        trainer.step()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    options = {"epochs": 60, "lr": 0.01, "progress": False, **settings}
    cpu, gpu = (fairbook.train(graph, name, device=d, **options) for d in ("cpu", "cuda"))
    assert gpu.metrics["accuracy"] == pytest.approx(cpu.metrics["accuracy"], abs=0.15)
