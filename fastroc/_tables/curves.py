"""The three curves of a table, point for point as scikit-learn draws them.

Each stretch of the table is written straight into the final arrays, so an engine never has to make the whole table.
"""

import bisect
import functools
import operator
from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from .. import _kernels
from .._kernels.formulas import DET, PRECISION_RECALL, ROC, curve_point
from .._kernels.switch import either
from .._threads import run_in_order
from .._types import Array, Count
from .._warnings import lacks_class
from .table import NOTHING, Stretches, Table, Totals

Curve = tuple[Array, Array, Array]


def _compiled_points(curve: int, stretch: Table, above: Totals, totals: Totals, x: Array, y: Array) -> None:
    tp_above, fp_above, positives, negatives = map(float, above + totals)
    _kernels.curves.write_points(curve, stretch.tp, stretch.fp, tp_above, fp_above, positives, negatives, x, y)


def _portable_points(curve: int, stretch: Table, above: Totals, totals: Totals, x: Array, y: Array) -> None:
    tp, fp, order = stretch.tp + float(above.positives), stretch.fp + float(above.negatives), 1 if curve == ROC else -1
    with np.errstate(invalid="ignore"):
        x[::order], y[::order] = curve_point(curve, tp, fp, *map(float, totals))


def _compiled_corners(stretch: Table, keep_first: bool) -> Table:
    thresholds, tp, fp = stretch
    rows, kept_tp, kept_fp = np.empty(len(tp), np.int64), np.empty(len(tp), tp.dtype), np.empty(len(tp), tp.dtype)
    size = _kernels.curves.find_corners(tp, fp, keep_first, rows, kept_tp, kept_fp)
    return Table(thresholds[rows[:size]], kept_tp[:size], kept_fp[:size])


def _portable_corners(stretch: Table, keep_first: bool) -> Table:
    keep = np.append((np.diff(stretch.tp, 2, prepend=0) != 0) | (np.diff(stretch.fp, 2, prepend=0) != 0), True)
    keep[0] |= keep_first
    return Table(*(column[keep] for column in stretch))


def _corners(stretch: Table, keep_first: bool) -> Table:
    """Without the rows for which the step to them equals the step after them."""
    if (size := len(stretch.tp)) < 2:
        return stretch
    return either(_compiled_corners, _portable_corners, size, stretch, keep_first)


def _step_to(row: int, stretch: Table) -> tuple[Count, Count]:
    _, tp, fp = stretch
    return (tp[row] - tp[row - 1], fp[row] - fp[row - 1]) if row else (tp[0], fp[0])


def _write(curve: int, stretch: Table, above: Totals, totals: Totals, columns: Curve, start: int) -> None:
    x, y, thresholds = columns
    rows = slice(start, start + len(stretch.tp))
    either(_compiled_points, _portable_points, len(stretch.tp), curve, stretch, above, totals, x[rows], y[rows])
    thresholds[rows] = stretch.thresholds if curve == ROC else stretch.thresholds[::-1]


def _draw(curve: int, table: Stretches, dtype: DTypeLike, only_corners: bool = False) -> Curve:
    """Each row's point and threshold, with room for one more point beyond the highest threshold."""
    if len(table.parts) > 1:
        return _draw_in_parts(curve, table, dtype, only_corners)
    kept = _corners(table.parts[0](), keep_first=True) if only_corners else table.parts[0]()
    room = len(kept.tp) + 1
    columns = np.empty(room), np.empty(room), np.empty(room, dtype)
    _write(curve, kept, NOTHING, table.totals, columns, int(curve == ROC))
    return columns


def _draw_in_parts(curve: int, table: Stretches, dtype: DTypeLike, only_corners: bool) -> Curve:
    room, backwards = table.most_rows + 1, curve != ROC
    columns = np.empty(room), np.empty(room), np.empty(room, dtype)  # Pages that stay unused are never touched.
    size, passed = int(not backwards), NOTHING
    last_step: tuple[Count, Count] | None = None
    repeats: list[tuple[Table, Totals, int]] = []

    def prepare(number: int) -> tuple[Table, Table]:
        stretch = table.parts[number]()
        return stretch, _corners(stretch, keep_first=number == 0) if only_corners else stretch

    def place(stretch: Table, kept: Table) -> Callable[[], None]:
        nonlocal size, passed, last_step
        above, passed = passed, passed.plus(stretch.totals)
        if backwards:
            above = Totals(*map(operator.sub, table.totals, passed))
        if size > 2 and last_step == _step_to(0, stretch):
            # The row before is no corner after all. Another thread may yet write it, so ours is written again.
            size -= 1
            repeats.append((Table(*(column[:1].copy() for column in kept)), above, size))
        last_step = _step_to(len(stretch.tp) - 1, stretch) if only_corners else None
        size += len(kept.tp)
        return functools.partial(_write, curve, kept, above, table.totals, columns, size - len(kept.tp))

    run_in_order(prepare, place, range(len(table.parts))[:: -1 if backwards else 1], table.threads)
    for row, above, start in repeats:
        _write(curve, row, above, table.totals, columns, start)
    for column in columns:
        column.resize(size + backwards, refcheck=False)
    return columns


def _without_vertical_runs(stretches: Stretches, from_origin: bool) -> Stretches:
    """Without the rows for which neither the step to them nor the step after them gains a positive."""
    (table,) = (part() for part in stretches.parts)
    if len(table.tp) < 2:
        return table.stretches()
    keep = np.concatenate([[table.tp[1] > 0 or not from_origin], table.tp[2:] != table.tp[:-2], [True]])
    return Table(*(column[keep] for column in table)).stretches()


def roc(table: Stretches, drop_intermediate: bool) -> Curve:
    (positives, negatives), (fpr, tpr, thresholds) = table.totals, _draw(ROC, table, np.float64, drop_intermediate)
    fpr[0], tpr[0], thresholds[0] = 0 if negatives else np.nan, 0 if positives else np.nan, np.inf
    lacks_class("One axis of the ROC curve", positives, negatives)
    return fpr, tpr, thresholds


def precision_recall(table: Stretches, drop_intermediate: bool) -> Curve:
    """To drop points, the table must be one stretch."""
    if drop_intermediate:
        table = _without_vertical_runs(table, from_origin=False)
    precision, recall, thresholds = _draw(PRECISION_RECALL, table, table.dtype)
    precision[-1], recall[-1] = 1, 0
    lacks_class("Recall", table.totals.positives)
    return precision, recall, thresholds[:-1]


def det(table: Stretches, drop_intermediate: bool) -> Curve:
    """To drop points, the table must be one stretch."""
    if drop_intermediate:
        table = _without_vertical_runs(table, from_origin=True)
    (positives, negatives), (fpr, fnr, thresholds) = table.totals, _draw(DET, table, np.float64)
    fpr[-1], fnr[-1], thresholds[-1] = 0 if negatives else np.nan, 1 if positives else np.nan, np.inf
    lacks_class("One axis of the DET curve", positives, negatives)
    # The curve runs from the last point with no false negative to the first with no false positive.
    first = fnr.searchsorted(0, "right") - 1 if positives else len(fnr) - 1
    last = bisect.bisect_left(fpr, 0, key=operator.neg) if negatives else 0
    return fpr[first : last + 1], fnr[first : last + 1], thresholds[first : last + 1]
