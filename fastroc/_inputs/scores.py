"""Convert scores. They are numbers, or categories with a declared order such as low, mid, high."""

from __future__ import annotations

import itertools
from typing import Any, NamedTuple

import numpy as np

from .._types import Array
from .._warnings import warn
from .arrays import as_array
from .coded import columns_of
from .labels import describe
from .lazy import PLAIN_TYPES
from .objects import NUMBER_TYPES

# The lists of categories, each from lowest to highest, whose ranks served as scores.
Scales = frozenset[tuple[Any, ...]]
NO_SCALES: Scales = frozenset()


class _Ordered(NamedTuple):
    """A column of ordered categories.

    `categories` run from lowest to highest. `ranks` has each row's position among them, in a
    container that still marks missing rows.
    """

    categories: list[Any]
    ranks: Any


def as_scores(value: object, name: str, *, allow_scalar: bool = False) -> Array:
    """Convert as `as_array` does, but turn ordered categories into their ranks, counted from 0.

    Categories that are numbers keep their values.
    """
    if not _has_ordered_categories(value):
        return as_array(value, name, allow_scalar=allow_scalar)

    named_columns = columns_of(value)
    if named_columns is None:
        return _column_as_scores(value, name)
    columns = [_column_as_scores(column, f"{name}[{title!r}]") for title, column in named_columns]
    return np.column_stack(columns)


def scales_of(value: object) -> Scales:
    """Return the lists of categories that `as_scores` turns into ranks. Numbers have none."""
    if not _has_ordered_categories(value):
        return NO_SCALES
    return frozenset(
        tuple(ordered.categories)
        for ordered in _ordered_columns(value)
        if not _are_numbers(ordered.categories)
    )


def common_scales(earlier: Scales, later: Scales) -> Scales:
    """Return the scales of two sets of rows together, or raise if their ranks do not compare."""
    if earlier and later and earlier != later:
        earlier_categories = next(iter(earlier - later or earlier))
        later_categories = next(iter(later - earlier or later))
        raise ValueError(
            f"y_score has the ordered categories {describe(later_categories)}, but earlier rows "
            f"had {describe(earlier_categories)}. Give every batch the same categories."
        )
    return earlier or later


def warn_if_categories_disagree(value: object, name: str) -> None:
    """Issue the warning of `doubt_about_categories`, if there is one."""
    doubt = doubt_about_categories(value, name)
    if doubt:
        warn(doubt, UserWarning)


def doubt_about_categories(value: object, name: str) -> str | None:
    """Return a warning if the declared order of some categories contradicts their numbers."""
    if not _has_ordered_categories(value):
        return None

    for ordered in _ordered_columns(value):
        if not _numbers_fall(ordered.categories):
            continue
        if _are_numbers(ordered.categories):
            followed = "by their numbers"
        else:
            followed = "in the declared order"
        return (
            f"{name} has the ordered categories {describe(ordered.categories)}, whose numbers do "
            f"not ascend. The rows were ranked {followed}. To choose, pass plain numbers, or the "
            "categories' codes: .cat.codes in pandas, .to_physical() in polars."
        )
    return None


def _has_ordered_categories(value: Any) -> bool:
    """Whether a column, or any column of a frame, has ordered categories. Only types are read."""
    container_type = type(value)
    if container_type in PLAIN_TYPES:
        return False
    if hasattr(container_type, "itercolumns"):  # An Arrow table.
        return any(map(_is_ordered_type, value.schema.types))
    if hasattr(container_type, "iterrows") or hasattr(container_type, "iter_columns"):
        return any(map(_is_ordered_type, value.dtypes))
    return _is_ordered_type(_type_of(value))


def _type_of(column: object) -> Any:
    """Return a column's `dtype`, or for Arrow its `type`."""
    dtype = getattr(column, "dtype", None)
    if dtype is None:
        return getattr(column, "type", None)
    return dtype


def _is_ordered_type(dtype: object) -> bool:
    """Whether this is polars' Enum, or an ordered type of pandas or Arrow."""
    dtype = getattr(dtype, "pyarrow_dtype", dtype)
    return type(dtype).__name__ == "Enum" or getattr(dtype, "ordered", None) is True


def _column_as_scores(column: Any, name: str) -> Array:
    ordered = _read_ordered(column)
    if ordered is None or _are_numbers(ordered.categories):
        return as_array(column, name)
    # One dtype, whichever library held the column and however many categories it has.
    return as_array(ordered.ranks, name).astype(np.int64)


def _ordered_columns(value: object) -> list[_Ordered]:
    """Read a column, or those columns of a frame that declare an order."""
    named_columns = columns_of(value) or [(None, value)]
    read = [_read_ordered(column) for _, column in named_columns]
    return [ordered for ordered in read if ordered is not None]


def _read_ordered(column: Any) -> _Ordered | None:
    """Read a pandas, polars or Arrow column, or return None if it declares no order."""
    dtype = _type_of(column)
    if not _is_ordered_type(dtype):
        return None
    if type(dtype).__name__ == "Enum":
        return _Ordered(dtype.categories.to_list(), column.to_physical())

    # The array of a pandas Series or Index, or else the column itself.
    array = getattr(column, "array", column)
    if hasattr(array, "codes"):
        return _Ordered(array.categories.tolist(), np.ma.masked_less(array.codes, 0))
    if hasattr(array, "__arrow_array__"):
        array = array.__arrow_array__()
    return _read_ordered_arrow(array)


def _read_ordered_arrow(column: Any) -> _Ordered | None:
    if hasattr(column, "chunks"):
        # Each chunk has a dictionary of its own. If they differ, no one order is declared.
        dictionaries = {tuple(chunk.dictionary.to_pylist()) for chunk in column.chunks}
        if len(dictionaries) != 1:
            return None
        column = column.combine_chunks()
    return _Ordered(column.dictionary.to_pylist(), column.indices)


def _are_numbers(categories: list[Any]) -> bool:
    return all(isinstance(category, NUMBER_TYPES) for category in categories)


def _numbers_fall(categories: list[Any]) -> bool:
    """Whether the categories are numbers, or text that spells numbers, and do not ascend."""
    try:
        numbers = [float(category) for category in categories]
    except (TypeError, ValueError):
        return False
    return any(later < earlier for earlier, later in itertools.pairwise(numbers))
