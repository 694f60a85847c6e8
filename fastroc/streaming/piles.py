"""Batches that wait to be counted."""

import itertools
import math
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from .._engines.rows import Rows
from .._inputs.classes import ClassRows
from .._tables.merging import ROW_BYTES
from .._types import Array, Count

Batch = TypeVar("Batch", bound=Rows | ClassRows)

_BATCH_BYTES = 600  # What Python spends on a batch's objects, which matters when batches are tiny.
_BUNDLE = 64
_SAMPLED_COLUMNS = 8


@dataclass(eq=False, repr=False, slots=True)
class Pile(Generic[Batch]):
    """Batches, in bundles so that adding one copies little. It never changes, so copies of an accumulator share it."""

    bundles: tuple[tuple[Batch, ...], ...] = ()
    loose: tuple[Batch, ...] = ()
    nbytes: int = 0
    weight: Count = 0  # No class has more.

    def plus(self, batch: Batch) -> "Pile[Batch]":
        """This pile with one more batch, which nobody may write to."""
        weight: Count
        nbytes, weight = _BATCH_BYTES + batch.labels.nbytes + batch.scores.nbytes, len(batch.scores)
        if batch.weights is not None:
            nbytes, weight = nbytes + batch.weights.nbytes, batch.weights.sum(axis=0).max().item()
        nbytes, weight = self.nbytes + nbytes, self.weight + weight
        if len(self.loose) < _BUNDLE:
            return Pile(self.bundles, (*self.loose, batch), nbytes, weight)
        return Pile((*self.bundles, self.loose), (batch,), nbytes, weight)

    def batches(self) -> list[Batch]:
        return list(itertools.chain(*self.bundles, self.loose))

    def outweighs_its_tables(self) -> bool:
        """Whether counting is likely to save memory, as it does where scores are often tied."""
        parts: list[Array] = [batch.scores.reshape(len(batch.scores), -1) for batch in self.batches()]
        offsets, columns = np.cumsum([0, *map(len, parts)]), parts[0].shape[1]
        rows, some_columns = offsets[-1], slice(None, None, -(-columns // _SAMPLED_COLUMNS))
        # At the break-even, a sample of this size holds a few dozen tied pairs.
        drawn = np.sort(np.random.default_rng(0).choice(rows, min(4 * math.isqrt(rows), rows), replace=False))
        picks = zip(parts, np.split(drawn, drawn.searchsorted(offsets[1:-1])), offsets, strict=False)
        sample = np.concatenate([part[picked - first, some_columns] for part, picked, first in picks])
        distinct = np.mean([min(_distinct_at_least(column), rows) for column in sample.T])
        return bool(distinct * columns * ROW_BYTES < self.nbytes)


def _distinct_at_least(sample: Array) -> float:
    """Chao's (1984) estimate of the distinct values behind a sample, from those that it holds once and twice."""
    repeats = np.unique(sample, return_counts=True)[1]
    once, twice = np.count_nonzero(repeats == 1), np.count_nonzero(repeats == 2)
    return len(repeats) + once * (once - 1) / (2 * twice + 2)
