"""Drop-ins for scikit-learn's curves."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from .. import _binary, _scratch
from .._inputs.arguments import read_labels, together
from .._inputs.arrays import as_column
from .._inputs.labels import find_classes
from .._inputs.positives import mark_as_scikit_learn
from .._inputs.rows import Rule
from .._inputs.values import check_choice, check_numeric
from .._sorting import engines
from .._sorting.rows import Rows
from .._tables import curves
from .._types import Array, Label


def _find_points(
    curve: int,
    y_true: object,
    y_score: object,
    pos_label: Label | None,
    sample_weight: object,
    drop_intermediate: bool,
    rule: Rule = mark_as_scikit_learn,
) -> curves.Points:
    """Validate and count the rows, and return the points of a curve.

    `rule` marks the positive rows. The default accepts a `pos_label` that does not occur, since
    scikit-learn then gives a curve and a warning.
    """
    check_choice(drop_intermediate, (True, False), "drop_intermediate")

    def points_of(rows: Rows) -> curves.Points:
        return engines.points(rows, curve, drop_intermediate)

    return _binary.solve(points_of, y_true, y_score, sample_weight, pos_label, rule)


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
        By descending threshold. The first is infinity, which flags no row.

    See Also
    --------
    roc_auc_score : The area under it.
    roc_band : Its confidence band.
    ThresholdCounts.recall_at : Its height at one false positive rate.
    plot.roc : Draws it.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.roc_curve([1, 0, 1], [0.9, 0.6, 0.3])
    (array([0., 0., 1., 1.]), array([0. , 0.5, 0.5, 1. ]), array([inf, 0.9, 0.6, 0.3]))
    """
    points = _find_points(curves.ROC, y_true, y_score, pos_label, sample_weight, drop_intermediate)
    return curves.complete_roc(points)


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
        By ascending threshold. The last point, precision 1 at recall 0, has no threshold.
        Without positives, recall is 1 at every threshold, with a warning.

    See Also
    --------
    average_precision_score : The area under its steps.
    ThresholdCounts.best : Chooses one of its thresholds.
    plot.precision_recall : Draws it.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.precision_recall_curve([1, 0], [0.9, 0.6])
    (array([0.5, 1. , 1. ]), array([1., 1., 0.]), array([0.6, 0.9]))
    """
    points = _find_points(
        curves.PRECISION_RECALL, y_true, y_score, pos_label, sample_weight, drop_intermediate
    )
    precision, recall, thresholds = curves.complete_precision_recall(points)
    if points.positives == 0:
        # scikit-learn's convention is then a recall of 1.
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

    See Also
    --------
    ThresholdCounts.equal_error_rate : Where its two rates meet.
    plot.det : Draws it.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.det_curve([1, 0, 1], [0.9, 0.6, 0.3])
    (array([1., 1., 0.]), array([0. , 0.5, 0.5]), array([0.3, 0.6, 0.9]))
    """
    points = _find_points(
        curves.DET, y_true, y_score, pos_label, sample_weight, drop_intermediate, _mark_for_det
    )
    # Labels of 0 and 1 are counted without calling the rule, so a missing class shows only here.
    # A total of 0 can also come from zero weights, which scikit-learn accepts.
    if points.positives == 0 or points.negatives == 0:
        _check_det_classes(find_classes(read_labels(y_true, "y_true").values))
    return curves.complete_det(points)


def _mark_for_det(labels: Array, classes: Array, pos_label: Label | None) -> Array:
    """Mark the positive rows as for the other curves, and insist on two classes."""
    positive = mark_as_scikit_learn(labels, classes, pos_label)
    _check_det_classes(classes)
    return positive


def _check_det_classes(classes: Array) -> None:
    if len(classes) != 2:
        raise ValueError(
            f"A DET curve needs exactly two classes in y_true, but it holds {len(classes)}."
        )


def confusion_matrix_at_thresholds(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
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

    See Also
    --------
    threshold_counts : The same counts, with every rate and metric.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.confusion_matrix_at_thresholds([1, 0], [0.9, 0.6])
    (array([1., 0.]), array([0., 1.]), array([0., 0.]), array([1., 1.]), array([0.9, 0.6]))
    """
    table = _binary.solve(
        engines.table, y_true, y_score, sample_weight, pos_label, mark_as_scikit_learn
    )
    thresholds, tp, fp = table.columns
    tp = tp.astype(np.float64, copy=False)
    fp = fp.astype(np.float64, copy=False)
    # The lowest threshold flags every row, so the last counts are the totals.
    tn = fp[-1] - fp
    fn = tp[-1] - tp
    return tn, fp, fn, tp, thresholds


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

    See Also
    --------
    roc_auc_score : The area under the ROC curve, without making the curve.
    average_precision_score : The area to report for a precision-recall curve.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.auc([0, 0.5, 1], [0, 1, 1])
    0.75
    """
    x, y = together({"x": x, "y": y}).values()
    x = _as_coordinates(x, "x")
    y = _as_coordinates(y, "y")
    if len(x) != len(y) or len(x) < 2:
        raise ValueError(
            f"x has {len(x)} points and y has {len(y)}. They need the same number, and at least 2."
        )

    steps = np.subtract(x[1:], x[:-1], out=_scratch.empty(len(x) - 1))
    is_falling = (steps < 0).any()
    if is_falling and not (steps <= 0).all():
        raise ValueError(
            "x both rises and falls. Sort the points by x, or check whether x and y are swapped."
        )
    twice_areas = np.add(y[1:], y[:-1], out=_scratch.empty(len(x) - 1))
    twice_areas *= steps
    area = float(twice_areas.sum()) / 2
    return -area if is_falling else area


def _as_coordinates(values: ArrayLike, name: str) -> Array:
    """Return a float64 column, since differences of unsigned integers would wrap around."""
    column = check_numeric(as_column(values, name), name)
    return column.astype(np.float64, copy=False)
