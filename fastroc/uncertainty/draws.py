"""How many times each unit is taken in each resample.

Drawing units one by one is a random store for each. Independent Poisson counts fill in vectors instead, and given their
total they are distributed as that many draws. So their mean is set just under 1, and the few draws that the total then
lacks are made one by one: the result is the usual multinomial, with exactly as many draws as units.
"""

import itertools
import math

import numpy as np

from .. import _kernels, _tuning
from .._kernels.formulas import random_word
from .._kernels.switch import either
from .._types import Array


def draw(generator: np.random.Generator, strata: Array, resamples: int, work: int) -> Array:
    """A row for each resample. `strata` has the first unit of each stratum, and then their number."""
    times = np.empty((resamples, strata[-1]), np.uint8)  # The chance of drawing one unit 256 times is below 1e-500.
    for start, stop in itertools.pairwise(strata.tolist()):
        size = stop - start
        cuts, is_filled = _poisson_cuts(max(1 - _tuning.SHORTFALL_DEVIATIONS / math.sqrt(size), 0)), False
        while not is_filled:
            keys = generator.integers(2**32, size=(2, resamples), dtype=np.uint32)
            is_filled = either(_fill_compiled, _fill, work, keys, cuts, start, size, times)
    return times


def _poisson_cuts(mean: float) -> Array:
    """16 random bits exceed a Poisson number of these. Counts above 8 are too rare for 16 bits."""
    chances = (math.exp(-mean) * mean**count / math.factorial(count) for count in range(8))
    return np.array([round(below * 2**16) - 1 for below in itertools.accumulate(chances)], np.uint16)


def _fill_compiled(keys: Array, cuts: Array, start: int, size: int, times: Array) -> bool:
    words = np.empty((size + 1) // 2, np.uint32)
    return _kernels.resample.fill_stratum(keys, cuts, start, size, words, words.view(np.uint16), times)


def _fill(keys: Array, cuts: Array, start: int, size: int, times: Array) -> bool:
    members, used = times[:, start : start + size], (size + 1) // 2
    halves = random_word(np.arange(used, dtype=np.uint32), *keys[:, :, None]).view(np.uint16)[:, :size]
    members[:] = sum((halves > cut).view(np.uint8) for cut in cuts)
    lacking = size - members.sum(axis=1, dtype=np.int64)
    if lacking.min() < 0:
        return False
    resamples, turns = np.nonzero(np.arange(lacking.max()) < lacking[:, None])
    words = random_word((used + turns).astype(np.uint32), *keys.take(resamples, axis=1))
    units = (words * np.uint64(size) >> np.uint64(32)).astype(np.int64)
    np.add.at(times.ravel(), resamples * times.shape[1] + start + units, np.uint8(1))
    return True
