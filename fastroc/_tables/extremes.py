"""The best and the worst that the rows of a coarsened table can have been.

A cell is *open* if it may hold several scores. Nothing is known of the order of its rows, so its
stretch of the ROC curve may run anywhere between two paths: positives first, or negatives first.
"""

from __future__ import annotations

import math

import numpy as np

from .. import rates
from .._types import Array
from . import calibration, summaries
from .areas import PRECISION_AREA
from .bisection import in_first
from .cells import Spacing
from .merging import highest_scores
from .probabilities import cell_tops, stray_score
from .table import Table


def is_open(table: Table) -> Array:
    """Return a mask of the cells that may hold more than one distinct score."""
    if table.cells.spacing != Spacing.MIRRORED:
        return np.ones(len(table.tp), bool)
    return highest_scores(table, table.thresholds) > table.thresholds


def best_order(table: Table, max_flagged: float = math.inf) -> Table:
    """Return the exact table with each open cell's positives at its top, and the rest at its edge.

    A cell has only as many positives at its top as `max_flagged` allows.
    """
    tp_above, fp_above = _counts_above(table)
    if table.is_unweighted:
        max_flagged = np.floor(max_flagged)
    is_affordable = table.tp + fp_above <= max_flagged
    affordable_tp = np.clip(max_flagged - fp_above, tp_above, table.tp).astype(table.tp.dtype)
    return _split_cells(table, np.where(is_affordable, table.tp, affordable_tp), fp_above)


def worst_order(table: Table) -> Table:
    """Return the exact table with each open cell's negatives at its top, above its positives."""
    tp_above, _ = _counts_above(table)
    return _split_cells(table, tp_above, table.fp)


def at_tops(table: Table) -> Table:
    """Return the exact table with all the rows of each cell at its top."""
    return _split_cells(table, table.tp, table.fp)


def _split_cells(table: Table, tp_at_top: Array, fp_at_top: Array) -> Table:
    """Give each open cell a further row at its top, with these running counts."""
    if stray_score(table.as_tables()) is None:
        tops = cell_tops(table, table.thresholds)
    else:
        tops = highest_scores(table, table.thresholds)

    # Leave out the rows that would flag nobody new.
    tp_above, fp_above = _counts_above(table)
    has_top = is_open(table) & ((tp_at_top > tp_above) | (fp_at_top > fp_above))
    has_edge = ~has_top | (table.tp > tp_at_top) | (table.fp > fp_at_top)
    is_kept = np.column_stack([has_top, has_edge])

    thresholds = np.column_stack([tops, table.thresholds])[is_kept]
    tp = np.column_stack([tp_at_top, table.tp])[is_kept]
    fp = np.column_stack([fp_at_top, table.fp])[is_kept]
    return Table(thresholds, tp, fp)


def _counts_above(table: Table) -> tuple[Array, Array]:
    tables = table.as_tables()
    return tables.above(table.tp), tables.above(table.fp)


def roc_auc_error(table: Table) -> float:
    """Return the most by which the table's ROC AUC, which ties the rows of a cell, can be off."""
    return summaries.tied_share(table.tp, table.fp, is_open(table)) / 2


def average_precision_bounds(table: Table) -> tuple[float, float]:
    """Return the least and greatest average precision that the original scores can have had."""
    # Positives do best if they are tied, and worst if they come one by one. Their precision then
    # rises along a concave curve, so its mean is at least that of the first and the last.
    tp_above, _ = _counts_above(table)
    least_row = 1 if table.is_unweighted else 0
    first = _precision(tp_above + least_row, table.fp)
    last = _precision(table.tp, table.fp)
    least_precisions = np.where(is_open(table), (first + last) / 2, last)

    low = np.average(least_precisions, weights=table.tp - tp_above)
    return float(low), PRECISION_AREA.of_table(best_order(table))


def straight_pr_area_bounds(table: Table) -> tuple[float, float]:
    """Return the least and greatest area under straight lines that join the original points."""
    low = summaries.pr_area(worst_order(table).as_tables(), straight=True).item()
    high = summaries.pr_area(best_order(table).as_tables(), straight=True).item()

    # Where a cell has several positives, the lines through them may run above the one that joins
    # the ends of their step, though never above its higher end.
    tp_above, fp_above = _counts_above(table)
    gained = table.tp - tp_above
    rises = _precision(table.tp, fp_above) - _precision(tp_above, fp_above)
    may_bend = is_open(table)
    if table.is_unweighted:
        may_bend &= gained > 1
    return low, high + float(np.average(rises * may_bend, weights=gained)) / 2


def at_bin_edges(table: Table, binning: calibration.Binning, weights: Array) -> tuple[Array, Array]:
    """Return the positives and the negatives of each bin that may belong in the bin above it.

    The bins are those of the reliability table, and have these weights. Such rows are in a bin's
    highest cell, which is never split.
    """
    # Find each bin's first row. The slack passes over the last row of the bin above.
    weights_above = np.append(weights[:0:-1].cumsum()[::-1], 0)
    flagged = table.tp + table.fp
    rows = flagged.searchsorted(weights_above * (1 + rates.WEIGHT_SLACK), "right")
    rows = np.minimum(rows, len(flagged) - 1)
    positives = table.tp[rows] - in_first(table.tp, rows)
    negatives = table.fp[rows] - in_first(table.fp, rows)

    if binning.strategy == "uniform":
        edges = table.thresholds[rows]
        inner_edges = np.linspace(0, 1, binning.n_bins + 1)[1:-1]
        is_cut = inner_edges.searchsorted(cell_tops(table, edges)) > inner_edges.searchsorted(edges)
    else:
        is_cut = is_open(table)[rows] & (rows > 0)
        if table.is_unweighted:
            is_cut &= positives + negatives > 1
    return positives * is_cut, negatives * is_cut


def calibration_error_bounds(table: Table, binning: calibration.Binning) -> tuple[float, float]:
    """Return limits on the calibration error of the original scores, in their own bins."""
    low, high = calibration.error_bounds(table, binning)
    bins = calibration.reliability(table, binning)
    excess = bins["weight"] * (bins["observed"] - bins["predicted"])
    excess_above = np.append(excess[1:], 0)

    # A row that changes bins takes its own excess along, which is at most 1. The error stays as it
    # is if both bins err the same way, by too much for those rows to turn either round.
    positives, negatives = at_bin_edges(table, binning, bins["weight"])
    score_above = np.append(bins["predicted_high"][1:], 1)
    moved = np.maximum(positives * (1 - bins["predicted"]), negatives * score_above)
    margin = np.minimum(abs(excess), abs(excess_above))
    is_harmless = (np.sign(excess) == np.sign(excess_above)) & (2 * moved <= margin)
    change = 2 * float(moved[~is_harmless].sum()) / (table.positives + table.negatives)
    return max(low - change, 0.0), min(high + change, 1.0)


def _precision(tp: Array, fp: Array) -> Array:
    """Return the precision, which is 1 where nobody is flagged."""
    return rates.divide(rates.precision(tp, fp), 1.0)
