"""`torchmetrics.Metric`s whose state is an accumulator."""

import copy
import functools
import math
import pickle
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeVar, get_args

import numpy as np
import torch
from torch import Tensor
from torchmetrics import Metric

from .._inputs.values import OptionError, as_max_fpr, check_choice, check_count
from .._types import Array
from .._warnings import warn
from ..counts import ThresholdCounts
from ..multiclass import ClassCounts
from ..streaming import Accumulator, ClassAccumulator

__all__ = ["AUROC", "AveragePrecision", "CountsMetric"]

Task = Literal["binary", "multiclass", "multilabel"]
Average = Literal["macro", "weighted", "micro", "none"] | None
Undefined = Literal["warn", "skip", "nan", "raise"]

_KINDS = {True: "logits", False: "probabilities"}
_SETTLE = "Give every batch the same kind of scores, and say which with from_logits=True or from_logits=False."
_OUR_NAMES = (
    "Here y_true is target, y_score is preds and ignore_label is ignore_index. There is no pos_label, labels or "
    "class_axis: 1 is positive, and classes are numbered from 0 along axis 1."
)
_COINCIDENCE = 1e-9  # Logits must be less likely than this to pass for probabilities, since a run has many batches.

# torch.compile would trace our NumPy code as tensor code, and fail on it. So would TorchScript.
_Method = TypeVar("_Method")
_never_compiled: Callable[[_Method], _Method] = torch.compiler.disable
_never_scripted: Callable[[_Method], _Method] = torch.jit.unused


@dataclass(eq=False)
class _Part:
    """The one entry of a metric's list state. `logits` is None until multiclass scores have been seen."""

    accumulator: Any  # An Accumulator or a ClassAccumulator, the same throughout one metric.
    logits: bool | None

    def __copy__(self, memo: object = None) -> "_Part":
        return _Part(copy.copy(self.accumulator), self.logits)  # Such a copy is independent, and sorts nothing.

    __deepcopy__ = __copy__

    def to(self, device: object) -> Self:
        return self

    @property
    def shape(self) -> object:
        """Equal to no other. A collection takes states that look alike for the same, and updates only one of them."""
        return object()


def _agreed(readings: list[bool | None]) -> bool | None:
    if True in readings and False in readings:
        raise ValueError(f"preds held logits on one rank or metric, and probabilities on another. {_SETTLE}")
    return next((each for each in readings if each is not None), None)


def _joined(parts: list[_Part]) -> list[_Part]:
    settled = [part for part in parts if part.logits is not None]
    logits = _agreed([part.logits for part in settled])
    return [_Part(sum(part.accumulator for part in settled), logits)] if settled else []


def _add_up_to_one(rows: Tensor) -> bool:
    """Whether rows add up to 1, and are too many to do so by chance."""
    tolerance = max(1e-5, 2 * torch.finfo(rows.dtype).eps) if rows.is_floating_point() else 1e-5
    return tolerance ** len(rows) < _COINCIDENCE and bool((rows.float().sum(dim=1) - 1).abs().max() <= tolerance)


