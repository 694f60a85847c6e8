"""A metric with all that its interval and its tests need to know of the sample.

A *unit* is what was sampled independently: a cluster if there are clusters, and otherwise a row.
An *unseen* row is one of a kind that the population holds, but so seldom that the sample has none.

The figures here are numbers for one table, and arrays for many.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .._constants import OF_PRECISION
from .._types import Array, OneOrMany
from .._warnings import warn
from . import coarsened, influences
from .influences import Analytic, ByClass, PullSums
from .table import Table, Tables

# From here, ignoring the error of the variance itself costs under one point of coverage: a t
# statistic with 29 degrees of freedom lies within 1.96 of zero 94% of the time.
FEW_UNITS = 30
# A sample misses a part of the population that is worth this many rows 5% of the time, since
# exp(-3) is 0.05. This is the "rule of three" of Hanley and Lippman-Hand (1983).
UNSEEN_ROWS = 3
# The weight of a made-up row, as in Jeffreys' prior for a proportion.
PADDING = 0.5

# A variance below this is all that rounding leaves of zero.
_ROUNDED_ZERO = 1e-26


class SampleSizes(NamedTuple):
    """The rows and the units of each class.

    Uneven weights or clusters count for fewer, so these need not be whole numbers.
    """

    rows: ByClass
    units: ByClass

    @property
    def degrees_of_freedom(self) -> OneOrMany:
        """The fewest that the variance can have: it might all come from the smaller class."""
        return greater(lesser(*self.units) - 1, 1)

    @property
    def are_many(self) -> OneOrMany:
        return lesser(*self.units) >= FEW_UNITS

    def as_one_class(self) -> SampleSizes:
        """Return the sizes for a mean over all rows, which needs no number of either class."""
        rows = greater(*self.rows)
        units = greater(*self.units)
        return SampleSizes((rows, rows), (units, units))


class Estimate(NamedTuple):
    """A metric's value in a sample, and how far that may be from its value in the population.

    Attributes
    ----------
    value, variance : float or ndarray
        The variance is nan if there are too few units to show one.
    sizes : SampleSizes
    setback, windfall : float or ndarray
        How far one unseen row would move the value for the worse, and for the better.
    excess, shortfall : float or ndarray
        How far the value may lie too high, or too low, for reasons that the variance leaves out.
    worst_setback : float or ndarray
        For a loss, the setback of a mistake that is as confident as any score in the sample.
    """

    value: OneOrMany
    variance: OneOrMany
    sizes: SampleSizes
    setback: OneOrMany = 0.0
    windfall: OneOrMany = 0.0
    excess: OneOrMany = 0.0
    shortfall: OneOrMany = 0.0
    worst_setback: OneOrMany = 0.0


def without_variance(value: float) -> Estimate:
    """Return the estimate of a sample that has too few units for an interval."""
    return Estimate(value, math.nan, SampleSizes((0, 0), (0, 0)))


def lesser(a: OneOrMany, b: OneOrMany) -> OneOrMany:
    """Do as `np.minimum` does, but keep Python's numbers, whose arithmetic is much quicker."""
    if isinstance(a, np.ndarray) or isinstance(b, np.ndarray):
        return np.minimum(a, b)
    return min(a, b)


def greater(a: OneOrMany, b: OneOrMany) -> OneOrMany:
    """Do likewise for `np.maximum`."""
    if isinstance(a, np.ndarray) or isinstance(b, np.ndarray):
        return np.maximum(a, b)
    return max(a, b)


def bessel_factor(n_units: OneOrMany) -> OneOrMany:
    """Return `n / (n - 1)`, which makes up for measuring a spread about the sample's own mean."""
    return n_units / greater(n_units - 1, 1)


def without_rounding(variance: OneOrMany) -> OneOrMany:
    """Return a variance, or exactly 0 if it is only rounding."""
    return variance * (variance >= _ROUNDED_ZERO)


def warn_if_too_few(units: ByClass, *, are_clusters: bool = False, is_loss: bool = False) -> bool:
    """Warn if there are too few units to show any spread, and return whether there are."""
    needed = [(units[0], "positive "), (units[1], "negative ")]
    if is_loss:
        needed = [(max(units), "")]
    for n_units, class_name in needed:
        if n_units >= 2:
            continue
        kind = f"clusters with a {class_name}row" if are_clusters else f"{class_name}rows"
        scope = " of one class" if is_loss else ""
        warn(
            f"The interval is undefined, and so nan: it takes at least 2 {kind}{scope}, and the "
            f"data has {n_units}."
        )
        return True
    return False


