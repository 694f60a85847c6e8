"""Bring the rows of each group together."""

import numpy as np

from .decorators import In, IntsIn, IntsOut, Out, dtypes, kernel
from .machine import prefetch

# A row's place is requested this many rows early, which is about one miss of the cache.
_AHEAD = 24


@kernel
def count_groups(codes: IntsIn, sizes: IntsOut) -> None:
    """Add each row to the size of its group."""
    for row in range(len(codes)):
        sizes[np.uint64(codes[row])] += 1


@kernel
@dtypes("column, gathered", [np.uint8, np.uint16, np.uint32, np.uint64])
def gather_groups(codes: IntsIn, column: In, cursors: IntsOut, gathered: Out) -> None:
    """Write each value at its group's cursor, which keeps the order within each group."""
    for row in range(len(codes)):
        later_row = np.uint64(min(row + _AHEAD, len(codes) - 1))
        prefetch(gathered, cursors[np.uint64(codes[later_row])])

        group = np.uint64(codes[row])
        gathered[np.uint64(cursors[group])] = column[row]
        cursors[group] += 1
