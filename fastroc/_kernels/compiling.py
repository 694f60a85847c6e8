"""Compile each kernel on first use, once per combination of dtypes, and cache it on disk.

Kernels release the GIL, allocate nothing on the heap and never raise: Python owns buffers, threads and errors.
Numba's `parallel` is not fork-safe and its `fastmath` deletes NaN checks, so neither is used.
"""

import functools
import hashlib
import inspect
import itertools
import operator
import os
import threading
import types
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import overload, register_jitable
from numpy.typing import NDArray

Array = NDArray[Any]
# A kernel's annotations are its signature. Arrays are C-contiguous, and `In` also accepts read-only ones.
In = Annotated[Array, "in"]
Out = Annotated[Array, "out"]
MaybeIn = Annotated[Array | None, "in"]
MaybeOut = Annotated[Array | None, "out"]
# A machine integer or float, whose width follows the arrays that the kernel was compiled for.
Word = Any

_Function = TypeVar("_Function", bound=Callable[..., Any])
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_WIDENED = {"e": np.dtype(np.float32)}  # Numba has no float16.
_DTYPE, _NONE = itertools.repeat("dtype"), itertools.repeat("none")
_SCALARS = {int: numba.int64, float: numba.float64, bool: numba.boolean}

# A child forked in the middle of another thread's compilation would inherit Numba's locks held for ever.
_compiling = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_compiling.acquire, after_in_parent=_compiling.release, after_in_child=_compiling.release
    )


def kernel_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The nearest dtype that kernels read without loss."""
    return _WIDENED.get(dtype.char) or (dtype if dtype.isnative else dtype.newbyteorder("="))


def readable(array: Array) -> Array:
    """The array as kernels need it: contiguous, aligned and of a `kernel_dtype`. It is copied only if it is not."""
    dtype, flags = kernel_dtype(array.dtype), array.flags
    return array if dtype is array.dtype and flags.c_contiguous and flags.aligned else np.array(array, dtype, order="C")


def helper(function: _Function) -> _Function:
    """Make a function callable from kernels."""
    return cast(_Function, register_jitable(**_OPTIONS)(function))


def kernel(function: _Function) -> _Function:
    """Make a function callable from Python as machine code, and from other kernels."""
    annotations = [parameter.annotation for parameter in inspect.signature(function).parameters.values()]
    arrays = [position for position, annotation in enumerate(annotations) if annotation not in _SCALARS]
    compiled: dict[tuple[Any, ...], Any] = {}
    pick = operator.itemgetter(*arrays, arrays[0])  # The repeat makes the result a tuple in every case.

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        dtypes = tuple(map(getattr, pick(args), _DTYPE, _NONE))  # Small batches feel a comprehension here.
        if (machine_code := compiled.get(dtypes)) is None:
            with _compiling:
                if dtypes not in compiled:
                    compiled[dtypes] = _compile(function, tuple(map(_numba_type, annotations, args)))
            machine_code = compiled[dtypes]
        return machine_code(*args)

    overload(call, jit_options=_OPTIONS, strict=False)(lambda *args: function)
    return cast(_Function, call)


def _numba_type(annotation: Any, value: Any) -> Any:
    if annotation in _SCALARS:
        return _SCALARS[annotation]
    if value is None:
        return numba.types.none
    return numba.types.Array(numba.from_dtype(value.dtype), value.ndim, "C", readonly=annotation in (In, MaybeIn))


@functools.cache
def _sources() -> bytes:
    return b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))


def _compile(function: Any, signature: tuple[Any, ...]) -> Any:
    # Numba's cache misses edits to callees, and two processes that save different signatures of one function can
    # cross their entries. A private name for each signature and each state of the sources cures both.
    variant = f"{signature}{numba.config.BOUNDSCHECK}{numba.config.CPU_NAME}{numba.config.CPU_FEATURES}"
    twin = types.FunctionType(function.__code__, function.__globals__)
    twin.__qualname__ = f"{function.__name__}_{hashlib.sha256(_sources() + variant.encode()).hexdigest()[:16]}"
    try:
        return numba.njit(signature, nogil=True, cache=True, **_OPTIONS)(twin)
    except numba.core.errors.NumbaError:
        raise
    except Exception:  # No folder is writable, or a cache file is damaged: unpickling can raise anything.
        return numba.njit(signature, nogil=True, **_OPTIONS)(twin)
