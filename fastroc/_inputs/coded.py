"""Columns of text or categories, held as an integer code for each row and a table of values.

Converting every row to a Python string would take longer than the metric itself. So only the
distinct values are converted, and the rows are compared by their codes.
"""

from __future__ import annotations

from collections.abc import Callable, Sized
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _tuning
from .._native import kernels
from .._native.dtypes import contiguous
from .._types import Array
from .factorize import Factors, factorizer_for
from .frames import columns_of


@dataclass(frozen=True, eq=False)
class Coded:
    """Behaves as the array `values[codes]`, but builds it only if it has to.

    In general `values` may be in any order, repeat, or not occur, unless `all_occur`. If
    `is_encoded` too, they are what `labels.encode` returns: they ascend, and `codes` is our own.
    """

    codes: Array
    values: Array
    all_occur: bool = False
    is_encoded: bool = False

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
        if codes.ndim == 0:
            return self.values[codes]
        return Coded(codes, self.values)

    def __array__(self, dtype: None = None, copy: None = None) -> Array:
        return self.values.take(self.codes)

    def __getattr__(self, name: str) -> Any:
        """Build the array for any other attribute that arrays have."""
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(name)
        return getattr(np.asarray(self), name)

    def __eq__(self, label: object) -> Array:  # type: ignore[override]
        if not isinstance(label, str):
            return np.asarray(self) == np.asarray(label)

        is_match = self.values == label
        matching_codes = np.flatnonzero(is_match).tolist()
        if not matching_codes:
            return np.zeros(self.shape, bool)
        if len(matching_codes) > _tuning.FEW_CODES:
            return is_match.take(self.codes)
        # A few comparisons are quicker than a look-up for each row.
        equal = self.codes == matching_codes[0]
        for code in matching_codes[1:]:
            equal |= self.codes == code
        return equal

    def __ne__(self, label: object) -> Array:  # type: ignore[override]
        return ~(self == label)

    def ravel(self) -> Coded:
        if self.ndim == 1:
            return self
        return Coded(self.codes.ravel(), self.values)

    def used_codes(self) -> Array:
        """Return the codes that occur, ascending."""
        if self.all_occur:
            return np.arange(len(self.values))
        used, _ = _find_used_codes(self.codes, len(self.values))
        return used


def as_coded(column: Any, convert: Callable[[Any], Array]) -> Coded | None:
    """Read a pandas, polars or Arrow column by its codes, calling `convert` on its distinct values.

    Returns None if the column has no codes, or has a bad value. The caller then converts every
    row, and so finds the first bad one for its message.
    """
    if isinstance(column, Coded):
        return column
    dtype = getattr(column, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return None
    factorize = factorizer_for(column)
    if factorize is None:
        return None

    # A frame of one column counts as that column.
    if getattr(column, "shape", ())[1:] == (1,):
        named_columns = columns_of(column)
        if named_columns:
            _, column = named_columns[0]

    try:
        if not isinstance(column, Sized) or len(column) == 0:
            return None
        factors = factorize(column)
        if factors is None:
            return None
        return _from_factors(factors, convert)
    except (TypeError, ValueError, NotImplementedError):
        return None


def coded_text(text: Array) -> Coded | None:
    """Code NumPy's fixed-width text, unless it has many distinct values or very few rows."""
    if text.ndim != 1 or len(text) < _tuning.CODED_TEXT_ROWS or text.itemsize == 0:
        return None
    characters = contiguous(text).view(np.uint32).reshape(len(text), -1)
    codes = np.empty(len(text), np.uint8)
    first_rows = np.empty(256, np.int64)
    n_values = kernels.text.code_rows(characters, codes, first_rows)
    if n_values < 0:
        return None
    return Coded(codes, text[first_rows[:n_values]], all_occur=True)


def _from_factors(factors: Factors, convert: Callable[[Any], Array]) -> Coded | None:
    """Convert the value of each code that occurs. Returns None if any row is missing."""
    codes = factors.codes
    if factors.strings is not None:
        return Coded(codes, factors.strings, all_occur=True)
    if codes.dtype.kind == "i" and codes.min() < 0:  # pandas gives a missing value the code -1.
        return None

    n_codes = int(codes.max()) + 1
    if n_codes > 4 * len(codes):
        # These are a few rows of a column with very many categories. Renumber the codes, so that
        # the tables below stay small.
        _, codes = np.unique(codes, return_inverse=True)
        n_codes = int(codes.max()) + 1
    used, example_rows = _find_used_codes(codes, n_codes)

    # Many values are sorted by their own library, which is quicker at it than Python.
    are_many = len(used) > _tuning.FEW_CODES
    if are_many:
        first_values = convert(factors.values_at(example_rows[: _tuning.HEAD_ROWS]))
        if not _ascends(first_values):
            order = np.asarray(factors.argsort(factors.values_at(example_rows)))
            used = used[order]
            example_rows = example_rows[order]

    values = convert(factors.values_at(example_rows))
    if values.ndim > 1:
        # Each row holds a vector, and not one value.
        return None
    position_of_code = np.zeros(n_codes, np.int64)
    position_of_code[used] = np.arange(len(used))
    # The library's order may differ from Python's, so it is checked.
    if are_many and _ascends(values):
        return Coded(position_of_code.take(codes), values, all_occur=True, is_encoded=True)
    return Coded(codes, values[position_of_code])


def _find_used_codes(codes: Array, n_codes: int) -> tuple[Array, Array]:
    """Return which of the codes below `n_codes` occur, ascending, and a row that has each."""
    if n_codes <= _tuning.FEW_CODES:
        # Search for each code. Most turn up in the first rows.
        head = codes[: _tuning.HEAD_ROWS]
        rows = np.zeros(n_codes, np.intp)
        for code in range(n_codes):
            searched = head if code in head else codes
            rows[code] = (searched == code).argmax()
    else:
        # Write each row's number at its code.
        rows = np.zeros(n_codes, np.min_scalar_type(len(codes)))
        rows[codes] = np.arange(len(codes), dtype=rows.dtype)

    if len(codes) == 0:
        return rows[:0], rows[:0]
    # A code that does not occur was left pointing at row 0, which holds some other code.
    used = np.flatnonzero(codes[rows] == np.arange(n_codes))
    return used, rows[used]


def _ascends(values: Array) -> bool:
    return bool((values[:-1] < values[1:]).all())
