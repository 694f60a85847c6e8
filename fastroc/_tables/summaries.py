"""Single figures of tables of counts, other than the two main areas."""

from __future__ import annotations

import numpy as np

from .. import _tuning, rates
from .._formulas import unit_of
from .._native import kernels
from .._threads import blocks, even_slices, run_tasks, threads_for
from .._types import Array
from .areas import from_fixed_point
from .bisection import Crossing, crossing
from .table import Table, Tables


def ks(tables: Tables) -> Array:
    """Return the widest gap between recall and the false positive rate."""
    # Gaps are measured over one denominator, so that equal gaps round equally.
    totals = np.array([tables.positives, tables.negatives])
    units = unit_of(totals)
    tp_units, fp_units = units
    positives, negatives = totals * units
    tp_scales = tp_units * negatives
    fp_scales = fp_units * positives
    gaps = np.empty(len(positives))
    kernels.summaries.largest_gaps(
        tables.tp, tables.fp, tables.starts, tables.ends, tp_scales, fp_scales, gaps
    )
    return gaps / (positives * negatives)


def pr_area(tables: Tables, straight: bool = False) -> Array:
    """Return the area under the precision-recall curve.

    Its points are joined by straight lines, or else as Davis and Goadrich (2006) join them. Nearly
    all steps of a long table are gentle, and need one division where steep ones need a logarithm.
    """
    positives = tables.positives
    tp_units = unit_of(positives)
    with np.errstate(all="ignore"):
        gentle, is_steep = _gentle_precision_sums(tables, tp_units, straight)
        steep = _steep_precision_sums(tables, np.flatnonzero(is_steep), straight)
        return np.minimum((gentle + steep * tp_units) / (positives * tp_units), 1.0)


def _gentle_precision_sums(tables: Tables, tp_units: Array, straight: bool) -> tuple[Array, Array]:
    """Return each table's area under its gentle steps, and which rows end the other steps."""
    units = unit_of(tables.positives + tables.negatives)
    tp = tables.tp
    fp = tables.fp
    if units.min(initial=1) < 2.0**-52:
        # The kernel converts integers only below 2**52.
        tp = tp.astype(np.float64)
        fp = fp.astype(np.float64)
    bend = 0.0 if straight else 0.5
    is_steep = np.ones(len(tp), bool)

    def sum_steps_down_to(rows: slice) -> Array:
        starts = np.maximum(tables.starts, rows.start - 1)
        ends = np.minimum(tables.ends, rows.stop)
        sums = np.empty((2, len(units)), np.int64)
        kernels.summaries.sum_gentle_precisions(
            tp, fp, starts, ends, tp_units, units, bend, sums, is_steep
        )
        return sums

    threads = threads_for(len(tp))
    parts = run_tasks(sum_steps_down_to, even_slices(len(tp), threads), threads)
    return from_fixed_point(np.sum(parts, axis=0)), is_steep


def _steep_precision_sums(tables: Tables, rows: Array, straight: bool) -> Array:
    """Return each table's sum of the areas under the steps down to some rows, which ascend."""
    steps = tables._replace(offsets=rows.searchsorted(tables.offsets))
    has_row_above = rows > steps.by_row(tables.starts)

    # Small groups have nothing but steep steps. Blocks keep their temporaries in the cache.
    areas = np.empty(len(rows))
    for block in blocks(0, len(rows), _tuning.SHORT_BLOCK_ROWS):
        areas[block] = _steep_areas(tables, rows[block], has_row_above[block], straight)
    return steps.reduce(np.add, areas)


def _steep_areas(tables: Tables, rows: Array, has_row_above: Array, straight: bool) -> Array:
    """Return the positives that the step down to each row gains, times its mean precision."""
    tp = tables.tp[rows]
    flagged = tp + tables.fp[rows]
    tp_above = tables.tp[rows - 1] * has_row_above
    above = tp_above + tables.fp[rows - 1] * has_row_above
    gained = tp - tp_above
    added = flagged - above
    if straight:
        mean = 0.5 * (rates.divide((tp_above, above), 1.0) + tp / flagged)
    else:
        # Precision takes its mean where the flagged rows are the logarithmic mean of those at the
        # step's two ends.
        growth = added / above
        along = np.where(
            (growth > 1e-9) & (growth < np.inf), 1 / np.log1p(growth) - 1 / growth, 1.0
        )
        mean = (tp_above + along * gained) / (above + along * added)
    return np.where(gained > 0, gained * mean, 0.0)


def best_f1(tables: Tables) -> Array:
    """Return the greatest F1 at any threshold."""
    missed = tables.by_row(tables.positives) - tables.tp
    f1 = rates.divide(rates.fbeta(tables.tp, tables.fp, missed, 1))
    return tables.reduce(np.maximum, f1)


def equal_errors(tables: Tables) -> Crossing:
    """Return where the false positive rate meets the false negative rate."""
    positives = tables.positives
    negatives = tables.negatives
    return crossing(tables, lambda tp, fp: tp / positives + fp / negatives, 1.0)


def equal_error_rate(tables: Tables) -> Array:
    return equal_errors(tables).fp / tables.negatives


def top(tables: Tables, depths: Array | float) -> Crossing:
    """Return the counts of the `depths` highest-scoring rows, or of all if they are fewer."""
    if tables.is_unweighted:
        return crossing(tables, np.add, depths, slack=0.0)
    return crossing(tables, np.add, depths, slack=rates.WEIGHT_SLACK * depths)


def break_even(tables: Tables) -> Array:
    """Return the recall at which it equals precision: where as many are flagged as are positive."""
    return top(tables, tables.positives).tp / tables.positives


def point_at_fpr(tables: Tables, fpr: Array | float) -> Crossing:
    """Return the ROC curve's point at each false positive rate: its top, if it is vertical."""
    negatives = tables.negatives
    slack = rates.slack(fpr, tables.is_unweighted) * negatives
    return crossing(tables, lambda tp, fp: fp, fpr * negatives, last=True, slack=slack)


def recall_at_fpr(table: Table, fpr: Array) -> Array:
    """Return the ROC curve's height at each false positive rate."""
    return point_at_fpr(table.as_tables(), fpr).tp / table.positives


def fpr_at_recall(table: Table, recall: Array) -> Array:
    """Return the least false positive rate at which the ROC curve reaches each recall."""
    target = recall * table.positives
    slack = rates.slack(recall, table.is_unweighted) * table.positives
    point = crossing(table.as_tables(), lambda tp, fp: tp, target, slack=slack)
    return point.fp / table.negatives


def tied_share(tp: Array, fp: Array, mask: Array) -> float:
    """Return an upper bound on the share of positive-negative pairs within one marked table row."""
    positive_shares = np.diff(tp, prepend=0) / tp[-1]
    negative_shares = np.diff(fp, prepend=0) / fp[-1]
    share = float((positive_shares * negative_shares * mask).sum())
    # Leave room for rounding, of which sums of weights have more.
    if tp.dtype.kind == "i":
        return share + 1e-14
    return share + 1e-9
