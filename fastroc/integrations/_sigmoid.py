"""From the logits of binary labels to probabilities."""

from __future__ import annotations

import numpy as np

from .._tables.cells import Spacing, cells_of
from .._types import Array
from ..counts import ThresholdCounts
from ..multiclass import ClassCounts


def sigmoid(logits: Array) -> Array:
    """Return `1 / (1 + exp(-logits))` in float64, without overflow."""
    return np.exp(-np.logaddexp(0, -logits.astype(np.float64)))


def with_probabilities(counts: ThresholdCounts | ClassCounts) -> ThresholdCounts | ClassCounts:
    """Return counts of logits with each threshold replaced by its probability.

    No two thresholds merge, so every figure that depends only on the ranking keeps its value.
    """
    if isinstance(counts, ThresholdCounts):
        ascending = _increasing_sigmoid(counts.thresholds[::-1])
        return _with_thresholds(counts, ascending[::-1].copy())

    # A micro average ranks the labels' scores against each other, so convert them all together.
    # If any is coarsened, they can be ranked only on common cells.
    if not counts.is_exact:
        counts = ClassCounts._of_lazy(
            list(counts), counts._lazy_counts.on_common_cells(), counts._clues
        )
    label_counts = list(counts.values())
    logits = np.unique(np.concatenate([each.thresholds for each in label_counts]))
    probabilities = _increasing_sigmoid(logits)
    converted = []
    for each in label_counts:
        positions = logits.searchsorted(each.thresholds)
        converted.append(_with_thresholds(each, probabilities[positions]))
    return ClassCounts(converted)


def _with_thresholds(counts: ThresholdCounts, thresholds: Array) -> ThresholdCounts:
    cells = cells_of(counts._table.dropped_bits, Spacing.IRREGULAR, None)
    table = counts._table._replace(thresholds=thresholds, cells=cells)
    return ThresholdCounts._of(table, counts.pos_label)


def _increasing_sigmoid(logits: Array) -> Array:
    """Return the sigmoid of strictly increasing logits, as strictly increasing probabilities.

    Even in float64, the sigmoid rounds every logit from 37.5 up to 1. Such ties are moved apart,
    but never across 0.5, so that a threshold of 0.5 flags exactly the logits from 0 up.
    """
    probabilities = sigmoid(logits)
    n_negative = np.count_nonzero(logits < 0)
    lower_half = _without_ties(probabilities[:n_negative], 0.0, np.nextafter(0.5, 0))
    upper_half = _without_ties(probabilities[n_negative:], 0.5, 1.0)
    return np.concatenate([lower_half, upper_half])


def _without_ties(values: Array, low: float, high: float) -> Array:
    """Make ascending values strictly increasing, from `low` to `high`, in steps of one float.

    Values that are not tied, and not next to a run of ties, stay as they are.
    """
    # Read as integers, neighbouring non-negative floats differ by 1.
    bits = np.clip(values, low, high).view(np.int64)
    low_bits = np.float64(low).view(np.int64)

    # `bits` increases strictly wherever `bits - positions` does not decrease. So lower each of
    # those differences to the least one after it, but leave room above `low` for earlier values.
    positions = np.arange(len(bits))
    differences = bits - positions
    differences = np.minimum.accumulate(differences[::-1])[::-1]
    differences = np.maximum(differences, low_bits)
    return (differences + positions).view(np.float64)
