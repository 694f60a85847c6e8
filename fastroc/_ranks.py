"""Each row's place in the order, for the statistics that need rows and not just counts."""

import numpy as np

from ._binary import order_checked
from ._kernels import tally
from ._kernels.compiling import Array
from ._tallies import HostRows, Stretch, sort_into_stretches
from ._threads import run_tasks


def _with_row_numbers(positive: Array, scores: Array) -> HostRows:
    return order_checked(positive, scores, np.arange(len(scores), dtype=np.uint32 if len(scores) < 2**31 else np.int64))


def twice_placements(positive: Array, scores: Array) -> Array:
    """For each row, twice the rows of the other class that it is rightly ranked against, a tie being half."""
    buckets = _with_row_numbers(positive, scores).buckets
    stretches, total = sort_into_stretches(buckets, keep_scores=False, weighted=False)
    placements = np.empty(len(scores), np.int32 if len(scores) < 2**30 else np.int64)

    def place(each: Stretch) -> None:
        tally.find_placements(each.chunk.items, each.chunk.payload, each.before, total[1], placements)

    run_tasks(place, stretches, buckets.threads)
    return placements


def sorted_rows(positive: Array, scores: Array) -> tuple[Array, Array, Array]:
    """The distinct scores, the row numbers by descending score, and each one's `2 * (its distinct score) + label`."""
    rows = _with_row_numbers(positive, scores)
    stretches, total = sort_into_stretches(rows.buckets, keep_scores=True, weighted=False)
    slots = [np.empty_like(each.chunk.payload) for each in stretches]
    for each, part in zip(stretches, slots, strict=True):
        tally.find_slots(each.chunk.items, each.start, part)
    order = np.concatenate([each.chunk.payload for each in stretches])
    return rows.table_of(stretches, total).thresholds, order, np.concatenate(slots)