class CountsMetric(Metric):  # type: ignore[misc]
    """Log any function of an epoch's counts.

    Parameters
    ----------
    function : callable
        Takes a `ThresholdCounts`, or a `ClassCounts` if the task is not binary. It returns a number, an array, a dict
        of those, or None for nan.
    task : {"binary", "multiclass", "multilabel"}
        Classes and labels go on axis 1 of `preds`.
    num_classes, num_labels : int
        The length of that axis, for the multiclass and the multilabel task.
    ignore_index : int, optional
        Entries of `target` with this value are dropped.
    max_bytes : int, optional
        A cap on the state, as in `fastroc.Accumulator`.
    from_logits : bool, optional
        Whether multiclass scores get a softmax. By default the first batch decides, for the life of the metric: they
        do if any lies outside [0, 1]. A later batch of the other kind then raises. Other tasks' scores are only ranked.
    **kwargs
        For `torchmetrics.Metric`, such as `sync_on_compute`.

    Examples
    --------
    >>> import torch
    >>> from fastroc.integrations.torchmetrics import CountsMetric
    >>> metric = CountsMetric(lambda counts: counts.recall_at(fpr=0.01))
    >>> metric(torch.tensor([0.9, 0.6, 0.3, 0.1]), torch.tensor([1, 0, 1, 0]))
    tensor(0.5000)
    """

    is_differentiable = False
    full_state_update = False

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
            raise OptionError(f"function is {function!r}, but must be callable, as lambda counts: counts.ks() is.")
        check_choice(task, get_args(Task), "task")
        check_choice(from_logits, (None, True, False), "from_logits")
        self._function, self._task, self._ignore_index, self._max_bytes = function, task, ignore_index, max_bytes
        name, columns = ("num_labels", num_labels) if task == "multilabel" else ("num_classes", num_classes)
        self._columns = 1 if task == "binary" else check_count(columns, 2, name)
        self._stated = self._logits = from_logits if task == "multiclass" else False
        self._new_part(self._logits)  # Bad options are refused now, and not at the first batch.
        self.parts: list[_Part]
        self.add_state("parts", [])

    @_never_compiled
    def update(self, preds: Tensor, target: Tensor, sample_weight: Tensor | None = None) -> None:
        if self._task != "binary" and (preds.ndim < 2 or target.ndim != preds.ndim - (self._task == "multiclass")):
            wanted = "without axis 1" if self._task == "multiclass" else "itself"
            raise ValueError(
                f"preds has shape {tuple(preds.shape)} and target {tuple(target.shape)}. "
                f"In the {self._task} task, classes go on axis 1, and target has the shape of preds {wanted}."
            )
        logits = self._stated if self._stated is not None else self._reading_of(preds, target)
        part = self.parts[0] if self.parts and self.parts[0].logits is not None else self._new_part(logits)
        try:
            part.accumulator.update(target, preds, sample_weight)
        except ValueError as error:
            error.add_note(_OUR_NAMES)
            raise
        self.parts[:] = [part]
        if logits != self._logits:  # Setting an attribute of a module takes as long as checking a batch.
            self._logits = logits

    @_never_compiled
    def compute(self) -> Any:
        part = self.parts[0] if self.parts else self._new_part(self._logits)
        # On a copy, so that a step's rows join the epoch's unsorted: a merge for each step would cost more.
        return self._as_tensors(self._function(copy.copy(part.accumulator).compute()))

    @_never_scripted
    @_never_compiled
    def forward(self, *args: Any, **kwargs: Any) -> Any:
        before = dict(vars(self))
        self.parts = [copy.copy(part) for part in self.parts]  # The metrics of a compute group share theirs.
        try:
            return super().forward(*args, **kwargs)
        except BaseException:
            self.__dict__.update(before)  # The base class has set the epoch aside by now, and would lose it.
            raise

    def reset(self) -> None:
        self.parts = []  # The base class would empty the list itself, which a wrapper may have kept.
        super().reset()

    def plot(self, val: Any = None, ax: Any = None) -> Any:
        return self._plot(val, ax)

    def _new_part(self, logits: bool | None) -> _Part:
        if self._task == "binary":
            return _Part(Accumulator(ignore_label=self._ignore_index, max_bytes=self._max_bytes), False)
        # Where it is only a guess that these are no logits, the accumulator warns if rows do not add up to 1.
        options = np.arange(self._columns), self._ignore_index, self._max_bytes
        return _Part(ClassAccumulator(*options, class_axis=1, from_logits=logits or self._stated), logits)

    def _reading_of(self, preds: Tensor, target: Tensor) -> bool | None:
        """Whether multiclass scores are logits, as the first batch with any rows showed."""
        rows = preds.detach().movedim(1, -1)
        if self._ignore_index is not None and rows.shape[:-1] == target.shape:
            rows = rows[(target.long() != self._ignore_index).to(rows.device)]
        if rows.numel() == 0:
            return self._logits
        low, high = map(float, rows.aminmax())
        if math.isnan(low):
            return self._logits  # The accumulator refuses these, and names the row.
        logits = low < 0 or high > 1
        if self._logits in (None, logits):
            return logits
        if logits or _add_up_to_one(rows.flatten(end_dim=-2)):
            raise ValueError(f"preds holds {_KINDS[logits]}, but its first batch held {_KINDS[not logits]}. {_SETTLE}")
        return True  # Small logits, which happen to lie in [0, 1].

    def _as_tensors(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {name: self._as_tensors(each) for name, each in value.items()}
        dtype = torch.promote_types(self.dtype, torch.float32)  # A half-precision model's metric needs its digits.
        return torch.tensor(np.array(math.nan if value is None else value, np.float64), dtype=dtype, device=self.device)

    def _adopt(self, parts: list[_Part]) -> None:
        self._logits = _agreed([self._logits, *(part.logits for part in parts)])
        self.parts, self._computed = parts, None

    # The base class's hooks below expect tensors.

    def _reduce_states(self, incoming_state: dict[str, Any]) -> None:
        self._adopt(_joined([*incoming_state["parts"], *self.parts]))

    def _sync_dist(self, dist_sync_fn: Callable[..., list[Tensor]], process_group: Any = None) -> None:
        own = torch.frombuffer(bytearray(pickle.dumps(self.parts)), dtype=torch.uint8).to(self.device)
        gathered = dist_sync_fn(own, group=process_group or self.process_group)
        self.parts = _joined([part for each in gathered for part in pickle.loads(each.numpy(force=True))])

    def _apply(self, fn: Callable[[Tensor], Tensor], exclude_state: Any = "") -> Self:
        return super()._apply(fn, exclude_state=["parts", *exclude_state])

    def state_dict(self, destination: Any = None, prefix: str = "", keep_vars: bool = False) -> dict[str, Any]:
        state = super().state_dict(destination, prefix, keep_vars)
        if (key := f"{prefix}parts") in state:
            state[key] = [{"logits": part.logits, "counts": part.accumulator.state_dict()} for part in self.parts]
        return state

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *args: Any) -> None:
        if (saved := state_dict.pop(f"{prefix}parts", None)) is not None:
            parts = [self._new_part(each["logits"]) for each in saved]
            for part, each in zip(parts, saved, strict=True):
                part.accumulator.load_state_dict(each["counts"])
            self._adopt(_joined(parts))
        super()._load_from_state_dict(state_dict, prefix, *args)


