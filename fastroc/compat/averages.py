"""The ranking drop-ins on a matrix of scores: scikit-learn's averages over classes, pairs and samples."""

import math
from typing import Any

import numpy as np

from .. import _engines
from .._engines.rows import Rows
from .._inputs.arrays import is_matrix
from .._inputs.labels import as_label
from .._inputs.matrices import check_probabilities
from .._inputs.values import check_choice
from .._problems.columns import Columns, as_columns
from .._problems.segments import of_rows
from .._tables.areas import PRECISION_AREA, Area, roc_area
from .._types import Array
from .._warnings import warn

NO_ROC_AUC = "ROC AUC is undefined, and so nan, where only one class is present."
NO_AVERAGE_PRECISION = "Average precision is undefined where there are no positives, and counts as 0 there."


def roc_auc(
    targets: Any, scores: Array, sample_weight: Any, average: str | None, limit: float, multi_class: str, labels: Any
) -> Any:
    roc = roc_area(limit, whole=sample_weight is None or average == "samples")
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


def average_precision(targets: Any, scores: Array, sample_weight: Any, average: str | None, pos_label: Any) -> Any:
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
        warn(NO_AVERAGE_PRECISION if area is PRECISION_AREA else NO_ROC_AUC)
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
        warn(NO_ROC_AUC)
        return math.nan
    # One ordering of a column ranks its class against each of the others.
    placements = (_engines.placements(Rows(columns.positive[each], columns.scores[each])) for each in present)
    twice_wins = np.array([np.bincount(columns.codes, each, len(sizes))[present] for each in placements])
    sizes, pairs = sizes[present].astype(np.float64), ~np.eye(len(present), dtype=bool)
    areas = twice_wins / (2 * np.outer(sizes, sizes))
    return float(np.average(areas[pairs], weights=np.add.outer(sizes, sizes)[pairs] if average == "weighted" else None))
