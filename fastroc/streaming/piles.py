"""Batches that wait to be counted."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from .._engines.rows import Rows
from .._inputs.classes import ClassRows
from .._tables.merging import ROW_BYTES
from .._types import Array, Count

Batch = TypeVar("Batch", Rows, ClassRows)

_BATCH_BYTES = 600  # What Python spends on a batch's objects, which matters when batches are tiny.
_SAMPLED_COLUMNS = 8


@dataclass(eq=False, repr=False, slots=True)
class Pile(Generic[Batch]):
    """A batch on top of earlier ones. It never changes, so a copy of an accumulator shares it at no cost."""

    batch: Batch | None = None
    below: "Pile[Batch] | None" = None
    nbytes: int = 0
    weight: Count = 0  # No class has more.

    def under(self, batch: Batch) -> "Pile[Batch]":
        """This pile with one more batch, which nobody may write to."""
        nbytes, weight = _BATCH_BYTES + batch.labels.nbytes + batch.scores.nbytes, len(batch.scores)
        if batch.weights is not None:
            nbytes, weight = nbytes + batch.weights.nbytes, batch.weights.sum(axis=0).max().item()
        return Pile(batch, self, self.nbytes + nbytes, self.weight + weight)

    def batches(self) -> list[Batch]:
        """The oldest first."""
        return list(self._downwards())[::-1]

    def _downwards(self) -> Iterator[Batch]:
        pile = self
        while pile.batch is not None and pile.below is not None:
            yield pile.batch
            pile = pile.below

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
