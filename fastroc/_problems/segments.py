"""Many binary problems at once: short ones share a call and a thread, and long ones get all threads."""

import functools
import itertools
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from .. import _engines, _kernels, _tuning
from .._engines.rows import Rows
from .._kernels.dtypes import readable
from .._kernels.switch import either
from .._tables.areas import Area
from .._tables.table import Tables
from .._threads import blocks, run_tasks, threads_for
from .._types import Array

_Result = TypeVar("_Result")


class Segments(NamedTuple):
    """Checked rows, one segment after another. `offsets` has each segment's first row, and then the end."""

    rows: Rows
    offsets: Array

    def tables(self) -> Tables:
        return Tables.join(self._map(_engines.tables, lambda rows: _engines.table(rows).alone()))

    def areas(self, area: Area) -> Array:
        """Each segment's area, and nan where it is undefined. No table outlives its batch."""
        short = functools.partial(_engines.areas, area=area)
        return np.concatenate(self._map(short, lambda rows: np.array([_engines.area(rows, area)])))

    def sizes(self, *, only_positives: bool) -> Array:
        """The rows, or their weight, in each segment. None may be empty."""
        positive, _, weights = self.rows
        if weights is None and not only_positives:
            return np.diff(self.offsets)
        counted = positive if only_positives else True
        return np.add.reduceat(counted if weights is None else counted * weights, self.offsets[:-1])

    def _map(self, short: Callable[[Rows, Array], _Result], long: Callable[[Rows], _Result]) -> list[_Result]:
        """`short` of each batch of short segments, and `long` of the rows of each long one, in order."""

        def compiled() -> list[_Result]:
            is_long = np.diff(self.offsets) >= _tuning.LONG_SEGMENT
            fills_batch = np.diff(self.offsets // _tuning.SEGMENT_BATCH_ROWS) > 0
            ends = np.flatnonzero(fills_batch | is_long | np.append(is_long[1:], True)) + 1
            batches = list(itertools.pairwise([0, *ends.tolist()]))
            shorts = [batch for batch in batches if not is_long[batch[0]]]
            threads = threads_for(len(self.rows.scores))
            results = iter(run_tasks(lambda each: short(*self._part(*each)), shorts, threads))
            return [long(self._part(first, last).rows) if is_long[first] else next(results) for first, last in batches]

        return either(compiled, lambda: [short(*self)], len(self.rows.scores))

    def _part(self, first: int, last: int) -> "Segments":
        offsets = self.offsets[first : last + 1]
        return Segments(self.rows.cut(slice(offsets[0], offsets[-1])), offsets - offsets[0])


def of_rows(positive: Array, scores: Array, flat_weights: Array | None = None) -> Segments:
    """A segment for each row of two matrices."""
    count, length = scores.shape
    return Segments(Rows(positive.ravel(), scores.ravel(), flat_weights), np.arange(count + 1) * length)


def transposed(matrix: Array) -> Array:
    """The transpose in C order. It is copied in bands that stay in cache, as NumPy's own copy is not."""
    if matrix.flags.f_contiguous:
        return matrix.T
    result = np.empty(matrix.shape[::-1], matrix.dtype)
    bands = blocks(0, len(matrix), max(256, (1 << 16) // matrix.shape[1]))
    run_tasks(lambda band: np.copyto(result[:, band], matrix[band].T), bands, threads_for(matrix.size))
    return result


def of_groups(codes: Array, rows: Rows) -> Segments:
    """A segment for each code, from 0 to the greatest. No other thread may hold the codes."""
    offsets = np.concatenate(([0], np.cumsum(np.bincount(codes))))
    columns = [column for column in rows if column is not None]

    def gather(column: Array) -> Array:
        if column.itemsize > 8:
            return column[codes.argsort(kind="stable")]
        words = readable(column.view(f"u{column.itemsize}"))  # One kernel serves every dtype of a width.
        gathered = np.empty_like(words)
        _kernels.segments.gather_groups(codes, words, offsets.copy(), gathered)
        return gathered.view(column.dtype)

    def compiled() -> list[Array]:
        return run_tasks(gather, columns, threads_for(len(codes)))

    def portable() -> list[Array]:
        order = codes.argsort(kind="stable")
        return [column[order] for column in columns]

    return Segments(Rows(*either(compiled, portable, len(codes))), offsets)
