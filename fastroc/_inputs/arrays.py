"""Other libraries' containers as NumPy arrays, without a copy where possible and without importing the library."""

import contextlib
import decimal
import numbers
import sys
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any, NoReturn, Protocol

import numpy as np

from .._types import Array
from .devices import from_dlpack, from_tensor
from .lazy import is_lazy

_FOREIGN = 2  # The `isbuiltin` of bfloat16, float8 and the like, as JAX hands them over. Their `kind` is arbitrary.
NUMBERS = (numbers.Real, decimal.Decimal, np.bool_)
TWO_COLUMNS = "For two columns of probabilities pass y_score[:, 1], and for logits y_score[:, 1] - y_score[:, 0]."
_UNMOVED = contextlib.nullcontext()
_origin: ContextVar[tuple[tuple[int, ...], Array | None] | None] = ContextVar("origin", default=None)


class Shaped(Protocol):
    """An array, a tensor or a sparse matrix."""

    @property
    def shape(self) -> tuple[int, ...]: ...


def originally(shape: tuple[int, ...], kept: Array | None) -> contextlib.AbstractContextManager[None]:
    """Within this, errors name the caller's place: rows were flattened from `shape`, and only the `kept` remain."""
    return _UNMOVED if kept is None and len(shape) == 1 else _moved(shape, kept)


@contextlib.contextmanager
def _moved(shape: tuple[int, ...], kept: Array | None) -> Iterator[None]:
    token = _origin.set((shape, kept))
    try:
        yield
    finally:
        _origin.reset(token)


def refuse_first(bad: Array, values: Array | None, name: str, why: str) -> NoReturn:
    """Raise for the first entry at which `bad` is true."""
    index = np.unravel_index(np.argmax(bad), bad.shape)
    value = None if values is None else values[index]
    if origin := _origin.get():
        shape, kept = origin
        index = (*np.unravel_index(index[0] if kept is None else np.flatnonzero(kept)[index[0]], shape), *index[1:])
    place = f"row {index[0]}" if len(index) == 1 else f"position {tuple(map(int, index))}"
    found = "a missing value" if values is None else repr(value.item() if isinstance(value, np.generic) else value)
    raise ValueError(f"{name} holds {'NaN' if found == 'nan' else found} at {place}. {why}")


def is_missing(value: object) -> bool:
    """Whether a Python object is None, NaN, NaT or pandas' NA, or is a tuple that holds one."""
    if isinstance(value, tuple):
        return any(map(is_missing, value))
    differs: object = value != value
    return value is None or type(value).__name__ == "NAType" or differs is True or differs is np.True_


def is_tensor(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def library_of(array: Any) -> Any:
    """NumPy or torch, for code that uses only the names that they share."""
    return sys.modules["torch"] if is_tensor(array) else np


def is_sparse(value: object) -> bool:
    return hasattr(type(value), "tocsr")


def as_array(value: object, name: str, *, allow_scalar: bool = False, kinds: str = "biufU") -> Array:
    """Any container as an array of numbers or of strings, with no entry masked or null. NaN is left in."""
    array = value if type(value) is np.ndarray else _whole(value, name)
    kind = array.dtype.kind
    if array.ndim == 0 and allow_scalar:
        array = array.reshape(1)
    elif array.ndim == 0:
        raise ValueError(f"{name} must be an array or a list, but it is a single {type(value).__name__}.")
    if array.dtype.isbuiltin == _FOREIGN and np.can_cast(array.dtype, np.float32):
        return array.astype(np.float32)
    if kind in kinds:
        return array
    if kind in "OT":
        objects = array.astype(object, copy=False)
        return objects if "O" in kinds else _unbox(objects, name)
    if kind == "S":
        raise TypeError(f"{name} holds bytes. Decode them to strings first, with .astype(str).")
    raise ValueError(f"{name} has dtype {array.dtype}. Pass real numbers, or strings for labels.")


def with_gaps(value: object, name: str) -> tuple[Array, Array]:
    """The container as an array, and which entries are missing: NaN, None, null or masked. Those hold anything."""
    array, gaps, _ = _convert(value, name)
    if array.dtype.kind in "OT":
        array = array.astype(object)
        empty = np.asarray(np.frompyfunc(is_missing, 1, 1)(array), bool)
        array[empty] = 0 if empty.all() else array.flat[np.argmin(empty)]
    else:
        empty = array != array
    return array, empty if gaps is None else empty | gaps


def _whole(value: object, name: str) -> Array:
    array, gaps, kind = _convert(value, name)
    if gaps is not None and gaps.any():
        refuse_first(np.atleast_1d(gaps), None, name, f"Drop or fill the {kind} entries first.")
    return array


def _convert(value: Any, name: str) -> tuple[Array, Array | None, str]:
    """The array, the entries that its container marks as missing, and the container's word for those."""
    if is_tensor(value):
        return from_tensor(value, name), None, ""
    if isinstance(value, list | tuple):
        return _convert_list(value, name), None, ""
    if is_sparse(value):
        raise TypeError(f"{name} is sparse, which only multilabel indicators may be. Convert it with .toarray().")
    if is_lazy(value):
        return _convert(value.compute(), name)
    # Conversion can lose a mask, or turn a null into a valid label, so both are read from the original.
    gaps, kind = None, "null"
    if hasattr(type(value), "itercolumns"):
        columns = [_convert(column, name) for column in value.itercolumns()]
        matrix = np.column_stack([column for column, _, _ in columns])
        gaps = np.column_stack([np.zeros(len(matrix), bool) if each is None else each for _, each, _ in columns])
        return _check_common_dtype(matrix, value.schema.types, name), gaps, kind
    if hasattr(type(value), "is_null"):
        if value.null_count() if callable(value.null_count) else value.null_count:
            gaps = np.asarray(value.is_null())
        if (dtype := type(getattr(value, "dtype", None)).__name__) in ("String", "Categorical", "Enum"):
            value = value.to_numpy()  # Asked by NumPy, polars pads every string to the length of the longest.
        elif dtype in ("Int128", "UInt128"):
            value = np.array(value.to_list(), object)
    elif hasattr(type(value), "isna"):
        if isinstance(getattr(value, "dtype", None), np.dtype):
            return np.asarray(value.to_numpy()), None, ""
        gaps, kind = np.asarray(value.isna()), "null or NaN"
    elif hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray):
        return from_dlpack(value, name), None, ""
    array = np.asanyarray(value)
    if isinstance(array, np.ma.MaskedArray):
        gaps, kind = np.ma.getmaskarray(array), "masked"
    column_dtypes = getattr(value, "dtypes", ()) if array.ndim == 2 else ()
    return _check_common_dtype(np.asarray(array), column_dtypes, name), gaps, kind


