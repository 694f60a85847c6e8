"""Categories with a declared order, such as low, mid and high. Their ranks can serve as scores."""

from __future__ import annotations

import itertools
from typing import Any, NamedTuple

import numpy as np

from .._errors import InputError
from .._types import Array
from .arrays import as_array
from .frames import column_types, is_frame
from .labels import describe
from .objects import NUMBER_TYPES

# Lists of categories as text, each from lowest to highest. Categories that are numbers have none.
Scales = frozenset[tuple[str, ...]]
NO_SCALES: Scales = frozenset()


class Ordered(NamedTuple):
    """A column of ordered categories.

    `categories` run from lowest to highest. `ranks` has each row's position among them, in a
    container that still marks missing rows.
    """

    categories: list[Any]
    ranks: Any

    @property
    def scales(self) -> Scales:
        if all(isinstance(category, NUMBER_TYPES) for category in self.categories):
            return NO_SCALES
        return frozenset([tuple(map(str, self.categories))])


def as_ranks(column: Any, name: str) -> tuple[Array, Scales]:
    """Convert a column of scores, in which ordered categories become their ranks, counted from 0.

    Categories that are numbers keep their values.
    """
    ordered = read_ordered(column)
    if ordered is None:
        return as_array(column, name), NO_SCALES
    if _numbers_fall(ordered.categories):
        raise InputError(
            f"{name} has the ordered categories {describe(ordered.categories)}, whose numbers do "
            "not ascend. To rank the rows by those numbers, pass plain numbers. To rank them in "
            "the declared order, pass the codes: .cat.codes in pandas, .to_physical() in polars.",
            name,
        )
    if not ordered.scales:
        return as_array(column, name), NO_SCALES
    # One dtype, whichever library held the column and however many categories it has.
    return as_array(ordered.ranks, name).astype(np.int64), ordered.scales


def common_scales(earlier: Scales, later: Scales) -> Scales:
    """Return the scales of two sets of rows together, or raise if their ranks do not compare."""
    if earlier and later and earlier != later:
        earlier_categories = min(earlier - later or earlier)
        later_categories = min(later - earlier or later)
        raise InputError(
            f"y_score has the ordered categories {describe(later_categories)}, but other rows "
            f"had {describe(earlier_categories)}. Give every part the same categories.",
            "y_score",
        )
    return earlier or later


def has_ordered_categories(value: Any) -> bool:
    """Whether a column, or any column of a frame, has ordered categories. Only types are read."""
    if is_frame(value):
        return any(map(_is_ordered_type, column_types(value)))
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


def read_ordered(column: Any) -> Ordered | None:
    """Read a pandas, polars or Arrow column, or return None if it declares no order."""
    dtype = _type_of(column)
    if not _is_ordered_type(dtype):
        return None
    if type(dtype).__name__ == "Enum":
        return Ordered(dtype.categories.to_list(), column.to_physical())

    # The array of a pandas Series or Index, or else the column itself.
    array = getattr(column, "array", column)
    if hasattr(array, "codes"):
        return Ordered(array.categories.tolist(), np.ma.masked_less(array.codes, 0))
    if hasattr(array, "__arrow_array__"):
        array = array.__arrow_array__()
    return _read_ordered_arrow(array)


def _read_ordered_arrow(column: Any) -> Ordered | None:
    if hasattr(column, "chunks"):
        # Each chunk has a dictionary of its own. If they differ, no one order is declared.
        dictionaries = {tuple(chunk.dictionary.to_pylist()) for chunk in column.chunks}
        if len(dictionaries) != 1:
            return None
        column = column.combine_chunks()
    return Ordered(column.dictionary.to_pylist(), column.indices)


def _numbers_fall(categories: list[Any]) -> bool:
    """Whether the categories are numbers, or text that spells numbers, and do not ascend."""
    try:
        numbers = [float(category) for category in categories]
    except (TypeError, ValueError):
        return False
    return any(later < earlier for earlier, later in itertools.pairwise(numbers))
