"""Check options, lengths, scores and weights."""

from __future__ import annotations

import math
import numbers
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from .._errors import InputError
from .._native.dtypes import contiguous
from .._types import Array
from .arrays import Shaped, as_array, as_column
from .errors import refuse_first

DROP_OR_MEND = "NaN and infinity are not accepted: drop those rows or mend their source."

# The largest total weight. Rates add a few counts together, which must not overflow float64.
MOST_WEIGHT = 1e300

# Bools, integers and floats of up to 64 bits. They are known by number, because other packages'
# dtypes reuse NumPy's letters.
_KERNEL_DTYPE_NUMBERS = {np.dtype(letter).num for letter in "?bBhHiIlLqQefd"}

# `numbers.Real` comes last, because it is slow to check.
_CHOICE_TYPES = (str, bool, type(None), np.bool_, numbers.Real)


class OptionError(ValueError, TypeError):
    """An option has the wrong value or type. Like scikit-learn's, this error is of both kinds."""


def _as_single_number(value: Any) -> Any:
    """Return the number in an array or a tensor with no axes. Anything else stays as it is."""
    if getattr(value, "ndim", None) == 0 and not isinstance(value, np.generic):
        (number,) = as_array(value, "An option", allow_scalar=True)
        if not isinstance(number, str):
            return number
    return value


def check_choice(value: object, choices: Collection[object], name: str) -> None:
    """Check that an option is one of the `choices`."""
    if not isinstance(value, _CHOICE_TYPES):
        value = _as_single_number(value)
    if not isinstance(value, _CHOICE_TYPES) or value not in choices:
        listed = ", ".join(map(repr, choices))
        raise OptionError(f"{name} is {value!r}, but must be one of {listed}.")


def check_range(value: object, interval: str, name: str) -> float:
    """Return an option as a float, having checked that it lies in an interval such as "(0, 1]"."""
    value = _as_single_number(value)
    low, high = map(float, interval[1:-1].split(","))
    open_ends = []
    if interval[0] == "(":
        open_ends.append(low)
    if interval[-1] == ")":
        open_ends.append(high)

    if not isinstance(value, numbers.Real) or not low <= float(value) <= high or value in open_ends:
        raise OptionError(f"{name} is {value!r}, but must be a number in {interval}.")
    return float(value)


def check_count(value: object, least: int, name: str, most: int | None = None) -> int:
    """Return an option as an int, having checked that it is an integer from `least` to `most`."""
    value = _as_single_number(value)
    if not isinstance(value, numbers.Integral) or int(value) < least:
        raise OptionError(f"{name} is {value!r}, but must be an integer of at least {least}.")
    if most is not None and int(value) > most:
        raise OptionError(f"{name} is {int(value):,}, but must be at most {most:,}.")
    return int(value)


def check_column_names(names: Sequence[object], name: str) -> None:
    """Check that a dict or a frame has columns, and that no two have the same name."""
    if not names or len(set(names)) < len(names):
        raise InputError(
            f"{name} has the columns {list(names)}. Pass one or more, each with a different name.",
            name,
        )


def as_max_fpr(max_fpr: float | None) -> float:
    """Return the false positive rate at which a ROC area ends, which is 1 by default."""
    if max_fpr is None:
        return 1.0
    return check_range(max_fpr, "(0, 1]", "max_fpr")


def squeezed(shape: tuple[int, ...]) -> list[int]:
    """Return a shape without its axes of length 1."""
    return [length for length in shape if length != 1]


def check_rows(
    labels: Shaped,
    other: Shaped,
    name: str,
    *,
    allow_empty: bool = False,
    label_name: str = "y_true",
) -> None:
    """Check that `other` has a row for each label, and that there are some rows."""
    n_rows = labels.shape[0]
    if n_rows != other.shape[0]:
        raise InputError(
            f"{label_name} has {n_rows} rows but {name} has {other.shape[0]}. "
            "They must have the same length.",
            name,
        )
    if n_rows == 0 and not allow_empty:
        raise InputError(f"{label_name} and {name} are empty. At least one row is needed.", name)


def check_shapes(labels: Shaped, other: Shaped, name: str, label_name: str = "y_true") -> None:
    """Check that `other` has the same shape as the labels."""
    if labels.shape != other.shape:
        raise InputError(
            f"{label_name} has shape {tuple(labels.shape)} but {name} has {tuple(other.shape)}. "
            "They must match.",
            name,
        )


