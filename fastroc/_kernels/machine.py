"""The few machine operations that Numba's Python subset cannot spell."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload
from numba.np.arrayobj import populate_array

_I128 = ir.IntType(128)


@intrinsic(prefer_literal=True)
def stack_array(typing: Any, length: Any, dtype: Any) -> Any:
    """Uninitialised scratch space of a constant length, on the calling thread's stack."""
    if not isinstance(length, types.IntegerLiteral):
        return None
    array_type = types.Array(dtype.dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        element = context.get_data_type(array_type.dtype)
        with builder.goto_entry_block():
            data = builder.alloca(element, length.literal_value)
        data.align = 64
        size = context.get_constant(types.intp, context.get_abi_sizeof(element))
        array = context.make_array(array_type)(context, builder)
        populate_array(array, data=data, shape=[args[0]], strides=[size], itemsize=size, meminfo=None)
        return array._getvalue()

    return array_type(length, dtype), generate


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start loading the cache line of `array[index]`. An index past the end is harmless."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        operands = [builder.bitcast(address, cgutils.voidptr_t), *map(cgutils.int32_t, (0, 3, 1))]  # Read, keep, data.
        kind = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), operands)

    return types.void(array, types.intp), generate


@intrinsic
def width_of(typing: Any, array: Any) -> Any:
    """The bits in an element, as a constant: `itemsize` is only known at run time."""
    return types.int64(array), lambda context, *_: context.get_constant(types.int64, array.dtype.bitwidth)


@intrinsic
def bit_length(typing: Any, value: Any) -> Any:
    """`int.bit_length` for an unsigned value."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = args[0].type
        return builder.sub(word(64), builder.ctlz(args[0], cgutils.false_bit))

    return types.int64(types.uint64), generate


@intrinsic
def shift_right(typing: Any, value: Any, bits: Any) -> Any:
    """`value >> bits` at the value's own width. Numba would widen it to 64 bits, which halves a vector's lanes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.lshr(*args)

    return value(value, value), generate


@intrinsic
def add_product(typing: Any, total: Any, left: Any, right: Any) -> Any:
    """`total + left * right`, where the total is a 128-bit (high, low) pair: pair counts outgrow 64 bits."""
    pair = types.UniTuple(types.uint64, 2)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        words = [*cgutils.unpack_tuple(builder, args[0]), *args[1:]]
        high, low, a, b = (builder.zext(word, _I128) for word in words)
        wide = builder.add(builder.or_(builder.shl(high, _I128(64)), low), builder.mul(a, b))
        halves = [builder.trunc(half, args[1].type) for half in (builder.lshr(wide, _I128(64)), wide)]
        return context.make_tuple(builder, pair, halves)

    return pair(pair, types.uint64, types.uint64), generate


@intrinsic
def float_bits(typing: Any, value: Any) -> Any:
    """The bits of a float64, as an int64."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], ir.IntType(64))

    return types.int64(types.float64), generate


def slice_of(array: Any, start: int, stop: int) -> Any:
    """`array[start:stop]`, or None for None."""
    return None if array is None else array[start:stop]


@overload(slice_of, jit_options={"_nrt": True}, strict=False)  # Numba returns a view only with its runtime on.
def _slice_of(array: Any, start: Any, stop: Any) -> Any:
    # Chosen by type, or the result would be an optional that callees cannot be specialised for.
    if array == types.none:
        return lambda array, start, stop: None
    return lambda array, start, stop: array[start:stop]
