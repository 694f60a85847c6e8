"""Arithmetic that kernels apply to numbers, and the portable code to whole arrays, so that both give the same bits."""

import math
from typing import Any

import numpy as np

# Adding one of these rounds a number to a multiple of 2**-52 or 2**-78, which the sum's low bits then count.
COARSE, FINE = 1.0, 1.5 * 2.0**-26
ROC, PRECISION_RECALL, DET = range(3)
LAST = 2  # A sorted row's mark is its label, plus this if no row after it has the same score.


def unit_of(whole: Any) -> Any:
    """A power of two that scales `whole` into [0.5, 1) without rounding, so a perfect model scores exactly 1."""
    if isinstance(whole, np.ndarray):
        return np.ldexp(1.0, -np.maximum(np.frexp(whole)[1], -1000))
    return math.ldexp(1.0, -max(math.frexp(whole)[1], -1000))


def fixed_point(term: Any) -> tuple[Any, Any]:
    """A term in [0, 1], rounded and added to COARSE, and what that leaves of it, rounded and added to FINE."""
    coarse = term + COARSE
    return coarse, term - (coarse - COARSE) + FINE


def precision_term(gained: Any, tp: Any, fp: Any, unit: Any) -> Any:
    """The precision of a row of the table, once for each positive that the row gains."""
    return gained * unit * (tp / (tp + fp))


def recall_term(width: Any, rise: Any, tp_above: Any, positives: Any, unit: Any) -> Any:
    """The area under one step of the ROC curve, which is `width` negatives wide and rises by `rise` positives."""
    return width * unit * ((tp_above + 0.5 * rise) / positives)


def ordinal(bits: Any) -> Any:
    """The bits of a float64, as int64, turned into an integer that rises with the float. It is its own inverse."""
    sign = bits >> 63
    return (bits ^ (sign & 0x7FFF_FFFF_FFFF_FFFF)) - sign


def floored(ordinals: Any, bits: Any) -> Any:
    """Ordinals without their last bits, and no lower than that of the lowest finite float."""
    return np.maximum(ordinals >> bits << bits, -0x7FEF_FFFF_FFFF_FFFF)


def step_precision(tp_above: Any, above: Any, tp: Any, flagged: Any, bend: float, unit: Any) -> tuple[Any, Any]:
    """The mean precision along a step from `above` flagged rows to `flagged`, and whether that is right to 1e-15.

    It is the precision of a blend of the step's two ends. A `bend` of 0 gives the mean of a straight line. One of 0.5
    gives that of Davis and Goadrich's curve, to the fourth power of the step's growth. `unit` prevents overflow.
    """
    start, end = (flagged + bend * above) * unit, (above + bend * flagged) * unit
    blended = above * start + flagged * end
    return (tp_above * start + tp * end) / blended, ((flagged - above) * 2048 <= above) & (blended > 1e-290)


def random_word(counter: Any, key: Any, other_key: Any) -> Any:
    """32 random bits from 32-bit integers, with the multipliers of MurmurHash3's finaliser. Casts keep vectors full."""
    word = np.uint32(counter * np.uint32(0x9E3779B9) + key)
    word = np.uint32(np.uint32(word ^ word >> np.uint32(16)) * np.uint32(0x85EBCA6B) + other_key)
    word = np.uint32(np.uint32(word ^ word >> np.uint32(13)) * np.uint32(0xC2B2AE35))
    return np.uint32(word ^ word >> np.uint32(16))


def curve_point(curve: int, tp: Any, fp: Any, positives: float, negatives: float) -> tuple[Any, Any]:
    """A row's two rates, in the order in which the curve's function returns them."""
    first = tp / (tp + fp) if curve == PRECISION_RECALL else fp / negatives
    return first, (positives - tp if curve == DET else tp) / positives
