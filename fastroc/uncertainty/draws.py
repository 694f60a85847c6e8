"""How many times each unit is drawn in each resample.

Drawing units one by one takes a store to a random place for each. It is quicker to give every unit
an independent Poisson count, since those can be filled in with vector instructions. Given their
total, such counts are distributed exactly as that many single draws are. So their mean is set just
under 1, and only the few draws that the total then lacks are made one by one. The result is the
usual multinomial, with exactly as many draws as units.
"""

from __future__ import annotations

import functools
import itertools
import math

import numpy as np

from .. import _tuning
from .._native import kernels
from .._types import Array

# A Poisson count above this is too rare for 16 random bits to give it.
_MAX_POISSON_COUNT = 8


def empty_draws(n_resamples: int, n_units: int) -> Array:
    """Return room for draws, with a row for each resample and a column for each unit."""
    # A byte is enough: the chance of drawing one unit 256 times is below 1e-500.
    return np.empty((n_resamples, n_units), np.uint8)


def draw(generator: np.random.Generator, strata: Array, draws: Array) -> None:
    """Fill in a matrix of draws. Each stratum gets as many draws as it has units.

    `strata` has the first unit of each, and then the end of the last.
    """
    for start, stop in itertools.pairwise(strata.tolist()):
        n_units = stop - start
        mean = max(1 - _tuning.SHORTFALL_DEVIATIONS / math.sqrt(n_units), 0)
        cutoffs = _poisson_cutoffs(mean)

        # Start again in the rare case that a resample's Poisson counts already exceed its total.
        is_filled = False
        while not is_filled:
            keys = generator.integers(2**32, size=(2, len(draws)), dtype=np.uint32)
            is_filled = kernels.resample.fill_stratum(keys, cutoffs, start, n_units, draws)


@functools.lru_cache
def _poisson_cutoffs(mean: float) -> Array:
    """Return cutoffs such that the number of them below a random int16 is a Poisson count."""
    cutoffs = []
    cumulative_chance = 0.0
    for count in range(_MAX_POISSON_COUNT):
        cumulative_chance += math.exp(-mean) * mean**count / math.factorial(count)
        cutoffs.append(round(cumulative_chance * 2**16) - 1 - 2**15)
    return np.array(cutoffs, np.int16)
