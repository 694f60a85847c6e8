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


def sorted_rows(positive: Array, scores: Array) -> tuple[Array, Array]:
    """The row numbers by descending score, and for each one whether it is the last with its score."""
    chunks = _with_row_numbers(positive, scores).buckets.chunks
    order = np.concatenate([chunk.sorted(keep_scores=False).payload for chunk in chunks])
    ordered = scores[order]
    return order, np.append(ordered[1:] != ordered[:-1], True)
