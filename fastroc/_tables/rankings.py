"""The metrics of the top of a ranking, for many tables.

Each is the exact mean over all ways of breaking ties. A row of weight w takes w places in its
ranking, as w equal rows would, so weights must be whole.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .. import rates
from .._errors import InputError
from .._native import kernels
from .._types import Array
from . import summaries
from .bisection import in_first
from .table import Tables

# The kernels step through a tie one place at a time. This many steps take some seconds.
_MAX_STEPS = 1e9
# They stop early, after this many times the mean distance between the tie's positives.
_MAX_GAPS = 47

_WEIGH_GROUPS = (
    "Leave sample_weight out. To weight whole groups, weight the mean of their values: "
    "np.ma.average(np.ma.masked_invalid(values), weights=...)."
)


class Places(NamedTuple):
    """Where some items stand in their rankings.

    `above` counts the items that score higher than each, and `through` those that score at least as
    high. Both are float64. `offsets` has each ranking's first item, and then the end.
    """

    above: Array
    through: Array
    offsets: Array

    def have_ties(self, depth: int) -> bool:
        """Whether any of the items is in a tie that begins within the first `depth` places."""
        return bool(((self.through > self.above + 1) & (self.above < depth)).any())

    def discounted(self, gains: Array, discounts: Array) -> Array:
        """Return each ranking's discounted sum of its items' gains, given the `discount_sums`."""
        sums = np.empty(len(self.offsets) - 1)
        kernels.rankings.discount_gains(*self, gains, discounts, sums)
        return sums


def discount_sums(depth: int) -> Array:
    """Return the sum of the discounts of the first n places, for each n from 0 to `depth`."""
    discounts = 1 / np.log2(np.arange(depth) + 2)
    return np.append(0, discounts.cumsum())


def _check_whole_places(tables: Tables) -> None:
    if tables.is_unweighted:
        return
    if any((counts != np.floor(counts)).any() for counts in (tables.tp, tables.fp)):
        raise InputError(
            "sample_weight holds fractions, but a row of weight w takes w places in a ranking. "
            f"{_WEIGH_GROUPS}",
            "sample_weight",
        )


def positives_in_top(tables: Tables, k: int) -> Array:
    """Return the positives in each table's first `k` places."""
    _check_whole_places(tables)
    return summaries.top(tables, float(k)).tp


def ndcg(tables: Tables, k: int, total_positives: Array) -> Array:
    """Return each table's discounted gain in its first `k` places, as a share of the best.

    The best ranking has `total_positives` at its top. Where those are 0, the share is nan.
    """
    _check_whole_places(tables)
    flagged = tables.tp + tables.fp
    flagged_above = tables.above(flagged)
    tp_above = tables.above(tables.tp)

    # Only the rows that have a positive and begin within the first k places gain anything.
    rows = np.flatnonzero((tables.tp > tp_above) & (flagged_above < k))
    above = flagged_above[rows].astype(np.float64)
    through = flagged[rows].astype(np.float64)
    places = Places(above, through, rows.searchsorted(tables.offsets))
    gains = (tables.tp[rows] - tp_above[rows]).astype(np.float64)

    depth = min(k, int(max(through.max(initial=0), total_positives.max(initial=0))))
    discounts = discount_sums(depth)
    best = discounts[np.minimum(total_positives, depth).astype(np.int64)]
    return np.minimum(rates.divide((places.discounted(gains, discounts), best)), 1.0)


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


def reciprocal_rank(tables: Tables, depth: float) -> Array:
    """Return, for each table, 1 / the rank of its first positive, or 0 if that is past `depth`."""
    ties = _first_ties(tables)
    _check_steps(ties, depth)
    means = np.empty(len(ties.above))
    kernels.rankings.reciprocal_ranks(ties.above, ties.positives, ties.negatives, depth, means)
    return ties.for_every_table(means)


def hit_rate(tables: Tables, k: int) -> Array:
    """Return, for each table, the chance that its first `k` places hold a positive."""
    ties = _first_ties(tables)
    _check_steps(ties, k)
    depths = float(k) - ties.above
    chances = np.empty(len(depths))
    kernels.rankings.hit_chances(depths, ties.positives, ties.negatives, chances)
    return ties.for_every_table(chances)


def _first_ties(tables: Tables) -> _FirstTies:
    _check_whole_places(tables)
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
            f"takes w places in a ranking. {_WEIGH_GROUPS}"
        )
