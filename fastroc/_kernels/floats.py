"""Arithmetic on floats, written so that loops over it run in vectors."""

import math

import numba
import numpy as np

from .decorators import FloatsIn, FloatsOut, Word, helper
from .machine import float_bits, float_from_bits

# A sum of floats runs in vectors only if it is kept in several parts. A kernel with several sums
# keeps all the parts of one sum, and then those of the next.
N_PARTS = 64

# `builder` tells Numba which target it is compiling for.
_HAS_AVX512 = numba.config.CPU_NAME == "x86-64-v4"
_BITS_OF_2_TO_52 = 0x4330_0000_0000_0000
_BITS_OF_2_TO_84 = 0x4530_0000_0000_0000

_LOG_OF_2 = math.log(2)
# Adding this rounds a float to a whole number, which the low bits of the sum then hold.
_ROUNDER = 1.5 * 2.0**52
# The series of the exponential, from its highest power down.
_SERIES = np.array([1 / math.factorial(power) for power in range(11, -1, -1)])


@helper
def clear_parts(parts: FloatsOut) -> None:
    for i in range(len(parts)):
        parts[i] = 0.0


@helper
def add_up_parts(parts: FloatsIn, sums: FloatsOut) -> None:
    for i in range(len(sums)):
        sums[i] = 0.0
        for part in range(N_PARTS):
            sums[i] += parts[i * N_PARTS + part]


@helper
def count_as_float(count: Word) -> float:
    """Convert a weight, or a count of any size, to a float.

    AVX-512 converts int64 in vectors. AVX2 cannot, but it can put each half into the low bits of a
    float, which gives the same result.
    """
    if _HAS_AVX512:
        return np.float64(count)
    if not isinstance(count, np.int64):
        return np.float64(count)
    high = float_from_bits(np.int64(np.uint64(count) >> np.uint64(32)) | _BITS_OF_2_TO_84)
    low = float_from_bits(count & 0xFFFF_FFFF | _BITS_OF_2_TO_52)
    return high - (2.0**84 + 2.0**52) + low


@helper
def small_count_as_float(count: Word) -> float:
    """Do as `count_as_float` does, in half the steps, for a count below 2**52."""
    if not isinstance(count, np.int64):
        return np.float64(count)
    return float_from_bits(count | _BITS_OF_2_TO_52) - 2.0**52


@helper
def exp(value: float) -> float:
    """Return the exponential of a value from -700 to 700, to about 13 digits."""
    # Split the value into a whole number of doublings, and a small remainder for the series.
    rounded = value * (1 / _LOG_OF_2) + _ROUNDER
    remainder = value - (rounded - _ROUNDER) * _LOG_OF_2
    series = 0.0
    for i in range(len(_SERIES)):
        series = series * remainder + _SERIES[i]
    return float_from_bits(float_bits(series) + (float_bits(rounded) << 52))
