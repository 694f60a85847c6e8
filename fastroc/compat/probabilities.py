"""Drop-ins for scikit-learn's means of a figure for each row: log loss, the Brier score and top-k accuracy."""

import math
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .. import _tuning
from .._inputs.arrays import as_array, refuse_first
from .._inputs.labels import (
    as_label,
    as_targets,
    check_two_classes,
    describe,
    find_classes,
    is_text,
    mark_positives,
    rows_equal,
)
from .._inputs.lazy import computed
from .._inputs.matrices import as_classes, column_of_each_row, dense_indicators, doubt_about_padding
from .._inputs.values import (
    as_weights,
    check_choice,
    check_count,
    check_finite,
    check_numeric,
    check_rows,
    check_shapes,
)
from .._tables.calibration import epsilon_of, log_losses, squared_misses
from .._threads import blocks, run_tasks, threads_for
from .._types import Array, Label
from .._warnings import warn
from .naming import calling

_FACTORS = 16  # Each is at least 2**-52, so their product does not underflow.


def _gate(y_true: object, y_score: object, sample_weight: object, name: str) -> tuple[Any, Array, Array | None]:
    """Labels or indicators, a column or a matrix of scores whose values are not yet checked, and weights."""
    y_true, y_score, sample_weight = computed(y_true, y_score, sample_weight)
    y, scores = as_targets(y_true, "y_true"), check_numeric(as_array(y_score, name), name)
    if scores.ndim > 2 or scores.shape[1:] == (0,):
        raise ValueError(f"{name} has shape {scores.shape}. Pass a value for each row, or a column for each class.")
    scores = scores[:, 0] if scores.shape[1:] == (1,) else scores
    check_rows(y, scores, name)
    if y.ndim == 2 and (y.shape[1] != 2 or scores.ndim == 2):  # One column of scores can stand for two classes.
        check_shapes(y, scores, name)
    return y, scores, as_weights(sample_weight, y)


def _true_columns(y: Array, scores: Array, classes: Array | None) -> Array:
    """The column of each row's class. A single column of scores is that of the second class."""
    if scores.ndim == 2 and scores.shape[1] > 2:
        found, columns = column_of_each_row(y, classes, scores.shape[1], numbered=False)
        if classes is None and (doubt := doubt_about_padding(found, numbered=False)):
            warn(doubt, UserWarning)
        return columns
    present = find_classes(y)
    if classes is None and len(present) == 1:
        raise ValueError(f"y_true holds only {describe(present)}, which could be either class. Name both with labels.")
    if scores.ndim == 1:
        check_two_classes(y, present)
    pair = (present if classes is None else classes).tolist()
    if len(pair) == 2 and set(present.tolist()) <= set(pair):
        return rows_equal(y, pair[1])  # Several times as quick as encoding the labels.
    return column_of_each_row(y, classes, 2, numbered=False)[1]


def _sorted_classes(labels: ArrayLike | None, scores: Array) -> tuple[Array | None, bool]:
    """The `labels` option in ascending order, which is that of the columns, and whether it was given so."""
    if labels is None:
        return None, True
    classes = as_classes(labels, 2 if scores.ndim == 1 else scores.shape[1])
    return np.sort(classes), bool((np.sort(classes) == classes).all())


def _outcomes(y: Any, proba: Array, labels: ArrayLike | None) -> Array:
    """A true column for each row, or the caller's matrix of indicators."""
    with calling(y_score="y_proba"):
        classes, is_sorted = _sorted_classes(labels, proba)
        if classes is not None and not is_sorted:
            warn(f"labels is not ascending. The columns are taken to be those of {describe(classes)}.", UserWarning)
        return dense_indicators(y) if y.ndim == 2 else _true_columns(y, proba, classes)


