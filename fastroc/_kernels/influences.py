"""From sorted rows to their table, and from their pulls to the variance of a metric."""

import numpy as np

from .._constants import LAST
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
    kernel,
)
from .floats import N_PARTS, add_up_parts, clear_parts
from .machine import prefetch, stack_array

# A row is requested so many rows early, which is about one miss of the cache.
ROWS_AHEAD = 48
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
            prefetch(weights, order[np.uint64(min(i + ROWS_AHEAD, last))])
            weight = weights[np.uint64(order[i])]

        # Neither the label nor a tie could be predicted, so nothing here branches on them.
        positive_weight = weight * count(marks[i] & 1)
        positives += positive_weight
        negatives += weight - positive_weight
        tp[table_row] = positives
        fp[table_row] = negatives
        table_row += np.uint64(marks[i] >= LAST)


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
