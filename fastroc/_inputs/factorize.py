"""Get an integer code for each row of a column, from the library that holds the column.

Each library's function returns None for a column that is better converted row by row.
"""

from __future__ import annotations

import importlib
import itertools
import operator
import sys
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .. import _tuning
from .._threads import even_slices, run_tasks, threads_for
from .._types import Array


class Factors(NamedTuple):
    """A column's codes, and the means to find what they stand for.

    Attributes
    ----------
    codes
        An integer for each row. Rows with the same code have the same value.
    values_at
        Takes row numbers, and gives those rows' values in the library's own container.
    argsort
        Takes such a container, and gives the order that sorts it.
    strings
        The string of each code, if that is at hand and every code occurs.
    """

    codes: Array
    values_at: Callable[[Array], Any]
    argsort: Callable[[Any], Any] = operator.methodcaller("argsort")
    strings: Array | None = None


def factorizer_for(column: object) -> Callable[[Any], Factors | None] | None:
    """Return the function for the library that defines this column's class, or a base of it."""
    if isinstance(column, list | tuple):
        return _factorize_list
    for column_class in type(column).__mro__:
        library = column_class.__module__.partition(".")[0]
        if library in _FACTORIZERS:
            return _FACTORIZERS[library]
    return None


def _binary_codes(column: Any, equal: Callable[[Any, Any], Any]) -> Array | None:
    """Return codes for a column of at most two values, or None if it has more.

    This takes two comparisons, `equal(column, value)`: several times quicker than hashing each row.
    """
    head = np.asarray(column[: _tuning.HEAD_ROWS], object)
    if len(set(head.tolist())) > 2:
        return None

    threads = threads_for(len(column))
    parts = even_slices(len(column), threads)

    def rows_equal_to(value: object) -> Array:
        def compare(rows: slice) -> Array:
            return np.asarray(equal(column[rows], value))

        return np.concatenate(run_tasks(compare, parts, threads))

    differs = ~rows_equal_to(column[0])
    if differs.any():
        second_value = column[int(differs.argmax())]
        if not np.array_equal(differs, rows_equal_to(second_value)):
            return None
    return differs.view(np.uint8)


def _factorize_list(column: list[Any] | tuple[Any, ...]) -> Factors | None:
    """Number a list's strings as they first occur. More than 256 raise ValueError."""
    if len(column) < _tuning.CODED_TEXT_ROWS or type(column[0]) is not str:
        return None
    # Looking up a string for the first time gives it the next code.
    code_of: dict[Any, int] = defaultdict(itertools.count().__next__)
    codes = np.frombuffer(bytes(map(code_of.__getitem__, column)), np.uint8)
    if any(type(value) is not str for value in code_of):
        return None
    distinct = np.fromiter(code_of, object)
    return Factors(codes, lambda rows: distinct[codes[rows]], strings=distinct)


def _factorize_pandas(column: Any) -> Factors | None:
    pandas = sys.modules["pandas"]
    if isinstance(column, pandas.Series | pandas.CategoricalIndex):
        array = column.array
    else:
        array = column
    if not isinstance(array, pandas.api.extensions.ExtensionArray):
        return None

    if isinstance(array, pandas.Categorical):
        return Factors(array.codes, lambda rows: array.categories.take(array.codes[rows]))
    is_text = array.dtype.name in ("object", "str", "string")
    if is_text and len(array) < _tuning.LIBRARY_TEXT_ROWS:
        return _factorize_list(np.asarray(array).tolist())
    if isinstance(array, pandas.arrays.ArrowExtensionArray):
        factors = _factorize_arrow(array.__arrow_array__())
        if factors is not None:
            return factors
    if is_text:
        return _factorize_objects(np.asarray(array), pandas.factorize)
    if array.dtype.kind == "O" or getattr(array.dtype, "tz", None):
        # NumPy would make a Python object of every period, interval or time with a zone.
        codes, _ = array.factorize()
        return Factors(codes, array.take)
    return None


def _factorize_objects(
    objects: Array, factorize_integers: Callable[[Array], tuple[Array, Array]]
) -> Factors | None:
    """Factorize Python objects without hashing them: pandas 2 hashes a string only up to a NUL."""
    # Rows often share a few objects, and their addresses then tell them apart.
    addresses = np.frombuffer(objects.tobytes(), np.uintp)
    if len(np.unique(addresses[: _tuning.HEAD_ROWS])) <= _tuning.FEW_CODES:
        address_codes, _ = factorize_integers(addresses)
        return Factors(address_codes, objects.take)

    def equal(rows: Array, value: object) -> Array:
        # In an array of its own, a tuple is compared as one value and is not broadcast.
        return rows == np.fromiter([value], object)

    codes = _binary_codes(objects, equal)
    if codes is None:
        return None
    return Factors(codes, objects.take)


def _factorize_polars(column: Any) -> Factors | None:
    polars = sys.modules["polars"]
    if not isinstance(column, polars.Series) or column.null_count():
        return None

    if column.dtype in (polars.Categorical, polars.Enum):
        codes = column.to_physical().to_numpy()
    elif column.dtype == polars.String:
        if len(column) < _tuning.LIBRARY_TEXT_ROWS:
            return _factorize_list(column.to_list())
        codes = _binary_codes(column, operator.eq)
        if codes is None:
            codes = column.cast(polars.Enum(column.unique())).to_physical().to_numpy()
    else:
        return None

    def values_at(rows: Array) -> Any:
        return column.gather(rows).cast(polars.String)

    return Factors(codes, values_at, polars.Series.arg_sort)


def _factorize_arrow(column: Any) -> Factors | None:
    arrow = sys.modules["pyarrow"]
    if not isinstance(column, arrow.Array | arrow.ChunkedArray) or column.null_count:
        return None
    if not str(column.type).startswith(("dictionary", "string", "large_string")):
        return None
    compute = importlib.import_module("pyarrow.compute")

    if str(column.type) == "string_view":
        # Arrow can neither take from string views nor sort them.
        column = column.cast(arrow.large_string())
    elif str(column.type).startswith("dictionary<values=string_view"):
        column = column.cast(arrow.dictionary(column.type.index_type, arrow.large_string()))

    def strings_at(rows: Array) -> Any:
        return arrow.array([column[row].as_py() for row in rows.tolist()])

    if str(column.type).endswith("string"):
        codes = _binary_codes(column, compute.equal)
        if codes is not None:
            return Factors(codes, strings_at)

    encoded = column.dictionary_encode()
    if isinstance(encoded, arrow.ChunkedArray):
        # Combining gives all chunks one dictionary. A single chunk is spared the copy.
        encoded = encoded.chunk(0) if encoded.num_chunks == 1 else encoded.combine_chunks()
    indices = encoded.indices.to_numpy()

    def values_at(rows: Array) -> Any:
        return encoded.dictionary.take(indices[rows])

    return Factors(indices, values_at, compute.sort_indices)


_FACTORIZERS = {
    "pandas": _factorize_pandas,
    "polars": _factorize_polars,
    "pyarrow": _factorize_arrow,
}
