"""The fields of a report, which the modules that show a report read.

Pickles name these classes and their fields, so none of them may be renamed or moved.
"""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .._types import Array, RateName
from .._warnings import collected_warnings
from ..counts import ThresholdCounts
from ..grouped import GroupedAuc
from ..interval import Interval
from ..points import OperatingPoint
from ..uncertainty.results import PairedTest

# The names of a model's metrics, in the order in which they are exported.
RANKING_METRICS = ("roc_auc", "gini", "average_precision", "ks", "break_even")
CONFUSION_CELLS = ("tp", "fp", "fn", "tn")
RATES_WITH_INTERVALS: tuple[RateName, ...] = ("recall", "specificity", "precision", "npv")
THRESHOLD_METRICS = ("threshold", *CONFUSION_CELLS, *RATES_WITH_INTERVALS, "f1")
PROBABILITY_METRICS = ("log_loss", "brier", "mean_score")
CALIBRATION_METRICS = ("calibration_error", "calibration_intercept", "calibration_slope")


class CalibrationSummary(NamedTuple):
    """How well scores serve as probabilities. `bins` is from `ThresholdCounts.calibration`."""

    log_loss: float
    brier: float
    mean_score: float
    bins: dict[str, Array]


class Overall(NamedTuple):
    """The metrics of many classes together. A row's predicted class is that with its top score."""

    accuracy: float
    balanced_accuracy: float
    macro_f1: float
    mcc: float
    macro_roc_auc: float
    weighted_roc_auc: float
    macro_average_precision: float
    confusion_matrix: Array


class WeakSlice(NamedTuple):
    """The numbers of a model and of a slice in which it does clearly worse than in the others."""

    model: int
    part: int
    median_of_others: float


@dataclass(frozen=True, eq=False)
class ModelReport:
    """The metrics of one model, or of one class against the rest.

    Attributes
    ----------
    name : str
        The name of the model or the class.
    roc_auc, gini, average_precision, ks, break_even : float
        The metrics that need no threshold.
    intervals : dict of Interval
        Confidence intervals for "roc_auc", "gini" and "average_precision". Without weights or
        clusters, there are also those for "recall", "specificity", "precision" and "npv" at the
        operating point.
    paired_test, average_precision_test : PairedTest or None
        This model's ROC AUC minus the first model's, and likewise for average precision. None for
        the first model, and for a class.
    grouped_roc_auc : GroupedAuc or None
        The ROC AUC within clusters, if there are any.
    operating_point : OperatingPoint or None
        The confusion matrix at the threshold, or None if no threshold meets the limits. The
        threshold is on the scale of the scores as they were passed. It is nan where each row's
        top score decides its class.
    calibration : (log_loss, brier, mean_score, bins) or None
        None unless the scores are floats from 0 to 1, and higher for the positive class.
    calibration_error, calibration_line : float, (intercept, slope)
        As from the methods of `ThresholdCounts`, or None where `calibration` is. The intercept and
        the slope are nan if no line exists, as when a threshold separates the classes. Both are
        computed when they are first used.
    lower_is_positive : bool
        Whether low scores mean the positive class.
    counts : ThresholdCounts
        The counts at each threshold. They are of the negated scores if `lower_is_positive`.

    Examples
    --------
    >>> import fastroc
    >>> (model,) = fastroc.evaluate([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1]).models
    >>> model.roc_auc, model.operating_point
    (0.75, OperatingPoint(threshold=0.3, tp=2, fp=1, fn=0, tn=1))
    """

    name: str
    roc_auc: float
    gini: float
    average_precision: float
    ks: float
    break_even: float
    intervals: dict[str, Interval]
    paired_test: PairedTest | None
    grouped_roc_auc: GroupedAuc | None
    operating_point: OperatingPoint | None
    calibration: CalibrationSummary | None = field(repr=False)
    lower_is_positive: bool
    counts: ThresholdCounts = field(repr=False)
    average_precision_test: PairedTest | None = None

    @functools.cached_property
    def calibration_error(self) -> float | None:
        if self.calibration is None:
            return None
        return self.counts.calibration_error()

    @functools.cached_property
    def calibration_line(self) -> tuple[float, float] | None:
        if self.calibration is None:
            return None
        # The report's notes already say why a line is undefined.
        with collected_warnings():
            try:
                return self.counts.calibration_line()
            except ValueError:
                return math.nan, math.nan


@dataclass(frozen=True, eq=False, repr=False)
class ReportData:
    """The fields of a `Report`, which describes them and adds the methods that show them."""

    rows: int
    positives: int | None
    prevalence: float | None
    class_names: tuple[str, ...]
    models: tuple[ModelReport, ...]
    overall: Overall | None
    is_small: bool
    weighted: bool
    confidence: float
    method: str
    threshold_rule: str
    notes: tuple[str, ...]
    by: tuple[str, ...] = ()
    slices: tuple[ReportData, ...] = ()
    key: tuple[Any, ...] = ()
    dropped: int = 0
    _weak_slices: tuple[WeakSlice, ...] = ()


def metrics_of(model: ModelReport) -> dict[str, Any]:
    """Return all of a model's metrics by name, with nan for those left out or undefined."""
    metrics = {name: getattr(model, name) for name in RANKING_METRICS}

    # The report's notes already say which rates are undefined. Where the operating point or the
    # calibration is None, `getattr` gives its default.
    with collected_warnings():
        for name in THRESHOLD_METRICS:
            metrics[name] = getattr(model.operating_point, name, math.nan)
    for name in PROBABILITY_METRICS:
        metrics[name] = getattr(model.calibration, name, math.nan)

    metrics |= dict.fromkeys(CALIBRATION_METRICS, math.nan)
    if model.calibration_line is not None:
        intercept, slope = model.calibration_line
        metrics["calibration_error"] = model.calibration_error
        metrics["calibration_intercept"] = intercept
        metrics["calibration_slope"] = slope
    return metrics


def slice_name(report: ReportData, part: ReportData) -> str:
    """Name one of a report's slices, as in "site = A, sex = F". The report itself is "all"."""
    if part is report:
        return "all"
    pairs = zip(report.by, part.key, strict=True)
    return ", ".join(f"{column} = {value}" for column, value in pairs)
