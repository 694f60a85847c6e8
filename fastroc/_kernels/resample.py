"""The bootstrap without a sort: draw how often each unit is taken, and count the sorted rows so.

A *unit* is a row or a cluster. `draws` has a row for each resample, and a column for each unit.
"""

import numpy as np

from .. import _formulas
from .decorators import (
    BytesIn,
    BytesOut,
    FloatsOut,
    In,
    IntsOut,
    MatrixIn,
    MatrixOut,
    MaybeIn,
    Out,
    dtypes,
    helper,
    kernel,
)
from .float_vectors import N_LANES, lane_numbers, load, repeated, sum_lanes
from .machine import prefetch, stack_array, viewed, window

_BATCH = 256
# These random words stay in the first-level cache, and their units' draws add up within int16.
_BLOCK_WORDS = 1024
# Flipping these maps both halves of a word to int16 in order. AVX2 compares only signed integers.
_SIGN_BITS = np.uint32(0x8000_8000)
# A row's draws are requested so many rows early, which is about one miss of the cache.
_AHEAD = 32
# A row's mark is its label, plus this if it is the last row with its score.
_LAST = 2
# A choice between 0.0 and 1.0 would become a branch, which could not be predicted.
_LABEL_OF_MARK = np.array([0.0, 1.0, 0.0, 1.0])
_random_word = helper(_formulas.random_word)


@helper
def _write_poisson_counts(half_words: In, cutoffs: In, counts: Out) -> int:
    """Give each unit a draw for each cutoff that its 16 random bits exceed. Returns the total."""
    # As locals, the cutoffs stay in registers. The casts keep 16 units in each vector.
    a, b, c, d = cutoffs[0], cutoffs[1], cutoffs[2], cutoffs[3]
    e, f, g, h = cutoffs[4], cutoffs[5], cutoffs[6], cutoffs[7]
    total = np.int16(0)
    for i in range(len(counts)):
        bits = half_words[i]
        count = np.int16((bits > a) + (bits > b) + (bits > c) + (bits > d))
        count = np.int16(count + (bits > e) + (bits > f) + (bits > g) + (bits > h))
        counts[i] = count
        total = np.int16(total + count)
    return np.int64(total)


@kernel
@dtypes("keys, cutoffs, draws", [(np.uint32, np.int16, np.uint8)])
def fill_stratum(keys: MatrixIn, cutoffs: In, start: int, n_units: int, draws: MatrixOut) -> bool:
    """Draw `n_units` times from the units that begin at `start`, in each resample.

    `keys` has two seeds for each resample. Returns False, and must be called again, if a resample
    came to too many draws.
    """
    words = stack_array(_BLOCK_WORDS, np.uint32)
    half_words = viewed(words, np.int16)
    for resample in range(len(draws)):
        counts = window(draws[resample], start, n_units)
        key = keys[0, resample]
        other_key = keys[1, resample]

        # Each random word serves two units.
        n_words = 0
        total = 0
        for first in range(0, n_units, 2 * _BLOCK_WORDS):
            size = min(2 * _BLOCK_WORDS, n_units - first)
            for i in range((size + 1) >> 1):
                words[i] = _random_word(np.uint32(n_words + i), key, other_key) ^ _SIGN_BITS
            n_words += (size + 1) >> 1
            total += _write_poisson_counts(half_words, cutoffs, window(counts, first, size))
        if total > n_units:
            return False

        # Make the remaining draws one by one.
        for i in range(n_units - total):
            word = _random_word(np.uint32(n_words + i), key, other_key)
            unit = np.uint64(word) * np.uint64(n_units) >> np.uint64(32)
            counts[unit] += 1
    return True


