"""The first step of the radix engine: put the rows into buckets of disjoint ranges of scores.

Rows may carry a *payload*, a float64 that moves with each row. It is the row's weight, or its row
number if the caller wants the order.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ... import _scratch, _tuning
from ..._constants import (
    BLOCK,
    BLOCK_ROWS,
    BUCKET,
    CELLS_PER_SAMPLE,
    MOST_KEY_RANGES,
    workspace_bytes,
)
from ..._native import kernels
from ..._native.dtypes import bits_of_one, contiguous, key_dtype, readable
from ..._tables.table import Totals
from ..._threads import even_slices, run_tasks
from ..._types import Array
from ..rows import InvalidValues
from .chunks import Chunk


class LoadedRows(NamedTuple):
    """Labels, orderable scores, and any payload."""

    labels: Array
    scores: Array
    payload: Array | None


class Partitioned(NamedTuple):
    """Rows in chunks, by descending score, and the number of threads that they are worth.

    `totals` counts the rows. `payload_totals` sums their payload, if there are several chunks.
    """

    chunks: list[Chunk]
    totals: Totals
    payload_totals: Totals | None
    threads: int


class BucketPlan(NamedTuple):
    """How `partition` finds a key's bucket. `_kernels/planning.py` explains it."""

    key_ranges: Array
    bucket_of_cell: Array
    first_negative_bucket: int


def into_chunks(rows: LoadedRows, chunk_rows: int, threads: int) -> Partitioned:
    """Put orderable rows into buckets, and group those into chunks of about `chunk_rows` rows."""
    n_rows = len(rows.scores)
    if n_rows > _tuning.PARTITION_ROWS or threads > 1:
        return _partition(rows, chunk_rows, threads)
    chunk, positives = pack(rows, np.array([0, n_rows]), n_rows)
    return Partitioned([chunk], Totals(positives, n_rows - positives), None, threads=1)


def _empty_items(rows: LoadedRows, n_places: int) -> Array:
    if rows.payload is None:
        return _scratch.empty(n_places, key_dtype(rows.scores.dtype))
    return _scratch.empty(2 * n_places, np.uint64)


