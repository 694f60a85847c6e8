"""Warnings: the category for an undefined result, and the function that issues them all."""

from __future__ import annotations

import contextlib
import sys
import warnings
from collections.abc import Iterator
from contextvars import ContextVar

# Where `warn` puts its messages within `collected_warnings`.
_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


class UndefinedMetricWarning(UserWarning):
    """A metric has no defined value for this input, as when only one class is present.

    Examples
    --------
    >>> import warnings
    >>> import fastroc
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", fastroc.UndefinedMetricWarning)
    ...     fastroc.roc_auc_score([1, 1], [0.2, 0.7])
    nan
    """


@contextlib.contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Put this thread's warnings in a list, so that a worker can send them to the user.

    `warnings.catch_warnings` would also take those of every other thread.
    """
    messages: list[str] = []
    token = _collected.set(messages)
    try:
        yield messages
    finally:
        _collected.reset(token)


def warn(message: str, category: type[Warning] = UndefinedMetricWarning) -> None:
    """Issue a warning that points at the user's line: the first one outside this package."""
    messages = _collected.get()
    if messages is not None:
        messages.append(message)
        return

    frame = sys._getframe()
    stacklevel = 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("fastroc."):
        frame = frame.f_back
        stacklevel += 1
    warnings.warn(message, category, stacklevel=stacklevel)


def lacks_class(metric: str, positives: float, negatives: float | None = None) -> bool:
    """Return whether a class that `metric` needs is absent, and warn if it is.

    Leave `negatives` out for a metric that needs only positives.
    """
    if positives > 0 and negatives != 0:
        return False
    absent = "negative" if positives > 0 else "positive"
    warn(f"{metric} is undefined: there are no {absent} rows to count.")
    return True
