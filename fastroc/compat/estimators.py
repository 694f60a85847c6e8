"""Ask a fitted classifier for its scores, work out what they mean, and count them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .._inputs.arguments import read_labels, together
from .._inputs.arrays import is_matrix
from .._inputs.labels import as_label, describe
from .._inputs.positives import check_pos_label
from .._inputs.probabilities import softmax
from .._inputs.values import check_choice
from .._types import Array, Label
from ..counts import ThresholdCounts, threshold_counts
from ..multiclass import class_counts

ResponseMethod = Literal["auto", "predict_proba", "decision_function"]
_SCORING_METHODS = ("predict_proba", "decision_function")


def estimator_counts(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    *,
    sample_weight: ArrayLike | None,
    pos_label: Label | None,
    response_method: ResponseMethod,
    name: str | None,
    from_logits: bool | None,
) -> Mapping[Any, ThresholdCounts]:
    """Return the counts of each curve to draw, by its name in the legend.

    There is one curve if the estimator has two classes or `pos_label` chooses one. Otherwise each
    class has its own, as does each label of a multilabel estimator. The arguments are those of
    `plot_roc_curve`.
    """
    method = _scoring_method(estimator, response_method)
    check_choice(from_logits, (True, False, None), "from_logits")
    y, X, sample_weight = together(
        {"y": y, "X": X, "sample_weight": sample_weight}, "y", "X"
    ).values()
    if name is None:
        name = type(estimator).__name__

    response = getattr(estimator, method)(X)
    # Forests and some others, when fitted on a matrix, hold a list of classes for each column.
    has_several_outputs = np.ndim(estimator.classes_[0]) > 0
    if has_several_outputs:
        scores = _scores_of_outputs(estimator.classes_, response)
        classes = np.asarray(range(scores.shape[1]))
    else:
        scores = np.asarray(response)
        classes = np.asarray(estimator.classes_)

    if method == "decision_function":
        if _scores_are_of_pairs(estimator, X, classes, scores):
            raise ValueError(
                "The estimator scores pairs of classes. Set its SVC's decision_function_shape to "
                '"ovr".'
            )
        if from_logits is None:
            from_logits = _scores_are_logits(estimator, X, scores)

    is_multilabel = scores.ndim == 2 and is_matrix(read_labels(y, "y").values)
    if has_several_outputs and not is_multilabel:
        raise ValueError(
            f"The estimator predicts {len(classes)} labels, but y has one column. Pass a column "
            "for each label, as in fit."
        )
    if is_multilabel and pos_label is not None:
        raise ValueError(
            f"pos_label is {pos_label!r}, but y has a column for each label, and each gets its own "
            "curve. Leave pos_label out."
        )
    if is_multilabel or (pos_label is None and len(classes) > 2):
        return class_counts(y, scores, sample_weight, labels=classes, from_logits=bool(from_logits))

    if pos_label is None:
        pos_label = classes[-1]
    pos_label = as_label(pos_label, "pos_label")
    check_pos_label(pos_label, classes.tolist())
    if len(classes) < 2:
        raise ValueError(f"The estimator was fitted on a single class, {describe(classes)}.")
    class_list: list[Any] = classes.tolist()
    column = class_list.index(pos_label)
    positive_scores = _scores_of_class(scores, column, bool(from_logits))
    return {name: threshold_counts(y, positive_scores, sample_weight, pos_label)}


def _scoring_method(estimator: Any, response_method: ResponseMethod) -> str:
    """Return the name of the estimator's method that is to give the scores."""
    check_choice(response_method, ("auto", *_SCORING_METHODS), "response_method")
    candidates = _SCORING_METHODS if response_method == "auto" else (response_method,)
    if hasattr(estimator, "classes_"):
        for method in candidates:
            if hasattr(estimator, method):
                return method
    raise ValueError(
        f"{type(estimator).__name__} must be a fitted classifier with {' or '.join(candidates)}."
    )


def _scores_of_outputs(classes_by_output: list[Array], response: Any) -> Array:
    """Return a matrix with each label's score, from what a multilabel estimator's method gave."""
    for output, classes in enumerate(classes_by_output):
        present = set(classes.tolist())
        if not (present <= {0, 1} or present <= {-1, 1}):
            raise ValueError(
                f"The estimator has several outputs, and one has the classes {describe(classes)} "
                "instead of 0 and 1. Draw one output at a time: give fastroc.plot the result of "
                f"class_counts(np.asarray(y)[:, {output}], estimator.predict_proba(X)[{output}], "
                f"labels=estimator.classes_[{output}])."
            )
    if not isinstance(response, list):
        # A ClassifierChain has already made the matrix.
        return np.asarray(response)

    columns = []
    for classes, probabilities in zip(classes_by_output, response, strict=True):
        if classes[-1] == 1:
            columns.append(probabilities[:, -1])
        else:
            # This label never occurred in training, so the estimator has no column for it.
            columns.append(np.zeros(len(probabilities)))
    return np.column_stack(columns)


def _scores_of_class(scores: Array, column: int, from_logits: bool) -> Array:
    """Return one score for each row, which rises with the class in the given column."""
    if scores.ndim == 1:
        # A single decision function rises with the second class.
        return scores if column == 1 else -scores
    if from_logits:
        # The class's log-odds rank the rows as its softmax does, and never round to 1.
        other_logits = np.delete(scores, column, axis=1)
        return scores[:, column] - np.logaddexp.reduce(other_logits, axis=1, dtype=np.float64)
    return scores[:, column]


def _scores_are_logits(estimator: Any, X: Any, scores: Array) -> bool:
    """Return whether the estimator's probabilities are the softmax of its decision function."""
    if scores.ndim == 1 or not hasattr(estimator, "predict_proba"):
        return False
    return np.allclose(softmax(scores), estimator.predict_proba(X), atol=1e-5)


def _scores_are_of_pairs(estimator: Any, X: Any, classes: Array, scores: Array) -> bool:
    """Return whether a decision function has a column for each pair of classes, as an SVC's can."""
    n_classes = len(classes)
    if scores.ndim < 2 or n_classes < 3:
        return False
    if n_classes != 3 or scores.shape[1] != 3:
        return scores.shape[1] == math.comb(n_classes, 2)

    # Three classes make three pairs, so the shape does not tell. Nor do the settings alone, since
    # a wrapper can hide its SVC. So see which reading of the scores explains more predictions.
    if not hasattr(estimator, "predict"):
        return _declares_pairs(estimator)
    predicted = np.asarray(estimator.predict(X))
    if predicted.ndim != 1:
        return False

    # The pairs are (0, 1), (0, 2) and (1, 2). A positive score is a vote for the first of the two.
    winners = np.where(scores > 0, (0, 0, 1), (1, 2, 2))
    votes = (winners[:, :, None] == np.arange(3)).sum(axis=1)
    explained_as_pairs = np.count_nonzero(classes[votes.argmax(axis=1)] == predicted)
    explained_as_classes = np.count_nonzero(classes[scores.argmax(axis=1)] == predicted)
    if explained_as_pairs == explained_as_classes:
        return _declares_pairs(estimator)
    return bool(explained_as_pairs > explained_as_classes)


def _declares_pairs(estimator: Any) -> bool:
    """Return whether the estimator, or one nested in it, has `decision_function_shape="ovo"`."""
    if hasattr(estimator, "get_params"):
        settings = estimator.get_params()
    else:
        settings = vars(estimator)
    return any(
        name.endswith("decision_function_shape") and value == "ovo"
        for name, value in settings.items()
    )
