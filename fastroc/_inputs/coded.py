"""Text and categories in pandas, polars and Arrow, read through the container's own codes."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _tuning
from .._types import Array


@dataclass(frozen=True, eq=False)
class Coded:
    """The array `values[codes]`, left unbuilt. Values are in no order, and some may repeat or go unused."""

    codes: Array
    values: Array

    @property
    def shape(self) -> tuple[int, ...]:
        return self.codes.shape

    @property
    def ndim(self) -> int:
        return self.codes.ndim

    @property
    def size(self) -> int:
        return self.codes.size

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.values.dtype

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, index: Any) -> Any:
        codes = self.codes[index]
        return Coded(codes, self.values) if codes.ndim else self.values[codes]

    def __array__(self, dtype: None = None, copy: None = None) -> Array:
        return self.values.take(self.codes)

    def __getattr__(self, name: str) -> Any:
        """Whatever else an array can do, the built one does."""
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(np.asarray(self), name)

    def __eq__(self, label: object) -> Array:  # type: ignore[override]
        matches = self.values == label
        return self.codes == int(matches.argmax()) if matches.sum() == 1 else matches.take(self.codes)

    def __ne__(self, label: object) -> Array:  # type: ignore[override]
        return ~(self == label)

    def ravel(self) -> "Coded":
        return Coded(self.codes.ravel(), self.values)

    def used(self) -> Array:
        """The codes that occur, ascending."""
        if len(self.values) <= _tuning.FEW_CODES:
            return np.flatnonzero([(self.codes == code).any() for code in range(len(self.values))])
        occurs = np.zeros(len(self.values), bool)
        occurs[self.codes] = True
        return np.flatnonzero(occurs)


def _library(value: object) -> str:
    return next((name for name in ("pandas", "polars", "pyarrow") if _is_from(value, name)), "")


def _is_from(value: object, library: str) -> bool:
    return any(kind.__module__.partition(".")[0] == library for kind in type(value).__mro__)


def columns_of(frame: Any) -> list[tuple[Any, Any]] | None:
    """A frame's columns with their names, or None if this is no frame."""
    if hasattr(type(frame), "itercolumns"):
        return list(zip(frame.column_names, frame.itercolumns(), strict=True))
    if hasattr(type(frame), "iter_columns"):
        return [(column.name, column) for column in frame.iter_columns()]
    return list(frame.items()) if hasattr(type(frame), "iterrows") else None


# Each gives a code for every row, and a function from row numbers to those rows' values. None leaves it to NumPy.
_Factors = tuple[Array, Callable[[Array], Any]] | None


def _of_pandas(column: Any) -> _Factors:
    pandas, array = sys.modules["pandas"], getattr(column, "array", None) if hasattr(column, "name") else column
    if not isinstance(array, pandas.api.extensions.ExtensionArray):
        return None
    if isinstance(array, pandas.Categorical):
        return array.codes, array.take
    if array.dtype.kind not in "OU" and not getattr(array.dtype, "tz", None):
        return None
    try:
        return array.factorize()[0], array.take
    except (TypeError, NotImplementedError):  # Lists, and other values without a hash.
        return None


def _of_polars(column: Any) -> _Factors:
    polars = sys.modules["polars"]
    if not isinstance(column, polars.Series) or column.null_count():
        return None
    if column.dtype == polars.String:
        return column.cast(polars.Enum(column.unique())).to_physical().to_numpy(), column.gather
    is_coded = column.dtype in (polars.Categorical, polars.Enum)
    return (column.to_physical().to_numpy(), lambda rows: column.gather(rows).cast(polars.String)) if is_coded else None


def _of_arrow(column: Any) -> _Factors:
    arrow = sys.modules["pyarrow"]
    if not isinstance(column, arrow.Array | arrow.ChunkedArray) or column.null_count:
        return None
    if not str(column.type).startswith(("dictionary", "string", "large_string")):
        return None
    coded = column.dictionary_encode()
    if isinstance(coded, arrow.ChunkedArray):
        coded = coded.chunk(0) if coded.num_chunks == 1 else coded.combine_chunks()
    codes = coded.indices.to_numpy()
    return codes, lambda rows: np.asarray(coded.dictionary)[codes[rows]]


_READERS = {"pandas": _of_pandas, "polars": _of_polars, "pyarrow": _of_arrow}


def _a_row_of_each(codes: Array, span: int) -> Array:
    """For each code below `span`, a row that has it, or else row 0."""
    if span <= _tuning.FEW_CODES:
        return np.array([(codes == code).argmax() for code in range(span)])
    rows = np.zeros(span, np.intp)
    rows[codes] = np.arange(len(codes))
    return rows


def as_coded(column: object, convert: Callable[[Any], Array]) -> Coded | None:
    """A column by its codes, with only its distinct values converted.

    None if it has no codes, or has a bad value. Converting the whole column then finds that value's first row.
    """
    if type(column) in (np.ndarray, list) or not (reader := _READERS.get(_library(column))):
        return None
    if (columns := columns_of(column)) and len(columns) == 1:
        column = columns[0][1]
    if (factors := reader(column)) is None:
        return None
    codes, values_at = factors
    if not len(codes) or codes.min() < 0:
        return None
    if (span := int(codes.max()) + 1) > len(codes):  # A few rows of a column with very many categories.
        codes = np.unique(codes, return_inverse=True)[1]
        span = int(codes.max()) + 1
    try:
        return Coded(codes, convert(values_at(_a_row_of_each(codes, span))))
    except ValueError:
        return None
