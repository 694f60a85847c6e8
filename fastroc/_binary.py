"""Take a binary problem through the gate and into order."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _device, _ordering
from ._areas import auc_of_ranks
from ._inputs.arrays import as_column
from ._inputs.labels import as_label, mark_positives
from ._inputs.values import are_plain, as_weights, check_finite, check_numeric, check_rows, kernels_read
from ._kernels import keys, ranks, sort
from ._kernels.compiling import Array, readable
from ._tallies import HostRows, orderable

# Which rows are positive, given the labels and `pos_label`. Every rule takes 1 for the positive of 0 and 1.
Rule = Callable[[Array, Any], Array]


def order(
    y_true: Any, y_score: Any, sample_weight: Any, pos_label: Any, rule: Rule = mark_positives
) -> HostRows | _device.DeviceRows:
    """Check and order a caller's rows."""
    if pos_label is not None:
        pos_label = as_label(pos_label, "pos_label")
    if pos_label in (None, 1) and _device.suits(y_score) and (rows := _device.order(y_true, y_score, sample_weight)):
        return rows
    labels, scores = as_column(y_true, "y_true"), as_column(y_score, "y_score")
    check_rows(labels, check_numeric(scores, "y_score"), "y_score")
    weights = as_weights(sample_weight, labels)
    # Kernels notice bad values as they go, so the usual input needs no pass of its own to be checked.
    if pos_label in (None, 1) and kernels_read(labels) and kernels_read(scores):
        ordered, scale = orderable(scores)
        if buckets := _ordering.into_buckets(labels, ordered, weights):
            return HostRows(buckets, scale)
    return order_checked(rule(labels, pos_label), check_finite(scores, "y_score"), weights)


def small_roc_auc(labels: Any, scores: Any) -> float | None:
    """The AUC of a small, plain batch, or None for any other input. At this size Python's overhead is the cost."""
    if type(labels) is not np.ndarray or type(scores) is not np.ndarray or labels.shape != scores.shape:
        return None
    rows = scores.size
    if scores.ndim != 1 or not 0 < rows <= _ordering.SMALL or not are_plain(labels, scores):
        return None
    items = np.empty(rows, keys.key_dtype(scores.dtype))
    if (upper := keys.pack(readable(labels), readable(scores), None, items, None)) < 0:
        return None
    sort.sort_buckets(items, None, np.array((0, upper, rows)), False)
    if upper in (0, rows):
        return auc_of_ranks([(rows, ranks.rank_sorted(items))])
    return auc_of_ranks([(len(side), ranks.rank_sorted(side)) for side in (items[:upper], items[upper:])])


def as_rows(y_true: Any, pos_label: Any, **scores: Any) -> tuple[Array, list[Array]]:
    """Which rows are positive, and each named column of scores, all checked before any is ordered."""
    labels, columns = as_column(y_true, "y_true"), {name: as_column(value, name) for name, value in scores.items()}
    for name, column in columns.items():
        check_rows(labels, check_finite(column, name), name)
    return mark_positives(labels, as_label(pos_label, "pos_label")), list(columns.values())


def order_checked(positive: Array, scores: Array, payload: Array | None) -> HostRows:
    """Order rows that have passed the gate."""
    ordered, scale = orderable(scores)
    buckets = _ordering.into_buckets(positive, ordered, payload)
    if buckets is None:
        raise RuntimeError("y_score changed while it was being read. Do not write to it from another thread.")
    return HostRows(buckets, scale)
