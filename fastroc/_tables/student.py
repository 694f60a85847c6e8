"""Student's t distribution, which is the normal one at infinite degrees of freedom, and its kin."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from statistics import NormalDist
from typing import Any

import numpy as np

from .._types import OneOrMany

# Halving an interval this many times leaves less of it than a float can show.
_BISECTIONS = 60
# From this many degrees of freedom, a series gives a 95% critical value to nine digits.
_SERIES_FREEDOM = 50


def upper_tail(value: float, degrees_of_freedom: float = math.inf) -> float:
    """Return the chance of exceeding a value."""
    if degrees_of_freedom == math.inf:
        return math.erfc(value / math.sqrt(2)) / 2

    if value == 0:
        return 0.5

    # Craig's formula gives the tail as an integral over an angle. Written in the logarithm of the
    # angle's cotangent, it reaches full precision with even steps of 1/8.
    steps = np.arange(-320, 320) / 8
    ratios = value * value / degrees_of_freedom * (1 + np.exp(2 * steps))
    heights = np.exp(-degrees_of_freedom / 2 * np.log1p(ratios)) / np.cosh(steps)
    beyond_magnitude = float(heights.sum()) / (16 * math.pi)
    if value > 0:
        return beyond_magnitude
    return 1 - beyond_magnitude


def joint_tail(squares: float, n_terms: int, degrees_of_freedom: float = math.inf) -> float:
    """Return the chance that a sum of squared t statistics with one denominator exceeds a value.

    The sum is `n_terms` times an F statistic, or chi-square at infinite degrees of freedom.
    """
    if squares <= 0:
        return 1.0

    # Start from one term or none. Each further two add to the tail, by the recurrences of the
    # incomplete gamma and beta functions.
    tail = 0.0
    if n_terms % 2:
        tail = 2 * upper_tail(math.sqrt(squares), degrees_of_freedom)
    for fewer_terms in range(n_terms % 2, n_terms, 2):
        half_terms = fewer_terms / 2
        if degrees_of_freedom == math.inf:
            log_step = half_terms * math.log(squares / 2) - squares / 2
        else:
            half_freedom = degrees_of_freedom / 2
            ratio = squares / degrees_of_freedom
            log_step = half_terms * math.log(ratio) - (half_freedom + half_terms) * math.log1p(
                ratio
            )
            log_step += math.lgamma(half_freedom + half_terms) - math.lgamma(half_freedom)
        tail += math.exp(log_step - math.lgamma(half_terms + 1))
    return tail


def critical_value(confidence: float, degrees_of_freedom: OneOrMany = math.inf) -> OneOrMany:
    """Return the `t` for which `-t` to `t` holds this share, such as 1.96 for 0.95."""
    if not isinstance(degrees_of_freedom, np.ndarray):
        return _critical_value(confidence, degrees_of_freedom)

    values = _series(confidence, degrees_of_freedom)
    is_few = degrees_of_freedom < _SERIES_FREEDOM
    distinct, codes = np.unique(degrees_of_freedom[is_few], return_inverse=True)
    values[is_few] = np.take([_critical_value(confidence, each) for each in distinct], codes)
    return values


@functools.lru_cache
def _critical_value(confidence: float, degrees_of_freedom: float) -> float:
    if degrees_of_freedom >= _SERIES_FREEDOM:
        return _series(confidence, degrees_of_freedom)

    def is_too_small(log_value: float) -> bool:
        return upper_tail(math.exp(log_value), degrees_of_freedom) > (1 - confidence) / 2

    return math.exp(boundary(is_too_small, -40.0, 40.0))


def _series(confidence: float, degrees_of_freedom: OneOrMany) -> OneOrMany:
    """Return the critical value by Fisher's expansion about the normal one."""
    z = -NormalDist().inv_cdf((1 - confidence) / 2)
    coefficients = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    excess = 0.0
    for coefficient in reversed(coefficients):
        excess = (excess + coefficient) / degrees_of_freedom
    return z + excess


def boundary(holds: Callable[[Any], Any], inside: OneOrMany, outside: OneOrMany) -> OneOrMany:
    """Return the last point from `inside` to `outside` at which a condition holds, by bisection.

    With arrays, it runs a search for each entry.
    """
    step = outside - inside
    for _ in range(_BISECTIONS):
        step = step / 2
        inside = inside + step * holds(inside + step)
    return inside
