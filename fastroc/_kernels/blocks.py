"""Find and read the blocks that `deal` filled. `blocks` has the start and then the size of each, in rows."""

import numpy as np

from .._tuning import DEAL_BLOCK
from .compiling import BytesIn, BytesOut, FloatsOut, IntsIn, IntsOut, LongsIn, helper, kernel, routine
from .machine import copy, prefetch, viewed, window
from .network import STRIDE

AHEAD = 256  # Addresses enough for the longest bucket that needs no split.


@kernel
def list_blocks(
    heads: LongsIn,
    cursors: LongsIn,
    following: LongsIn,
    first_lower: int,
    blocks: IntsOut,
    firsts: IntsOut,
    bounds: IntsOut,
) -> tuple[int, int]:
    """List the blocks bucket by bucket, with each bucket's first block and the rows before it.

    `heads` and `cursors` have a row for each slice of the input. A bucket's slices follow one another, so the order
    of its rows does not depend on how the input was sliced. Empty buckets are left out. Returns the number
    of buckets, and of rows above the line.
    """
    buckets = count = rows = upper = firsts[0] = bounds[0] = 0
    for bucket in range(heads.shape[1] - 2):  # The last two are for padding and for the free blocks.
        for part in range(len(heads)):
            start, cursor = np.int64(heads[part, bucket]), np.int64(cursors[part, bucket])
            while start < cursor:
                size = np.int64(min(DEAL_BLOCK, cursor - start))
                blocks[2 * count], blocks[2 * count + 1] = start, size
                count, rows = count + 1, rows + size
                start = cursor if size < DEAL_BLOCK else np.int64(following[start // DEAL_BLOCK])
        upper = rows if bucket < first_lower else upper
        if rows > bounds[buckets]:
            buckets += 1
            firsts[buckets], bounds[buckets] = count, rows
    return buckets, upper


@routine
def copy_blocks(
    dealt: BytesIn, record: int, blocks: IntsIn, first: int, stop: int, items: BytesOut, payload: FloatsOut
) -> int:
    """Copy blocks of rows of `record` bytes end to end, and return the rows. Sixteen are an item and its payload."""
    row = 0
    for block in range(first, stop):
        prefetch(dealt, blocks[2 * min(block + 2, stop - 1)] * record)
        size = blocks[2 * block + 1]
        source = window(dealt, blocks[2 * block] * record, size * record)
        if record < 16:
            copy(source, window(items, row * record, len(source)))
        else:
            pairs, keys = viewed(source, np.uint64), window(viewed(items, np.uint64), row, size)
            values = window(viewed(payload, np.uint64), row, size)
            for i in range(size):
                keys[i], values[i] = pairs[2 * i], pairs[2 * i + 1]
        row += size
    return row


@kernel
def gather(
    dealt: BytesIn, record: int, blocks: IntsIn, first: int, stop: int, items: BytesOut, payload: FloatsOut
) -> int:
    return copy_blocks(dealt, record, blocks, first, stop, items, payload)


@helper
def list_ahead(dealt: BytesIn, record: int, blocks: IntsIn, firsts: IntsIn, bucket: int, addresses: IntsOut) -> int:
    """List the addresses at which the network is to prefetch a bucket, if there is one. Returns their number."""
    count = 0
    for block in range(firsts[bucket], firsts[min(bucket + 1, len(firsts) - 1)]):
        for offset in range(0, blocks[2 * block + 1] * record, STRIDE):
            addresses[count] = np.int64(dealt.ctypes.data) + blocks[2 * block] * record + offset
            count += count < len(addresses) - 1
    return count
