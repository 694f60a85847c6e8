"""The cumulative pass: from the marks of sorted rows to a table, with a row for each score."""

import numpy as np

from .._constants import LAST
from .decorators import (
    BytesIn,
    BytesOut,
    FloatsIn,
    FloatsOut,
    In,
    IntsIn,
    IntsOut,
    Out,
    UInt64In,
    dtypes,
    helper,
    kernel,
    routine,
)
from .flags import BATCH, ONE_IN_EACH_BYTE, list_set_flags, write_running_counts
from .keys import SCORES, SCORES_AND_KEYS, key_in, score_of
from .machine import stack_array, viewed, window

_LAST_IN_EACH_BYTE = ONE_IN_EACH_BYTE * np.uint64(LAST)
# LLVM would turn a choice between 0.0 and 1.0 into a branch, which could not be predicted.
_LABEL_OF_MARK = np.array([0.0, 1.0, 0.0, 1.0])


@helper
def _has_ties(words: UInt64In) -> bool:
    common_bits = _LAST_IN_EACH_BYTE
    for i in range(BATCH // 8):
        common_bits &= words[i]
    return common_bits != _LAST_IN_EACH_BYTE


@helper
def _tabulate_batch(
    marks: BytesIn, tp_above: int, fp_above: int, only_gains: bool, tp: Out, fp: Out
) -> tuple[int, int]:
    """Tabulate a whole batch in vectors. Returns the number of table rows, and of positives.

    All of `tp` and `fp` is written, since loops of a fixed length are quickest.
    """
    count = tp.dtype.type
    words = viewed(marks, np.uint64)
    positions = stack_array(BATCH, np.uint8)
    running = stack_array(BATCH, np.uint8)

    if _has_ties(words):
        # The last row of each tie makes a table row.
        n_positives = write_running_counts(words, running)
        n_rows = list_set_flags(words, 1, positions)
        for i in range(n_rows):
            running[i] = running[positions[i]]
        for i in range(BATCH):
            tp[i] = count(tp_above) + count(running[i])
        for i in range(BATCH):
            fp[i] = count(fp_above + 1) + count(positions[i]) - count(running[i])
        return n_rows, n_positives

    if only_gains:
        # Each positive makes a table row.
        n_positives = list_set_flags(words, 0, positions)
        for i in range(BATCH):
            tp[i] = count(tp_above + 1) + count(i)
        for i in range(BATCH):
            fp[i] = count(fp_above) + count(positions[i]) - count(i)
        return n_positives, n_positives

    # Each row makes a table row.
    n_positives = write_running_counts(words, running)
    for i in range(BATCH):
        tp[i] = count(tp_above) + count(running[i])
    for i in range(BATCH):
        fp[i] = count(fp_above + 1) + count(i) - count(running[i])
    return BATCH, n_positives


@routine
@dtypes("tp, fp", [np.int32, np.int64])
def tabulate(
    marks: BytesIn, tp_above: int, fp_above: int, only_gains: bool, tp: Out, fp: Out
) -> int:
    """Write the running counts at each distinct score, and return how many table rows they take.

    They go on from the counts above these rows. With `only_gains`, a table row that gains no
    positive may be left out, unless it is the last. `tp` and `fp` have room for every mark.
    """
    n_rows = 0
    positives = tp_above
    n_in_batches = len(marks) & -BATCH
    for start in range(0, n_in_batches, BATCH):
        # A batch's first row may end a tie, and then gains positives whatever its own label.
        starts_afresh = start == 0 or marks[np.uint64(start - 1)] >= LAST
        can_skip_rows = only_gains and starts_afresh and start + BATCH < len(marks)
        negatives = tp_above + fp_above + start - positives
        n_new_rows, n_new_positives = _tabulate_batch(
            window(marks, start, BATCH),
            positives,
            negatives,
            can_skip_rows,
            window(tp, n_rows, BATCH),
            window(fp, n_rows, BATCH),
        )
        n_rows += n_new_rows
        positives += n_new_positives

    # Each remaining mark writes a table row, which the next overwrites if they tie. That costs
    # less than a branch which cannot be predicted.
    row = np.uint64(n_rows)
    flagged = tp_above + fp_above + n_in_batches
    for mark in window(marks, n_in_batches, len(marks) - n_in_batches):
        positives += np.int64(mark & 1)
        flagged += 1
        tp[row] = positives
        fp[row] = flagged - positives
        row += np.uint64(mark >> 1)
    return np.int64(row)


@routine
@dtypes("items, thresholds", [
    *[(key, score) for score, key in SCORES_AND_KEYS],
    *[(np.uint64, score) for score in SCORES[:3]],  # An item with a payload has 64 bits.
])  # fmt: skip
def write_thresholds(items: In, marks: BytesIn, are_negative: int, thresholds: Out) -> None:
    """Write the score of each sorted item that is marked LAST. They must fill `thresholds`.

    If they are as many as the items, the marks are not read, and the loop runs in vectors.
    """
    if len(thresholds) == len(items):
        for i in range(len(items)):
            thresholds[i] = score_of(key_in(items[i], are_negative, thresholds), thresholds)
        return
    row = np.uint64(0)
    i = np.uint64(0)
    while row < len(thresholds):
        thresholds[row] = score_of(key_in(items[i], are_negative, thresholds), thresholds)
        row += np.uint64(marks[i] >> 1)
        i += np.uint64(1)


@helper
def _unmark_weightless_scores(marks: BytesOut, weights: FloatsIn) -> None:
    """Take LAST from each score whose rows all weigh nothing, so that it makes no table row."""
    any_is_zero = False
    for i in range(len(weights)):
        any_is_zero |= weights[i] == 0
    if not any_is_zero:
        return
    has_weight = False
    for i in range(len(marks)):
        mark = marks[i]
        has_weight |= weights[i] > 0
        marks[i] = mark & (1 + LAST * has_weight)
        has_weight &= mark < LAST


@kernel
def tabulate_weights(
    marks: BytesOut,
    weights: FloatsIn,
    run: int,
    tp_above: float,
    fp_above: float,
    tp: FloatsOut,
    fp: FloatsOut,
) -> int:
    """Do as `tabulate` does, with weights. A score that weighs nothing loses its LAST mark.

    Weights are summed `run` at a time, and then those sums are, so rounding does not build up.
    """
    _unmark_weightless_scores(marks, weights)
    row = np.uint64(0)
    tp_of_earlier_runs = 0.0
    fp_of_earlier_runs = 0.0
    tp_in_run = tp_above
    fp_in_run = fp_above
    for start in range(0, len(marks), run):
        size = min(run, len(marks) - start)
        run_marks = window(marks, start, size)
        run_weights = window(weights, start, size)
        for i in range(size):
            mark = np.uint64(run_marks[i])
            positive_weight = run_weights[i] * _LABEL_OF_MARK[mark]
            tp_in_run += positive_weight
            fp_in_run += run_weights[i] - positive_weight
            tp[row] = tp_of_earlier_runs + tp_in_run
            fp[row] = fp_of_earlier_runs + fp_in_run
            row += mark >> np.uint64(1)
        tp_of_earlier_runs += tp_in_run
        fp_of_earlier_runs += fp_in_run
        tp_in_run = 0.0
        fp_in_run = 0.0
    return np.int64(row)


@kernel
def tabulate_weighted_segments(
    marks: BytesOut,
    weights: FloatsIn,
    offsets: IntsIn,
    tp: FloatsOut,
    fp: FloatsOut,
    table_offsets: IntsOut,
) -> int:
    """Write a table for each segment, end to end, and return the number of rows in all.

    `offsets` has each segment's first row and then the end, and `table_offsets` gets the tables'.
    """
    n_rows = 0
    table_offsets[0] = 0
    for segment in range(len(offsets) - 1):
        start = offsets[segment]
        size = offsets[segment + 1] - start
        if size > 0:
            segment_marks = window(marks, start, size)
            segment_weights = window(weights, start, size)
            segment_tp = window(tp, n_rows, size)
            segment_fp = window(fp, n_rows, size)
            n_rows += tabulate_weights(
                segment_marks, segment_weights, size, 0.0, 0.0, segment_tp, segment_fp
            )
        table_offsets[segment + 1] = n_rows
    return n_rows


@kernel
@dtypes("placements", [np.int32, np.int64])
def find_placements(
    marks: BytesIn, row_numbers: FloatsIn, tp_above: int, fp_below: int, placements: Out
) -> None:
    """Write, at each sorted row's number, twice the rows of the other class that it beats.

    A positive beats the negatives below it, a negative the positives above it, and a tie counts
    half. `fp_below` is the number of negatives among these rows and below them.
    """
    tie_start = 0
    n_positives = 0
    for i in range(len(marks)):
        n_positives += marks[i] & 1
        if marks[i] < LAST:
            continue
        n_negatives = i + 1 - tie_start - n_positives
        of_negative = 2 * tp_above + n_positives
        of_positive = 2 * fp_below - n_negatives
        for row in range(np.uint64(tie_start), np.uint64(i + 1)):
            label = np.int64(marks[row] & 1)
            number = np.uint64(np.int64(row_numbers[row]))
            placements[number] = of_negative + label * (of_positive - of_negative)
        tp_above += n_positives
        fp_below -= n_negatives
        tie_start = i + 1
        n_positives = 0


@kernel
@dtypes("tp, fp", [np.int32, np.int64])
def copy_counts(
    tp: In, fp: In, tp_above: int, fp_above: int, target_tp: IntsOut, target_fp: IntsOut
) -> None:
    """Copy a stretch that counts from zero into a table, below rows that hold the counts above."""
    for i in range(len(tp)):
        target_tp[i] = tp_above + tp[i]
    for i in range(len(fp)):
        target_fp[i] = fp_above + fp[i]


@kernel
def write_row_numbers(numbers: FloatsOut) -> None:
    """Do as `np.arange` does, in an array that exists."""
    for row in range(len(numbers)):
        numbers[row] = row
