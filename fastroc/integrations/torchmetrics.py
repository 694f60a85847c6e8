"""A replacement for `torchmetrics`, with exact areas and any function of the counts.

`AUROC`, `AveragePrecision` and `CountsMetric` are fastroc's. Any other name, such as `F1Score` or
`MetricCollection`, is torchmetrics' own object, so one import serves for both.
"""

from __future__ import annotations

import copy
import enum
import functools
import math
import pickle
from collections.abc import Callable, Mapping
from typing import Any, Literal, Self, TypeVar, get_args

import numpy as np
import torch
import torchmetrics
from torch import Tensor

from .._inputs.values import OptionError, as_max_fpr, check_choice, check_count
from .._types import Array
from .._warnings import warn
from ..counts import ThresholdCounts
from ..multiclass import ClassCounts
from ..streaming import Accumulator, ClassAccumulator
from ._logit_detection import common_decision, detect_logits
from ._metric_state import MetricState
from ._sigmoid import with_probabilities

Task = Literal["binary", "multiclass", "multilabel"]
Average = Literal["macro", "weighted", "micro", "none"] | None
Undefined = Literal["warn", "skip", "nan", "raise"]

_Part = MetricState  # Older pickles use this name.

# The accumulators' messages name their own arguments, so this note is added to them.
_ARGUMENT_NAMES = (
    "Here y_true is target, y_score is preds and ignore_label is ignore_index. There is no "
    "pos_label, labels or class_axis: 1 is positive, and classes are numbered from 0 along axis 1."
)

# torch.compile and TorchScript would trace our NumPy code as tensor code, and fail on it.
_Method = TypeVar("_Method")
_never_compiled: Callable[[_Method], _Method] = torch.compiler.disable
_never_scripted: Callable[[_Method], _Method] = torch.jit.unused


