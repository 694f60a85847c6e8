"""Adding and coarsening tables of running counts."""

import numpy as np

from .compiling import In, Out, kernel
from .keys import key_of, score_of
from .machine import bit_length

_LARGEST = float(np.finfo(np.float64).max)


@kernel
def merge(
    thresholds_a: In, tp_a: In, fp_a: In, thresholds_b: In, tp_b: In, fp_b: In, thresholds: Out, tp: Out, fp: Out
) -> int:
    """Add two tables that are not empty, and return the length of the sum. Running counts add as they stand."""
    size_a, size_b, one = np.uint64(len(tp_a)), np.uint64(len(tp_b)), np.uint64(1)
    a = b = np.uint64(0)
    row, zero = 0, tp.dtype.type(0)
    while a < size_a or b < size_b:
        next_a, next_b = thresholds_a[min(a, size_a - one)], thresholds_b[min(b, size_b - one)]
        take_a = (a < size_a) & ((b == size_b) | (next_a >= next_b))
        take_b = (b < size_b) & ((a == size_a) | (next_b >= next_a))
        a, b = a + np.uint64(take_a), b + np.uint64(take_b)
        thresholds[row] = next_a if take_a else next_b
        tp[row] = (tp_a[a - one] if a else zero) + (tp_b[b - one] if b else zero)
        fp[row] = (fp_a[a - one] if a else zero) + (fp_b[b - one] if b else zero)
        row += 1
    return row


@kernel
def count_splits(thresholds: In, splits: Out) -> None:
    """Count, for each number of bits, the neighbouring float64 thresholds whose keys differ in just that many."""
    following = thresholds[1:]
    for i in range(len(following)):
        splits[bit_length(key_of(thresholds[i]) ^ key_of(following[i]))] += 1


@kernel
def coarsen(thresholds: In, tp: In, fp: In, bits: int, edges: Out, cell_tp: Out, cell_fp: Out) -> None:
    """Round float64 thresholds down by dropping the last bits of their keys, and keep each cell's last row."""
    mask, lowest = (np.uint64(1) << np.uint64(bits)) - np.uint64(1), key_of(-_LARGEST)
    cell, previous = np.uint64(0), key_of(thresholds[0]) | mask
    for i in range(len(thresholds)):
        key = key_of(thresholds[i]) | mask
        cell += np.uint64(key != previous)
        previous = key
        edges[cell], cell_tp[cell], cell_fp[cell] = score_of(min(key, lowest), edges), tp[i], fp[i]
