"""The spread of a value within each of two classes, positives first."""

import numpy as np

from .decorators import BytesIn, FloatsIn, FloatsOut, In, IntsIn, MaybeIn, dtypes, helper, kernel
from .floats import N_PARTS, add_up_parts, clear_parts, count_as_float
from .machine import float_bits, float_from_bits, stack_array, window

_N_SUM_PARTS = 4 * N_PARTS


@kernel
@dtypes("values", [np.int32, np.int64])
def class_squares(
    values: In, positive: BytesIn, positive_mean: float, negative_mean: float
) -> tuple[float, float]:
    """Return each class's sum of squared distances from its mean.

    The means take a pass of their own, since raw squares would cancel when the spread is small.
    """
    positive_sum = negative_sum = 0.0
    for i in range(len(values)):
        label = np.float64(positive[i])  # A branch on the class could not be predicted.
        positive_sum += (values[i] - positive_mean) ** 2 * label
        negative_sum += (values[i] - negative_mean) ** 2 * (1 - label)
    return positive_sum, negative_sum


@kernel
def write_table_squares(
    own: IntsIn, other: IntsIn, start: int, mean: float, squares: FloatsOut
) -> None:
    """Write the squares that one class adds to DeLong's variance at each table row from `start` on.

    `own` and `other` are the running counts of that class and of the other. A row's value is twice
    the rows of the other class above it, plus those that tie with it.
    """
    # Row 0 has no row above it.
    n_skipped = 0
    if start == 0:
        squares[0] = _square(own[0], other[0], mean)
        n_skipped = 1

    size = len(squares) - n_skipped
    first = start + n_skipped
    own_above = window(own, first - 1, size)
    own_here = window(own, first, size)
    other_above = window(other, first - 1, size)
    other_here = window(other, first, size)
    target = window(squares, n_skipped, size)
    for i in range(size):
        target[i] = _square(own_here[i] - own_above[i], other_above[i] + other_here[i], mean)


@helper
def _square(n_rows: int, value: int, mean: float) -> float:
    return count_as_float(n_rows) * (count_as_float(value) - mean) ** 2


@kernel
def heaviest_weights(weights: FloatsIn, positive: BytesIn) -> tuple[float, float]:
    """Return each class's greatest weight, or 0 if it has no rows."""
    # Floats above zero have the order of their bits, and integers can be compared in vectors.
    positive_bits = 0
    negative_bits = 0
    for i in range(len(weights)):
        bits = float_bits(weights[i])
        label_mask = -np.int64(positive[i] != 0)
        positive_bits = max(positive_bits, bits & label_mask)
        negative_bits = max(negative_bits, bits & ~label_mask)
    return float_from_bits(positive_bits), float_from_bits(negative_bits)


@kernel
@dtypes("values", [None, np.float64])
def weighted_sums(
    weights: FloatsIn,
    positive: BytesIn,
    values: MaybeIn,
    weight_units: FloatsIn,
    value_units: FloatsIn,
    mean: float,
    sums: FloatsOut,
) -> None:
    """Sum a term for each row. `sums` gets each class's sum, and then each one's sum of squares.

    The term is `weight / weight_unit`. Given `values`, it is multiplied by
    `value / value_unit - mean`. There is a unit of each kind for each class.
    """
    positive_weight_unit = weight_units[0]
    negative_weight_unit = weight_units[1]
    positive_value_unit = value_units[0]
    negative_value_unit = value_units[1]
    parts = stack_array(_N_SUM_PARTS, np.float64)
    clear_parts(parts)

    for start in range(0, len(weights), N_PARTS):
        for part in range(min(N_PARTS, len(weights) - start)):
            row = np.uint64(start + part)
            is_positive = positive[row] != 0
            term = weights[row] / (positive_weight_unit if is_positive else negative_weight_unit)
            if values is not None:
                value_unit = positive_value_unit if is_positive else negative_value_unit
                term *= values[row] / value_unit - mean
            positive_term = term if is_positive else 0.0
            negative_term = term - positive_term
            parts[part] += positive_term
            parts[N_PARTS + part] += negative_term
            parts[2 * N_PARTS + part] += positive_term**2
            parts[3 * N_PARTS + part] += negative_term**2

    add_up_parts(parts, sums)
