"""Validate two matrices whose rows each rank some items: their relevance, and their scores."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._errors import InputError
from .._types import Array
from .arguments import read_arguments
from .arrays import is_sparse
from .errors import refuse_first
from .matrices import dense_indicators
from .names import order_of_labels, refuse_order
from .values import (
    DROP_OR_MEND,
    advice_on_scores,
    as_weights,
    check_finite,
    check_numeric,
    check_rows,
    check_shapes,
)


class Rankings(NamedTuple):
    """Two matrices of one shape, whose values may not be finite, and any weight for each row."""

    relevance: Array
    scores: Array
    weights: Array | None
    is_graded: bool

    def check_values(self) -> None:
        """Raise at the first entry that is not finite, or failing that at a negative relevance."""
        check_finite(self.relevance, "y_true", DROP_OR_MEND)

        is_finite = np.isfinite(self.scores)
        if not is_finite.all():
            why = advice_on_scores(self.scores, is_finite)
            if self.is_graded and np.isneginf(self.scores).any():
                why += " To mask entries and keep the grades, set y_true to 0 there, and then clip."
            refuse_first(~is_finite, self.scores, "y_score", why)

        is_negative = self.relevance < 0
        if is_negative.any():
            why = (
                "NDCG needs a relevance of 0 or more, where 0 is an irrelevant item. If this is "
                "padding, set it to 0, and give it a score below all the others."
            )
            refuse_first(is_negative, self.relevance, "y_true", why)


def as_rankings(
    y_true: object, y_score: object, sample_weight: object, *, is_graded: bool, least_items: int = 2
) -> Rankings:
    """Read and check the arguments. Unless relevance `is_graded`, it must be 0 or 1."""
    arguments = read_arguments(y_true, {"y_score": y_score}, sample_weight)
    labels = arguments.labels
    (score,) = arguments.scores
    relevance = labels.values

    _check_shape(relevance.shape, least_items)
    check_shapes(relevance, score.values, score.name)
    check_rows(relevance, score.values, score.name)
    check_numeric(score.values, score.name)
    refuse_order(score, order_of_labels(score, labels))

    if not is_graded:
        relevance = _as_relevant(relevance)
    elif is_sparse(relevance):
        relevance = relevance.toarray()  # type: ignore[attr-defined]
    check_numeric(relevance, labels.name)
    weights = as_weights(arguments.weight_values, relevance)
    return Rankings(relevance, score.values, weights, is_graded)


def _check_shape(shape: tuple[int, ...], least_items: int) -> None:
    if len(shape) != 2 or shape[1] < least_items:
        raise InputError(
            f"y_true has shape {shape}, but needs a row for each ranking, with a column for each "
            "of its items. For a single ranking, reshape both arguments to (1, -1). For a column "
            "of items with a key for each ranking, use grouped_counts. If y_true numbers each "
            "row's one relevant item, pass np.equal.outer(y_true, range(n_items)).",
            "y_true",
        )


def _as_relevant(labels: Array) -> Array:
    """Return a dense mask of the relevant items."""
    is_relevant = dense_indicators(labels)
    if not is_sparse(labels) and labels.dtype.kind in "if" and labels.min() < 0:
        why = (
            "scikit-learn would count that as relevant, as it does any label but 0. "
            "Pass y_true == 1."
        )
        refuse_first(labels < 0, labels, "y_true", why)
    return is_relevant
