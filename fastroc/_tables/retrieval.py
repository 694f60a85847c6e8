"""Precision as detection and retrieval measure it.

Some positives may have no score, so that no threshold finds them. And precision may be
interpolated: replaced by the best precision at that recall or more.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import rates
from .._inputs.errors import refuse_first
from .._inputs.questions import as_rates
from .._inputs.values import OptionError, check_finite, check_range
from .._types import Array, Count
from .._warnings import lacks_class
from .table import Table

_INCLUDE_SCORED = "It must include those as well as the positives with no score."


def as_total_positives(total_positives: float | None, scored_positives: Count) -> Count:
    """Check `total_positives`, and return how many positives there are, with a score or without."""
    if total_positives is None:
        return scored_positives
    total = check_range(total_positives, "[0, inf)", "total_positives")
    if _falls_short(total, scored_positives):
        raise OptionError(
            f"total_positives is {total_positives}, but the counts already hold {scored_positives} "
            f"positives. {_INCLUDE_SCORED} Label each repeated detection of an object as negative."
        )
    return max(total, scored_positives)


def as_totals_of_groups(
    totals: Array, scored_positives: Array, keys: Iterable[Any], *, are_rows: bool
) -> Array:
    """Do as `as_total_positives` does, for each group. Totals that `are_rows` must be whole."""
    name = "total_positives"
    totals = check_finite(totals, name, "Pass 0 for a group that has none.").astype(np.float64)
    is_short = _falls_short(totals, scored_positives)
    if is_short.any():
        group = int(is_short.argmax())
        raise OptionError(
            f"{name} is {totals[group]:g} for the group {list(keys)[group]!r}, which already holds "
            f"{scored_positives[group]} positives. {_INCLUDE_SCORED} A list or an array must be in "
            "the sorted order of the keys."
        )
    is_fractional = totals != np.floor(totals)
    if are_rows and is_fractional.any():
        refuse_first(is_fractional, totals, name, "Pass each group's number of positive rows.")
    return np.maximum(totals, scored_positives)


def _falls_short(total: Any, scored_positives: Any) -> Any:
    return total < scored_positives * (1 - rates.WEIGHT_SLACK)


def interpolated_average_precision(table: Table) -> float:
    """Return the mean, over a table's positives, of the interpolated precision at each."""
    new_positives = np.diff(table.tp, prepend=0)
    return float(np.average(_interpolated_precision(table), weights=new_positives))


def precision_at(table: Table, recall: ArrayLike, total_positives: float | None) -> float | Array:
    """Check the arguments, and return the interpolated precision at each recall, in their shape."""
    wanted = as_rates(recall, "recall")
    total = as_total_positives(total_positives, table.positives)
    if lacks_class("Precision at a recall", total):
        return rates.as_float_if_scalar(np.full(wanted.shape, np.nan)[()])

    # Counts of rows are compared with no slack, so that COCO's grid of recalls gives COCO's values.
    if not table.is_unweighted:
        wanted = wanted * (1 - rates.WEIGHT_SLACK)
    first_rows = (table.tp / total).searchsorted(wanted)

    # A recall that no row reaches has a precision of 0.
    precision = np.append(_interpolated_precision(table), 0.0)
    return rates.as_float_if_scalar(precision[first_rows])


def _interpolated_precision(table: Table) -> Array:
    """Return, for each row, the best precision of that row and those below it."""
    precision = rates.divide(rates.precision(table.tp, table.fp))
    return np.maximum.accumulate(precision[::-1])[::-1]
