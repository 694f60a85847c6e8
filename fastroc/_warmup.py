"""Load the kernels ahead of the first call."""

from __future__ import annotations

from ._native import loader


def warmup() -> None:
    """Load the kernels now, and not at the first call.

    That takes about a millisecond, unless they must be compiled, as after a kernel is edited.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.warmup()
    """
    loader.library()
