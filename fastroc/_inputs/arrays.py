"""Convert any container to a NumPy array, without a copy where possible.

Containers are recognised by their methods, so that no other library has to be imported.
"""

from __future__ import annotations

import sys
from typing import Any, NamedTuple, NoReturn, Protocol

import numpy as np

from .._types import Array
from .devices import from_dlpack, from_tensor
from .errors import refuse_first
from .frames import class_has, column_types, is_arrow_table
from .lazy import is_lazy
from .objects import as_numbers_or_strings, is_missing
from .plain_lists import as_plain_numbers
from .vectors import (
    ADVICE_ON_UNEVEN_ROWS,
    Flattened,
    common_length,
    flatten_vectors,
    holds_vectors,
    is_vector,
)

TWO_COLUMNS = (
    "For two columns of probabilities pass y_score[:, 1], "
    "and for logits y_score[:, 1] - y_score[:, 0]."
)

# The `dtype.isbuiltin` of types that another package defines, such as JAX's bfloat16 and float8.
# Their `dtype.kind` is arbitrary.
_THIRD_PARTY_DTYPE = 2

# From here on, float64 cannot hold every integer.
_FIRST_INEXACT_INTEGER = np.float64(2**53)


class Shaped(Protocol):
    """Anything with a shape: an array, a tensor or a sparse matrix."""

    @property
    def shape(self) -> tuple[int, ...]: ...


class _Converted(NamedTuple):
    """An array, the entries that its container marks as missing, and its word for those."""

    array: Array
    missing: Array | None = None
    missing_word: str = "null"


