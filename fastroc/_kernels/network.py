"""A bitonic sorting network for 32-bit words, written once in LLVM's portable vectors.

It has no branch that depends on the data, so every distribution takes the same time. LLVM lowers it to whatever
the processor has: AVX-512, AVX2, SSE2 or NEON.

A block is 64 *wires*. Here are 8, in two registers of 4 lanes. A stage shuffles each wire `w` opposite `w ^ mask`, and
then one minimum and one maximum order all pairs at once. These three stages merge two sorted runs:

    wires 0 to 7     mask 7 (mirrored)    mask 2               mask 1
    hold             2 4 5 8 1 3 6 7      2 4 3 1 8 5 6 7      2 1 3 4 6 5 8 7

    low register     2 4 5 8 (0 1 2 3)    2 4 8 5 (0 1 4 5)    2 3 6 8 (0 2 4 6)     <- each lane's word, (and wire)
    high register    7 6 3 1 (7 6 5 4)    3 1 6 7 (2 3 6 7)    1 4 5 7 (1 3 5 7)
    minimum to low   2 4 3 1              2 1 6 5              1 3 5 7
    maximum to high  7 6 5 8              3 4 8 7              2 4 6 8               -> wires hold 1 2 3 4 5 6 7 8
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .._tuning import TINY
from .compiling import IntsIn, WordsOut, routine
from .machine import fetch_line, window

BLOCK = 64  # Eight 256-bit registers, which leaves AVX2 the other eight to work in.
_SLICE = 16  # A slice of four blocks takes as many.
STRIDE = 512  # The bytes that arrive from memory in the time that a block takes to merge.
_WORD = ir.IntType(32)


def _pointer(context: Any, builder: Any, array_type: Any, array: Any, start: Any, length: int) -> Any:
    words = context.make_array(array_type)(context, builder, array)
    if context.enable_boundscheck:
        for index in (start, builder.add(start, start.type(length - 1))):
            cgutils.do_boundscheck(context, builder, index, words.nitems)
    return builder.bitcast(builder.gep(words.data, [start]), ir.VectorType(_WORD, length).as_pointer())


def _pick(builder: Any, first: Any, second: Any, positions: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_WORD, len(positions)), positions))


def _min_max(builder: Any, a: Any, b: Any) -> list[Any]:
    binary = ir.FunctionType(a.type, [a.type, a.type])
    names = [f"llvm.{name}.v{a.type.count}i32" for name in ("umin", "umax")]
    return [builder.call(cgutils.get_or_insert_function(builder.module, binary, name), [a, b]) for name in names]


def _block_network(masks: list[int], lane_bits: list[int]) -> Any:
    """Build the intrinsic that, for each mask in turn, orders every wire `w` of a block against `w ^ mask`.

    A comparison between registers is free of shuffles, and one between lanes is not. So three bits of a wire's
    number choose its lane, and when a stage compares along one of those, that bit trades places with the bit
    that the stage before has finished with. Wires return to their natural places only at the end.
    """

    def place(wire: int, lanes: list[int]) -> tuple[int, int]:
        return wire & ~sum(1 << bit for bit in lanes), sum((wire >> bit & 1) << i for i, bit in enumerate(lanes))

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = _pointer(context, builder, signature.args[0], args[0], args[1], BLOCK)
        low = high = builder.load(pointer, align=4)
        lanes, finished = lane_bits, 0
        wires = sorted(range(BLOCK), key=lambda wire: place(wire, lanes))
        for mask in masks:
            bit = mask.bit_length() - 1
            lanes, finished = [finished if lane == bit else lane for lane in lanes], bit
            lower = sorted((w for w in range(BLOCK) if not w >> bit & 1), key=lambda wire: place(wire, lanes))
            upper = [wire ^ mask for wire in lower]
            sides = [_pick(builder, low, high, [wires.index(wire) for wire in side]) for side in (lower, upper)]
            low, high = _min_max(builder, *sides)
            wires = lower + upper
        builder.store(_pick(builder, low, high, [wires.index(wire) for wire in range(BLOCK)]), pointer, align=4)

    return intrinsic(lambda typing, words, start: (types.void(words, types.intp), generate))


def _exchange(mirrored: bool) -> Any:
    """Build the intrinsic that leaves the smaller word of each pair in one block and the larger in another."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointers = [_pointer(context, builder, signature.args[0], args[0], start, BLOCK) for start in args[1:]]
        a, b = (builder.load(pointer, align=4) for pointer in pointers)
        if mirrored:  # It need not be mirrored back: a bitonic sequence stays bitonic when reversed.
            b = _pick(builder, b, b, list(reversed(range(BLOCK))))
        for pointer, words in zip(pointers, _min_max(builder, a, b), strict=True):
            builder.store(words, pointer, align=4)

    return intrinsic(lambda typing, words, first, second: (types.void(words, types.intp, types.intp), generate))


