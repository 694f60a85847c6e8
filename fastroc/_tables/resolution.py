"""The warning for an error rate that is finer than the rows can measure.

Below one error among its rows, a sample's ROC curve is level, while the population's still falls.
A reading there flatters the model, by any amount.
"""

from __future__ import annotations

from typing import Literal

import numpy as np

from .._types import Array
from .._warnings import warn
from .table import Table

# A rate that rounding has put just short of one row, such as 1 - 0.9 of ten, is still one row.
_ONE_ROW = 1 - 1e-6


def warn_if_too_fine(table: Table, error: Literal["fpr", "fnr"], rates: Array | float) -> None:
    """Warn if any of these false positive or false negative rates is above 0 but below one row."""
    finest = _least_above_zero(rates)
    if error == "fpr":
        title, rows, running = "false positive", "negatives", table.fp
    else:
        title, rows, running = "false negative", "positives", table.tp
    if not len(running) or not running.item(-1):
        return

    if table.is_unweighted:
        n_rows = running.item(-1)
        counted = rows
    else:
        # Weights hide the number of rows, which is at least that of their distinct scores. Counting
        # those takes a pass, which a rate that reaches past the first error does not need.
        if finest >= _ONE_ROW * _share_of_first_error(running, error):
            return
        n_rows = np.count_nonzero(np.diff(running, prepend=0))
        counted = f"distinct scores of {rows}"

    if finest * n_rows < _ONE_ROW:
        warn(
            f"A {title} rate of {finest:.3g} is finer than the rows can measure, so the result may "
            f"flatter the model. It takes about {1 / finest:,.0f} {counted}, "
            f"and these counts hold {n_rows:,}. Ask about a higher rate, or count more rows.",
            UserWarning,
        )


def _least_above_zero(rates: Array | float) -> float:
    """Return the least rate that is not 0, or 1 if there is none."""
    if isinstance(rates, np.ndarray) and rates.ndim:
        return float(rates.min(initial=1, where=rates > 0))
    return float(rates) or 1.0


def _share_of_first_error(running: Array, error: Literal["fpr", "fnr"]) -> float:
    """Return the least error rate above 0: that of the top negative, or the bottom positive."""
    total = running.item(-1)
    if error == "fpr":
        return running.item(running.searchsorted(0, "right")) / total
    last_row = running.searchsorted(total)
    if last_row == 0:
        return 1.0
    return 1 - running.item(last_row - 1) / total
