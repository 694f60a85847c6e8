"""Load the kernels ahead of the first call."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from numpy.typing import DTypeLike

from ._native import kernels


def warmup(
    score_dtypes: Iterable[DTypeLike] = ("float32", "float64"),
    *,
    weighted: bool = False,
    everything: bool = False,
) -> None:
    """Load the machine code of every kernel now, and not at the first call.

    Loading takes about a tenth of a second, so this matters only before timing, serving requests or
    forking workers. If fastroc was installed without machine code for this processor, this compiles
    it into the user's cache.

    Parameters
    ----------
    score_dtypes : iterable of dtypes
        The dtypes that scores will have. Every dtype is loaded, whichever are named.
    weighted, everything : bool
        Accepted for programs that pass them. Every kernel is loaded either way.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.warmup()
    """
    # A misspelt dtype is still an error.
    if isinstance(score_dtypes, str | type | np.dtype):
        score_dtypes = [score_dtypes]
    for dtype in score_dtypes:
        np.dtype(dtype)
    kernels.load()
