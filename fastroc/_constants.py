"""The constants that are compiled into the kernels, and that Python needs too.

They live here because importing a kernel's module would import Numba. Changing this file makes
every kernel compile again. The constants that only Python reads are in `_tuning`.
"""

from __future__ import annotations

import numpy as np

# The mark of a sorted row is its label, plus LAST if no row after it has the same score.
LAST = 2

# A *bucket* holds the rows of one range of scores. They lie in *blocks* of up to BLOCK_ROWS rows.
# Starting a block costs a mispredicted branch, and each bucket leaves half a block unused.
BLOCK_ROWS = 256
BLOCK = np.dtype([("start", np.int64), ("n_rows", np.int64)], align=True)
BUCKET = np.dtype(
    [
        ("first_block", np.int64),
        ("n_blocks", np.int64),
        ("n_rows", np.int64),
        ("is_negative", np.int64),  # Whether its scores are below zero.
        ("starts_segment", np.int64),  # Whether counting starts again from zero here.
        ("table_stop", np.int64),  # Once it is counted, the table row after its last.
    ],
    align=True,
)

# Each key range of a plan costs up to 0.4 ns a row, where splitting a long bucket costs about 3.
MOST_KEY_RANGES = 10
# A key range has up to this many cells for each sampled score in it. That is enough where scores
# are several times as dense as their mean.
CELLS_PER_SAMPLE = 2

# The longest range that the sorting network takes. Its cost for each row grows with the square of
# the logarithm of the length, and beyond this a split is cheaper.
NETWORK_ROWS = 16384
# The sort needs this much scratch space, whatever the number of rows. `_kernels/sort.py` says why.
SORT_SCRATCH_BYTES = 8 * NETWORK_ROWS + 65536

# The wide shortcut compares a score with this many positives in one vector instruction.
WIDE_LEAF = 8
# It works on this many columns at a time, whose positives then fit the first-level cache.
WIDE_TILE = 64

# The curves.
ROC, PRECISION_RECALL, DET = range(3)

# The areas: the share of pairs won, the mean recall and the mean precision.
PAIRS, RECALL, PRECISION = range(3)
# The metrics that have influences: ROC AUC, average precision, recall at a false positive rate, and
# the mean of a loss.
OF_PAIRS, OF_PRECISION, OF_RECALL, OF_LOSS = range(4)
# A sum that can outgrow 64 bits is a pair of integers, and equals (high << LOW_BITS) + low.
LOW_BITS = 63


def workspace_bytes(longest_bucket: int, item_bytes: int = 8) -> int:
    """Return the size of the workspace in which a kernel sorts one bucket at a time.

    Each row takes `item_bytes` for its item, as many for its sorted item or its payload, and one
    byte for its mark.
    """
    return SORT_SCRATCH_BYTES + (2 * item_bytes + 1) * longest_bucket


def few_rows_workspace_bytes(n_rows: int) -> int:
    """Return the size of the workspace of the kernels that answer in one call.

    Besides sorting, they keep each row's item, block and table row, which takes up to 25 bytes. A
    weighted row takes 34, with its weight and its sorted copy.
    """
    return SORT_SCRATCH_BYTES + (17 + 34) * n_rows


def kernel_symbol(module: str, name: str) -> str:
    """Return the name that a kernel or a routine has in its object file."""
    return f"fastroc.{module}.{name}"