class CountsMetric(torchmetrics.Metric):  # type: ignore[misc]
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

        By default, binary and multilabel scores are left as they are. Multiclass scores are taken
        for logits if the first batch has one outside [0, 1], and a later batch of the other kind
        is refused.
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

    # Older pickles lack these, and fall back on the defaults. TorchScript refuses a model whose
    # class annotations it cannot read, so the type is in a comment.
    _needs_sigmoid = False
    _state_settings = None  # type: tuple[object, ...] | None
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
        task = _enum_as_text(task)
        check_choice(task, get_args(Task), "task")
        check_choice(from_logits, (None, True, False), "from_logits")

        # Pickles hold these attributes by name.
        self._function = function
        self._task = task
        self._ignore_index = ignore_index
        self._max_bytes = max_bytes
        self._columns = _number_of_columns(task, num_classes, num_labels)

        # A softmax changes the ranking, so it comes before counting. `_stated` is whether the user
        # asked for one, and `_logits` is the same or else what the first batch showed.
        self._stated = from_logits if task == "multiclass" else False
        self._logits = self._stated
        # A sigmoid keeps the ranking, so the state holds logits, and `compute` converts them.
        self._needs_sigmoid = task != "multiclass" and bool(from_logits)

        # A subclass with its own `update` may count other rows, so it never shares its state.
        if type(self).update is CountsMetric.update:
            self._state_settings = (task, self._columns, ignore_index, max_bytes, from_logits)

        # Let the accumulator refuse bad options now, and not at the first batch.
        self._new_state(self._logits)

        self.parts: list[MetricState]  # Empty before the first batch, and then one entry.
        self.add_state("parts", [])

    @_never_compiled
    def update(self, preds: Tensor, target: Tensor, sample_weight: Tensor | None = None) -> None:
        """Add a batch. If this raises any error, the metric is as it was before."""
        try:
            self._add_batch(preds, target, sample_weight)
        except BaseException:
            self._update_count -= 1  # The base class has counted this call already.
            raise

    def _add_batch(self, preds: Tensor, target: Tensor, sample_weight: Tensor | None) -> None:
        if self._task != "binary":
            self._check_axes(preds, target)

        logits = self._stated
        if logits is None:
            logits = detect_logits(preds, target, self._ignore_index, self._logits)

        # A state that is undecided about logits has no rows, so it can be replaced.
        if self.parts and self.parts[0].logits is not None:
            state = self.parts[0]
        else:
            state = self._new_state(logits)

        try:
            state.accumulator.update(target, preds, sample_weight)
        except ValueError as error:
            error.add_note(_ARGUMENT_NAMES)
            raise

        # Setting an attribute of a module takes as long as checking a small batch, so avoid it.
        self.parts[:] = [state]
        if logits != self._logits:
            self._logits = logits

    @_never_compiled
    def compute(self) -> Any:
        """Return the function's value for all rows since the last `reset`, as tensors."""
        state = self.parts[0] if self.parts else self._new_state(self._logits)

        # An accumulator keeps what it has counted, for the other metrics of a compute group.
        accumulator = state.accumulator
        if self._is_in_forward:
            # A step's rows should join the epoch's unsorted. Merging counts would cost more.
            accumulator = copy.copy(accumulator)

        counts = accumulator.compute()
        if self._needs_sigmoid:
            counts = with_probabilities(counts)
        return self._as_tensors(self._function(counts))

    @_never_scripted
    @_never_compiled
    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """Add a batch, and return the value for that batch alone."""
        attributes: dict[str, Any] = self.__dict__
        attributes_before = dict(attributes)

        # A collection calls `forward` on every metric of a compute group, so each needs a state
        # of its own for now. Writing to `attributes` avoids a module's slow `__setattr__`.
        attributes["parts"] = [copy.copy(state) for state in self.parts]
        attributes["_is_in_forward"] = True
        try:
            return super().forward(*args, **kwargs)
        except BaseException:
            # The base class has set the epoch's state aside by now, and would lose it.
            attributes.update(attributes_before)
            raise
        finally:
            attributes["_is_in_forward"] = False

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
        checkpoint = super().state_dict(destination, prefix, keep_vars)
        key = f"{prefix}parts"
        if key in checkpoint:
            checkpoint[key] = [
                {"logits": state.logits, "counts": state.accumulator.state_dict()}
                for state in self.parts
            ]
        return checkpoint

    def _check_axes(self, preds: Tensor, target: Tensor) -> None:
        """Check that a multiclass or multilabel batch has the axes that its task calls for."""
        if self._task == "multiclass":
            target_ndim = preds.ndim - 1
            target_shape = "the shape of preds without axis 1"
        else:
            target_ndim = preds.ndim
            target_shape = "the shape of preds itself"
        if preds.ndim < 2 or target.ndim != target_ndim:
            raise ValueError(
                f"preds has shape {tuple(preds.shape)} and target {tuple(target.shape)}. In the "
                f"{self._task} task, classes go on axis 1, and target has {target_shape}."
            )

    def _new_state(self, logits: bool | None) -> MetricState:
        """Return a state with no rows. `logits` is whether multiclass scores get a softmax."""
        if self._task == "binary":
            binary = Accumulator(ignore_label=self._ignore_index, max_bytes=self._max_bytes)
            return MetricState(binary, False, self._state_settings)

        # If it is only a guess that the scores are probabilities, the accumulator gets None. It
        # then refuses rows that do not add up to 1.
        accumulator = ClassAccumulator(
            labels=np.arange(self._columns),
            ignore_label=self._ignore_index,
            max_bytes=self._max_bytes,
            class_axis=1,
            from_logits=True if logits else self._stated,
        )
        return MetricState(accumulator, logits, self._state_settings)

    def _merged(self, states: list[MetricState]) -> list[MetricState]:
        """Add up states, and return them as a list of one, or of none if all are undecided."""
        decided = [state for state in states if state.logits is not None]
        if not decided:
            return []
        logits = common_decision([state.logits for state in decided])
        accumulator = sum(state.accumulator for state in decided)
        return [MetricState(accumulator, logits, self._state_settings)]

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
        # The metric of a half-precision model still needs its digits.
        dtype = torch.promote_types(self.dtype, torch.float32)
        return torch.tensor(np.array(value, np.float64), dtype=dtype, device=self.device)

    # The methods below replace hooks of the base class, which expect a state of tensors.

    def _reduce_states(self, incoming_state: dict[str, Any]) -> None:
        """Add another state to this one, for `forward` and `merge_state`."""
        self._replace_state([*incoming_state["parts"], *self.parts])

    def _sync_dist(
        self, dist_sync_fn: Callable[..., list[Tensor]], process_group: Any = None
    ) -> None:
        """Replace the state by the sum over all ranks. Each rank's travels as a tensor of bytes."""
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


