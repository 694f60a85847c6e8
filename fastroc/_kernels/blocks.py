"""List the blocks that `partition` filled, and read a bucket from its blocks."""

import numpy as np

from .._constants import BLOCK_ROWS
from .decorators import (
    BlocksIn,
    BlocksOut,
    BucketsIn,
    BucketsOut,
    BytesOut,
    In,
    IntMatrixOut,
    IntsIn,
    IntsOut,
    MatrixIn,
    MaybeOut,
    Out,
    UInt64In,
    dtypes,
    helper,
    kernel,
    routine,
)
from .machine import (
    copy,
    float_from_bits,
    if_given,
    prefetch,
    stack_array,
    take_space,
    width_of,
    window,
)
from .network import PREFETCH_BYTES
from .sort import sort_items

_MOST_ADDRESSES = 256  # Enough to prefetch the longest bucket that needs no split.


@kernel
@dtypes("cursors", [np.uint64])
def list_buckets(
    first_blocks: IntsIn,
    cursors: MatrixIn,
    next_block: UInt64In,
    first_negative_bucket: int,
    blocks: BlocksOut,
    buckets: BucketsOut,
) -> tuple[int, int]:
    """Follow each bucket's chains, and list the buckets that hold rows and their blocks.

    Each thread partitioned one slice of the input, into chains of its own. `cursors` has a row for
    each slice, and `first_blocks` has the block at which the slice's first bucket started. The
    slices are listed in turn, so the order of a bucket's rows does not depend on the threads.

    Returns the number of blocks and the number of buckets.
    """
    n_blocks = 0
    n_buckets = 0
    # The last cursor is that of the padding.
    for number in range(cursors.shape[1] - 1):
        bucket = buckets[n_buckets]
        bucket.first_block = n_blocks
        bucket.n_rows = 0
        for part in range(len(first_blocks)):
            start = (first_blocks[part] + number) * BLOCK_ROWS
            cursor = np.int64(cursors[part, number])
            # A chain only runs forwards, so its last block is the one that holds the cursor.
            while start < cursor:
                n_rows = min(BLOCK_ROWS, cursor - start)
                blocks[n_blocks].start = start
                blocks[n_blocks].n_rows = n_rows
                n_blocks += 1
                bucket.n_rows += n_rows
                if n_rows < BLOCK_ROWS:
                    break
                start = np.int64(next_block[start // BLOCK_ROWS])
        bucket.n_blocks = n_blocks - bucket.first_block
        bucket.is_negative = number >= first_negative_bucket
        bucket.starts_segment = False
        if bucket.n_rows > 0:
            n_buckets += 1
    return n_blocks, n_buckets


@kernel
def list_chunks(buckets: BucketsIn, chunk_rows: int, long_rows: int, chunks: IntMatrixOut) -> int:
    """Group neighbouring buckets into chunks of about `chunk_rows` rows, and return their number.

    A bucket of over `long_rows` rows is a chunk alone. Each row of `chunks` gets a chunk's first
    bucket, the bucket after its last, its number of rows, and that of its longest bucket.
    """
    n_chunks = 0
    stop = 0
    while stop < len(buckets):
        first = stop
        n_rows = buckets[first].n_rows
        longest = n_rows
        stop += 1
        while stop < len(buckets) and n_rows < chunk_rows:
            size = buckets[stop].n_rows
            if max(longest, size) > long_rows:
                break
            n_rows += size
            longest = max(longest, size)
            stop += 1
        chunks[n_chunks, 0] = first
        chunks[n_chunks, 1] = stop
        chunks[n_chunks, 2] = n_rows
        chunks[n_chunks, 3] = longest
        n_chunks += 1
    return n_chunks


@helper
def _gather(items: In, blocks: BlocksIn, gathered: Out, payload: MaybeOut) -> None:
    """Copy the rows of some blocks end to end, and separate any payload from their items."""
    words_per_row = 1 if payload is None else 2
    row = 0
    for number in range(len(blocks)):
        prefetch(items, blocks[min(number + 2, len(blocks) - 1)].start * words_per_row)
        n_rows = blocks[number].n_rows
        source = window(items, blocks[number].start * words_per_row, n_rows * words_per_row)
        target = window(gathered, row, n_rows)
        if payload is None:
            copy(source, target)
        else:
            target_payload = window(payload, row, n_rows)
            for i in range(n_rows):
                target[i] = source[2 * i]
                target_payload[i] = float_from_bits(source[2 * i + 1])
        row += n_rows


@helper
def _list_addresses(items: In, row_bytes: int, blocks: BlocksIn, addresses: IntsOut) -> int:
    """List the addresses at which the network is to prefetch some blocks. Returns their number."""
    n_addresses = 0
    for number in range(len(blocks)):
        block_address = np.int64(items.ctypes.data) + blocks[number].start * row_bytes
        for offset in range(0, blocks[number].n_rows * row_bytes, PREFETCH_BYTES):
            if n_addresses == len(addresses):
                return n_addresses
            addresses[n_addresses] = block_address + offset
            n_addresses += 1
    return n_addresses


@routine
@dtypes("items, sorted_items, sorted_payload", [
    (np.uint32, np.uint32, None),
    (np.uint64, np.uint64, None),
    (np.uint64, np.uint64, np.float64),
])  # fmt: skip
def sort_bucket(
    items: In,
    blocks: BlocksIn,
    buckets: BucketsIn,
    number: int,
    need: int,
    workspace: BytesOut,
    sorted_items: Out,
    sorted_payload: MaybeOut,
    marks: BytesOut,
) -> int:
    """Gather one of the buckets, and do `sort_items` on it. Meanwhile the next is prefetched."""
    bucket = buckets[number]
    n_rows = bucket.n_rows
    gathered, workspace = take_space(workspace, n_rows, items.dtype)
    n_payload_rows = 0 if sorted_payload is None else n_rows
    payload_space, workspace = take_space(workspace, n_payload_rows, np.float64)
    payload = if_given(sorted_payload, payload_space)
    row_bytes = width_of(items) // 8 if sorted_payload is None else 16
    _gather(items, window(blocks, bucket.first_block, bucket.n_blocks), gathered, payload)

    addresses = stack_array(_MOST_ADDRESSES, np.int64)
    n_addresses = 0
    if number + 1 < len(buckets):
        next_bucket = buckets[number + 1]
        next_blocks = window(blocks, next_bucket.first_block, next_bucket.n_blocks)
        n_addresses = _list_addresses(items, row_bytes, next_blocks, addresses)
    ahead = window(addresses, 0, n_addresses)
    return sort_items(
        gathered, payload, need, ahead, workspace, sorted_items, sorted_payload, marks
    )
