"""How a function says that it is compiled, and for which types.

- A `@kernel` is called from Python, or from other kernels. It is compiled once for each
  combination of its `@dtypes`, and each of those is a *variant*.
- A `@routine` is the same, but only kernels can call it.
- A `@helper` is compiled into each function that calls it, for whatever types it is given.

All of them run without the GIL, allocate nothing on the heap and never raise: Python owns the
buffers, the threads and the errors. Their annotations are their signatures.
"""

import functools
import inspect
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Annotated, Any, NamedTuple, TypeVar, cast, get_args

import numba
import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable
from numpy.typing import DTypeLike

from .._constants import BLOCK, BUCKET, kernel_symbol
from .._types import Array

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Division by zero gives inf or nan, and arrays carry no reference counts. Numba's `fastmath` would
# delete the checks for NaN, and its `parallel` is not safe across a fork, so neither is used.
JIT_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


class ArrayKind(NamedTuple):
    """What a kernel asks of an array, besides being contiguous and aligned.

    Without a `dtype`, the kernel's `@dtypes` list it. An array that is taken `as_bytes` may have
    any dtype, and the kernel sees its bytes.
    """

    is_output: bool
    dtype: DTypeLike | None = None
    ndim: int = 1
    as_bytes: bool = False


In = Annotated[Array, ArrayKind(is_output=False)]
Out = Annotated[Array, ArrayKind(is_output=True)]
MaybeIn = Annotated[Array | None, ArrayKind(is_output=False)]
MaybeOut = Annotated[Array | None, ArrayKind(is_output=True)]
MatrixIn = Annotated[Array, ArrayKind(is_output=False, ndim=2)]
MatrixOut = Annotated[Array, ArrayKind(is_output=True, ndim=2)]

BytesIn = Annotated[Array, ArrayKind(is_output=False, dtype=np.uint8, as_bytes=True)]
BytesOut = Annotated[Array, ArrayKind(is_output=True, dtype=np.uint8, as_bytes=True)]
UInt16In = Annotated[Array, ArrayKind(is_output=False, dtype=np.uint16)]
UInt16Out = Annotated[Array, ArrayKind(is_output=True, dtype=np.uint16)]
UInt32In = Annotated[Array, ArrayKind(is_output=False, dtype=np.uint32)]
UInt32Out = Annotated[Array, ArrayKind(is_output=True, dtype=np.uint32)]
UInt64In = Annotated[Array, ArrayKind(is_output=False, dtype=np.uint64)]
UInt64Out = Annotated[Array, ArrayKind(is_output=True, dtype=np.uint64)]
IntsIn = Annotated[Array, ArrayKind(is_output=False, dtype=np.int64)]
IntsOut = Annotated[Array, ArrayKind(is_output=True, dtype=np.int64)]
FloatsIn = Annotated[Array, ArrayKind(is_output=False, dtype=np.float64)]
FloatsOut = Annotated[Array, ArrayKind(is_output=True, dtype=np.float64)]
IntMatrixOut = Annotated[Array, ArrayKind(is_output=True, dtype=np.int64, ndim=2)]
BlocksIn = Annotated[Array, ArrayKind(is_output=False, dtype=BLOCK)]
BlocksOut = Annotated[Array, ArrayKind(is_output=True, dtype=BLOCK)]
BucketsIn = Annotated[Array, ArrayKind(is_output=False, dtype=BUCKET)]
BucketsOut = Annotated[Array, ArrayKind(is_output=True, dtype=BUCKET)]

# A machine integer or float, whose width follows the arrays that the kernel is compiled for.
Word = Any

_NUMBER_TYPES = {int: numba.int64, float: numba.float64, bool: numba.boolean}


class Parameter(NamedTuple):
    name: str
    annotation: Any

    @property
    def array(self) -> ArrayKind | None:
        """What the parameter asks of an array, or None if it takes a number."""
        if self.annotation in _NUMBER_TYPES:
            return None
        return self.annotation.__metadata__[0]

    def numba_type(self, listed_dtypes: dict[str, Any]) -> Any:
        """The parameter's type in the variant that has these dtypes, by parameter name."""
        if self.array is None:
            return _NUMBER_TYPES[self.annotation]
        dtype = listed_dtypes.get(self.name, self.array.dtype)
        if dtype is None:
            return numba.types.none
        element = numba.from_dtype(np.dtype(dtype))
        return numba.types.Array(element, self.array.ndim, "C", readonly=not self.array.is_output)


class Variant(NamedTuple):
    """One combination of a function's dtypes, and the name of its machine code."""

    signature: Any
    symbol: str