@intrinsic
def _exchange_twice(typing: Any, words: Any, starts: Any) -> Any:
    """Two stages over four blocks, with one load and one store: the outer pairs, and then the neighbours."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for offset in range(0, BLOCK, _SLICE):
            places = (builder.add(start, start.type(offset)) for start in cgutils.unpack_tuple(builder, args[1]))
            pointers = [_pointer(context, builder, words, args[0], place, _SLICE) for place in places]
            a, b, c, d = (builder.load(pointer, align=4) for pointer in pointers)
            (a, c), (b, d) = _min_max(builder, a, c), _min_max(builder, b, d)
            for pointer, each in zip(pointers, _min_max(builder, a, b) + _min_max(builder, c, d), strict=True):
                builder.store(each, pointer, align=4)

    return types.void(words, types.UniTuple(types.intp, 4)), generate


def _halving(bits: int) -> list[int]:
    return [1 << bit for bit in reversed(range(bits))]


# Two sorted runs merge by one mirrored comparison, then comparisons at halving distances.
_sort_block = _block_network([m for bits in range(6) for m in [(2 << bits) - 1, *_halving(bits)]], [3, 4, 5])
_merge_block = _block_network(_halving(6), [0, 1, 2])
_exchange_mirrored, _exchange_straight = _exchange(mirrored=True), _exchange(mirrored=False)


@intrinsic
def _fetch_stride(typing: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for offset in range(0, STRIDE, 64):
            fetch_line(builder, builder.inttoptr(builder.add(args[0], args[0].type(offset)), cgutils.voidptr_t))

    return types.void(types.int64), generate


@routine
def sort_words(words: WordsOut, size: int, ahead: IntsIn) -> None:
    """Sort `words[:size]`, padding it up to a whole block and one more.

    The network leaves memory idle, so meanwhile it prefetches STRIDE bytes at each address in `ahead`.
    """
    if size <= TINY:
        for i in range(size):
            word, place = words[i], np.uint64(i)
            while place > 0 and words[place - np.uint64(1)] > word:
                words[place], place = words[place - np.uint64(1)], place - np.uint64(1)
            words[place] = word
        return
    padded, fetched = (size + BLOCK - 1) & -BLOCK, 0
    padding = window(words, size, padded + BLOCK - size)
    for i in range(len(padding)):
        padding[i] = 0xFFFFFFFF
    for start in range(0, padded, BLOCK):
        if fetched < len(ahead):
            _fetch_stride(ahead[fetched])
            fetched += 1
        _sort_block(words, start)
    # Blocks past the end would hold only padding and never move, so any size costs its share of the network.
    run = BLOCK
    while run < padded:
        for start in range(run, padded, BLOCK):
            if start & run:
                _exchange_mirrored(words, start ^ (2 * run - BLOCK), start)
        distance = run >> 1
        while distance > BLOCK:
            half = distance >> 1
            for group in range(0, padded - half, 2 * distance):
                for start in range(group, min(group + half, padded - half), BLOCK):
                    third, fourth = min(start + distance, padded), min(start + distance + half, padded)
                    _exchange_twice(words, (start, start + half, third, fourth))
            distance = half >> 1
        for start in range(BLOCK, padded if distance == BLOCK else 0, 2 * BLOCK):
            _exchange_straight(words, start - BLOCK, start)
        for start in range(0, padded, BLOCK):
            if fetched < len(ahead):
                _fetch_stride(ahead[fetched])
                fetched += 1
            _merge_block(words, start)
        run *= 2