def _check_common_dtype(matrix: Array, column_dtypes: Any, name: str) -> Array:
    """A frame of integer and float columns arrives as floats, which can tie large integers."""
    for column, dtype in enumerate(column_dtypes if matrix.dtype.kind == "f" else ()):
        if "int" in str(dtype).lower() and (np.abs(matrix[:, column]) >= np.float64(2**53)).any():
            raise ValueError(
                f"{name} mixes floats with integers past 2**53, in column {column}. Rank that column first."
            )
    return matrix


def _convert_list(values: list[Any] | tuple[Any, ...], name: str) -> Array:
    kinds = set(map(type, values))
    if any(hasattr(kind, "__dlpack__") for kind in kinds - {np.ndarray}):  # Tensors, masked arrays and their like.
        values = [_whole(value, name) for value in values]
    elif any(issubclass(kind, str | bytes) for kind in kinds):  # NumPy would pad each to the length of the longest.
        return np.fromiter(values, object, len(values))
    elif kinds <= {list, tuple} and values and values[0] and isinstance(values[0][0], str):
        return np.array(values, object)
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} has rows of different lengths. Concatenate batches into one array.") from error
    # NumPy would make text of a NaN among strings, and round large integers among floats.
    if array.dtype.kind == "U" or (array.dtype == np.float64 and (np.abs(array) >= 2**53).any()):
        return np.array(values, object)
    return array


def _unbox(objects: Array, name: str) -> Array:
    """Check an array of Python objects. Strings stay as they are, and numbers get a numeric dtype."""
    values = objects.ravel().tolist()
    kinds = set(map(type, values))
    if all(issubclass(kind, str) for kind in kinds):
        return objects if values else objects.astype(np.float64)
    if not all(issubclass(kind, NUMBERS) for kind in kinds):
        if isinstance(values[0], bytes):
            raise TypeError(f"{name} holds bytes. Decode them to strings first.")
        expected = str if isinstance(values[0], str) else NUMBERS
        odd = np.reshape([not isinstance(value, expected) or value != value for value in values], objects.shape)
        refuse_first(odd, objects, name, "Values must be all numbers or all strings, with none missing.")
    if all(issubclass(kind, numbers.Integral | np.bool_) for kind in kinds):
        for dtype in (np.int64, np.uint64):
            if np.iinfo(dtype).min <= min(values) and max(values) <= np.iinfo(dtype).max:
                return objects.astype(dtype)
    try:
        floats = objects.astype(np.float64)
    except OverflowError as error:
        raise ValueError(f"{name} holds an integer too large for float64. Rank the values first.") from error
    if np.isfinite(floats).all() and len(set(values)) > len(set(floats.ravel().tolist())):
        raise ValueError(f"{name} holds different numbers that are equal as float64. Rank or round them first.")
    return floats


def as_column(value: object, name: str, kinds: str = "biufU") -> Array:
    """One value for each row. A single column counts as that."""
    array = as_array(value, name, kinds=kinds)
    if array.ndim == 1:
        return array
    if array.shape[1:] != (1,):
        raise ValueError(
            f"{name} has shape {array.shape}, but one value for each row is needed."
            + f" {TWO_COLUMNS}" * (array.shape[1:] == (2,) and array.dtype.kind == "f")
        )
    return array[:, 0]


def is_matrix(value: Shaped) -> bool:
    return len(value.shape) > 1 and tuple(value.shape[1:]) != (1,)
