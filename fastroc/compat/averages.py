"""The ranking drop-ins on a matrix of scores: scikit-learn's averages over classes, pairs and samples."""

import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from .. import _engines
from .._engines.rows import Rows
from .._inputs.arrays import TWO_COLUMNS, as_column, is_matrix
from .._inputs.classes import ClassRows, class_rows
from .._inputs.labels import as_label
from .._inputs.matrices import as_classes
from .._inputs.values import check_choice
from .._problems import columns
from .._problems.segments import of_rows, transposed
from .._tables.areas import PRECISION_AREA, Area, roc_area
from .._types import Array, Label
from .._warnings import warn

Average = Literal["macro", "micro", "weighted", "samples"]
MultiClass = Literal["raise", "ovr", "ovo"]
NO_ROC_AUC = "ROC AUC is undefined, and so nan, where only one class is present."
NO_AVERAGE_PRECISION = "Average precision is undefined where there are no positives, and counts as 0 there."


def roc_auc(
    targets: Array,
    scores: Array,
    sample_weight: ArrayLike | None,
    average: Average | None,
    limit: float,
    multi_class: MultiClass,
    labels: ArrayLike | None,
) -> float | Array:
    roc = roc_area(limit, whole=sample_weight is None or average == "samples")
    if is_matrix(targets):
        return _average(_rows(targets, scores, sample_weight), roc, average)

    _refuse_two_columns(scores)
    if multi_class == "raise":
        raise ValueError('y_score has a column for each class, so choose multi_class="ovr" or "ovo".')
    if limit != 1:
        raise ValueError("max_fpr does not apply to multiclass input. Leave it out, or use class_counts.")
    check_choice(average, ("macro", "weighted", None, "micro")[: 4 if multi_class == "ovr" else 3], "average")
    classes = None if labels is None else as_classes(labels, scores.shape[1])
    rows = _rows(targets, scores, sample_weight, classes, needs_probabilities=True)
    if rows.classes.tolist() != sorted(rows.classes.tolist()):
        raise ValueError("labels must be in sorted order, as the columns of y_score must be.")
    return _average(rows, roc, average) if multi_class == "ovr" else _one_vs_one(rows, average)


def average_precision(
    targets: Array, scores: Array, sample_weight: ArrayLike | None, average: Average | None, pos_label: Label
) -> float | Array:
    if not is_matrix(targets):
        _refuse_two_columns(scores)
    if as_label(pos_label, "pos_label") != 1:
        raise ValueError(f"pos_label is {pos_label!r}, but it applies only to binary input. Leave it out.")
    return _average(_rows(targets, scores, sample_weight), PRECISION_AREA, average)


def _refuse_two_columns(scores: Array) -> None:
    if scores.shape[1:] == (2,):
        raise ValueError(f"y_score has 2 columns, but a binary problem takes one. {TWO_COLUMNS}")


def _rows(
    targets: Array,
    scores: Array,
    sample_weight: ArrayLike | None,
    classes: Array | None = None,
    *,
    needs_probabilities: bool = False,
) -> ClassRows:
    """The gate, within scikit-learn's limits: two axes, a weight for each row, and a column for each label seen."""
    if scores.ndim > 2:
        raise ValueError(f"y_score has shape {scores.shape}, but needs two axes. For more, use class_counts.")
    weights = None if sample_weight is None else as_column(sample_weight, "sample_weight")
    return class_rows(
        targets, scores, weights, classes, from_logits=False, needs_probabilities=needs_probabilities, numbered=False
    )


def _average(rows: ClassRows, area: Area, average: Average | None) -> float | Array:
    weights = None
    if average == "samples":
        values, weights = of_rows(rows.positive, rows.scores).areas(area), rows.weights
    elif average == "micro":
        spread = None if rows.weights is None else rows.weights.repeat(len(rows.classes))
        values = np.array([_engines.area(Rows(rows.positive.ravel(), rows.scores.ravel(), spread), area)])
    else:
        values = columns.areas(rows, area)
        weights = columns.positives(rows) if average == "weighted" else None

    if (undefined := np.isnan(values)).any():
        warn(NO_AVERAGE_PRECISION if area is PRECISION_AREA else NO_ROC_AUC)
        if area is PRECISION_AREA:
            values[undefined] = 0
    if average is None:
        return values
    if weights is None:
        return float(values.mean())
    return float(np.average(values[weights > 0], weights=weights[weights > 0])) if weights.any() else 0.0


def _one_vs_one(rows: ClassRows, average: Average | None) -> float:
    if average is None:
        raise NotImplementedError('multi_class="ovo" has no value for each class. Use average="macro" or "weighted".')
    if rows.weights is not None:
        raise ValueError('multi_class="ovo" takes no sample_weight. Leave it out, or use "ovr".')
    sizes = columns.positives(rows)
    present = np.flatnonzero(sizes)
    if len(present) < 2:
        warn(NO_ROC_AUC)
        return math.nan
    by_column = transposed(rows.scores)
    # One ordering of a column ranks its class against each of the others.
    placements = (_engines.placements(Rows(rows.labels == each, by_column[each])) for each in present)
    twice_wins = np.array([np.bincount(rows.labels, each, len(sizes))[present] for each in placements])
    sizes, pairs = sizes[present].astype(np.float64), ~np.eye(len(present), dtype=bool)
    areas = twice_wins / (2 * np.outer(sizes, sizes))
    return float(np.average(areas[pairs], weights=np.add.outer(sizes, sizes)[pairs] if average == "weighted" else None))
