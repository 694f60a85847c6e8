"""Drive the kernels that order rows by descending score. docs/kernel.md draws the steps."""

import itertools
from typing import Any, NamedTuple

import numpy as np

from ... import _kernels, _tuning
from ..._kernels.dtypes import key_dtype, readable
from ..._threads import blocks, even_slices, run_tasks, threads_for
from ..._types import Array
from . import grid

_SAMPLE_ROWS = 512


def slice_of(array: Array | None, start: int, stop: int) -> Array | None:
    return None if array is None else array[start:stop]


class Chunk(NamedTuple):
    """Neighbouring buckets on one side of the line: the work that a thread takes at a time."""

    items: Array
    payload: Any  # An array, or None.
    bounds: Array
    lower: bool

    def sorted(self, *, keep_scores: bool) -> "Chunk":
        """Sort in place. An area needs only the order of the scores, which is quicker to get."""
        _kernels.sort.sort_buckets(self.items, self.payload, self.bounds, keep_scores)
        return self


class Buckets(NamedTuple):
    """Rows grouped into chunks of descending, disjoint score ranges."""

    chunks: list[Chunk]
    threads: int


def into_buckets(labels: Array, scores: Array, source: Array | None) -> Buckets | None:
    """Copy rows into buckets, each with its value of `source`. The cuts depend on the data alone, not on threads.

    Returns None if a label is not 0 or 1, or a score is not finite.
    """
    rows = len(scores)
    if rows <= _tuning.SMALL:
        return _packed(labels, scores, source)
    # Each further bucket slows the scatter, which pays only while it spares the sort a split.
    fine = source is None and rows <= 2 * _tuning.BUCKETS * _kernels.sort.LEAF
    target = max(_tuning.BUCKET_ROWS, rows // (2 * _tuning.BUCKETS if fine else _tuning.BUCKETS))
    step = rows // _SAMPLE_ROWS | 1
    if (sample := _packed(labels[::step], scores[::step], None)) is None:
        return None
    sides = [(side.sorted(keep_scores=True).items, side.lower) for side in sample.chunks]
    rulers, upper_cells, all_cells = grid.lay(
        sides, _tuning.CELLS_PER_BUCKET * rows // target, zoom=rows > 2 * _tuning.CHUNK_ROWS
    )
    threads = threads_for(rows)
    slices = even_slices(rows, max(threads, -(-rows // _tuning.SLICE_ROWS)))
    parts = [blocks(each.start, each.stop, _tuning.BLOCK_ROWS) for each in slices]
    all_cells += 32  # Keeps one thread's counts out of the cache lines of the next.
    cells, counts = np.empty(rows, np.uint16), np.zeros((len(parts), all_cells), np.uint32)

    def count(part: int) -> None:
        for block in parts[part]:
            _kernels.scatter.count_cells(readable(scores[block]), rulers, cells[block], counts[part])

    run_tasks(count, range(len(parts)), threads)

    room = 2 * (rows // target) + 16  # Two neighbouring buckets always exceed the target, except across the line.
    bucket_of, bounds = np.empty(all_cells, np.uint16), np.zeros(room, np.int64)
    cursors = np.zeros((len(parts), room), np.int64)
    buckets, upper = _kernels.scatter.plan_buckets(counts, upper_cells, target, bucket_of, cursors, bounds)
    items, payload = _allocate(scores, source)

    def deal(part: int) -> bool:
        for block in parts[part]:
            columns = readable(labels[block]), readable(scores[block]), slice_of(source, block.start, block.stop)
            if not _kernels.scatter.scatter(*columns, cells[block], bucket_of, cursors[part], items, payload):
                return False
        return True

    if not all(run_tasks(deal, range(len(parts)), threads)):
        return None
    return Buckets(_chunks(items, payload, bounds[: buckets + 1], upper), threads)


def _allocate(scores: Array, source: Array | None) -> tuple[Array, Array | None]:
    return np.empty(len(scores), key_dtype(scores.dtype)), None if source is None else np.empty_like(source)


def _packed(labels: Array, scores: Array, source: Array | None) -> Buckets | None:
    items, payload = _allocate(scores, source)
    upper, rows = _kernels.keys.pack(readable(labels), readable(scores), source, items, payload), len(items)
    if upper < 0:
        return None
    if upper in (0, rows):
        return Buckets([Chunk(items, payload, np.array((0, rows)), upper == 0)], 1)
    return Buckets([_chunk(items, payload, np.array(ends), upper) for ends in ((0, upper), (upper, rows))], 1)


def _chunks(items: Array, payload: Array | None, bounds: Array, upper: int) -> list[Chunk]:
    size = max(_tuning.CHUNK_ROWS, len(items) // 128)
    marks = np.array([*range(0, len(items), size), upper, len(items)])
    cuts = sorted({*bounds.searchsorted(marks).tolist()})
    return [_chunk(items, payload, bounds[first : last + 1], upper) for first, last in itertools.pairwise(cuts)]


def _chunk(items: Array, payload: Array | None, bounds: Array, upper: int) -> Chunk:
    start, stop = int(bounds[0]), int(bounds[-1])
    return Chunk(items[start:stop], slice_of(payload, start, stop), bounds - start, start >= upper)
