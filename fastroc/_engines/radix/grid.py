"""Choose the buckets of the first radix pass from a sorted sample. The choice affects speed, never the result."""

from typing import NamedTuple

import numpy as np

from ... import _tuning
from ..._types import Array


class Grid(NamedTuple):
    """Rulers as `deal` reads them, the bucket of each cell, and the first bucket below the line."""

    rulers: Array
    bucket_of: Array
    first_lower: int


def lay(
    sides: list[Array],
) -> Grid:
    """Lay a ruler over the sorted keys of each side, and a finer one wherever they crowd."""
    word, per_bucket = sides[0].dtype, _tuning.SAMPLES_PER_BUCKET
    samples, line = sum(map(len, sides)), 1 << 8 * word.itemsize - 1
    # Outliers would stretch the cells until one held everything else.
    stray = min(per_bucket // 2, samples // 256)
    waiting = [keys[stray : len(keys) - stray] if len(keys) > 2 * stray else keys for keys in sides if len(keys)]
    crowd = max(2 * per_bucket, samples // _tuning.CROWD_SHARE)
    rulers: list[tuple[int, int, int]] = []
    while waiting and len(rulers) < _tuning.MOST_RULERS:
        keys = waiting.pop(0)
        first, last = int(keys[0]), int(keys[-1])
        if first == last:  # A cell of its own lets a tie be counted without a sort.
            first, last = first - (first % line > 0), last + (last % line < line - 1)
        shift = ((last - first) * per_bucket // (_tuning.CELLS_PER_BUCKET * len(keys) + per_bucket)).bit_length()
        if shift >= 32:  # The kernel then reads only the top half of a key.
            first, last = first & -(1 << 32), last | (1 << 32) - 1
        rulers.append((first, last, shift))
        if shift:
            cells, heavy = keys - first >> shift, max(crowd, samples // 8)
            crowded = (cells[crowd:] == cells[:-crowd]) & (keys[crowd:] != keys[:-crowd])
            waiting += [keys[keys == key] for key in set(keys[heavy:][keys[heavy:] == keys[:-heavy]].tolist())]
            waiting += [keys[cells == cell] for cell in set(cells[crowd:][crowded].tolist())]

    # Every so many samples a bucket starts, and so does one at the line and one after each cell that is overfull.
    keys = np.concatenate([*(keys[per_bucket // 2 :: per_bucket] for keys in sides), np.array([line], word)])
    cells = sum(
        (np.minimum(np.maximum(keys, first), last) - first >> shift for first, last, shift in rulers), keys >= line
    )
    starts = np.zeros(sum(last - first >> shift for first, last, shift in rulers) + 4, np.uint16)
    starts[cells] = starts[cells[1:][cells[1:] == cells[:-1]] + 1] = 1
    starts[-1] = 1  # The last cell and its bucket take padding.
    bucket_of = starts.cumsum(dtype=np.uint16)
    return Grid(np.array(rulers, word).ravel(), bucket_of, int(bucket_of[cells[-1]]))
