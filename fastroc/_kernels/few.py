"""From rows that need no split to an area or a table in one call, since for so few Python's steps outweigh the sort.

Each kernel first returns the number of distinct scores, or -1 as `pack` does.
"""

import numpy as np

from .areas import precision_sum
from .compiling import BytesIn, BytesOut, In, IntsOut, Out, Word, helper, kernel
from .keys import top_bit_of
from .machine import bit_length, stack_array, viewed, window
from .packing import pack, unpack
from .ranks import rank_sorted
from .tally import tabulate

OWN_BYTES = 17  # `scratch` starts with this much for each row: an item, two counts and a mark. The sort has the rest.


@helper
def _sort(labels: In, width: int, one: int, scores: In, keep: bool, scratch: Out, sides: Out) -> tuple[int, Out, Out]:
    size, none = len(scores), window(viewed(scratch, np.float64), 0, 0)
    items, marks = window(viewed(scratch, type(top_bit_of(scores, 0))), 0, size), window(scratch, 16 * size, size)
    sides[0], sides[2], rest = 0, size, window(scratch, OWN_BYTES * size, len(scratch) - OWN_BYTES * size)
    return pack(labels, width, one, scores, none, keep, rest, sides, items, none, marks), items, marks


@kernel
def rank_rows(labels: BytesIn, width: int, one: int, scores: In, scratch: BytesOut) -> tuple[int, int, Word]:
    """The positives, and twice the sum of their positions."""
    distinct, _, marks = _sort(labels, width, one, scores, False, scratch, stack_array(3, np.int64))
    positives, _, twice_ranks = rank_sorted(window(marks, 0, len(marks) * (distinct > 0)), distinct)
    return distinct, positives, twice_ranks


@kernel
def sum_precisions(labels: BytesIn, width: int, one: int, scores: In, scratch: BytesOut) -> tuple[int, int, int, int]:
    """The positives, and the two parts of their `precision_sum`."""
    sides, size, counts = stack_array(3, np.int64), len(scores), viewed(scratch, np.int32)
    distinct, _, marks = _sort(labels, width, one, scores, False, scratch, sides)
    if distinct < 0:
        return distinct, 0, 0, 0
    tp, fp = window(counts, 2 * size, size), window(counts, 3 * size, size)
    rows = tabulate(marks, sides, 0, 0, True, tp, fp, window(sides, 0, 0))
    unit = 1 / (1 << bit_length(tp[rows - 1]))  # As `unit_of` gives it.
    coarse, fine = precision_sum(window(tp, 0, rows), window(fp, 0, rows), 0.0, 0.0, unit)
    return distinct, np.int64(tp[rows - 1]), coarse, fine


@kernel
def count_rows(
    labels: BytesIn, width: int, one: int, scores: In, scratch: BytesOut, thresholds: Out, tp: IntsOut, fp: IntsOut
) -> tuple[int]:
    """Write the table, to columns as long as the scores."""
    sides = stack_array(3, np.int64)
    distinct, items, marks = _sort(labels, width, one, scores, True, scratch, sides)
    if distinct > 0:
        tabulate(marks, sides, 0, 0, False, tp, fp, window(sides, 0, 0))
        unpack(items, marks, sides, window(thresholds, 0, distinct))
    return (distinct,)
