"""Each metric's value, from the counts of one class or many, in the shapes that torchmetrics gives.

Rates are NumPy's, and get their dtype later. Thresholds are tensors, which keep that of the scores.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..._tables import coarsened
from ..._tables.table import Table
from ..._types import Array
from ..._warnings import lacks_class, warn
from ...counts import ThresholdCounts
from ...multiclass.averaging import averaged
from ...points import point_at
from . import _bins, _curves
from ._curves import Points
from ._raw_scores import Counts, are_logits

Average = Literal["macro", "weighted", "micro", "none"] | None
Undefined = Literal["warn", "skip", "nan", "raise"]


class Figure(NamedTuple):
    """One of torchmetrics' metrics.

    Attributes
    ----------
    class_name, function_name : str
    shape : {"number", "point", "curve"}
        What it gives for one class. A point is a rate and its threshold.
    option : str or None
        The option of its own, which `_curves` takes after the points.
    needs_negatives : bool
    """

    class_name: str
    function_name: str
    shape: Literal["number", "point", "curve"]
    option: str | None = None
    needs_negatives: bool = True


FIGURES = {
    figure.function_name: figure
    for figure in (
        Figure("AUROC", "auroc", "number", "max_fpr"),
        Figure("AveragePrecision", "average_precision", "number", needs_negatives=False),
        Figure("EER", "eer", "number"),
        Figure("LogAUC", "logauc", "number", "fpr_range"),
        Figure("ROC", "roc", "curve"),
        Figure("PrecisionRecallCurve", "precision_recall_curve", "curve", needs_negatives=False),
        Figure(
            "RecallAtFixedPrecision", "recall_at_fixed_precision", "point", "min_precision", False
        ),
        Figure("PrecisionAtFixedRecall", "precision_at_fixed_recall", "point", "min_recall", False),
        Figure(
            "SensitivityAtSpecificity", "sensitivity_at_specificity", "point", "min_specificity"
        ),
        Figure(
            "SpecificityAtSensitivity", "specificity_at_sensitivity", "point", "min_sensitivity"
        ),
    )
}
_EXACT_AREAS = {"auroc": "roc_auc", "average_precision": "average_precision"}
_MACRO_CURVES = {
    "roc": _curves.macro_roc,
    "precision_recall_curve": _curves.macro_precision_recall_curve,
}


@dataclass(frozen=True, eq=False)
class Request:
    """A metric with its checked options. Pickles name this class and its fields.

    `needs_sigmoid` is None if the scores are to decide it. `options` has the metric's own, if any.
    """

    name: str
    options: dict[str, Any]
    average: Average
    undefined: Undefined
    thresholds: Array | None
    needs_sigmoid: bool | None

    def __call__(self, counts: Counts) -> Any:
        if self.name in _EXACT_AREAS and self.thresholds is None:
            method = _EXACT_AREAS[self.name]
            return exact_area(method, self.average, self.undefined, self.options, counts)

        needs_sigmoid = self.needs_sigmoid
        if needs_sigmoid is None:
            needs_sigmoid = are_logits(counts)
        request = replace(self, needs_sigmoid=needs_sigmoid)
        with np.errstate(divide="ignore", invalid="ignore"):
            if isinstance(counts, ThresholdCounts):
                return _of_one_class(request, counts._table)
            if self.average == "micro":
                return _of_one_class(request, counts._pooled_cells())
            return _of_classes(request, [each._table for each in counts.values()])


def exact_area(
    name: str, average: Average, undefined: Undefined, options: dict[str, float], counts: Counts
) -> float | Array:
    """Call the method `name` of the counts. Older pickles rely on the order of these arguments."""
    method = getattr(counts, name)
    if isinstance(counts, ThresholdCounts):
        return method(**options)
    if average == "none":
        average = None
    is_defined = counts.positives.all() and (name != "roc_auc" or counts.negatives.all())
    return method(average, _settled(undefined, average, is_defined), **options)


def _settled(undefined: Undefined, average: Average, are_all_defined: object) -> Any:
    """Return the choice of `ClassCounts` that stands for `undefined`, and warn if that asks to."""
    if undefined != "warn":
        return undefined
    if average not in ("macro", "weighted"):
        # No mean is taken over the classes, and any nan gets a warning of its own.
        return "nan"
    if not are_all_defined:
        warn(
            "Classes without positives or negatives are left out of the mean. "
            'undefined="skip" silences this.'
        )
    return "skip"


def _of_one_class(request: Request, table: Table) -> Any:
    figure = FIGURES[request.name]
    negatives = table.negatives if figure.needs_negatives else None
    lacks_class(figure.class_name, table.positives, negatives)
    value = _of_table(request, table)
    if figure.shape == "number":
        return value
    return *value[:-1], _as_tensor(value[-1])


def _of_classes(request: Request, tables: list[Table]) -> Any:
    figure = FIGURES[request.name]
    is_defined = np.array([_is_defined(figure, table) for table in tables])
    undefined = _settled(request.undefined, request.average, is_defined.all())
    message = f"{figure.class_name} is undefined for the classes {{}}, which lack a kind of row."
    positives = np.array([table.positives for table in tables])
    classes = list(range(len(tables)))

    def mean(values: Array) -> Any:
        average: Any = request.average
        return averaged(values, classes, positives, average, undefined, message)

    has_macro_curve = request.average == "macro" and (
        figure.shape == "curve" or request.name == "eer"
    )
    if figure.shape == "number" and not has_macro_curve:
        return mean(np.array([_of_table(request, table) for table in tables]))

    # No number is averaged from here on, but undefined classes are reported in the same way.
    can_average = not np.isnan(mean(np.where(is_defined, 0.0, np.nan))).any()
    if has_macro_curve:
        if can_average:
            tables = [table for table, is_kept in zip(tables, is_defined, strict=True) if is_kept]
        return _of_macro_curve(request, tables)

    *rates, thresholds = zip(*(_of_table(request, table) for table in tables), strict=True)
    if figure.shape == "point":
        return np.array(rates[0]), _as_tensor(np.array(thresholds))
    if request.thresholds is not None:
        return *map(np.array, rates), _as_tensor(thresholds[0])
    return *map(list, rates), [_as_tensor(each) for each in thresholds]


def _of_macro_curve(request: Request, tables: list[Table]) -> Any:
    """Return the mean of the classes' curves, or the equal error rate of that of ROC."""
    name = "roc" if request.name == "eer" else request.name
    curves = [_of_table(replace(request, name=name), table) for table in tables]
    x, y, thresholds = _MACRO_CURVES[name](curves)
    if request.name == "eer":
        return _curves.eer(Points(thresholds, y, x, positives=1, negatives=1, is_binned=True))
    return x, y, _as_tensor(thresholds)


