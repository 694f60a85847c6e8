"""ROC AUC and its variance from each row's placement.

Counts alone give the variance of one AUC. Two models, weights and clusters need the rows.

A placement is counted here in half pairs: twice the weight of the other class that the row is
rightly ranked against, plus once the weight that it ties with. The variance is DeLong's, and for
clusters Obuchowski's (1997). Both are sums of squares of each unit's influence on the AUC, and a
sampling weight multiplies its row's influence.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .._native import kernels
from .._native.dtypes import contiguous
from .._sorting import engines
from .._sorting.rows import Rows
from .._tables.areas import roc_area
from .._tables.table import Table
from .._tables.variance import AucEstimate, from_squares
from .._types import Array
from .sample import Sample

# A variance that is summed from floats and is below this is all that rounding leaves of zero.
_ROUNDED_ZERO = 1e-26
# Below this many rows, a placement fits 32 bits.
_MAX_ROWS_FOR_INT32 = 2**30


class Placements(NamedTuple):
    """Each row's placement, and the AUC. Both may instead be differences between two models."""

    by_row: Array
    auc: float


def of_model(sample: Sample, scores: Array) -> Placements:
    """Return a model's placements. Both classes must occur."""
    if sample.weights is None:
        return _of_unweighted(sample, engines.placements(Rows(sample.positive, scores)))
    _, placements = with_table(sample, scores, with_thresholds=False)
    return placements


def with_table(
    sample: Sample, scores: Array, *, with_thresholds: bool = True
) -> tuple[Table, Placements]:
    """Return a model's table and its placements, from one sort. Both classes must occur."""
    rows = Rows(sample.positive, scores)
    order, ends_tie, thresholds = engines.order(rows, with_thresholds=with_thresholds)
    n_rows = len(order)
    n_thresholds = np.count_nonzero(ends_tie)

    # Count the rows in that order, and give each the placement of its score.
    count_dtype = np.int64 if sample.weights is None else np.float64
    tp = np.empty(n_thresholds, count_dtype)
    fp = np.empty(n_thresholds, count_dtype)
    fits_int32 = sample.weights is None and n_rows < _MAX_ROWS_FOR_INT32
    by_row = np.empty(n_rows, np.int32 if fits_int32 else count_dtype)
    _, all_negatives = sample.class_weights.totals
    kernels.placements.write_signed_weights(contiguous(sample.positive), sample.weights, by_row)
    kernels.placements.tabulate_and_place(order, ends_tie, all_negatives, by_row, tp, fp)

    table = Table(thresholds, tp, fp)
    if sample.weights is None:
        return table, _of_unweighted(sample, by_row)
    auc = roc_area(1.0, is_unweighted=False).of_table(table)
    return table, Placements(by_row, auc)


def difference(sample: Sample, a: Placements, b: Placements) -> Placements:
    """Return the placements of `a` minus those of `b`."""
    by_row = a.by_row - b.by_row
    if sample.weights is None:
        # Whole numbers give the difference with only one rounding.
        return _of_unweighted(sample, by_row)
    return Placements(by_row, a.auc - b.auc)


def _of_unweighted(sample: Sample, by_row: Array) -> Placements:
    # Each pair is in the placements of both its rows.
    auc = int(by_row.sum(dtype=np.int64)) / (4 * math.prod(sample.class_rows))
    return Placements(by_row, auc)


def estimate(sample: Sample, placements: Placements) -> AucEstimate:
    """Return the AUC, or the difference of two, with its variance."""
    if sample.warn_if_too_few():
        variance = math.nan
    elif sample.clusters is not None:
        variance = _cluster_variance(sample, placements)
    elif sample.weights is not None:
        variance = _weighted_variance(sample, sample.weights, placements)
    else:
        variance = _plain_variance(sample, placements)
    return AucEstimate(placements.auc, variance, sample.sizes())


def _plain_variance(sample: Sample, placements: Placements) -> float:
    """Return the variance for independent rows of equal weight."""
    positives, negatives = sample.class_rows
    half_pairs = round(placements.auc * 2 * positives * negatives)
    positive_mean = half_pairs / positives
    negative_mean = half_pairs / negatives
    squares = kernels.spread.class_squares(
        placements.by_row, contiguous(sample.positive), positive_mean, negative_mean
    )
    return from_squares(squares, (positives, negatives))


def _weighted_variance(sample: Sample, weights: Array, placements: Placements) -> float:
    """Return the variance for independent rows with weights."""
    # A row's influence is its share of its class, times the distance of its placement from the AUC.
    totals = sample.class_weights.totals
    best_placements = 2 * totals[::-1]
    sums = np.empty(4)
    kernels.spread.weighted_sums(
        weights,
        contiguous(sample.positive),
        placements.by_row,
        totals,
        best_placements,
        placements.auc,
        sums,
    )
    return _variance_of_influences(sample, sums[2], sums[3], covariance=0.0)


def _cluster_variance(sample: Sample, placements: Placements) -> float:
    """Return the variance for rows in clusters, with or without weights."""
    as_positive, as_negative = sample.weights_by_class()
    positive_total, negative_total = sample.class_weights.totals

    def influences(weights: Array, other_total: float) -> Array:
        """Return how far each cluster's rows of one class pull the AUC from its value."""
        # The other class's rows have no weight here. The clip keeps their shares finite.
        with np.errstate(over="ignore"):
            shares = (placements.by_row / (2 * other_total)).clip(-2, 2)
        return sample.sum_by_unit(weights / weights.sum() * (shares - placements.auc))

    of_positives = influences(as_positive, negative_total)
    of_negatives = influences(as_negative, positive_total)

    # A cluster that holds both classes makes their influences vary together.
    n_clusters = len(of_positives)
    covariance = n_clusters / (n_clusters - 1) * (of_positives * of_negatives).sum()
    positive_squares = (of_positives**2).sum()
    negative_squares = (of_negatives**2).sum()
    return _variance_of_influences(sample, positive_squares, negative_squares, covariance)


def _variance_of_influences(
    sample: Sample, positive_squares: float, negative_squares: float, covariance: float
) -> float:
    """Return the variance, given each class's sum of its units' squared influences."""
    positive_units, negative_units = sample.class_units
    variance = positive_units / (positive_units - 1) * positive_squares
    variance += negative_units / (negative_units - 1) * negative_squares
    variance += 2 * covariance
    if variance < _ROUNDED_ZERO:
        return 0.0
    return float(variance)
