"""Cut a long curve down to the points that can be seen."""

from __future__ import annotations

import itertools

import numpy as np

from .._types import Array
from ._log_fpr import MAX_DECADES

# A curve with no more points than this is drawn as it is.
MAX_POINTS = 10_000

# The edges of vertical strips that are narrower than a pixel, as shares of the range of x. The
# strips narrow further at both ends, which a probit axis or the caller's own log axis stretches.
_NEAR_END = np.geomspace(1e-7, 0.02, 384)
_EDGES = np.concatenate([np.linspace(0, 1, 2049), _NEAR_END, 1 - _NEAR_END])
# The edges for our own logarithmic axis, on which a decade can be 200 pixels wide.
_LOG_EDGES = np.logspace(-MAX_DECADES, 0, 256 * MAX_DECADES + 1)


def thin(
    x: Array, y: Array, visible: tuple[float, float] | None = None, *, log_x: bool = False
) -> tuple[Array, Array]:
    """Return the first, last, lowest and highest point of each strip, which keeps spikes and steps.

    `x` never falls or never rises. If only a part of it is in view, `visible` gives the ends of
    that part, in the same order as `x`. `log_x` is for a rising rate on a logarithmic axis.
    """
    if len(x) <= MAX_POINTS:
        return x, y

    # Find the positions at which the curve enters a new strip.
    first, last = visible or (float(x[0]), float(x[-1]))
    shares = _LOG_EDGES if log_x else _EDGES
    edges = first * (1 - shares) + last * shares
    if first <= last:
        cuts = x.searchsorted(edges)
    else:
        cuts = len(x) - x[::-1].searchsorted(edges)

    # Also cut into equal numbers of points, so that what is out of view keeps its rough shape.
    even_cuts = np.linspace(0, len(x), 257).astype(np.int64)
    cuts = np.union1d(cuts, even_cuts)

    kept = set()
    for start, stop in itertools.pairwise(cuts.tolist()):
        lowest = start + int(y[start:stop].argmin())
        highest = start + int(y[start:stop].argmax())
        kept |= {start, stop - 1, lowest, highest}
    positions = sorted(kept)
    return x[positions], y[positions]
