"""Net benefit (Vickers and Elkin 2006): the height of a decision curve."""

from __future__ import annotations

from numpy.typing import ArrayLike

from .. import rates
from .._inputs.questions import as_risks
from .._inputs.thresholds import as_threshold
from .._types import Array
from .._warnings import warn
from .bisection import in_first
from .probabilities import check_probabilities
from .search import rows_flagged_at
from .table import Table


def net_benefit(table: Table, thresholds: ArrayLike) -> float | Array:
    """Check the thresholds, and return the net benefit at each, in their shape."""
    risks = as_risks(thresholds)
    check_probabilities(table.as_tables())
    total = table.positives + table.negatives
    if not total:
        warn("Net benefit is undefined: there are no rows to count.")

    n_rows = rows_flagged_at(table, as_threshold(thresholds, table.thresholds.dtype))
    tp_share = rates.divide((in_first(table.tp, n_rows), total))
    fp_share = rates.divide((in_first(table.fp, n_rows), total))
    benefit = tp_share - fp_share * (risks / (1 - risks))
    return rates.as_float_if_scalar(benefit)