def pack(rows: LoadedRows, offsets: Array, longest: int) -> tuple[Chunk, int]:
    """Put each segment of the rows into two buckets, by the sign of its scores.

    `offsets` has each segment's first row and then the end, and `longest` is the most rows in one.
    Returns all the buckets as one chunk, and the number of positives.
    """
    labels, scores, payload = rows
    n_rows = len(scores)
    n_buckets = 2 * (len(offsets) - 1)
    items = _empty_items(rows, n_rows)
    blocks = np.empty(n_rows // BLOCK_ROWS + n_buckets, BLOCK)
    buckets = np.empty(n_buckets, BUCKET)
    positives = kernels.packing.pack(
        contiguous(labels),
        labels.itemsize,
        bits_of_one(labels.dtype),
        readable(scores),
        payload,
        offsets,
        _scratch.empty(n_rows, np.uint8),
        items,
        blocks,
        buckets,
    )
    if positives < 0:
        raise InvalidValues
    return Chunk(items, blocks, buckets, n_rows, longest), positives


def plan_buckets(scores: Array) -> BucketPlan:
    """Plan buckets of about equal size, from a sample of the scores."""
    n_buckets = min(len(scores) // _tuning.BUCKET_ROWS + 1, _tuning.MOST_BUCKETS)
    # An odd step does not keep time with rows that alternate.
    step = len(scores) // (n_buckets * _tuning.SAMPLES_PER_BUCKET) | 1
    sample = readable(scores[::step])

    workspace = _scratch.empty(workspace_bytes(len(sample)), np.uint8)
    key_ranges = np.empty(3 * MOST_KEY_RANGES, np.uint64)
    most_cells = MOST_KEY_RANGES * (CELLS_PER_SAMPLE * len(sample) + 3)
    bucket_of_cell = _scratch.empty(most_cells, np.uint16)
    n_ranges, n_cells, first_negative_bucket = kernels.planning.plan_buckets(
        sample, _tuning.SAMPLES_PER_BUCKET, workspace, key_ranges, bucket_of_cell
    )
    return BucketPlan(key_ranges[: 3 * n_ranges], bucket_of_cell[:n_cells], first_negative_bucket)


def _cut_into_calls(rows: LoadedRows, threads: int) -> list[list[slice]]:
    """Return, for each thread, the rows of each of its calls of `partition`."""
    labels, scores, payload = rows
    n_rows = len(scores)
    is_contiguous = labels.flags.c_contiguous and scores.flags.c_contiguous
    if payload is not None:
        # A payload is summed in each call, so the calls must not depend on the number of threads.
        n_calls = 2 * math.ceil(n_rows / (2 * _tuning.COPIED_ROWS))
    elif is_contiguous and scores.dtype.isnative and scores.itemsize >= 4:
        n_calls = threads * math.ceil(n_rows / (threads * _tuning.CALL_ROWS))
    else:
        n_calls = threads * math.ceil(n_rows / (threads * _tuning.COPIED_ROWS))
    calls = even_slices(n_rows, n_calls)
    return [calls[share] for share in even_slices(n_calls, min(threads, n_calls))]


def _partition(rows: LoadedRows, chunk_rows: int, threads: int) -> Partitioned:
    """Run the partition pass. Each thread takes one slice of the rows."""
    n_rows = len(rows.scores)
    plan = plan_buckets(rows.scores)
    # The last of these buckets takes only the padding that fills each call's last batch.
    n_buckets = plan.bucket_of_cell.item(-1) + 1
    slices = _cut_into_calls(rows, threads)

    # Each slice has blocks of its own: a first one for each bucket, and then enough free ones for
    # all its rows and for the padding at the end of each call.
    first_blocks = []
    n_blocks = 0
    for calls in slices:
        first_blocks.append(n_blocks)
        slice_rows = calls[-1].stop - calls[0].start
        n_blocks += n_buckets + slice_rows // BLOCK_ROWS + len(calls)
    items = _empty_items(rows, n_blocks * BLOCK_ROWS)
    next_block = _scratch.empty(n_blocks, np.uint64)
    cursors = np.empty((len(slices), n_buckets), np.uint64)
    one = bits_of_one(rows.labels.dtype)
    results = []

    def partition_slice(number: int) -> None:
        # The cursors start at the slice's first blocks. They are an array of this thread's own
        # until it is done, so that no two threads write to one cache line.
        start = first_blocks[number] * BLOCK_ROWS
        free_start = start + n_buckets * BLOCK_ROWS
        slice_cursors = np.arange(start, free_start, BLOCK_ROWS, dtype=np.uint64)
        for call in slices[number]:
            n_positives, positive_sum, negative_sum, free_start = kernels.partition.partition(
                contiguous(rows.labels[call]),
                rows.labels.itemsize,
                one,
                readable(rows.scores[call]),
                None if rows.payload is None else rows.payload[call],
                plan.key_ranges,
                plan.bucket_of_cell,
                slice_cursors,
                next_block,
                free_start,
                items,
            )
            if n_positives < 0:
                raise InvalidValues
            results.append((n_positives, positive_sum, negative_sum))
        cursors[number] = slice_cursors

    run_tasks(partition_slice, range(len(slices)), threads)

    # `fsum` is exact, so the order in which the calls ended does not matter.
    positive_counts, positive_sums, negative_sums = zip(*results, strict=True)
    positives = sum(positive_counts)
    totals = Totals(positives, n_rows - positives)
    payload_totals = Totals(math.fsum(positive_sums), math.fsum(negative_sums))

    blocks = _scratch.empty(n_blocks, BLOCK)
    buckets = np.empty(n_buckets, BUCKET)
    n_blocks, n_buckets = kernels.blocks.list_buckets(
        np.array(first_blocks), cursors, next_block, plan.first_negative_bucket, blocks, buckets
    )
    chunk_rows = _evened_out(chunk_rows, rows, threads)
    chunks = _group_into_chunks(items, blocks[:n_blocks], buckets[:n_buckets], chunk_rows)
    return Partitioned(chunks, totals, payload_totals, threads)


def _evened_out(chunk_rows: int, rows: LoadedRows, threads: int) -> int:
    """Return a size near `chunk_rows` that gives every thread the same number of chunks."""
    n_rows = len(rows.scores)
    if rows.payload is not None:
        # Weights are summed in each chunk, so the chunks must not depend on the number of threads.
        threads = 2
    per_thread = min(math.ceil(n_rows / (threads * chunk_rows)), _tuning.MOST_CHUNKS_PER_THREAD)
    return math.ceil(n_rows / (threads * per_thread))


def _group_into_chunks(items: Array, blocks: Array, buckets: Array, chunk_rows: int) -> list[Chunk]:
    """Group neighbouring buckets into chunks. A long bucket, which may be one tie, stays alone."""
    listed = np.empty((len(buckets), 4), np.int64)
    n_chunks = kernels.blocks.list_chunks(buckets, chunk_rows, _tuning.CHUNK_ROWS, listed)
    chunks = []
    for first, stop, n_rows, longest in listed[:n_chunks].tolist():
        chunks.append(Chunk(items, blocks, buckets[first:stop], n_rows, longest))
    return chunks
