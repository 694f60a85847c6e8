"""Validate `y_true` and `y_pred` for the drop-ins that score predicted labels."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._inputs.arrays import is_sparse
from .._inputs.indexes import warn_if_reordered
from .._inputs.labels import as_indicators, as_targets, check_discrete, is_text
from .._inputs.lazy import computed
from .._inputs.names import warn_if_names_disagree
from .._inputs.values import as_weights, check_rows, check_shapes
from .._sorting.confusion import IndicatorPairs, LabelPairs, label_pairs
from .._types import Array

NOT_MULTILABEL = "y_true is a multilabel matrix, but this metric takes one label for each row."


def as_label_arrays(
    y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None
) -> tuple[Any, Any, Any]:
    """Return the true and the predicted labels as arrays, and the weights in memory.

    This is the first step of `pair_up`, for callers that also need the arguments' own dtypes.
    """
    y_true, y_pred, sample_weight = computed(y_true, y_pred, sample_weight)
    warn_if_reordered(y_true, {"y_pred": y_pred, "sample_weight": sample_weight})
    true = as_targets(y_true, "y_true")
    warn_if_names_disagree(y_true, true, y_pred, "y_pred")
    return true, as_targets(y_pred, "y_pred"), sample_weight


def pair_up(
    y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None
) -> LabelPairs | IndicatorPairs:
    """Validate the arguments, which hold a label for each row or are matrices of indicators."""
    true, predicted, sample_weight = as_label_arrays(y_true, y_pred, sample_weight)
    check_rows(true, predicted, "y_pred")
    check_shapes(true, predicted, "y_pred")
    weights = as_weights(sample_weight, true)
    if true.ndim == 2:
        return _indicator_pairs(true, predicted, weights)

    if is_text(true) != is_text(predicted):
        raise ValueError(
            "One of y_true and y_pred holds strings and the other numbers. Encode them the same "
            "way."
        )
    true = _floats_as_integers(true, "y_true")
    predicted = _floats_as_integers(predicted, "y_pred")
    return label_pairs(true, predicted, weights)


def pair_up_labels(
    y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None
) -> LabelPairs:
    """Do as `pair_up`, for the metrics that take only one label for each row."""
    pairs = pair_up(y_true, y_pred, sample_weight)
    if isinstance(pairs, IndicatorPairs):
        raise ValueError(NOT_MULTILABEL)
    return pairs


def _indicator_pairs(true: Any, predicted: Any, weights: Array | None) -> IndicatorPairs:
    """Convert two matrices of one shape to booleans. If either is sparse, both become so."""
    if true.shape[1] == 0:
        raise ValueError(
            f"y_true and y_pred have shape {true.shape}. At least one column is needed."
        )
    true = as_indicators(true, "y_true")
    predicted = as_indicators(predicted, "y_pred")
    if is_sparse(true):
        predicted = type(true)(predicted)
    elif is_sparse(predicted):
        true = type(predicted)(true)
    return IndicatorPairs(true, predicted, weights)


def _floats_as_integers(labels: Array, name: str) -> Array:
    """Check that float labels are whole, and return them as int64 unless they are too large."""
    if labels.dtype.kind != "f":
        return labels
    check_discrete(labels, name)
    if float(np.abs(labels).max()) < 2**62:
        return labels.astype(np.int64)
    return labels
