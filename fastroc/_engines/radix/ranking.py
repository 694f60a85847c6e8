"""ROC AUC from the positives' ranks, which needs no table, and where keys are dense no sort."""

import functools
import math
from typing import NamedTuple

import numpy as np

from ... import _kernels, _tuning
from ..._tables.areas import PAIR_AREA
from ..._tables.table import Totals
from ..._threads import run_tasks
from ..rows import Rows
from .buckets import Buckets, into_buckets
from .sorting import sorted_whole


class _Ranked(NamedTuple):
    """Some rows, their positives, and twice the sum of those ones' positions among them."""

    rows: int
    positives: int
    twice_ranks: int

    def then(self, rows: int, positives: int, high: int, low: int) -> "_Ranked":
        """With more rows below, as a kernel has ranked them."""
        twice_ranks = self.twice_ranks + (high << 64) + low + 2 * self.rows * positives
        return _Ranked(self.rows + rows, self.positives + positives, twice_ranks)


def _rank_chunk(buckets: Buckets, chunk: slice) -> _Ranked:
    ranked, (first, stop) = _Ranked(0, 0, 0), (chunk.start, chunk.stop)
    for dtype in (np.uint8, np.uint32):  # Bytes stay in cache, but long ties overflow them.
        sizes = buckets.sizes[first:stop]
        if sum(sizes) <= _tuning.DENSE_ROWS * len(sizes):
            break
        counts = np.empty(_tuning.DENSE_BYTES, np.uint8).view(dtype)
        firsts, bounds = buckets.firsts[first : stop + 1], buckets.bounds[first : stop + 1]
        done, overflowed, *ranks = _kernels.ranks.rank_dense(buckets.items, buckets.blocks, firsts, bounds, counts)
        ranked, first = ranked.then(sum(sizes[:done]), *ranks), first + done
        if not overflowed:
            break
    if first == stop:
        return ranked
    rest = buckets.sorted(slice(first, stop), keep_scores=False)
    return ranked.then(len(rest.marks), *_kernels.ranks.rank_sorted(rest.marks, rest.distinct))


def roc_auc(rows: Rows) -> float:
    if (size := len(rows.scores)) <= _tuning.SMALL:
        whole = sorted_whole(rows, False)
        positives, _, twice_ranks = _kernels.ranks.rank_sorted(whole.marks, whole.distinct)
    else:
        buckets, ranked = into_buckets(rows), _Ranked(0, 0, 0)
        for each in run_tasks(functools.partial(_rank_chunk, buckets), buckets.chunks(), buckets.threads):
            ranked = ranked.then(each.rows, each.positives, 0, each.twice_ranks)
        _, positives, twice_ranks = ranked
    return auc_of_ranks(size, positives, twice_ranks)


def auc_of_ranks(size: int, positives: int, twice_ranks: int) -> float:
    """Mann and Whitney's count: a positive's position, less the positives above it, is the pairs that it loses."""
    twice_wins = 2 * positives * (size - positives) - twice_ranks + positives * (positives - 1)
    return PAIR_AREA.finish(twice_wins, Totals(positives, size - positives)) if 0 < positives < size else math.nan
