"""What the weights of each of two classes come to, positives first."""

import numpy as np

from .decorators import BytesIn, FloatsIn, FloatsOut, kernel
from .floats import N_PARTS, add_up_parts, clear_parts
from .machine import float_bits, float_from_bits, stack_array

_N_SUM_PARTS = 4 * N_PARTS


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
def sum_weights(weights: FloatsIn, positive: BytesIn, units: FloatsIn, sums: FloatsOut) -> None:
    """Write each class's sum of weights, and then each one's sum of squares, in its own unit."""
    positive_unit = units[0]
    negative_unit = units[1]
    parts = stack_array(_N_SUM_PARTS, np.float64)
    clear_parts(parts)

    for start in range(0, len(weights), N_PARTS):
        for part in range(min(N_PARTS, len(weights) - start)):
            row = np.uint64(start + part)
            is_positive = positive[row] != 0
            term = weights[row] / (positive_unit if is_positive else negative_unit)
            positive_term = term if is_positive else 0.0
            negative_term = term - positive_term
            parts[part] += positive_term
            parts[N_PARTS + part] += negative_term
            parts[2 * N_PARTS + part] += positive_term**2
            parts[3 * N_PARTS + part] += negative_term**2

    add_up_parts(parts, sums)
