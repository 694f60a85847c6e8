"""Validate a binary problem, and hand it to an engine."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from ._inputs import tensors
from ._inputs.arguments import Arguments, read_arguments
from ._inputs.labels import as_label
from ._inputs.positives import mark_positives
from ._inputs.rows import Columns, Form, Rule, as_columns
from ._inputs.values import as_weights, kernels_read
from ._sorting.rows import InvalidValues, Rows
from ._types import Label

_Result = TypeVar("_Result")


def may_be_plain(y_score: object) -> bool:
    """Whether scores are in a container that an engine reads, and that says nothing more."""
    if type(y_score) is np.ndarray:
        return True
    return tensors.stays_on_device(y_score) or tensors.is_long_bfloat16(y_score)


def solve(
    job: Callable[[Rows], _Result],
    y_true: object,
    y_score: object,
    sample_weight: object,
    pos_label: Label | None,
    rule: Rule = mark_positives,
    ignore_label: Label | None = None,
    form: Form = "column",
    arguments: Arguments | None = None,
) -> _Result:
    """Validate the input, and return what `job` makes of its rows.

    Shapes, dtypes and weights are checked first. The values of labels and scores are checked by the
    engine as it reads them, because a pass of their own would add a fifth to the time. Only if the
    engine stops at one does validation read them.

    A caller that has already read the input passes its `arguments` too.
    """
    if pos_label is not None:
        pos_label = as_label(pos_label, "pos_label")

    # Plain arrays go to the engine as they are.
    plain_rows = None
    try:
        if arguments is None:
            plain_rows = _plain_rows(y_true, y_score, sample_weight, pos_label, ignore_label, form)
        if plain_rows is not None:
            return job(plain_rows)
    except InvalidValues:
        pass
    except tensors.memory_errors():
        plain_rows = None

    # Any other input is read into columns, and then gets the same try.
    if arguments is None:
        scores = {"y_score": y_score}
        arguments = read_arguments(y_true, scores, sample_weight, ignore_label=ignore_label)
    # Only `threshold_counts` takes masks, and only its result can be of no rows.
    columns = as_columns(arguments, pos_label, form, allow_empty=form == "mask")
    if plain_rows is None:
        try:
            return job(_readable_rows(columns, pos_label, rule))
        except InvalidValues:
            pass

    # Either the input is wrong, and this raises the error that says why, or its labels are valid
    # but not 0 and 1, such as -1 and 1.
    is_positive, _ = columns.marked(pos_label, rule)
    (finite_scores,) = columns.finite_scores()
    return job(Rows(is_positive, finite_scores, columns.weights))


def _plain_rows(
    labels: Any,
    scores: Any,
    weights: object,
    pos_label: Label | None,
    ignore_label: Label | None,
    form: Form,
) -> Rows | None:
    """Return the input as rows if it needs no conversion, and otherwise None.

    That spares tensors a copy to the host, and small arrays some microseconds.
    """
    if pos_label is not None and pos_label != 1:
        return None
    are_arrays = type(labels) is np.ndarray and type(scores) is np.ndarray
    if not are_arrays and tensors.stays_on_device(scores):
        on_device = tensors.on_device(labels, scores, weights, ignore_label, form)
        return None if on_device is None else Rows(*on_device)
    if ignore_label is not None:
        return None
    if not (are_arrays and kernels_read(scores)):
        # Of all other scores, only unweighted bfloat16 can be read as it is.
        if weights is not None or not tensors.is_long_bfloat16(scores):
            return None
        as_bits = tensors.with_bfloat16_bits(labels, scores)
        return None if as_bits is None else Rows(*as_bits)

    shape = scores.shape
    if len(shape) != 1 or labels.shape != shape or shape[0] == 0:
        return None
    if not kernels_read(labels):
        return None
    if weights is None:
        return Rows(labels, scores)
    if type(weights) is not np.ndarray or weights.shape != shape:
        return None
    return Rows(labels, scores, as_weights(weights, labels))


def _readable_rows(columns: Columns, pos_label: Label | None, rule: Rule) -> Rows:
    """Return converted columns as rows, having checked whatever an engine could not."""
    labels = columns.labels
    may_be_0_and_1 = type(labels) is np.ndarray and kernels_read(labels) and pos_label in (None, 1)
    scores = columns.scores["y_score"]
    if not (may_be_0_and_1 and kernels_read(scores)):
        labels, _ = columns.marked(pos_label, rule)
    if not kernels_read(scores):
        columns.finite_scores()
    return Rows(labels, scores, columns.weights)