class Compiled:
    """A kernel or a routine: a function that gets machine code of its own."""

    def __init__(self, function: Callable[..., Any], is_kernel: bool) -> None:
        self.function = function
        self.is_kernel = is_kernel
        self.name = function.__name__
        self.symbol = kernel_symbol(function.__module__.rpartition(".")[2], self.name)
        parameters = inspect.signature(function).parameters.values()
        self.parameters = [Parameter(each.name, each.annotation) for each in parameters]

        result_type = _result_type(function.__annotations__["return"])
        self.variants: list[Variant] = []
        for choices in itertools.product(*_dtype_choices[function]):
            listed_dtypes = {}
            for choice in choices:
                listed_dtypes.update(choice)
            types = [parameter.numba_type(listed_dtypes) for parameter in self.parameters]
            symbol = f"{self.symbol}.{len(self.variants)}"
            self.variants.append(Variant(result_type(*types), symbol))

    def as_callee(self) -> Any:
        """Return what other kernels call in place of the function. It finds the right variant."""

        def call(typing_context: Any, *args: Any) -> Any:
            for variant in self.variants:
                pairs = zip(args, variant.signature.args, strict=True)
                if all(typing_context.can_convert(given, wanted) for given, wanted in pairs):
                    packed_args = numba.types.StarArgTuple.from_types(args)
                    signature = variant.signature.return_type(packed_args)
                    return signature, functools.partial(_write_call, variant)
            raise numba.TypingError(f"{self.name} has no variant for {args}.")

        return intrinsic(call)


def _result_type(annotation: Any) -> Any:
    """A kernel returns None, a number or a tuple of numbers."""
    if annotation is None:
        return numba.types.none
    if annotation in _NUMBER_TYPES:
        return _NUMBER_TYPES[annotation]
    return numba.types.Tuple([_NUMBER_TYPES[member] for member in get_args(annotation)])


def _write_call(variant: Variant, context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Write a call to a variant's symbol, which the linker resolves."""
    result_type = variant.signature.return_type
    argument_types = variant.signature.args
    values = cgutils.unpack_tuple(builder, args[0])
    conversions = zip(values, signature.args[0], argument_types, strict=True)
    arguments = [context.cast(builder, value, old, new) for value, old, new in conversions]

    convention = context.call_conv
    function_type = convention.get_function_type(result_type, argument_types)
    callee = cgutils.get_or_insert_function(builder.module, function_type, variant.symbol)
    status, result = convention.call_function(
        builder, callee, result_type, argument_types, arguments
    )
    # A variant can fail only if it was compiled with bounds checks.
    if context.enable_boundscheck:
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
    return result


_declared: defaultdict[str, list[Compiled]] = defaultdict(list)
_dtype_choices: defaultdict[object, list[list[dict[str, Any]]]] = defaultdict(list)


def declared_in(module: ModuleType) -> list[Compiled]:
    return _declared[module.__name__]


def variant_symbols() -> set[str]:
    """Return the symbols of every variant in the modules that have been imported."""
    functions = itertools.chain.from_iterable(_declared.values())
    return {variant.symbol for function in functions for variant in function.variants}


def dtypes(names: str, choices: Iterable[Any]) -> Callable[[_Function], _Function]:
    """List the dtypes that some of a kernel's arrays can have.

    `names` has the parameters, with commas between them. Each choice is one dtype for all of them,
    or a tuple with a dtype for each. None stands for an argument that is None. If a kernel has
    several such lists, it is compiled for every combination.
    """
    parameter_names = names.split(", ")
    named_choices = []
    for choice in choices:
        if isinstance(choice, tuple):
            named_choices.append(dict(zip(parameter_names, choice, strict=True)))
        else:
            named_choices.append(dict.fromkeys(parameter_names, choice))

    def record(function: _Function) -> _Function:
        _dtype_choices[function].append(named_choices)
        return function

    return record


def helper(function: _Function) -> _Function:
    """Let kernels call a function, and compile it into each of them."""
    return cast(_Function, register_jitable(forceinline=True, **JIT_OPTIONS)(function))


def kernel(function: _Function) -> _Function:
    """Let Python and other kernels call a function's machine code."""
    return _declare(function, is_kernel=True)


def routine(function: _Function) -> _Function:
    """Let kernels call a function's machine code."""
    return _declare(function, is_kernel=False)


def _declare(function: _Function, is_kernel: bool) -> _Function:
    compiled = Compiled(function, is_kernel)
    _declared[function.__module__].append(compiled)
    return cast(_Function, compiled.as_callee())
