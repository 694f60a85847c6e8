"""Drop-ins for scikit-learn's curves."""

import math
from collections.abc import Callable, Sized

import numpy as np
from numpy.typing import ArrayLike

from .. import _engines
from .._engines.rows import Rows
from .._inputs.arrays import as_column
from .._inputs.labels import as_labels, find_classes
from .._inputs.lazy import computed
from .._inputs.rows import Rule, mark_any_label
from .._inputs.values import check_choice, check_numeric
from .._problems import binary
from .._tables import curves
from .._tables.table import Stretches
from .._types import Array, Label


def _curve(
    draw: Callable[[Stretches, bool], curves.Curve],
    y_true: object,
    y_score: object,
    pos_label: Label | None,
    sample_weight: object,
    drop_intermediate: bool,
    rule: Rule = mark_any_label,  # scikit-learn draws a curve, and warns, when pos_label does not occur.
) -> curves.Curve:
    check_choice(drop_intermediate, (True, False), "drop_intermediate")

    def job(rows: Rows) -> curves.Curve:
        if drop_intermediate and draw is not curves.roc:
            return draw(_engines.table(rows).stretches(), True)
        return _engines.curve(rows, lambda table: draw(table, drop_intermediate))

    return binary.solve(job, y_true, y_score, sample_weight, pos_label, rule)


def roc_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
    drop_intermediate: bool = True,
) -> curves.Curve:
    """Compute the ROC curve.

    Parameters
    ----------
    y_true, y_score, pos_label, sample_weight
        As in `threshold_counts`.
    drop_intermediate : bool
        Leave out points midway along a straight line.

    Returns
    -------
    fpr, tpr, thresholds : ndarray
        By descending threshold. The first is infinity, which flags nobody.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.roc_curve([1, 0, 1], [0.9, 0.6, 0.3])
    (array([0., 0., 1., 1.]), array([0. , 0.5, 0.5, 1. ]), array([inf, 0.9, 0.6, 0.3]))
    """
    return _curve(curves.roc, y_true, y_score, pos_label, sample_weight, drop_intermediate)


def precision_recall_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
    drop_intermediate: bool = False,
) -> curves.Curve:
    """Compute the precision-recall curve.

    Parameters
    ----------
    y_true, y_score, pos_label, sample_weight
        As in `threshold_counts`.
    drop_intermediate : bool
        Leave out points midway along a vertical line.

    Returns
    -------
    precision, recall, thresholds : ndarray
        By ascending threshold. The last point, precision 1 at recall 0, has no threshold. Without positives,
        recall is 1 at every threshold, with a warning.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.precision_recall_curve([1, 0], [0.9, 0.6])
    (array([0.5, 1. , 1. ]), array([1., 1., 0.]), array([0.6, 0.9]))
    """
    precision, recall, thresholds = _curve(
        curves.precision_recall, y_true, y_score, pos_label, sample_weight, drop_intermediate
    )
    if math.isnan(recall[0]):
        recall[:-1] = 1
    return precision, recall, thresholds


def det_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
    drop_intermediate: bool = False,
) -> curves.Curve:
    """Compute the detection error trade-off curve. `y_true` must hold exactly two classes.

    Parameters
    ----------
    y_true, y_score, pos_label, sample_weight
        As in `threshold_counts`.
    drop_intermediate : bool
        Leave out points midway along a horizontal line.

    Returns
    -------
    fpr, fnr, thresholds : ndarray
        By ascending threshold.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.det_curve([1, 0, 1], [0.9, 0.6, 0.3])
    (array([1., 1., 0.]), array([0. , 0.5, 0.5]), array([0.3, 0.6, 0.9]))
    """
    y_true, y_score, sample_weight = computed(y_true, y_score, sample_weight)
    labels = as_labels(y_true, "y_true")

    def check_two(classes: Sized) -> None:
        if len(classes) != 2:
            raise ValueError(f"A DET curve needs exactly two classes in y_true, but it holds {len(classes)}.")

    def rule(labels: Array, classes: Array, pos_label: Label | None) -> Array:
        positive = mark_any_label(labels, classes, pos_label)
        check_two(classes)
        return positive

    def draw(table: Stretches, drop_intermediate: bool) -> curves.Curve:
        if not all(table.totals):  # Labels of 0 and 1 reach an engine with no rule, and no pass to find the classes.
            check_two(find_classes(labels))
        return curves.det(table, drop_intermediate)

    return _curve(draw, labels, y_score, pos_label, sample_weight, drop_intermediate, rule)


def confusion_matrix_at_thresholds(
    y_true: ArrayLike, y_score: ArrayLike, *, pos_label: Label | None = None, sample_weight: ArrayLike | None = None
) -> tuple[Array, Array, Array, Array, Array]:
    """Compute the binary confusion matrix at each distinct score.

    Parameters
    ----------
    y_true, y_score, pos_label, sample_weight
        As in `threshold_counts`.

    Returns
    -------
    tns, fps, fns, tps, thresholds : ndarray
        By descending threshold. The counts are float64.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.confusion_matrix_at_thresholds([1, 0], [0.9, 0.6])
    (array([1., 0.]), array([0., 1.]), array([0., 0.]), array([1., 1.]), array([0.9, 0.6]))
    """
    thresholds, tp, fp = binary.table(y_true, y_score, sample_weight, pos_label, mark_any_label)
    tp, fp = tp.astype(np.float64, copy=False), fp.astype(np.float64, copy=False)
    return fp[-1] - fp, fp, tp[-1] - tp, tp, thresholds


def auc(x: ArrayLike, y: ArrayLike) -> float:
    """Compute the area under any curve by the trapezoidal rule.

    Parameters
    ----------
    x : array-like of shape (n,)
        At least two coordinates, which never fall or never rise.
    y : array-like of shape (n,)
        The curve's height at each.

    Returns
    -------
    float
        nan if the curve holds one, as an undefined ROC curve does.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.auc([0, 0.5, 1], [0, 1, 1])
    0.75
    """
    x, y = computed(x, y)
    # In float64, since differences of unsigned integers would wrap around.
    xs, ys = (check_numeric(as_column(value, name), name).astype(np.float64) for value, name in ((x, "x"), (y, "y")))
    if len(xs) != len(ys) or len(xs) < 2:
        raise ValueError(f"x has {len(xs)} points and y has {len(ys)}. They need the same number, and at least 2.")
    steps = np.diff(xs)
    falls = (steps < 0).any()
    if falls and not (steps <= 0).all():
        raise ValueError("x both rises and falls. Sort the points by x, or check whether x and y are swapped.")
    area = float(np.trapezoid(ys, xs))
    return -area if falls else area
