"""The state of a torchmetrics metric: an accumulator that passes for a tensor."""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import torch


@dataclass(eq=False)
class MetricState:
    """The rows that a metric has seen. Pickles name this class and its attributes.

    torchmetrics allows a state to be a tensor or a list of tensors. Ours is a list that holds at
    most one `MetricState`. Wrappers and collections handle the entries of that list themselves,
    so this class answers the few tensor methods that they call.

    Attributes
    ----------
    accumulator : Accumulator or ClassAccumulator
    logits : bool or None
        Whether the accumulator applies a softmax. None until a multiclass metric has seen a row.
    settings : tuple or None
        The metric's options that affect the state. With None, the state is never shared.
    n_unbinned : int
        How many scores have come since they were last rounded to a metric's `thresholds`.
    """

    accumulator: Any
    logits: bool | None
    settings: tuple[object, ...] | None = None
    n_unbinned: int = 0

    def __copy__(self) -> MetricState:
        # A copy of an accumulator is independent of the original, and neither copies nor sorts
        # its rows. So it serves as a deep copy too.
        return MetricState(copy.copy(self.accumulator), self.logits, self.settings, self.n_unbinned)

    def __deepcopy__(self, memo: object) -> MetricState:
        return self.__copy__()

    def can_share_with(self, other: object) -> bool:
        """Return whether two states are equal now, and will stay so if given the same batches."""
        if not isinstance(other, MetricState):
            return False
        if self.settings is None or self.settings != other.settings:
            return False
        if self.logits is None or self.logits != other.logits:
            return False
        # One of the metrics may have seen rows before it joined the collection, so compare the
        # counts. Count copies, so that the rows stay unsorted and join the rest of the epoch's.
        own_counts = copy.copy(self.accumulator).compute()
        other_counts = copy.copy(other.accumulator).compute()
        return bool(own_counts == other_counts)

    # After its first update, a `MetricCollection` compares its metrics' states by `shape`, `dtype`
    # and `torch.allclose`. Those that match form a compute group, which keeps a single state.

    shape = ()
    dtype = None

    @classmethod
    def __torch_function__(
        cls, function: Callable[..., Any], types: object, args: tuple[Any, ...], kwargs: Any = None
    ) -> Any:
        if function is not torch.allclose:
            return NotImplemented
        first, second = args
        return isinstance(first, MetricState) and first.can_share_with(second)

    # Moving or casting a module calls these on each of its states. Ours stays on the host.

    def to(self, *args: object, **kwargs: object) -> Self:
        return self

    cpu = cuda = ipu = mtia = xpu = share_memory_ = type = to

    def dim(self) -> int:
        return 0

    def is_floating_point(self) -> bool:
        return False

    def is_complex(self) -> bool:
        return False
