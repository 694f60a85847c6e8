"""Checks on scores, weights, lengths and options."""

import math
import numbers
from collections.abc import Collection
from typing import Any

import numpy as np

from .._types import Array
from .arrays import Shaped, as_array, as_column, refuse_first

_KERNEL_DTYPES = {np.dtype(char).num for char in "?bBhHiIlLqQefd"}  # By number: other packages' dtypes reuse chars.
DROP_OR_MEND = "NaN and infinity are not accepted: drop those rows or mend their source."

_CHOICE_TYPES = str, bool, type(None), np.bool_, numbers.Real  # The last is slow to check.
_MOST_WEIGHT = 1e300  # Rates add a few counts together, which must not overflow.


class OptionError(ValueError, TypeError):
    """An option has the wrong value or type. It is both, as scikit-learn's is."""


def check_choice(value: object, choices: Collection[object], name: str) -> None:
    if not isinstance(value, _CHOICE_TYPES) or value not in choices:
        raise OptionError(f"{name} is {value!r}, but must be one of {', '.join(map(repr, choices))}.")


def check_range(value: object, interval: str, name: str) -> float:
    """Check a number against an interval in the usual notation, such as "(0, 1]"."""
    low, high = map(float, interval[1:-1].split(","))
    excluded = [end for end, bracket in ((low, interval[0]), (high, interval[-1])) if bracket in "()"]
    if not isinstance(value, numbers.Real) or not low <= float(value) <= high or value in excluded:
        raise OptionError(f"{name} is {value!r}, but must be a number in {interval}.")
    return float(value)


def check_count(value: object, least: int, name: str) -> int:
    if not isinstance(value, numbers.Integral) or int(value) < least:
        raise OptionError(f"{name} is {value!r}, but must be an integer of at least {least}.")
    return int(value)


def as_max_fpr(max_fpr: float | None) -> float:
    return 1.0 if max_fpr is None else check_range(max_fpr, "(0, 1]", "max_fpr")


def as_threshold(threshold: Any) -> Any:
    """A scalar keeps its type: NumPy compares a Python float in the array's precision, and its own in theirs."""
    if not isinstance(threshold, int | float | np.number):
        array = as_array(threshold, "threshold", allow_scalar=True)
        threshold = array[0] if getattr(threshold, "ndim", None) == 0 else array.copy()
    if np.asarray(threshold).dtype.kind not in "biuf" or np.isnan(threshold).any():
        raise ValueError("threshold must hold real numbers or infinities, and no NaN.")
    return threshold


def check_rows(labels: Shaped, other: Shaped, name: str, *, allow_empty: bool = False) -> None:
    """Check that `other` has a row for each label."""
    rows = labels.shape[0]
    if rows != other.shape[0]:
        raise ValueError(f"y_true has {rows} rows but {name} has {other.shape[0]}. They must have the same length.")
    if rows == 0 and not allow_empty:
        raise ValueError(f"y_true and {name} are empty. At least one row is needed.")


def check_shapes(labels: Shaped, other: Shaped, name: str) -> None:
    if labels.shape != other.shape:
        raise ValueError(
            f"y_true has shape {tuple(labels.shape)} but {name} has {tuple(other.shape)}. They must match."
        )


def kernels_read(array: Array) -> bool:
    return array.dtype.num in _KERNEL_DTYPES


def check_numeric(values: Array, name: str) -> Array:
    if values.dtype.kind in "OU" and values.size:
        why = "It must hold numbers. Convert it, or check whether the arguments are swapped."
        refuse_first(np.ones(values.shape, bool), values, name, why)
    return values


def check_finite(values: Array, name: str, why: str | None = None) -> Array:
    """`why` is the advice for values other than scores."""
    if check_numeric(values, name).dtype.kind == "f" and not (finite := np.isfinite(values)).all():
        refuse_first(~finite, values, name, why or _advice_on_scores(values, finite))
    return values


def _advice_on_scores(scores: Array, finite: Array) -> str:
    if np.isnan(scores.flat[np.argmin(finite)]):
        return "NaN has no rank: drop those rows or mend their source."
    why = "Scores must be finite, and dropping the row would change the result. To keep the order,"
    if float(np.abs(scores[finite]).max(initial=0)) < 1e300:
        return f"{why} clip in float64: np.clip(np.asarray(scores, float), -1e300, 1e300)."
    return f"{why} drop any NaN, and rank all rows at once: np.unique(scores, return_inverse=True)[1]."


def as_weights(sample_weight: object, labels: Shaped, *, allow_nothing: bool = False) -> Array | None:
    """Weights as contiguous float64: finite, not negative, and not all zero unless that is allowed."""
    if sample_weight is None:
        return None
    name = "sample_weight"
    weights = np.require(check_numeric(as_column(sample_weight, name), name), np.float64, ["C", "A"])
    check_rows(labels, weights, name, allow_empty=allow_nothing)
    # One pass for the usual weights: as unsigned bits, negative, infinite and NaN ones are all greater than these.
    if 0 < weights.view(np.uint64).max(initial=0).view(np.float64) <= _MOST_WEIGHT / (2 * len(weights) + 1):
        return weights
    with np.errstate(over="ignore", invalid="ignore"):
        total = float(weights.sum())
    if not math.isfinite(total):
        check_finite(weights, name, DROP_OR_MEND)
    if weights.min(initial=0) < 0:
        refuse_first(weights < 0, weights, name, "Weights cannot be negative: drop those rows or clip them at 0.")
    check_total(total)
    if total == 0 and not allow_nothing:
        raise ValueError("sample_weight is zero in every row, so there is nothing to count.")
    return weights


def check_total(total: float) -> None:
    if not total <= _MOST_WEIGHT:
        raise ValueError("sample_weight adds up to more than 1e300. Divide the weights by a constant.")
