"""Load the kernels ahead of the first call."""

from __future__ import annotations

from ._native import kernels


def warmup() -> None:
    """Load the machine code of every kernel now, and not at the first call.

    Loading takes about a tenth of a second, so this matters only before timing, serving requests or
    forking workers. If fastroc was installed without machine code for this processor, this compiles
    it into the user's cache.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.warmup()
    """
    kernels.load()
