"""Sort rows that fit in cache, and count them."""

import functools
from typing import Any, NamedTuple

import numpy as np

from ... import _kernels, _tuning
from ..._kernels.dtypes import key_dtype, readable
from ..._tables.table import NOTHING, Totals
from ..._types import Array
from ..rows import Rows, Unclean

NO_PAYLOAD, _NO_INTS, _NO_BYTES = np.empty(0), np.empty(0, np.int64), np.empty(0, np.uint8)


class Sorted(NamedTuple):
    """Rows by descending score. `sides` bounds the upper and the lower rows of each segment in turn."""

    items: Array
    payload: Array
    marks: Array
    sides: Array
    distinct: int

    def totals(self) -> Totals:
        """The rows of each class, whatever the payload."""
        positives = int(np.count_nonzero(self.marks & 1))
        return Totals(positives, len(self.marks) - positives)

    def write_counts(
        self,
        tp: Array,
        fp: Array,
        above: Totals = NOTHING,
        ends: Array = _NO_INTS,
        run: int = 2**62,
        only_gains: bool = False,
    ) -> int:
        """Write the running counts, with any payload as the weights, and return how many rows they take."""
        _, weights, marks, sides, _ = self
        if weights is NO_PAYLOAD:
            tp_above, fp_above = map(int, above)
            return _kernels.tally.tabulate(marks, sides, tp_above, fp_above, only_gains, tp, fp, ends)
        if weights.min(initial=1) == 0:
            _kernels.tally.skip_weightless(marks, weights)
        return _kernels.tally.tabulate_weights(
            marks, weights, sides, run, float(above.positives), float(above.negatives), tp, fp, ends
        )

    def counts(self, only_gains: bool = False) -> tuple[Array, Array]:
        """Running counts from zero. They have 32 bits where that is enough, which AVX2 turns into floats in vectors."""
        dtype = np.float64 if len(self.payload) else np.int32 if len(self.marks) < 2**31 else np.int64
        tp, fp = np.empty(self.distinct, dtype), np.empty(self.distinct, dtype)
        size = self.write_counts(tp, fp, NOTHING, _NO_INTS, _tuning.WEIGHT_RUN, only_gains)
        return (tp, fp) if size == self.distinct else (tp[:size], fp[:size])

    def unpack(self, thresholds: Array) -> None:
        _kernels.packing.unpack(self.items, self.marks, self.sides, thresholds)


@functools.cache
def _bits_of_one(dtype: np.dtype[Any]) -> int:
    return 0 if dtype.kind == "b" else np.ones(1, dtype).view(f"i{dtype.itemsize}").item()


def as_bits(labels: Array) -> tuple[Array, int, int]:
    """Labels as `read_labels` takes them."""
    return labels.ravel().view(np.uint8), labels.itemsize, _bits_of_one(labels.dtype)


def scratch_for(longest: int, more_bytes: int = 0) -> Array:
    return np.empty(_kernels.sort.SCRATCH_BYTES * (longest + 256) + more_bytes, np.uint8)


def split_and_sort(items: Array, payload: Array, bounds: Array, longest: int, keep_scores: bool, marks: Array) -> int:
    """Sort and mark ranges of any length in place, and return the number of distinct scores."""
    finer = np.empty(len(bounds) + 4 * len(items) // _tuning.PIECE + _tuning.FANOUT, np.int64)
    spares = np.empty(longest, items.dtype), np.empty(min(longest, len(payload)))
    bounds = finer[: _kernels.split.split_ranges(items, payload, bounds, *spares, finer)]
    given = _NO_BYTES, _NO_INTS, _NO_INTS, bounds, items.itemsize, keep_scores
    return _kernels.sort.sort_ranges(*given, scratch_for(_tuning.LEAF), items.view(np.uint8), payload, marks)


def sorted_whole(rows: Rows, keep_scores: bool, offsets: Array | None = None) -> Sorted:
    """Sort rows, or each of many segments, with no first pass. An area needs no scores, and is quicker without."""
    labels, scores, source = rows
    size = longest = len(scores)
    if offsets is None:
        sides = np.zeros(3, np.int64)
        sides[2] = size
    else:
        sides, longest = offsets.repeat(2)[:-1], int(np.diff(offsets).max())
    if source is None:
        items, source, payload = np.empty(size, key_dtype(scores.dtype)), NO_PAYLOAD, NO_PAYLOAD
    else:
        items, payload = np.empty(size, np.uint64), np.empty(size)
    marks, scratch = np.empty(size, np.uint8), scratch_for(longest) if longest <= _tuning.LEAF else _NO_BYTES
    distinct = _kernels.packing.pack(
        *as_bits(labels), readable(scores), source, keep_scores, scratch, sides, items, payload, marks
    )
    if distinct < 0:
        raise Unclean
    if scratch is _NO_BYTES:
        distinct = split_and_sort(items, payload, sides, longest, keep_scores, marks)
    return Sorted(items, payload, marks, sides, distinct)
