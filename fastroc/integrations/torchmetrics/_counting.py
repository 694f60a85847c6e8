"""From batches of tensors to counts. The metrics and the functions share this."""

from __future__ import annotations

import enum
from typing import Any, Literal, get_args

import numpy as np
from torch import Tensor

from ..._inputs.values import check_choice, check_count
from ..._types import Array
from ...streaming import Accumulator, ClassAccumulator
from .._metric_state import MetricState
from . import _bins
from ._logit_detection import detect_logits

Task = Literal["binary", "multiclass", "multilabel"]

# The accumulators' messages name their own arguments, so this note is added to them.
_ARGUMENT_NAMES = (
    "Here y_true is target, y_score is preds and ignore_label is ignore_index. There is no "
    "pos_label, labels or class_axis: 1 is positive, and classes are numbered from 0 along axis 1."
)


class Counting:
    """The options that say how batches are counted, and the state that they are counted into.

    Pickles hold these attributes by name. Older ones lack those that have defaults here.
    """

    # TorchScript refuses a model whose class annotations it cannot read, so the types are comments.
    _state_settings = None  # type: tuple[object, ...] | None
    _edges = None  # type: Array | None

    def _set_up_counting(
        self,
        task: Task,
        num_classes: int | None = None,
        num_labels: int | None = None,
        ignore_index: int | None = None,
        max_bytes: int | None = None,
        from_logits: bool | None = None,
        thresholds: Array | None = None,
    ) -> None:
        check_choice(task, get_args(Task), "task")
        check_choice(from_logits, (None, True, False), "from_logits")
        self._task = task
        self._ignore_index = ignore_index
        self._max_bytes = max_bytes
        self._columns = _number_of_columns(task, num_classes, num_labels)
        if thresholds is not None:
            self._edges = _bins.edges_for(thresholds)

        # A softmax changes the ranking, so it comes before counting. `_stated` is whether the user
        # asked for one, and `_logits` is the same or else what the first batch showed. A sigmoid
        # keeps the ranking, so the state of the other tasks holds the scores as they came.
        self._stated = from_logits if task == "multiclass" else False
        self._logits = self._stated
        bins = None if self._edges is None else self._edges.tobytes()
        self._state_settings = (task, self._columns, ignore_index, max_bytes, self._stated, bins)

        # Let the accumulator refuse bad options now, and not at the first batch.
        self._new_state(self._logits)
        self.parts: list[MetricState] = []  # Empty before the first batch, and then one entry.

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
        state.n_unbinned += preds.numel()
        self._limit_size(state)

        self.parts[:] = [state]
        # Setting most attributes of a module is slow, so this one is set only when it changes.
        if logits != self._logits:
            self._logits = logits

    def _limit_size(self, state: MetricState) -> None:
        """Keep a binned state from growing with the rows."""
        if self._edges is not None and state.n_unbinned >= _bins.most_unbinned(
            self._edges, self._columns
        ):
            _bins.round_down(state, self._edges)

    def _current_state(self) -> MetricState:
        return self.parts[0] if self.parts else self._new_state(self._logits)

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


def as_text(option: Any) -> Any:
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
