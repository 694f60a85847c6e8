"""Single figures of tables of counts, other than the two main areas."""

import numpy as np

from .. import _kernels, rates
from .._kernels.formulas import COARSE, FINE, SERIES_REACH, fixed_point, halfway, precision_along, reach, unit_of
from .._kernels.switch import either
from .._types import Array
from .bisection import Crossing, crossing, in_first
from .table import Table, Tables


def ks(tables: Tables) -> Array:
    """The widest gap between recall and the false positive rate. Over one denominator, equal gaps round equally."""
    tp_units, fp_units = unit_of(tables.positives), unit_of(tables.negatives)
    positives, negatives = tables.positives * tp_units, tables.negatives * fp_units
    tp_scales, fp_scales = tp_units * negatives, fp_units * positives

    def compiled() -> Array:
        gaps = np.empty(len(positives))
        _kernels.summaries.largest_gaps(tables.tp, tables.fp, tables.starts, tables.ends, tp_scales, fp_scales, gaps)
        return gaps

    def portable() -> Array:
        return tables.reduce(
            np.maximum, abs(tables.tp * tables.by_row(tp_scales) - tables.fp * tables.by_row(fp_scales))
        )

    return either(compiled, portable, len(tables.tp)) / (positives * negatives)


def pr_area(tables: Tables, straight: bool = False) -> Array:
    """The area under the precision-recall curve, with straight lines or by Davis and Goadrich (2006).

    Nearly all steps of a long table are gentle, and need only a series where the steep ones need a logarithm.
    """
    units = unit_of(tables.positives)

    def compiled() -> tuple[Array, Array]:
        sums, is_steep = np.empty((2, len(units)), np.int64), np.ones(len(tables.tp), bool)
        _kernels.summaries.gentle_precision_sums(
            tables.tp, tables.fp, tables.starts, tables.ends, units, straight, sums, is_steep
        )
        return sums[0] * 2.0**-52 + sums[1] * 2.0**-78, is_steep

    def portable() -> tuple[Array, Array]:
        tp, flagged = tables.tp.astype(np.float64), (tables.tp + tables.fp).astype(np.float64)
        tp_above, above = tables.above(tp), tables.above(flagged)
        reaches = reach(above, flagged)
        if straight:
            mean = 0.5 * (tp_above / above + tp / flagged)
        else:
            mean = precision_along(halfway(reaches), tp_above, above, tp, flagged)
        is_gentle = reaches <= SERIES_REACH
        coarse, fine = fixed_point(np.where(is_gentle, (tp - tp_above) * tables.by_row(units) * mean, 0.0))
        return tables.reduce(np.add, coarse - COARSE) + tables.reduce(np.add, fine - FINE), ~is_gentle

    with np.errstate(all="ignore"):
        gentle, is_steep = either(compiled, portable, len(tables.tp))
        steep = _steep_precision_sums(tables, np.flatnonzero(is_steep), straight)
        return np.minimum((gentle + steep * units) / (tables.positives * units), 1.0)


def _steep_precision_sums(tables: Tables, rows: Array, straight: bool) -> Array:
    owners = np.arange(len(tables.starts)).repeat(np.diff(rows.searchsorted(tables.offsets)))
    starts = tables.starts[owners]
    tp, tp_above = tables.tp[rows], in_first(tables.tp, rows - starts, starts)
    flagged, above = tp + tables.fp[rows], tp_above + in_first(tables.fp, rows - starts, starts)
    if straight:
        mean = 0.5 * (rates.divide((tp_above, above), 1.0) + tp / flagged)
    else:
        growth = (flagged - above) / above
        along = np.where(growth < np.inf, 1 / np.log1p(growth) - 1 / growth, 1.0)  # A first step has one precision.
        mean = precision_along(along, tp_above, above, tp, flagged)
    return np.bincount(owners, np.where(tp > tp_above, (tp - tp_above) * mean, 0.0), len(tables.starts))


def best_f1(tables: Tables) -> Array:
    missed = tables.by_row(tables.positives) - tables.tp
    return tables.reduce(np.maximum, rates.divide(rates.fbeta(tables.tp, tables.fp, missed, 1)))


def equal_errors(tables: Tables) -> Crossing:
    """Where the false positive rate meets the false negative rate."""
    positives, negatives = tables.positives, tables.negatives
    return crossing(tables, lambda tp, fp: tp / positives + fp / negatives, 1.0)


def equal_error_rate(tables: Tables) -> Array:
    return equal_errors(tables).fp / tables.negatives


def top(tables: Tables, depths: Array | float) -> Crossing:
    """The counts of the highest-scoring `depths` rows, or of all if there are fewer."""
    return crossing(tables, np.add, depths, slack=0.0 if tables.is_whole else rates.WEIGHT_SLACK * depths)


def positives_within(tables: Tables, depths: Array | float) -> Array:
    return top(tables, depths).tp


def break_even(tables: Tables) -> Array:
    return positives_within(tables, tables.positives) / tables.positives


def recall_at_fpr(table: Table, fpr: Array) -> Array:
    """The height of the ROC curve at each false positive rate, and its top where it is vertical."""
    target, slack = fpr * table.negatives, rates.slack(fpr, table.is_whole) * table.negatives
    return crossing(table.alone(), lambda tp, fp: fp, target, last=True, slack=slack).tp / table.positives


def fpr_at_recall(table: Table, recall: Array) -> Array:
    """The least false positive rate at which the ROC curve reaches each recall."""
    target, slack = recall * table.positives, rates.slack(recall, table.is_whole) * table.positives
    return crossing(table.alone(), lambda tp, fp: tp, target, slack=slack).fp / table.negatives


def recall_at(tp: Array, fp: Array, fpr: Array) -> Array:
    return recall_at_fpr(Table(tp, tp, fp), fpr)


def tied_share(tp: Array, fp: Array) -> float:
    """An upper bound on the share of positive-negative pairs that lie in one row of the table."""
    share = (np.diff(tp, prepend=0) / tp[-1] * (np.diff(fp, prepend=0) / fp[-1])).sum()
    return float(share) + (1e-14 if tp.dtype.kind == "i" else 1e-9)  # Room for rounding, which adds up in weights.
