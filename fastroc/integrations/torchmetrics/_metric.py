"""`CountsMetric`: a `torchmetrics.Metric` whose state is counts, and the base of all the others."""

from __future__ import annotations

import copy
import math
import pickle
from collections.abc import Callable, Mapping
from typing import Any, Self, TypeVar

import numpy as np
import torch
import torchmetrics
from torch import Tensor

from ..._inputs.values import OptionError
from .._metric_state import MetricState
from .._sigmoid import with_probabilities
from . import _bins
from ._counting import Counting, Task, as_text
from ._logit_detection import common_decision
from ._raw_scores import Counts, guarded

# torch.compile and TorchScript would trace our NumPy code as tensor code, and fail on it.
_Method = TypeVar("_Method")
never_compiled: Callable[[_Method], _Method] = torch.compiler.disable
_never_scripted: Callable[[_Method], _Method] = torch.jit.unused

# These are set at every batch. None of them is ever a parameter, a buffer or a module.
_STEP_ATTRIBUTES = {
    "parts",
    "_cache",
    "_computed",
    "_enable_grad",
    "_forward_cache",
    "_is_in_forward",
    "_is_synced",
    "_should_unsync",
    "_to_sync",
    "_update_count",
    "compute_on_cpu",
}


class CountsMetric(Counting, torchmetrics.Metric):  # type: ignore[misc]
    """Log any function of an epoch's counts.

    Parameters
    ----------
    function : callable
        Takes a `ThresholdCounts`, or a `ClassCounts` if the task is not binary. It returns a
        number, an array, a dict of those, or None for nan.
    task : {"binary", "multiclass", "multilabel"}
        Classes and labels go on axis 1 of `preds`.
    num_classes, num_labels : int
        The length of that axis, for the multiclass and the multilabel task.
    ignore_index : int, optional
        Entries of `target` with this value are dropped.
    max_bytes : int, optional
        A cap on the state, as in `fastroc.Accumulator`.
    from_logits : bool, optional
        True makes `function` see probabilities: the softmax of multiclass scores, or the sigmoid
        of binary and multilabel ones. False leaves the scores as they are.

        By default, binary and multilabel scores are left as they are, but if one is outside [0, 1],
        `at` refuses a threshold such as 0.5. Multiclass scores are taken for logits if the first
        batch has one outside [0, 1], and a later batch of the other kind is refused.
    **kwargs
        For `torchmetrics.Metric`, such as `sync_on_compute`.

    Examples
    --------
    >>> import torch
    >>> from fastroc.integrations.torchmetrics import CountsMetric
    >>> metric = CountsMetric(lambda counts: counts.at(0.5).recall, from_logits=True)
    >>> metric(torch.tensor([2.2, 0.4, -0.8, -2.2]), torch.tensor([1, 0, 1, 0]))
    tensor(0.5000)
    """

    is_differentiable = False
    full_state_update = False

    # Older pickles lack these, and fall back on the defaults.
    _needs_sigmoid = False
    _has_stated_scale = False
    _is_in_forward = False

    def __init__(
        self,
        function: Callable[[Any], Any],
        task: Task = "binary",
        *,
        num_classes: int | None = None,
        num_labels: int | None = None,
        ignore_index: int | None = None,
        max_bytes: int | None = None,
        from_logits: bool | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if not callable(function):
            raise OptionError(
                f"function is {function!r}, but must be callable, as lambda counts: counts.ks() is."
            )
        self._set_up(
            function,
            task=as_text(task),
            num_classes=num_classes,
            num_labels=num_labels,
            ignore_index=ignore_index,
            max_bytes=max_bytes,
            from_logits=from_logits,
        )
        self._needs_sigmoid = self._task != "multiclass" and bool(from_logits)
        self._has_stated_scale = from_logits is not None

    def _set_up(self, function: Callable[[Any], Any], **counting_options: Any) -> None:
        self._function = function
        self._set_up_counting(**counting_options)
        self.add_state("parts", [])

        # A subclass with its own `update` may count other rows, so it never shares its state.
        if type(self).update is not CountsMetric.update:
            self._state_settings = None

    def __setattr__(self, name: str, value: Any) -> None:
        # A module's search for parameters takes as long as checking a small batch.
        if name in _STEP_ATTRIBUTES:
            self.__dict__[name] = value
        else:
            super().__setattr__(name, value)

    @never_compiled
    def update(self, preds: Tensor, target: Tensor, sample_weight: Tensor | None = None) -> None:
        """Add a batch. If this raises any error, the metric is as it was before."""
        try:
            self._add_batch(preds, target, sample_weight)
        except BaseException:
            self._update_count -= 1  # The base class has counted this call already.
            raise

    @never_compiled
    def compute(self) -> Any:
        """Return the function's value for all rows since the last `reset`, as tensors."""
        state = self._current_state()
        if state.settings != self._state_settings and None not in (
            state.settings,
            self._state_settings,
        ):
            raise ValueError(
                "This metric is in a compute group with one that counts other rows or scores. "
                "Their task, number of classes, ignore_index, thresholds and max_bytes must agree, "
                "as must a multiclass from_logits. Leave compute_groups out, and the collection "
                "will find the right groups."
            )

        # An accumulator keeps what it has counted, for the other metrics of a compute group.
        accumulator = state.accumulator
        if self._is_in_forward:
            # A step's rows should join the epoch's unsorted. Merging counts would cost more.
            accumulator = copy.copy(accumulator)

        return self._value_of(accumulator.compute())

    def _value_of(self, counts: Counts) -> Any:
        if self._needs_sigmoid:
            counts = with_probabilities(counts)
        elif self._task != "multiclass" and not self._has_stated_scale:
            counts = guarded(counts)
        return self._as_tensors(self._function(counts))

    @_never_scripted
    @never_compiled
    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """Add a batch, and return the value for that batch alone."""
        attributes_before = dict(self.__dict__)

        # A collection calls `forward` on every metric of a compute group, so each needs a state
        # of its own for now.
        self.parts = [copy.copy(state) for state in self.parts]
        self._is_in_forward = True
        try:
            return super().forward(*args, **kwargs)
        except BaseException:
            # The base class has set the epoch's state aside by now, and would lose it.
            self.__dict__.update(attributes_before)
            raise
        finally:
            self._is_in_forward = False

    def reset(self) -> None:
        """Forget all rows. What the first batch showed about logits still holds."""
        # The base class empties the list in place, but a wrapper or a compute group may share it.
        self.parts = []
        super().reset()

    def plot(self, val: Any = None, ax: Any = None) -> Any:
        """Plot one value or several, by default that of `compute`. Returns the figure and axes."""
        return self._plot(val, ax)

    def state_dict(
        self, destination: Any = None, prefix: str = "", keep_vars: bool = False
    ) -> dict[str, Any]:
        """Return a checkpoint. A persistent state is in plain values that `torch.load` accepts."""
        if self._persistent["parts"]:
            self._shrink()
        checkpoint = super().state_dict(destination, prefix, keep_vars)
        key = f"{prefix}parts"
        if key in checkpoint:
            checkpoint[key] = [
                {"logits": state.logits, "counts": state.accumulator.state_dict()}
                for state in self.parts
            ]
        return checkpoint

    def _merged(self, states: list[MetricState]) -> list[MetricState]:
        """Add up states, and return them as a list of one, or of none if all are undecided."""
        decided = [state for state in states if state.logits is not None]
        if not decided:
            return []
        logits = common_decision([state.logits for state in decided])
        accumulator = sum(state.accumulator for state in decided)
        n_unbinned = sum(state.n_unbinned for state in decided)
        merged = MetricState(accumulator, logits, self._state_settings, n_unbinned)
        self._limit_size(merged)
        return [merged]

    def _shrink(self) -> None:
        """Make a binned state as small as it can be, before it is stored or sent."""
        if self._edges is not None and self.parts:
            _bins.round_down(self.parts[0], self._edges)

    def _replace_state(self, states: list[MetricState]) -> None:
        """Make the sum of `states` this metric's state, unless they disagree about logits."""
        parts = self._merged(states)
        if parts:
            self._logits = common_decision([self._logits, parts[0].logits])
        self.parts = parts
        self._computed = None

    def _as_tensors(self, value: Any) -> Any:
        """Return a number, an array, None or a dict of those as tensors on the metric's device."""
        if isinstance(value, Mapping):
            return {name: self._as_tensors(item) for name, item in value.items()}
        if value is None:
            value = math.nan
        return torch.tensor(
            np.array(value, np.float64), dtype=self._value_dtype(), device=self.device
        )

    def _value_dtype(self) -> Any:
        # The metric of a half-precision model still needs its digits.
        return torch.promote_types(self.dtype, torch.float32)

    # The methods below replace hooks of the base class, which expect a state of tensors.

    def _reduce_states(self, incoming_state: dict[str, Any]) -> None:
        """Add another state to this one, for `forward` and `merge_state`."""
        self._replace_state([*incoming_state["parts"], *self.parts])

    def _sync_dist(
        self, dist_sync_fn: Callable[..., list[Tensor]], process_group: Any = None
    ) -> None:
        """Replace the state by the sum over all ranks. Each rank's travels as a tensor of bytes."""
        self._shrink()
        own_bytes = torch.frombuffer(bytearray(pickle.dumps(self.parts)), dtype=torch.uint8)
        group = process_group or self.process_group
        states = []
        for rank_bytes in dist_sync_fn(own_bytes.to(self.device), group=group):
            states.extend(pickle.loads(rank_bytes.numpy(force=True)))
        self.parts = self._merged(states)

    def _apply(self, fn: Callable[[Tensor], Tensor], exclude_state: Any = "") -> Self:
        """Move or cast the metric, but not its state."""
        return super()._apply(fn, exclude_state=["parts", *exclude_state])

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *args: Any) -> None:
        """Read the state that `state_dict` wrote, if the checkpoint has one."""
        saved_states = state_dict.pop(f"{prefix}parts", None)
        if saved_states is not None:
            states = []
            for saved in saved_states:
                state = self._new_state(saved["logits"])
                state.accumulator.load_state_dict(saved["counts"])
                states.append(state)
            self._replace_state(states)
        super()._load_from_state_dict(state_dict, prefix, *args)
