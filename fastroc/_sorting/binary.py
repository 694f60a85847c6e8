"""Validate a binary problem, and hand it to an engine."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from .._inputs.labels import as_label, mark_positives
from .._inputs.rows import Columns, Form, Rule, as_columns
from .._inputs.values import as_weights, kernels_read
from .._tables.areas import Area
from .._tables.table import Table
from .._types import Label
from . import devices, engines
from .rows import InvalidValues, Rows

_Result = TypeVar("_Result")


def table(
    y_true: ArrayLike,
    y_score: ArrayLike,
    sample_weight: ArrayLike | None,
    pos_label: Label | None,
    rule: Rule = mark_positives,
    ignore_label: Label | None = None,
    form: Form = "column",
) -> Table:
    """Return the counts at each distinct score."""
    return solve(engines.table, y_true, y_score, sample_weight, pos_label, rule, ignore_label, form)


def area(
    which: Area,
    y_true: ArrayLike,
    y_score: ArrayLike,
    sample_weight: ArrayLike | None,
    pos_label: Label | None,
    rule: Rule = mark_positives,
) -> float:
    """Return an area, or nan if it is undefined."""

    def area_of(rows: Rows) -> float:
        return engines.area(rows, which)

    return solve(area_of, y_true, y_score, sample_weight, pos_label, rule)


def solve(
    job: Callable[[Rows], _Result],
    y_true: object,
    y_score: object,
    sample_weight: object,
    pos_label: Label | None,
    rule: Rule = mark_positives,
    ignore_label: Label | None = None,
    form: Form = "column",
) -> _Result:
    """Validate the input, and return what `job` makes of its rows.

    Shapes, dtypes and weights are checked first. The values of labels and scores are checked by the
    engine as it reads them, because a pass of their own would add a fifth to the time. Only if the
    engine stops at one does validation read them.
    """
    if pos_label is not None:
        pos_label = as_label(pos_label, "pos_label")

    columns = None
    rows = _plain_rows(y_true, y_score, sample_weight, pos_label, ignore_label, form)
    if rows is None:
        columns = as_columns(
            y_true, {"y_score": y_score}, sample_weight, pos_label, ignore_label, form
        )
        rows = _readable_rows(columns, pos_label, rule)

    try:
        return job(rows)
    except InvalidValues:
        pass

    # Either the input is wrong, and this raises the error that says why, or its labels are valid
    # but not 0 and 1, such as -1 and 1.
    if columns is None:
        columns = as_columns(
            y_true, {"y_score": y_score}, sample_weight, pos_label, ignore_label, form
        )
    is_positive, _ = columns.marked(pos_label, rule)
    (scores,) = columns.finite_scores()
    return job(Rows(is_positive, scores, columns.weights))


def _plain_rows(
    labels: object,
    scores: object,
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
    if type(labels) is not np.ndarray or type(scores) is not np.ndarray:
        if devices.stays_on_device(scores):
            return devices.on_device(labels, scores, weights, ignore_label, form)
        return None

    shape = scores.shape
    if ignore_label is not None or len(shape) != 1 or labels.shape != shape or shape[0] == 0:
        return None
    if not (kernels_read(labels) and kernels_read(scores)):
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
