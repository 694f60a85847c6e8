"""Drop-ins for scikit-learn's precision, recall, F-scores and Jaccard index."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from numpy.typing import ArrayLike

from .. import rates
from .._inputs.labels import as_label, describe
from .._inputs.positives import check_pos_label
from .._inputs.values import check_choice
from .._types import Label
from .._warnings import warn
from .confusion import IndicatorPairs, LabelPairs
from .outcomes import outcomes_of
from .predictions import pair_up, read_predictions
from .ratios import Average, ScoreCounts, ZeroDivision, check_zero_division, counts_for_average

_NOT_BINARY = 'but average is "binary". Choose "macro", "micro", "weighted" or None.'


def _count(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    labels: ArrayLike | None,
    pos_label: Label | None,
    average: Average,
    sample_weight: ArrayLike | None,
    zero_division: ZeroDivision,
) -> ScoreCounts:
    """Validate the arguments that these drop-ins share, and count what `average` needs."""
    check_choice(average, ("binary", "macro", "micro", "weighted", "samples", None), "average")
    check_zero_division(zero_division)
    pos_label = as_label(pos_label, "pos_label")
    pairs = pair_up(read_predictions(y_true, y_pred, sample_weight))
    if average == "binary":
        return _count_binary(pairs, pos_label)

    if pos_label not in (None, 1):
        warn(
            f'pos_label is ignored unless average is "binary". Pass labels=[{pos_label!r}] '
            "instead.",
            UserWarning,
        )
    outcomes = outcomes_of(pairs, labels, samplewise=average == "samples")
    return counts_for_average(outcomes, average, pairs.weights)


def _count_binary(pairs: LabelPairs | IndicatorPairs, pos_label: Label | None) -> ScoreCounts:
    """Count the positive class in Python numbers. Arrays would take most of a small call's time."""
    if isinstance(pairs, IndicatorPairs):
        raise ValueError(f"The input is multilabel, {_NOT_BINARY}")
    if pairs.counts is None:
        # There are so many classes that their matrix was not counted, and might not fit in memory.
        raise ValueError(f"The labels are {describe(pairs.candidates)}, {_NOT_BINARY}")
    classes, matrix = pairs.matrix()
    if len(classes) > 2:
        raise ValueError(f"The labels are {describe(classes)}, {_NOT_BINARY}")
    check_pos_label(pos_label, classes.tolist())

    if len(classes) == 1:
        # Every prediction is right, so the rows are all true positives or all true negatives.
        tp = matrix.item() if pos_label == classes.item() else 0
        return ScoreCounts(tp, 0, 0)
    if pos_label == classes.item(1):
        (_, fp), (fn, tp) = matrix.tolist()
    else:
        (tp, fn), (fp, _) = matrix.tolist()
    return ScoreCounts(tp, fp, fn)


def precision_recall_fscore_support(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    beta: float = 1.0,
    labels: ArrayLike | None = None,
    pos_label: Label | None = 1,
    average: Average = None,
    warn_for: Collection[str] = ("precision", "recall", "f-score"),
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> tuple[Any, Any, Any, Any]:
    """Compute precision, recall, the F-score and the support, for each class or averaged.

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
        "binary" scores `pos_label` alone, and None gives an array with each class's score.
        "macro" is the mean of those scores, and "weighted" weights it by each class's support.
        "micro" pools the counts of all classes. "samples" is the mean score of the rows of
        multilabel input.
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
        The number or weight of each class's true rows. None unless `average` is None.

    See Also
    --------
    classification_report : The same figures as text.
    ThresholdCounts.at : The rates of scores at a threshold.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.precision_recall_fscore_support([0, 1, 1, 0], [1, 1, 1, 1], average="binary")[:2]
    (0.5, 1.0)
    """
    counts = _count(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    precision, recall, fscore = counts.precision_recall_fscore(beta, zero_division, warn_for)
    support = None
    if average is None:
        support = counts.tp + counts.fn
    return precision, recall, fscore, support


def precision_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label | None = 1,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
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
    counts = _count(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    ratio = rates.precision(counts.tp, counts.fp)
    return counts.score("precision", ratio, zero_division)


def recall_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label | None = 1,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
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
    counts = _count(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    ratio = rates.recall(counts.tp, counts.fn)
    return counts.score("recall", ratio, zero_division)


def f1_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label | None = 1,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> Any:
    """Compute the harmonic mean of precision and recall.

    Parameters
    ----------
    y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
        As in `precision_recall_fscore_support`.

    Returns
    -------
    float or ndarray

    See Also
    --------
    precision_recall_fscore_support : F1 with the rates that make it.
    ThresholdCounts.best : The threshold with the best F1.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.f1_score([0, 1, 1, 0], [1, 1, 1, 1])
    0.6666666666666666
    """
    counts = _count(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    ratio = rates.fbeta(counts.tp, counts.fp, counts.fn, 1)
    return counts.score("f-score", ratio, zero_division)


def fbeta_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    beta: float,
    labels: ArrayLike | None = None,
    pos_label: Label | None = 1,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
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
    counts = _count(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    ratio = rates.fbeta(counts.tp, counts.fp, counts.fn, beta)
    return counts.score("f-score", ratio, zero_division)


def jaccard_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label | None = 1,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> Any:
    """Compute the intersection over the union of the true and the predicted positives.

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
    >>> fastroc.jaccard_score([0, 1, 1, 0], [1, 1, 1, 1])
    0.5
    """
    counts = _count(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    ratio = rates.jaccard(counts.tp, counts.fp, counts.fn)
    return counts.score("jaccard", ratio, zero_division)
