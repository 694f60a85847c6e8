"""Bring the rows of each group together."""

import numpy as np

from .._tuning import GATHER_AHEAD
from .compiling import In, Out, kernel
from .machine import prefetch


@kernel
def gather_groups(codes: In, column: In, cursors: Out, gathered: Out) -> None:
    """Write each value at its group's cursor, keeping the order within groups."""
    for i in range(len(codes)):
        group, later = np.uint64(codes[i]), np.uint64(codes[np.uint64(min(i + GATHER_AHEAD, len(codes) - 1))])
        prefetch(gathered, cursors[later])
        gathered[np.uint64(cursors[group])] = column[i]
        cursors[group] += 1
