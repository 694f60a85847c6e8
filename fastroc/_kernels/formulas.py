"""Arithmetic that kernels apply to numbers, and the portable code to whole arrays, so that both give the same bits."""

import math
from typing import Any

import numpy as np

# Adding one of these rounds a number to a multiple of 2**-52 or 2**-78, which the sum's low bits then count.
COARSE, FINE = 1.0, 1.5 * 2.0**-26
SERIES_REACH = 1 / 32  # Up to here, the terms that `halfway` leaves out move a precision by less than its last bit.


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


def reach(flagged_above: Any, flagged: Any) -> Any:
    """How far one row of a table extends the flagged rows, from 0 to 1: half their growth, over their mean."""
    return (flagged - flagged_above) / (flagged + flagged_above)


def halfway(reach: Any) -> Any:
    """How far along a step precision takes its mean: 1 / log1p(growth) - 1 / growth, as a series in `reach`."""
    square = reach * reach
    return 0.5 - reach * (1 / 6 + square * (2 / 45 + square * (22 / 945 + square * (214 / 14175))))


def precision_along(along: Any, tp_above: Any, flagged_above: Any, tp: Any, flagged: Any) -> Any:
    return (tp_above + along * (tp - tp_above)) / (flagged_above + along * (flagged - flagged_above))