def _enum_as_text(option: Any) -> Any:
    """Return "binary" for torchmetrics' `ClassificationTask.BINARY`, and so for its other enums."""
    if isinstance(option, enum.Enum):
        return str(option.value).lower()
    return option


def _number_of_columns(task: Task, num_classes: int | None, num_labels: int | None) -> int:
    """Return the length of axis 1 of `preds`, from the argument that the task uses."""
    if task == "multiclass":
        return check_count(num_classes, 2, "num_classes")
    if task == "multilabel":
        return check_count(num_labels, 2, "num_labels")
    return 1


def _area(
    name: str,
    average: Average,
    undefined: Undefined,
    options: dict[str, float],
    counts: ThresholdCounts | ClassCounts,
) -> float | Array:
    """Call the method `name` of the counts. Pickles name this function and its argument order."""
    method = getattr(counts, name)
    if isinstance(counts, ThresholdCounts):
        return method(**options)

    if average == "none":
        average = None
    if undefined == "warn":
        if average in ("macro", "weighted"):
            _warn_of_undefined_classes(name, counts)
            undefined = "skip"
        else:
            # No mean is taken over the classes, and the counts warn of any nan themselves.
            undefined = "nan"
    return method(average, undefined, **options)


def _warn_of_undefined_classes(name: str, counts: ClassCounts) -> None:
    lacks_positives = not counts.positives.all()
    lacks_negatives = name == "roc_auc" and not counts.negatives.all()
    if lacks_positives or lacks_negatives:
        warn(
            "Classes without positives or negatives are left out of the mean. "
            'undefined="skip" silences this.'
        )


def _area_function(
    name: str, thresholds: object, average: Average, undefined: Undefined, **options: float
) -> Callable[[ThresholdCounts | ClassCounts], float | Array]:
    """Check an area's options, and return a function of the counts that can be pickled."""
    if thresholds is not None:
        raise OptionError(
            "thresholds must be None: every distinct score is one. To bound memory, pass max_bytes."
        )
    average = _enum_as_text(average)
    check_choice(average, ("macro", "weighted", "micro", "none", None), "average")
    check_choice(undefined, get_args(Undefined), "undefined")
    return functools.partial(_area, name, average, undefined, options)


class _Area(CountsMetric):
    """What `AUROC` and `AveragePrecision` share."""

    higher_is_better = True
    plot_lower_bound = 0.0
    plot_upper_bound = 1.0

    def __new__(cls, task: Task | None = None, *args: Any, **kwargs: Any) -> Self:
        # A collection made from a list logs each metric under its class name. In torchmetrics
        # that name includes the task, so `AUROC("binary")` makes a `BinaryAUROC` here too.
        task = _enum_as_text(task)
        if cls in _CLASS_FOR_TASK and task in get_args(Task):
            return super().__new__(_CLASS_FOR_TASK[cls][task])
        return super().__new__(cls)

    def __init__(self, function: Callable[[Any], Any], task: Task, **kwargs: Any) -> None:
        super().__init__(function, task, **kwargs)
        # An area depends only on the ranking, which a sigmoid does not change.
        self._needs_sigmoid = False


