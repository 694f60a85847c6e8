"""What so many hits in so many trials say of the population's rate."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._types import Array
from .student import boundary


class Spread(NamedTuple):
    """Estimates with their two-sided confidence limits."""

    estimate: Array
    low: Array
    high: Array
    standard_error: Array


def wilson(hits: ArrayLike, trials: ArrayLike, z: float) -> Spread:
    hits, trials = np.asarray(hits, np.float64), np.asarray(trials, np.float64)
    variance = hits * (trials - hits) / trials
    half = z * np.sqrt(variance + z * z / 4)
    low, high = ((hits + z * z / 2 + side * half) / (trials + z * z) for side in (-1, 1))
    low, high = np.where(hits > 0, low, 0.0), np.where(hits < trials, high, 1.0)
    return Spread(hits / trials, low, high, np.sqrt(variance) / trials)


def clopper_pearson(hits: ArrayLike, trials: ArrayLike, z: float) -> Spread:
    """Every rate at which neither so many hits nor so few are rarer than a normal value beyond `z`."""
    risk = NormalDist().cdf(-z)

    def lowest(hits: int, trials: int) -> float:
        return boundary(lambda rate: _chance_of_at_least(hits, trials, rate) <= risk, 0.0, hits / trials) if hits else 0

    each_lowest = np.vectorize(lowest, otypes=[float])
    low, high = each_lowest(hits, trials), 1 - each_lowest(np.subtract(trials, hits), trials)
    return wilson(hits, trials, z)._replace(low=low, high=high)


def f1_from(jaccard: Spread) -> Spread:
    """F1 rises with the Jaccard index, which is a plain proportion, so the limits carry over."""
    estimate, low, high = (2 * each / (1 + each) for each in jaccard[:3])
    return Spread(estimate, low, high, 2 * jaccard.standard_error / (1 + jaccard.estimate) ** 2)


def difference(a: Spread, b: Spread) -> Spread:
    """Of independent rates. The distances to their limits add as standard errors do."""
    estimate = a.estimate - b.estimate
    down, up = np.hypot(a.estimate - a.low, b.high - b.estimate), np.hypot(a.high - a.estimate, b.estimate - b.low)
    return Spread(estimate, estimate - down, estimate + up, np.hypot(a.standard_error, b.standard_error))


def ratio(a: Spread, b: Spread) -> Spread:
    """Of independent rates: every r for which the interval of the difference `a - r * b` holds zero."""

    def low(a: Spread, b: Spread) -> Array:
        constant, middle = a.low * (2 * a.estimate - a.low), a.estimate * b.estimate
        root = np.sqrt(np.maximum(middle**2 - constant * b.high * (2 * b.estimate - b.high), 0))
        return np.where(constant > 0, constant / (middle + root), 0.0)

    estimate = a.estimate / b.estimate
    error = np.hypot(a.standard_error, estimate * b.standard_error) / b.estimate
    return Spread(estimate, low(a, b), 1 / low(b, a), error)


def shown_above(hits: Array, trials: Array, rate: float, risk: float) -> Array:
    """Whether the one-sided Clopper-Pearson bound reaches `rate`: at it, so many hits have a chance of `risk` at most.

    The signed root of the likelihood ratio, at `hits` and at one fewer, brackets the normal quantile of that chance.
    So only the few cases between the two need a sum.
    """
    hits, trials = np.broadcast_arrays(hits, trials)
    if rate <= 0 or rate >= 1:
        return np.full(hits.shape, rate <= 0)
    z = -NormalDist().inv_cdf(risk)
    shown = (hits > 0) & (_signed_root(hits - 1, trials, rate) >= z)
    for i in np.flatnonzero(~shown & (hits > 0) & (_signed_root(hits, trials, rate) >= z)):
        shown[i] = _chance_of_at_least(int(hits[i]), int(trials[i]), rate) <= risk
    return shown


def _signed_root(hits: Array, trials: Array, rate: float) -> Array:
    excess, misses = hits - trials * rate, trials - hits
    with np.errstate(divide="ignore", invalid="ignore"):
        gain = np.where(hits > 0, hits * np.log1p(excess / (trials * rate)), 0.0)
        gain += np.where(misses > 0, misses * np.log1p(-excess / (trials * (1 - rate))), 0.0)
    return np.sign(excess) * np.sqrt(2 * np.maximum(gain, 0))


def _chance_of_at_least(hits: int, trials: int, rate: float) -> float:
    ways = math.lgamma(trials + 1) - math.lgamma(hits + 1) - math.lgamma(trials - hits + 1)
    first = math.exp(ways + hits * math.log(rate) + (trials - hits) * math.log1p(-rate))
    span = 20 + int(max(trials * rate - hits, 0) + 6 * math.sqrt(trials * rate * (1 - rate)))  # The rest is negligible.
    more = np.arange(hits, min(hits + span, trials))
    return first * (1 + ((trials - more) / (more + 1) * (rate / (1 - rate))).cumprod().sum())
