"""Text and categories in pandas, polars and Arrow, read through the container's own codes."""

import functools
import importlib
import operator
import sys
from collections.abc import Callable, Sized
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .. import _tuning
from .._threads import even_slices, run_tasks, threads_for
from .._types import Array


@dataclass(frozen=True, eq=False)
class Coded:
    """The array `values[codes]`, left unbuilt.

    If it `is_tidy`, the values ascend, all occur, and no caller holds the codes. Otherwise none of that need be so.
    """

    codes: Array
    values: Array
    is_tidy: bool = False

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
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(name)
        return getattr(np.asarray(self), name)

    def __eq__(self, label: object) -> Array:  # type: ignore[override]
        if not isinstance(label, str):
            return np.asarray(self) == np.asarray(label)
        matches = np.flatnonzero(self.values == label).tolist()
        if len(matches) > _tuning.FEW_CODES:
            return (self.values == label).take(self.codes)
        return functools.reduce(operator.or_, (self.codes == code for code in matches or [len(self.values)]))

    def __ne__(self, label: object) -> Array:  # type: ignore[override]
        return ~(self == label)

    def ravel(self) -> "Coded":
        return self if self.ndim == 1 else Coded(self.codes.ravel(), self.values)

    def used(self) -> Array:
        """The codes that occur, ascending."""
        return np.arange(len(self.values)) if self.is_tidy else _rows_by_code(self.codes, len(self.values))[0]


def _rows_by_code(codes: Array, span: int) -> tuple[Array, Array]:
    """The codes that occur, all being below `span`, and a row that has each."""
    if span <= _tuning.FEW_CODES:
        head = codes[: _tuning.HEAD_ROWS]
        rows = np.array([((head if code in head else codes) == code).argmax() for code in range(span)])
    else:
        rows = np.zeros(span, np.min_scalar_type(len(codes)))
        rows[codes] = np.arange(len(codes), dtype=rows.dtype)
    used = np.flatnonzero(codes[rows] == np.arange(span)) if len(codes) else rows[:0]
    return used, rows[used]


def columns_of(frame: Any) -> list[tuple[Any, Any]] | None:
    """A frame's columns with their names, or None if this is no frame."""
    if hasattr(type(frame), "itercolumns"):
        return list(zip(frame.column_names, frame.itercolumns(), strict=True))
    if hasattr(type(frame), "iter_columns"):
        return [(column.name, column) for column in frame.iter_columns()]
    return list(frame.items()) if hasattr(type(frame), "iterrows") else None


class _Factors(NamedTuple):
    """A code for every row, the values of given rows in the library's own container, and the argsort of that."""

    codes: Array
    values_at: Callable[[Array], Any]
    argsort: Callable[[Any], Any] = operator.methodcaller("argsort")


def _two_codes(column: Any, equal: Callable[[Any, Any], Any]) -> Array | None:
    """Codes for a column of at most two values, by two comparisons: several times quicker than hashing every row."""
    if len(set(np.asarray(column[: _tuning.HEAD_ROWS], object).tolist())) > 2:
        return None
    threads = threads_for(len(column))

    def equals(value: object) -> Array:
        parts = even_slices(len(column), threads)
        return np.concatenate(run_tasks(lambda rows: np.asarray(equal(column[rows], value)), parts, threads))

    others = ~equals(column[0])
    is_binary = not others.any() or np.array_equal(others, equals(column[int(others.argmax())]))
    return others.view(np.uint8) if is_binary else None


def _of_pandas(column: Any) -> _Factors | None:
    pandas = sys.modules["pandas"]
    array = column.array if isinstance(column, pandas.Series | pandas.CategoricalIndex) else column
    if isinstance(array, pandas.Categorical):
        return _Factors(array.codes, lambda rows: array.categories.take(array.codes[rows]))
    if isinstance(array, pandas.arrays.ArrowExtensionArray) and (factors := _of_arrow(array.__arrow_array__())):
        return factors
    if not isinstance(array, pandas.api.extensions.ExtensionArray):
        return None
    if array.dtype.name in ("object", "str", "string"):
        return _of_objects(np.asarray(array), pandas.factorize)
    is_boxed = array.dtype.kind == "O" or getattr(array.dtype, "tz", None)  # Periods, intervals and zoned times.
    return _Factors(array.factorize()[0], array.take) if is_boxed else None


