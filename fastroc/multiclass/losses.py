"""The two losses that have a multiclass form, which is not their mean over the classes."""

from __future__ import annotations

import numpy as np

from .._types import Array

# How to get the multiclass form of each.
MULTICLASS_LOSSES = {
    "log_loss": "call fastroc.log_loss on the rows",
    "brier": "call fastroc.brier_score_loss on the rows, or take brier(average=None).sum()",
}
# The same weights, added in different orders, agree to well within this share.
_SUM_SLACK = 1e-9


def are_exclusive(positives: Array, negatives: Array) -> bool:
    """Return whether the totals of some classes are those of rows that each have one class."""
    totals = positives + negatives
    return bool(totals.any()) and np.allclose(totals, positives.sum(), _SUM_SLACK, 0)


def check_mean_is_the_loss(name: str, positives: Array, negatives: Array) -> None:
    """Raise if a metric's mean over the classes would pass for the multiclass loss of that name.

    For two classes, the two are the same.
    """
    if name in MULTICLASS_LOSSES and len(positives) > 2 and are_exclusive(positives, negatives):
        raise ValueError(
            f'"{name}" can mean two numbers here, because the counts have one class for each row. '
            f"For the multiclass loss, {MULTICLASS_LOSSES[name]}. For the mean loss of each class "
            f"against the rest, take {name}(average=None).mean() of the ClassCounts."
        )
