"""A report as plain data: JSON, and the columns of a table."""

import math
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from .._inputs.values import check_count
from .._types import Array, RateName
from .._warnings import UndefinedMetricWarning

if TYPE_CHECKING:
    from .results import ModelReport, Report

RATES_WITH_INTERVALS: tuple[RateName, ...] = ("recall", "specificity", "precision", "npv")
_AREAS = ("roc_auc", "gini", "average_precision", "ks", "break_even")
_AT_THRESHOLD = ("threshold", "tp", "fp", "fn", "tn", *RATES_WITH_INTERVALS, "f1")
_PROBABILISTIC = ("log_loss", "brier", "mean_score")


def figures(model: "ModelReport") -> dict[str, Any]:
    """Every single number of a model by name, with nan for one that is left out or undefined."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UndefinedMetricWarning)
        owners = (model, _AREAS), (model.operating_point, _AT_THRESHOLD), (model.calibration, _PROBABILISTIC)
        return {name: getattr(owner, name) if owner else math.nan for owner, names in owners for name in names}


def slice_name(report: "Report", part: "Report") -> str:
    if part is report:
        return "all"
    return ", ".join(f"{column} = {value}" for column, value in zip(report.by, part.key, strict=True))


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(each) for each in value]
    if isinstance(value, float | np.floating):
        return float(value) if math.isfinite(value) else None  # JSON cannot spell nan or infinity.
    value = value.item() if isinstance(value, np.integer | np.bool_) else value
    return value if isinstance(value, int | None) else str(value)


def _model(model: "ModelReport", report: "Report") -> dict[str, Any]:
    def described(*names: str) -> dict[str, Any]:
        found = {}
        for name in names:
            found[name] = numbers[name]
            if name in ("roc_auc", "gini", *RATES_WITH_INTERVALS):
                limits = model.intervals.get(name)
                found[f"{name}_ci"] = limits and {
                    "low": limits.low,
                    "high": limits.high,
                    "confidence": report.confidence,
                }
        return found

    numbers, within, test = figures(model), model.grouped_roc_auc, model.paired_test
    return {
        "name": model.name,
        **described(*_AREAS),
        "lower_is_positive": model.lower_is_positive,
        "grouped_roc_auc": within and {"mean": within.mean, "groups": len(within.groups), "skipped": within.n_skipped},
        "paired_test": test and {"against": report.models[0].name, **test._asdict()},
        "operating_point": model.operating_point and described(*_AT_THRESHOLD),
        "calibration": model.calibration and model.calibration._asdict(),
    }


def _part(report: "Report") -> dict[str, Any]:
    return {
        **{name: getattr(report, name) for name in ("rows", "positives", "prevalence", "dropped", "is_small")},
        "pos_label": None if report.overall else report.class_names[1],
        **{name: getattr(report, name) for name in ("weighted", "method", "threshold_rule")},
        "overall": report.overall and report.overall._asdict(),
        "models": [_model(model, report) for model in report.models],
        "notes": report.notes,
    }


def as_dict(report: "Report") -> dict[str, Any]:
    slices = [{"key": part.key[0] if len(part.key) == 1 else part.key, **_part(part)} for part in report.slices]
    return _plain(_part(report) | ({"by": report.by, "slices": slices} if slices else {}))


def _row(report: "Report", part: "Report", model: "ModelReport") -> dict[str, tuple[Any, ...]]:
    """Each column's value, followed by the limits of its interval if the report has those."""
    numbers, test = figures(model), model.paired_test
    names = [*_AREAS, *_AT_THRESHOLD, *(_PROBABILISTIC if any(each.calibration for each in report.models) else ())]
    limits = {name: (math.nan, math.nan) for each in report.models for name in each.intervals}
    limits |= {name: (interval.low, interval.high) for name, interval in model.intervals.items()}
    positives = model.counts.positives if part.positives is None else part.positives
    row: dict[str, tuple[Any, ...]] = {
        "slice": (slice_name(report, part),),
        "class" if report.overall else "model": (model.name,),
    }
    row |= {"rows": (part.rows,), "positives": (positives,), "is_small": (part.is_small,)}
    row |= {name: (numbers[name], *limits.get(name, ())) for name in names}
    if report.models[-1].paired_test:
        row |= {"difference": test[:3] if test else (math.nan,) * 3, "pvalue": (test.pvalue if test else math.nan,)}
    return row


def _written(name: str, values: tuple[Any, ...], digits: int) -> Any:
    if name in ("slice", "model", "class", "rows", "positives", "is_small", *_AT_THRESHOLD[:5]):
        return values[0]
    if name == "pvalue" and values[0] < 0.001:
        return "<0.001"
    value, *limits = ("" if math.isnan(each) else f"{each:.{3 if name == 'pvalue' else digits}f}" for each in values)
    return f"{value} ({limits[0]} to {limits[1]})" if any(limits) else value


def as_table(report: "Report", digits: int | None) -> dict[str, Array]:
    rows = [_row(report, part, model) for part in (report, *report.slices) for model in part.models]
    if digits is not None:
        digits = check_count(digits, 0, "digits")
        return {name: np.array([_written(name, row[name], digits) for row in rows]) for name in rows[0]}
    return {
        name + suffix: np.array([row[name][place] for row in rows])
        for name, values in rows[0].items()
        for place, suffix in enumerate(("", "_low", "_high")[: len(values)])
    }
