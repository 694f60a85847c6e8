"""The places of the relevant items, in a matrix whose rows each rank some items.

The metrics of a ranking need no other item's place. So where few items are relevant, the scores
above each are counted, with no sort. The matrix is read in bands of rows, which threads share out.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .. import _tuning
from .._native import kernels
from .._native.dtypes import readable
from .._tables.rankings import Places
from .._tables.table import reduce_segments
from .._threads import blocks, run_tasks, threads_for
from .._types import Array
from .rows import InvalidValues, Rows
from .segments import Segments


class Band(NamedTuple):
    """Some rows of the matrix.

    Attributes
    ----------
    scores
        Their scores, as a matrix of the user's dtype.
    positions
        Where the relevant items lie in the flattened rows.
    gains
        The relevance of each of those, which is not 0.
    offsets
        Each row's first relevant item, and then the end.
    """

    scores: Array
    positions: Array
    gains: Array
    offsets: Array

    @property
    def sizes(self) -> Array:
        """The number of relevant items in each row."""
        return np.diff(self.offsets)

    def sums(self, values: Array) -> Array:
        """Return each row's sum of a value for each relevant item."""
        return reduce_segments(np.add, values, self.offsets)

    def places(self, depth: int | None = None) -> Places:
        """Return the relevant items' places. Those below `depth` are known only to be below it."""
        n_rows, n_items = self.scores.shape
        scores = _as_floats(self.scores).ravel()
        row_offsets = np.arange(n_rows + 1) * n_items
        return _places(scores, row_offsets, scores.take(self.positions), self.offsets, depth)

    def places_among_relevant(self) -> Places:
        """Return the places that the relevant items would have if there were no others."""
        scores = _as_floats(self.scores.take(self.positions))
        return _places(scores, self.offsets, scores, self.offsets, None)

    def best_gains(self, depth: int) -> Array:
        """Return a matrix of each row's greatest gains, descending. None may be negative."""
        sizes = self.sizes
        gains = np.zeros((len(sizes), sizes.max()))
        gains[np.arange(gains.shape[1]) < sizes[:, np.newaxis]] = self.gains
        gains.sort(axis=1)
        return gains[:, ::-1][:, :depth]

    def narrowed(self, depth: int) -> Band:
        """Return the band without the relevant items below `depth`, if that saves time."""
        n_rows, n_items = self.scores.shape
        if len(self.gains) <= n_rows * max(2 * depth, _tuning.NARROWED_RELEVANT):
            return self
        lowest = np.partition(self.scores, n_items - depth, axis=1)[:, n_items - depth]
        kept = np.flatnonzero(self.scores.take(self.positions) >= lowest.repeat(self.sizes))
        offsets = kept.searchsorted(self.offsets)
        return Band(self.scores, self.positions[kept], self.gains[kept], offsets)

    def untied_places(self) -> Places:
        """Return their places with ties broken as in the reverse of NumPy's `argsort`."""
        descending = self.scores.argsort(axis=1)[:, ::-1]
        above = np.empty(self.scores.shape)
        np.put_along_axis(above, descending, np.arange(self.scores.shape[1]), axis=1)
        above = above.take(self.positions)
        return Places(above, above + 1, self.offsets)


def of_each_row(measure: Callable[[Band], Array], relevance: Array, scores: Array) -> Array:
    """Return a measure's value for each row. Raises `InvalidValues` if any entry is not finite."""
    n_rows, n_items = scores.shape

    def measure_band(rows: slice) -> Array:
        return measure(_band(relevance[rows], scores[rows]))

    bands = blocks(0, n_rows, max(1, _tuning.RANKING_BAND_SCORES // n_items))
    return np.concatenate(run_tasks(measure_band, bands, threads_for(scores.size)))


def _band(relevance: Array, scores: Array) -> Band:
    n_rows, n_items = scores.shape
    relevance = relevance.ravel()
    scores = np.ascontiguousarray(scores)

    # NumPy finds the true entries of a mask many times as quickly as the nonzero ones of numbers.
    positions = np.flatnonzero(relevance != 0)
    gains = relevance.take(positions).astype(np.float64, copy=False)
    if not (np.isfinite(gains).all() and np.isfinite(scores).all()):
        raise InvalidValues
    offsets = positions.searchsorted(np.arange(n_rows + 1) * n_items)
    return Band(scores, positions, gains, offsets)


def _as_floats(scores: Array) -> Array:
    """Return float32 or float64 values that have the order and the ties of the scores."""
    if scores.dtype.char in "efd":
        return readable(scores)
    floats = scores.astype(np.float64)
    if scores.dtype.kind != "f" and np.abs(floats).max(initial=0) < 2**53:
        return floats
    _, ranks = np.unique(scores, return_inverse=True)
    return ranks.astype(np.float64)


def _places(
    scores: Array, offsets: Array, wanted: Array, wanted_offsets: Array, depth: int | None
) -> Places:
    """Return the places of some scores of each segment, by counting or from a sort."""
    above, through = np.empty((2, len(wanted)))
    n_comparisons = np.diff(offsets) @ np.diff(wanted_offsets)
    if n_comparisons <= _tuning.COMPARISONS_PER_SCORE * len(scores):
        depth = depth or len(scores)
        kernels.places.count_places(scores, offsets, wanted, wanted_offsets, depth, above, through)
    else:
        # With every row as a negative, a table's `fp` counts them all.
        rows = Rows(np.zeros(len(scores), bool), scores)
        tables = Segments(rows, offsets).tables()
        kernels.places.look_up_places(
            tables.thresholds, tables.fp, tables.offsets, wanted, wanted_offsets, above, through
        )
    return Places(above, through, wanted_offsets)
