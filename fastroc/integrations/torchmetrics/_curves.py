"""The figures of one class's curve, by torchmetrics' conventions."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..._tables.areas import mcclish
from ..._tables.curves import PRECISION_RECALL, Curve, empty_columns, write_points
from ..._tables.table import ZERO_TOTALS, Table, Totals
from ..._types import Array, Count

# What torchmetrics gives as the threshold if no point of a ROC curve meets a floor.
_NO_ROC_THRESHOLD = 1e6


class Points(NamedTuple):
    """A class's counts at descending thresholds: every distinct score, or those that were given."""

    thresholds: Array
    tp: Array
    fp: Array
    positives: Count
    negatives: Count
    is_binned: bool

    @property
    def recall(self) -> Array:
        return self.tp / self.positives

    @property
    def precision(self) -> Array:
        return self.tp / (self.tp + self.fp)

    def from_origin(self) -> Points:
        """Return the points of the ROC curve. Unless it is binned, it starts by flagging nobody."""
        if self.is_binned:
            return self
        # torchmetrics gives that point the threshold 1, which suits only probabilities.
        highest = math.inf if self.thresholds[:1].sum() > 1 else 1
        return self._replace(
            thresholds=np.concatenate([[highest], self.thresholds], dtype=self.thresholds.dtype),
            tp=np.concatenate([[0], self.tp]),
            fp=np.concatenate([[0], self.fp]),
        )


def roc(points: Points) -> Curve:
    points = points.from_origin()
    return points.fp / points.negatives, points.recall, points.thresholds


def precision_recall_curve(points: Points) -> Curve:
    table = Table(points.thresholds, points.tp, points.fp)
    totals = Totals(points.positives, points.negatives)
    columns = empty_columns(PRECISION_RECALL, len(table.tp), table.thresholds.dtype)
    write_points(PRECISION_RECALL, table, None, ZERO_TOTALS, totals, columns, start=0)

    # The spare last point is where nothing is flagged. It has no threshold.
    precision, recall, thresholds = columns
    precision[-1] = 1
    recall[-1] = 0
    return precision, recall, thresholds[:-1]


def macro_roc(curves: list[Curve]) -> Curve:
    """Return the classes' mean recall at every false positive rate of any of them."""
    fprs, recalls, thresholds = zip(*curves, strict=True)
    fpr = np.sort(np.concatenate(fprs))
    total = np.zeros(len(fpr))
    for own_fpr, own_recall in zip(fprs, recalls, strict=True):
        total += np.interp(fpr, own_fpr, own_recall)
    return fpr, total / len(curves), np.sort(np.concatenate(thresholds))[::-1]


def macro_precision_recall_curve(curves: list[Curve]) -> Curve:
    """Return, at every precision of any class, the mean of the best recalls that reach it."""
    precisions, recalls, thresholds = zip(*curves, strict=True)
    precision = np.sort(np.concatenate(precisions))
    total = np.zeros(len(precision))
    for own_precision, own_recall in zip(precisions, recalls, strict=True):
        # Recall falls along the curve, so the first point that reaches a precision is the best.
        best_so_far = np.fmax.accumulate(np.nan_to_num(own_precision))
        total += own_recall.take(best_so_far.searchsorted(precision), mode="clip")
    return precision, total / len(curves), np.sort(np.concatenate(thresholds))


def auroc(points: Points, max_fpr: float) -> float:
    """Return the area under the points, on McClish's scale if it is partial."""
    fpr, recall = _between(points, -math.inf, max_fpr)
    return mcclish(float(np.trapezoid(recall, fpr)) / max_fpr, max_fpr)


def average_precision(points: Points) -> float:
    gains = np.diff(points.recall, prepend=0)
    return float(np.nansum(gains * points.precision))


def eer(points: Points) -> float:
    """Return the mean of the two error rates, at the point where they are nearest."""
    fpr, recall, _ = roc(points)
    nearest = np.abs(fpr - (1 - recall)).argmin()
    return float(fpr[nearest] + 1 - recall[nearest]) / 2


def logauc(points: Points, fpr_range: tuple[float, float]) -> float:
    """Return the mean recall over a range of the logarithm of the false positive rate."""
    low, high = fpr_range
    fpr, recall = _between(points, low, high)
    return float(np.trapezoid(recall, np.log(fpr))) / math.log(high / low)


def _between(points: Points, low: float, high: float) -> tuple[Array, Array]:
    """Return the part of the ROC curve that lies in a range of the false positive rate."""
    fpr, recall, _ = roc(points)
    ends = np.clip([low, high], fpr[0], fpr[-1])
    first, last = np.interp(ends, fpr, recall)
    inside = slice(*fpr.searchsorted(ends, "right"))
    return np.r_[ends[0], fpr[inside], ends[1]], np.r_[first, recall[inside], last]


def recall_at_fixed_precision(points: Points, min_precision: float) -> tuple[float, float]:
    return _best_if_above_zero(points.recall, points.precision >= min_precision, points)


def precision_at_fixed_recall(points: Points, min_recall: float) -> tuple[float, float]:
    # Of equal precisions, the one with the most recall is best.
    precision = np.where(points.recall >= min_recall, points.precision, 0)
    is_best = precision == np.nanmax(precision, initial=0)
    is_best &= points.tp == points.tp.max(where=is_best, initial=0)
    return _best_if_above_zero(precision, is_best, points)


def sensitivity_at_specificity(points: Points, min_specificity: float) -> tuple[float, float]:
    points = points.from_origin()
    return _best(points.recall, _specificity(points) >= min_specificity, points)


def specificity_at_sensitivity(points: Points, min_sensitivity: float) -> tuple[float, float]:
    points = points.from_origin()
    return _best(_specificity(points), points.recall >= min_sensitivity, points)


def _specificity(points: Points) -> Array:
    return (points.negatives - points.fp) / points.negatives


def _best(values: Array, is_allowed: Array, points: Points) -> tuple[float, float]:
    """Return the greatest allowed value, and the highest threshold that has it."""
    if not is_allowed.any():
        return 0.0, _NO_ROC_THRESHOLD
    best = np.where(is_allowed, values, -1).argmax()
    return values[best], points.thresholds[best]


def _best_if_above_zero(values: Array, is_allowed: Array, points: Points) -> tuple[float, float]:
    value, threshold = _best(values, is_allowed, points)
    if value == 0:
        return 0.0, math.nan
    return value, threshold
