"""The pulls at each threshold of a table. `_tables/influences.py` has the formulas and their terms.

A table is read in batches of rows, from the bottom, since a row changes the precision at every
lower threshold. A batch's `tp` and `fp` are floats, and start with the row above its first.
"""

import numpy as np

from .._constants import LAST, OF_PAIRS, OF_PRECISION, OF_RECALL
from .decorators import (
    BytesIn,
    FloatsIn,
    FloatsOut,
    In,
    IntsIn,
    MatrixIn,
    MatrixOut,
    dtypes,
    helper,
    kernel,
)
from .floats import N_PARTS, count_as_float
from .influences import ROWS_AHEAD
from .machine import CACHE_LINE, prefetch, stack_array, window

_BATCH = 256
_COUNTS_IN_BATCH = _BATCH + 1
_PULLS_IN_BATCH = 2 * _BATCH
# Where the parts of each sum start. A *crossed* pull is that at the score of the other class's row.
_POSITIVE_SQUARES, _NEGATIVE_SQUARES = 0, N_PARTS
_CROSSED_POSITIVE_SIZES, _CROSSED_POSITIVE_SQUARES = 2 * N_PARTS, 3 * N_PARTS
_CROSSED_NEGATIVE_SIZES, _CROSSED_NEGATIVE_SQUARES = 4 * N_PARTS, 5 * N_PARTS
_ALL_PARTS = 6 * N_PARTS


