"""Calibration in bins: the reliability table, and the calibration error.

Equal scores share a bin. A score on an edge is in the lower bin. A long tie can leave a quantile
bin empty. It then takes that bin for itself, so that its error cannot cancel that of the scores
below it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, NamedTuple, get_args

import numpy as np

from .. import rates
from .._inputs.questions import as_n_bins
from .._inputs.values import check_choice
from .._native import kernels
from .._native.dtypes import contiguous
from .._types import Array
from .bisection import count_leading, in_first
from .probabilities import cell_tops, check_probabilities, written_row_terms
from .table import Table, Tables

Strategy = Literal["quantile", "uniform"]


class Binning(NamedTuple):
    """How scores are cut into bins: of equal weight ("quantile"), or of equal width."""

    n_bins: int = 10
    strategy: Strategy = "quantile"


def as_binning(n_bins: int, strategy: Strategy) -> Binning:
    """Check the two arguments that choose the bins."""
    check_choice(strategy, get_args(Strategy), "strategy")
    return Binning(as_n_bins(n_bins), strategy)


def reliability(table: Table, binning: Binning) -> dict[str, Array]:
    """Return the columns of `ThresholdCounts.calibration`."""
    return reliability_at(table, rows_above_edges(table, binning))


def reliability_at(table: Table, rows_above: Array) -> dict[str, Array]:
    """Return those columns for any bins, given how many rows of the table lie above each edge."""
    # Treat each bin as a table of its own, so that a sum over each is one call.
    offsets = np.unique(np.concatenate(([0], rows_above, [len(table.tp)])))
    bins = Tables(table.thresholds, table.tp, table.fp, offsets)
    positives = np.diff(in_first(table.tp, offsets))
    negatives = np.diff(in_first(table.fp, offsets))

    # Show the bins that hold anything, by ascending score.
    shown = np.flatnonzero(positives + negatives)[::-1]
    weights = (positives + negatives)[shown]

    def mean_in_bins(of_scores: Callable[[Array], Array]) -> Array:
        terms = _weighted_by_row(table, of_scores)
        return bins.reduce(np.add, terms)[shown] / weights

    columns = {
        "predicted": mean_in_bins(lambda scores: scores),
        "observed": positives[shown] / weights,
        "weight": weights,
    }
    if table.dropped_bits:
        columns["predicted_high"] = mean_in_bins(lambda edges: cell_tops(table, edges))
    return columns


def error(tables: Tables, binning: Binning) -> Array:
    """Return, for each table, the mean gap between its bins' mean scores and shares of positives.

    Each bin counts for its weight. Only quantile bins are found for several tables at once.
    """
    check_probabilities(tables)
    totals = tables.positives + tables.negatives
    if binning.strategy == "quantile":
        depths = _weight_above_quantiles(tables, totals, binning.n_bins)
    else:
        # The kernel gives an empty bin to the next row, so leave out the edges of empty bins.
        n_rows = rows_above_edges(tables.table(0), binning)
        weights_above = in_first(tables.tp, n_rows) + in_first(tables.fp, n_rows)
        depths = np.unique(weights_above[weights_above > 0])[None]

    scores = contiguous(np.asarray(tables.thresholds, np.float64))
    errors = np.empty(len(depths))
    kernels.calibration.sum_bin_errors(scores, tables.tp, tables.fp, tables.offsets, depths, errors)
    return rates.divide((errors, totals))


def error_bounds(table: Table, binning: Binning) -> tuple[float, float]:
    """Return limits on the error that a coarsened table's original scores have in its bins."""
    tables = table.as_tables()
    value = error(tables, binning).item()

    # Moving a row within its cell changes its bin's gap by no more than that move.
    widths = _weighted_by_row(table, lambda edges: cell_tops(table, edges) - edges)
    mean_width = tables.mean(widths).item()
    return max(value - mean_width, 0.0), min(value + mean_width, 1.0)


def _weighted_by_row(table: Table, of_scores: Callable[[Array], Array]) -> Array:
    """Return a function of each row's score, times the weight that has this score."""

    def write(scores: Array, positives: Array, negatives: Array, terms: Array) -> None:
        np.add(positives, negatives, out=terms)
        terms *= of_scores(scores)

    return written_row_terms(table.as_tables(), write)


def rows_above_edges(table: Table, binning: Binning) -> Array:
    """Return how many rows of the table lie above each edge between two bins, from the top."""
    max_rows = np.full(binning.n_bins - 1, len(table.tp))
    if binning.strategy == "uniform":
        edges = np.linspace(0, 1, binning.n_bins + 1)[-2:0:-1]
        return count_leading(max_rows, lambda n_rows: table.thresholds[n_rows - 1] > edges)

    totals = np.array([table.positives + table.negatives], table.tp.dtype)
    depths = _weight_above_quantiles(table.as_tables(), totals, binning.n_bins)[0]

    def is_above(n_rows: Array) -> Array:
        return table.tp[n_rows - 1] + table.fp[n_rows - 1] <= depths

    n_rows = count_leading(max_rows, is_above)

    # An edge with an empty bin above it moves below the tie that it lies in.
    ends_empty_bin = n_rows == np.append(0, n_rows)[:-1]
    return np.minimum(n_rows + ends_empty_bin, len(table.tp))


def _weight_above_quantiles(tables: Tables, totals: Array, n_bins: int) -> Array:
    """Return the most weight that may lie above each edge, from the top: a row for each table.

    `totals` has the weight of each table.
    """
    totals = totals[:, None]
    bins_below = np.arange(n_bins - 1, 0, -1)
    if tables.is_unweighted:
        return totals - _quantile_ranks(totals, bins_below, n_bins)

    # Whole weights act as repeated rows. Any others are shared equally among the bins.
    below = bins_below / n_bins * (totals * (1 - rates.WEIGHT_SLACK))
    if (totals != np.floor(totals)).all():
        # The totals show that no table has whole weights, which saves a pass over the rows.
        return totals - below
    is_whole = (tables.tp == np.floor(tables.tp)) & (tables.fp == np.floor(tables.fp))
    are_repeats = tables.reduce(np.logical_and, is_whole)
    below[are_repeats] = _quantile_ranks(totals[are_repeats], bins_below, n_bins)
    return totals - below


def _quantile_ranks(n_rows: Array, bins_below: Array, n_bins: int) -> Array:
    """Return the rank of the lower of the two scores between which NumPy puts each quantile."""
    # This is `bins_below * (n_rows - 1) // n_bins + 1`, in two parts so that it cannot overflow.
    rows_per_bin, rows_left = np.divmod(n_rows - 1, n_bins)
    return bins_below * rows_left.astype(np.int64) // n_bins + bins_below * rows_per_bin + 1