def _of_objects(objects: Array, factorize: Callable[[Array], tuple[Array, Array]]) -> _Factors | None:
    """Rows often share a few objects. The strings themselves are not for pandas 2 to hash: it stops at a NUL."""
    addresses = np.frombuffer(objects.tobytes(), np.uintp)
    if len(np.unique(addresses[: _tuning.HEAD_ROWS])) <= _tuning.FEW_CODES:
        return _Factors(factorize(addresses)[0], objects.take)
    codes = _two_codes(objects, lambda some, value: some == np.fromiter([value], object))
    return None if codes is None else _Factors(codes, objects.take)


def _of_polars(column: Any) -> _Factors | None:
    polars = sys.modules["polars"]
    if not isinstance(column, polars.Series) or column.null_count():
        return None
    if column.dtype in (polars.Categorical, polars.Enum):
        codes = column.to_physical().to_numpy()
    elif column.dtype != polars.String:
        return None
    elif (codes := _two_codes(column, operator.eq)) is None:
        codes = column.cast(polars.Enum(column.unique())).to_physical().to_numpy()
    return _Factors(codes, lambda rows: column.gather(rows).cast(polars.String), polars.Series.arg_sort)


def _of_arrow(column: Any) -> _Factors | None:
    arrow = sys.modules["pyarrow"]
    if not isinstance(column, arrow.Array | arrow.ChunkedArray) or column.null_count:
        return None
    if not str(column.type).startswith(("dictionary", "string", "large_string")):
        return None
    if str(column.type) == "string_view":  # Arrow can neither take from these nor sort them.
        column = column.cast(arrow.large_string())
    compute = importlib.import_module("pyarrow.compute")
    if str(column.type).endswith("string") and (codes := _two_codes(column, compute.equal)) is not None:
        return _Factors(codes, lambda rows: arrow.array([column[row].as_py() for row in rows.tolist()]))
    coded = column.dictionary_encode()
    if isinstance(coded, arrow.ChunkedArray):
        coded = coded.chunk(0) if coded.num_chunks == 1 else coded.combine_chunks()
    indices = coded.indices.to_numpy()
    return _Factors(indices, lambda rows: coded.dictionary.take(indices[rows]), compute.sort_indices)


_READERS = {"pandas": _of_pandas, "polars": _of_polars, "pyarrow": _of_arrow}


def _ascends(values: Array) -> bool:
    return bool((values[:-1] < values[1:]).all())


def as_coded(column: Any, convert: Callable[[Any], Array]) -> Coded | None:
    """A column by its codes, with only its distinct values converted.

    None if it has no codes, or has a bad value. Converting the whole column then finds that value's first row.
    """
    if isinstance(column, Coded):
        return column
    if isinstance(dtype := getattr(column, "dtype", None), np.dtype) and dtype.kind != "O":
        return None
    homes = (kind.__module__.partition(".")[0] for kind in type(column).__mro__)
    if not (reader := next((_READERS[home] for home in homes if home in _READERS), None)):
        return None
    if getattr(column, "shape", ())[1:] == (1,) and (columns := columns_of(column)):
        column = columns[0][1]
    try:
        factors = reader(column) if isinstance(column, Sized) and len(column) else None
        return None if factors is None else _coded(factors, convert)
    except (TypeError, ValueError, NotImplementedError):
        return None


def _coded(factors: _Factors, convert: Callable[[Any], Array]) -> Coded | None:
    codes = factors.codes
    if codes.dtype.kind == "i" and codes.min() < 0:
        return None
    if (span := int(codes.max()) + 1) > 4 * len(codes):  # A few rows of a column with very many categories.
        codes = np.unique(codes, return_inverse=True)[1]
        span = int(codes.max()) + 1
    used, rows = _rows_by_code(codes, span)
    is_many = len(used) > _tuning.FEW_CODES  # Then the library sorts them, which is quicker than Python does.
    if is_many and not _ascends(convert(factors.values_at(rows[: _tuning.HEAD_ROWS]))):
        order = np.asarray(factors.argsort(factors.values_at(rows)))
        used, rows = used[order], rows[order]
    values = convert(factors.values_at(rows))
    is_tidy = is_many and _ascends(values)
    places = np.zeros(span, np.int64)
    places[used] = np.arange(len(used))
    return Coded(places.take(codes), values, True) if is_tidy else Coded(codes, values[places])
