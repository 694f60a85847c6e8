"""The three curves of a table, point for point as scikit-learn draws them."""

import numpy as np

from . import rates
from ._kernels import tables
from ._kernels.compiling import Array
from ._tallies import Table
from ._warnings import lacks_class

Curve = tuple[Array, Array, Array]


def _turns(table: Table, any_direction: bool) -> Table:
    if len(table.tp) <= 2:
        return table
    rows = np.empty(len(table.tp), np.int64)
    rows = rows[: tables.find_turns(table.tp, table.fp, any_direction, rows)]
    return Table(*(column.take(rows) for column in table))


def _from_origin(table: Table) -> Table:
    """The table in float64, below a first row that flags nobody."""
    columns = zip((np.inf, 0, 0), table, strict=True)
    return Table(*(np.concatenate(([first], column), dtype=np.float64) for first, column in columns))


def roc(table: Table, drop_intermediate: bool) -> Curve:
    thresholds, tp, fp = _from_origin(_turns(table, True) if drop_intermediate else table)
    lacks_class("One axis of the ROC curve", tp[-1], fp[-1])
    with np.errstate(invalid="ignore"):
        fp /= fp[-1]
        tp /= tp[-1]
    return fp, tp, thresholds


def precision_recall(table: Table, drop_intermediate: bool) -> Curve:
    thresholds, tp, fp = _turns(table, False) if drop_intermediate else table
    lacks_class("Recall", table.positives)
    precision, recall = rates.divide(rates.precision(tp, fp)), rates.divide((tp, table.positives))
    return np.append(precision[::-1], 1.0), np.append(recall[::-1], 0.0), thresholds[::-1].copy()


def det(table: Table, drop_intermediate: bool) -> Curve:
    table = _from_origin(table)
    thresholds, tp, fp = _turns(table, False) if drop_intermediate else table
    lacks_class("One axis of the DET curve", tp[-1], fp[-1])
    # The curve runs from the last row with no false positive to the first with no false negative.
    rows = slice(int(fp.searchsorted(0, "right")) - 1, int(tp.searchsorted(tp[-1])) + 1)
    fpr, fnr = rates.divide((fp[rows], fp[-1])), rates.divide((tp[-1] - tp[rows], tp[-1]))
    return fpr[::-1], fnr[::-1], thresholds[rows][::-1]