def _is_defined(figure: Figure, table: Table) -> bool:
    return table.positives > 0 and (table.negatives > 0 or not figure.needs_negatives)


def _of_table(request: Request, table: Table) -> Any:
    """Return one class's number, point or curve, with nan and no warning for what is undefined."""
    figure = FIGURES[request.name]
    function: Callable[..., Any] = getattr(_curves, request.name)
    points = _points(request, table)
    if figure.shape == "curve":
        return function(points)

    if not _is_defined(figure, table):
        return (
            math.nan
            if figure.shape == "number"
            else (math.nan, points.thresholds.dtype.type("nan"))
        )

    def rate_of(order: Table) -> float:
        value = function(_points(request, order), **request.options)
        return value if figure.shape == "number" else value[0]

    if table.dropped_bits and request.thresholds is None:
        # This refuses a figure that `max_bytes` has put in doubt.
        coarsened.reading(figure.class_name, rate_of, table)
    if figure.shape == "number":
        return function(points, **request.options)
    rate, threshold = function(points, **request.options)
    with np.errstate(over="ignore"):
        return rate, points.thresholds.dtype.type(threshold)


def _points(request: Request, table: Table) -> Points:
    """Return a table's points, whose thresholds are probabilities if the scores are logits."""
    if request.thresholds is None:
        thresholds = table.thresholds
        if thresholds.dtype.kind != "f":
            thresholds = thresholds.astype(np.float64)
        if request.needs_sigmoid:
            thresholds = _bins.sigmoid(thresholds)
        return Points(thresholds, table.tp, table.fp, *table.totals, is_binned=False)

    thresholds = request.thresholds[::-1]
    cuts = _bins.as_logits(thresholds) if request.needs_sigmoid else thresholds.astype(np.float64)
    coarsened.check_threshold(table, cuts)
    point = point_at(table, cuts)
    return Points(thresholds, point.tp, point.fp, *table.totals, is_binned=True)


def _as_tensor(thresholds: Any) -> Tensor:
    return torch.from_numpy(np.array(thresholds))


def as_tensors(value: Any, dtype: Any, device: Any) -> Any:
    """Return a metric's value as tensors on a device. Its rates take `dtype`."""
    if isinstance(value, tuple | list):
        return type(value)(as_tensors(item, dtype, device) for item in value)
    if isinstance(value, Tensor):
        return value.to(device)
    return torch.as_tensor(value, dtype=dtype, device=device)
