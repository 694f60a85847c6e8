"""A bitonic sorting network for 32-bit words, written once in LLVM's portable vectors.

It has no branch that depends on the data, so every distribution takes the same time. LLVM lowers
it to whatever the processor has: AVX-512, AVX2, SSE2 or NEON.

The network works on *groups* of 64 words, which fit in registers. Each place in a group is a
*wire*. A *stage* shuffles each wire `w` opposite the wire `w ^ mask`, and then one minimum and one
maximum order all those pairs at once. Here three stages merge two sorted runs on 8 wires, in two
registers of 4 lanes. Each lane shows its word, and the wires are in brackets.

                    mask 7 (mirrored)    mask 2               mask 1
    wires 0 to 7    2 4 5 8 1 3 6 7      2 4 3 1 8 5 6 7      2 1 3 4 6 5 8 7

    low register    2 4 5 8 (0 1 2 3)    2 4 8 5 (0 1 4 5)    2 3 6 8 (0 2 4 6)
    high register   7 6 3 1 (7 6 5 4)    3 1 6 7 (2 3 6 7)    1 4 5 7 (1 3 5 7)
    minimum         2 4 3 1              2 1 6 5              1 3 5 7
    maximum         7 6 5 8              3 4 8 7              2 4 6 8

The wires then hold 1 2 3 4 5 6 7 8.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .decorators import IntsIn, UInt32Out, helper, kernel
from .machine import CACHE_LINE, window, write_prefetch

GROUP = 64  # Eight 256-bit registers, which leaves AVX2 the other eight to work in.
INSERTION_ROWS = 8  # Up to here, insertion beats padding a group.
PREFETCH_BYTES = 512  # About this much arrives from memory in the time that a group takes to merge.
_WORD = ir.IntType(32)


def _vector_at(
    context: Any, builder: Any, array_type: Any, array: Any, start: Any, length: int
) -> Any:
    """Return a pointer to `length` words from `start` on, as one vector."""
    words = context.make_array(array_type)(context, builder, array)
    if context.enable_boundscheck:
        last = builder.add(start, start.type(length - 1))
        cgutils.do_boundscheck(context, builder, start, words.nitems)
        cgutils.do_boundscheck(context, builder, last, words.nitems)
    address = builder.gep(words.data, [start])
    return builder.bitcast(address, ir.VectorType(_WORD, length).as_pointer())


def _shuffle(builder: Any, first: Any, second: Any, positions: list[int]) -> Any:
    """Return the words at some positions of two vectors that are laid end to end."""
    mask = ir.Constant(ir.VectorType(_WORD, len(positions)), positions)
    return builder.shuffle_vector(first, second, mask)


def _min_max(builder: Any, first: Any, second: Any) -> list[Any]:
    """Return the lesser and the greater word of each pair, as two vectors."""
    function_type = ir.FunctionType(first.type, [first.type, first.type])
    results = []
    for operation in ("umin", "umax"):
        name = f"llvm.{operation}.v{first.type.count}i32"
        function = cgutils.get_or_insert_function(builder.module, function_type, name)
        results.append(builder.call(function, [first, second]))
    return results


def _in_register_order(wires: list[int], lane_bits: list[int]) -> list[int]:
    """Order wires by register and then by lane. `lane_bits` of a wire's number give its lane."""
    lane_mask = sum(1 << bit for bit in lane_bits)

    def register_and_lane(wire: int) -> tuple[int, int]:
        lane = sum((wire >> bit & 1) << place for place, bit in enumerate(lane_bits))
        return wire & ~lane_mask, lane

    return sorted(wires, key=register_and_lane)


def _stages_within_group(masks: list[int], first_lane_bits: list[int]) -> Any:
    """Build the intrinsic that runs a stage for each mask, on the group at `words[start]`.

    A comparison between two registers needs no shuffle, and one between two lanes does. So when a
    stage compares along a bit that chooses the lane, that bit trades places with the bit that the
    stage before has finished with. Wires return to their natural places only at the end.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = _vector_at(context, builder, signature.args[0], args[0], args[1], GROUP)
        low = high = builder.load(pointer, align=4)

        # `held` has the wire that each position of `low`, and then of `high`, holds.
        lane_bits = list(first_lane_bits)
        held = _in_register_order(list(range(GROUP)), lane_bits)
        finished_bit = 0
        for mask in masks:
            compared_bit = mask.bit_length() - 1
            if compared_bit in lane_bits:
                lane_bits[lane_bits.index(compared_bit)] = finished_bit
            finished_bit = compared_bit

            low_wires = [wire for wire in range(GROUP) if not wire >> compared_bit & 1]
            low_wires = _in_register_order(low_wires, lane_bits)
            high_wires = [wire ^ mask for wire in low_wires]
            first = _shuffle(builder, low, high, [held.index(wire) for wire in low_wires])
            second = _shuffle(builder, low, high, [held.index(wire) for wire in high_wires])
            low, high = _min_max(builder, first, second)
            held = low_wires + high_wires

        in_order = _shuffle(builder, low, high, [held.index(wire) for wire in range(GROUP)])
        builder.store(in_order, pointer, align=4)

    def stages(typing: Any, words: Any, start: Any) -> Any:
        return types.void(words, types.intp), generate

    return intrinsic(stages)


def _merging_masks(n_bits: int) -> list[int]:
    """Return the stages that sort a bitonic run of 2**n_bits wires: the distances halve."""
    return [1 << bit for bit in reversed(range(n_bits))]


def _sorting_masks() -> list[int]:
    """Return the stages that sort a group, by merging runs of 1, 2, 4, 8, 16 and 32 wires."""
    masks = []
    for run_bits in range(6):
        mirrored = (2 << run_bits) - 1
        masks += [mirrored, *_merging_masks(run_bits)]
    return masks


_sort_group = _stages_within_group(_sorting_masks(), first_lane_bits=[3, 4, 5])
_merge_group = _stages_within_group(_merging_masks(6), first_lane_bits=[0, 1, 2])


def _stage_between_groups(is_mirrored: bool) -> Any:
    """Build the intrinsic that leaves the lesser of each pair of words in the first group."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        array_type = signature.args[0]
        low_pointer = _vector_at(context, builder, array_type, args[0], args[1], GROUP)
        high_pointer = _vector_at(context, builder, array_type, args[0], args[2], GROUP)
        low = builder.load(low_pointer, align=4)
        high = builder.load(high_pointer, align=4)
        if is_mirrored:
            # It need not be mirrored back: a bitonic sequence stays bitonic when it is reversed.
            high = _shuffle(builder, high, high, list(reversed(range(GROUP))))
        low, high = _min_max(builder, low, high)
        builder.store(low, low_pointer, align=4)
        builder.store(high, high_pointer, align=4)

    def stage(typing: Any, words: Any, first: Any, second: Any) -> Any:
        return types.void(words, types.intp, types.intp), generate

    return intrinsic(stage)