class AUROC(_Area):
    """The exact area under the ROC curve, with the arguments of `torchmetrics.AUROC`.

    Parameters
    ----------
    task, num_classes, num_labels, ignore_index, max_bytes, from_logits, **kwargs
        As in `CountsMetric`.
    thresholds : None
        Any other value is refused. To bound memory, with a known error, use `max_bytes`.
    average : {"macro", "weighted", "micro", "none", None}
        How to average over classes or labels, as in `fastroc.ClassCounts.roc_auc`.
    max_fpr : float, optional
        Gives the standardised area up to this false positive rate, for each class.
    validate_args : bool
        Has no effect, since input is always checked.
    undefined : {"warn", "skip", "nan", "raise"}
        What a class without positives or negatives does to the mean. "warn" leaves it out with a
        warning. The others are as in `fastroc.ClassCounts.roc_auc`.

    Examples
    --------
    >>> import torch
    >>> from fastroc.integrations.torchmetrics import AUROC
    >>> metric = AUROC(task="binary")
    >>> metric.update(torch.tensor([0.9, 0.6]), torch.tensor([1, 0]))
    >>> metric.update(torch.tensor([0.3, 0.1]), torch.tensor([1, 0]))
    >>> metric.compute()
    tensor(0.7500)
    """

    def __init__(
        self,
        task: Task,
        thresholds: None = None,
        num_classes: int | None = None,
        num_labels: int | None = None,
        average: Average = "macro",
        max_fpr: float | None = None,
        ignore_index: int | None = None,
        validate_args: bool = True,
        *,
        undefined: Undefined = "warn",
        **kwargs: Any,
    ) -> None:
        max_fpr = as_max_fpr(max_fpr)
        super().__init__(
            _area_function("roc_auc", thresholds, average, undefined, max_fpr=max_fpr),
            task,
            num_classes=num_classes,
            num_labels=num_labels,
            ignore_index=ignore_index,
            **kwargs,
        )


class AveragePrecision(_Area):
    """Exact average precision, with the arguments of `torchmetrics.AveragePrecision`.

    Parameters
    ----------
    task, num_classes, num_labels, ignore_index, max_bytes, from_logits, **kwargs
        As in `CountsMetric`.
    thresholds, average, validate_args, undefined
        As in `AUROC`.

    Examples
    --------
    >>> import torch
    >>> from fastroc.integrations.torchmetrics import AveragePrecision
    >>> metric = AveragePrecision(task="multilabel", num_labels=2, average=None)
    >>> metric(torch.tensor([[0.9, 0.6], [0.3, 0.1]]), torch.tensor([[1, 0], [0, 1]]))
    tensor([1.0000, 0.5000])
    """

    def __init__(
        self,
        task: Task,
        thresholds: None = None,
        num_classes: int | None = None,
        num_labels: int | None = None,
        average: Average = "macro",
        ignore_index: int | None = None,
        validate_args: bool = True,
        *,
        undefined: Undefined = "warn",
        **kwargs: Any,
    ) -> None:
        super().__init__(
            _area_function("average_precision", thresholds, average, undefined),
            task,
            num_classes=num_classes,
            num_labels=num_labels,
            ignore_index=ignore_index,
            **kwargs,
        )


class BinaryAUROC(AUROC):
    """What `AUROC("binary")` makes."""


class MulticlassAUROC(AUROC):
    """What `AUROC("multiclass")` makes."""


class MultilabelAUROC(AUROC):
    """What `AUROC("multilabel")` makes."""


class BinaryAveragePrecision(AveragePrecision):
    """What `AveragePrecision("binary")` makes."""


class MulticlassAveragePrecision(AveragePrecision):
    """What `AveragePrecision("multiclass")` makes."""


class MultilabelAveragePrecision(AveragePrecision):
    """What `AveragePrecision("multilabel")` makes."""


_CLASS_FOR_TASK: dict[type, dict[Any, Any]] = {
    AUROC: {
        "binary": BinaryAUROC,
        "multiclass": MulticlassAUROC,
        "multilabel": MultilabelAUROC,
    },
    AveragePrecision: {
        "binary": BinaryAveragePrecision,
        "multiclass": MulticlassAveragePrecision,
        "multilabel": MultilabelAveragePrecision,
    },
}

__all__ = sorted({"AUROC", "AveragePrecision", "CountsMetric", *torchmetrics.__all__})


def __getattr__(name: str) -> Any:
    """Hand on a public name of torchmetrics that this module lacks."""
    if name.startswith("_") or not hasattr(torchmetrics, name):
        raise AttributeError(f"Neither {__name__} nor torchmetrics has a public name {name!r}.")
    return getattr(torchmetrics, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
