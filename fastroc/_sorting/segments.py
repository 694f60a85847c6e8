"""Many binary problems at once, each a *segment* of the same arrays.

Short segments are counted in batches, with one thread for each batch. A long one is counted by
itself, and takes any threads that are free.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .. import _scratch, _tuning
from .._native import kernels
from .._native.dtypes import contiguous
from .._tables.areas import Area
from .._tables.table import Tables
from .._threads import blocks, run_tasks, threads_for
from .._types import Array
from . import engines
from .rows import Rows

_Result = TypeVar("_Result")


class Segments(NamedTuple):
    """Checked rows, one segment after another. `offsets` has each one's start, and then the end."""

    rows: Rows
    offsets: Array

    def tables(self) -> Tables:
        """Return each segment's table."""

        def table_of_long(rows: Rows) -> Tables:
            return engines.table(rows).as_tables()

        return Tables.join(self._map(engines.tables, table_of_long))

    def areas(self, area: Area) -> Array:
        """Return each segment's area, or nan where it is undefined. No table outlives its batch."""

        def areas_of_batch(rows: Rows, offsets: Array) -> Array:
            return engines.areas(rows, offsets, area)

        def area_of_long(rows: Rows) -> Array:
            return np.array([engines.area(rows, area)])

        return np.concatenate(self._map(areas_of_batch, area_of_long))

    def sizes(self, *, only_positives: bool) -> Array:
        """Return the number of rows in each segment, or their weight. None may be empty."""
        is_positive, _, weights = self.rows
        if weights is None and not only_positives:
            return np.diff(self.offsets)
        if weights is None:
            counted = is_positive
        elif only_positives:
            counted = is_positive * weights
        else:
            counted = weights
        return np.add.reduceat(counted, self.offsets[:-1])

    def _map(
        self, of_batch: Callable[[Rows, Array], _Result], of_long: Callable[[Rows], _Result]
    ) -> list[_Result]:
        """Return the result for each batch of short segments and for each long one, in order."""
        # A batch ends when it is full, and on either side of a long segment.
        is_long = np.diff(self.offsets) >= _tuning.LONG_SEGMENT
        fills_batch = np.diff(self.offsets // _tuning.SEGMENT_BATCH_ROWS) > 0
        is_before_long_or_last = np.append(is_long[1:], True)
        stops = np.flatnonzero(fills_batch | is_long | is_before_long_or_last) + 1
        batches = list(itertools.pairwise([0, *stops.tolist()]))

        def run_batch(batch: tuple[int, int]) -> _Result:
            part = self._part(batch)
            if is_long[batch[0]]:
                return of_long(part.rows)
            return of_batch(part.rows, part.offsets)

        # Threads wait for each other less if each has a batch of its own. But that takes scratch
        # memory for each, so the longest segments take turns.
        is_alone = np.diff(self.offsets) >= _tuning.LONE_SEGMENT
        shared = [batch for batch in batches if not is_alone[batch[0]]]
        shared_results = iter(run_tasks(run_batch, shared, threads_for(len(self.rows.scores))))
        return [
            run_batch(batch) if is_alone[batch[0]] else next(shared_results) for batch in batches
        ]

    def _part(self, batch: tuple[int, int]) -> Segments:
        first, stop = batch
        offsets = self.offsets[first : stop + 1]
        return Segments(self.rows.cut(slice(offsets[0], offsets[-1])), offsets - offsets[0])


def of_rows(is_positive: Array, scores: Array, flat_weights: Array | None = None) -> Segments:
    """Return a segment for each row of two matrices."""
    n_segments, length = scores.shape
    rows = Rows(is_positive.ravel(), scores.ravel(), flat_weights)
    return Segments(rows, np.arange(n_segments + 1) * length)


def transposed(matrix: Array) -> Array:
    """Return the transpose in C order. Unlike NumPy, this copies in bands that fit the cache."""
    if matrix.flags.f_contiguous:
        return matrix.T
    n_rows, n_columns = matrix.shape
    result = _scratch.empty(matrix.size, matrix.dtype).reshape(n_columns, n_rows)

    def copy_band(band: slice) -> None:
        result[:, band] = matrix[band].T

    band_rows = max(256, _tuning.BAND_SCORES // n_columns)
    run_tasks(copy_band, blocks(0, n_rows, band_rows), threads_for(matrix.size))
    return result


def of_groups(codes: Array, n_groups: int, rows: Rows) -> Segments:
    """Return a segment for each group. `codes` is as in `gather_by_group`."""
    gathered, offsets = gather_by_group(codes, n_groups, rows)
    return Segments(Rows(*gathered), offsets)


def gather_by_group(
    codes: Array, n_groups: int, columns: Sequence[Array | None]
) -> tuple[list[Any], Array]:
    """Return the columns with one group after another, and each group's start and then the end.

    `codes` has each row's group, from 0 to `n_groups - 1`. No other thread may change them. A
    column that is None stays None.
    """
    codes = codes.astype(np.int64, copy=False)
    sizes = np.zeros(n_groups, np.int64)
    kernels.segments.count_groups(codes, sizes)
    offsets = np.append(0, sizes.cumsum())

    def gather(column: Array | None) -> Array | None:
        if column is None:
            return None
        if column.itemsize > 8:
            # No kernel reads long doubles.
            return column[codes.argsort(kind="stable")]
        # As unsigned words, all dtypes of one width share a variant of the kernel.
        words = contiguous(column.view(f"u{column.itemsize}"))
        gathered = _scratch.empty(len(words), words.dtype)
        kernels.segments.gather_groups(codes, words, offsets.copy(), gathered)
        return gathered.view(column.dtype)

    return run_tasks(gather, columns, threads_for(len(codes))), offsets
