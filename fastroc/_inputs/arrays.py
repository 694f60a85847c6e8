"""Other libraries' containers as NumPy arrays, without a copy where possible and without importing the library."""

import decimal
import numbers
import sys
from typing import Any, NoReturn

import numpy as np

from .._types import Array

_DLPACK_CPU = 1
_NUMBERS = (numbers.Real, decimal.Decimal, np.bool_)


def refuse_first(bad: Array, values: Array | None, name: str, why: str) -> NoReturn:
    """Raise for the first entry at which `bad` is true."""
    index = np.unravel_index(np.argmax(bad), bad.shape)
    place = f"row {index[0]}" if len(index) == 1 else f"position {tuple(map(int, index))}"
    value = None if values is None else values[index]
    found = "a missing value" if values is None else repr(value.item() if isinstance(value, np.generic) else value)
    raise ValueError(f"{name} holds {'NaN' if found == 'nan' else found} at {place}. {why}")


def _refuse_missing(missing: Array, name: str, kind: str) -> None:
    if missing.any():
        refuse_first(np.atleast_1d(missing), None, name, f"Drop or fill the {kind} entries first.")


def is_tensor(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def library_of(array: Any) -> Any:
    """NumPy or torch, for code that uses only the names that they share."""
    return sys.modules["torch"] if is_tensor(array) else np


def is_sparse(value: Any) -> bool:
    return hasattr(value, "tocsr")


def as_array(value: Any, name: str, *, allow_scalar: bool = False, kinds: str = "biufU") -> Array:
    """Any container as an array of numbers or of strings, with no entry masked or null. NaN is left in."""
    array = value if type(value) is np.ndarray else _convert(value, name)
    kind = array.dtype.kind
    if array.ndim == 0 and allow_scalar:
        array = array.reshape(1)
    elif array.ndim == 0:
        raise ValueError(f"{name} must be an array or a list, but it is a single {type(value).__name__}.")
    if kind in kinds:
        return array
    if kind in "OT":
        return _unbox(array.astype(object, copy=False), name)
    if kind == "V" and np.can_cast(array.dtype, np.float32):  # bfloat16 and float8, as JAX hands them over.
        return array.astype(np.float32)
    if kind == "S":
        raise TypeError(f"{name} holds bytes. Decode them to strings first, with .astype(str).")
    raise ValueError(f"{name} has dtype {array.dtype}. Pass real numbers, or strings for labels.")


def _convert(value: Any, name: str) -> Array:
    if is_tensor(value):
        if value.is_floating_point() and value.dtype not in (
            sys.modules["torch"].float16,
            sys.modules["torch"].float64,
        ):
            value = value.detach().float()  # NumPy lacks bfloat16 and float8; float32 holds them exactly.
        return np.asarray(value.numpy(force=True))
    if isinstance(value, list | tuple):
        return _convert_list(value, name)
    if is_sparse(value):
        raise TypeError(f"{name} is sparse, which only multilabel indicators may be. Convert it with .toarray().")
    # Conversion can lose a mask, or turn a null into a valid label, so both are read from the original.
    if hasattr(type(value), "itercolumns"):
        columns = [as_array(column, name) for column in value.itercolumns()]
        return _check_common_dtype(np.column_stack(columns), value.schema.types, name)
    if hasattr(type(value), "is_null"):
        if value.null_count() if callable(value.null_count) else value.null_count:
            _refuse_missing(np.asarray(value.is_null()), name, "null")
    elif hasattr(type(value), "isna"):
        if not isinstance(getattr(value, "dtype", None), np.dtype):
            _refuse_missing(np.asarray(value.isna()), name, "null or NaN")
    elif hasattr(value, "__dlpack__"):
        if value.__dlpack_device__()[0] != _DLPACK_CPU:
            return np.from_dlpack(value, device="cpu")
        if not hasattr(value, "__array__"):
            return np.from_dlpack(value)
    array = np.asanyarray(value.compute() if hasattr(value, "__dask_graph__") else value)
    if isinstance(array, np.ma.MaskedArray):
        _refuse_missing(np.ma.getmaskarray(array), name, "masked")
    return _check_common_dtype(np.asarray(array), getattr(value, "dtypes", ()) if array.ndim == 2 else (), name)


def _check_common_dtype(matrix: Array, column_dtypes: Any, name: str) -> Array:
    """A frame of integer and float columns arrives as floats, which can tie large integers."""
    for column, dtype in enumerate(column_dtypes if matrix.dtype.kind == "f" else ()):
        if "int" in str(dtype).lower() and (np.abs(matrix[:, column]) >= np.float64(2**53)).any():
            raise ValueError(
                f"{name} mixes floats with integers past 2**53, in column {column}. Rank that column first."
            )
    return matrix


def _convert_list(values: list[Any] | tuple[Any, ...], name: str) -> Array:
    careful = getattr(sys.modules.get("torch"), "Tensor", ()), np.ma.MaskedArray
    if any(issubclass(kind, careful) for kind in set(map(type, values))):
        values = [_convert(value, name) for value in values]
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
    if not all(issubclass(kind, _NUMBERS) for kind in kinds):
        expected = str if isinstance(values[0], str) else _NUMBERS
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


def as_column(value: Any, name: str, kinds: str = "biufU") -> Array:
    """One value for each row. A single column counts as that."""
    array = as_array(value, name, kinds=kinds)
    if array.ndim == 1:
        return array
    if array.shape[1:] != (1,):
        hint = " For a binary model's probabilities, pass the positive class's column, [:, 1]."
        raise ValueError(
            f"{name} has shape {array.shape}, but one value for each row is needed."
            + hint * (array.shape[1:] == (2,) and array.dtype.kind == "f")
        )
    return array[:, 0]


def is_matrix(value: Any) -> bool:
    return value.ndim > 1 and tuple(value.shape[1:]) != (1,)