def is_tensor(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def is_sparse(value: object) -> bool:
    return class_has(type(value), "tocsr")


def refuse_sparse(name: str) -> NoReturn:
    raise TypeError(
        f"{name} is sparse, and only a matrix of multilabel indicators may be. "
        "Convert it with .toarray()."
    )


def is_matrix(value: Shaped) -> bool:
    """Whether there are several axes. A single column of shape (n, 1) does not count."""
    return len(value.shape) > 1 and tuple(value.shape[1:]) != (1,)


def library_of(array: Any) -> Any:
    """Return NumPy or torch, for code that uses only the functions that they share."""
    return sys.modules["torch"] if is_tensor(array) else np


def as_array(
    value: object, name: str, *, allow_scalar: bool = False, kinds: str = "biufU"
) -> Array:
    """Convert a container to an array of numbers or of strings.

    Null and masked entries are refused, but NaN is left for a later check. `allow_scalar` turns
    a single value into an array of one. `kinds` lists the values of `dtype.kind` to accept as
    they are. Strings may also come back as an array of objects. A column of vectors becomes a
    matrix.
    """
    if type(value) is np.ndarray:
        array = value
    else:
        array = _convert_refusing_missing(value, name)

    if array.ndim == 0:
        if not allow_scalar:
            raise ValueError(
                f"{name} must be an array or a list, but it is a single {type(value).__name__}."
            )
        array = array.reshape(1)

    dtype = array.dtype
    if dtype.isbuiltin == _THIRD_PARTY_DTYPE and np.can_cast(dtype, np.float32):
        return array.astype(np.float32)
    if dtype.kind in kinds:
        return array
    if dtype.kind in "OT":  # Python objects, or NumPy's StringDType.
        objects = array.astype(object, copy=False)
        if "O" in kinds:
            return objects
        if holds_vectors(objects):
            return as_array(_stack_vectors(objects, name), name, kinds=kinds)
        return as_numbers_or_strings(objects, name)
    if dtype.kind == "S":
        raise TypeError(f"{name} holds bytes. Decode them to strings first, with .astype(str).")
    raise ValueError(f"{name} has dtype {dtype}. Pass real numbers, or strings for labels.")


def as_column(value: object, name: str, kinds: str = "biufU") -> Array:
    """Convert as `as_array` does, to one value for each row. Shape (n, 1) becomes (n,)."""
    array = as_array(value, name, kinds=kinds)
    if array.ndim == 1:
        return array
    if array.shape[1:] == (1,):
        return array[:, 0]

    message = f"{name} has shape {array.shape}, but one value for each row is needed."
    if array.shape[1:] == (2,) and array.dtype.kind == "f":
        message += f" {TWO_COLUMNS}"
    raise ValueError(message)


def as_array_with_missing(value: object, name: str) -> tuple[Array, Array]:
    """Convert a container that may have NaN, None, null or masked entries.

    Returns the array, and a mask of those entries. What the array holds there is arbitrary.
    """
    converted = _convert(value, name)
    array = converted.array
    if array.dtype.kind == "O" and holds_vectors(array):
        return as_array_with_missing(_stack_vectors(array, name), name)
    if array.dtype.kind in "OT":
        array = array.astype(object)
        missing = np.asarray(np.frompyfunc(is_missing, 1, 1)(array), bool)
        # Fill the holes with a value that is present, so that the array is all of one type.
        array[missing] = 0 if missing.all() else array.flat[np.argmin(missing)]
    else:
        missing = array != array

    if converted.missing is not None:
        missing = missing | converted.missing
    return array, missing


def _convert_refusing_missing(value: object, name: str) -> Array:
    array, missing, missing_word = _convert(value, name)
    if missing is not None and missing.any():
        _refuse_missing(missing, missing_word, name)
    return array


def _refuse_missing(missing: Array, missing_word: str, name: str) -> NoReturn:
    why = f"Drop or fill the {missing_word} entries first."
    refuse_first(np.atleast_1d(missing), None, name, why)


def _convert(value: Any, name: str) -> _Converted:
    """Convert a container by the route that suits its library.

    NumPy's own conversion can lose a mask, or turn a null into a valid label. So each route asks
    the container itself which entries are missing.
    """
    container_type = type(value)
    if is_tensor(value):
        return _Converted(from_tensor(value, name))
    if isinstance(value, list | tuple):
        return _Converted(_convert_list(value, name))
    if is_sparse(value):
        refuse_sparse(name)
    if is_lazy(value):
        return _convert(value.compute(), name)
    if container_type.__module__.startswith("pyspark.sql."):
        raise TypeError(
            f"{name} is a Spark {container_type.__name__}. Pass the frame and the names of its "
            "columns to a function of fastroc.integrations.spark."
        )
    if is_arrow_table(value):
        return _convert_arrow_table(value, name)
    if class_has(container_type, "is_null"):
        return _convert_polars_or_arrow_column(value, name)
    if class_has(container_type, "isna"):
        return _convert_pandas(value, name)
    if hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray):
        return _Converted(from_dlpack(value, name))

    array = np.asanyarray(value)
    if isinstance(array, np.ma.MaskedArray):
        return _Converted(np.asarray(array), np.ma.getmaskarray(array), "masked")
    array = np.asarray(array)
    if array.ndim == 2:  # It may be a polars frame.
        _check_integers_survived(array, value, name)
    return _Converted(array)


def _convert_arrow_table(table: Any, name: str) -> _Converted:
    columns = [_convert(column, name) for column in table.itercolumns()]
    if any(column.array.ndim > 1 for column in columns):
        if len(columns) > 1:
            raise ValueError(f"{name} has a column of lists among others. Pass just that column.")
        return columns[0]

    matrix = np.column_stack([column.array for column in columns])
    _check_integers_survived(matrix, table, name)

    missing = np.zeros(matrix.shape, bool)
    for number, column in enumerate(columns):
        if column.missing is not None:
            missing[:, number] = column.missing
    return _Converted(matrix, missing)


def _convert_polars_or_arrow_column(column: Any, name: str) -> _Converted:
    vectors = flatten_vectors(column, name)
    if vectors is not None:
        return _convert_vectors(vectors, name)
    if class_has(type(column), "dictionary_decode"):
        # Arrow converts a dictionary of string views only as a chunked array.
        column = sys.modules["pyarrow"].chunked_array([column])

    # The count is a method in polars, and an attribute in Arrow.
    null_count = column.null_count
    if callable(null_count):
        null_count = null_count()
    missing = np.asarray(column.is_null()) if null_count else None

    polars_type = type(getattr(column, "dtype", None)).__name__
    if polars_type in ("String", "Categorical", "Enum", "Int64", "Float64", "Float32"):
        # `np.asarray` is slower, and would pad every string to the length of the longest.
        array = column.to_numpy()
    elif polars_type in ("Int128", "UInt128"):
        array = np.array(column.to_list(), object)
    else:
        array = np.asarray(column)
    return _Converted(array, missing)