def _mean(of_rows: Callable[[slice], Array], scores: Array, weights: Array | None, normalize: bool = True) -> float:
    """The mean or sum of a figure for each row, worked out in blocks that stay in cache."""
    check_choice(normalize, (True, False), "normalize")

    def total(rows: slice) -> float:
        return float((of_rows(rows) if weights is None else of_rows(rows) * weights[rows]).sum())

    parts = blocks(0, len(scores), max(1, _tuning.LOSS_BLOCK_CELLS * len(scores) // scores.size))
    whole = math.fsum(run_tasks(total, parts, threads_for(scores.size)))
    return whole / (len(scores) if weights is None else float(weights.sum())) if normalize else whole


def _mean_loss(loss: Callable[[Array, Array], Array], outcomes: Array, proba: Array, *options: Any) -> float:
    """The `_mean` of a loss of each block's outcomes and float64 probabilities, which are checked on the way."""
    tolerance, sums_are_off = math.sqrt(epsilon_of(proba.dtype)) + 1e-8, False

    def of_rows(rows: slice) -> Array:
        nonlocal sums_are_off
        block = np.ascontiguousarray(proba[rows], np.float64)
        if not 0 <= block.min() <= block.max() <= 1:
            why = "Probabilities lie from 0 to 1. Apply a sigmoid or softmax to logits, and divide percentages by 100."
            refuse_first((check_finite(proba, "y_proba") < 0) | (proba > 1), proba, "y_proba", why)
        if block.ndim == 2:
            sums = _row_sums(block)
            if not 1 - tolerance <= sums.min() <= sums.max() <= 1 + tolerance:
                sums_are_off = True
        return loss(outcomes[rows], block)

    mean = _mean(of_rows, proba, *options)
    if sums_are_off:
        warn(
            "Some rows of y_proba do not add up to 1, so they are not probabilities of exclusive classes.", UserWarning
        )
    return mean


def _row_sums(block: Array) -> Array:
    return block[:, 0] + block[:, 1] if block.shape[1] == 2 else np.einsum("ij->i", block)  # sum is slow on short rows.


def _of_true_class(columns: Array, block: Array) -> Array:
    """What each row gave to its own class."""
    if block.ndim == 1:
        return np.abs(~columns.astype(bool, copy=False) - block)  # p or 1 - p, with no branch to mispredict.
    return block.take(np.arange(0, block.size, block.shape[1]) + columns)


def _products(chances: Array, eps: float) -> Array:
    """Logarithms would take half the time, and that of a product is the sum of its factors'."""
    factors = np.ones((_FACTORS, -(-len(chances) // _FACTORS)))
    np.clip(chances, eps, 1 - eps, out=factors.ravel()[: len(chances)])
    return factors.prod(axis=0)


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
        Probabilities of the greater of two classes, or of each class in ascending order. They are kept their
        dtype's epsilon away from 0 and 1, so the loss is finite.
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

    Examples
    --------
    >>> import fastroc
    >>> round(fastroc.log_loss([0, 1], [0.5, 0.5]), 4)
    0.6931
    """
    if isinstance(y_pred, str) == (y_proba is None):
        raise ValueError("Pass the probabilities once, as y_proba or as y_pred.")
    y, proba, weights = _gate(y_true, y_pred if y_proba is None else y_proba, sample_weight, "y_proba")
    eps = epsilon_of(proba.dtype)

    def loss(outcomes: Array, block: Array) -> Array:
        if outcomes.ndim == 2:
            columns = block if block.ndim == 2 else np.column_stack([1 - block, block])
            return _row_sums(outcomes * log_losses(columns, eps))
        chances = _of_true_class(outcomes, block)
        return log_losses(chances, eps) if weights is not None else log_losses(_products(chances, eps), 0)

    return _mean_loss(loss, _outcomes(y, proba, labels), proba, weights, normalize)


def _brier_positives(y: Array, pos_label: Label | None) -> Array:
    with calling(y_score="y_proba"):
        classes = check_two_classes(y, find_classes(y))
    if pos_label is None and not is_text(y) and classes.tolist() not in ([0], [-1]):
        pos_label = classes.tolist()[-1]
    return mark_positives(y, classes, pos_label)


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
        Summed over all classes, the score lies from 0 to 2. "auto" halves it for two classes, as is usual.

    Returns
    -------
    float

    Examples
    --------
    >>> import fastroc
    >>> fastroc.brier_score_loss([0, 1], [0.5, 1.0])
    0.125
    """
    check_choice(scale_by_half, (True, False, "auto"), "scale_by_half")
    y, proba, weights = _gate(y_true, y_proba, sample_weight, "y_proba")
    if y.ndim == 2:
        check_shapes(y, proba, "y_proba")
    pos_label, classes = as_label(pos_label, "pos_label"), 2 if proba.ndim == 1 else proba.shape[1]

    def loss(outcomes: Array, block: Array) -> Array:
        if block.ndim == 1:
            return 2 * squared_misses(_of_true_class(outcomes, block))
        others = ~outcomes if outcomes.ndim == 2 else outcomes[:, None] != np.arange(classes)
        return _row_sums(squared_misses(np.abs(others - block)))

    outcomes = _brier_positives(y, pos_label) if proba.ndim == 1 else _outcomes(y, proba, labels)
    halved = classes == 2 if scale_by_half == "auto" else scale_by_half
    return _mean_loss(loss, outcomes, proba, weights) / (2 if halved else 1)


def top_k_accuracy_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    k: int = 2,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
) -> float:
    """Compute the share of rows whose true class is among the `k` that score highest. A tie goes to the later column.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        Class labels.
    y_score : array-like of shape (n,) or (n, classes)
        A column for each of three or more classes, ascending. For two, the scores of the greater, which comes first
        above 0.5 if they all lie from 0 to 1, and otherwise above 0.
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
    >>> fastroc.top_k_accuracy_score([0, 2], [[0.3, 0.5, 0.2], [0.3, 0.5, 0.2]], labels=[0, 1, 2])
    0.5
    """
    k = check_count(k, 1, "k")
    y, scores, weights = _gate(y_true, y_score, sample_weight, "y_score")
    if y.ndim == 2:
        raise ValueError("y_true is a multilabel matrix, but this metric takes one label for each row.")
    if scores.shape[1:] == (2,):
        raise ValueError("y_score has 2 columns. For two classes pass y_score.argmax(axis=1).")
    classes, is_sorted = _sorted_classes(labels, check_finite(scores, "y_score"))
    if not is_sorted:
        raise ValueError("labels must be ascending. Sort them, and the columns of y_score with them.")
    columns, width = _true_columns(y, scores, classes), 2 if scores.ndim == 1 else scores.shape[1]
    if k >= width:
        warn(f"k is {k} and there are {width} classes, so every model scores 1.")
    middle = 0.5 if scores.ndim == 1 and 0 <= scores.min() <= scores.max() <= 1 else 0

    def hits(rows: slice) -> Array:
        block, own_columns = scores[rows], columns[rows]
        if block.ndim == 1:
            return ((block > middle) == own_columns) | (k > 1)
        own = _of_true_class(own_columns, block)[:, None]
        ahead = (block > own) | ((block == own) & (np.arange(width) > own_columns[:, None]))
        return np.einsum("ij->i", ahead, dtype=np.int32) < k

    return _mean(hits, scores, weights, normalize)
