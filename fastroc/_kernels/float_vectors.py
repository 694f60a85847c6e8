"""A vector of four float64s, which kernels use like a number.

LLVM vectorises long loops by itself. But it runs a loop over ten classes one cell at a time, where
these vectors take three steps.

`+`, `-`, `*`, `<`, `==`, `minimum` and `maximum` work lane by lane, between two vectors. A
comparison gives 1.0 where it holds and 0.0 elsewhere.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from .decorators import helper

N_LANES = 4

_LLVM_VECTOR = ir.VectorType(ir.DoubleType(), N_LANES)


class _VectorType(types.Type):  # type: ignore[misc]
    pass


_VECTOR = _VectorType("FloatVector")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _LLVM_VECTOR)


def _in_every_lane(builder: Any, value: Any) -> Any:
    vector = ir.VectorType(value.type, N_LANES)(ir.Undefined)
    for lane in range(N_LANES):
        vector = builder.insert_element(vector, value, cgutils.int32_t(lane))
    return vector


@intrinsic
def repeated(typing: Any, number: Any) -> Any:
    """Return a vector with the number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _in_every_lane(builder, args[0])

    return _VECTOR(types.float64), generate


@intrinsic
def lane_numbers(typing: Any) -> Any:
    """Return the vector 0, 1, 2, 3."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _LLVM_VECTOR([float(lane) for lane in range(N_LANES)])

    return _VECTOR(), generate


def _address(context: Any, builder: Any, array_type: Any, array: Any, start: Any) -> Any:
    """Return a pointer to the four elements from `start` on, as a vector of the array's dtype."""
    source = context.make_array(array_type)(context, builder, array)
    if context.enable_boundscheck:
        last = builder.add(start, start.type(N_LANES - 1))
        cgutils.do_boundscheck(context, builder, last, source.nitems)
    stored = ir.VectorType(context.get_data_type(array_type.dtype), N_LANES)
    return builder.bitcast(builder.gep(source.data, [start]), stored.as_pointer())


@intrinsic
def load(typing: Any, array: Any, start: Any) -> Any:
    """Return `array[start : start + 4]` of an array of floats or of unsigned bytes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, array, args[0], args[1])
        loaded = builder.load(address, align=array.dtype.bitwidth // 8)
        if array.dtype == types.uint8:
            return builder.uitofp(loaded, _LLVM_VECTOR)
        return builder.fpext(loaded, _LLVM_VECTOR)

    return _VECTOR(array, types.intp), generate


@intrinsic
def load_padded(typing: Any, array: Any, start: Any, padding: Any) -> Any:
    """As `load`, but `start` may be negative. The lanes before the array come from `padding`."""
    bits = array.dtype.bitwidth

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, array, args[0], args[1])
        n_padded = _in_every_lane(builder, builder.neg(args[1]))
        is_inside = builder.icmp_signed(">=", n_padded.type(list(range(N_LANES))), n_padded)

        stored = ir.VectorType(context.get_data_type(array.dtype), N_LANES)
        operands = [address, cgutils.int32_t(bits // 8), is_inside, stored(None)]
        function_type = ir.FunctionType(stored, [operand.type for operand in operands])
        name = f"llvm.masked.load.v{N_LANES}f{bits}.p0"
        masked_load = cgutils.get_or_insert_function(builder.module, function_type, name)
        loaded = builder.fpext(builder.call(masked_load, operands), _LLVM_VECTOR)
        return builder.select(is_inside, loaded, args[2])

    return _VECTOR(array, types.intp, _VECTOR), generate


@helper
def first_start(n_columns: int) -> int:
    """Return the column, from -3 to 0, at which to start so that vectors end with the row.

    Only the first vector then needs padding, and the loop over the others has no branch.
    """
    return -(-n_columns % N_LANES)


@intrinsic
def sum_lanes(typing: Any, vector: Any) -> Any:
    """Return the sum of the lanes, which are added in the same order on every processor."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums = args[0]
        for distance in (2, 1):
            partners = [lane ^ distance for lane in range(N_LANES)]
            order = ir.VectorType(cgutils.int32_t, N_LANES)(partners)
            sums = builder.fadd(sums, builder.shuffle_vector(sums, sums, order))
        return builder.extract_element(sums, cgutils.int32_t(0))

    return types.float64(_VECTOR), generate


def _lane_by_lane(write: Callable[[Any, Any, Any], Any]) -> Any:
    """Return a function of two vectors, whose instructions `write(builder, a, b)` writes."""

    @intrinsic
    def function(typing: Any, a: Any, b: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return write(builder, *args)

        return _VECTOR(_VECTOR, _VECTOR), generate

    return function


def _define_operator(python_operator: Any, write: Callable[[Any, Any, Any], Any]) -> None:
    function = _lane_by_lane(write)

    @overload(python_operator, inline="always", strict=False)
    def for_vectors(a: Any, b: Any) -> Any:
        if a == b == _VECTOR:
            return lambda a, b: function(a, b)
        return None


def _comparison(symbol: str) -> Callable[[Any, Any, Any], Any]:
    def write(builder: Any, a: Any, b: Any) -> Any:
        holds = builder.fcmp_ordered(symbol, a, b)
        return builder.select(holds, _LLVM_VECTOR([1.0] * N_LANES), _LLVM_VECTOR(None))

    return write


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.iadd, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
_define_operator(operator.lt, _comparison("<"))
_define_operator(operator.eq, _comparison("=="))

minimum = _lane_by_lane(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
maximum = _lane_by_lane(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
