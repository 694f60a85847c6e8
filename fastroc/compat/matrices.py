"""Drop-ins for scikit-learn's confusion matrices, and the scores that read a whole one."""

import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from .. import rates
from .._inputs.arrays import as_column
from .._inputs.labels import describe, is_text, positions_in
from .._inputs.matrices import as_classes
from .._inputs.values import check_choice, check_range
from .._kernels.formulas import unit_of
from .._problems.confusion import IndicatorPairs, LabelPairs, Outcomes, as_sides, pair_up, pair_up_labels
from .._types import Array
from .._warnings import warn
from .naming import calling

Normalize = Literal["true", "pred", "all"] | None


def _has_integer_weights(sample_weight: ArrayLike | None) -> bool:
    return sample_weight is not None and as_column(sample_weight, "sample_weight").dtype.kind in "biu"


def outcomes_of(paired: LabelPairs | IndicatorPairs, labels: ArrayLike | None, samplewise: bool) -> Outcomes:
    """The counts of each wanted label, in the order given, or of each row."""
    wanted = None if labels is None else as_column(labels, "labels")
    if isinstance(paired, LabelPairs):
        if samplewise:
            raise ValueError("Results for each sample need multilabel input, but y_true has one label for each row.")
        return select(*paired.outcomes(), wanted)
    if wanted is not None:
        wanted = positions_in(np.arange(paired.true.shape[1]), wanted)
        if (wanted < 0).any():
            raise ValueError(f"For multilabel input, labels must be column numbers below {paired.true.shape[1]}.")
    return paired.outcomes(wanted, by_row=samplewise)


def select(classes: Array, outcomes: Outcomes, wanted: Array | None) -> Outcomes:
    """The counts of the wanted classes. One that does not occur has none."""
    if not outcomes.tp.any():  # scikit-learn's counts are floats in this case.
        outcomes = outcomes._replace(tp=outcomes.tp.astype(np.float64))
    if wanted is None:
        return outcomes
    if len(wanted) and is_text(wanted) != isinstance(classes[0], str):
        raise ValueError(f"labels is {describe(wanted)}, but the data holds {describe(classes)}: their types differ.")
    places = positions_in(classes, wanted)
    tp, fp, fn = (np.append(count, 0)[places] for count in outcomes[:3])
    return Outcomes(tp, fp, fn, outcomes.total)


def confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    normalize: Normalize = None,
) -> Array:
    """Count the rows with each true label (down) and each predicted label (across).

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n,)
        True and predicted labels.
    labels : array-like, optional
        The classes to show, in order. By default all that occur, sorted.
    sample_weight : array-like of shape (n,), optional
        Weights of zero or more.
    normalize : {"true", "pred", "all"}, optional
        Divide by the sum of each row, of each column or of the whole matrix.

    Returns
    -------
    ndarray of shape (classes, classes)

    Examples
    --------
    >>> import fastroc
    >>> fastroc.confusion_matrix([0, 0, 1, 1], [0, 1, 1, 1])
    array([[1, 1],
           [0, 2]])
    """
    return labelled_confusion_matrix(y_true, y_pred, labels, sample_weight, normalize)[1]


def _matrix_of(paired: LabelPairs, labels: ArrayLike | None) -> tuple[Array, Array]:
    if labels is None:
        return paired.matrix()
    classes = as_classes(labels)
    if (positions_in(classes, paired.true_classes()) < 0).all():
        raise ValueError(f"labels is {describe(classes)}, and none of those occurs in y_true.")
    return classes, paired.matrix_among(classes)


def labelled_confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    labels: ArrayLike | None,
    sample_weight: ArrayLike | None,
    normalize: Normalize,
) -> tuple[Array, Array]:
    """The classes of `confusion_matrix`, and the matrix."""
    check_choice(normalize, ("true", "pred", "all", None), "normalize")
    y_true, y_pred, sample_weight = as_sides(y_true, y_pred, sample_weight)
    classes, matrix = _matrix_of(pair_up_labels(y_true, y_pred, sample_weight), labels)
    if normalize is not None:
        axis = {"true": 1, "pred": 0, "all": None}[normalize]
        matrix = rates.divide((matrix, matrix.sum(axis, keepdims=True)), 0.0)
    elif _has_integer_weights(sample_weight):
        if matrix.max() >= 2**53:
            raise ValueError("sample_weight adds up to 2**53 or more, past exact counting. Pass it as floats.")
        matrix = matrix.astype(np.int64)
    if matrix.size == 1:
        warn("Only one label occurs, so the matrix is 1 by 1. Pass labels to get its full shape.", UserWarning)
    return classes, matrix


def multilabel_confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    samplewise: bool = False,
) -> Array:
    """Compute a binary confusion matrix, `[[tn, fp], [fn, tp]]`, for each class against the rest.

    Parameters
    ----------
    y_true, y_pred : array-like or sparse matrix of shape (n,) or (n, classes)
        Labels, or matrices of 0 and 1.
    sample_weight : array-like of shape (n,), optional
        Weights of zero or more.
    labels : array-like, optional
        The classes, or column numbers, to use, in order.
    samplewise : bool
        For multilabel input, give a matrix for each row instead.

    Returns
    -------
    ndarray of shape (classes, 2, 2) or (n, 2, 2)

    Examples
    --------
    >>> import fastroc
    >>> fastroc.multilabel_confusion_matrix(["a", "b", "c"], ["a", "a", "c"], labels=["a"])
    array([[[1, 1],
            [0, 1]]])
    """
    check_choice(samplewise, (True, False), "samplewise")
    counts = outcomes_of(pair_up(y_true, y_pred, sample_weight), labels, samplewise)
    matrices = np.stack([counts.tn, counts.fp, counts.fn, counts.tp], axis=1).reshape(-1, 2, 2)
    return matrices.astype(np.int64) if samplewise and _has_integer_weights(sample_weight) else matrices


