"""NDCG, reciprocal rank and hit rate of many tables, for binary relevance.

Each is the exact mean over all ways of breaking ties, and is nan for a table without positives.
A row of weight w takes w places in its ranking, as w equal rows would.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .. import rates
from .._native import kernels
from .._types import Array
from .bisection import in_first
from .table import Tables

# The kernels step through a tie one place at a time. This many steps take some seconds.
_MAX_STEPS = 1e9
# They stop early, after this many times the mean distance between the tie's positives.
_MAX_GAPS = 47


def ndcg(tables: Tables, k: int) -> Array:
    """Return each table's discounted gain in its first `k` places, as a share of the best."""
    flagged = tables.tp + tables.fp
    flagged_above = tables.above(flagged)
    tp_above = tables.above(tables.tp)

    # Only the rows that have a positive and begin within the first k places gain anything.
    rows = np.flatnonzero((tables.tp > tp_above) & (flagged_above < k))
    gaining = tables._replace(offsets=rows.searchsorted(tables.offsets))
    starts = flagged_above[rows]
    ends = flagged[rows]

    # Entry n is the sum of the discounts of the first n places.
    n_places = min(k, math.ceil(flagged.max(initial=0)))
    discounts = 1 / np.log2(np.arange(n_places) + 2)
    discount_sums = np.append(0, discounts.cumsum())

    def discounts_within(depths: Array) -> Array:
        """Return the sum of the discounts down to each depth, which may end inside a place."""
        if tables.is_unweighted:
            return discount_sums[np.minimum(depths, n_places)]
        return np.interp(depths, np.arange(n_places + 1), discount_sums)

    # Over all orders of a tie, each of its places holds an equal share of its positives.
    shares = rates.divide((tables.tp[rows] - tp_above[rows], ends - starts), 0.0)
    gains = gaining.reduce(np.add, shares * (discounts_within(ends) - discounts_within(starts)))
    return np.minimum(rates.divide((gains, discounts_within(tables.positives))), 1.0)


class _FirstTies(NamedTuple):
    """For each table that has a positive, the rows that tie with its highest-scoring one.

    The counts are float64. `above` is the number of rows that score higher, all of them negative.
    """

    has_positive: Array
    above: Array
    positives: Array
    negatives: Array

    def for_every_table(self, values: Array) -> Array:
        """Return a value for each tie as a value for each table, with nan for those with no tie."""
        result = np.full(len(self.has_positive), np.nan)
        result[self.has_positive] = values
        return result


def reciprocal_rank(tables: Tables) -> Array:
    """Return, for each table, 1 / the rank of its first positive."""
    ties = _first_ties(tables)
    _check_steps(ties, math.inf)
    means = np.empty(len(ties.above))
    kernels.rankings.reciprocal_ranks(ties.above, ties.positives, ties.negatives, means)
    return ties.for_every_table(means)


def hit_rate(tables: Tables, k: int) -> Array:
    """Return, for each table, the chance that its first `k` places hold a positive."""
    ties = _first_ties(tables)
    _check_steps(ties, k)
    depths = float(k) - ties.above
    if not tables.is_unweighted:
        # Rounding in a sum of weights must not leave a sliver of a place.
        depths -= rates.WEIGHT_SLACK * k
    chances = np.empty(len(depths))
    kernels.rankings.hit_chances(depths, ties.positives, ties.negatives, chances)
    return ties.for_every_table(chances)


def _first_ties(tables: Tables) -> _FirstTies:
    has_positive = tables.positives > 0
    starts = tables.starts[has_positive]
    n_rows_above = tables.count_rows(tables.tp == 0)[has_positive]
    rows = starts + n_rows_above

    above = in_first(tables.fp, n_rows_above, starts).astype(np.float64)
    positives = tables.tp[rows].astype(np.float64)
    negatives = tables.fp[rows] - above
    return _FirstTies(has_positive, above, positives, negatives)


def _check_steps(ties: _FirstTies, depth: float) -> None:
    """Raise if weights have made the ties too long to step through, down to some depth."""
    with np.errstate(over="ignore"):
        places_needed = _MAX_GAPS * (1 + ties.negatives / ties.positives)
    n_steps = np.minimum(ties.negatives, places_needed).clip(max=float(depth)).sum()
    if n_steps > _MAX_STEPS:
        raise ValueError(
            f"The ties are too long to average over, at {n_steps:.3g} places. A row of weight w "
            "takes w places in a ranking: leave sample_weight out, or scale it to a mean of 1."
        )
