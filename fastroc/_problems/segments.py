"""Many binary problems at once: short ones share a call and a thread, and long ones get all threads."""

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

    def batches(self) -> list[Tables]:
        """Every segment's table, in order, as the batches that were counted together."""
        return self._map(lambda tables: tables, lambda rows: _engines.table(rows).alone())

    def tables(self) -> Tables:
        return Tables.join(self.batches())

    def areas(self, area: Area) -> Array:
        """Each segment's area, and nan where it is undefined. No table outlives its batch."""
        return np.concatenate(self._map(area.of_tables, lambda rows: np.array([_engines.area(rows, area)])))

    def sizes(self, *, only_positives: bool) -> Array:
        """The rows, or their weight, in each segment. None may be empty."""
        positive, _, weights = self.rows
        if weights is None and not only_positives:
            return np.diff(self.offsets)
        counted = positive if only_positives else True
        return np.add.reduceat(counted if weights is None else counted * weights, self.offsets[:-1])

    def _map(self, short: Callable[[Tables], _Result], long: Callable[[Rows], _Result]) -> list[_Result]:
        def compiled() -> list[_Result]:
            is_long = np.diff(self.offsets) >= _tuning.LONG_SEGMENT
            cuts = (
                np.diff(self.offsets // _tuning.SEGMENT_BATCH_ROWS).astype(bool)
                | is_long
                | np.append(is_long[1:], True)
            )
            batches = list(itertools.pairwise([0, *(np.flatnonzero(cuts) + 1).tolist()]))
            shorts = [batch for batch in batches if not is_long[batch[0]]]
            results = iter(
                run_tasks(lambda each: short(_engines.tables(*self._part(*each))), shorts, threads_for(size))
            )
            return [long(self._part(first, last).rows) if is_long[first] else next(results) for first, last in batches]

        size = len(self.rows.scores)
        return either(compiled, lambda: [short(_engines.tables(*self))], size)

    def _part(self, first: int, last: int) -> "Segments":
        offsets = self.offsets[first : last + 1]
        return Segments(self.rows.cut(slice(offsets[0], offsets[-1])), offsets - offsets[0])


def of_rows(positive: Array, scores: Array, weights: Array | None = None, keep: Array | None = None) -> Segments:
    """A segment for each row of two matrices, with a weight for each column, and only the entries in `keep`."""
    count, length = scores.shape
    tiled = None if weights is None else np.tile(weights, count)
    if keep is None:
        return Segments(Rows(positive.ravel(), scores.ravel(), tiled), np.arange(count + 1) * length)
    offsets = np.concatenate(([0], np.cumsum(keep.sum(axis=1))))
    return Segments(Rows(positive[keep], scores[keep], None if tiled is None else tiled[keep.ravel()]), offsets)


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

    def portable() -> list[Array]:
        order = codes.argsort(kind="stable")
        return [column[order] for column in columns]

    return Segments(
        Rows(*either(lambda: run_tasks(gather, columns, threads_for(len(codes))), portable, len(codes))), offsets
    )