def accuracy_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, normalize: bool = True, sample_weight: ArrayLike | None = None
) -> float:
    """Compute the share of rows that are predicted correctly. A multilabel row must match in every column.

    Parameters
    ----------
    y_true, y_pred : array-like or sparse matrix of shape (n,) or (n, classes)
        Labels, or matrices of 0 and 1.
    normalize : bool
        If false, return the number or weight of those rows.
    sample_weight : array-like of shape (n,), optional
        Weights of zero or more.

    Returns
    -------
    float

    Examples
    --------
    >>> import fastroc
    >>> fastroc.accuracy_score([0, 0, 1, 1], [0, 1, 1, 1])
    0.75
    """
    check_choice(normalize, (True, False), "normalize")
    paired = pair_up(y_true, y_pred, sample_weight)
    if isinstance(paired, IndicatorPairs):
        rows = paired._replace(weights=None).outcomes(by_row=True)
        matches = rows.fp + rows.fn == 0
        paired = pair_up_labels(np.ones_like(matches), matches, paired.weights)
    counts = paired.outcomes()[1]
    right, wrong = counts.tp.sum(), counts.fn.sum()
    return float(right / (right + wrong) if normalize else right)


def balanced_accuracy_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None, adjusted: bool = False
) -> float:
    """Compute the mean recall of the classes in `y_true`.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n,)
        True and predicted labels.
    sample_weight : array-like of shape (n,), optional
        Weights of zero or more.
    adjusted : bool
        Rescale so that chance is 0.

    Returns
    -------
    float

    Examples
    --------
    >>> import fastroc
    >>> fastroc.balanced_accuracy_score([0, 0, 0, 1], [0, 0, 0, 0])
    0.5
    """
    check_choice(adjusted, (True, False), "adjusted")
    counts = pair_up_labels(y_true, y_pred, sample_weight).outcomes()[1]
    recalls = rates.divide(rates.recall(counts.tp, counts.fn))
    if np.isnan(recalls).any():
        warn("y_pred holds classes that y_true lacks. They have no recall, and are left out of the mean.")
        recalls = recalls[~np.isnan(recalls)]
    elif len(recalls) == 1:
        warn("Only one label occurs, so balanced accuracy says nothing about the model.", UserWarning)
    chance = 1 / len(recalls) if adjusted else 0.0
    return float(rates.divide((recalls.mean() - chance, 1 - chance)))


def matthews_corrcoef(y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None) -> float:
    """Compute the Matthews correlation coefficient, for two or more classes.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n,)
        True and predicted labels.
    sample_weight : array-like of shape (n,), optional
        Weights of zero or more.

    Returns
    -------
    float
        From -1 to 1. It is 0 if either side holds only one class.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.matthews_corrcoef([0, 0, 1, 1], [1, 1, 0, 0])
    -1.0
    """
    counts = pair_up_labels(y_true, y_pred, sample_weight).outcomes()[1]
    if min(np.count_nonzero(counts.tp + counts.fp), np.count_nonzero(counts.tp + counts.fn)) < 2:
        return 0.0  # Decided here, since rounding can leave a weighted variance just above zero.
    tp, fp, fn, tn = (count * unit_of(counts.total) for count in (*counts[:3], counts.tn))
    return float(rates.correlation(*(term.sum() for term in rates.mcc(tp, fp, fn, tn))))


def cohen_kappa_score(
    y1: ArrayLike,
    y2: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    weights: Literal["linear", "quadratic"] | None = None,
    sample_weight: ArrayLike | None = None,
    replace_undefined_by: float = np.nan,
) -> float:
    """Compute Cohen's kappa: how much less two raters disagree than they would by chance.

    Parameters
    ----------
    y1, y2 : array-like of shape (n,)
        Each rater's labels.
    labels : array-like, optional
        The classes to use, in order. By default all that occur, sorted. Rows with any other label are left out.
    weights : {"linear", "quadratic"}, optional
        A disagreement costs the distance between the two classes in that order, or its square. By default it costs 1.
    sample_weight : array-like of shape (n,), optional
        Weights of zero or more.
    replace_undefined_by : float from -1 to 1, or nan
        The result, with a warning, where chance would give no disagreement either.

    Returns
    -------
    float
        1 for full agreement, and 0 for that of chance.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.cohen_kappa_score([0, 0, 1, 1], [0, 1, 1, 1])
    0.5
    """
    check_choice(weights, ("linear", "quadratic", None), "weights")
    if not (isinstance(replace_undefined_by, float | np.floating) and math.isnan(replace_undefined_by)):
        check_range(replace_undefined_by, "[-1, 1]", "replace_undefined_by")
    with calling(y_true="y1", y_pred="y2"):
        classes, matrix = _matrix_of(pair_up_labels(y1, y2, sample_weight), labels)
    matrix = matrix * unit_of(float(matrix.sum()))
    distances = np.abs(np.subtract.outer(*[np.arange(len(classes), dtype=np.float64)] * 2))
    costs = np.sign(distances) if weights is None else distances if weights == "linear" else distances**2
    by_chance = matrix.sum(axis=1) @ costs @ matrix.sum(axis=0)
    if by_chance == 0:
        warn(f"Cohen's kappa is undefined unless the rows that count hold two classes, and is {replace_undefined_by}.")
        return float(replace_undefined_by)
    return float(1 - (costs * matrix).sum() * matrix.sum() / by_chance)
