"""The second step of the radix engine: sort and count a chunk, which is one thread's task."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ... import _scratch, _tuning
from ..._constants import LOW_BITS, workspace_bytes
from ..._native import kernels
from ..._tables.table import NO_THRESHOLDS, Table, Totals
from ..._types import Array
from .ranks import Ranks

_NO_HISTOGRAM = np.empty(0, np.uint8)


class Chunk(NamedTuple):
    """Some neighbouring buckets.

    `items` and `blocks` are shared by all chunks, and `buckets` has this chunk's own. `n_rows` is
    the number of rows in them, and `longest` is no less than the number in any one.
    """

    items: Array
    blocks: Array
    buckets: Array
    n_rows: int
    longest: int

    def rank(self) -> Ranks:
        """Return the ranks of the positives among rows that have no payload."""
        tied_positives = self._positives_if_one_tie()
        if tied_positives is not None:
            return Ranks(self.n_rows, tied_positives, tied_positives * (self.n_rows - 1))
        positives, high, low = kernels.chunks.rank_buckets(
            self.items, self.blocks, self.buckets, self._histogram(), self._workspace()
        )
        return Ranks(self.n_rows, positives, (high << LOW_BITS) + low)

    def stretch(self, score_dtype: np.dtype[Any] | None, only_gains: bool = False) -> Table:
        """Return the stretch of the table for rows that have no payload.

        Without a `score_dtype` it has no thresholds. With `only_gains` it may then lack rows that
        gain no positive, other than its last.
        """
        # AVX2 can turn counts of 32 bits into floats in vectors.
        count_dtype = np.int32 if self.n_rows < 2**31 else np.int64
        tied_positives = self._positives_if_one_tie()
        if tied_positives is not None:
            tp = np.array([tied_positives], count_dtype)
            return Table(self.score_of_tie(score_dtype, words_per_row=1), tp, self.n_rows - tp)

        thresholds = None
        if score_dtype is not None:
            thresholds = _scratch.empty(self.n_rows, score_dtype)
        tp = _scratch.empty(self.n_rows, count_dtype)
        fp = _scratch.empty(self.n_rows, count_dtype)
        size = self.write_table(thresholds, tp, fp, only_gains)
        if thresholds is None:
            return Table(NO_THRESHOLDS, tp[:size], fp[:size])
        return Table(thresholds[:size], tp[:size], fp[:size])

    def write_table(
        self, thresholds: Array | None, tp: Array, fp: Array, only_gains: bool = False
    ) -> int:
        """Write that stretch to columns with room for every row, and return its length."""
        histogram = self._histogram()
        workspace = self._workspace()
        return kernels.chunks.count_buckets(
            self.items,
            self.blocks,
            self.buckets,
            only_gains,
            histogram,
            workspace,
            thresholds,
            tp,
            fp,
        )

    def sort(self) -> SortedChunk:
        """Sort rows that have a payload."""
        items = _scratch.empty(self.n_rows, np.uint64)
        payload = _scratch.empty(self.n_rows)
        marks = _scratch.empty(self.n_rows, np.uint8)
        kernels.chunks.sort_buckets(
            self.items, self.blocks, self.buckets, self._workspace(), items, payload, marks
        )
        return SortedChunk(items, payload, marks, self.buckets)

    def sort_weighted(self) -> SortedChunk | WeightedTie:
        """Sort rows whose payload is their weights, unless they are one long tie."""
        if self._is_one_long_bucket() and kernels.ties.is_weighted_tie(
            self.items, self.blocks_of_bucket()
        ):
            return WeightedTie(self)
        return self.sort()

    def _workspace(self) -> Array:
        n_bytes = workspace_bytes(self.longest, self.items.itemsize)
        if self.n_rows < _tuning.LEAST_SCRATCH_ROWS:
            # A workspace is never small, but a few rows touch little of it.
            return np.empty(n_bytes, np.uint8)
        return _scratch.empty(n_bytes, np.uint8)

    def _histogram(self) -> Array:
        """Return space to count dense buckets in, unless the buckets are too short to be dense."""
        if self.n_rows <= _tuning.DENSE_ROWS * len(self.buckets):
            return _NO_HISTOGRAM
        return _scratch.empty(_tuning.DENSE_BYTES, np.uint8)

    def _is_one_long_bucket(self) -> bool:
        return self.n_rows > _tuning.CHUNK_ROWS and len(self.buckets) == 1

    def blocks_of_bucket(self) -> Array:
        """Return the blocks of the first bucket."""
        bucket = self.buckets[0]
        return self.blocks[bucket["first_block"] :][: bucket["n_blocks"]]

    def _positives_if_one_tie(self) -> int | None:
        """Return the number of positives if the rows, which have no payload, are one long tie."""
        if not self._is_one_long_bucket():
            return None
        positives = kernels.ties.count_tie(self.items, self.blocks_of_bucket())
        if positives < 0:
            return None
        return positives

    def score_of_tie(self, score_dtype: np.dtype[Any] | None, words_per_row: int) -> Array:
        """Return the one threshold of a tie, or no thresholds if there is no `score_dtype`."""
        if score_dtype is None:
            return NO_THRESHOLDS
        first_item = self.items[self.blocks_of_bucket()["start"][0] * words_per_row :]
        threshold = np.empty(1, score_dtype)
        kernels.ties.write_score(first_item, self.buckets["is_negative"][0], threshold)
        return threshold


class SortedChunk(NamedTuple):
    """The rows of some buckets by descending score, each with its item, payload and mark."""

    items: Array
    payload: Array
    marks: Array
    buckets: Array

    @property
    def most_table_rows(self) -> int:
        return len(self.marks)

    def write_counts(self, above: Totals, run: int, tp: Array, fp: Array) -> int:
        """Write the running weights, going on from those `above`, and return how many there are.

        Weights are summed `run` at a time.
        """
        return kernels.counting.tabulate_weights(
            self.marks, self.payload, run, above.positives, above.negatives, tp, fp
        )

    def write_thresholds(self, thresholds: Array) -> None:
        """Write the threshold of each of the counts that were written."""
        kernels.chunks.find_thresholds(self.items, self.marks, self.buckets, thresholds)


class WeightedTie(NamedTuple):
    """A chunk of weighted rows that all have one score. It is read as `SortedChunk` are."""

    chunk: Chunk
    most_table_rows: int = 1

    def write_counts(self, above: Totals, run: int, tp: Array, fp: Array) -> int:
        has_weight, tp[0], fp[0] = kernels.ties.weigh_tie(
            self.chunk.items, self.chunk.blocks_of_bucket(), run, above.positives, above.negatives
        )
        return int(has_weight)

    def write_thresholds(self, thresholds: Array) -> None:
        thresholds[:] = self.chunk.score_of_tie(thresholds.dtype, words_per_row=2)
