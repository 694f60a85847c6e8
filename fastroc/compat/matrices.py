"""Drop-ins for scikit-learn's confusion matrices, and for the scores that use every cell."""

from __future__ import annotations

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from .. import rates
from .._formulas import unit_of
from .._inputs.arguments import Arguments, read_arguments, read_labels
from .._inputs.labels import describe, positions_in
from .._inputs.matrices import as_classes
from .._inputs.values import check_choice, check_range
from .._types import Array
from .._warnings import warn
from .confusion import IndicatorPairs, label_pairs
from .outcomes import outcomes_of
from .predictions import pair_up, pair_up_labels, read_predictions
from .ratios import is_nan

Normalize = Literal["true", "pred", "all"] | None

# The axis that each value of `normalize` sums along.
_NORMALIZE_AXES = {"true": 1, "pred": 0, "all": None}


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

    See Also
    --------
    multilabel_confusion_matrix : A matrix for each class against the rest.
    confusion_matrix_at_thresholds : The four counts at every threshold.
    plot.confusion_matrix : Draws it.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.confusion_matrix([0, 0, 1, 1], [0, 1, 1, 1])
    array([[1, 1],
           [0, 2]])
    """
    _, matrix = labelled_confusion_matrix(y_true, y_pred, labels, sample_weight, normalize)
    return matrix


def labelled_confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    labels: ArrayLike | None,
    sample_weight: ArrayLike | None,
    normalize: Normalize,
) -> tuple[Array, Array]:
    """Return the classes along each axis of `confusion_matrix`, and the matrix itself."""
    check_choice(normalize, ("true", "pred", "all", None), "normalize")
    arguments = read_predictions(y_true, y_pred, sample_weight)
    classes, matrix = _classes_and_matrix(arguments, labels)

    if normalize is not None:
        totals = matrix.sum(axis=_NORMALIZE_AXES[normalize], keepdims=True)
        matrix = rates.divide((matrix, totals), 0.0)
    elif _has_integer_weights(arguments):
        # Weights are summed as float64, but scikit-learn gives integers for integer weights.
        if matrix.max() >= 2**53:
            raise ValueError(
                "sample_weight adds up to 2**53 or more, past exact counting. Pass it as floats."
            )
        matrix = matrix.astype(np.int64)

    if matrix.size == 1:
        warn(
            "Only one label occurs, so the matrix is 1 by 1. Pass labels to get its full shape.",
            UserWarning,
        )
    return classes, matrix


def _classes_and_matrix(arguments: Arguments, labels: ArrayLike | None) -> tuple[Array, Array]:
    """Return the classes in `labels`, by default all that occur, and their confusion matrix."""
    pairs = pair_up_labels(arguments)
    if labels is None:
        return pairs.matrix()
    classes = as_classes(labels)
    positions = positions_in(classes, pairs.true_classes())
    if (positions < 0).all():
        raise ValueError(
            f"labels is {describe(classes)}, and none of those occurs in {arguments.labels.name}."
        )
    return classes, pairs.matrix_among(classes)


def _has_integer_weights(arguments: Arguments) -> bool:
    return arguments.weights is not None and arguments.weights.values.dtype.kind in "biu"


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
    arguments = read_predictions(y_true, y_pred, sample_weight)
    outcomes = outcomes_of(pair_up(arguments), labels, samplewise=samplewise)
    cells = np.stack([outcomes.tn, outcomes.fp, outcomes.fn, outcomes.tp], axis=1)
    matrices = cells.reshape(-1, 2, 2)
    if samplewise and _has_integer_weights(arguments):
        # This is the only case in which scikit-learn's weighted counts are integers.
        return matrices.astype(np.int64)
    return matrices


def accuracy_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute the share of rows that are predicted correctly.

    A row of multilabel input is correct only if it matches in every column.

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
    pairs = pair_up(read_predictions(y_true, y_pred, sample_weight))
    if isinstance(pairs, IndicatorPairs):
        # Reduce it to one label for each row. The truth is always "matches in every column".
        row_outcomes = pairs._replace(weights=None).outcomes(by_row=True)
        matches = row_outcomes.fp + row_outcomes.fn == 0
        pairs = label_pairs(np.ones_like(matches), matches, pairs.weights)

    _, outcomes = pairs.outcomes()
    correct = outcomes.tp.sum()
    if not normalize:
        return float(correct)
    wrong = outcomes.fn.sum()
    return float(correct / (correct + wrong))


def balanced_accuracy_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    adjusted: bool = False,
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
    _, outcomes = pair_up_labels(read_predictions(y_true, y_pred, sample_weight)).outcomes()
    recalls = rates.divide(rates.recall(outcomes.tp, outcomes.fn))

    is_undefined = np.isnan(recalls)
    if is_undefined.any():
        warn(
            "y_pred holds classes that y_true lacks. They have no recall, and are left out of the "
            "mean."
        )
        recalls = recalls[~is_undefined]
    elif len(recalls) == 1:
        warn(
            "Only one label occurs, so balanced accuracy says nothing about the model.", UserWarning
        )

    if not adjusted:
        return float(recalls.mean())
    chance = 1 / len(recalls)
    return float(rates.divide((recalls.mean() - chance, 1 - chance)))


def matthews_corrcoef(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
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
    _, outcomes = pair_up_labels(read_predictions(y_true, y_pred, sample_weight)).outcomes()

    # Rounding can leave a weighted variance just above 0, so count the classes to find that case.
    n_true_classes = np.count_nonzero(outcomes.tp + outcomes.fn)
    n_predicted_classes = np.count_nonzero(outcomes.tp + outcomes.fp)
    if n_true_classes < 2 or n_predicted_classes < 2:
        return 0.0

    # Scale the counts, so that their products neither overflow nor underflow.
    scale = unit_of(outcomes.total)
    covariances, true_variances, predicted_variances = rates.mcc(
        outcomes.tp * scale, outcomes.fp * scale, outcomes.fn * scale, outcomes.tn * scale
    )
    correlation = rates.correlation(
        covariances.sum(), true_variances.sum(), predicted_variances.sum()
    )
    return float(correlation)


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
        The classes to use, in order. By default all that occur, sorted. Rows with any other label
        are left out.
    weights : {"linear", "quadratic"}, optional
        A disagreement costs the distance between the two classes in that order, or its square.
        By default it costs 1.
    sample_weight : array-like of shape (n,), optional
        Weights of zero or more.
    replace_undefined_by : float from -1 to 1, or nan
        The result, with a warning, where chance would give no disagreement either.

    Returns
    -------
    float
        1 for full agreement, and 0 for that of chance.

    References
    ----------
    - Cohen (1960). A coefficient of agreement for nominal scales. Educational and Psychological
      Measurement 20, 37-46.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.cohen_kappa_score([0, 0, 1, 1], [0, 1, 1, 1])
    0.5
    """
    check_choice(weights, ("linear", "quadratic", None), "weights")
    if not is_nan(replace_undefined_by):
        check_range(replace_undefined_by, "[-1, 1]", "replace_undefined_by")
    arguments = read_arguments(y1, {"y2": y2}, sample_weight, label_name="y1", read=read_labels)
    classes, matrix = _classes_and_matrix(arguments, labels)
    if weights is not None and labels is None and len(classes) > 2:
        _check_distances_are_declared_ones(arguments, classes)

    # Scale the counts, so that their products neither overflow nor underflow.
    matrix = matrix * unit_of(float(matrix.sum()))
    costs = _disagreement_costs(len(classes), weights)

    # Both costs are multiplied by the total, which cancels in their ratio.
    observed_cost = (costs * matrix).sum() * matrix.sum()
    chance_cost = matrix.sum(axis=1) @ costs @ matrix.sum(axis=0)
    if chance_cost == 0:
        warn(
            "Cohen's kappa is undefined unless the rows that count hold two classes, and is "
            f"{replace_undefined_by}."
        )
        return float(replace_undefined_by)
    return float(1 - observed_cost / chance_cost)


def _check_distances_are_declared_ones(arguments: Arguments, classes: Array) -> None:
    """Refuse ordered categories that would be weighted by their distance in another order."""
    in_sorted_order = classes.tolist()
    for rater in arguments.labels, *arguments.scores:
        for scale in rater.scales:
            declared = [category for category in scale if category in in_sorted_order]
            if declared not in (sorted(declared), sorted(declared, reverse=True)):
                raise ValueError(
                    f"{rater.name} has the ordered categories {describe(scale)}, but weights would "
                    "go by their sorted order. Pass the categories as labels."
                )


def _disagreement_costs(n_classes: int, weights: Literal["linear", "quadratic"] | None) -> Array:
    """Return the cost of each cell of the confusion matrix, for Cohen's kappa."""
    positions = np.arange(n_classes, dtype=np.float64)
    distances = np.abs(np.subtract.outer(positions, positions))
    if weights == "linear":
        return distances
    if weights == "quadratic":
        return distances**2
    return np.sign(distances)
