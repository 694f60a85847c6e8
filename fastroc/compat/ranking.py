"""Drop-ins for scikit-learn's ROC AUC and average precision.

One column of scores is handled here. A matrix of scores goes on to `averages`, which is imported
only then.
"""

from __future__ import annotations

import math
from typing import Any, get_args

from numpy.typing import ArrayLike

from .. import _binary, compat
from .._inputs.arguments import Arguments, read_arguments
from .._inputs.arrays import is_matrix
from .._inputs.labels import rows_equal
from .._inputs.positives import check_pos_label, check_two_classes
from .._inputs.values import as_max_fpr, check_choice
from .._sorting import engines
from .._sorting.rows import Rows
from .._tables.areas import PRECISION_AREA, roc_area
from .._types import Array, Label
from .._warnings import warn
from .area_terms import NO_AVERAGE_PRECISION, NO_ROC_AUC, AreaAverage, MultiClass

_AVERAGES = get_args(AreaAverage)
_MULTI_CLASS_SCHEMES = get_args(MultiClass)


def _read_unless_one_column(
    y_true: object, y_score: Any, sample_weight: object
) -> Arguments | None:
    """Read the arguments, or return None for a column of scores that may need no conversion."""
    if _binary.may_be_plain(y_score) and not is_matrix(y_score):
        return None
    return read_arguments(y_true, {"y_score": y_score}, sample_weight)


def _mark_greater_label(labels: Array, classes: Array, _pos_label: Label | None) -> Array:
    """Mark the positive rows for `roc_auc_score`: those with the greater of two labels."""
    check_two_classes(labels, classes)
    return rows_equal(labels, classes[-1])


def _mark_named_label(labels: Array, classes: Array, pos_label: Label | None) -> Array:
    """Mark the positive rows for `average_precision_score`: of two labels, `pos_label`."""
    check_two_classes(labels, classes)
    check_pos_label(pos_label, classes.tolist())
    return rows_equal(labels, pos_label)


def roc_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: AreaAverage = "macro",
    sample_weight: ArrayLike | None = None,
    max_fpr: float | None = None,
    multi_class: MultiClass = "raise",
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
        Multiclass input needs a choice. "ovr" sets each class against the rest, and "ovo" compares
        every pair of classes (Hand and Till 2001).
    labels : array-like of shape (classes,), optional
        The sorted classes of multiclass input, if some do not occur in `y_true`.

    Returns
    -------
    float or ndarray
        nan, with a warning, where only one class is present.

    See Also
    --------
    roc_auc_ci : The AUC with a confidence interval.
    threshold_counts : Many metrics from one sort.
    class_counts : The same for several classes, and for logits.
    grouped_roc_auc : The AUC within each group.

    References
    ----------
    - Hand and Till (2001). A simple generalisation of the area under the ROC curve for multiple
      class classification problems. Machine Learning 45, 171-186.
    - McClish (1989). Analyzing a portion of the ROC curve. Medical Decision Making 9, 190-195.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.roc_auc_score([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1])
    0.75
    """
    check_choice(average, _AVERAGES, "average")
    check_choice(multi_class, _MULTI_CLASS_SCHEMES, "multi_class")
    max_fpr = as_max_fpr(max_fpr)
    arguments = _read_unless_one_column(y_true, y_score, sample_weight)
    if arguments is not None and is_matrix(arguments.scores[0].values):
        return compat.averages.roc_auc(arguments, average, max_fpr, multi_class, labels)

    def area_of(rows: Rows) -> float:
        return engines.area(rows, roc_area(max_fpr, is_unweighted=sample_weight is None))

    result = _binary.solve(
        area_of, y_true, y_score, sample_weight, None, _mark_greater_label, arguments=arguments
    )
    if math.isnan(result):
        warn(NO_ROC_AUC)
    return result


def average_precision_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: AreaAverage = "macro",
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
        A class without positives counts as 0, with a warning. `class_counts` can leave such
        classes out.

    See Also
    --------
    precision_recall_curve : The curve whose steps have this area.
    ThresholdCounts.average_precision : The same, also with positives that have no score.
    compare : Its confidence interval, and tests between models.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.average_precision_score([1, 0, 0, 1], [0.9, 0.6, 0.3, 0.1])
    0.75
    """
    check_choice(average, _AVERAGES, "average")
    arguments = _read_unless_one_column(y_true, y_score, sample_weight)
    if arguments is not None and is_matrix(arguments.scores[0].values):
        return compat.averages.average_precision(arguments, average, pos_label)

    def area_of(rows: Rows) -> float:
        return engines.area(rows, PRECISION_AREA)

    result = _binary.solve(
        area_of, y_true, y_score, sample_weight, pos_label, _mark_named_label, arguments=arguments
    )
    if math.isnan(result):
        warn(NO_AVERAGE_PRECISION)
        return 0.0
    return result