_order_mirrored_groups = _stage_between_groups(is_mirrored=True)
_order_two_groups = _stage_between_groups(is_mirrored=False)


@intrinsic
def _order_four_groups(typing: Any, words: Any, starts: Any) -> Any:
    """Run two stages on four groups, with one load and one store of each word."""
    part = GROUP // 4  # A quarter of each of the four groups fills the same eight registers.

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for offset in range(0, GROUP, part):
            pointers = []
            for start in cgutils.unpack_tuple(builder, args[1]):
                place = builder.add(start, start.type(offset))
                pointers.append(_vector_at(context, builder, words, args[0], place, part))
            first, second, third, fourth = (builder.load(each, align=4) for each in pointers)
            first, third = _min_max(builder, first, third)
            second, fourth = _min_max(builder, second, fourth)
            first, second = _min_max(builder, first, second)
            third, fourth = _min_max(builder, third, fourth)
            for vector, pointer in zip((first, second, third, fourth), pointers, strict=True):
                builder.store(vector, pointer, align=4)

    return types.void(words, types.UniTuple(types.intp, 4)), generate


@intrinsic
def _prefetch_bytes(typing: Any, address: Any) -> Any:
    """Start loading PREFETCH_BYTES from an address."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for offset in range(0, PREFETCH_BYTES, CACHE_LINE):
            line = builder.add(args[0], args[0].type(offset))
            write_prefetch(builder, builder.inttoptr(line, cgutils.voidptr_t))

    return types.void(types.int64), generate


@helper
def insertion_sort(values: Any, size: int) -> None:
    """Sort the first `size` values, of which there are only a few."""
    one = np.uint64(1)
    for i in range(size):
        value = values[i]
        place = np.uint64(i)
        while place > 0 and values[place - one] > value:
            values[place] = values[place - one]
            place -= one
        values[place] = value


@helper
def _merge_between_groups(words: UInt32Out, size: int, run: int) -> None:
    """Run those stages of merging pairs of sorted runs that compare one group with another.

    Groups beyond `size` would hold only padding and never move, so they are left out. Any size
    then costs just its share of the network. One group of padding at `size` stands for them all.
    """
    # Compare the second run of each pair with the mirror image of the first.
    for start in range(run, size, GROUP):
        if start & run:
            _order_mirrored_groups(words, start ^ (2 * run - GROUP), start)

    # Compare at halving distances, two distances at a time.
    distance = run >> 1
    while distance > GROUP:
        half = distance >> 1
        for section in range(0, size - half, 2 * distance):
            for start in range(section, min(section + half, size - half), GROUP):
                third = min(start + distance, size)
                fourth = min(start + distance + half, size)
                _order_four_groups(words, (start, start + half, third, fourth))
        distance = half >> 1
    if distance == GROUP:
        for start in range(GROUP, size, 2 * GROUP):
            _order_two_groups(words, start - GROUP, start)


@kernel
def sort_words(words: UInt32Out, size: int, ahead: IntsIn) -> None:
    """Sort the first `size` words. Up to two groups after them are overwritten with padding.

    The network leaves memory idle, so meanwhile it prefetches at each of the addresses `ahead`.
    """
    if size <= INSERTION_ROWS:
        insertion_sort(words, size)
        return

    padded_size = (size + GROUP - 1) & -GROUP
    padding = window(words, size, padded_size + GROUP - size)
    for i in range(len(padding)):
        padding[i] = 0xFFFFFFFF

    n_fetched = 0
    for start in range(0, padded_size, GROUP):
        if n_fetched < len(ahead):
            _prefetch_bytes(ahead[n_fetched])
            n_fetched += 1
        _sort_group(words, start)

    # Merge sorted runs in pairs, until one run is left.
    run = GROUP
    while run < padded_size:
        _merge_between_groups(words, padded_size, run)
        for start in range(0, padded_size, GROUP):
            if n_fetched < len(ahead):
                _prefetch_bytes(ahead[n_fetched])
                n_fetched += 1
            _merge_group(words, start)
        run *= 2
