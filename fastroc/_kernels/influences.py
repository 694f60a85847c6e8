"""Each row's influence on a metric. `_tables/influences.py` has the formulas and their terms."""

import numpy as np

from .._constants import LAST, OF_PAIRS, OF_PRECISION, OF_RECALL
from .decorators import (
    BytesIn,
    FloatsOut,
    In,
    IntsIn,
    MatrixIn,
    MatrixOut,
    MaybeIn,
    Out,
    dtypes,
    helper,
    kernel,
)
from .floats import N_PARTS, add_up_parts, clear_parts
from .machine import prefetch, stack_array

# A row is requested so many rows early, which is about one miss of the cache.
_AHEAD = 48
_N_POWER_PARTS = 2 * N_PARTS


@kernel
@dtypes("weights, tp, fp", [(None, np.int64, np.int64), np.float64])
def tabulate(order: IntsIn, marks: BytesIn, weights: MaybeIn, tp: Out, fp: Out) -> None:
    """Write the running counts of rows, given their numbers and their marks by descending score."""
    count = tp.dtype.type
    positives = count(0)
    negatives = count(0)
    last = len(order) - 1
    table_row = np.uint64(0)
    for i in range(len(order)):
        weight = count(1)
        if weights is not None:
            prefetch(weights, order[np.uint64(min(i + _AHEAD, last))])
            weight = weights[np.uint64(order[i])]

        # Neither the label nor a tie could be predicted, so nothing here branches on them.
        positive_weight = weight * count(marks[i] & 1)
        positives += positive_weight
        negatives += weight - positive_weight
        tp[table_row] = positives
        fp[table_row] = negatives
        table_row += np.uint64(marks[i] >= LAST)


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
    for table in range(len(offsets) - 1):
        start = offsets[table]
        stop = offsets[table + 1]
        if start == stop:
            continue
        value = settings[0, table]
        flagged_negatives = settings[1, table]
        slope = settings[2, table]
        per_positive = 1 / np.float64(tp[stop - 1])
        per_negative = 1 / np.float64(fp[stop - 1])

        positive_squares = negative_squares = 0.0
        crossed_positive_sizes = crossed_positive_squares = 0.0
        crossed_negative_sizes = crossed_negative_squares = 0.0
        gain_below = loss_below = 0.0
        n_unwritten = len(order)

        # A row changes the precision at every lower threshold, so the pass starts from the bottom.
        for signed_row in range(stop - 1, start - 1, -1):
            row = np.uint64(signed_row)
            tp_above = fp_above = tp.dtype.type(0)
            if signed_row > start:
                tp_above = tp[row - np.uint64(1)]
                fp_above = fp[row - np.uint64(1)]
            positives = np.float64(tp[row] - tp_above)
            negatives = np.float64(fp[row] - fp_above)

            if kind == OF_PAIRS:
                of_positive = 1 - (fp_above + 0.5 * negatives) * per_negative - value
                of_negative = (tp_above + 0.5 * positives) * per_positive - value
            elif kind == OF_PRECISION:
                per_flagged = 1 / np.float64(tp[row] + fp[row])
                precision = tp[row] * per_flagged
                gain_below += positives * per_flagged * (fp[row] * per_flagged)
                loss_below += positives * per_flagged * precision
                of_positive = precision - value + gain_below
                of_negative = -loss_below
            elif kind == OF_RECALL:
                flagged = _flagged_share(np.float64(fp_above), negatives, flagged_negatives)
                of_positive = flagged - value
                of_negative = -slope * (flagged - flagged_negatives * per_negative)
            else:
                of_positive = losses[0, row] - value
                of_negative = losses[1, row] - value

            positive_squares += positives * of_positive**2
            negative_squares += negatives * of_negative**2
            if kind != OF_PAIRS:
                crossed_positive_sizes += negatives * abs(of_positive)
                crossed_positive_squares += negatives * of_positive**2
                crossed_negative_sizes += positives * abs(of_negative)
                crossed_negative_squares += positives * of_negative**2
            if n_unwritten:
                n_unwritten = _write_tie(
                    of_positive, of_negative, order, marks, n_unwritten, by_row
                )

        sums[0, table] = positive_squares
        sums[1, table] = negative_squares
        sums[2, table] = _reach(crossed_positive_sizes, crossed_positive_squares)
        sums[3, table] = _reach(crossed_negative_sizes, crossed_negative_squares)
        sums[4, table] = gain_below


@helper
def _flagged_share(fp_above: float, negatives: float, flagged_negatives: float) -> float:
    """Return the share of a threshold's rows that are flagged. A tie is split in proportion."""
    if fp_above + negatives <= flagged_negatives:
        return 1.0
    if fp_above >= flagged_negatives:
        return 0.0
    return (flagged_negatives - fp_above) / negatives


@helper
def _reach(sizes: float, squares: float) -> float:
    return squares / sizes if sizes > 0 else 0.0


@helper
def _write_tie(
    of_positive: float, of_negative: float, order: IntsIn, marks: BytesIn, stop: int, by_row: Out
) -> int:
    """Write the pulls of the tied rows that end at `stop`, and return where they start."""
    while True:
        stop -= 1
        prefetch(by_row, order[np.uint64(max(stop - _AHEAD, 0))])
        label = np.float64(marks[np.uint64(stop)] & 1)
        by_row[np.uint64(order[np.uint64(stop)])] = label * of_positive + (1 - label) * of_negative
        if stop == 0 or marks[np.uint64(stop - 1)] >= LAST:
            return stop


@kernel
@dtypes(
    "values, weights",
    [(np.int32, None), (np.int64, None), (np.float64, None), (np.float64, np.float64)],
)
def write_influences(
    values: In,
    positive: BytesIn,
    weights: MaybeIn,
    positive_centre: float,
    negative_centre: float,
    positive_factor: float,
    negative_factor: float,
    influences: FloatsOut,
) -> None:
    """Write `(value - centre) * factor` for each row, times its weight."""
    for row in range(len(values)):
        is_positive = positive[row] != 0
        centre = positive_centre if is_positive else negative_centre
        factor = positive_factor if is_positive else negative_factor
        if weights is not None:
            factor *= weights[row]
        influences[row] = (values[row] - centre) * factor


@kernel
@dtypes("influences, squares, fourth_powers", [np.float64])
def add_powers(influences: MatrixIn, squares: MatrixOut, fourth_powers: MatrixOut) -> None:
    """Add up the powers of each row of a matrix, and of each row minus each earlier one.

    A row's own sums are added on the diagonal, and those of the differences below it.
    """
    n_columns = influences.shape[1]
    n_in_vectors = n_columns - n_columns % N_PARTS
    parts = stack_array(_N_POWER_PARTS, np.float64)
    sums = stack_array(2, np.float64)
    for later in range(len(influences)):
        for earlier in range(later + 1):
            share = np.float64(earlier < later)
            clear_parts(parts)
            for start in range(0, n_in_vectors, N_PARTS):
                for part in range(N_PARTS):
                    column = np.uint64(start + part)
                    square = (influences[later, column] - share * influences[earlier, column]) ** 2
                    parts[part] += square
                    parts[N_PARTS + part] += square**2
            for rest in range(n_in_vectors, n_columns):
                square = (influences[later, rest] - share * influences[earlier, rest]) ** 2
                parts[0] += square
                parts[N_PARTS] += square**2
            add_up_parts(parts, sums)
            squares[later, earlier] += sums[0]
            fourth_powers[later, earlier] += sums[1]
