"""Count pairs of int64 labels. No sort is needed: a label's distance from the least one is its place."""

import numpy as np

from .compiling import In, MaybeIn, Out, kernel
from .machine import stack_array

_BATCH = 256


@kernel
def survey(first: In, second: In) -> tuple[int, int, int, int, int]:
    """The least and the greatest label, and how many are odd in the first array, in the second and in both."""
    low = high = first[0]
    odd_first = odd_second = odd_both = 0
    for i in range(len(first)):
        a, b = first[i], second[i]
        low, high = min(low, min(a, b)), max(high, max(a, b))
        odd_first, odd_second, odd_both = odd_first + (a & 1), odd_second + (b & 1), odd_both + (a & b & 1)
    return low, high, odd_first, odd_second, odd_both


@kernel
def count_pairs(first: In, second: In, weights: MaybeIn, low: int, width: int, cells: Out) -> None:
    """Add each row, or its weight, to a flattened matrix with `width` columns.

    A last cell beyond the matrix takes the rows that another thread has moved out of range since `survey`.
    """
    places, last = stack_array(_BATCH, np.uint64), np.uint64(len(cells) - 1)
    for start in range(0, len(first), _BATCH):
        size = min(_BATCH, len(first) - start)
        for i in range(size):
            row = np.uint64(start + i)
            places[i] = min(np.uint64((first[row] - low) * width + (second[row] - low)), last)
        for i in range(size):
            cells[places[i]] += 1 if weights is None else weights[np.uint64(start + i)]
