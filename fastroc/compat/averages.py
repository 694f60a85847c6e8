"""ROC AUC and average precision of a matrix of scores, averaged as scikit-learn does it."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from .._inputs.arguments import Arguments
from .._inputs.arrays import TWO_COLUMNS, as_column, is_matrix
from .._inputs.classes import ClassOptions, ClassRows, class_rows
from .._inputs.labels import as_label, as_targets
from .._inputs.matrices import as_sorted_classes
from .._inputs.values import check_choice
from .._sorting import columns, engines
from .._sorting.rows import Rows
from .._sorting.segments import of_rows, transposed
from .._tables.areas import PRECISION_AREA, Area, roc_area
from .._types import Array, Label
from .._warnings import warn
from .area_terms import NO_AVERAGE_PRECISION, NO_ROC_AUC, AreaAverage, MultiClass

# The values of `average` that each `multi_class` scheme accepts.
_MULTICLASS_AVERAGES = {
    "ovr": ("macro", "weighted", None, "micro"),
    "ovo": ("macro", "weighted", None),
}


def roc_auc(
    arguments: Arguments,
    average: AreaAverage,
    max_fpr: float,
    multi_class: MultiClass,
    labels: ArrayLike | None,
) -> float | Array:
    """Compute `roc_auc_score` for a matrix of scores.

    The labels are one for each row (multiclass) or a matrix of indicators (multilabel).
    `max_fpr` is 1 for the full area.
    """
    # With average="samples", the weights apply to the mean over rows and not within a curve.
    is_unweighted = arguments.weights is None or average == "samples"
    area = roc_area(max_fpr, is_unweighted=is_unweighted)

    if is_matrix(arguments.labels.values):
        return _average_area(_validated_rows(arguments), area, average)

    scores = arguments.scores[0].values
    _refuse_two_columns(scores)
    if multi_class == "raise":
        raise ValueError(
            'y_score has a column for each class, so choose multi_class="ovr" or "ovo".'
        )
    if max_fpr != 1:
        raise ValueError(
            "max_fpr does not apply to multiclass input. Leave it out, or use class_counts."
        )
    check_choice(average, _MULTICLASS_AVERAGES[multi_class], "average")

    classes = as_sorted_classes(labels, scores.shape[1], "y_score")
    rows = _validated_rows(arguments, classes, needs_probabilities=True)
    if multi_class == "ovo":
        return _one_vs_one_auc(rows, average)
    return _average_area(rows, area, average)


def average_precision(
    arguments: Arguments, average: AreaAverage, pos_label: Label
) -> float | Array:
    """Compute `average_precision_score` for a matrix of scores."""
    if not is_matrix(arguments.labels.values):
        _refuse_two_columns(arguments.scores[0].values)
    if as_label(pos_label, "pos_label") != 1:
        raise ValueError(
            f"pos_label is {pos_label!r}, but it applies only to binary input. Leave it out."
        )
    return _average_area(_validated_rows(arguments), PRECISION_AREA, average)


def _refuse_two_columns(scores: Array) -> None:
    if scores.shape[1:] == (2,):
        raise ValueError(f"y_score has 2 columns, but a binary problem takes one. {TWO_COLUMNS}")


def _validated_rows(
    arguments: Arguments, classes: Array | None = None, *, needs_probabilities: bool = False
) -> ClassRows:
    """Validate the input in the shapes that scikit-learn takes: two axes, and a weight a row."""
    scores = arguments.scores[0].values
    if scores.ndim > 2:
        raise ValueError(
            f"y_score has shape {scores.shape}, but needs two axes. For more, use class_counts."
        )
    as_targets(arguments.labels.values, "y_true")
    if arguments.weights is not None:
        as_column(arguments.weights.values, "sample_weight")
    options = ClassOptions(
        classes, from_logits=False, is_drop_in=True, needs_probabilities=needs_probabilities
    )
    return class_rows(arguments, options)


def _average_area(rows: ClassRows, area: Area, average: AreaAverage) -> float | Array:
    """Return the mean area that `average` asks for, or each column's area if it is None."""
    # Find the areas to combine, and the weight of each in the mean.
    weights = None
    if average == "samples":
        areas = of_rows(rows.positive, rows.scores).areas(area)
        weights = rows.weights
    elif average == "micro":
        areas = np.array([_pooled_area(rows, area)])
    else:
        areas = columns.areas(rows, area)
        if average == "weighted":
            weights = columns.positives(rows)

    is_undefined = np.isnan(areas)
    if is_undefined.any():
        if area is PRECISION_AREA:
            warn(NO_AVERAGE_PRECISION)
            areas[is_undefined] = 0
        else:
            warn(NO_ROC_AUC)

    if average is None:
        return areas
    if weights is None:
        return float(areas.mean())
    if not weights.any():
        return 0.0
    # An area of weight 0 may be nan, which would spoil the mean.
    has_weight = weights > 0
    return float(np.average(areas[has_weight], weights=weights[has_weight]))


def _pooled_area(rows: ClassRows, area: Area) -> float:
    """Return the area of the one binary problem that has every cell of the matrix as a row."""
    cell_weights = None
    if rows.weights is not None:
        cell_weights = rows.weights.repeat(len(rows.classes))
    cells = Rows(rows.positive.ravel(), rows.scores.ravel(), cell_weights)
    return engines.area(cells, area)


def _one_vs_one_auc(rows: ClassRows, average: AreaAverage) -> float:
    """Return the mean AUC over all ordered pairs of the classes that occur (Hand and Till 2001)."""
    if average is None:
        raise NotImplementedError(
            'multi_class="ovo" has no value for each class. Use average="macro" or "weighted".'
        )
    if rows.weights is not None:
        raise ValueError('multi_class="ovo" takes no sample_weight. Leave it out, or use "ovr".')
    class_sizes = columns.positives(rows)
    present = np.flatnonzero(class_sizes)
    if len(present) < 2:
        warn(NO_ROC_AUC)
        return math.nan

    # One sort of a column ranks its class against every other class. The placement of a row of
    # another class is twice the number of this class's rows that outscore it, with ties as half.
    # Summed by label, the placements give twice the pairs won against each class.
    score_columns = transposed(rows.scores)
    twice_wins = np.empty((len(present), len(present)))
    for position, column in enumerate(present):
        placements = engines.placements(Rows(rows.labels == column, score_columns[column]))
        sums_by_class = np.bincount(rows.labels, weights=placements, minlength=len(class_sizes))
        twice_wins[position] = sums_by_class[present]

    sizes = class_sizes[present].astype(np.float64)
    aucs = twice_wins / (2 * np.outer(sizes, sizes))
    off_diagonal = ~np.eye(len(present), dtype=bool)
    pair_weights = None
    if average == "weighted":
        pair_weights = np.add.outer(sizes, sizes)[off_diagonal]
    return float(np.average(aucs[off_diagonal], weights=pair_weights))
