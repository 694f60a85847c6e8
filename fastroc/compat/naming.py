"""Errors that name an argument as scikit-learn's signature does."""

import contextlib
from collections.abc import Iterator


@contextlib.contextmanager
def calling(**names: str) -> Iterator[None]:
    """Within this, the gate's errors give the caller's name for each of its usual ones."""
    try:
        yield
    except (ValueError, TypeError) as error:
        for usual, own in names.items():
            error.args = (str(error).replace(usual, own),)
        raise
