"""A value for each row of a matrix of class scores: for log loss, Brier score and top-k accuracy.

A kernel reads the matrix once, checks it on the way, and writes to `values`. `columns` has the
column of each row's true class. A matrix of probabilities that has one column is for the second of
two classes, so its `columns` are 0 and 1.
"""

import numpy as np

from .decorators import FloatsIn, FloatsOut, In, IntsIn, MatrixIn, dtypes, helper, kernel
from .float_vectors import (
    N_LANES,
    first_start,
    lane_numbers,
    load,
    load_padded,
    maximum,
    minimum,
    repeated,
    sum_lanes,
)
from .machine import prefetch, window

# Asking for the cells this far ahead hides the wait for memory.
_CELLS_AHEAD = 256


@kernel
def set_of_labels(labels: IntsIn) -> int:
    """Return a number whose bit `i` is set if label `i` occurs, or -1 unless all are 0 to 31."""
    label_set = 0
    all_bits = 0
    for row in range(len(labels)):
        label = labels[row]
        label_set |= 1 << (label & 31)
        all_bits |= label
    if all_bits & ~31:
        return -1
    return label_set


@helper
def _true_cell(cells: In, true_column: int) -> float:
    """Return a row's cell, without leaving the row even if another thread changes the labels."""
    return cells[min(np.uint64(true_column), np.uint64(len(cells) - 1))]


@helper
def _scan_column(columns: IntsIn, proba: MatrixIn, values: FloatsOut, is_brier: bool) -> bool:
    """Do the work of `_scan_rows` for a single column, which has no sums to check."""
    are_valid = True
    for row in range(len(values)):
        probability = np.float64(proba[row, 0])
        are_valid &= (probability >= 0) & (probability <= 1)
        outcome = np.float64(columns[row] != 0)
        if is_brier:
            # Both classes miss by the same amount.
            error = probability - outcome
            values[row] = 2 * error * error
        else:
            # This is p for the second class and 1 - p for the first, with no branch to mispredict.
            values[row] = abs(1 - outcome - probability)
    return are_valid


@helper
def _scan_rows(
    columns: IntsIn, proba: MatrixIn, values: FloatsOut, is_brier: bool
) -> tuple[bool, float]:
    """Do the work of `squared_errors` if `is_brier`, and otherwise that of `true_probabilities`."""
    n_columns = proba.shape[1]
    if n_columns == 1:
        return _scan_column(columns, proba, values, is_brier), 0.0

    first_column = first_start(n_columns)
    zeros = repeated(0)
    lowest = zeros
    highest = zeros
    grand_total = 0.0
    worst_miss = 0.0
    for row in range(len(values)):
        cells = proba[row]
        true_column = repeated(columns[row])
        sums = zeros
        squares = zeros
        start = first_column
        cell_columns = lane_numbers() + repeated(start)
        probabilities = load_padded(cells, start, zeros)
        while True:
            prefetch(cells, start + _CELLS_AHEAD)
            lowest = minimum(lowest, probabilities)
            highest = maximum(highest, probabilities)
            sums += probabilities
            errors = probabilities - (cell_columns == true_column)
            squares += errors * errors

            start += N_LANES
            if start == n_columns:
                break
            cell_columns += repeated(N_LANES)
            probabilities = load(cells, start)

        total = sum_lanes(sums)
        grand_total += total
        worst_miss = max(worst_miss, abs(total - 1))
        # `is_brier` is a constant in each kernel, so the compiler drops the work that is not used.
        if is_brier:
            values[row] = sum_lanes(squares)
        else:
            values[row] = _true_cell(cells, columns[row])

    # A NaN can slip past the lowest and the highest, but it stays in a sum.
    n_out_of_range = sum_lanes((lowest < zeros) + (repeated(1) < highest))
    are_valid = n_out_of_range == 0 and not np.isnan(grand_total)
    return are_valid, worst_miss


@kernel
@dtypes("proba", [np.float32, np.float64])
def true_probabilities(columns: IntsIn, proba: MatrixIn, values: FloatsOut) -> tuple[bool, float]:
    """Write the probability that each row gave to its true class.

    Returns whether all cells lie from 0 to 1, and the most by which a row's sum misses 1.
    """
    return _scan_rows(columns, proba, values, False)


@kernel
@dtypes("proba", [np.float32, np.float64])
def squared_errors(columns: IntsIn, proba: MatrixIn, values: FloatsOut) -> tuple[bool, float]:
    """Write each row's squared error, summed over classes. Returns as `true_probabilities` does."""
    return _scan_rows(columns, proba, values, True)


@kernel
def multiply_clipped(probabilities: FloatsIn, epsilon: float, products: FloatsOut) -> None:
    """Clip the probabilities away from 0 and 1, and multiply them into the `products` in turn."""
    for start in range(0, len(probabilities), len(products)):
        factors = window(probabilities, start, min(len(products), len(probabilities) - start))
        for i in range(len(factors)):
            products[i] *= min(max(factors[i], epsilon), 1 - epsilon)


@kernel
@dtypes("scores", [np.float32, np.float64])
def mark_top_k(columns: IntsIn, scores: MatrixIn, k: int, values: FloatsOut) -> bool:
    """Write 1 where a row's true class is among its `k` highest, and otherwise 0.

    Of two equal scores, that in the later column is the higher. Returns whether all are finite.
    """
    n_columns = scores.shape[1]
    first_column = first_start(n_columns)
    zeros = repeated(0)
    nan_unless_finite = zeros
    for row in range(len(values)):
        cells = scores[row]
        true_column = repeated(columns[row])
        true_score = repeated(_true_cell(cells, columns[row]))
        n_above = zeros
        row_nans = zeros
        start = first_column
        cell_columns = lane_numbers() + repeated(start)
        # The padding ties with the true class and comes before it, so it is never above it.
        others = load_padded(cells, start, true_score)
        while True:
            prefetch(cells, start + _CELLS_AHEAD)
            n_above += (true_score < others) + (true_score == others) * (true_column < cell_columns)
            row_nans += others * zeros

            start += N_LANES
            if start == n_columns:
                break
            cell_columns += repeated(N_LANES)
            others = load(cells, start)

        nan_unless_finite += row_nans
        values[row] = sum_lanes(n_above) < k
    return not np.isnan(sum_lanes(nan_unless_finite))