def kernels_read(array: Array) -> bool:
    """Whether the kernels can read this dtype. They cannot read text or long doubles."""
    return array.dtype.num in _KERNEL_DTYPE_NUMBERS


def check_numeric(values: Array, name: str) -> Array:
    """Return an array from `as_array`, having checked that it holds numbers and not text."""
    if values.dtype.kind in "OU" and values.size:
        why = "It must hold numbers. Convert it, or check whether the arguments are swapped."
        refuse_first(np.ones(values.shape, bool), values, name, why)
    return values


def check_finite(values: Array, name: str, why: str | None = None) -> Array:
    """Return the values, having checked that they are finite numbers.

    `why` is the advice that ends the error. By default it is advice about scores.
    """
    check_numeric(values, name)
    if values.dtype.kind == "f":
        is_finite = np.isfinite(values)
        if not is_finite.all():
            refuse_first(~is_finite, values, name, why or advice_on_scores(values, is_finite))
    return values


def advice_on_scores(scores: Array, is_finite: Array) -> str:
    """Say what to do about the first score that is not finite."""
    first_bad = scores.flat[np.argmin(is_finite)]
    if np.isnan(first_bad):
        return "NaN has no rank: drop those rows or mend their source."

    largest_finite = float(np.abs(scores[is_finite]).max(initial=0))
    if largest_finite < 1e300:
        remedy = "clip in float64: np.clip(np.asarray(scores, float), -1e300, 1e300)"
    else:
        # Clipping would tie infinity with the largest finite scores.
        remedy = (
            "drop any NaN, and rank all rows at once: np.unique(scores, return_inverse=True)[1]"
        )
    advice = "Scores must be finite, and dropping the row would change the result."
    if np.isneginf(scores).any():
        # Clipped, a masked item would still be ranked, and a missed detection would count as found.
        advice += (
            " If -inf masks entries that are not to be ranked, such as items already seen, pass "
            "np.where(np.isneginf(scores), np.nan, y_true) as the labels of grouped_counts or "
            "threshold_counts, with ignore_label=np.nan. If it marks positives that were never "
            "found, such as missed detections, drop them in the same way, and count them with "
            "average_precision(total_positives=...)."
        )
        return f"{advice} If it is just the lowest score, {remedy}."
    return f"{advice} To keep the order, {remedy}."


def as_weights(
    sample_weight: object,
    labels: Shaped,
    *,
    allow_nothing: bool = False,
    label_name: str = "y_true",
) -> Array | None:
    """Convert weights to a contiguous float64 for each label. None stays None.

    They must be finite and not negative. Unless `allow_nothing` is true, some must be above zero.
    """
    if sample_weight is None:
        return None
    name = "sample_weight"
    column = check_numeric(as_column(sample_weight, name), name)
    weights = contiguous(column.astype(np.float64, copy=False))
    check_rows(labels, weights, name, allow_empty=allow_nothing, label_name=label_name)

    # One pass clears the usual weights. Read as unsigned integers, the bits of a negative,
    # infinite or NaN weight are greater than those of any valid one, so the maximum finds them.
    largest = weights.item(weights.view(np.uint64).argmax()) if len(weights) else 0
    if 0 < largest <= MOST_WEIGHT / (2 * len(weights) + 1):
        return weights

    # Otherwise find out what is wrong. It may be nothing, as with a weight of -0.0.
    with np.errstate(over="ignore", invalid="ignore"):
        total = float(weights.sum())
    if not math.isfinite(total):
        check_finite(weights, name, DROP_OR_MEND)
    if weights.min(initial=0) < 0:
        why = "Weights cannot be negative: drop those rows or clip them at 0."
        refuse_first(weights < 0, weights, name, why)
    check_total(total)
    if total == 0 and not allow_nothing:
        raise InputError(f"{name} is zero in every row, so there is nothing to count.", name)
    return weights


def check_total(total: float) -> None:
    """Check that a sum of weights is small enough to compute with."""
    if not total <= MOST_WEIGHT:
        raise InputError(
            "sample_weight adds up to more than 1e300. Divide the weights by a constant.",
            "sample_weight",
        )


def as_returned_number(value: object) -> float:
    """Check what a user's metric function returned, and give it as a float. None becomes nan."""
    if value is None:
        return math.nan
    array = np.asarray(value)
    if array.ndim or array.dtype.kind not in "biuf":
        raise ValueError(
            f"metric must return a single number, but it returned a {type(value).__name__}."
        )
    return float(array)
