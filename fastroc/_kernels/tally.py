"""One pass over the marks of sorted rows: the counts at each distinct score.

`sides` has two ranges for each segment, its upper rows and its lower. The first segment's counts go on from those above
it, and the others' start from zero. The row at which each one's table ends goes to `ends`, unless that is empty. Every
row is written, and a tie then overwrites it: that costs less than a branch which cannot be predicted.
"""

import numpy as np

from .compiling import BytesIn, BytesOut, FloatsIn, FloatsOut, IntsIn, IntsOut, Out, kernel
from .formulas import LAST
from .machine import stack_array, viewed, window

_LABEL_OF_MARK = np.array([0.0, 1.0, 0.0, 1.0])  # LLVM would turn a choice between floats into a branch.
_BATCH = 128  # Running counts within a batch fit a byte.
_BYTES = np.uint64(0x0101_0101_0101_0101)


@kernel
def tabulate(marks: BytesIn, sides: IntsIn, tp_above: int, fp_above: int, tp: Out, fp: Out, ends: IntsOut) -> int:
    """Write the running counts, and return how many rows they take."""
    row, positives, seen, count = np.uint64(0), tp_above, tp_above + fp_above, tp.dtype.type
    within = stack_array(_BATCH, np.uint8)
    sums = viewed(within, np.uint64)
    for segment in range(len(sides) >> 1):
        stop = sides[2 * segment + 2]
        for start in range(sides[2 * segment], stop, _BATCH):
            batch, common, carried = window(marks, start, min(_BATCH, stop - start)), np.uint64(0), np.uint64(0)
            if len(batch) == _BATCH:  # A multiplication gives the running sums of a word's eight bytes.
                words, common = viewed(batch, np.uint64), _BYTES * np.uint64(LAST)
                for i in range(_BATCH // 8):
                    common &= words[i]
                    sums[i] = ((words[i] & _BYTES) + carried) * _BYTES
                    carried = sums[i] >> np.uint64(56)
            if common == _BYTES * np.uint64(LAST):  # With no ties, the rest runs in vectors.
                batch_tp, batch_fp = window(tp, row, _BATCH), window(fp, row, _BATCH)
                for i in range(_BATCH):
                    batch_tp[i] = count(positives) + count(within[i])
                for i in range(_BATCH):
                    batch_fp[i] = count(seen - positives + 1) + count(i) - count(within[i])
                row, positives, seen = row + np.uint64(_BATCH), positives + np.int64(carried), seen + _BATCH
                continue
            for i in range(len(batch)):
                mark = np.int64(batch[i])
                positives, seen = positives + (mark & 1), seen + 1
                tp[row], fp[row] = positives, seen - positives
                row += np.uint64(mark >> 1)
        if len(ends):
            ends[segment], positives, seen = row, 0, 0
    return np.int64(row)


@kernel
def tabulate_weights(
    marks: BytesIn,
    weights: FloatsIn,
    sides: IntsIn,
    run: int,
    positives: float,
    negatives: float,
    tp: FloatsOut,
    fp: FloatsOut,
    ends: IntsOut,
) -> int:
    """Write the running weights, and return how many rows they take.

    Weights are summed `run` at a time, and then those sums are, which keeps rounding from building up.
    """
    row, tp_before, fp_before = np.uint64(0), 0.0, 0.0
    for segment in range(len(sides) >> 1):
        stop = sides[2 * segment + 2]
        for start in range(sides[2 * segment], stop, run):
            size = min(run, stop - start)
            rows, values = window(marks, start, size), window(weights, start, size)
            for i in range(size):
                mark, weight = np.uint64(rows[i]), values[i]
                share = weight * _LABEL_OF_MARK[mark]
                positives, negatives = positives + share, negatives + (weight - share)
                tp[row], fp[row] = tp_before + positives, fp_before + negatives
                row += mark >> np.uint64(1)
            tp_before, fp_before, positives, negatives = tp_before + positives, fp_before + negatives, 0.0, 0.0
        if len(ends):
            ends[segment], tp_before, fp_before = row, 0.0, 0.0
    return np.int64(row)


@kernel
def skip_weightless(marks: BytesOut, weights: FloatsIn) -> None:
    """Take the LAST mark from each score whose rows all weigh nothing, so that it sets no threshold."""
    weighs = False
    for i in range(len(marks)):
        mark, weighs = marks[i], weighs | (weights[i] > 0)
        marks[i] = mark & (1 + LAST * weighs)
        weighs &= mark < LAST


@kernel
def find_placements(marks: BytesIn, numbers: FloatsIn, tp_above: int, fp_below: int, placements: Out) -> None:
    """Write, at each row's number, twice the rows of the other class that it is rightly ranked against.

    A tie counts half. `fp_below` is the negatives among these rows and below them.
    """
    start, positives = 0, 0
    for i in range(len(marks)):
        positives += marks[i] & 1
        if marks[i] & LAST:
            negatives = i + 1 - start - positives
            of_negative, of_positive = 2 * tp_above + positives, 2 * fp_below - negatives
            for row in range(np.uint64(start), np.uint64(i + 1)):
                placement = of_negative + np.int64(marks[row] & 1) * (of_positive - of_negative)
                placements[np.uint64(np.int64(numbers[row]))] = placement
            start, positives, tp_above, fp_below = i + 1, 0, tp_above + positives, fp_below - negatives
