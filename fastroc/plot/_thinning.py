"""Cut a long curve down to the points that can be seen."""

import itertools

import numpy as np

from .._types import Array

MOST_POINTS = 10_000
_NEAR_END = np.geomspace(1e-7, 0.02, 384)
# Strips narrower than a pixel, as shares of the x range. They narrow further at the ends, for log and probit axes.
_EDGES = np.concatenate([np.linspace(0, 1, 2049), _NEAR_END, 1 - _NEAR_END])


def thin(x: Array, y: Array, shown: tuple[float, float] | None = None) -> tuple[Array, Array]:
    """Keep the first, last, lowest and highest point of each strip, so spikes and steps stay.

    `x` is monotone. `shown` has the ends of the part that the Axes show, in the same order, if that is not all of it.
    """
    if len(x) <= MOST_POINTS:
        return x, y
    first, last = shown or (float(x[0]), float(x[-1]))
    cuts = (x if first <= last else x[::-1]).searchsorted(first * (1 - _EDGES) + last * _EDGES)
    by_count = np.linspace(0, len(x), 257).astype(np.int64)  # For what lies outside the strips.
    cuts = np.union1d(cuts if first <= last else len(x) - cuts, by_count)
    kept = set()
    for start, stop in itertools.pairwise(cuts.tolist()):
        strip = y[start:stop]
        kept |= {start, stop - 1, start + int(strip.argmin()), start + int(strip.argmax())}
    rows = sorted(kept)
    return x[rows], y[rows]
