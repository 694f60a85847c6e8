"""From a metric's value in each resample to its confidence limits.

Plain percentiles are Efron's (1979). The steps that widen them, and the rules that say when they
are too narrow, are our own. `python -m bench.studies.coverage` shows how well they do.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .._tables import student
from .._tables.intervals import ROOM_IN_ERRORS
from .._tables.variance import SampleSizes
from .._types import Array
from .._warnings import warn
from ..interval import Interval

# A limit moves out by this many times the resamples' bias. Two would undo a constant bias, since
# percentiles add it once more. But resamples show only part of a maximum's: three leave KS at 92%.
_BIAS_STEPS = 4
# Chance alone takes a KS or a calibration error further than this many standard errors from 0 in
# about 2.5% of samples.
_CHANCE_ERRORS = 4.5
# A maximum within this many standard errors of 0 owes more to chance than its resamples show.
_NEAR_CHANCE_ERRORS = 5
# A value counts as a maximum if its resamples run high by this many standard errors. KS has 0.2 or
# more near chance, and a proportion has none.
_MAXIMUM_BIAS = 0.15
# If the rows that a sample may lack would shift its value by this many standard errors, an interval
# without them misses a third of the time.
_UNSEEN_ERRORS = 1.5


class Resampled(NamedTuple):
    """One model's metric, or the difference of two models', in the sample and in its resamples.

    Attributes
    ----------
    estimates : list of float
        Each model's value on the whole sample.
    model_values : ndarray of shape (models, resamples)
    sizes : SampleSizes
    bounds : (float, float)
        The least and the greatest value that one model's metric can take.
    """

    estimates: list[float]
    model_values: Array
    sizes: SampleSizes
    bounds: tuple[float, float]

    @property
    def estimate(self) -> float:
        return float(differences(np.array(self.estimates)))

    @property
    def values(self) -> Array:
        """The value in each resample that has one."""
        return _without_nan(differences(self.model_values))


def plain_interval(resampled: Resampled, confidence: float) -> Interval:
    """Return the percentile interval."""
    values = resampled.values
    low, high = central_range(values, confidence)
    return Interval(resampled.estimate, float(low), float(high), standard_error(values))


def widened_interval(
    resampled: Resampled, padded_values: Array | None, confidence: float
) -> Interval:
    """Return the percentile interval, widened for bias, and further if there are padded values."""
    estimate = resampled.estimate
    values = resampled.values

    # The limits enclose the estimate, and the central values of both kinds of resample.
    low, high = _enclose(estimate, estimate, values, confidence)
    if padded_values is not None:
        low, high = _enclose(low, high, _without_nan(differences(padded_values)), confidence)

    # Resampling inflates a maximum, such as KS, and percentiles follow it. But a threshold's
    # resamples are lumpy and only look biased. So a bias moves one limit out, and never the other
    # limit in.
    upward_bias, downward_bias = _biases(values, estimate)
    low -= _BIAS_STEPS * upward_bias
    high += _BIAS_STEPS * downward_bias

    error = standard_error(values)
    if padded_values is not None and math.isfinite(estimate):
        if _is_maximum_near_chance(resampled):
            low = min(low, estimate - _CHANCE_ERRORS * error)
        widening = widening_factor(resampled.sizes, confidence)
        low = estimate + widening * (low - estimate)
        high = estimate + widening * (high - estimate)

    # Keep the limits within the range of the metric, or of a difference of two.
    least, greatest = resampled.bounds
    if len(resampled.estimates) == 2:
        least, greatest = least - greatest, greatest - least
    low = max(low, min(least, estimate))
    high = min(high, max(greatest, estimate))
    return Interval(estimate, low, high, error)


def drop_undefined(values: Array) -> Array:
    """Return the resamples that hold no nan, and warn if there were others.

    Infinite values are the most extreme of all, so they stay.
    """
    kept = _without_nan(values)
    n_dropped = len(values) - len(kept)
    if n_dropped:
        warn(
            f"The metric is undefined in {n_dropped} of {len(values)} resamples, which are left "
            "out."
        )
    return kept


def central_range(values: Array, share: float) -> tuple[Array, Array]:
    """Return the percentiles that have this share of the resamples between them.

    Each is rounded outwards to a resample's value, since nothing lies between a number and
    infinity.
    """
    tail = (1 - share) / 2
    low = np.quantile(values, tail, axis=0, method="lower")
    high = np.quantile(values, 1 - tail, axis=0, method="higher")
    return low, high


def standard_error(values: Array) -> float:
    """Return the standard deviation of the resamples that are not nan."""
    values = _without_nan(values)
    if not np.isfinite(values).all():
        return math.inf
    # The shift makes equal values give exactly zero.
    return float((values - values[0]).std(ddof=1))


def widening_factor(sizes: SampleSizes, confidence: float) -> float:
    """Return how many times further from the estimate the limits of a small sample belong."""
    degrees_of_freedom = sizes.degrees_of_freedom
    t = student.critical_value(confidence, degrees_of_freedom)
    z = student.critical_value(confidence)
    # The spread of few units is uncertain, which `t` allows for. Their resamples also have only
    # `(n - 1) / n` of the true variance.
    return t / z * math.sqrt(1 + 1 / degrees_of_freedom)


def _enclose(low: float, high: float, values: Array, confidence: float) -> tuple[float, float]:
    """Move two limits out as far as the percentiles of some values, if there are any."""
    if len(values) == 0:
        return low, high
    low_percentile, high_percentile = central_range(values, confidence)
    return min(low, float(low_percentile)), max(high, float(high_percentile))


def _biases(values: Array, estimate: float) -> tuple[float, float]:
    """Return how far the resamples' median lies above the estimate, and how far below it."""
    # The median itself is uncertain by about this range, and only a gap beyond that counts.
    least_median, greatest_median = central_range(values, 1 / math.sqrt(len(values)))
    upward = float(least_median) - estimate
    downward = estimate - float(greatest_median)
    return _finite_excess(upward), _finite_excess(downward)


