"""The one-line plots of a fitted estimator that scikit-learn once had."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from .._inputs.arguments import together
from .._types import Label
from ..plot import confusion_matrix, precision_recall, roc
from .estimators import ResponseMethod, estimator_counts
from .matrices import Normalize, labelled_confusion_matrix

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_roc_curve(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Label | None = None,
    response_method: ResponseMethod = "auto",
    name: str | None = None,
    from_logits: bool | None = None,
    ax: Axes | None = None,
    **kwargs: Any,
) -> Axes:
    """Draw a fitted classifier's ROC curve, or one for each class if it has more than two.

    A multilabel classifier gets a curve for each label, named by its column number.

    Parameters
    ----------
    estimator : fitted classifier
        With `classes_`, and `predict_proba` or `decision_function`.
    X, y : array-like
        The rows to score, and their labels.
    sample_weight : array-like, optional
        Weights of zero or more.
    pos_label : int, float, bool or str, optional
        The positive class. Of two, the second of `classes_` by default. Not for multilabel input.
    response_method : {"auto", "predict_proba", "decision_function"}
        "auto" takes the first that the estimator has.
    name : str, optional
        For the legend. By default, the estimator's class.
    from_logits : bool, optional
        Rank several columns of scores by their softmax. By default this is done for a decision
        function whose softmax is what `predict_proba` returns.
    ax, **kwargs
        As in `fastroc.plot.roc`, whose options, such as `drop_intermediate`, all apply.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import fastroc
    >>> from sklearn.linear_model import LogisticRegression
    >>> X = [[0], [1], [2], [3]]
    >>> y = [0, 0, 1, 1]
    >>> ax = fastroc.plot_roc_curve(LogisticRegression().fit(X, y), X, y)
    >>> ax.get_legend().get_texts()[0].get_text()
    'LogisticRegression (AUC = 1.000)'
    """
    counts = estimator_counts(
        estimator,
        X,
        y,
        sample_weight=sample_weight,
        pos_label=pos_label,
        response_method=response_method,
        name=name,
        from_logits=from_logits,
    )
    return roc(counts, ax, **kwargs)


def plot_precision_recall_curve(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Label | None = None,
    response_method: ResponseMethod = "auto",
    name: str | None = None,
    from_logits: bool | None = None,
    ax: Axes | None = None,
    **kwargs: Any,
) -> Axes:
    """Draw a fitted classifier's precision-recall curve, or one for each of several classes.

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
    >>> X = [[0], [1], [2], [3]]
    >>> y = [0, 0, 1, 1]
    >>> fastroc.plot_precision_recall_curve(LogisticRegression().fit(X, y), X, y).get_xlabel()
    'Recall'
    """
    counts = estimator_counts(
        estimator,
        X,
        y,
        sample_weight=sample_weight,
        pos_label=pos_label,
        response_method=response_method,
        name=name,
        from_logits=from_logits,
    )
    return precision_recall(counts, ax, **kwargs)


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
    ax: Axes | None = None,
    **kwargs: Any,
) -> Axes:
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
        As in `fastroc.plot.confusion_matrix`: `include_values`, `values_format`,
        `xticks_rotation`, `colorbar` and `cmap`.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import fastroc
    >>> from sklearn.linear_model import LogisticRegression
    >>> X = [[0], [1], [2], [3]]
    >>> y = [0, 0, 1, 1]
    >>> ax = fastroc.plot_confusion_matrix(LogisticRegression().fit(X, y), X, y)
    >>> [text.get_text() for text in ax.texts]
    ['2', '0', '0', '2']
    """
    if (y is None) == (y_true is None):
        raise TypeError("Pass the true labels once, as y or as y_true.")
    if y is None:
        y = y_true
    given = {"y": y, "X": X, "sample_weight": sample_weight}
    true_labels, X, sample_weight = together(given, "y", "X").values()

    predicted = estimator.predict(X)
    classes, matrix = labelled_confusion_matrix(
        true_labels, predicted, labels, sample_weight, normalize
    )
    if display_labels is None:
        display_labels = classes
    return confusion_matrix(matrix, ax, labels=display_labels, **kwargs)
