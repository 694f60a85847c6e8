"""Drop-ins for scikit-learn's log loss, Brier score and top-k accuracy."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .._inputs.arguments import Argument, read_arguments, read_numbers
from .._inputs.labels import as_label, find_classes, is_text
from .._inputs.matrices import as_classes, as_sorted_classes, dense_indicators
from .._inputs.positives import check_pos_label, check_two_classes, mark_as_scikit_learn
from .._inputs.values import check_choice, check_count, check_finite, check_shapes
from .._native import kernels
from .._native.dtypes import as_int64
from .._tables.losses import epsilon_of, log_losses
from .._types import Array, Label
from .._warnings import warn
from .predictions import check_not_multilabel
from .row_means import (
    as_float_matrix,
    column_numbers_among,
    count_classes,
    mean_indicator_loss,
    mean_loss,
    mean_over_rows,
    true_columns,
    validate_shapes,
)

# A clipped probability is at least 2**-52, so a product of this many does not underflow.
_FACTORS_PER_PRODUCT = 16


def _encode_truth(targets: Any, proba: Argument, labels: ArrayLike | None) -> Array:
    """Return the true column of each row, or a boolean matrix if the targets are indicators."""
    if targets.ndim == 1:
        return true_columns(targets, proba, labels)
    # Indicators pair with the probabilities by position, whatever the order of their classes.
    if labels is not None:
        as_sorted_classes(np.sort(as_classes(labels)), count_classes(proba.values), proba.name)
    return dense_indicators(targets)


def log_loss(
    y_true: ArrayLike,
    y_proba: ArrayLike | None = None,
    *,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    y_pred: ArrayLike = "deprecated",
) -> float:
    """Compute the mean negative logarithm of the probability that each row gave to its true class.

    Parameters
    ----------
    y_true : array-like of shape (n,) or (n, classes)
        Labels, or a matrix of 0 and 1.
    y_proba : array-like of shape (n,) or (n, classes)
        Probabilities of the greater of two classes, or of each class in ascending order. They are
        clipped to their dtype's epsilon away from 0 and 1, so the loss is finite.
    normalize : bool
        If false, return the sum.
    sample_weight : array-like of shape (n,), optional
        Weights of zero or more.
    labels : array-like, optional
        All the classes, ascending, for when `y_true` lacks some.
    y_pred : array-like, optional
        The name that `y_proba` had before scikit-learn 1.9.

    Returns
    -------
    float

    See Also
    --------
    brier_score_loss : A loss that is bounded.
    ThresholdCounts.calibration : Where the probabilities are off.
    compare : Its confidence interval, and tests between models.

    Examples
    --------
    >>> import fastroc
    >>> round(fastroc.log_loss([0, 1], [0.5, 0.5]), 4)
    0.6931
    """
    has_y_pred = not isinstance(y_pred, str)
    has_y_proba = y_proba is not None
    if has_y_pred == has_y_proba:
        raise ValueError("Pass the probabilities once, as y_proba or as y_pred.")
    if has_y_pred:
        y_proba = y_pred

    arguments = read_arguments(y_true, {"y_proba": y_proba}, sample_weight, read=read_numbers)
    targets, proba, weights = validate_shapes(arguments)
    truth = _encode_truth(targets, arguments.scores[0], labels)
    epsilon = epsilon_of(proba.dtype)

    def cell_losses(indicators: Array, block: Array) -> Array:
        return indicators * log_losses(block, epsilon)

    def losses_from(_: slice, true_probabilities: Array) -> Array:
        if weights is not None:
            return log_losses(true_probabilities, epsilon)
        # A logarithm for each row would take half of the call's time. Without weights only the
        # sum matters, and the logarithm of a product is the sum of those of its factors.
        products = np.ones(math.ceil(len(true_probabilities) / _FACTORS_PER_PRODUCT))
        kernels.row_values.multiply_clipped(true_probabilities, epsilon, products)
        return -np.log(products)

    if truth.ndim == 2:
        return mean_indicator_loss(cell_losses, truth, proba, weights, normalize)
    scan = kernels.row_values.true_probabilities
    return mean_loss(scan, truth, proba, weights, normalize, losses_from=losses_from)


def _brier_positives(labels: Array, pos_label: Label | None) -> Array:
    """Mark the rows of the class that a single column of probabilities is for, with 1 or True."""
    if pos_label in (None, 1) and column_numbers_among(labels, 2):
        return labels

    classes = find_classes(labels)
    check_two_classes(labels, classes, "y_proba")
    if pos_label is None and not is_text(labels):
        # The greater number is the positive class, but a lone 0 or -1 is still the negative one.
        present = classes.tolist()
        if present not in ([0], [-1]):
            pos_label = present[-1]
    if pos_label is not None:
        check_pos_label(pos_label, classes.tolist())
    return mark_as_scikit_learn(labels, classes, pos_label)


def _squared_cell_errors(indicators: Array, block: Array) -> Array:
    return (block - indicators) ** 2


def brier_score_loss(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Label | None = None,
    labels: ArrayLike | None = None,
    scale_by_half: bool | Literal["auto"] = "auto",
) -> float:
    """Compute the mean squared distance between the predicted probabilities and what happened.

    Parameters
    ----------
    y_true, sample_weight
        As in `log_loss`.
    y_proba : array-like of shape (n,) or (n, classes)
        Probabilities of the positive class, or of each class in ascending order.
    pos_label : int, float, bool or str, optional
        The positive class, for a single column. By default, the greater of two numbers.
    labels : array-like, optional
        The classes of several columns, ascending, for when `y_true` lacks some.
    scale_by_half : bool or "auto"
        Summed over all classes, the score lies from 0 to 2. "auto" halves it for two classes, as
        is usual.

    Returns
    -------
    float

    See Also
    --------
    log_loss : A loss that punishes confident mistakes more.
    ThresholdCounts.calibration : Where the probabilities are off.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.brier_score_loss([0, 1], [0.5, 1.0])
    0.125
    """
    check_choice(scale_by_half, (True, False, "auto"), "scale_by_half")
    arguments = read_arguments(y_true, {"y_proba": y_proba}, sample_weight, read=read_numbers)
    targets, proba, weights = validate_shapes(arguments)
    if targets.ndim == 2:
        # Unlike log loss, this score does not take one column beside a matrix of indicators.
        check_shapes(targets, proba, "y_proba")
    pos_label = as_label(pos_label, "pos_label")

    if proba.ndim == 1:
        truth = _brier_positives(targets, pos_label)
    else:
        truth = _encode_truth(targets, arguments.scores[0], labels)
    if truth.ndim == 2:
        score = mean_indicator_loss(_squared_cell_errors, truth, proba, weights, normalize=True)
    else:
        score = mean_loss(kernels.row_values.squared_errors, truth, proba, weights, normalize=True)

    if scale_by_half == "auto":
        scale_by_half = count_classes(proba) == 2
    return score / 2 if scale_by_half else score


def top_k_accuracy_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    k: int = 2,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
) -> float:
    """Compute the share of rows whose true class is among the `k` that score highest.

    Of two classes with the same score, the one in the later column ranks higher.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        Class labels.
    y_score : array-like of shape (n,) or (n, classes)
        A column for each of three or more classes, in ascending order. For two classes, the scores
        of the greater one. That class ranks first where its score is above 0.5, if all scores lie
        from 0 to 1, and otherwise where it is above 0.
    k : int
        At least 1.
    normalize, sample_weight, labels
        As in `log_loss`.

    Returns
    -------
    float

    Examples
    --------
    >>> import fastroc
    >>> scores = [[0.3, 0.5, 0.2], [0.3, 0.5, 0.2]]
    >>> fastroc.top_k_accuracy_score([0, 2], scores, labels=[0, 1, 2])
    0.5
    """
    k = check_count(k, 1, "k")
    arguments = read_arguments(y_true, {"y_score": y_score}, sample_weight)
    check_not_multilabel(arguments)
    targets, scores, weights = validate_shapes(arguments)
    if scores.shape[1:] == (2,):
        raise ValueError("y_score has 2 columns. For two classes pass y_score.argmax(axis=1).")

    columns = true_columns(targets, arguments.scores[0], labels)
    n_classes = count_classes(scores)
    if k >= n_classes:
        warn(f"k is {k} and there are {n_classes} classes, so every model scores 1.")

    if scores.ndim == 1:
        return _binary_top_k(columns, scores, k, weights, normalize)

    def is_in_top_k(rows: slice) -> Array:
        block = scores[rows]
        if not _is_exact_in_float64(block):
            # Ranks have the same order. The NaNs mark scores that are not finite for the kernel.
            _, ranks = np.unique(block, return_inverse=True)
            block = np.where(np.isfinite(block), ranks.reshape(block.shape), np.nan)
        hits = np.empty(len(block))
        are_finite = kernels.row_values.mark_top_k(
            as_int64(columns[rows]), as_float_matrix(block), min(k, n_classes), hits
        )
        if not are_finite:
            check_finite(scores, "y_score")
        return hits

    return mean_over_rows(is_in_top_k, scores, weights, normalize)


def _is_exact_in_float64(scores: Array) -> bool:
    """Return whether the scores keep their values as float64. Long doubles are taken not to."""
    if scores.dtype.kind in "iu":
        return int(scores.min()) >= -(2**53) and int(scores.max()) <= 2**53
    return scores.itemsize <= 8


def _binary_top_k(
    columns: Array, scores: Array, k: int, weights: Array | None, normalize: bool
) -> float:
    """Return `top_k_accuracy_score` for a single column of scores."""
    check_finite(scores, "y_score")
    could_be_probabilities = 0 <= scores.min() <= scores.max() <= 1
    threshold = 0.5 if could_be_probabilities else 0

    def is_in_top_k(rows: slice) -> Array:
        is_first = (scores[rows] > threshold) == columns[rows]
        return is_first | (k > 1)

    return mean_over_rows(is_in_top_k, scores, weights, normalize)
