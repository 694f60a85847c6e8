"""Single figures of tables of counts, other than the two main areas."""

import numpy as np

from .. import _kernels, rates
from .._kernels.formulas import COARSE, FINE, fixed_point, step_precision, unit_of
from .._kernels.switch import either
from .._threads import even_slices, run_tasks, threads_for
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

    Nearly all steps of a long table are gentle, and need one division where the steep ones need a logarithm.
    """
    positives, bend = tables.positives, 0.0 if straight else 0.5
    tp_units, units = unit_of(positives), unit_of(positives + tables.negatives)

    def compiled() -> tuple[Array, Array]:
        size, is_small = len(tables.tp), units.min(initial=1) >= 2.0**-52
        tp, fp = (column if is_small else column.astype(np.float64) for column in (tables.tp, tables.fp))
        is_steep, threads = np.ones(size, bool), threads_for(size)

        def sum_within(rows: slice) -> Array:
            starts, ends = np.maximum(tables.starts, rows.start - 1), np.minimum(tables.ends, rows.stop)
            sums = np.empty((2, len(units)), np.int64)
            _kernels.summaries.gentle_precision_sums(tp, fp, starts, ends, tp_units, units, bend, sums, is_steep)
            return sums

        coarse, fine = np.sum(run_tasks(sum_within, even_slices(size, threads), threads), axis=0)
        return coarse * 2.0**-52 + fine * 2.0**-78, is_steep

    def portable() -> tuple[Array, Array]:
        tp = tables.tp.astype(np.float64)
        tp_above, flagged = tables.above(tp), tp + tables.fp
        mean, is_gentle = step_precision(tp_above, tables.above(flagged), tp, flagged, bend, tables.by_row(units))
        coarse, fine = fixed_point(np.where(is_gentle, (tp - tp_above) * tables.by_row(tp_units) * mean, 0.0))
        return tables.reduce(np.add, coarse - COARSE) + tables.reduce(np.add, fine - FINE), ~is_gentle

    with np.errstate(all="ignore"):
        gentle, is_steep = either(compiled, portable, len(tables.tp))
        steep = _steep_precision_sums(tables, np.flatnonzero(is_steep), straight)
        return np.minimum((gentle + steep * tp_units) / (positives * tp_units), 1.0)


def _steep_precision_sums(tables: Tables, rows: Array, straight: bool) -> Array:
    steps = tables._replace(offsets=rows.searchsorted(tables.offsets))
    starts = steps.by_row(tables.starts)
    tp, tp_above = tables.tp[rows], in_first(tables.tp, rows - starts, starts)
    flagged, above = tp + tables.fp[rows], tp_above + in_first(tables.fp, rows - starts, starts)
    gained, added = tp - tp_above, flagged - above
    if straight:
        mean = 0.5 * (rates.divide((tp_above, above), 1.0) + tp / flagged)
    else:
        # Precision takes its mean where the flagged rows are the logarithmic mean of those at the step's two ends.
        growth = added / above
        along = np.where((growth > 1e-9) & (growth < np.inf), 1 / np.log1p(growth) - 1 / growth, 1.0)
        mean = (tp_above + along * gained) / (above + along * added)
    return steps.reduce(np.add, np.where(gained > 0, gained * mean, 0.0))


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


def break_even(tables: Tables) -> Array:
    return top(tables, tables.positives).tp / tables.positives


def recall_at_fpr(table: Table, fpr: Array) -> Array:
    """The height of the ROC curve at each false positive rate, and its top where it is vertical."""
    target, slack = fpr * table.negatives, rates.slack(fpr, table.is_whole) * table.negatives
    return crossing(table.alone(), lambda tp, fp: fp, target, last=True, slack=slack).tp / table.positives


def fpr_at_recall(table: Table, recall: Array) -> Array:
    """The least false positive rate at which the ROC curve reaches each recall."""
    target, slack = recall * table.positives, rates.slack(recall, table.is_whole) * table.positives
    return crossing(table.alone(), lambda tp, fp: tp, target, slack=slack).fp / table.negatives


def tied_share(tp: Array, fp: Array) -> float:
    """An upper bound on the share of positive-negative pairs that lie in one row of the table."""
    share = (np.diff(tp, prepend=0) / tp[-1] * (np.diff(fp, prepend=0) / fp[-1])).sum()
    return float(share) + (1e-14 if tp.dtype.kind == "i" else 1e-9)  # Room for rounding, which adds up in weights.