def _convert_vectors(vectors: Flattened, name: str) -> _Converted:
    """Convert the entries of a polars or Arrow column of vectors, and give each vector a row."""
    width = common_length(vectors.lengths, name)
    entries, missing, _ = _convert(vectors.entries, name)
    shape = (len(vectors.lengths), width, *entries.shape[1:])
    if missing is not None:
        missing = missing.reshape(shape)
    return _Converted(entries.reshape(shape), missing)


def _stack_vectors(objects: Array, name: str) -> Array:
    """Convert a column of objects that are lists or arrays to a matrix."""
    column = objects.ravel()
    rows = column.tolist()
    is_single = np.array([not is_vector(row) for row in rows])
    if is_single.any():
        refuse_first(is_single, column, name, "Each row needs a value for each class.")
    common_length(np.fromiter(map(len, rows), np.intp, len(rows)), name)
    return _convert_list(rows, name)


def _convert_pandas(value: Any, name: str) -> _Converted:
    if isinstance(getattr(value, "dtype", None), np.dtype):
        # A column with a NumPy dtype has no mask: its NaN and None are in the array itself.
        return _Converted(np.asarray(value.to_numpy()))

    array = np.asarray(value)
    if array.ndim == 2:
        _check_integers_survived(array, value, name)
    if array.dtype.kind in "biuf":
        # Among numbers only NaN can stand for a null, and NumPy finds it far sooner than pandas.
        missing = array != array
    else:
        missing = np.asarray(value.isna())
    return _Converted(array, missing, "null or NaN")


def _check_integers_survived(matrix: Array, frame: Any, name: str) -> None:
    """Refuse a frame whose large integers became floats, since that can tie different ones."""
    if matrix.dtype.kind != "f":
        return
    for number, dtype in enumerate(column_types(frame)):
        was_integer = "int" in str(dtype).lower()
        if was_integer and (np.abs(matrix[:, number]) >= _FIRST_INEXACT_INTEGER).any():
            raise ValueError(
                f"{name} mixes floats with integers past 2**53, in column {number}. "
                "Rank that column first."
            )


def _convert_items(values: list[Any] | tuple[Any, ...], name: str) -> list[Array]:
    """Convert each item by itself. A missing entry is refused by its position in the whole list."""
    arrays = []
    for row, value in enumerate(values):
        converted = _convert(value, name)
        if converted.missing is not None and converted.missing.any():
            missing = np.zeros((row + 1, *converted.missing.shape), bool)
            missing[row] = converted.missing
            _refuse_missing(missing, converted.missing_word, name)
        arrays.append(converted.array)
    return arrays


def _convert_list(values: list[Any] | tuple[Any, ...], name: str) -> Array:
    """Convert a list or a tuple, to an array of objects wherever NumPy's choice would do harm."""
    plain_numbers = as_plain_numbers(values)
    if plain_numbers is not None:
        return plain_numbers

    types = set(map(type, values))
    if any(hasattr(each, "__dlpack__") for each in types - {np.ndarray}):
        # The items are tensors, masked arrays or the like, and need their own routes.
        values = _convert_items(values, name)
    elif any(issubclass(each, str | bytes) for each in types):
        # NumPy would pad every string to the length of the longest.
        return np.fromiter(values, object, len(values))
    elif types <= {list, tuple} and values and values[0] and isinstance(values[0][0], str):
        # The same goes for rows of strings.
        return np.array(values, object)

    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(
            f"{name} has rows of different lengths. {ADVICE_ON_UNEVEN_ROWS} If they are batches "
            "of one data set, concatenate them into one array."
        ) from error

    # NumPy makes text of a NaN among strings, and rounds large integers among floats.
    may_be_rounded = array.dtype == np.float64 and (np.abs(array) >= _FIRST_INEXACT_INTEGER).any()
    if array.dtype.kind == "U" or may_be_rounded:
        return np.array(values, object)
    return array