def _finite_excess(gap: float) -> float:
    """Return a gap that is positive and finite, and 0 for any other."""
    if 0 < gap < math.inf:
        return gap
    return 0.0


def _is_maximum_near_chance(resampled: Resampled) -> bool:
    """Return whether one model's value looks like a maximum that chance could largely explain.

    A useless model has a KS above 0 in every sample. Where that KS happens to be large, its ROC
    curve has a clear peak, and the resamples then show little of the bias. A calibration error is
    alike, since each bin adds the greater of its gap and minus its gap.
    """
    least, _ = resampled.bounds
    if len(resampled.estimates) > 1 or least != 0:
        return False
    values = resampled.values
    error = standard_error(values)
    if not resampled.estimate < _NEAR_CHANCE_ERRORS * error < math.inf:
        return False
    return float(np.median(values)) - resampled.estimate > _MAXIMUM_BIAS * error


def are_too_narrow(resampled: Resampled) -> bool:
    """Return whether the resamples themselves show that their percentiles tend to miss."""
    if len(np.unique(resampled.values)) == 1:
        return True
    if all(_lie_near_bound(each, resampled.bounds) for each in resampled.model_values):
        return True
    return not resampled.sizes.are_many or _is_maximum_near_chance(resampled)


def rest_on_extreme_rows(resampled: Resampled, values_with_unseen: Array) -> bool:
    """Return whether a few more extreme rows would take any model's value out of its interval.

    No resample has a negative above the sample's highest, or a more confident mistake than the
    sample's worst. The population may have both. They decide the recall at a false positive rate of
    0.001 among 1,000 negatives, and the log loss of an overconfident model.
    """
    models = zip(resampled.estimates, resampled.model_values, values_with_unseen, strict=True)
    for estimate, values, with_unseen in models:
        with np.errstate(invalid="ignore"):
            shifts = np.abs(with_unseen - estimate)
        if (shifts > _UNSEEN_ERRORS * standard_error(values)).any():
            return True
    return False


def differences(model_values: Array) -> Array:
    """Return the first model's values, less the second's if there is one."""
    with np.errstate(invalid="ignore"):
        return np.subtract.reduce(model_values)


def _without_nan(values: Array) -> Array:
    """Return the resamples, each a number or a row of numbers, that hold no nan."""
    has_nan = np.isnan(values).reshape(len(values), -1).any(axis=1)
    return values[~has_nan]


def _lie_near_bound(values: Array, bounds: tuple[float, float]) -> bool:
    """Return whether one model's values lie so near an end of their range that they are skewed."""
    values = values[np.isfinite(values)]
    if len(values) < 2:
        return False
    least, greatest = bounds
    distance = min(values.mean() - least, greatest - values.mean())
    return distance == 0 or distance < ROOM_IN_ERRORS * standard_error(values)
