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
import types
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast

import llvmlite.binding
import numba
import numpy as np
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, overload, register_jitable

from .._types import Array
from . import loading
from .switch import NotCompiled, may_compile

# A kernel's annotations are its signature. Arrays are C-contiguous, and `In` also accepts read-only ones.
In = Annotated[Array, "in"]
Out = Annotated[Array, "out"]
MaybeIn = Annotated[Array | None, "in"]
MaybeOut = Annotated[Array | None, "out"]
# These fix the dtype, so a call need not look at it.
BytesIn = Annotated[Array, "in", np.uint8]
BytesOut = Annotated[Array, "out", np.uint8]
WordsOut = Annotated[Array, "out", np.uint32]
LongsIn = Annotated[Array, "in", np.uint64]
LongsOut = Annotated[Array, "out", np.uint64]
IntsIn = Annotated[Array, "in", np.int64]
IntsOut = Annotated[Array, "out", np.int64]
FloatsIn = Annotated[Array, "in", np.float64]
FloatsOut = Annotated[Array, "out", np.float64]
# A machine integer or float, whose width follows the arrays that the kernel was compiled for.
Word = Any

_Function = TypeVar("_Function", bound=Callable[..., Any])
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_DTYPE, _NONE = itertools.repeat("dtype"), itertools.repeat("none")
_SCALARS = {int: numba.int64, float: numba.float64, bool: numba.boolean}


def helper(function: _Function) -> _Function:
    """Make a function callable from kernels."""
    return cast(_Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def kernel(function: _Function) -> _Function:
    """Make a function callable from Python as machine code, and from other kernels."""
    annotations = [parameter.annotation for parameter in inspect.signature(function).parameters.values()]
    varying = [
        position for position, annotation in enumerate(annotations) if annotation in (In, Out, MaybeIn, MaybeOut)
    ]
    compiled: dict[object, Any] = {}
    uncached: set[object] = set()

    pick = operator.itemgetter(*varying, *varying[:1] or [0])  # The repeat makes the result a tuple in every case.

    def variant(args: tuple[Any, ...]) -> object:
        return tuple(map(getattr, pick(args), _DTYPE, _NONE))  # Small batches feel a comprehension here.

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        if (machine_code := compiled.get(dtypes := variant(args) if varying else ())) is None:
            if dtypes in uncached and not may_compile():
                raise NotCompiled
            with loading:
                if dtypes not in compiled:
                    uncached.add(dtypes)  # So that a small call looks on disk only once.
                    compiled[dtypes] = _compile(function, tuple(map(_numba_type, annotations, args)))
            machine_code = compiled[dtypes]
        return machine_code(*args)

    def bare(*args: Any) -> Any:
        """The machine code for arguments like these. It saves a microsecond a call, and checks no type."""
        call(*args)
        return _entry_point(compiled[variant(args)])

    vars(call)["bare"] = bare
    overload(call, jit_options=_OPTIONS, strict=False)(lambda *args: function)
    return cast(_Function, call)


@functools.cache
def _entry_point(dispatcher: Any) -> Any:
    (variant,) = dispatcher.overloads.values()
    return variant.entry_point


def routine(function: _Function) -> _Function:
    """Make a function that kernels call by its address. So it compiles once, where a helper does with every caller.

    Its annotations must fix the dtypes.
    """
    annotations = dict(function.__annotations__)
    returned = _SCALARS.get(annotations.pop("return"), numba.types.none)
    parameters = tuple(_numba_type(each, np.empty(0)) for each in annotations.values())

    def symbol() -> str:
        return f"fastroc_{function.__name__}_{_fingerprint(function.__module__)}"

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        given = zip(cgutils.unpack_tuple(builder, args[0]), signature.args[0], parameters, strict=True)
        values, convention = [context.cast(builder, *each) for each in given], context.call_conv
        callee = cgutils.get_or_insert_function(
            builder.module, convention.get_function_type(returned, parameters), symbol()
        )
        status, result = convention.call_function(builder, callee, returned, parameters, values)
        with cgutils.if_unlikely(builder, status.is_error):  # Only a bounds check raises.
            convention.return_status_propagate(builder, status)
        return result

    @functools.cache
    def link() -> Any:
        (result,) = _compile(function, parameters, no_cpython_wrapper=True).overloads.values()
        llvmlite.binding.add_symbol(symbol(), result.library.get_pointer_to_function(result.fndesc.llvm_func_name))
        return result  # The cache keeps its code alive.

    call = intrinsic(lambda typing, *args: (returned(numba.types.StarArgTuple.from_types(args)), generate))
    call.__module__, call.link = function.__module__, link
    return cast(_Function, call)


def _link_routines(function: Any) -> None:
    """Load the routines that a function calls, itself or through others, before its own code looks for them."""
    for callee in map(function.__globals__.get, function.__code__.co_names):
        if hasattr(callee, "link"):
            callee.link()
        elif inspect.isfunction(callee) and callee.__module__.startswith(f"{__package__}."):
            _link_routines(inspect.unwrap(callee))


def _numba_type(annotation: Any, value: Any) -> Any:
    if annotation in _SCALARS:
        return _SCALARS[annotation]
    if value is None:
        return numba.types.none
    access, *fixed = annotation.__metadata__
    return numba.types.Array(
        numba.from_dtype(np.dtype(*fixed or [value.dtype])), value.ndim, "C", readonly=access == "in"
    )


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


def _compile(function: Any, signature: tuple[Any, ...], **options: bool) -> Any:
    # Numba's cache misses edits to callees, and processes that save different variants of one function can cross
    # their entries. A private name for each signature, processor and state of the sources cures both.
    changed = os.path.getmtime(function.__code__.co_filename)  # Numba drops its entry when this moves.
    twin = types.FunctionType(function.__code__, function.__globals__)
    twin.__qualname__ = (
        f"{function.__name__}_{_hash(_fingerprint(function.__module__), changed, str(signature), _toolchain())}"
    )
    if not may_compile() and not _is_cached(twin):
        raise NotCompiled
    _link_routines(function)
    try:
        return numba.njit(signature, nogil=True, cache=True, **_OPTIONS, **options)(twin)
    except numba.core.errors.NumbaError:
        raise
    except Exception:  # No folder is writable, or a cache file is damaged: unpickling can raise anything.
        return numba.njit(signature, nogil=True, **_OPTIONS, **options)(twin)


def _is_cached(function: Any) -> bool:
    try:
        folder = numba.njit(cache=True)(function).stats.cache_path
    except RuntimeError:  # No folder is writable.
        return False
    return any(Path(folder).glob(f"*.{function.__qualname__}-*.nbc"))
