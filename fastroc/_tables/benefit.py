"""Net benefit (Vickers and Elkin 2006): the height of a decision curve."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from .. import rates
from .._inputs.thresholds import as_threshold
from .._inputs.values import OptionError
from .._types import Array
from .._warnings import warn
from .bisection import in_first
from .probabilities import check_probabilities
from .search import rows_flagged_at
from .table import Table


def net_benefit(table: Table, thresholds: ArrayLike) -> float | Array:
    """Check the thresholds, and return the net benefit at each, in their shape."""
    risks = np.asarray(as_threshold(thresholds), np.float64)
    strays = risks[(risks < 0) | (risks >= 1)]
    if len(strays):
        raise OptionError(
            f"thresholds include {strays[0]}, but each must be a probability of at least 0 and "
            "below 1, as in np.arange(1, 100) / 100."
        )
    check_probabilities(table.as_tables())
    total = table.positives + table.negatives
    if not total:
        warn("Net benefit is undefined: there are no rows to count.")

    n_rows = rows_flagged_at(table, as_threshold(thresholds, table.thresholds.dtype))
    tp_share = rates.divide((in_first(table.tp, n_rows), total))
    fp_share = rates.divide((in_first(table.fp, n_rows), total))
    benefit = tp_share - fp_share * (risks / (1 - risks))
    return rates.as_float_if_scalar(benefit)
