"""Drop-ins for scikit-learn's ROC AUC and average precision."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _engines
from .._engines.rows import Rows
from .._inputs.arrays import as_array, is_matrix, is_tensor
from .._inputs.labels import as_label, as_targets, check_pos_label, rows_equal, two_classes
from .._inputs.matrices import check_probabilities
from .._inputs.values import as_max_fpr, check_choice
from .._problems import binary
from .._problems.columns import Columns, as_columns
from .._problems.segments import of_rows
from .._tables.areas import PRECISION_AREA, Area, roc_area
from .._types import Array
from .._warnings import warn

_AVERAGES = ("macro", "micro", "weighted", "samples", None)
_NO_ROC_AUC = "ROC AUC is undefined, and so nan, where only one class is present."
_NO_AVERAGE_PRECISION = "Average precision is undefined where there are no positives, and counts as 0 there."


def _shaped(y_true: Any, y_score: Any) -> tuple[Any, Any]:
    """The input as something that has a shape. Tensors that are to be counted on their device stay there."""
    if type(y_true) is type(y_score) is np.ndarray or (binary.stays_on_device(y_score) and is_tensor(y_true)):
        return y_true, y_score
    scores = as_array(y_score, "y_score")
    return as_targets(y_true, "y_true"), scores[:, 0] if scores.shape[1:] == (1,) else scores


def _greater_label(labels: Array, _: None) -> Array:
    return labels == two_classes(labels)[-1]


def _named_label(labels: Array, pos_label: Any) -> Array:
    check_pos_label(pos_label, two_classes(labels))
    return rows_equal(labels, pos_label)


def roc_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: str | None = "macro",
    sample_weight: ArrayLike | None = None,
    max_fpr: float | None = None,
    multi_class: str = "raise",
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
    limit, (targets, scores) = as_max_fpr(max_fpr), _shaped(y_true, y_score)
    roc = roc_area(limit, whole=sample_weight is None or (average == "samples" and is_matrix(scores)))
    if not is_matrix(scores):
        area = binary.area(roc, targets, scores, sample_weight, None, _greater_label)
        if math.isnan(area):
            warn(_NO_ROC_AUC)
        return area
    if is_matrix(targets):
        return _average(as_columns(targets, scores, sample_weight, None, numbered=False), roc, average)

    _refuse_two_columns(scores)
    if multi_class == "raise":
        raise ValueError('y_score has a column for each class, so choose multi_class="ovr" or "ovo".')
    if limit != 1:
        raise ValueError("max_fpr does not apply to multiclass input. Leave it out, or use class_counts.")
    check_choice(average, ("macro", "weighted", None, "micro")[: 4 if multi_class == "ovr" else 3], "average")
    columns = as_columns(targets, scores, sample_weight, labels, numbered=False)
    check_probabilities(columns.scores)
    if columns.classes.tolist() != sorted(columns.classes.tolist()):
        raise ValueError("labels must be in sorted order, as the columns of y_score must be.")
    return _average(columns, roc, average) if multi_class == "ovr" else _one_vs_one(columns, average)


def average_precision_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: str | None = "macro",
    pos_label: Any = 1,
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
    targets, scores = _shaped(y_true, y_score)
    if not is_matrix(scores):
        area = binary.area(PRECISION_AREA, targets, scores, sample_weight, pos_label, _named_label)
        if math.isnan(area):
            warn(_NO_AVERAGE_PRECISION)
            return 0.0
        return area
    if not is_matrix(targets):
        _refuse_two_columns(scores)
    if as_label(pos_label, "pos_label") != 1:
        raise ValueError(f"pos_label is {pos_label!r}, but it applies only to binary input. Leave it out.")
    return _average(as_columns(targets, scores, sample_weight, None, numbered=False), PRECISION_AREA, average)


def _refuse_two_columns(scores: Any) -> None:
    if tuple(scores.shape[1:]) == (2,):
        raise ValueError("y_score has 2 columns, but a binary problem takes only the positive class's: y_score[:, 1].")


def _average(columns: Columns, area: Area, average: str | None) -> Any:
    if average == "samples":
        segments, weights = of_rows(columns.positive.T, columns.scores.T), columns.weights
    else:
        segments, weights = columns.by_class(), None
    if average == "micro":
        segments = segments._replace(offsets=segments.offsets[[0, -1]])
    elif average == "weighted":
        weights = segments.sizes(only_positives=True)

    values = segments.areas(area)
    if (undefined := np.isnan(values)).any():
        warn(_NO_AVERAGE_PRECISION if area is PRECISION_AREA else _NO_ROC_AUC)
        if area is PRECISION_AREA:
            values[undefined] = 0
    if average is None:
        return values
    if weights is None:
        return float(values.mean())
    return float(np.average(values[weights > 0], weights=weights[weights > 0])) if weights.any() else 0.0


def _one_vs_one(columns: Columns, average: str | None) -> float:
    if average is None:
        raise NotImplementedError('multi_class="ovo" has no value for each class. Use average="macro" or "weighted".')
    if columns.weights is not None:
        raise ValueError('multi_class="ovo" takes no sample_weight. Leave it out, or use "ovr".')
    sizes = columns.positive.sum(axis=1)
    present = np.flatnonzero(sizes)
    if len(present) < 2:
        warn(_NO_ROC_AUC)
        return math.nan
    # One ordering of a column ranks its class against each of the others.
    placements = (_engines.placements(Rows(columns.positive[each], columns.scores[each])) for each in present)
    twice_wins = np.array([np.bincount(columns.codes, each, len(sizes))[present] for each in placements])
    sizes, pairs = sizes[present].astype(np.float64), ~np.eye(len(present), dtype=bool)
    areas = twice_wins / (2 * np.outer(sizes, sizes))
    return float(np.average(areas[pairs], weights=np.add.outer(sizes, sizes)[pairs] if average == "weighted" else None))
