"""What every method has: settings, a network and an objective."""

import dataclasses
import numbers
import typing
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairbook.checks import choose, require_range
from fairbook.nn.graph import Graph
from fairbook.nn.sparse import Constants


@dataclass(frozen=True)
class Settings:
    """The settings of every method. No number among them may be negative."""

    epochs: int = 1000
    lr: float = 1e-3
    weight_decay: float = 1e-5
    hidden: int = 64
    dropout: float = 0.0
    select: typing.Literal["best", "last"] = "best"  # the epoch of best validation accuracy
    train_share: float = 0.5
    val_share: float = 0.25
    split_seed: int | None = None  # None: the run's own seed
    groups: typing.Literal["sens", "degree", "both"] = "sens"  # by degree if there is no `sens`
    edges: bool = True  # False hides the graph from the model
    group_noise: float = 0.0  # the share of nodes whose group the model is told wrongly

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = _checked(field.name, field.type, getattr(self, field.name))
            object.__setattr__(self, field.name, value)
        require_range("epochs", self.epochs, 1)
        require_range("hidden", self.hidden, 1)
        require_range("group_noise", self.group_noise, 0, 1)
        require_range("dropout", self.dropout, 0, 0.99)
        require_range("train_share + val_share", self.train_share + self.val_share, 0, 1)


def _checked(name: str, kind: Any, value: Any) -> Any:
    """`value` as the field's own type, so that equal settings are also written alike."""
    if typing.get_origin(kind) is typing.Literal:
        return choose(name, value, typing.get_args(kind))
    if kind is bool:
        if not isinstance(value, bool):
            raise ValueError(f"{name} must be true or false, not {value!r}.")
        return value
    if value is None and type(None) in typing.get_args(kind):
        return None
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise ValueError(f"{name} must be a number, not {value!r}.")
    number = float(value)
    require_range(name, number, 0)
    if kind is not float and number % 1:
        raise ValueError(f"{name} must be a whole number, not {value}.")
    return number if kind is float else int(number)


class Method(Constants):
    """A network on one graph, with its objective. Calling it gives logits [nodes, classes].

    A step must not move anything to the host: no `.item()`, and no indexing by a mask.
    """

    defaults: ClassVar[Settings] = Settings()
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}  # a paper's settings, by data set
    uses_loop: ClassVar[bool] = True  # False: `conclude` does all the work, on the CPU

    def __init__(self, graph: Graph, settings: Any) -> None:
        super().__init__()
        self.graph, self.settings = graph, settings

    @classmethod
    def configure(cls, dataset: str | None, **given: Any) -> Any:
        """The defaults, overridden by the data set's preset, and then by what is `given`."""
        known = [field.name for field in dataclasses.fields(cls.defaults)]
        given = {choose("setting", name, known): value for name, value in given.items()}
        asked = dataclasses.replace(cls.defaults, **given)
        return dataclasses.replace(cls.defaults, **{**cls.preset(dataset, asked), **given})

    @classmethod
    def preset(cls, dataset: str | None, asked: Any) -> Mapping[str, Any]:
        return cls.presets.get(dataset or "", {})

    @property
    def is_random(self) -> bool:
        """Whether a training pass differs from a prediction, so that it cannot serve as one."""
        return bool(self.settings.dropout > 0)

    def loss(self, logits: Tensor) -> Tensor:
        """The objective, for the logits of the latest call."""
        return self.cross_entropy(logits)

    def update(self, logits: Tensor) -> Tensor:
        """Learn from the latest call, and return the loss."""
        return descend(self.optimizer, self.loss(logits))

    def cross_entropy(self, logits: Tensor) -> Tensor:
        # Classes go first: a softmax along a short last axis is slow on a CPU.
        by_class = logits.index_select(0, self.graph.train_nodes).T[None]
        return F.cross_entropy(by_class, self.graph.train_labels[None])

    @cached_property
    def optimizer(self) -> torch.optim.Optimizer:
        """For all parameters but those of an `adversary`, which has its own."""
        return self.adam(p for name, p in self.named_parameters() if "adversary" not in name)

    @cached_property
    def adversary_optimizer(self) -> torch.optim.Optimizer:
        return self.adam(self.get_submodule("adversary").parameters())

    def adam(self, parameters: Iterable[nn.Parameter]) -> torch.optim.Optimizer:
        lr, decay = self.settings.lr, self.settings.weight_decay
        return torch.optim.Adam(parameters, lr=lr, weight_decay=decay, fused=True)

    @torch.no_grad()
    def predict(self) -> Tensor:
        """Logits without dropout, in the graph's own order of nodes."""
        was_training = self.training
        logits = self.eval()()
        self.train(was_training)
        return logits

    def conclude(self) -> Tensor:
        """The logits to report, once training is over."""
        return self.predict()


def descend(
    optimizer: torch.optim.Optimizer, loss: Tensor, only: Sequence[Tensor] | None = None
) -> Tensor:
    """One step on the optimiser's own parameters, or `only` some, with all others held fixed."""
    optimizer.zero_grad()
    loss.backward(inputs=only or optimizer.param_groups[0]["params"])
    optimizer.step()
    return loss.detach()
