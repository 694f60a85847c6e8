"""The few machine operations that Numba's Python subset cannot spell."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

_I128 = ir.IntType(128)


def _array_at(context: Any, builder: Any, array_type: Any, data: Any, length: Any) -> Any:
    size = context.get_constant(types.intp, array_type.dtype.bitwidth // 8)
    array = context.make_array(array_type)(context, builder)
    data = builder.bitcast(data, context.get_data_type(array_type.dtype).as_pointer())
    populate_array(array, data=data, shape=[length], strides=[size], itemsize=size, meminfo=None)
    return array._getvalue()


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
        return _array_at(context, builder, array_type, data, args[0])

    return array_type(length, dtype), generate


@intrinsic
def window(typing: Any, array: Any, start: Any, length: Any) -> Any:
    """`array[start : start + length]`, which must lie within it. A slice's clamping is slow to run and to compile."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole = context.make_array(array)(context, builder, args[0])
        if context.enable_boundscheck:
            for end in (args[1], builder.add(args[1], args[2])):
                cgutils.do_boundscheck(context, builder, end, builder.add(whole.nitems, whole.nitems.type(1)))
        return _array_at(context, builder, array, builder.gep(whole.data, [args[1]]), args[2])

    return array(array, types.intp, types.intp), generate


@intrinsic
def viewed(typing: Any, raw: Any, dtype: Any) -> Any:
    """An array's bytes as another dtype. Unlike `view`, it takes no time to compile, and ignores bytes left over."""
    array_type = raw.copy(dtype=dtype.dtype)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(raw)(context, builder, args[0])
        size = builder.mul(array.nitems, array.nitems.type(raw.dtype.bitwidth // 8))
        length = builder.udiv(size, size.type(dtype.dtype.bitwidth // 8))
        return _array_at(context, builder, array_type, array.data, length)

    return array_type(raw, dtype), generate


@intrinsic
def copy(typing: Any, source: Any, target: Any) -> Any:
    """`target[: len(source)] = source`, for arrays of one dtype that do not overlap."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        arrays = [
            context.make_array(kind)(context, builder, each) for kind, each in zip(signature.args, args, strict=True)
        ]
        if context.enable_boundscheck:
            cgutils.do_boundscheck(
                context, builder, arrays[0].nitems, builder.add(arrays[1].nitems, arrays[1].nitems.type(1))
            )
        cgutils.raw_memcpy(builder, arrays[1].data, arrays[0].data, arrays[0].nitems, source.dtype.bitwidth // 8)

    return types.void(source, target), generate


@intrinsic
def look_up_eight(typing: Any, table: Any, indices: Any, start: Any) -> Any:
    """`table[indices[start : start + 8]]` as a tuple, which stays in registers."""
    eight = types.UniTuple(types.uint64, 8)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def load(array_type: Any, value: Any, index: Any) -> Any:
            array = context.make_array(array_type)(context, builder, value)
            if context.enable_boundscheck:
                cgutils.do_boundscheck(context, builder, index, array.nitems)
            return context.cast(builder, builder.load(builder.gep(array.data, [index])), array_type.dtype, types.uint64)

        places = (load(indices, args[1], builder.add(args[2], args[2].type(i))) for i in range(8))
        return context.make_tuple(builder, eight, [load(table, args[0], place) for place in places])

    return eight(table, indices, types.intp), generate


def fetch_line(builder: Any, address: Any) -> None:
    operands = [builder.bitcast(address, cgutils.voidptr_t), *map(cgutils.int32_t, (0, 3, 1))]  # Read, keep, data.
    kind = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
    builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), operands)


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start loading the cache line of `array[index]`. An index past the end is harmless."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        fetch_line(builder, builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]]))

    return types.void(array, types.intp), generate


@intrinsic
def rarely(typing: Any, condition: Any) -> Any:
    """The condition, with its branch laid out of the way: a loop that jumps for every row is held up by that."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(cgutils.bool_t, [cgutils.bool_t] * 2)
        expect = cgutils.get_or_insert_function(builder.module, kind, "llvm.expect.i1")
        return builder.call(expect, [args[0], cgutils.false_bit])

    return types.boolean(types.boolean), generate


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
