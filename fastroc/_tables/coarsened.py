"""How far a metric of coarsened counts can be from that of the original scores."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from .._warnings import warn
from . import catalog, summaries
from .table import Table

# Coarsening that may move a metric by this share of its value is worth a warning.
_NOTICEABLE_ERROR = 0.01


def roc_auc_bounds(table: Table, area: float) -> tuple[float, float]:
    """Return the ROC AUC if every pair within a cell were lost, and if every one were won.

    `area` is the table's own AUC, which counts those pairs as ties.
    """
    max_error = summaries.tied_share(table.tp, table.fp) / 2
    return max(area - max_error, 0.0), min(area + max_error, 1.0)


def value_of(metric: catalog.Metric, table: Table) -> float:
    """Return a metric of a table, with a warning if coarsening may have moved it noticeably."""
    value = metric.of_table(table)
    if not table.dropped_bits or metric.bounds is None:
        return value
    low, high = metric.bounds(table)
    if max(value - low, high - value) > _NOTICEABLE_ERROR * value:
        warn(
            f"{metric.title} of these coarsened counts may lie anywhere from {low:.4g} to "
            f"{high:.4g}. Raise max_bytes to narrow that range.",
            UserWarning,
        )
    return value


def warn_if_any_imprecise(metric: catalog.Metric, tables: Iterable[Table]) -> None:
    """Warn once if that is so for any class."""
    if metric.bounds is None:
        return
    bounds = [metric.bounds(table) for table in tables if len(table.tp)]
    low, high = np.array(bounds).T
    max_errors = high - low
    if (max_errors > _NOTICEABLE_ERROR * high).any():
        warn(
            f"{metric.title} of a class of these coarsened counts may be off by "
            f"{max_errors.max():.2g}. Raise max_bytes to make that less.",
            UserWarning,
        )
