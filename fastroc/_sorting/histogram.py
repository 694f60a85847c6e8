"""The engine for scores of 16 bits or fewer: a count for each possible score, and no sort.

bfloat16 may arrive as its bits. Otherwise it and float8 are widened to float32, where the last 16
bits of every score are zero.
"""

from __future__ import annotations

import math

import numpy as np

from .. import _scratch, _tuning
from .._native import kernels
from .._native.dtypes import BFLOAT16_BITS, bits_of_one, contiguous
from .._tables.areas import Area
from .._tables.curves import Points, points_of_table
from .._tables.table import Table
from .._threads import blocks, even_slices, run_tasks, threads_for
from .._types import Array
from . import radix
from .rows import InvalidValues, Rows

_SAMPLE_ROWS = 16  # This many float32 scores are looked at, to guess whether they were widened.


def suits(rows: Rows) -> bool:
    _, scores, weights = rows
    # Weights must add up in the order of a sort, as scikit-learn's do.
    if weights is not None or len(scores) < _tuning.HISTOGRAM_ROWS or not scores.dtype.isnative:
        return False
    if scores.dtype == np.float32:
        sample = scores[:: len(scores) // _SAMPLE_ROWS + 1]
        return not any(bits & 0xFFFF for bits in sample.view(np.uint32).tolist())
    # The bits of bools do not order them, since any byte but 0 is true.
    return scores.itemsize <= 2 and scores.dtype != bool


def _count(rows: Rows) -> Table | None:
    """Return the table, or None if the scores are float32 and need another engine."""
    labels, scores, _ = rows
    words = scores.view(f"u{scores.itemsize}")
    one = bits_of_one(labels.dtype)

    # Each part of the rows gets a histogram of its own.
    threads = threads_for(len(words))
    n_parts = max(threads, math.ceil(len(words) / _tuning.HISTOGRAM_PART_ROWS))
    parts = even_slices(len(words), n_parts)
    score_bits = min(8 * scores.itemsize, 16)
    histograms = _scratch.empty(n_parts * (2 << score_bits), np.uint32).reshape(n_parts, -1)

    rows_per_call = len(words)
    if not (labels.flags.c_contiguous and words.flags.c_contiguous):
        rows_per_call = _tuning.COPIED_ROWS

    def count_part(number: int) -> bool:
        cells = histograms[number]
        cells.fill(0)
        for some in blocks(parts[number].start, parts[number].stop, rows_per_call):
            some_labels = contiguous(labels[some])
            some_words = contiguous(words[some])
            if not kernels.histogram.count_words(
                some_labels, labels.itemsize, one, some_words, cells
            ):
                return False
        return True

    if not all(run_tasks(count_part, range(n_parts), threads)):
        # Narrow scores always fit the histogram, so the fault was in a label.
        if scores.itemsize <= 2:
            raise InvalidValues
        return None
    dtype = np.dtype(np.float32) if scores.dtype == BFLOAT16_BITS else scores.dtype
    return tabulate(histograms, dtype)


def tabulate(histograms: Array, dtype: np.dtype[np.generic]) -> Table:
    """Return the table of one or more histograms that `count_words` filled, one in each row."""
    cells = histograms.reshape(len(histograms), -1, 2)  # By histogram, score's bits and label.
    sign_bit = cells.shape[1] // 2
    if dtype.kind == "f":
        # -0.0 is the same score as 0.0.
        cells[:, 0] += cells[:, sign_bit]
        cells[:, sign_bit] = 0

    # Find the bits that occur. Viewed as uint16, the two flags of a score's labels are one number.
    is_filled = histograms.any(axis=0).view(np.uint16) != 0
    bits = np.flatnonzero(is_filled)[::-1]

    # Put them in order of descending score. Negative scores have the greatest bits.
    if dtype.kind != "u":
        n_negative = np.count_nonzero(bits >= sign_bit)
        negative_bits = bits[:n_negative]
        if dtype.kind == "f":
            # A negative float falls as its bits rise.
            negative_bits = negative_bits[::-1]
        bits = np.concatenate([bits[n_negative:], negative_bits])

    n_dropped_bits = max(8 * dtype.itemsize - 16, 0)
    thresholds = (bits << n_dropped_bits).astype(f"u{dtype.itemsize}").view(dtype)
    # NaN and the infinities have the most extreme bits, so they would come first or last.
    if len(bits) and not (math.isfinite(thresholds[0]) and math.isfinite(thresholds[-1])):
        raise InvalidValues

    negatives, positives = cells.take(bits, axis=1).sum(axis=0, dtype=np.int64).T
    return Table(thresholds, positives.cumsum(), negatives.cumsum())


def table(rows: Rows) -> Table:
    counted = _count(rows)
    if counted is None:
        return radix.table(rows)
    return counted


def area(rows: Rows, area: Area) -> float:
    counted = _count(rows)
    if counted is None:
        return radix.area(rows, area)
    return area.of_table(counted)


def points(rows: Rows, curve: int, only_corners: bool) -> Points:
    counted = _count(rows)
    if counted is None:
        return radix.points(rows, curve, only_corners)
    return points_of_table(curve, counted, only_corners)
