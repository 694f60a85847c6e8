"""Find the places of some scores within their segments.

`scores` and `wanted` are each cut into segments by their offsets. For each wanted score, `above`
gets the number of its segment's scores that are higher, and `through` the number that are at least
as high. Its tie takes the places between the two.
"""

import numpy as np

from .decorators import FloatsOut, In, IntsIn, IntsOut, Word, dtypes, helper, kernel
from .machine import stack_array, window

_FLOATS = [np.float32, np.float64]
# A long segment is read in runs of this many scores. A shorter one cannot repay the start and the
# end of a loop whose vectors run along it.
_RUN = 256
# In a short one, this many wanted scores and their counts stay in registers.
_LANES = 8


@helper
def _span(offsets: IntsIn, number: int) -> tuple[int, int]:
    """Return the start and the length of a segment."""
    return offsets[number], offsets[number + 1] - offsets[number]


@helper
def _count_for_one(scores: In, value: Word, depth: int) -> tuple[int, int]:
    """Count for one wanted score, in vectors that run along the segment."""
    n_above = 0
    n_through = 0
    for start in range(0, len(scores), _RUN):
        run = window(scores, start, min(_RUN, len(scores) - start))
        for i in range(len(run)):
            n_above += run[i] > value
            n_through += run[i] >= value
        if n_above >= depth:
            break
    return n_above, n_through


@helper
def _count_for_several(scores: In, wanted: In, above: FloatsOut, through: FloatsOut) -> None:
    """Count for _LANES wanted scores at a time, in vectors that run across them."""
    values = stack_array(_LANES, np.float64)
    n_above = stack_array(_LANES, np.int64)
    n_through = stack_array(_LANES, np.int64)
    for first in range(0, len(wanted), _LANES):
        # The last vector may overlap the one before.
        start = np.uint64(min(first, len(wanted) - _LANES))
        for lane in range(_LANES):
            values[lane] = wanted[start + np.uint64(lane)]
            n_above[lane] = 0
            n_through[lane] = 0
        for i in range(len(scores)):
            for lane in range(_LANES):
                n_above[lane] += scores[i] > values[lane]
                n_through[lane] += scores[i] >= values[lane]
        for lane in range(_LANES):
            above[start + np.uint64(lane)] = n_above[lane]
        for lane in range(_LANES):
            through[start + np.uint64(lane)] = n_through[lane]


@kernel
@dtypes("scores, wanted", _FLOATS)
def count_places(
    scores: In,
    offsets: IntsIn,
    wanted: In,
    wanted_offsets: IntsIn,
    depth: int,
    above: FloatsOut,
    through: FloatsOut,
) -> None:
    """Compare each wanted score with its whole segment, or until `depth` scores are above it."""
    for number in range(len(offsets) - 1):
        start, length = _span(offsets, number)
        own_scores = window(scores, start, length)
        first, n_wanted = _span(wanted_offsets, number)
        own_wanted = window(wanted, first, n_wanted)
        own_above = window(above, first, n_wanted)
        own_through = window(through, first, n_wanted)

        if length < _RUN and n_wanted >= _LANES:
            _count_for_several(own_scores, own_wanted, own_above, own_through)
            continue
        for i in range(n_wanted):
            own_above[i], own_through[i] = _count_for_one(own_scores, own_wanted[i], depth)


@helper
def _find_rows(thresholds: In, wanted: In, rows: IntsOut) -> None:
    """Find the row of each wanted score by bisection.

    All the searches take each step together, so that no load waits for the one before.
    """
    for i in range(len(wanted)):
        rows[i] = 0
    n_left = len(thresholds)
    while n_left > 1:
        half = n_left >> 1
        for i in range(len(wanted)):
            rows[i] += half * (thresholds[np.uint64(rows[i] + half)] >= wanted[i])
        n_left -= half


@kernel
@dtypes("thresholds, wanted", _FLOATS)
def look_up_places(
    thresholds: In,
    flagged: IntsIn,
    offsets: IntsIn,
    wanted: In,
    wanted_offsets: IntsIn,
    above: FloatsOut,
    through: FloatsOut,
) -> None:
    """Find each wanted score in its segment's table, which has the rows `flagged` at each score."""
    rows = stack_array(_RUN, np.int64)
    for number in range(len(offsets) - 1):
        start, length = _span(offsets, number)
        own_thresholds = window(thresholds, start, length)
        own_flagged = window(flagged, start, length)

        stop = wanted_offsets[number + 1]
        for first in range(wanted_offsets[number], stop, _RUN):
            n_wanted = min(_RUN, stop - first)
            _find_rows(own_thresholds, window(wanted, first, n_wanted), rows)
            for i in range(n_wanted):
                row = rows[i]
                above[first + i] = own_flagged[row - 1] if row > 0 else 0
                through[first + i] = own_flagged[row]
