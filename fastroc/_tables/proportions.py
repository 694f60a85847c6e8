"""Confidence limits for a proportion, from so many hits in so many trials.

`z` is always the normal critical value of the confidence level, such as 1.96 for 95%.
"""

from __future__ import annotations

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._types import Array, OneOrMany
from .student import boundary

# Wilson's interval covers as little as 83% of the time, because of counts from 1 to this
# (Brown, Cai and DasGupta 2001).
_MOST_RARE = 3
# With no hits at all, Wilson's limit is beyond the exact one from this many trials on.
_FEW_TRIALS = 50


class Spread(NamedTuple):
    """Estimates with their two-sided confidence limits."""

    estimate: Array
    low: Array
    high: Array
    standard_error: Array


def wilson(hits: ArrayLike, trials: ArrayLike, z: float) -> Spread:
    """Return Wilson's score interval."""
    hits = np.asarray(hits, np.float64)
    trials = np.asarray(trials, np.float64)
    variance_of_hits = hits * (trials - hits) / trials
    centre = hits + z * z / 2
    half_width = z * np.sqrt(variance_of_hits + z * z / 4)
    low = (centre - half_width) / (trials + z * z)
    high = (centre + half_width) / (trials + z * z)

    # Rounding would leave these limits just short of 0 and 1.
    low = np.where(hits > 0, low, 0.0)
    high = np.where(hits < trials, high, 1.0)
    return Spread(hits / trials, low, high, np.sqrt(variance_of_hits) / trials)


def is_wilson_too_narrow(hits: OneOrMany, trials: OneOrMany) -> Array:
    """Return a mask of the proportions with too few hits or misses for Wilson's interval."""
    fewest = np.minimum(hits, trials - hits)
    has_few_trials = (trials > 0) & (trials < _FEW_TRIALS)
    return np.where(fewest > 0, fewest <= _MOST_RARE, has_few_trials)


def wilson_or_exact(hits: OneOrMany, trials: OneOrMany, z: float) -> Spread:
    """Return Wilson's interval where it holds, and elsewhere the exact one."""
    spread = wilson(hits, trials, z)
    is_rare = is_wilson_too_narrow(hits, trials)
    if not is_rare.any():
        return spread
    if is_rare.ndim == 0:
        low, high = _exact_limits_of_rare(int(hits), int(trials), z)
        return spread._replace(low=low, high=high)
    hits, trials = np.broadcast_arrays(hits, trials)
    low, high = _exact_limits_of_rare(hits[is_rare], trials[is_rare], z)
    spread.low[is_rare] = low
    spread.high[is_rare] = high
    return spread


def _exact_limits_of_rare(hits: OneOrMany, trials: OneOrMany, z: float) -> OneOrMany:
    """Do as `clopper_pearson` does for few hits or few misses, but for all of an array at once."""
    risk = NormalDist().cdf(-z)
    are_misses = 2 * hits > trials
    few = hits + are_misses * (trials - 2 * hits)

    def chance_of_fewer(count: OneOrMany, rate: OneOrMany) -> OneOrMany:
        chance = 0.0
        ways = 1.0
        for each in range(_MOST_RARE + 1):
            others = (trials - each) * (each < count)
            chance += (each < count) * ways * rate**each * (1 - rate) ** others
            ways = ways * (trials - each) / (each + 1)
        return chance

    low = boundary(lambda rate: chance_of_fewer(few, rate) >= 1 - risk, 0.0, few / trials)
    high = boundary(lambda rate: chance_of_fewer(few + 1, rate) >= risk, few / trials, 1.0)
    return np.where(are_misses, (1 - high, 1 - low), (low, high))


def clopper_pearson(hits: ArrayLike, trials: ArrayLike, z: float) -> Spread:
    """Return the exact interval: the rates at which neither so many hits nor so few are rare."""
    risk = NormalDist().cdf(-z)

    def lower_limit(hits: int, trials: int) -> float:
        if hits == 0:
            return 0.0

        def is_too_low(rate: float) -> bool:
            return bool(_chance_of_at_least(hits, trials, rate) <= risk)

        return boundary(is_too_low, 0.0, hits / trials)

    # The upper limit of the hits follows from the lower limit of the misses.
    lower_limits = np.vectorize(lower_limit, otypes=[float])
    low = lower_limits(hits, trials)
    high = 1 - lower_limits(np.subtract(trials, hits), trials)
    return wilson(hits, trials, z)._replace(low=low, high=high)


