"""Choose the cells of the first radix pass from a sorted sample. The choice affects speed, never the result."""

from typing import NamedTuple

import numpy as np

from ..._types import Array

_CROWD = 16  # So many samples in one cell would leave one thread a bucket of a few percent of all rows.
_MOST_RULERS = 10


class Grid(NamedTuple):
    """Rulers as `count_cells` reads them, the number of cells above the line, and the number of all cells."""

    rulers: Array
    upper_cells: int
    cells: int


def lay(sides: list[tuple[Array, bool]], cells: int, *, zoom: bool) -> Grid:
    """Lay a ruler over each side's sorted items, and with `zoom` a finer one over each place where they crowd."""
    word, samples = sides[0][0].dtype, sum(len(items) for items, _ in sides)
    line = 1 << 8 * word.itemsize - 1
    # Outliers would stretch the cells until one held everything else.
    waiting = [(items[len(items) // 256 : len(items) - len(items) // 256] >> 1, lower) for items, lower in sides]
    rulers: list[tuple[int, int, int]] = []
    marks = [0, 0]
    while waiting and len(rulers) < _MOST_RULERS:
        keys, lower = waiting.pop(0)
        first, last = int(keys[0]), int(keys[-1])
        shift = ((last - first) * samples // (cells * len(keys) + samples)).bit_length()
        rulers.append((first + line * lower, last + line * lower, shift))
        marks[lower] += last - first >> shift
        if zoom:
            places = keys - first >> shift
            crowded = (places[_CROWD:] == places[:-_CROWD]) & (keys[_CROWD:] != keys[:-_CROWD])
            waiting += [(keys[places == place], lower) for place in set(places[_CROWD:][crowded].tolist())]
    return Grid(np.array(rulers, word), marks[0] + 1, sum(marks) + 2)
