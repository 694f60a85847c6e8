"""A multiclass or multilabel problem as one binary problem for each column."""

from typing import Any, NamedTuple

import numpy as np

from .._inputs.labels import as_targets
from .._inputs.matrices import as_classes, as_score_matrix, column_of_each_row, dense_indicators
from .._inputs.values import as_weights
from .._types import Array
from . import segments


class Columns(NamedTuple):
    """Checked input. `positive` and `scores` have a row for each class; `codes` is None for multilabel input."""

    classes: Array
    positive: Array
    scores: Array
    weights: Array | None
    codes: Any

    def by_class(self) -> segments.Segments:
        return segments.of_rows(self.positive, self.scores, self.weights)


def of_indicators(classes: Array, indicators: Array, scores: Array, weights: Array | None) -> Columns:
    return Columns(classes, segments.transposed(indicators), segments.transposed(scores), weights, None)


def of_codes(classes: Array, codes: Array, scores: Array, weights: Array | None) -> Columns:
    narrow = np.min_scalar_type(len(classes))
    positive = codes.astype(narrow) == np.arange(len(classes), dtype=narrow)[:, None]
    return Columns(classes, positive, segments.transposed(scores), weights, codes)


def as_columns(y_true: Any, y_score: Any, sample_weight: Any, labels: Any, *, numbered: bool) -> Columns:
    """Take a caller's input through the gate. `numbered` lets labels stand for column numbers."""
    targets = as_targets(y_true, "y_true")
    scores = as_score_matrix(y_score, targets)
    weights, count = as_weights(sample_weight, targets), scores.shape[1]
    classes = None if labels is None else as_classes(labels, count)
    if targets.ndim == 2:
        return of_indicators(
            np.arange(count) if classes is None else classes, dense_indicators(targets), scores, weights
        )
    return of_codes(*column_of_each_row(targets, classes, count, numbered=numbered), scores, weights)
