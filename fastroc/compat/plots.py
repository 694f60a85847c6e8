"""The one-line plots of a fitted estimator that scikit-learn once had."""

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .. import plot
from .._inputs.labels import as_label, check_pos_label, describe
from .._inputs.lazy import computed
from .._inputs.probabilities import softmax
from .._inputs.values import check_choice
from .._types import Array, Label
from ..counts import ThresholdCounts, threshold_counts
from ..multiclass import class_counts
from .matrices import Normalize, labelled_confusion_matrix

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Response = Literal["auto", "predict_proba", "decision_function"]
_RESPONSES = ("predict_proba", "decision_function")


def _scores_pairs(estimator: Any, X: Any, classes: Array, scores: Array) -> bool:
    """Whether a decision function has a column for each pair of classes, as an SVC's can.

    Three classes have three pairs, and any wrapper can hide the SVC. So ask which reading explains the predictions.
    """
    if scores.ndim < 2 or len(classes) < 3:
        return False
    if scores.shape[1] != 3 or len(classes) != 3:
        return scores.shape[1] == math.comb(len(classes), 2)
    settings = estimator.get_params() if hasattr(estimator, "get_params") else vars(estimator)
    declared = any(name.endswith("decision_function_shape") and value == "ovo" for name, value in settings.items())
    if not hasattr(estimator, "predict") or (predicted := np.asarray(estimator.predict(X))).ndim != 1:
        return declared and not hasattr(estimator, "predict")
    winners = np.where(scores > 0, (0, 0, 1), (1, 2, 2))  # Of the pairs (0, 1), (0, 2) and (1, 2).
    votes = (winners[:, :, None] == np.arange(3)).sum(axis=1)
    as_pairs, as_classes = (np.count_nonzero(classes[each.argmax(axis=1)] == predicted) for each in (votes, scores))
    return bool(as_pairs > as_classes or (as_pairs == as_classes and declared))


def _are_logits(estimator: Any, X: Any, scores: Array) -> bool:
    """Whether the estimator takes the softmax of its decision function. If not, each column is a score of its own."""
    return hasattr(estimator, "predict_proba") and np.allclose(softmax(scores), estimator.predict_proba(X), atol=1e-5)


def _counts(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    sample_weight: ArrayLike | None,
    pos_label: Label | None,
    method: Response,
    name: str | None,
    from_logits: bool | None,
) -> Mapping[Any, ThresholdCounts]:
    """The estimator's counts by name, or those of each class if it has more than two and none is chosen."""
    check_choice(method, ("auto", *_RESPONSES), "response_method")
    wanted = _RESPONSES if method == "auto" else (method,)
    response = next((each for each in wanted if hasattr(estimator, each)), None)
    if response is None or not hasattr(estimator, "classes_"):
        raise ValueError(f"{type(estimator).__name__} must be a fitted classifier with {' or '.join(wanted)}.")
    check_choice(from_logits, (True, False, None), "from_logits")
    X, y, sample_weight = computed(X, y, sample_weight)
    classes, scores = np.asarray(estimator.classes_), np.asarray(getattr(estimator, response)(X))
    if response == "decision_function" and _scores_pairs(estimator, X, classes, scores):
        raise ValueError('The estimator scores pairs of classes. Set its SVC\'s decision_function_shape to "ovr".')
    if from_logits is None:
        from_logits = response == "decision_function" and scores.ndim > 1 and _are_logits(estimator, X, scores)
    if pos_label is None and len(classes) > 2:
        return class_counts(y, scores, sample_weight, labels=classes, from_logits=from_logits)
    pos_label = as_label(classes[-1] if pos_label is None else pos_label, "pos_label")
    check_pos_label(pos_label, classes)
    if len(classes) < 2:
        raise ValueError(f"The estimator was fitted on a single class, {describe(classes)}.")
    column = classes.tolist().index(pos_label)
    if scores.ndim == 1:  # A single decision function rises with the second class.
        scores = scores if column == 1 else -scores
    elif from_logits:  # The class's log-odds rank as its softmax does, and never round to 1.
        scores = scores[:, column] - np.logaddexp.reduce(np.delete(scores, column, axis=1), axis=1, dtype=np.float64)
    else:
        scores = scores[:, column]
    return {type(estimator).__name__ if name is None else name: threshold_counts(y, scores, sample_weight, pos_label)}


