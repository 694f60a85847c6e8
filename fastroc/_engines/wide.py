"""The areas of many columns that have few positives each, as with a thousand classes. Only the positives are sorted.

The negatives between two neighbouring positives all count alike, so they can share one row of a table.
"""

import numpy as np

from .. import _kernels, _tuning
from .._kernels.dtypes import readable
from .._tables.areas import PAIR_AREA, PRECISION_AREA, Area
from .._tables.table import Tables
from .._threads import blocks, run_tasks, threads_for
from .._types import Array


def suited_columns(labels: Array, scores: Array, area: Area) -> Array | None:
    """Which columns have few enough positives, if most do. A partial area would round differently here."""
    (length, count), is_plain = scores.shape, scores.dtype.char in "fd" and scores.flags.c_contiguous
    if not is_plain or area not in (PAIR_AREA, PRECISION_AREA) or count < _tuning.WIDE_COLUMNS or length >= 2**31:
        return None
    most = min(_tuning.WIDE_POSITIVES, length // _tuning.WIDE_ROWS_PER_POSITIVE)
    if length < _tuning.WIDE_ROWS or (labels.ndim == 2 and np.count_nonzero(labels) > most * count):
        return None
    suited = np.bincount(_positives(labels)[1], minlength=count) <= most
    return suited if suited.mean() >= _tuning.WIDE_SHARE else None


def _positives(labels: Array) -> tuple[Array, Array]:
    """The row and the column of each."""
    return (np.arange(len(labels)), labels) if labels.ndim == 1 else divmod(np.flatnonzero(labels), labels.shape[1])


def areas(labels: Array, scores: Array, area: Area, suited: Array) -> Array:
    """Each suited column's area. The others get nan."""
    scores, count, (rows, columns) = readable(scores), len(suited), _positives(labels)
    kept = np.flatnonzero(suited[columns])
    kept = kept[columns[kept].astype(np.min_scalar_type(count)).argsort(kind="stable")]  # NumPy's radix sort.
    values, sizes = scores[rows[kept], columns[kept]], np.bincount(columns[kept], minlength=count)
    offsets, threads = np.append(0, sizes.cumsum()), threads_for(scores.size)

    def of_tile(tile: slice) -> Array:
        positives = values[offsets[tile.start] : offsets[tile.stop]]
        return area.of_tables(_tables(scores, tile.start, positives, sizes[tile]))

    width = _kernels.wide.TILE if count > _kernels.wide.TILE * threads else _kernels.wide.TILE // 2
    return np.concatenate(run_tasks(of_tile, blocks(0, count, width), threads))


def _tables(scores: Array, first: int, values: Array, sizes: Array) -> Tables:
    """Tables with a row for each positive's score and for each gap. Their thresholds are only the slots' numbers."""
    leaf = _kernels.wide.LEAF
    width = leaf * (1 + -(-(sizes.max() // leaf) // 4) * 4)
    room = np.full((len(sizes) * width + leaf), np.inf, scores.dtype)
    start = -(room.ctypes.data // room.itemsize) % leaf  # A leaf that straddles two cache lines takes two loads.
    leaves = room[start : start - leaf].reshape(-1, width)
    leaves[np.arange(width) < sizes[:, None]] = values
    leaves.sort(axis=1)
    pivots, (rows, positives) = leaves[:, leaf - 1 : -1 : leaf].T.copy(), np.zeros((2, len(sizes), 2 * width), np.int32)
    _kernels.wide.count_slots(scores, first, pivots, leaves, rows)
    _kernels.wide.count_slots(leaves.T.copy(), 0, pivots, leaves, positives)
    positives[np.arange(len(sizes)), 2 * sizes + 1] = 0  # The padding.
    used = rows[:, ::-1] > 0
    tp, flagged = (each[:, ::-1].cumsum(axis=1, dtype=np.int64)[used] for each in (positives, rows))
    return Tables(-used.nonzero()[1], tp, flagged - tp, np.append(0, used.sum(axis=1).cumsum()))
