"""Each row's place in the order, for the statistics that need rows and not just counts."""

from typing import NamedTuple

import numpy as np

from ._binary import order_checked
from ._kernels import tally
from ._kernels.compiling import Array
from ._tallies import Table, sort_into_stretches
from ._threads import run_tasks


class Ranked(NamedTuple):
    """The unweighted table, and for each input row its slot: `2 * (its row in the table) + label`."""

    table: Table
    slots: Array
    sorted_rows: list[Array]  # The input's row numbers by descending score, in pieces.

    def twice_placements(self) -> Array:
        """Twice the number of rows of the other class that each row is correctly ranked against, a tie being half."""
        _, tp, fp = self.table
        by_slot = np.empty((len(tp), 2))
        by_slot[:, 0], by_slot[:, 1] = tp, 2 * fp[-1] - fp
        by_slot[1:, 0] += tp[:-1]
        by_slot[1:, 1] -= fp[:-1]
        return by_slot.ravel().take(self.slots)


def rank(positive: Array, scores: Array) -> Ranked:
    """Rank rows that have passed the gate."""
    index = np.arange(len(scores), dtype=np.uint32 if len(scores) < 2**31 else np.int64)
    rows = order_checked(positive, scores, index)
    stretches, total = sort_into_stretches(rows.buckets, keep_scores=True, weighted=False)
    slots = np.empty_like(index)
    run_tasks(
        lambda each: tally.find_slots(each.chunk.items, each.chunk.payload, each.start, slots),
        stretches,
        rows.buckets.threads,
    )
    return Ranked(rows.table_of(stretches, total), slots, [chunk.payload for chunk in rows.buckets.chunks])
