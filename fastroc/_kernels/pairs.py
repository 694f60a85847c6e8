"""Count pairs of integer labels. No sort is needed: a label's distance from the least one is its place."""

import numpy as np

from .compiling import In, MaybeIn, Out, kernel
from .machine import stack_array

_BATCH = 256


@kernel
def label_range(first: In, second: In) -> tuple[int, int]:
    """The least and the greatest label in two arrays of one length."""
    low = high = np.int64(first[0])
    for i in range(len(first)):
        a, b = np.int64(first[i]), np.int64(second[i])
        low, high = min(low, min(a, b)), max(high, max(a, b))
    return low, high


@kernel
def count_pairs(
    first: In, second: In, weights: MaybeIn, first_low: int, second_low: int, width: int, cells: Out
) -> None:
    """Add each row, or its weight, to a flattened matrix with `width` columns."""
    places = stack_array(_BATCH, np.uint64)
    for start in range(0, len(first), _BATCH):
        a, b = first[start : start + _BATCH], second[start : start + _BATCH]
        for i in range(len(a)):
            places[i] = (np.int64(a[i]) - first_low) * width + (np.int64(b[i]) - second_low)
        for i in range(len(a)):
            cells[places[i]] += 1 if weights is None else weights[np.uint64(start + i)]
