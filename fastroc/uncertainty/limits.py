"""From the values of resamples to confidence limits."""

import math

import numpy as np

from .. import _tuning
from .._tables import student
from .._tables.variance import Interval, Sizes, is_cramped, warn_of_narrowness, warn_of_zero_variance
from .._types import Array
from .._warnings import warn


def interval(
    estimate: float,
    by_model: Array,
    padded: Array | None,
    sizes: Sizes,
    confidence: float,
    bounds: tuple[float, float],
    better: str,
) -> Interval:
    """`by_model`, and `padded` if that is the method, have a row of resamples for each model."""
    if len(values := defined(_difference(by_model))) < 2:
        return Interval(estimate, math.nan, math.nan, math.nan)
    ends = [estimate, *map(float, percentiles(values, confidence))]
    if padded is not None and len(wider := _without_nan(_difference(padded))):
        ends += map(float, percentiles(wider, confidence))
    low, high = min(ends), max(ends)
    above, below = _biases(values, estimate)
    low, high = low - _tuning.BIAS_STEPS * above, high + _tuning.BIAS_STEPS * below
    least, most = bounds
    if padded is not None:
        if math.isfinite(estimate):
            low, high = (estimate + stretch(sizes, confidence) * (end - estimate) for end in (low, high))
    elif _is_constant(values):
        if values.any() or _is_constant(by_model[0]):  # Else two models simply rank alike.
            warn_of_zero_variance(better)
    elif sizes.are_few or all(_is_cramped(each, least, most) for each in by_model):
        warn_of_narrowness(sizes, better)
    if len(by_model) == 2:
        least, most = least - most, most - least
    return Interval(estimate, max(low, min(least, estimate)), min(high, max(most, estimate)), _standard_error(values))


def defined(values: Array) -> Array:
    """The resamples that hold no nan. Infinite ones are the most extreme of all, so they stay."""
    if len(kept := _without_nan(values)) < len(values):
        warn(f"The metric is undefined in {len(values) - len(kept)} of {len(values)} resamples, which are left out.")
    return kept


def percentiles(values: Array, confidence: float) -> tuple[Array, Array]:
    """Each limit is the value of a resample, rounded outwards, since nothing lies between a number and infinity."""
    tail = (1 - confidence) / 2
    return np.quantile(values, tail, axis=0, method="lower"), np.quantile(values, 1 - tail, axis=0, method="higher")


def stretch(sizes: Sizes, confidence: float) -> float:
    """How much further the limits belong: resamples of few units spread too little, and by an uncertain amount."""
    freedom = sizes.freedom
    return student.deviate(confidence, freedom) / student.deviate(confidence) * math.sqrt(1 + 1 / freedom)


def _biases(values: Array, estimate: float) -> tuple[float, float]:
    """How far the median lies above the estimate, and below it, beyond the noise of resampling.

    Resampling inflates a maximum, such as KS, and percentiles follow it. But a threshold's resamples are lumpy and
    only look biased, so each of these moves one limit out, and never the other in.
    """
    least, most = map(float, percentiles(values, 1 / math.sqrt(len(values))))
    above, below = (max(gap, 0) if math.isfinite(gap) else 0.0 for gap in (least - estimate, estimate - most))
    return above, below


def _difference(by_model: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return np.subtract.reduce(by_model)


def _without_nan(values: Array) -> Array:
    return values[~np.isnan(values).reshape(len(values), -1).any(axis=1)]


def _standard_error(values: Array) -> float:
    return float((values - values[0]).std(ddof=1)) if np.isfinite(values).all() else math.inf


def _is_constant(values: Array) -> bool:
    return len(np.unique(_without_nan(values))) == 1


def _is_cramped(values: Array, least: float, most: float) -> bool:
    if len(values := values[np.isfinite(values)]) < 2:
        return False
    room = min(values.mean() - least, most - values.mean())
    return room == 0 or is_cramped(room, _standard_error(values))
