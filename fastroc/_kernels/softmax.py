"""The steps of a softmax that run along each row. NumPy is slow along short rows.

Between them, NumPy takes the exponentials.
"""

import numpy as np

from .. import _formulas
from .decorators import MatrixOut, dtypes, helper, kernel
from .float_vectors import N_LANES, first_start, load, load_padded, repeated, sum_lanes
from .machine import float_bits, float_from_bits

_ordinal = helper(_formulas.ordinal)


@kernel
@dtypes("logits", [np.float64])
def subtract_maxima(logits: MatrixOut) -> None:
    """Subtract from each row its greatest value. None may be NaN."""
    for row in range(len(logits)):
        cells = logits[row]
        # A maximum of integers runs in vectors, where one of floats does not.
        greatest = _ordinal(float_bits(cells[0]))
        for i in range(len(cells)):
            greatest = max(greatest, _ordinal(float_bits(cells[i])))
        maximum = float_from_bits(_ordinal(greatest))
        for i in range(len(cells)):
            cells[i] -= maximum


@kernel
@dtypes("powers", [np.float64])
def divide_by_sums(powers: MatrixOut) -> None:
    """Divide each row of values from 0 to 1 by its sum, which is the same in any order."""
    n_columns = powers.shape[1]
    zeros = repeated(0)
    coarse = repeated(2.0**22)
    fine = repeated(2.0**-14)
    for row in range(len(powers)):
        cells = powers[row]
        leading_sums = zeros
        trailing_sums = zeros
        start = first_start(n_columns)
        values = load_padded(cells, start, zeros)
        while True:
            # Adding and subtracting a large number rounds each value to a multiple of 2**-30, and
            # the remainder to a multiple of 2**-66. Such multiples add up exactly.
            leading = values + coarse - coarse
            leading_sums += leading
            trailing_sums += values - leading + fine - fine

            start += N_LANES
            if start == n_columns:
                break
            values = load(cells, start)

        total = sum_lanes(leading_sums) + sum_lanes(trailing_sums)
        for i in range(n_columns):
            cells[i] /= total
