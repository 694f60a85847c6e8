"""Drop-ins for scikit-learn's precision, recall and F-scores."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import rates
from .._inputs.labels import as_label, check_pos_label, describe
from .._inputs.values import check_choice
from .._problems.confusion import IndicatorPairs, LabelPairs, Outcomes, pair_up
from .._types import Array
from .._warnings import warn
from .matrices import outcomes_of, select

_CAUSES = {"precision": "is never predicted", "recall": "never occurs", "f-score": "neither occurs nor is predicted"}


def _binary_outcomes(paired: LabelPairs | IndicatorPairs, pos_label: Any) -> Outcomes:
    fix = 'but average is "binary". Choose "macro", "micro", "weighted" or None.'
    if isinstance(paired, IndicatorPairs):
        raise ValueError(f"The input is multilabel, {fix}")
    classes, outcomes = paired.outcomes()
    if len(classes) > 2:
        raise ValueError(f"The labels are {describe(classes)}, {fix}")
    check_pos_label(pos_label, classes)
    return select(classes, outcomes, np.array([pos_label]))


def _mean(values: Array, weights: Array | None) -> float:
    """The mean of what is not nan. Weights that add up to nothing are ignored."""
    known = ~np.isnan(values)
    if not known.any():
        return math.nan
    return float(
        np.average(values[known], weights=weights[known] if weights is not None and weights[known].any() else None)
    )


def precision_recall_fscore_support(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    beta: float = 1.0,
    labels: ArrayLike | None = None,
    pos_label: Any = 1,
    average: str | None = None,
    warn_for: Collection[str] = ("precision", "recall", "f-score"),
    sample_weight: ArrayLike | None = None,
    zero_division: str | float = "warn",
) -> tuple[Any, Any, Any, Any]:
    """Compute precision, recall, the F-score and the number of true rows, for each class or averaged.

    Parameters
    ----------
    y_true, y_pred : array-like or sparse matrix of shape (n,) or (n, classes)
        Labels, or matrices of 0 and 1.
    beta : float
        How many times as much the F-score values recall as precision.
    labels : array-like, optional
        The classes, or column numbers, to use, in order. By default all that occur, sorted.
    pos_label : int, float, bool or str
        The class to report when `average` is "binary".
    average : {"binary", "macro", "micro", "weighted", "samples", None}
        Report one class, the plain mean, the pooled counts, the mean weighted by true rows, the mean over the
        rows of multilabel input, or every class.
    warn_for : collection of {"precision", "recall", "f-score"}
        Which undefined results to warn about.
    sample_weight : array-like of shape (n,), optional
        Weights of zero or more.
    zero_division : {"warn", 0, 1, nan}
        The value of 0/0. "warn" is 0 with a warning, and nan stays out of averages.

    Returns
    -------
    precision, recall, fscore : float or ndarray
    support : ndarray or None
        None if the results are averaged.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.precision_recall_fscore_support([0, 1, 1, 0], [1, 1, 1, 1], average="binary")[:2]
    (0.5, 1.0)
    """
    check_choice(average, ("binary", "macro", "micro", "weighted", "samples", None), "average")
    if not (isinstance(zero_division, float | np.floating) and math.isnan(zero_division)):
        check_choice(zero_division, ("warn", 0, 1, math.nan), "zero_division")
    pos_label, paired = as_label(pos_label, "pos_label"), pair_up(y_true, y_pred, sample_weight)
    if average == "binary":
        tp, fp, fn, _ = _binary_outcomes(paired, pos_label)
    else:
        if pos_label not in (None, 1):
            warn(f'pos_label is ignored unless average is "binary". Pass labels=[{pos_label!r}] instead.', UserWarning)
        tp, fp, fn, _ = outcomes_of(paired, labels, average == "samples")
    if average == "micro":
        tp, fp, fn = (count.sum(keepdims=True) for count in (tp, fp, fn))

    ratios = rates.precision(tp, fp), rates.recall(tp, fn), rates.fbeta(tp, fp, fn, beta)
    for (name, cause), (_, denominator) in zip(_CAUSES.items(), ratios, strict=True):
        if zero_division == "warn" and name in warn_for and not denominator.all():
            warn(
                f"{name.capitalize()} is undefined where a label {cause}, and counts as 0. Set zero_division to choose."
            )
    undefined = 0.0 if zero_division == "warn" else float(zero_division)
    precision, recall, fscore = (rates.divide(ratio, undefined) for ratio in ratios)
    if average is None:
        return precision, recall, fscore, tp + fn
    weights = tp + fn if average == "weighted" else paired.weights if average == "samples" else None
    return _mean(precision, weights), _mean(recall, weights), _mean(fscore, weights), None


def _one_score(name: str, y_true: ArrayLike, y_pred: ArrayLike, beta: float, *options: Any) -> Any:
    named = dict(zip(("labels", "pos_label", "average", "sample_weight", "zero_division"), options, strict=True))
    scores = precision_recall_fscore_support(y_true, y_pred, beta=beta, warn_for=(name,), **named)
    return scores[list(_CAUSES).index(name)]


def precision_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: str | float = "warn",
) -> Any:
    """Compute the share of predicted positives that are truly positive.

    Parameters
    ----------
    y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
        As in `precision_recall_fscore_support`.

    Returns
    -------
    float or ndarray

    Examples
    --------
    >>> import fastroc
    >>> fastroc.precision_score([0, 1, 1, 0], [1, 1, 1, 1])
    0.5
    """
    return _one_score("precision", y_true, y_pred, 1, labels, pos_label, average, sample_weight, zero_division)


def recall_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: str | float = "warn",
) -> Any:
    """Compute the share of positives that are predicted.

    Parameters
    ----------
    y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
        As in `precision_recall_fscore_support`.

    Returns
    -------
    float or ndarray

    Examples
    --------
    >>> import fastroc
    >>> fastroc.recall_score([0, 1, 1, 0], [1, 1, 1, 1])
    1.0
    """
    return _one_score("recall", y_true, y_pred, 1, labels, pos_label, average, sample_weight, zero_division)


def f1_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: str | float = "warn",
) -> Any:
    """Compute the harmonic mean of precision and recall.

    Parameters
    ----------
    y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
        As in `precision_recall_fscore_support`.

    Returns
    -------
    float or ndarray

    Examples
    --------
    >>> import fastroc
    >>> fastroc.f1_score([0, 1, 1, 0], [1, 1, 1, 1])
    0.6666666666666666
    """
    return _one_score("f-score", y_true, y_pred, 1, labels, pos_label, average, sample_weight, zero_division)


def fbeta_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    beta: float,
    labels: ArrayLike | None = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: str | float = "warn",
) -> Any:
    """Compute the F-score that values recall `beta` times as much as precision.

    Parameters
    ----------
    y_true, y_pred, beta, labels, pos_label, average, sample_weight, zero_division
        As in `precision_recall_fscore_support`.

    Returns
    -------
    float or ndarray

    Examples
    --------
    >>> import fastroc
    >>> fastroc.fbeta_score([0, 1, 1, 0], [1, 1, 1, 1], beta=2)
    0.8333333333333334
    """
    return _one_score("f-score", y_true, y_pred, beta, labels, pos_label, average, sample_weight, zero_division)
