"""ROC AUC and average precision, composed from partial sums over stretches of a table of counts.

A stretch is a whole table, one thread's chunk or one worker's score range. The sums are exact, so all agree.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ._kernels import areas
from ._kernels.compiling import Array

Part = tuple[int, int]
# A stretch of rows: how many, and what the rank kernels return for them.
Ranks = tuple[int, tuple[int, tuple[int, int]]]


def auc_of_wins(twice_wins: int, positives: int, negatives: int) -> float:
    """Python's integers make this the correctly rounded value at any size."""
    return twice_wins / (2 * positives * negatives)


def auc_of_ranks(stretches: Iterable[Ranks]) -> float:
    """Mann and Whitney's count: a positive's position, less the positives above it, is the pairs that it loses."""
    rows = positives = twice_ranks = 0
    for size, (count, (high, low)) in stretches:
        twice_ranks += (high << 64) + low + 2 * rows * count
        rows, positives = rows + size, positives + count
    negatives, twice_losses = rows - positives, twice_ranks - positives * (positives - 1)
    return (
        auc_of_wins(2 * positives * negatives - twice_losses, positives, negatives)
        if 0 < positives < rows
        else math.nan
    )


class RocArea(NamedTuple):
    """The ROC area of a table whose last row is `total`, up to `max_fpr`."""

    total: Array
    max_fpr: float

    @property
    def in_pairs(self) -> bool:
        return self.max_fpr == 1 and self.total.dtype.kind == "i"

    @property
    def limit(self) -> float:
        return areas.negatives_up_to(self.max_fpr, self.total[1])

    def part(self, tp: Array, fp: Array, before: Array) -> Part:
        if self.in_pairs:
            return areas.count_wins(tp, fp, before)
        return areas.recall_sum(tp, fp, before, self.total, self.limit)

    def finish(self, parts: Iterable[Part]) -> float:
        high, low = map(sum, zip(*parts, strict=True))
        if self.in_pairs:
            return auc_of_wins((high << 64) + low, *self.total.tolist())
        return areas.standardised(areas.share_of(high, low, self.limit), self.max_fpr)


class PrecisionArea(NamedTuple):
    """The average precision of a table whose last row is `total`."""

    total: Array

    def part(self, tp: Array, fp: Array, before: Array) -> Part:
        return areas.precision_sum(tp, fp, before, self.total)

    def finish(self, parts: Iterable[Part]) -> float:
        coarse, fine = map(sum, zip(*parts, strict=True))
        return areas.share_of(coarse, fine, self.total[0].item())


Area = RocArea | PrecisionArea


def of_table(area: Area, tp: Array, fp: Array) -> float:
    return area.finish([area.part(tp, fp, np.zeros(2, tp.dtype))])
