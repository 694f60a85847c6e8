"""The few machine operations that Numba's subset of Python cannot spell.

Each is a Numba intrinsic. The outer function gets the types of the arguments and returns a
signature, and its inner function `generate` writes LLVM instructions at the place of the call.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from .._constants import LOW_BITS

CACHE_LINE = 64  # In bytes.


def _array_at(context: Any, builder: Any, array_type: Any, data: Any, length: Any) -> Any:
    """Return Numba's structure for an array of `length` elements at the address `data`."""
    itemsize = context.get_constant(types.intp, array_type.dtype.bitwidth // 8)
    data = builder.bitcast(data, context.get_data_type(array_type.dtype).as_pointer())
    array = context.make_array(array_type)(context, builder)
    populate_array(array, data, [length], [itemsize], itemsize, meminfo=None)
    return array._getvalue()


def _check_end(context: Any, builder: Any, end: Any, array: Any) -> None:
    """In a build with bounds checks, fail unless `end` is from 0 to the array's length."""
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, end, builder.add(array.nitems, end.type(1)))


@intrinsic(prefer_literal=True)
def stack_array(typing: Any, length: Any, dtype: Any) -> Any:
    """Return uninitialised scratch space of a constant length, on the thread's stack."""
    if not isinstance(length, types.IntegerLiteral):
        return None
    array_type = types.Array(dtype.dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        element = context.get_data_type(array_type.dtype)
        with builder.goto_entry_block():
            data = builder.alloca(element, length.literal_value)
        data.align = CACHE_LINE
        return _array_at(context, builder, array_type, data, args[0])

    return array_type(length, dtype), generate


@intrinsic
def array_at(typing: Any, address: Any, length: Any, dtype: Any) -> Any:
    """Return the memory at an address, as an array."""
    array_type = types.Array(dtype.dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = builder.inttoptr(args[0], cgutils.voidptr_t)
        return _array_at(context, builder, array_type, data, args[1])

    return array_type(types.intp, types.intp, dtype), generate


@intrinsic
def window(typing: Any, array: Any, start: Any, length: Any) -> Any:
    """Return `array[start : start + length]`, which must lie within the array. None gives None.

    A slice would clamp its ends, which is slow to run and to compile. A loop over a window from 0
    also lets LLVM see that no index is negative, without which it cannot use vectors.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if array == types.none:
            return context.get_dummy_value()
        _, first, count = args
        whole = context.make_array(array)(context, builder, args[0])
        _check_end(context, builder, first, whole)
        _check_end(context, builder, builder.add(first, count), whole)
        return _array_at(context, builder, array, builder.gep(whole.data, [first]), count)

    return array(array, types.intp, types.intp), generate


@intrinsic
def viewed(typing: Any, raw: Any, dtype: Any) -> Any:
    """Return an array's bytes as another dtype, without any bytes that are left over.

    Unlike the method `view`, it takes no time to compile.
    """
    array_type = raw.copy(dtype=dtype.dtype)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(raw)(context, builder, args[0])
        integer = array.nitems.type
        n_bytes = builder.mul(array.nitems, integer(raw.dtype.bitwidth // 8))
        length = builder.udiv(n_bytes, integer(dtype.dtype.bitwidth // 8))
        return _array_at(context, builder, array_type, array.data, length)

    return array_type(raw, dtype), generate


@intrinsic
def take_space(typing: Any, space: Any, length: Any, dtype: Any) -> Any:
    """Cut an array from the front of some bytes. Returns it, and the bytes that remain.

    The array starts on a cache line, since a vector that straddles two lines is loaded twice.
    That wastes up to 63 bytes.
    """
    array_type = types.Array(dtype.dtype, 1, "C")
    result_type = types.Tuple([array_type, space])

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole = context.make_array(space)(context, builder, args[0])
        integer = whole.nitems.type
        address = builder.ptrtoint(whole.data, integer)
        start = builder.and_(builder.neg(address), integer(CACHE_LINE - 1))
        stop = builder.add(start, builder.mul(args[1], integer(dtype.dtype.bitwidth // 8)))
        _check_end(context, builder, stop, whole)

        taken = _array_at(context, builder, array_type, builder.gep(whole.data, [start]), args[1])
        n_left = builder.sub(whole.nitems, stop)
        rest = _array_at(context, builder, space, builder.gep(whole.data, [stop]), n_left)
        return context.make_tuple(builder, result_type, [taken, rest])

    return result_type(space, types.intp, dtype), generate


@intrinsic
def if_given(typing: Any, argument: Any, value: Any) -> Any:
    """Return None if an argument is None, and otherwise a value. Its type is known in each case."""
    result_type = types.none if argument == types.none else value

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if argument == types.none:
            return context.get_dummy_value()
        return args[1]

    return result_type(argument, value), generate


@intrinsic
def copy(typing: Any, source: Any, target: Any) -> Any:
    """Do `target[: len(source)] = source` for arrays of one dtype that do not overlap.

    If the source is None, do nothing.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        if source == types.none:
            return
        read = context.make_array(source)(context, builder, args[0])
        written = context.make_array(target)(context, builder, args[1])
        _check_end(context, builder, read.nitems, written)
        itemsize = source.dtype.bitwidth // 8
        cgutils.raw_memcpy(builder, written.data, read.data, read.nitems, itemsize)

    return types.void(source, target), generate


@intrinsic
def look_up_eight(typing: Any, table: Any, indices: Any, start: Any) -> Any:
    """Return `table[indices[start : start + 8]]` as a tuple, which stays in registers."""
    result_type = types.UniTuple(types.uint64, 8)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def load(array_type: Any, array_value: Any, index: Any) -> Any:
            array = context.make_array(array_type)(context, builder, array_value)
            _check_end(context, builder, builder.add(index, index.type(1)), array)
            element = builder.load(builder.gep(array.data, [index]))
            return context.cast(builder, element, array_type.dtype, types.uint64)

        table_value, indices_value, first = args
        found = []
        for offset in range(8):
            index = load(indices, indices_value, builder.add(first, first.type(offset)))
            found.append(load(table, table_value, index))
        return context.make_tuple(builder, result_type, found)

    return result_type(table, indices, types.intp), generate


def write_prefetch(builder: Any, address: Any) -> None:
    """Write the instruction that starts loading the cache line at an address."""
    for_reading = cgutils.int32_t(0)
    into_every_cache = cgutils.int32_t(3)
    as_data = cgutils.int32_t(1)
    pointer = builder.bitcast(address, cgutils.voidptr_t)
    operands = [pointer, for_reading, into_every_cache, as_data]
    function_type = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
    function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
    builder.call(function, operands)


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start loading the cache line of `array[index]`. An index past the end is harmless."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        write_prefetch(builder, builder.gep(data, [args[1]]))

    return types.void(array, types.intp), generate


@intrinsic
def rarely(typing: Any, condition: Any) -> Any:
    """Return the condition, and move its branch out of the way of the loop around it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        function_type = ir.FunctionType(cgutils.bool_t, [cgutils.bool_t, cgutils.bool_t])
        expect = cgutils.get_or_insert_function(builder.module, function_type, "llvm.expect.i1")
        return builder.call(expect, [args[0], cgutils.false_bit])

    return types.boolean(types.boolean), generate


@intrinsic
def width_of(typing: Any, array: Any) -> Any:
    """Return the bits in an element, as a constant. `itemsize` is known only at run time."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_constant(types.int64, array.dtype.bitwidth)

    return types.int64(array), generate


@intrinsic
def bit_length(typing: Any, value: Any) -> Any:
    """Return `int.bit_length` of an unsigned value."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        leading_zeros = builder.ctlz(args[0], cgutils.false_bit)
        return builder.sub(leading_zeros.type(64), leading_zeros)

    return types.int64(types.uint64), generate


@intrinsic
def shift_right(typing: Any, value: Any, n_bits: Any) -> Any:
    """Return `value >> n_bits` at the value's own width.

    Numba would widen the value to 64 bits, which halves the number that a vector holds.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.lshr(args[0], args[1])

    return value(value, value), generate


@intrinsic
def add_product(typing: Any, total: Any, left: Any, right: Any) -> Any:
    """Return `total + left * right`. Counts of pairs outgrow 64 bits, so a total is (high, low)."""
    pair_type = types.UniTuple(types.int64, 2)
    wide = ir.IntType(128)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        high, low = cgutils.unpack_tuple(builder, args[0])
        integer = low.type
        joined = builder.shl(builder.zext(high, wide), wide(LOW_BITS))
        joined = builder.add(joined, builder.zext(low, wide))
        product = builder.mul(builder.zext(args[1], wide), builder.zext(args[2], wide))
        joined = builder.add(joined, product)

        high = builder.trunc(builder.lshr(joined, wide(LOW_BITS)), integer)
        low = builder.and_(builder.trunc(joined, integer), integer((1 << LOW_BITS) - 1))
        return context.make_tuple(builder, pair_type, [high, low])

    return pair_type(pair_type, types.uint64, types.uint64), generate


@intrinsic
def float_bits(typing: Any, value: Any) -> Any:
    """Return the bits of a float64, as an int64."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], ir.IntType(64))

    return types.int64(types.float64), generate


@intrinsic
def float_from_bits(typing: Any, bits: Any) -> Any:
    """Return the float64 that has the bits of an int64."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], ir.DoubleType())

    return types.float64(types.int64), generate
