"""Reading one rate off the ROC curve at given values of the other."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from .._inputs.questions import as_rates
from .._types import Array
from .._warnings import lacks_class
from ..rates import as_float_if_scalar
from . import summaries
from .resolution import warn_if_too_fine
from .table import Table


def recall_at(table: Table, fpr: ArrayLike) -> float | Array:
    """Check false positive rates, and return the recall at each, in their shape."""
    rates = as_rates(fpr, "fpr")
    warn_if_too_fine(table, "fpr", rates)
    return _read(summaries.recall_at_fpr, table, rates)


def fpr_at(table: Table, recall: ArrayLike) -> float | Array:
    """Check recalls, and return the false positive rate at each, in their shape."""
    rates = as_rates(recall, "recall")
    warn_if_too_fine(table, "fnr", 1 - rates)
    return _read(summaries.fpr_at_recall, table, rates)


def _read(read_curve: Callable[[Table, Array], Array], table: Table, rates: Array) -> float | Array:
    """Apply `read_curve` to rates of any shape. A single rate gives a Python float."""
    if lacks_class("The ROC curve", table.positives, table.negatives):
        values = np.full(rates.shape, np.nan)
    else:
        values = read_curve(table, rates.ravel()).reshape(rates.shape)
    return as_float_if_scalar(values[()])
