"""Bring the rows of each group together."""

import numpy as np

from .compiling import In, Out, kernel


@kernel
def gather_groups(codes: In, column: In, cursors: Out, gathered: Out) -> None:
    """Write each value at its group's cursor, keeping the order within groups."""
    for i in range(len(codes)):
        group = np.uint64(codes[i])
        gathered[np.uint64(cursors[group])] = column[i]
        cursors[group] += 1
