"""The cells of a coarsened table: which scores each of its rows may hold."""

from __future__ import annotations

import enum
from typing import NamedTuple

import numpy as np

# The dtypes of probabilities that cells remember, by name.
SCORE_DTYPES: dict[str, type] = {
    "float16": np.float16,
    "float32": np.float32,
    "float64": np.float64,
}


class Spacing(enum.IntEnum):
    """How cells are laid out. Each layout can become a later one, and never an earlier one."""

    # For probabilities. Above 0.5 it is `1 - score` that loses its low bits, so cells are as fine
    # near 1 as near 0. The scores 0 and 1 each have a cell to themselves. Every cell lies within
    # one plain cell of as many dropped bits.
    MIRRORED = 0
    # For any scores. A cell holds those that are equal but for their low bits.
    PLAIN = 1
    # For probabilities that were computed from the edges of other cells. A cell may reach up to
    # the next threshold. Such cells cannot be matched with those of other counts.
    IRREGULAR = 2


class Cells(NamedTuple):
    """How a table was coarsened. Each of its thresholds is the lower edge of a cell."""

    # How many low bits of each score, as a float64, were dropped.
    dropped_bits: int = 0
    spacing: Spacing = Spacing.MIRRORED
    # The dtype of the scores in mirrored cells, if they all had the same. It tells which cells are
    # too narrow for two scores, and where the log loss clips.
    score_dtype: type | None = None


# The cells of a table in which every distinct score has a row.
EXACT = Cells()


def cells_of(dropped_bits: int, spacing: int, score_dtype: type | None) -> Cells:
    """Return cells without the facts that do not apply to them, so that equal cells are equal."""
    if not dropped_bits:
        return EXACT
    if spacing != Spacing.MIRRORED or score_dtype not in SCORE_DTYPES.values():
        score_dtype = None
    return Cells(int(dropped_bits), Spacing(spacing), score_dtype)
