"""Validate the questions that are asked of counts: rates, ranges, risks and bins."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._types import Array
from .arrays import as_array
from .errors import refuse_first
from .thresholds import as_threshold
from .values import OptionError, check_count, check_numeric

# Far more than any table or plot needs, and still quick to make.
_MOST_BINS = 1_000_000


def as_rates(value: Any, name: str) -> Array:
    """Convert numbers from 0 to 1, of any shape, to float64."""
    rates = check_numeric(as_array(value, name, allow_scalar=True), name)
    is_inside = (rates >= 0) & (rates <= 1)
    if not is_inside.all():
        why = "A rate is a share from 0 to 1: divide a percentage by 100."
        refuse_first(~is_inside, rates, name, why)
    if rates.dtype.kind == "f" and rates.dtype.itemsize < 8:
        # Go by the decimal that was typed: a float32 0.1 means 0.1, and not 0.10000000149.
        rates = rates.astype(str)
    return rates.astype(np.float64).reshape(np.shape(value))


def as_range(value: Any, name: str) -> tuple[float, float]:
    """Check a pair of rates, of which the first is the lower."""
    ends = as_rates(value, name)
    if ends.shape != (2,) or not ends[0] < ends[1]:
        raise OptionError(
            f"{name} is {value!r}, but must be a range (low, high) with low below high, "
            "such as (0, 0.3) or (0.9, 1)."
        )
    return ends.item(0), ends.item(1)


def as_risks(thresholds: Any) -> Array:
    """Convert the thresholds of a decision curve, of any shape, to float64."""
    risks = np.asarray(as_threshold(thresholds), np.float64)
    strays = risks[(risks < 0) | (risks >= 1)]
    if len(strays):
        raise OptionError(
            f"thresholds include {strays[0]}, but each must be a probability of at least 0 and "
            "below 1, as in np.arange(1, 100) / 100."
        )
    return risks


def as_n_bins(n_bins: int) -> int:
    return check_count(n_bins, 1, "n_bins", most=_MOST_BINS)


def check_unweighted(counts: Any, what: str, advice: str) -> None:
    """Check that counts are numbers of rows, as the method `what` needs. Weights are floats."""
    if np.asarray(counts).dtype.kind == "f":
        raise ValueError(
            f"{what} needs to know how many rows there were, but these counts are sums of weights. "
            f"{advice} If the weights are numbers of rows, make the counts with counts_from_totals."
        )
