"""From the values of resamples to confidence limits."""

import math
from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from .._tables import student
from .._tables.variance import Interval, Sizes, is_cramped, warn_of_narrowness, warn_of_zero_variance
from .._types import Array
from .._warnings import warn

_NORMAL = NormalDist()


def interval(
    estimate: float, resampled: Callable[[bool], Array], sizes: Sizes, confidence: float, padded: bool, better: str
) -> Interval:
    """`resampled(padded)` has a row for each model. Warnings name the `better` method."""
    by_model = resampled(False)
    if len(values := defined(_difference(by_model))) < 2:
        return Interval(estimate, math.nan, math.nan, math.nan)
    low, high = _corrected(values, estimate, confidence, values)
    seen = values
    if padded:
        seen = np.append(values, wider := _difference(resampled(True)))
        seen, wider = seen[~np.isnan(seen)], wider[~np.isnan(wider)]
        ends = [low, high, *(_corrected(wider, estimate, confidence, values) if len(wider) > 1 else ())]
        reach = stretch(sizes, confidence) if math.isfinite(estimate) else 1
        low, high = (end if reach == 1 else estimate + reach * (end - estimate) for end in (min(ends), max(ends)))
    elif _is_constant(values):
        if values.any() or _is_constant(by_model[0]):  # Else two models simply rank alike.
            warn_of_zero_variance(better)
    elif sizes.are_few or all(map(_is_cramped, by_model)):
        warn_of_narrowness(sizes, better)
    least, most = _apparent_range(np.append(by_model, seen if len(by_model) == 1 else []))
    if len(by_model) == 2:
        least, most = least - most, most - least
    return Interval(estimate, max(low, min(least, estimate)), min(high, max(most, estimate)), _standard_error(values))


def _difference(by_model: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return np.subtract.reduce(by_model)


def _is_constant(values: Array) -> bool:
    return len(np.unique(values[~np.isnan(values)])) == 1


def _is_cramped(values: Array) -> bool:
    values = values[np.isfinite(values)]
    if len(values) < 2:
        return False
    (least, most), middle = _apparent_range(values), float(values.mean())
    room = min(middle - least, most - middle)
    return room == 0 or is_cramped(room, _standard_error(values))


def defined(values: Array) -> Array:
    """The resamples that hold no nan. Infinite ones are the most extreme of all, so they stay."""
    kept = values[~np.isnan(values).reshape(len(values), -1).any(axis=1)]
    if len(kept) < len(values):
        warn(f"The metric is undefined in {len(values) - len(kept)} of {len(values)} resamples, which are left out.")
    return kept


def _standard_error(values: Array) -> float:
    return float((values - values[0]).std(ddof=1)) if np.isfinite(values).all() else math.inf


def percentiles(values: Array, confidence: float, shift: float = 0.0) -> tuple[Array, Array]:
    """Each limit is some resample's value, rounded outwards. `shift` is in standard deviations, and only widens."""
    reach = student.deviate(confidence)
    low, high = _NORMAL.cdf(min(shift, 0) - reach), _NORMAL.cdf(max(shift, 0) + reach)
    return np.quantile(values, low, axis=0, method="lower"), np.quantile(values, high, axis=0, method="higher")


def _corrected(values: Array, estimate: float, confidence: float, plain: Array) -> tuple[float, float]:
    """Percentiles with Efron's (1981) correction for the bias seen in the `plain` resamples.

    Resampling inflates a maximum, such as KS, and percentiles follow it. But a threshold's resamples are lumpy and
    only look biased, so the correction may move a limit out and never in.
    """
    below = ((plain < estimate).sum() + (plain <= estimate).sum() + 1) / (2 * len(plain) + 2)
    bias = _NORMAL.inv_cdf(below)
    low, high = map(float, percentiles(values, confidence, 2 * bias))
    if abs(bias) > 1 and np.isfinite(plain).all():
        # The corrected limit lies beyond all resamples, as for a mean over many classes. Normal theory reaches it.
        centre, margin = estimate - 2 * (plain.mean() - estimate), student.deviate(confidence) * _standard_error(values)
        low, high = min(low, centre - margin), max(high, centre + margin)
    return float(min(low, estimate)), float(max(high, estimate))


def stretch(sizes: Sizes, confidence: float) -> float:
    """How much further the limits belong: resamples of few units spread too little, and by an uncertain amount."""
    freedom = sizes.freedom
    return student.deviate(confidence, freedom) / student.deviate(confidence) * math.sqrt(1 + 1 / freedom)


def _apparent_range(values: Array) -> tuple[float, float]:
    """A metric that never passes 0, or 1, is taken to be unable to."""
    return -math.inf if (values < 0).any() else 0.0, math.inf if (values > 1).any() else 1.0