def plot_roc_curve(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Label | None = None,
    response_method: Response = "auto",
    name: str | None = None,
    from_logits: bool | None = None,
    ax: "Axes | None" = None,
    **kwargs: Any,
) -> "Axes":
    """Draw a fitted classifier's ROC curve, or one for each class if it has more than two.

    Parameters
    ----------
    estimator : fitted classifier
        With `classes_`, and `predict_proba` or `decision_function`.
    X, y : array-like
        The rows to score, and their labels.
    sample_weight : array-like, optional
        Weights of zero or more.
    pos_label : int, float, bool or str, optional
        The positive class. Of two, the second of `classes_` by default.
    response_method : {"auto", "predict_proba", "decision_function"}
        "auto" takes the first that the estimator has.
    name : str, optional
        For the legend. By default, the estimator's class.
    from_logits : bool, optional
        Rank several columns of scores by their softmax. By default, if that is what `predict_proba` returns.
    ax, **kwargs
        As in `fastroc.plot.roc`, `drop_intermediate` among them.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import fastroc
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = [[0], [1], [2], [3]], [0, 0, 1, 1]
    >>> ax = fastroc.plot_roc_curve(LogisticRegression().fit(X, y), X, y)
    >>> ax.get_legend().get_texts()[0].get_text()
    'LogisticRegression (AUC = 1.000)'
    """
    return plot.roc(
        _counts(estimator, X, y, sample_weight, pos_label, response_method, name, from_logits), ax, **kwargs
    )


def plot_precision_recall_curve(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Label | None = None,
    response_method: Response = "auto",
    name: str | None = None,
    from_logits: bool | None = None,
    ax: "Axes | None" = None,
    **kwargs: Any,
) -> "Axes":
    """Draw a fitted classifier's precision-recall curve, or one for each class if it has more than two.

    Parameters
    ----------
    estimator, X, y, sample_weight, pos_label, response_method, name, from_logits
        As in `plot_roc_curve`.
    ax, **kwargs
        As in `fastroc.plot.precision_recall`.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import fastroc
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = [[0], [1], [2], [3]], [0, 0, 1, 1]
    >>> fastroc.plot_precision_recall_curve(LogisticRegression().fit(X, y), X, y).get_xlabel()
    'Recall'
    """
    counts = _counts(estimator, X, y, sample_weight, pos_label, response_method, name, from_logits)
    return plot.precision_recall(counts, ax, **kwargs)


def plot_confusion_matrix(
    estimator: Any,
    X: Any,
    y: ArrayLike | None = None,
    *,
    y_true: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    normalize: Normalize = None,
    display_labels: Iterable[Any] | None = None,
    ax: "Axes | None" = None,
    **kwargs: Any,
) -> "Axes":
    """Draw the confusion matrix of a fitted classifier's predictions.

    Parameters
    ----------
    estimator : fitted classifier
        With `predict`.
    X, y : array-like
        The rows to predict, and their labels.
    y_true : array-like, optional
        scikit-learn's name for `y`.
    labels, sample_weight, normalize
        As in `confusion_matrix`.
    display_labels : iterable, optional
        Names to show in place of the labels.
    ax, **kwargs
        As in `fastroc.plot.confusion_matrix`: `include_values`, `values_format`, `xticks_rotation`, `colorbar`, `cmap`.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import fastroc
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = [[0], [1], [2], [3]], [0, 0, 1, 1]
    >>> [text.get_text() for text in fastroc.plot_confusion_matrix(LogisticRegression().fit(X, y), X, y).texts]
    ['2', '0', '0', '2']
    """
    if (y is None) == (y_true is None):
        raise TypeError("Pass the true labels once, as y or as y_true.")
    X, truth, sample_weight = computed(X, y_true if y is None else y, sample_weight)
    classes, matrix = labelled_confusion_matrix(truth, estimator.predict(X), labels, sample_weight, normalize)
    return plot.confusion_matrix(matrix, ax, labels=classes if display_labels is None else display_labels, **kwargs)
