"""The engine for any scores: a radix pass into buckets, and a sorting network within each.

`partitioning` puts the rows into buckets, and groups those into chunks. `chunks` sorts and counts
one chunk. The functions here run the chunks on threads, and join their results in order of score.
A *stretch* is one chunk's part of the table, counted from zero. Adding the totals of the rows
`above` it gives its place in the whole. docs/kernel.md follows an example through all of it.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ... import _scratch, _tuning
from ..._constants import LAST
from ..._native import kernels
from ..._native.dtypes import ScoreEncoding, orderable
from ..._tables.areas import PAIR_AREA, PRECISION_AREA, Area
from ..._tables.curves import Points
from ..._tables.table import NO_THRESHOLDS, ZERO_TOTALS, Table, Tables, Totals, shorten
from ..._threads import run_in_order, run_tasks, threads_for
from ..._types import Array
from ..rows import ONE_RUN, Order, Rows
from .chunks import Chunk, SortedChunk, WeightedTie
from .curve_writer import CurveWriter
from .partitioning import LoadedRows, Partitioned, into_chunks, pack
from .ranks import auc_of_chunks


def _partitioned(
    rows: Rows, chunk_rows: int, rows_per_thread: int | None = None, *, numbered: bool = False
) -> tuple[Partitioned, ScoreEncoding]:
    """Return the rows in chunks, and the way from the scores that are sorted back to the rows'.

    A payload is sorted along with each row: its number if the rows are `numbered`, and otherwise
    any weight. `chunk_rows` is the size of a chunk only for rows with no payload.
    """
    n_rows = len(rows.scores)
    payload = rows.weights
    if numbered:
        payload = _scratch.empty(n_rows)
        kernels.counting.write_row_numbers(payload)
    if payload is None:
        threads = threads_for(n_rows, rows_per_thread)
    else:
        # A payload must add up alike on any number of threads. A second thread would bring a
        # partition pass, so it is used only for rows that one thread would partition too.
        chunk_rows = _tuning.CHUNK_ROWS
        threads = 1
        if n_rows > _tuning.PARTITION_ROWS:
            threads = threads_for(n_rows, _tuning.PAYLOAD_ROWS_PER_THREAD)
    scores, encoding = orderable(rows.scores)
    return into_chunks(LoadedRows(rows.labels, scores, payload), chunk_rows, threads), encoding


def _empty_table(n_rows: int, score_dtype: np.dtype[Any], count_dtype: type) -> Table:
    """Return room for a table. Pages that ties leave unused are never touched."""
    thresholds = np.empty(n_rows, score_dtype)
    return Table(thresholds, np.empty(n_rows, count_dtype), np.empty(n_rows, count_dtype))


def table(rows: Rows) -> Table:
    partitioned, encoding = _partitioned(rows, _tuning.CHUNK_ROWS)
    if rows.weights is None:
        counted = _empty_table(len(rows.scores), encoding.ordered, np.int64)
        size = _write_counts(partitioned, counted)
    else:
        counted = _empty_table(len(rows.scores), encoding.ordered, np.float64)
        size = _write_weights(partitioned, counted)
    shorten(counted.columns, size)
    return Table(encoding.restore(counted.thresholds), counted.tp, counted.fp)


def _write_counts(partitioned: Partitioned, target: Table) -> int:
    """Write the table of unweighted rows, and return its length."""
    thresholds, tp, fp = target.columns
    if len(partitioned.chunks) == 1:
        return partitioned.chunks[0].write_table(thresholds, tp, fp)
    size = 0
    above = ZERO_TOTALS

    def count(chunk: Chunk) -> Table:
        return chunk.stretch(thresholds.dtype)

    def place(stretch: Table) -> Callable[[], None]:
        nonlocal size, above
        step = functools.partial(copy, stretch, above, size)
        size += len(stretch.tp)
        above = above.plus(stretch.totals)
        return step

    def copy(stretch: Table, above: Totals, start: int) -> None:
        thresholds[start : start + len(stretch.tp)] = stretch.thresholds
        tp_above, fp_above = map(int, above)
        kernels.counting.copy_counts(
            stretch.tp, stretch.fp, tp_above, fp_above, tp[start:], fp[start:]
        )

    run_in_order(count, place, partitioned.chunks, partitioned.threads)
    return size


def _write_weights(partitioned: Partitioned, target: Table) -> int:
    """Write the table of weighted rows, and return its length.

    The weights add up in one sequence, as scikit-learn's do, because their rounding decides which
    points a curve drops. Only the order within a tie may differ. So the chunks are sorted at the
    same time, but counted one after another.
    """
    thresholds, tp, fp = target.columns
    size = 0

    def place(rows: SortedChunk | WeightedTie) -> Callable[[], None]:
        nonlocal size
        start = size
        above = ZERO_TOTALS
        if start > 0:
            above = Totals(tp[start - 1], fp[start - 1])
        size += rows.write_counts(above, ONE_RUN, tp[start:], fp[start:])
        return functools.partial(rows.write_thresholds, thresholds[start:size])

    run_in_order(Chunk.sort_weighted, place, partitioned.chunks, partitioned.threads)
    return size


def area(rows: Rows, area: Area) -> float:
    if area is PAIR_AREA:
        partitioned, _ = _partitioned(rows, _tuning.RANKED_CHUNK_ROWS)
        return auc_of_chunks(run_tasks(Chunk.rank, partitioned.chunks, partitioned.threads))

    partitioned, _ = _partitioned(rows, _tuning.COUNTED_CHUNK_ROWS)
    chunks, totals, weight_totals, threads = partitioned

    def count(chunk: Chunk) -> Table:
        if rows.weights is not None:
            return _weigh(chunk)
        return chunk.stretch(None, only_gains=area is PRECISION_AREA)

    if weight_totals is None:
        # The rows were too few to be partitioned, so the only stretch is the whole table.
        return area.of_table(count(chunks[0]))
    if rows.weights is not None:
        totals = weight_totals
    if not area.is_defined(totals.positives, totals.negatives):
        return math.nan
    above = ZERO_TOTALS

    def place(stretch: Table) -> Callable[[], int]:
        nonlocal above
        step = functools.partial(area.sum, stretch.tp, stretch.fp, above, totals)
        above = above.plus(stretch.totals)
        return step

    return area.finish(sum(run_in_order(count, place, chunks, threads)), totals)


def _weigh(chunk: Chunk) -> Table:
    """Return the stretch of the table for a chunk of weighted rows, without its thresholds."""
    rows = chunk.sort_weighted()
    tp = _scratch.empty(rows.most_table_rows)
    fp = _scratch.empty(rows.most_table_rows)
    size = rows.write_counts(ZERO_TOTALS, _tuning.WEIGHT_RUN, tp, fp)
    return Table(NO_THRESHOLDS, tp[:size], fp[:size])


def points(rows: Rows, curve: int, only_corners: bool) -> Points:
    partitioned, encoding = _partitioned(
        rows, _tuning.COUNTED_CHUNK_ROWS, _tuning.CURVE_ROWS_PER_THREAD
    )
    return CurveWriter(partitioned, encoding, curve, only_corners).write()


def tables(rows: Rows, offsets: Array, with_thresholds: bool) -> Tables:
    """Return a table for each of many short segments, on the calling thread."""
    scores, encoding = orderable(rows.scores)
    longest = int(np.diff(offsets).max())
    chunk, _ = pack(LoadedRows(rows.labels, scores, rows.weights), offsets, longest)

    count_dtype = np.int64 if rows.weights is None else np.float64
    counted = _empty_table(len(scores), encoding.ordered, count_dtype)
    thresholds, tp, fp = counted.columns
    table_offsets = np.zeros(len(offsets), np.int64)
    if rows.weights is None:
        size = chunk.write_table(thresholds if with_thresholds else None, tp, fp)
        # Each segment has two buckets, and its table ends with the second.
        table_offsets[1:] = chunk.buckets["table_stop"][1::2]
    else:
        sorted_rows = chunk.sort()
        size = kernels.counting.tabulate_weighted_segments(
            sorted_rows.marks, sorted_rows.payload, offsets, tp, fp, table_offsets
        )
        if with_thresholds:
            sorted_rows.write_thresholds(thresholds)

    if not with_thresholds:
        return Tables(NO_THRESHOLDS, tp[:size], fp[:size], table_offsets)
    shorten(counted.columns, size)
    return Tables(encoding.restore(thresholds), tp, fp, table_offsets)


def placements(rows: Rows) -> Array:
    partitioned, _ = _partitioned(rows, _tuning.CHUNK_ROWS, numbered=True)
    n_rows = len(rows.scores)
    result = _scratch.empty(n_rows, np.int32 if n_rows < 2**30 else np.int64)
    tp_above = 0
    fp_below = int(partitioned.totals.negatives)

    def sort(chunk: Chunk) -> tuple[SortedChunk, int]:
        sorted_rows = chunk.sort()
        return sorted_rows, int(np.count_nonzero(sorted_rows.marks & 1))

    def place(prepared: tuple[SortedChunk, int]) -> Callable[[], None]:
        nonlocal tp_above, fp_below
        chunk, n_positives = prepared
        step = functools.partial(
            kernels.counting.find_placements, chunk.marks, chunk.payload, tp_above, fp_below, result
        )
        tp_above += n_positives
        fp_below -= len(chunk.marks) - n_positives
        return step

    run_in_order(sort, place, partitioned.chunks, partitioned.threads)
    return result


def order(rows: Rows, with_thresholds: bool) -> Order:
    partitioned, encoding = _partitioned(rows, _tuning.CHUNK_ROWS, numbered=True)
    n_rows = len(rows.scores)
    row_numbers = _scratch.empty(n_rows, np.int64)
    marks = _scratch.empty(n_rows, np.uint8)
    thresholds = np.empty(n_rows if with_thresholds else 0, encoding.ordered)
    rows_above = 0
    thresholds_above = 0

    def place(chunk: SortedChunk) -> Callable[[], None]:
        nonlocal rows_above, thresholds_above
        step = functools.partial(write, chunk, rows_above, thresholds_above)
        rows_above += len(chunk.marks)
        thresholds_above += int(np.count_nonzero(chunk.marks >= LAST))
        return step

    def write(chunk: SortedChunk, first_row: int, first_threshold: int) -> None:
        places = slice(first_row, first_row + len(chunk.marks))
        row_numbers[places] = chunk.payload
        marks[places] = chunk.marks
        if with_thresholds:
            chunk.write_thresholds(thresholds[first_threshold:])

    run_in_order(Chunk.sort, place, partitioned.chunks, partitioned.threads)
    shorten((thresholds,), thresholds_above)
    return Order(row_numbers, marks, encoding.restore(thresholds))
