"""Recognise the frames of pandas, polars and Arrow, by their methods, and take them apart."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import Any

# This remembers its answers, since polars takes microseconds to say that a class lacks a name.
class_has: Callable[[type, str], bool] = functools.lru_cache(maxsize=1024)(hasattr)


def is_arrow_table(value: object) -> bool:
    return class_has(type(value), "itercolumns")


def _is_polars_frame(value: object) -> bool:
    return class_has(type(value), "iter_columns")


def is_frame(value: object) -> bool:
    return class_has(type(value), "iterrows") or _is_polars_frame(value) or is_arrow_table(value)


def column_names(value: Any) -> list[Any] | None:
    """Return the names of a frame's columns or a dict's keys, or None for any other container."""
    if isinstance(value, Mapping):
        return list(value)
    if not is_frame(value):
        return None
    return list(value.column_names if is_arrow_table(value) else value.columns)


def names_of_entries(value: Any) -> list[Any] | None:
    """Do as `column_names` does, also for the fields of a polars struct and for an xarray."""
    if type(getattr(value, "dtype", None)).__name__ == "Struct":
        return list(value.struct.fields)
    if class_has(type(value), "get_index") and value.ndim == 2:
        return list(value.get_index(value.dims[1]).tolist())
    return column_names(value)


def column_types(frame: Any) -> list[Any]:
    """Return the dtype of each of a frame's columns, without making the columns."""
    return list(frame.schema.types if is_arrow_table(frame) else getattr(frame, "dtypes", ()))


def columns_of(value: Any) -> list[tuple[Any, Any]] | None:
    """Return a (name, column) pair for each column of a frame or a dict, and otherwise None."""
    names = column_names(value)
    if names is None:
        return None
    if is_arrow_table(value):
        return list(zip(names, value.itercolumns(), strict=True))
    if _is_polars_frame(value):
        return list(zip(names, value.iter_columns(), strict=True))
    return list(value.items())
