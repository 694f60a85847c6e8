"""Validate `y_true` and `y_pred` for the drop-ins that score predicted labels."""

from __future__ import annotations

from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from .._inputs.arguments import Arguments, read_arguments, read_labels
from .._inputs.arrays import is_sparse
from .._inputs.labels import as_indicators, as_targets, check_discrete, is_text
from .._inputs.names import order_of_labels, refuse_order
from .._inputs.values import as_weights, check_rows, check_shapes
from .._types import Array
from .confusion import IndicatorPairs, LabelPairs, label_pairs


def read_predictions(
    y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None
) -> Arguments:
    return read_arguments(y_true, {"y_pred": y_pred}, sample_weight, read=read_labels)


def pair_up(arguments: Arguments) -> LabelPairs | IndicatorPairs:
    """Validate the arguments, which hold a label for each row or are matrices of indicators."""
    true_name = arguments.labels.name
    (prediction,) = arguments.scores
    name = prediction.name
    true = as_targets(arguments.labels.values, true_name)
    predicted = as_targets(prediction.values, name)
    check_rows(true, predicted, name, label_name=true_name)
    check_shapes(true, predicted, name, true_name)
    weights = as_weights(arguments.weight_values, true, label_name=true_name)
    if true.ndim == 2:
        refuse_order(prediction, order_of_labels(prediction, arguments.labels))
        return _indicator_pairs(true, predicted, weights)

    if is_text(true) != is_text(predicted):
        raise ValueError(
            f"One of {true_name} and {name} holds strings and the other numbers. Encode them the "
            "same way."
        )
    true = _floats_as_integers(true, true_name)
    predicted = _floats_as_integers(predicted, name)
    return label_pairs(true, predicted, weights)


def pair_up_labels(arguments: Arguments) -> LabelPairs:
    """Do as `pair_up`, for the metrics that take only one label for each row."""
    check_not_multilabel(arguments)
    return cast(LabelPairs, pair_up(arguments))


def check_not_multilabel(arguments: Arguments) -> None:
    labels = arguments.labels
    if as_targets(labels.values, labels.name).ndim == 2:
        raise ValueError(
            f"{labels.name} is a multilabel matrix, but this metric takes one label for each row."
        )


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
