"""Reweighting a table of counts to another share of positives."""

from __future__ import annotations

import numpy as np

from .._inputs.values import OptionError, check_range
from .table import Table

# Rates add a few counts together, which must neither overflow nor vanish.
_MIN_WEIGHT = 1e-300
_MAX_WEIGHT = 1e300


def at_prevalence(table: Table, prevalence: float) -> Table:
    """Check a prevalence, and return the table with its negatives rescaled to give it."""
    share = check_range(prevalence, "(0, 1)", "prevalence")
    positives, negatives = table.totals
    if not (positives and negatives):
        absent = "negative" if positives else "positive"
        raise ValueError(
            f"There are no {absent} rows, so no weights can give another prevalence. "
            "Count rows of both classes."
        )

    new_negatives = positives * (1 - share) / share
    if not _MIN_WEIGHT < new_negatives < _MAX_WEIGHT:
        raise OptionError(
            f"prevalence is {prevalence!r}, at which the negatives would weigh "
            f"{new_negatives:.3g}. That is too extreme: choose a prevalence further from 0 and 1."
        )
    fp = table.fp / negatives * new_negatives
    return table._replace(tp=np.asarray(table.tp, np.float64), fp=fp)
