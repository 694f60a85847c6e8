"""One pass over the marks of sorted rows: the counts at each distinct score.

`sides` has two ranges for each segment, its upper rows and its lower. The first segment's counts go on from those above
it, and the others' start from zero. The row at which each one's table ends goes to `ends`, unless that is empty. Every
row is written, and a tie then overwrites it: that costs less than a branch which cannot be predicted.
"""

import numpy as np

from .compiling import BytesIn, BytesOut, FloatsIn, FloatsOut, In, IntsIn, IntsOut, Out, helper, kernel
from .formulas import LAST
from .machine import stack_array, viewed, window

_LABEL_OF_MARK = np.array([0.0, 1.0, 0.0, 1.0])  # LLVM would turn a choice between floats into a branch.
_BATCH = 128  # Running counts within a batch fit a byte.
_BYTES = np.uint64(0x0101_0101_0101_0101)
_ALL_LAST = _BYTES * np.uint64(LAST)
_TO_BITS = np.uint64(0x0102_0408_1020_4080)  # Multiplying by it gathers the last bits of a word's bytes in its top one.
# For each byte, the places of its set bits, as the bytes of a word.
_PLACES = (
    np.argsort(~np.arange(256)[:, None] >> np.arange(8) & 1, kind="stable").astype(np.uint8).view(np.uint64).ravel()
)


@helper
def _write_untied(words: In, positives: int, negatives: int, within: Out, tp: Out, fp: Out) -> int:
    """Write a row for each mark of a batch, and return its positives."""
    sums, found, count = viewed(within, np.uint64), np.uint64(0), tp.dtype.type
    for i in range(_BATCH // 8):  # A multiplication gives the running sums of a word's eight bytes.
        sums[i] = ((words[i] & _BYTES) + found) * _BYTES
        found = sums[i] >> np.uint64(56)
    for i in range(_BATCH):
        tp[i] = count(positives) + count(within[i])
    for i in range(_BATCH):
        fp[i] = count(negatives + 1) + count(i) - count(within[i])
    return np.int64(found)


@helper
def _write_gains(words: In, positives: int, negatives: int, places: Out, tp: Out, fp: Out) -> int:
    """Write a row for each positive of a batch, and return their number."""
    found, count = 0, tp.dtype.type
    for i in range(_BATCH // 8):
        labels = words[i] & _BYTES
        eight = _PLACES[labels * _TO_BITS >> np.uint64(56)] + np.uint64(8 * i) * _BYTES
        viewed(window(places, found, 8), np.uint64)[0] = eight
        found += np.int64(labels * _BYTES >> np.uint64(56))
    for i in range(_BATCH):
        tp[i] = count(positives + 1) + count(i)
    for i in range(_BATCH):
        fp[i] = count(negatives) + count(places[i]) - count(i)
    return found


@kernel
def tabulate(
    marks: BytesIn, sides: IntsIn, tp_above: int, fp_above: int, only_gains: bool, tp: Out, fp: Out, ends: IntsOut
) -> int:
    """Write the running counts, and return how many rows they take.

    With `only_gains`, a row that gains no positive may be left out, unless it is a table's last.
    """
    row, positives, seen, scratch = np.uint64(0), tp_above, tp_above + fp_above, stack_array(_BATCH, np.uint8)
    for segment in range(len(sides) >> 1):
        stop = sides[2 * segment + 2]
        for start in range(sides[2 * segment], stop, _BATCH):
            batch = window(marks, start, min(_BATCH, stop - start))
            words, common = viewed(batch, np.uint64), _ALL_LAST if len(batch) == _BATCH else np.uint64(0)
            for i in range(_BATCH // 8 if common else 0):
                common &= words[i]
            if common == _ALL_LAST:  # With no ties, it runs in vectors.
                batch_tp, batch_fp = window(tp, row, _BATCH), window(fp, row, _BATCH)
                # The batch's first row gains the positives of a tie that it ends, whatever its own label.
                if only_gains and start + _BATCH < stop and start > 0 and marks[np.uint64(start - 1)] & LAST:
                    found = written = _write_gains(words, positives, seen - positives, scratch, batch_tp, batch_fp)
                else:
                    found = _write_untied(words, positives, seen - positives, scratch, batch_tp, batch_fp)
                    written = _BATCH
                row, positives, seen = row + np.uint64(written), positives + found, seen + _BATCH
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
