"""The ROC, precision-recall and DET curves of a table, point for point as scikit-learn has them.

A curve is made in two steps. First each row of the table becomes a point. An engine can do that a
stretch at a time, without ever making the whole table. Then `complete_roc` and the others add the
point at which nothing is flagged.
"""

from __future__ import annotations

import bisect
import operator
from typing import Any, NamedTuple

import numpy as np

from .. import _scratch
from .._constants import DET as DET
from .._constants import PRECISION_RECALL as PRECISION_RECALL
from .._constants import ROC as ROC
from .._native import kernels
from .._native.dtypes import FLOAT_DTYPES, contiguous
from .._types import Array, Count
from .._warnings import lacks_class
from .table import ZERO_TOTALS, Table, Totals

Curve = tuple[Array, Array, Array]
_FLOAT64 = np.dtype(np.float64)


class Points(NamedTuple):
    """The three arrays of a curve, and the totals of its table.

    Each array has one spare element beyond the highest threshold. That is the first element for
    the ROC curve, whose thresholds descend, and the last for the other two.
    """

    x: Array
    y: Array
    thresholds: Array
    positives: Count
    negatives: Count


def empty_columns(curve: int, n_points: int, score_dtype: np.dtype[Any]) -> Curve:
    """Return the arrays for this many points, and the spare one."""
    # The other two curves have infinity as a threshold, so scikit-learn gives those as float64.
    dtype = score_dtype if curve == PRECISION_RECALL else _FLOAT64
    return np.empty(n_points + 1), np.empty(n_points + 1), np.empty(n_points + 1, dtype)


def find_corners(stretch: Table, keep_first: bool) -> Array:
    """Return the rows of a stretch at which the ROC curve bends, and its last row."""
    rows = _scratch.empty(len(stretch.tp), np.int64)
    n_corners = kernels.curves.find_corners(stretch.tp, stretch.fp, keep_first, rows)
    return rows[:n_corners]


def write_points(
    curve: int,
    stretch: Table,
    rows: Array | None,
    above: Totals,
    totals: Totals,
    columns: Curve,
    start: int,
) -> None:
    """Write the points of a stretch to the columns of a curve, from `start` on.

    `rows` picks the rows that become points of a ROC curve, and None means all. `above` is the
    rows above the stretch, and `totals` is all rows.
    """
    thresholds, tp, fp = stretch.columns
    stop = start + len(tp if rows is None else rows)
    x, y, target = columns
    x = x[start:stop]
    y = y[start:stop]
    target = target[start:stop]
    tp_above, fp_above = above
    positives, negatives = totals
    kernels.curves.write_rates(curve, tp, fp, rows, tp_above, fp_above, positives, negatives, x, y)

    if thresholds.dtype in FLOAT_DTYPES:
        kernels.curves.copy_thresholds(curve, contiguous(thresholds), rows, target)
    elif rows is not None:
        target[:] = thresholds[rows]
    elif curve == ROC:
        target[:] = thresholds
    else:
        target[:] = thresholds[::-1]


def points_of_table(curve: int, table: Table, drop_intermediate: bool) -> Points:
    """Return the points of a whole table."""
    rows = None
    if drop_intermediate and len(table.tp) > 1:
        if curve == ROC:
            rows = find_corners(table, keep_first=True)
        else:
            table = _without_runs_of_negatives(table, from_origin=curve == DET)

    n_points = len(table.tp if rows is None else rows)
    x, y, thresholds = columns = empty_columns(curve, n_points, table.thresholds.dtype)
    totals = table.totals
    write_points(curve, table, rows, ZERO_TOTALS, totals, columns, start=int(curve == ROC))
    return Points(x, y, thresholds, totals.positives, totals.negatives)


def _without_runs_of_negatives(table: Table, from_origin: bool) -> Table:
    """Drop each row for which neither the step to it nor the step after it gains a positive.

    The first row can be dropped only if the curve starts `from_origin`.
    """
    keep = np.ones(len(table.tp), bool)
    keep[1:-1] = table.tp[2:] != table.tp[:-2]
    if from_origin:
        keep[0] = table.tp[1] > 0
    return Table(table.thresholds[keep], table.tp[keep], table.fp[keep])


def complete_roc(points: Points) -> Curve:
    fpr, tpr, thresholds, positives, negatives = points
    fpr[0] = 0 if negatives else np.nan
    tpr[0] = 0 if positives else np.nan
    thresholds[0] = np.inf
    lacks_class("One axis of the ROC curve", positives, negatives)
    return fpr, tpr, thresholds


def complete_precision_recall(points: Points) -> Curve:
    precision, recall, thresholds, positives, _ = points
    precision[-1] = 1
    recall[-1] = 0
    lacks_class("Recall", positives)
    return precision, recall, thresholds[:-1]


def complete_det(points: Points) -> Curve:
    fpr, fnr, thresholds, positives, negatives = points
    fpr[-1] = 0 if negatives else np.nan
    fnr[-1] = 1 if positives else np.nan
    thresholds[-1] = np.inf
    lacks_class("One axis of the DET curve", positives, negatives)

    # The curve runs from the last point with no false negative to the first with no false positive.
    first = len(fnr) - 1
    if positives:
        first = int(fnr.searchsorted(0, "right")) - 1
    last = 0
    if negatives:
        last = bisect.bisect_left(fpr, 0, key=operator.neg)
    shown = slice(first, last + 1)
    return fpr[shown], fnr[shown], thresholds[shown]


_COMPLETIONS = {ROC: complete_roc, PRECISION_RECALL: complete_precision_recall, DET: complete_det}


def of_table(curve: int, table: Table, drop_intermediate: bool) -> Curve:
    """Return a curve of a table."""
    return _COMPLETIONS[curve](points_of_table(curve, table, drop_intermediate))
