"""Columns that hold a vector in each row, such as a probability for each class."""

from __future__ import annotations

import importlib
from typing import Any, NamedTuple

import numpy as np

from .._types import Array
from .errors import refuse_first
from .frames import class_has

_POLARS_VECTORS = ("List", "Array")
_ARROW_VECTORS = ("list", "large_list", "fixed_size_list")

ADVICE_ON_UNEVEN_ROWS = (
    "If each row has the items or choices of one query, give each item a label of 0 or 1, and "
    "pass np.concatenate(rows) to grouped_counts, with the keys "
    "np.repeat(np.arange(len(rows)), [len(row) for row in rows]). For ndcg_score, pad the rows "
    "with a relevance of 0 and a score below all the others."
)


class Flattened(NamedTuple):
    """The entries of all the vectors, end to end in their library's column, and each one's size."""

    entries: Any
    lengths: Array


def is_vector(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, list | tuple)


def holds_vectors(objects: Array) -> bool:
    """Whether an array of objects is one column, with a list or an array in its first row."""
    if objects.size == 0 or objects.shape[1:] not in ((), (1,)):
        return False
    return is_vector(objects.flat[0])


def flatten_vectors(column: Any, name: str) -> Flattened | None:
    """Flatten a polars or Arrow column of vectors. Return None for any other column."""
    is_polars = type(getattr(column, "dtype", None)).__name__ in _POLARS_VECTORS
    is_arrow = class_has(type(column), "type") and str(column.type).startswith(_ARROW_VECTORS)
    if not (is_polars or is_arrow) or len(column) == 0:
        return None

    missing = np.asarray(column.is_null())
    if missing.any():
        refuse_first(missing, None, name, "Drop or fill the null entries first.")

    if is_arrow:
        compute = importlib.import_module("pyarrow.compute")
        lengths = np.asarray(compute.list_value_length(column))
        return Flattened(compute.list_flatten(column), lengths)
    if type(column.dtype).__name__ == "Array":
        return Flattened(column.explode(), np.full(len(column), column.dtype.size))
    return Flattened(column.explode(), column.list.len().to_numpy())


def common_length(lengths: Array, name: str) -> int:
    """Return the length that all the vectors have, or raise if they differ or are empty."""
    width = int(lengths[0])
    differs = lengths != width
    if differs.any():
        row = int(differs.argmax())
        raise ValueError(
            f"{name} has rows of different lengths: {width} at row 0, and {lengths[row]} at row "
            f"{row}. Each row needs a value for each class. {ADVICE_ON_UNEVEN_ROWS}"
        )
    if width == 0:
        raise ValueError(f"{name} holds empty lists. Each row needs a value for each class.")
    return width