@helper
def _load(running: In, first: int, size: int, counts: FloatsOut) -> None:
    """Load a batch from a table's column."""
    counts[0] = running[first - 1] if first > 0 else 0
    rows = window(running, first, size)
    for i in range(size):
        counts[i + 1] = count_as_float(rows[i])

    # The processor cannot foresee reads that run forwards within batches that run backwards.
    for row in range(max(first - _BATCH, 0), first, CACHE_LINE // 8):
        prefetch(running, row)


@helper
def _pull_precision(
    tp: FloatsIn,
    fp: FloatsIn,
    value: float,
    below: tuple[float, float],
    of_positive: FloatsOut,
    of_negative: FloatsOut,
) -> tuple[float, float]:
    """Write the pulls on average precision.

    `below` has what a positive gains and a negative loses at all lower thresholds. Returns the
    same with this batch included.
    """
    gains = stack_array(_BATCH, np.float64)
    for i in range(len(of_positive)):
        per_flagged = 1 / (tp[i + 1] + fp[i + 1])
        precision = tp[i + 1] * per_flagged
        share = (tp[i + 1] - tp[i]) * per_flagged
        gains[i] = share * (fp[i + 1] * per_flagged)
        of_positive[i] = precision - value
        of_negative[i] = share * precision

    gain, loss = below
    for from_bottom in range(len(of_positive)):
        row = np.uint64(len(of_positive) - 1 - from_bottom)
        gain += gains[row]
        loss += of_negative[row]
        of_positive[row] += gain
        of_negative[row] = -loss
    return gain, loss


@helper
def _flagged_share(fp_above: float, fp: float, flagged_negatives: float) -> float:
    """Return the share of a threshold's rows that are flagged. A tie is split in proportion."""
    if fp <= flagged_negatives:
        return 1.0
    if fp_above >= flagged_negatives:
        return 0.0
    return (flagged_negatives - fp_above) / (fp - fp_above)


@helper
def _add_squares(
    tp: FloatsIn, fp: FloatsIn, of_positive: FloatsIn, of_negative: FloatsIn, parts: FloatsOut
) -> None:
    """Add a batch to the parts of every sum."""
    for start in range(0, len(of_positive), N_PARTS):
        for part in range(min(N_PARTS, len(of_positive) - start)):
            row = np.uint64(start + part)
            positives = tp[row + np.uint64(1)] - tp[row]
            negatives = fp[row + np.uint64(1)] - fp[row]
            parts[_POSITIVE_SQUARES + part] += positives * of_positive[row] ** 2
            parts[_NEGATIVE_SQUARES + part] += negatives * of_negative[row] ** 2
            parts[_CROSSED_POSITIVE_SIZES + part] += negatives * abs(of_positive[row])
            parts[_CROSSED_POSITIVE_SQUARES + part] += negatives * of_positive[row] ** 2
            parts[_CROSSED_NEGATIVE_SIZES + part] += positives * abs(of_negative[row])
            parts[_CROSSED_NEGATIVE_SQUARES + part] += positives * of_negative[row] ** 2


@helper
def _total(parts: FloatsIn, first: int, n_parts: int) -> float:
    total = 0.0
    for part in window(parts, first, n_parts):
        total += part
    return total


@helper
def _reach(parts: FloatsIn, first_size: int, first_square: int, n_parts: int) -> float:
    sizes = _total(parts, first_size, n_parts)
    squares = _total(parts, first_square, n_parts)
    return squares / sizes if sizes > 0 else 0.0


@helper
def _write_rows(
    pulls: FloatsIn, size: int, order: IntsIn, marks: BytesIn, stop: int, by_row: FloatsOut
) -> int:
    """Give a batch's pulls to its rows, which end at `stop`, and return where those start."""
    threshold = size
    while stop > 0:
        # Neither the label nor a tie could be predicted, so nothing here branches on them.
        mark = np.int64(marks[np.uint64(stop - 1)])
        threshold -= np.int64(mark >= LAST)
        if threshold < 0:
            break
        stop -= 1
        prefetch(by_row, order[np.uint64(max(stop - ROWS_AHEAD, 0))])
        place = np.uint64((mark & 1) * _BATCH + threshold)
        by_row[np.uint64(order[np.uint64(stop)])] = pulls[place]
    return stop


@kernel
@dtypes("tp, fp", [np.int64, np.float64])
@dtypes("settings, losses, sums", [np.float64])
def sum_pulls(
    kind: int,
    tp: In,
    fp: In,
    offsets: IntsIn,
    settings: MatrixIn,
    losses: MatrixIn,
    order: IntsIn,
    marks: BytesIn,
    by_row: FloatsOut,
    sums: MatrixOut,
) -> None:
    """Find the pull of a positive and of a negative at each threshold of each table, and sum them.

    `settings` has a column for each table, with its metric's value. For recall, further rows hold
    the negatives that are flagged and the curve's slope. For a loss, `losses` has that of a
    positive and that of a negative at each threshold.

    `sums` gets a column for each table. Its first two rows are each class's squared pulls. The next
    two are each class's reach. The fifth is the gain in precision that positives owe to themselves.

    `order` and `marks` are empty, or are those of the rows of a single table. Each of those rows
    then gets its pull in `by_row`.
    """
    batch_tp = stack_array(_COUNTS_IN_BATCH, np.float64)
    batch_fp = stack_array(_COUNTS_IN_BATCH, np.float64)
    pulls = stack_array(_PULLS_IN_BATCH, np.float64)  # By label, and then by threshold.
    parts = stack_array(_ALL_PARTS, np.float64)
    n_unwritten = len(order)
    for table in range(len(offsets) - 1):
        start = offsets[table]
        n_thresholds = offsets[table + 1] - start
        if n_thresholds == 0:
            continue
        table_tp = window(tp, start, n_thresholds)
        table_fp = window(fp, start, n_thresholds)
        value = settings[0, table]
        flagged_negatives = settings[1, table]
        slope = settings[2, table]
        per_positive = 1 / np.float64(table_tp[n_thresholds - 1])
        per_negative = 1 / np.float64(table_fp[n_thresholds - 1])
        below = (0.0, 0.0)

        # A short table uses only some of the parts.
        n_parts = min(N_PARTS, n_thresholds)
        for part in range(n_parts):
            for first_part in range(0, _ALL_PARTS, N_PARTS):
                parts[first_part + part] = 0.0

        for stop in range(n_thresholds, 0, -_BATCH):
            first = max(stop - _BATCH, 0)
            size = stop - first
            _load(table_tp, first, size, batch_tp)
            _load(table_fp, first, size, batch_fp)
            of_negative = window(pulls, 0, size)
            of_positive = window(pulls, _BATCH, size)

            if kind == OF_PAIRS:
                for i in range(size):
                    negatives_above = 0.5 * (batch_fp[i] + batch_fp[i + 1])
                    positives_above = 0.5 * (batch_tp[i] + batch_tp[i + 1])
                    of_positive[i] = 1 - negatives_above * per_negative - value
                    of_negative[i] = positives_above * per_positive - value
            elif kind == OF_PRECISION:
                below = _pull_precision(batch_tp, batch_fp, value, below, of_positive, of_negative)
            elif kind == OF_RECALL:
                for i in range(size):
                    flagged = _flagged_share(batch_fp[i], batch_fp[i + 1], flagged_negatives)
                    of_positive[i] = flagged - value
                    of_negative[i] = -slope * (flagged - flagged_negatives * per_negative)
            else:
                for i in range(size):
                    row = np.uint64(start + first + i)
                    of_positive[i] = losses[0, row] - value
                    of_negative[i] = losses[1, row] - value

            _add_squares(batch_tp, batch_fp, of_positive, of_negative, parts)
            n_unwritten = _write_rows(pulls, size, order, marks, n_unwritten, by_row)

        sums[0, table] = _total(parts, _POSITIVE_SQUARES, n_parts)
        sums[1, table] = _total(parts, _NEGATIVE_SQUARES, n_parts)
        sums[2, table] = _reach(parts, _CROSSED_POSITIVE_SIZES, _CROSSED_POSITIVE_SQUARES, n_parts)
        sums[3, table] = _reach(parts, _CROSSED_NEGATIVE_SIZES, _CROSSED_NEGATIVE_SQUARES, n_parts)
        sums[4, table] = below[0]
