"""From a metric's value in each resample to its confidence limits."""

from __future__ import annotations

import math

import numpy as np

from .. import _tuning
from .._tables import student
from .._tables.variance import (
    Interval,
    SampleSizes,
    is_near_bound,
    warn_of_narrowness,
    warn_of_zero_variance,
)
from .._types import Array
from .._warnings import warn


def interval(
    estimate: float,
    model_values: Array,
    padded_values: Array | None,
    sizes: SampleSizes,
    confidence: float,
    bounds: tuple[float, float],
) -> Interval:
    """Return the bootstrap interval of one model's metric, or of the difference of two models'.

    Parameters
    ----------
    estimate : float
        The value on the whole sample.
    model_values : ndarray of shape (models, resamples)
    padded_values : ndarray or None
        The same for the padded resamples, if the method is "padded".
    sizes, confidence
    bounds : (float, float)
        The least and the greatest value that one model's metric can take.
    """
    values = drop_undefined(_differences(model_values))
    if len(values) < 2:
        return Interval(estimate, math.nan, math.nan, math.nan)

    # The limits enclose the estimate, and the central values of both kinds of resample.
    low, high = _enclose(estimate, estimate, values, confidence)
    if padded_values is not None:
        low, high = _enclose(low, high, _without_nan(_differences(padded_values)), confidence)

    # Resampling inflates a maximum, such as KS, and percentiles follow it. But a threshold's
    # resamples are lumpy and only look biased. So a bias moves one limit out, and never the other
    # limit in.
    upward_bias, downward_bias = _biases(values, estimate)
    low -= _tuning.BIAS_STEPS * upward_bias
    high += _tuning.BIAS_STEPS * downward_bias

    least, greatest = bounds
    error = standard_error(values)
    if padded_values is not None and math.isfinite(estimate):
        if _is_maximum_near_chance(estimate, model_values, least):
            low = min(low, estimate - _tuning.CHANCE_ERRORS * error)
        widening = widening_factor(sizes, confidence)
        low = estimate + widening * (low - estimate)
        high = estimate + widening * (high - estimate)

    # Keep the limits within the range of the metric, or of a difference of two.
    if len(model_values) == 2:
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


def _is_maximum_near_chance(estimate: float, model_values: Array, least: float) -> bool:
    """Return whether one model's value looks like a maximum that chance could largely explain.

    A useless model has a KS above 0 in every sample. Where that KS happens to be large, its ROC
    curve has a clear peak, and the resamples then show little of the bias. A calibration error is
    alike, since each bin adds the greater of its gap and minus its gap. `least` is the least value
    that the metric can take.
    """
    if len(model_values) > 1 or least != 0:
        return False
    values = _without_nan(model_values[0])
    error = standard_error(values)
    if not estimate < _tuning.NEAR_CHANCE_ERRORS * error < math.inf:
        return False
    return float(np.median(values)) - estimate > _tuning.MAXIMUM_BIAS * error


def warn_if_too_narrow(
    estimate: float,
    model_values: Array,
    sizes: SampleSizes,
    bounds: tuple[float, float],
    better_method: str,
) -> bool:
    """Warn where plain percentiles tend to miss the true value, and return whether they do.

    The arguments are as in `interval`. `better_method` is what the warning advises.
    """
    values = _differences(model_values)
    if _is_constant(values):
        # Two imperfect models that rank alike really do have no difference.
        if not _without_nan(values).any() and not _is_constant(model_values[0]):
            return False
        warn_of_zero_variance(better_method)
    elif sizes.are_few or all(_lie_near_bound(each, bounds) for each in model_values):
        warn_of_narrowness(sizes, better_method)
    elif _is_maximum_near_chance(estimate, model_values, least=bounds[0]):
        reason = (
            "the resamples run high, as they do for the KS of a model near chance, or for a small "
            "calibration error"
        )
        warn_of_narrowness(sizes, better_method, reason)
    else:
        return False
    return True


def _differences(model_values: Array) -> Array:
    """Return the first model's values, less the second's if there is one."""
    with np.errstate(invalid="ignore"):
        return np.subtract.reduce(model_values)


def _without_nan(values: Array) -> Array:
    """Return the resamples, each a number or a row of numbers, that hold no nan."""
    has_nan = np.isnan(values).reshape(len(values), -1).any(axis=1)
    return values[~has_nan]


def _is_constant(values: Array) -> bool:
    return len(np.unique(_without_nan(values))) == 1


def _lie_near_bound(values: Array, bounds: tuple[float, float]) -> bool:
    """Return whether one model's values lie so near an end of their range that they are skewed."""
    values = values[np.isfinite(values)]
    if len(values) < 2:
        return False
    least, greatest = bounds
    distance = min(values.mean() - least, greatest - values.mean())
    return distance == 0 or is_near_bound(distance, standard_error(values))
