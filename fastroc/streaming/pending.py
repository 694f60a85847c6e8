"""Batches that have been checked, and wait to be counted."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from .._inputs.classes import ClassRows
from .._sorting.rows import Rows
from .._tables.merging import ROW_BYTES
from .._types import Array, Count

Batch = TypeVar("Batch", bound=Rows | ClassRows)

# What Python spends on the objects of one batch. It matters when batches are tiny.
_BATCH_OVERHEAD_BYTES = 600
_BATCHES_PER_GROUP = 64
_MAX_SAMPLED_COLUMNS = 8


@dataclass(eq=False, repr=False, slots=True)
class PendingBatches(Generic[Batch]):
    """A list of batches that is never changed, so that copies of an accumulator can share it.

    Adding a batch makes a new list. The batches are kept in groups, so that this copies only the
    last group.
    """

    full_groups: tuple[tuple[Batch, ...], ...] = ()
    last_group: tuple[Batch, ...] = ()
    nbytes: int = 0
    # The number of rows, or their weight. No class has more than this.
    weight: Count = 0

    def with_batch(self, batch: Batch) -> PendingBatches[Batch]:
        """Return these batches and one more. Nobody may write to its arrays afterwards."""
        nbytes = self.nbytes + _BATCH_OVERHEAD_BYTES + batch.labels.nbytes + batch.scores.nbytes
        if isinstance(batch, ClassRows) and batch.is_counted is not None:
            nbytes += batch.is_counted.nbytes
        if batch.weights is None:
            weight = self.weight + len(batch.scores)
        else:
            nbytes += batch.weights.nbytes
            weight = self.weight + batch.weights.sum(axis=0).max().item()

        if len(self.last_group) < _BATCHES_PER_GROUP:
            return PendingBatches(self.full_groups, (*self.last_group, batch), nbytes, weight)
        return PendingBatches((*self.full_groups, self.last_group), (batch,), nbytes, weight)

    def batches(self) -> list[Batch]:
        return list(itertools.chain(*self.full_groups, self.last_group))

    def estimated_table_bytes(self, as_counted: Callable[[Array], Array]) -> float:
        """Estimate the size of these rows' tables of counts, from a sample of their scores.

        Counting the rows just to find out would make a stream of distinct scores several times
        slower, and several times larger. `as_counted` turns a matrix of pending scores into the
        scores that will be counted.
        """
        matrices = [batch.scores.reshape(len(batch.scores), -1) for batch in self.batches()]
        n_rows = sum(len(matrix) for matrix in matrices)
        n_columns = matrices[0].shape[1]

        # Where rows and tables are the same size, this many rows hold a few dozen tied pairs.
        n_sampled = min(4 * math.isqrt(n_rows), n_rows)
        column_step = math.ceil(n_columns / _MAX_SAMPLED_COLUMNS)
        sample = as_counted(_sample_rows(matrices, n_sampled))[:, ::column_step]

        n_distinct = [min(_estimate_distinct(column), n_rows) for column in sample.T]
        return float(np.mean(n_distinct)) * n_columns * ROW_BYTES


def _sample_rows(matrices: list[Array], n_sampled: int) -> Array:
    """Draw rows of the matrices, without joining them.

    The draw is random, since evenly spaced rows would miss the ties in sorted scores.
    """
    offsets = np.cumsum([0] + [len(matrix) for matrix in matrices])
    drawn = np.random.default_rng(0).choice(offsets[-1], n_sampled, replace=False)
    drawn.sort()
    drawn_by_matrix = np.split(drawn, drawn.searchsorted(offsets[1:-1]))

    samples = []
    for matrix, rows, first_row in zip(matrices, drawn_by_matrix, offsets[:-1], strict=True):
        samples.append(matrix[rows - first_row])
    return np.concatenate(samples)


def _estimate_distinct(sample: Array) -> float:
    """Return Chao's (1984) lower estimate of how many distinct values a sample was drawn from."""
    _, repeats = np.unique(sample, return_counts=True)
    seen_once = np.count_nonzero(repeats == 1)
    seen_twice = np.count_nonzero(repeats == 2)
    unseen = seen_once * (seen_once - 1) / (2 * seen_twice + 2)
    return float(len(repeats) + unseen)