def _area(
    name: str, average: Average, undefined: Undefined, more: dict[str, float], counts: ThresholdCounts | ClassCounts
) -> float | Array:
    measure = getattr(counts, name)
    if isinstance(counts, ThresholdCounts):
        return measure(**more)
    if undefined == "warn" and average in ("macro", "weighted"):
        if not counts.positives.all() or (name == "roc_auc" and not counts.negatives.all()):
            warn('Classes without positives or negatives are left out of the mean. undefined="skip" silences this.')
        undefined = "skip"
    return measure(None if average == "none" else average, "nan" if undefined == "warn" else undefined, **more)


def _area_function(
    name: str, thresholds: object, average: Average, undefined: Undefined, **more: float
) -> Callable[[ThresholdCounts | ClassCounts], float | Array]:
    """`_area` with its options checked. It is no closure, so that the metric can be pickled."""
    if thresholds is not None:
        raise OptionError("thresholds must be None: every distinct score is one. To bound memory, pass max_bytes.")
    check_choice(average, ("macro", "weighted", "micro", "none", None), "average")
    check_choice(undefined, get_args(Undefined), "undefined")
    return functools.partial(_area, name, average, undefined, more)


class _Area(CountsMetric):
    higher_is_better = True
    plot_lower_bound, plot_upper_bound = 0.0, 1.0

    def __new__(cls, task: Task | None = None, *args: Any, **kwargs: Any) -> Self:
        # A collection made from a list logs under class names, and torchmetrics has a class for each task.
        is_ours = cls in (AUROC, AveragePrecision) and task in get_args(Task)
        return super().__new__(globals()[f"{str(task).title()}{cls.__name__}"] if is_ours else cls)


class AUROC(_Area):
    """The exact area under the ROC curve, with the arguments of `torchmetrics.AUROC`.

    Parameters
    ----------
    task, num_classes, num_labels, ignore_index, max_bytes, from_logits, **kwargs
        As in `CountsMetric`.
    thresholds : None
        Binning is refused, since `max_bytes` bounds memory with a known error.
    average : {"macro", "weighted", "micro", "none", None}
        Over classes or labels, as in `fastroc.ClassCounts.roc_auc`.
    max_fpr : float, optional
        The standardised area up to this false positive rate, for each class if there are several.
    validate_args : bool
        Has no effect: input is always checked.
    undefined : {"warn", "skip", "nan", "raise"}
        As in `fastroc.ClassCounts.roc_auc`. "warn" skips a class that lacks positives or negatives, and says so.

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
        area = _area_function("roc_auc", thresholds, average, undefined, max_fpr=as_max_fpr(max_fpr))
        super().__init__(
            area, task, num_classes=num_classes, num_labels=num_labels, ignore_index=ignore_index, **kwargs
        )


class AveragePrecision(_Area):
    """Exact average precision, with the arguments of `torchmetrics.AveragePrecision`.

    Parameters
    ----------
    task, thresholds, num_classes, num_labels, average, ignore_index, validate_args, undefined, **kwargs
        As in `AUROC`, `max_bytes` and `from_logits` among them.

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
        area = _area_function("average_precision", thresholds, average, undefined)
        super().__init__(
            area, task, num_classes=num_classes, num_labels=num_labels, ignore_index=ignore_index, **kwargs
        )


class BinaryAUROC(AUROC): ...


class MulticlassAUROC(AUROC): ...


class MultilabelAUROC(AUROC): ...


class BinaryAveragePrecision(AveragePrecision): ...


class MulticlassAveragePrecision(AveragePrecision): ...


class MultilabelAveragePrecision(AveragePrecision): ...
