"""Student's t distribution, which is the normal one at infinite degrees of freedom."""

import functools
import math
from collections.abc import Callable
from statistics import NormalDist

import numpy as np


def tail(value: float, freedom: float = math.inf) -> float:
    """The chance of exceeding a value."""
    if freedom == math.inf:
        return math.erfc(value / math.sqrt(2)) / 2
    # Craig's integral over an angle, written in the log of its cotangent, where even steps reach full precision.
    steps = np.arange(-320, 320) / 8
    heights = np.exp(-freedom / 2 * np.log1p(value * value / freedom * (1 + np.exp(2 * steps)))) / np.cosh(steps)
    beyond = float(heights.sum()) / (16 * math.pi)
    return beyond if value > 0 else 1 - beyond


@functools.lru_cache
def deviate(confidence: float, freedom: float = math.inf) -> float:
    """The value within which, on either side of zero, lies this share."""
    if freedom == math.inf:
        return -NormalDist().inv_cdf((1 - confidence) / 2)
    return math.exp(boundary(lambda log: tail(math.exp(log), freedom) > (1 - confidence) / 2, -40.0, 40.0))


def boundary(holds: Callable[[float], bool], inside: float, outside: float) -> float:
    """The last point on the way out at which a condition holds, by bisection."""
    for _ in range(60):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if holds(middle) else (inside, middle)
    return inside
