"""The areas of many columns that have few positives each, as with a thousand classes.

Only the positives are sorted. The negatives between two neighbouring positives all count alike, so
they can share one row of a table. Labels are each row's positive column, or a bool for each score.
"""

from __future__ import annotations

import math

import numpy as np

from .. import _tuning
from .._constants import WIDE_LEAF, WIDE_TILE
from .._native import kernels
from .._native.dtypes import readable
from .._tables.areas import PAIR_AREA, PRECISION_AREA, Area
from .._tables.table import NO_THRESHOLDS, Tables
from .._threads import blocks, run_tasks, threads_for
from .._types import Array


def suited_columns(labels: Array, scores: Array, area: Area) -> Array | None:
    """Return which columns have few enough positives, or None unless most do."""
    n_rows, n_columns = scores.shape
    # A partial area would round differently here.
    if area not in (PAIR_AREA, PRECISION_AREA):
        return None
    if scores.dtype.char not in "fd" or not scores.flags.c_contiguous:
        return None
    if n_columns < _tuning.WIDE_COLUMNS or not _tuning.WIDE_ROWS <= n_rows < 2**31:
        return None

    most_positives = min(_tuning.WIDE_POSITIVES, n_rows // _tuning.WIDE_ROWS_PER_POSITIVE)
    if labels.ndim == 2 and np.count_nonzero(labels) > most_positives * n_columns:
        return None
    _, columns = _find_positives(labels)
    is_suited = np.bincount(columns, minlength=n_columns) <= most_positives
    if is_suited.mean() < _tuning.WIDE_SHARE:
        return None
    return is_suited


def _find_positives(labels: Array) -> tuple[Array, Array]:
    """Return the row and the column of each positive."""
    if labels.ndim == 1:
        return np.arange(len(labels)), labels
    return divmod(np.flatnonzero(labels), labels.shape[1])


def areas(labels: Array, scores: Array, area: Area, is_suited: Array) -> Array:
    """Return the area of each suited column. The others get nan."""
    scores = readable(scores)
    n_columns = len(is_suited)

    # List the scores of the positives, column by column. NumPy sorts narrow integers by radix.
    rows, columns = _find_positives(labels)
    kept = np.flatnonzero(is_suited[columns])
    narrow_columns = columns[kept].astype(np.min_scalar_type(n_columns))
    kept = kept[narrow_columns.argsort(kind="stable")]
    positive_scores = scores[rows[kept], columns[kept]]
    sizes = np.bincount(columns[kept], minlength=n_columns)
    offsets = np.append(0, sizes.cumsum())

    # Each task takes a *tile* of neighbouring columns.
    def areas_of_tile(tile: slice) -> Array:
        tile_positives = positive_scores[offsets[tile.start] : offsets[tile.stop]]
        return area.of_tables(_tables(scores, tile.start, tile_positives, sizes[tile]))

    threads = threads_for(scores.size)
    tile_width = WIDE_TILE
    if n_columns <= WIDE_TILE * threads:
        tile_width //= 2
    return np.concatenate(run_tasks(areas_of_tile, blocks(0, n_columns, tile_width), threads))


def _as_leaves(positive_scores: Array, sizes: Array) -> Array:
    """Return a row for each column, with its positives' scores in order and then infinities."""
    n_pivots = 4 * math.ceil(sizes.max() // WIDE_LEAF / 4)
    width = WIDE_LEAF * (n_pivots + 1)

    # A leaf that straddles two cache lines would take two loads.
    room = np.full(len(sizes) * width + WIDE_LEAF, np.inf, positive_scores.dtype)
    start = -(room.ctypes.data // room.itemsize) % WIDE_LEAF
    leaves = room[start : start + len(sizes) * width].reshape(-1, width)

    leaves[np.arange(width) < sizes[:, np.newaxis]] = positive_scores
    leaves.sort(axis=1)
    return leaves


def _tables(scores: Array, first_column: int, positive_scores: Array, sizes: Array) -> Tables:
    """Return the tables of a tile, with a row for each positive's score and for each gap."""
    leaves = _as_leaves(positive_scores, sizes)
    pivots = leaves[:, WIDE_LEAF - 1 : -1 : WIDE_LEAF].T.copy()

    # Count all the scores into their slots, and then the positives alone.
    rows, positives = np.zeros((2, len(sizes), 2 * leaves.shape[1]), np.int32)
    kernels.wide.count_slots(scores, first_column, pivots, leaves, rows)
    kernels.wide.count_slots(leaves.T.copy(), 0, pivots, leaves, positives)
    slot_of_infinity = 2 * sizes + 1
    positives[np.arange(len(sizes)), slot_of_infinity] = 0

    # Slots ascend with the scores, and a table descends.
    rows = rows[:, ::-1]
    positives = positives[:, ::-1]
    is_used = rows > 0
    tp = positives.cumsum(axis=1, dtype=np.int64)[is_used]
    flagged = rows.cumsum(axis=1, dtype=np.int64)[is_used]
    offsets = np.append(0, is_used.sum(axis=1).cumsum())
    return Tables(NO_THRESHOLDS, tp, flagged - tp, offsets)
