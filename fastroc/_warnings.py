"""Warnings: their classes, the function that issues them all, and the one way to collect them.

A warning goes only with nan, or with advice about a number that is right for the rows given. Input
that may not mean what it says is an error.
"""

from __future__ import annotations

import contextlib
import functools
import sys
import warnings
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

from ._errors import setting

# Where `warn` puts its warnings within `collected_warnings`.
_collected: ContextVar[list[Warning] | None] = ContextVar("collected", default=None)


class UndefinedMetricWarning(UserWarning):
    """A metric has no defined value for this input, as when only one class is present.

    A filter on scikit-learn's class of this name catches it too.

    Examples
    --------
    >>> import warnings
    >>> import fastroc
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", fastroc.UndefinedMetricWarning)
    ...     fastroc.roc_auc_score([1, 1], [0.2, 0.7])
    nan
    """


class ReversedScoresWarning(UserWarning):
    """The figures are right, but the scores seem to be higher for the negative class."""


@contextlib.contextmanager
def collected_warnings() -> Iterator[list[Warning]]:
    """Put fastroc's warnings in a list in place of issuing them. Other threads are not affected.

    `warnings.catch_warnings` is no use for this: it changes the filters of the whole process, and
    two threads that overlap can leave them changed for good.
    """
    collected: list[Warning] = []
    with setting(_collected, collected):
        yield collected


def warn(message: str, category: type[Warning] = UndefinedMetricWarning) -> None:
    """Issue a warning that points at the user's line: the first one outside this package."""
    collected = _collected.get()
    if collected is not None:
        collected.append(category(message))
        return

    # Whoever has a filter on scikit-learn's class has imported it.
    theirs = getattr(sys.modules.get("sklearn.exceptions"), "UndefinedMetricWarning", None)
    if category is UndefinedMetricWarning and theirs is not None:
        category = _undefined_in_both_libraries(theirs)

    frame = sys._getframe()
    stacklevel = 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("fastroc."):
        frame = frame.f_back
        stacklevel += 1
    warnings.warn(message, category, stacklevel=stacklevel)


@functools.cache
def _undefined_in_both_libraries(theirs: type[Warning]) -> type[Warning]:
    """Return a class that filters on our `UndefinedMetricWarning` and on theirs both catch."""

    def reduce(warning: Warning) -> tuple[Any, ...]:
        # A worker pickles a warning that its filter made an error, and this class has no address.
        return UndefinedMetricWarning, warning.args

    members = {"__module__": __name__, "__reduce__": reduce}
    return type("UndefinedMetricWarning", (UndefinedMetricWarning, theirs), members)


def lacks_class(metric: str, positives: float, negatives: float | None = None) -> bool:
    """Return whether a class that `metric` needs is absent, and warn if it is.

    Leave `negatives` out for a metric that needs only positives.
    """
    if positives > 0 and negatives != 0:
        return False
    absent = "negative" if positives > 0 else "positive"
    warn(f"{metric} is undefined: there are no {absent} rows to count.")
    return True
