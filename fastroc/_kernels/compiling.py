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
import sys
import threading
import types
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast

import llvmlite.binding
import numba
from numba.core.codegen import get_host_cpu_features
from numba.extending import overload, register_jitable

from .._types import Array
from .switch import NotCompiled, may_compile

# A kernel's annotations are its signature. Arrays are C-contiguous, and `In` also accepts read-only ones.
In = Annotated[Array, "in"]
Out = Annotated[Array, "out"]
MaybeIn = Annotated[Array | None, "in"]
MaybeOut = Annotated[Array | None, "out"]
# A machine integer or float, whose width follows the arrays that the kernel was compiled for.
Word = Any

_Function = TypeVar("_Function", bound=Callable[..., Any])
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_DTYPE, _NONE = itertools.repeat("dtype"), itertools.repeat("none")
_SCALARS = {int: numba.int64, float: numba.float64, bool: numba.boolean}

# A child forked in the middle of another thread's compilation would inherit Numba's locks held for ever.
_compiling = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_compiling.acquire, after_in_parent=_compiling.release, after_in_child=_compiling.release
    )


def helper(function: _Function) -> _Function:
    """Make a function callable from kernels."""
    return cast(_Function, register_jitable(**_OPTIONS)(function))


def kernel(function: _Function) -> _Function:
    """Make a function callable from Python as machine code, and from other kernels."""
    annotations = [parameter.annotation for parameter in inspect.signature(function).parameters.values()]
    arrays = [position for position, annotation in enumerate(annotations) if annotation not in _SCALARS]
    compiled: dict[tuple[Any, ...], Any] = {}
    uncached: set[tuple[Any, ...]] = set()
    pick = operator.itemgetter(*arrays, arrays[0])  # The repeat makes the result a tuple in every case.

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        dtypes = tuple(map(getattr, pick(args), _DTYPE, _NONE))  # Small batches feel a comprehension here.
        if (machine_code := compiled.get(dtypes)) is None:
            if dtypes in uncached and not may_compile():
                raise NotCompiled
            with _compiling:
                if dtypes not in compiled:
                    uncached.add(dtypes)  # So that a small call looks on disk only once.
                    compiled[dtypes] = _compile(function, tuple(map(_numba_type, annotations, args)))
            machine_code = compiled[dtypes]
        return machine_code(*args)

    def bare(*args: Any) -> Any:
        """The machine code for arguments like these. It saves a microsecond a call, and checks no type."""
        call(*args)
        return _entry_point(compiled[tuple(map(getattr, pick(args), _DTYPE, _NONE))])

    vars(call)["bare"] = bare
    overload(call, jit_options=_OPTIONS, strict=False)(lambda *args: function)
    return cast(_Function, call)


@functools.cache
def _entry_point(dispatcher: Any) -> Any:
    (variant,) = dispatcher.overloads.values()
    return variant.entry_point


def _numba_type(annotation: Any, value: Any) -> Any:
    if annotation in _SCALARS:
        return _SCALARS[annotation]
    if value is None:
        return numba.types.none
    return numba.types.Array(numba.from_dtype(value.dtype), value.ndim, "C", readonly=annotation in (In, MaybeIn))


@functools.cache
def _fingerprint(module_name: str) -> str:
    """A hash of all that a module's kernels are made from: its source, its constants and the modules that it uses."""
    module = sys.modules[module_name]
    constants = {name: value for name, value in vars(module).items() if name.isupper() and type(value) in (int, float)}
    homes = {
        each.__name__ if inspect.ismodule(each) else getattr(each, "__module__", "") for each in vars(module).values()
    }
    used = sorted(home for home in homes - {module_name} if str(home).startswith(f"{__package__}."))
    return _hash(Path(str(module.__file__)).read_bytes(), constants, *map(_fingerprint, used))


@functools.cache
def _toolchain() -> tuple[object, ...]:
    config = numba.config
    processor = config.CPU_NAME or llvmlite.binding.get_host_cpu_name()
    features = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
    return (
        sys.version,
        numba.__version__,
        config.BOUNDSCHECK,
        llvmlite.binding.get_process_triple(),
        processor,
        features,
    )


def _hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _compile(function: Any, signature: tuple[Any, ...]) -> Any:
    # Numba's cache misses edits to callees, and processes that save different variants of one function can cross
    # their entries. A private name for each signature, processor and state of the sources cures both.
    changed = os.path.getmtime(function.__code__.co_filename)  # Numba drops its entry when this moves.
    twin = types.FunctionType(function.__code__, function.__globals__)
    twin.__qualname__ = (
        f"{function.__name__}_{_hash(_fingerprint(function.__module__), changed, str(signature), _toolchain())}"
    )
    if not may_compile() and not _is_cached(twin):
        raise NotCompiled
    try:
        return numba.njit(signature, nogil=True, cache=True, **_OPTIONS)(twin)
    except numba.core.errors.NumbaError:
        raise
    except Exception:  # No folder is writable, or a cache file is damaged: unpickling can raise anything.
        return numba.njit(signature, nogil=True, **_OPTIONS)(twin)


def _is_cached(function: Any) -> bool:
    try:
        folder = numba.njit(cache=True)(function).stats.cache_path
    except RuntimeError:  # No folder is writable.
        return False
    return any(Path(folder).glob(f"*.{function.__qualname__}-*.nbc"))
