"""The three curves of a table, point for point as scikit-learn draws them."""

import numpy as np

from .. import _kernels, rates
from .._kernels.switch import either
from .._threads import run_tasks, threads_for
from .._types import Array
from .._warnings import lacks_class
from .table import Table

Curve = tuple[Array, Array, Array]


def _turns(table: Table, any_direction: bool) -> Array | None:
    """Which rows a curve needs, or None for all."""
    if len(table.tp) <= 2:
        return None
    keep = np.ones(len(table.tp), bool)

    def portable() -> None:
        bends = (np.diff(table.tp, 2) != 0) | (np.diff(table.fp, 2) != 0)
        keep[1:-1] = bends if any_direction else table.tp[2:] != table.tp[:-2]

    either(lambda: _kernels.tables.find_turns(table.tp, table.fp, any_direction, keep), portable, len(keep))
    return keep


def _from_origin(table: Table, keep: Array | None) -> Table:
    """The rows to keep, in float64, below a first row that flags nobody."""

    def copy(first: float, column: Array) -> Array:
        result = np.empty(1 + (len(column) if keep is None else np.count_nonzero(keep)))
        result[0] = first
        result[1:] = column if keep is None else column[keep]
        return result

    columns = list(zip((np.inf, 0, 0), table, strict=True))
    return Table(*run_tasks(lambda each: copy(*each), columns, threads_for(len(table.tp))))


def roc(table: Table, drop_intermediate: bool) -> Curve:
    thresholds, tp, fp = _from_origin(table, _turns(table, True) if drop_intermediate else None)
    lacks_class("One axis of the ROC curve", tp[-1], fp[-1])
    with np.errstate(invalid="ignore"):
        fp /= fp[-1]
        tp /= tp[-1]
    return fp, tp, thresholds


def _without_vertical_runs(table: Table) -> Table:
    keep = _turns(table, False)
    return table if keep is None else Table(*(column[keep] for column in table))


def precision_recall(table: Table, drop_intermediate: bool) -> Curve:
    thresholds, tp, fp = _without_vertical_runs(table) if drop_intermediate else table
    lacks_class("Recall", table.positives)
    precision, recall = rates.divide(rates.precision(tp, fp)), rates.divide((tp, table.positives))
    return np.append(precision[::-1], 1.0), np.append(recall[::-1], 0.0), thresholds[::-1].copy()


def det(table: Table, drop_intermediate: bool) -> Curve:
    table = _from_origin(table, None)
    thresholds, tp, fp = _without_vertical_runs(table) if drop_intermediate else table
    lacks_class("One axis of the DET curve", tp[-1], fp[-1])
    # The curve runs from the last row with no false positive to the first with no false negative.
    rows = slice(int(fp.searchsorted(0, "right")) - 1, int(tp.searchsorted(tp[-1])) + 1)
    fpr, fnr = rates.divide((fp[rows], fp[-1])), rates.divide((tp[-1] - tp[rows], tp[-1]))
    return fpr[::-1], fnr[::-1], thresholds[rows][::-1]