def check_counts_rows(counts: Table | Tables) -> None:
    """Raise unless counts are numbers of rows."""
    if not counts.is_unweighted:
        raise ValueError(
            "These counts are weighted, so they no longer say how many rows there were. For "
            "sampling weights, give the rows to compare or roc_auc_ci, with sample_weight. For "
            "whole numbers of repeats, use counts_from_totals."
        )


def of_table(analytic: Analytic, table: Table) -> Estimate:
    """Return the estimate from unweighted counts. It warns if there is no variance."""
    check_counts_rows(table)
    value = analytic.metric.of_table(table)
    excess = shortfall = 0.0
    if table.dropped_bits:
        value, low, high = coarsened.estimate(analytic.metric, table)
        excess = value - low
        shortfall = high - value
    if math.isnan(value) or warn_if_too_few(table.totals, is_loss=analytic.is_loss):
        return without_variance(value)

    estimate = _of_counts(analytic, table.as_tables(), value, table.totals)
    if table.dropped_bits:
        excess += estimate.excess
        shortfall += estimate.shortfall
        return estimate._replace(excess=excess, shortfall=shortfall)
    return estimate


def of_tables(analytic: Analytic, tables: Tables, values: Array) -> Estimate:
    """Return the estimates from many unweighted tables, given their values."""
    check_counts_rows(tables)
    return _of_counts(analytic, tables, values, (tables.positives, tables.negatives))


def _of_counts(analytic: Analytic, tables: Tables, values: OneOrMany, rows: ByClass) -> Estimate:
    sums = influences.sum_pulls(analytic, tables, values)
    variance = 0.0
    for squares, n_rows, scale in zip(sums.squares, rows, analytic.scales(*rows), strict=True):
        variance += bessel_factor(n_rows) * squares / scale / scale
    estimate = allowing_for_unseen(analytic, values, SampleSizes(rows, rows), rows, (1, 1), sums)
    return estimate._replace(variance=without_rounding(variance))


def allowing_for_unseen(
    analytic: Analytic,
    value: OneOrMany,
    sizes: SampleSizes,
    totals: ByClass,
    unseen_weights: ByClass,
    sums: PullSums | None,
) -> Estimate:
    """Return an estimate that lacks only its variance.

    `totals` has the weight of each class, and `unseen_weights` that of one unseen row of each.
    ROC AUC needs no `sums`.
    """
    positive_scale, negative_scale = analytic.scales(*totals)
    positive_step = unseen_weights[0] / positive_scale
    negative_step = unseen_weights[1] / negative_scale
    if sums is None or analytic.is_auc:
        # A row of either class may be misranked against the whole of the other.
        return Estimate(value, math.nan, sizes, (positive_step**2 + negative_step**2) ** 0.5)

    # At worst an unseen row has its class's reach. At best it is a typical row that scores
    # perfectly.
    setback = greater(sums.reaches[0] * positive_step, sums.reaches[1] * negative_step)
    if analytic.is_loss:
        sizes = sizes.as_one_class()
    typical_share = 1 / (sizes.rows[0] ** 0.5 * sizes.units[0] ** 0.5)
    if analytic.is_loss:
        worst = sums.worst_loss * greater(positive_step, negative_step)
        return Estimate(value, math.nan, sizes, setback, value * typical_share, worst_setback=worst)
    windfall = (1 - value) * typical_share

    if analytic.kind == OF_PRECISION:
        # A positive counts towards its own precision, so a sample's average precision runs high.
        return Estimate(value, math.nan, sizes, setback, windfall, sums.own_gain * typical_share)

    # One slope gives the curve the mean of its fall and its rise, and so too little on one side.
    bend = (sums.fall - sums.rise) / 2

    # If too few negatives are expected on one side of the population's threshold, it may lie beyond
    # them all. Nothing then bounds the recall on that side, and no slope describes the other.
    has_few_above = analytic.fpr < UNSEEN_ROWS * negative_step
    has_few_below = 1 - analytic.fpr < UNSEEN_ROWS * negative_step
    tail_excess = greater(value * has_few_above, sums.fall * has_few_below)
    tail_shortfall = greater((1 - value) * has_few_below, sums.rise * has_few_above)
    setback = greater(setback, greater(tail_excess, tail_shortfall))
    excess = greater(tail_excess, bend)
    shortfall = greater(tail_shortfall, -bend)
    return Estimate(value, math.nan, sizes, setback, windfall, excess, shortfall)
