"""Arithmetic that kernels apply to numbers, and other code to whole arrays, with the same bits."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

# Adding one of these to a term rounds the term to a multiple of 2**-52, or of 2**-78. The low bits
# of the sum then hold that multiple, as an integer.
COARSE = 1.0
FINE = 1.5 * 2.0**-26

_MAGNITUDE_BITS = 0x7FFF_FFFF_FFFF_FFFF
_LOWEST_ORDINAL = -0x7FEF_FFFF_FFFF_FFFF  # That of the lowest finite float64.


def unit_of(whole: Any) -> Any:
    """Return the power of two that scales `whole` to at least 0.5 and under 1.

    Scaling by a power of two does not round, so a perfect model still scores exactly 1.
    """
    if isinstance(whole, np.ndarray):
        _, exponents = np.frexp(whole)
        return np.ldexp(1.0, -np.maximum(exponents, -1000))
    _, exponent = math.frexp(whole)
    return math.ldexp(1.0, -max(exponent, -1000))


def fixed_point(term: Any) -> tuple[Any, Any]:
    """Return a term from 0 to 1 added to COARSE, and what that rounds away added to FINE."""
    coarse = term + COARSE
    remainder = term - (coarse - COARSE)
    return coarse, remainder + FINE


def precision_term(gained: Any, tp: Any, fp: Any, unit: Any) -> Any:
    """Return the precision of a table's row, once for each positive that the row gains."""
    return gained * unit * (tp / (tp + fp))


def recall_term(width: Any, rise: Any, tp_above: Any, positives: Any, unit: Any) -> Any:
    """Return the area under a step of the ROC curve, of `width` negatives and `rise` positives."""
    return width * unit * ((tp_above + 0.5 * rise) / positives)


def ordinal(bits: Any) -> Any:
    """Turn the int64 bits of a float64 into an integer that rises with the float, or back."""
    if_negative = bits >> 63
    return (bits ^ (if_negative & _MAGNITUDE_BITS)) - if_negative


def floored(ordinals: Any, bits: Any) -> Any:
    """Return ordinals without their last bits, and no lower than the lowest finite float's."""
    return np.maximum(ordinals >> bits << bits, _LOWEST_ORDINAL)


def random_word(counter: Any, key: Any, other_key: Any) -> Any:
    """Return 32 random bits from 32-bit integers, with the multipliers of MurmurHash3's finaliser.

    The casts keep a kernel's arithmetic at 32 bits, of which a vector holds twice as many.
    """
    word = np.uint32(counter * np.uint32(0x9E3779B9) + key)
    word = np.uint32(np.uint32(word ^ word >> np.uint32(16)) * np.uint32(0x85EBCA6B) + other_key)
    word = np.uint32(np.uint32(word ^ word >> np.uint32(13)) * np.uint32(0xC2B2AE35))
    return np.uint32(word ^ word >> np.uint32(16))
