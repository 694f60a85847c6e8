"""Drop-ins for scikit-learn's precision, recall, F-scores and Jaccard index."""

import math
from collections.abc import Collection
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import rates
from .._inputs.labels import as_label, check_pos_label, describe
from .._inputs.values import check_choice
from .._problems.confusion import IndicatorPairs, LabelPairs, Outcomes, pair_up
from .._types import Array, Label
from .._warnings import warn
from .matrices import outcomes_of

Average = Literal["binary", "macro", "micro", "weighted", "samples"] | None
ZeroDivision = Literal["warn"] | float

_NOWHERE = "neither occurs nor is predicted"
_CAUSES = {"precision": "is never predicted", "recall": "never occurs", "f-score": _NOWHERE, "jaccard": _NOWHERE}


class Tally(NamedTuple):
    """The counts that scores are ratios of: numbers for a single score, or arrays with the weights of their mean."""

    tp: Any
    fp: Any
    fn: Any
    weights: Array | None = None
    is_averaged: bool = False

    def score(self, name: str, ratio: rates.Ratio, zero_division: ZeroDivision, warns: bool = True) -> Any:
        numerator, denominator = ratio
        is_single = not isinstance(denominator, np.ndarray)
        if is_single and denominator:
            return numerator / denominator
        if zero_division == "warn" and warns and not np.all(denominator):
            cause = _CAUSES[name]
            warn(
                f"{name.capitalize()} is undefined where a label {cause}, and counts as 0. Set zero_division to choose."
            )
        undefined = 0.0 if zero_division == "warn" else float(zero_division)
        if is_single:
            return undefined
        values = rates.divide(ratio, undefined)
        return _mean(values, self.weights) if self.is_averaged else values

    def three_scores(
        self, beta: float, zero_division: ZeroDivision, warn_for: Collection[str] = tuple(_CAUSES)
    ) -> list[Any]:
        """Precision, recall and the F-score."""
        ratios = {
            "precision": rates.precision(self.tp, self.fp),
            "recall": rates.recall(self.tp, self.fn),
            "f-score": rates.fbeta(self.tp, self.fp, self.fn, beta),
        }
        return [self.score(name, ratio, zero_division, name in warn_for) for name, ratio in ratios.items()]


def _mean(values: Array, weights: Array | None) -> float:
    """The mean of what is not nan. Weights that add up to nothing are ignored."""
    known = ~np.isnan(values)
    if not known.any():
        return math.nan
    return float(
        np.average(values[known], weights=weights[known] if weights is not None and weights[known].any() else None)
    )


def tally_of(outcomes: Outcomes, average: Average, row_weights: Array | None) -> Tally:
    tp, fp, fn, _ = outcomes
    if average == "micro":
        return Tally(tp.sum().item(), fp.sum().item(), fn.sum().item())
    weights = tp + fn if average == "weighted" else row_weights if average == "samples" else None
    return Tally(tp, fp, fn, weights, average is not None)


def _binary_tally(paired: LabelPairs | IndicatorPairs, pos_label: Label | None) -> Tally:
    """In plain numbers, since array operations would take most of a small call."""
    fix = 'but average is "binary". Choose "macro", "micro", "weighted" or None.'
    if isinstance(paired, IndicatorPairs):
        raise ValueError(f"The input is multilabel, {fix}")
    classes, matrix = (paired.candidates, None) if paired.counts is None else paired.matrix()
    if matrix is None or len(classes) > 2:
        raise ValueError(f"The labels are {describe(classes)}, {fix}")
    check_pos_label(pos_label, classes)
    if len(classes) == 1:
        return Tally(matrix.item() if pos_label == classes.item() else 0, 0, 0)
    cells = matrix.ravel().tolist()
    _, fp, fn, tp = cells if pos_label == classes.item(1) else reversed(cells)
    return Tally(tp, fp, fn)


def check_zero_division(zero_division: ZeroDivision) -> None:
    if not (isinstance(zero_division, float | np.floating) and math.isnan(zero_division)):
        check_choice(zero_division, ("warn", 0, 1, math.nan), "zero_division")


def _tally(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    labels: ArrayLike | None,
    pos_label: Label | None,
    average: Average,
    sample_weight: ArrayLike | None,
    zero_division: ZeroDivision,
) -> Tally:
    check_choice(average, ("binary", "macro", "micro", "weighted", "samples", None), "average")
    check_zero_division(zero_division)
    pos_label, paired = as_label(pos_label, "pos_label"), pair_up(y_true, y_pred, sample_weight)
    if average == "binary":
        return _binary_tally(paired, pos_label)
    if pos_label not in (None, 1):
        warn(f'pos_label is ignored unless average is "binary". Pass labels=[{pos_label!r}] instead.', UserWarning)
    return tally_of(outcomes_of(paired, labels, average == "samples"), average, paired.weights)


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
    tally = _tally(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    precision, recall, fscore = tally.three_scores(beta, zero_division, warn_for)
    return precision, recall, fscore, tally.tp + tally.fn if average is None else None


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
    tally = _tally(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    return tally.score("precision", rates.precision(tally.tp, tally.fp), zero_division)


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
    tally = _tally(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    return tally.score("recall", rates.recall(tally.tp, tally.fn), zero_division)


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

    Examples
    --------
    >>> import fastroc
    >>> fastroc.f1_score([0, 1, 1, 0], [1, 1, 1, 1])
    0.6666666666666666
    """
    tally = _tally(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    return tally.score("f-score", rates.fbeta(tally.tp, tally.fp, tally.fn, 1), zero_division)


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
    tally = _tally(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    return tally.score("f-score", rates.fbeta(tally.tp, tally.fp, tally.fn, beta), zero_division)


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
    tally = _tally(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    return tally.score("jaccard", rates.jaccard(tally.tp, tally.fp, tally.fn), zero_division)
