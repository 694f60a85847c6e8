"""Student's t distribution, which is the normal one at infinite degrees of freedom."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from statistics import NormalDist

import numpy as np

# Halving an interval this many times leaves less of it than a float can show.
_BISECTIONS = 60


def upper_tail(value: float, degrees_of_freedom: float = math.inf) -> float:
    """Return the chance of exceeding a value."""
    if degrees_of_freedom == math.inf:
        return math.erfc(value / math.sqrt(2)) / 2

    # Craig's formula gives the tail as an integral over an angle. Written in the logarithm of the
    # angle's cotangent, it reaches full precision with even steps of 1/8.
    steps = np.arange(-320, 320) / 8
    ratios = value * value / degrees_of_freedom * (1 + np.exp(2 * steps))
    heights = np.exp(-degrees_of_freedom / 2 * np.log1p(ratios)) / np.cosh(steps)
    beyond_magnitude = float(heights.sum()) / (16 * math.pi)
    if value > 0:
        return beyond_magnitude
    return 1 - beyond_magnitude


@functools.lru_cache
def critical_value(confidence: float, degrees_of_freedom: float = math.inf) -> float:
    """Return the `t` for which `-t` to `t` holds this share, such as 1.96 for 0.95."""
    tail = (1 - confidence) / 2
    if degrees_of_freedom == math.inf:
        return -NormalDist().inv_cdf(tail)

    def is_too_small(log_value: float) -> bool:
        return upper_tail(math.exp(log_value), degrees_of_freedom) > tail

    return math.exp(boundary(is_too_small, -40.0, 40.0))


def boundary(holds: Callable[[float], bool], inside: float, outside: float) -> float:
    """Return the last point from `inside` to `outside` at which a condition holds, by bisection."""
    for _ in range(_BISECTIONS):
        middle = (inside + outside) / 2
        if holds(middle):
            inside = middle
        else:
            outside = middle
    return inside
