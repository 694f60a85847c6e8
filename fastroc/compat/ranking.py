"""Drop-ins for scikit-learn's ROC AUC and average precision."""

import math
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from .._inputs.arrays import as_array, is_matrix, is_tensor
from .._inputs.labels import as_targets, check_pos_label, check_two_classes, rows_equal
from .._inputs.lazy import computed
from .._inputs.values import as_max_fpr, check_choice
from .._problems import binary
from .._tables.areas import PRECISION_AREA, roc_area
from .._types import Array, Label
from .._warnings import warn
from . import averages

_Average = Literal["macro", "micro", "weighted", "samples", None]
_AVERAGES = get_args(_Average)


def _shaped(y_true: object, y_score: object, sample_weight: object) -> tuple[Any, Any, Any]:
    """The input, with scores that have a shape. Tensors that are to be counted on their device stay there."""
    if type(y_true) is type(y_score) is np.ndarray or (binary.stays_on_device(y_score) and is_tensor(y_true)):
        return y_true, y_score, sample_weight
    y_true, y_score, sample_weight = computed(y_true, y_score, sample_weight)
    scores = as_array(y_score, "y_score")
    return as_targets(y_true, "y_true") if is_matrix(scores) else y_true, scores, sample_weight


def _greater_label(labels: Array, classes: Array, _: Label | None) -> Array:
    return rows_equal(labels, check_two_classes(labels, classes)[-1])


def _named_label(labels: Array, classes: Array, pos_label: Label | None) -> Array:
    check_pos_label(pos_label, check_two_classes(labels, classes))
    return rows_equal(labels, pos_label)


def roc_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: _Average = "macro",
    sample_weight: ArrayLike | None = None,
    max_fpr: float | None = None,
    multi_class: Literal["raise", "ovr", "ovo"] = "raise",
    labels: ArrayLike | None = None,
) -> Any:
    """Compute the area under the ROC curve, for binary, multiclass or multilabel input.

    Parameters
    ----------
    y_true : array-like of shape (n,) or (n, classes)
        Labels, or a matrix of 0 and 1. Of two labels, the greater is the positive one.
    y_score : array-like of shape (n,) or (n, classes)
        Finite scores. For multiclass input, probabilities with the classes in sorted order.
    average : {"macro", "micro", "weighted", "samples", None}
        How to combine the columns. Binary input ignores it.
    sample_weight : array-like of shape (n,), optional
        Weights of zero or more.
    max_fpr : float in (0, 1], optional
        As in `ThresholdCounts.roc_auc`. Not for multiclass input.
    multi_class : {"raise", "ovr", "ovo"}
        Multiclass input needs a choice: each class against the rest, or every pair (Hand and Till 2001).
    labels : array-like of shape (classes,), optional
        The sorted classes of multiclass input, if some do not occur in `y_true`.

    Returns
    -------
    float or ndarray
        nan, with a warning, where only one class is present.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.roc_auc_score([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1])
    0.75
    """
    check_choice(average, _AVERAGES, "average")
    check_choice(multi_class, ("raise", "ovr", "ovo"), "multi_class")
    limit, (targets, scores, sample_weight) = as_max_fpr(max_fpr), _shaped(y_true, y_score, sample_weight)
    if not is_matrix(scores):
        roc = roc_area(limit, whole=sample_weight is None)
        area = binary.area(roc, targets, scores, sample_weight, None, _greater_label)
        if math.isnan(area):
            warn(averages.NO_ROC_AUC)
        return area
    return averages.roc_auc(targets, scores, sample_weight, average, limit, multi_class, labels)


def average_precision_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: _Average = "macro",
    pos_label: Label = 1,
    sample_weight: ArrayLike | None = None,
) -> Any:
    """Compute average precision, for binary, multiclass or multilabel input.

    Parameters
    ----------
    y_true : array-like of shape (n,) or (n, classes)
        Labels, or a matrix of 0 and 1.
    y_score : array-like of shape (n,) or (n, classes)
        Finite scores, with the classes in sorted order.
    average : {"macro", "micro", "weighted", "samples", None}
        How to combine the columns. Binary input ignores it.
    pos_label : int, float, bool or str
        The positive class of binary input.
    sample_weight : array-like of shape (n,), optional
        Weights of zero or more.

    Returns
    -------
    float or ndarray
        A class without positives counts as 0, with a warning. `class_counts` can leave such classes out.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.average_precision_score([1, 0, 0, 1], [0.9, 0.6, 0.3, 0.1])
    0.75
    """
    check_choice(average, _AVERAGES, "average")
    targets, scores, sample_weight = _shaped(y_true, y_score, sample_weight)
    if not is_matrix(scores):
        area = binary.area(PRECISION_AREA, targets, scores, sample_weight, pos_label, _named_label)
        if math.isnan(area):
            warn(averages.NO_AVERAGE_PRECISION)
            return 0.0
        return area
    return averages.average_precision(targets, scores, sample_weight, average, pos_label)
