"""ROC AUC from the positions of the positives among the sorted rows, which needs no table."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple


class Ranks(NamedTuple):
    """Some rows, their positives, and twice the sum of the positives' positions among them.

    Positions count from 0 at the highest score. Tied rows share the middle of their positions.
    """

    n_rows: int
    positives: int
    twice_positions: int


def auc_of_chunks(chunks: Iterable[Ranks]) -> float:
    """Return the AUC from the ranks within each chunk, given by descending score."""
    n_rows = 0
    positives = 0
    twice_positions = 0
    for chunk in chunks:
        # The chunk's positives also lie below all the rows of earlier chunks.
        twice_positions += chunk.twice_positions + 2 * n_rows * chunk.positives
        positives += chunk.positives
        n_rows += chunk.n_rows
    return auc_of_ranks(n_rows, positives, twice_positions)


def auc_of_ranks(n_rows: int, positives: int, twice_positions: int) -> float:
    """Return the AUC by Mann and Whitney's count, or nan if a class is absent.

    A positive's position, less the positives above it, is the number of pairs that it loses.
    """
    twice_pairs = 2 * positives * (n_rows - positives)
    if twice_pairs == 0:
        return math.nan
    twice_losses = twice_positions - positives * (positives - 1)
    return (twice_pairs - twice_losses) / twice_pairs