def f1_from(jaccard: Spread) -> Spread:
    """Return the interval of F1. It rises with the Jaccard index, so the limits carry over."""

    def as_f1(index: Array) -> Array:
        return 2 * index / (1 + index)

    standard_error = 2 * jaccard.standard_error / (1 + jaccard.estimate) ** 2
    return Spread(as_f1(jaccard.estimate), as_f1(jaccard.low), as_f1(jaccard.high), standard_error)


def difference(a: Spread, b: Spread) -> Spread:
    """Return the interval of `a - b`, for independent rates.

    The distances from the estimates to their limits add as standard errors do.
    """
    estimate = a.estimate - b.estimate
    low = estimate - np.hypot(a.estimate - a.low, b.high - b.estimate)
    high = estimate + np.hypot(a.high - a.estimate, b.estimate - b.low)
    return Spread(estimate, low, high, np.hypot(a.standard_error, b.standard_error))


def ratio(a: Spread, b: Spread) -> Spread:
    """Return the interval of `a / b`, for independent rates.

    It holds every `r` for which the interval of the difference `a - r * b` holds zero.
    """
    estimate = a.estimate / b.estimate
    low = _lower_limit_of_ratio(a, b)
    high = 1 / _lower_limit_of_ratio(b, a)
    standard_error = np.hypot(a.standard_error, estimate * b.standard_error) / b.estimate
    return Spread(estimate, low, high, standard_error)


def _lower_limit_of_ratio(a: Spread, b: Spread) -> Array:
    """Return the `r` that puts the lower limit of `a - r * b` at zero: a quadratic's root."""
    constant = a.low * (2 * a.estimate - a.low)
    half_linear = a.estimate * b.estimate
    discriminant = half_linear**2 - constant * b.high * (2 * b.estimate - b.high)
    root = constant / (half_linear + np.sqrt(np.maximum(discriminant, 0)))
    return np.where(constant > 0, root, 0.0)


def shown_above(hits: Array, trials: Array, rate: float, risk: float) -> Array:
    """Return a mask of the cases whose one-sided Clopper-Pearson bound reaches `rate`.

    In those, so many hits would have a chance of at most `risk` if `rate` were the truth.
    """
    hits, trials = np.broadcast_arrays(hits, trials)
    if rate <= 0 or rate >= 1:
        return np.full(hits.shape, rate <= 0)

    # The normal quantile of that chance lies between the signed roots at `hits - 1` and at `hits`.
    z = -NormalDist().inv_cdf(risk)
    is_shown = (hits > 0) & (_signed_root(hits - 1, trials, rate) >= z)
    may_be_shown = (hits > 0) & (_signed_root(hits, trials, rate) >= z)

    # Only the few cases between the two need the chance itself.
    for case in np.flatnonzero(may_be_shown & ~is_shown):
        is_shown[case] = _chance_of_at_least(int(hits[case]), int(trials[case]), rate) <= risk
    return is_shown


def _signed_root(hits: Array, trials: Array, rate: float) -> Array:
    """Return the root of the likelihood-ratio statistic against `rate`, negative below it."""
    excess = hits - trials * rate
    misses = trials - hits
    with np.errstate(divide="ignore", invalid="ignore"):
        of_hits = hits * np.log1p(excess / (trials * rate))
        of_misses = misses * np.log1p(-excess / (trials * (1 - rate)))
    log_ratio = np.where(hits > 0, of_hits, 0.0) + np.where(misses > 0, of_misses, 0.0)
    return np.sign(excess) * np.sqrt(2 * np.maximum(log_ratio, 0))


def _chance_of_at_least(hits: int, trials: int, rate: float) -> float:
    """Return the upper tail of the binomial distribution."""
    log_ways = math.lgamma(trials + 1) - math.lgamma(hits + 1) - math.lgamma(trials - hits + 1)
    log_chance = log_ways + hits * math.log(rate) + (trials - hits) * math.log1p(-rate)

    # Counts over six standard deviations past both `hits` and the mean add next to nothing.
    mean = trials * rate
    n_terms = 20 + int(max(mean - hits, 0) + 6 * math.sqrt(mean * (1 - rate)))

    # Each count's chance is a multiple of that of the count before it.
    counts = np.arange(hits, min(hits + n_terms, trials))
    multiples = (trials - counts) / (counts + 1) * (rate / (1 - rate))
    return math.exp(log_chance) * (1 + multiples.cumprod().sum())
