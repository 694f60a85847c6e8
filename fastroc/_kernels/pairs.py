"""Count pairs of a true and a predicted label, which are int64.

No sort is needed: a label's distance from the lowest one is its row or column of the matrix.
"""

import numpy as np

from .decorators import IntsIn, MaybeIn, Out, dtypes, kernel
from .machine import stack_array

_BATCH_ROWS = 256


@kernel
def survey(true: IntsIn, predicted: IntsIn) -> tuple[int, int, int, int, int]:
    """Return the lowest and the highest label, and three counts of odd labels.

    They count the rows where the true label is odd, where the predicted one is, and where both are.
    If the only labels are two neighbours, such as 0 and 1, that settles their confusion matrix.
    """
    low = true[0]
    high = true[0]
    n_odd_true = 0
    n_odd_predicted = 0
    n_odd_both = 0
    for row in range(len(true)):
        true_label = true[row]
        predicted_label = predicted[row]
        low = min(low, min(true_label, predicted_label))
        high = max(high, max(true_label, predicted_label))
        n_odd_true += true_label & 1
        n_odd_predicted += predicted_label & 1
        n_odd_both += true_label & predicted_label & 1
    return low, high, n_odd_true, n_odd_predicted, n_odd_both


@kernel
@dtypes("weights, cells", [(None, np.int64), (np.float64, np.float64)])
def count_pairs(
    true: IntsIn, predicted: IntsIn, weights: MaybeIn, low: int, n_columns: int, cells: Out
) -> None:
    """Add 1 for each row, or its weight, to `cells`: a flattened matrix and then one spare cell.

    The spare cell takes the rows whose labels another thread has moved out of range since `survey`.
    """
    spare_cell = np.uint64(len(cells) - 1)
    cell_of_row = stack_array(_BATCH_ROWS, np.uint64)
    for start in range(0, len(true), _BATCH_ROWS):
        n_rows = min(_BATCH_ROWS, len(true) - start)

        # Find the cells in a loop of their own, which can be vectorised. The additions cannot.
        for i in range(n_rows):
            row = np.uint64(start + i)  # An unsigned index spares Numba's check for a negative one.
            cell = (true[row] - low) * n_columns + (predicted[row] - low)
            cell_of_row[i] = min(np.uint64(cell), spare_cell)

        for i in range(n_rows):
            if weights is None:
                cells[cell_of_row[i]] += 1
            else:
                cells[cell_of_row[i]] += weights[np.uint64(start + i)]