@kernel
@dtypes("draws", [np.uint8])
@dtypes("units", [np.uint32, np.uint64])
def write_aucs(
    draws: MatrixIn, units: In, marks: BytesIn, interleaved: BytesOut, aucs: FloatsOut
) -> None:
    """Write each resample's ROC AUC, or nan if it lacks a class.

    `units` and `marks` are as in `tabulate`. One walk down the rows serves four resamples, each in
    a lane of the vectors. `interleaved` is scratch space, with four bytes for each unit.
    """
    last = len(units) - 1
    for first in range(0, len(draws), N_LANES):
        _interleave(draws, first, interleaved)

        # The shoelace formula gives twice the area between the ROC curve and its diagonal. It may
        # take the flagged rows in place of the false positives, since a shear keeps an area.
        tp = repeated(0)
        flagged = repeated(0)
        tp_above = repeated(0)
        flagged_above = repeated(0)
        twice_excess = repeated(0)
        for i in range(len(units)):
            prefetch(interleaved, N_LANES * np.int64(units[np.uint64(min(i + _AHEAD, last))]))
            counts = load(interleaved, N_LANES * np.int64(units[i]))
            tp += counts * repeated(_LABEL_OF_MARK[marks[i]])
            flagged += counts
            if marks[i] >= _LAST:
                twice_excess += flagged * tp_above - flagged_above * tp
                tp_above = tp
                flagged_above = flagged

        for lane in range(min(N_LANES, len(draws) - first)):
            is_lane = lane_numbers() == repeated(lane)
            pairs = sum_lanes(is_lane * tp * (flagged - tp))
            aucs[first + lane] = (pairs + sum_lanes(is_lane * twice_excess)) / (2 * pairs)


@helper
def _interleave(draws: MatrixIn, first: int, interleaved: BytesOut) -> None:
    """Put each unit's draws in four resamples side by side. The last resample fills any gap."""
    last = len(draws) - 1
    a = draws[first]
    b = draws[min(first + 1, last)]
    c = draws[min(first + 2, last)]
    d = draws[min(first + 3, last)]
    words = viewed(interleaved, np.uint32)
    for unit in range(len(a)):
        words[unit] = a[unit] | b[unit] << 8 | c[unit] << 16 | np.uint32(d[unit]) << 24


@kernel
@dtypes("draws", [np.uint8])
@dtypes("units", [np.uint32, np.uint64])
@dtypes("weights, tp, fp", [(None, np.int64, np.int64), np.float64])
def tabulate(
    draws: MatrixIn,
    units: In,
    marks: BytesIn,
    weights: MaybeIn,
    ranks: IntsOut,
    tp: Out,
    fp: Out,
    ends: IntsOut,
) -> None:
    """Write the resamples' tables end to end, and where each ends.

    `units`, `marks` and `weights` describe the rows by descending score. In place of a threshold,
    a table's row gets the rank of its score among the sample's distinct scores. The columns need
    one spare row.
    """
    row = np.uint64(0)
    batch_counts = stack_array(_BATCH, draws.dtype)
    for resample in range(len(draws)):
        counts = draws[resample]
        positives = tp.dtype.type(0)
        negatives = tp.dtype.type(0)
        rank = 0
        is_score_drawn = 0
        for start in range(0, len(marks), _BATCH):
            batch_units = units[start : start + _BATCH]
            batch_marks = marks[start:]

            # These random loads have a loop of their own, or they would hold up the stores below.
            for i in range(len(batch_units)):
                batch_counts[i] = counts[batch_units[i]]

            for i in range(len(batch_units)):
                count = np.int64(batch_counts[i])
                mark = np.int64(batch_marks[i])
                label = mark & 1
                is_last = mark >> 1
                weight = count * (1 if weights is None else weights[np.uint64(start + i)])
                positives += weight * label
                negatives += weight - weight * label
                ranks[row] = rank
                tp[row] = positives
                fp[row] = negatives
                rank += is_last

                # A score keeps its row if any of its rows was drawn, and is otherwise overwritten.
                # That is a coin toss, so it must not be a branch.
                is_score_drawn |= count
                row += np.uint64(is_last & (is_score_drawn != 0))
                is_score_drawn &= is_last - 1
        ends[resample] = row
