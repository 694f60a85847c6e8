"""Arrays of Python objects: which entries are missing, and a numeric dtype for numbers."""

from __future__ import annotations

import decimal
import numbers
from typing import Any, NoReturn

import numpy as np

from .._types import Array
from .errors import refuse_first

NUMBER_TYPES = (numbers.Real, decimal.Decimal, np.bool_)


def is_missing(value: object) -> bool:
    """Whether a Python object is None, NaN, NaT or pandas' NA, or is a tuple that holds one."""
    if isinstance(value, tuple):
        return any(map(is_missing, value))
    if value is None or type(value).__name__ == "NAType":
        return True
    # Only NaN and NaT differ from themselves. An array in a cell would answer with an array.
    differs: object = value != value
    return differs is True or differs is np.True_


def as_numbers_or_strings(objects: Array, name: str) -> Array:
    """Check that an object array is all strings or all numbers.

    Strings are returned as they are. Numbers get a dtype in which different values stay different.
    """
    values = objects.ravel().tolist()
    if not values:
        return objects.astype(np.float64)

    types = set(map(type, values))
    if all(issubclass(each, str) for each in types):
        return objects
    if not all(issubclass(each, NUMBER_TYPES) for each in types):
        _refuse_mixture(objects, values, name)

    if all(issubclass(each, numbers.Integral | np.bool_) for each in types):
        for dtype in (np.int64, np.uint64):
            limits = np.iinfo(dtype)
            if limits.min <= min(values) and max(values) <= limits.max:
                return objects.astype(dtype)
    return _as_distinct_floats(objects, values, name)


def _refuse_mixture(objects: Array, values: list[Any], name: str) -> NoReturn:
    """Raise for the first value that is missing, or is not of the same sort as the first row's."""
    if isinstance(values[0], bytes):
        raise TypeError(f"{name} holds bytes. Decode them to strings first.")
    expected = str if isinstance(values[0], str) else NUMBER_TYPES
    is_odd = [not isinstance(value, expected) or value != value for value in values]
    why = "Values must be all numbers or all strings, with none missing."
    refuse_first(np.reshape(is_odd, objects.shape), objects, name, why)


def _as_distinct_floats(objects: Array, values: list[Any], name: str) -> Array:
    """Convert numbers to float64, unless rounding would make a tie of two different ones."""
    try:
        floats = objects.astype(np.float64)
    except OverflowError as error:
        raise ValueError(
            f"{name} holds an integer too large for float64. Rank the values first."
        ) from error

    # NaN and infinity are left to a later check, whose message names the row.
    if np.isfinite(floats).all() and len(set(values)) > len(set(floats.ravel().tolist())):
        raise ValueError(
            f"{name} holds different numbers that are equal as float64. Rank or round them first."
        )
    return floats
