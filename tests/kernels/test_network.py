"""The sorting network by itself, with sentinels on both sides of the words that it may write."""

import numpy as np
import pytest

from fastroc._constants import NETWORK_ROWS
from fastroc._kernels.network import GROUP
from fastroc._native import kernels

SENTINEL = 0x5EA7_BE17
MARGIN = 2 * GROUP
GREATEST = 2**32 - 1
NO_ADDRESSES = np.empty(0, np.int64)
PATTERNS = {
    "random": lambda rng, n: rng.integers(0, GREATEST, n, endpoint=True),
    "ascending": lambda rng, n: np.arange(n),
    "descending": lambda rng, n: GREATEST - np.arange(n),
    "two values": lambda rng, n: rng.integers(0, 2, n),
    # The padding is the greatest word, and a signed comparison would misplace the upper half.
    "extremes": lambda rng, n: rng.choice([0, 2**31 - 1, 2**31, GREATEST], n),
}
SHORT_SIZES = range(4 * GROUP + 2)
# Each number of groups leaves other comparisons out.
LONG_SIZES = [*range(5 * GROUP - 1, 34 * GROUP, GROUP), NETWORK_ROWS - GROUP - 1, NETWORK_ROWS]


def check_sorts(values, misalignment=0, ahead=NO_ADDRESSES):
    """The network may write to two groups after its words, and to nothing else."""
    size, start = len(values), MARGIN + misalignment
    stop = start + size + 2 * GROUP
    memory = np.full(stop + MARGIN, SENTINEL, np.uint32)
    memory[start : start + size] = values

    kernels.network.sort_words(memory[start:stop], size, ahead)

    assert np.array_equal(memory[start : start + size], np.sort(values)), size
    assert (memory[:start] == SENTINEL).all(), size
    assert (memory[stop:] == SENTINEL).all(), size


@pytest.mark.parametrize("sizes", [SHORT_SIZES, LONG_SIZES], ids=["short", "long"])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_it_sorts_and_stays_within_its_room(pattern, sizes):
    rng = np.random.default_rng(0)
    for size in sizes:
        check_sorts(PATTERNS[pattern](rng, size), misalignment=size % 16)


def test_a_single_word_finds_its_place_from_any_other():
    for place in range(3 * GROUP):
        for word in (0, 2):
            values = np.ones(3 * GROUP, np.uint32)
            values[place] = word
            check_sorts(values)


def test_any_address_may_be_prefetched():
    values = PATTERNS["random"](np.random.default_rng(0), 1000)
    check_sorts(values, ahead=np.array([0, -1, 2**47, values.ctypes.data]))
