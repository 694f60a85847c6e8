"""The report's figures, in the shape that `--json` prints."""

import argparse
import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import OperatingPoint, ThresholdCounts, delong_test, grouped_roc_auc, roc_auc_ci, threshold_counts
from .predictions import Predictions

Report = dict[str, Any]
Drawings = dict[str, tuple[ThresholdCounts, OperatingPoint | None]]

_LOOKS_REVERSED = 0.4


def evaluate(rows: Predictions, options: argparse.Namespace, show: Callable[[str], None]) -> tuple[Report, Drawings]:
    notes, models, drawings = [], [], {}
    if rows.weights is not None:
        left_out = "AUC intervals and paired tests are" if len(rows.scores) > 1 else "The AUC interval is"
        notes.append(f"{left_out} left out: DeLong's method does not apply to weighted rows (--weight).")
    elif rows.groups is not None:
        notes.append("Intervals and tests treat the rows of a group as one cluster (--group).")
    for name, scores in rows.scores.items():
        show(f"Evaluating {name}")
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            counts = threshold_counts(rows.positive, scores, rows.weights)
            if not (counts.positives and counts.negatives):
                raise ValueError("--weight is zero for every row of one class. Both classes are needed.")
            point, rule = _choose(counts, options)
            models.append(_model(name, rows, counts) | {"operating_point": _operating_point(point)})
        notes += dict.fromkeys(f"{name}: {warning.message}" for warning in caught)
        if point is None:
            notes.append(f"{name}: no threshold meets the limits, so its confusion matrix is left out.")
        if counts.roc_auc() < _LOOKS_REVERSED:
            notes.append(f"{name}: AUC is well below 0.5. Are the scores reversed, or is --pos-label the wrong class?")
        if options.plot:
            drawings[name] = counts, point
    summary = {
        "rows": len(rows.positive),
        "positives": np.count_nonzero(rows.positive),
        "prevalence": counts.prevalence,
    }
    settings = {"pos_label": rows.class_names[1], "weighted": rows.weights is not None, "threshold_rule": rule}
    return summary | settings | {"models": models, "notes": notes}, drawings


def _choose(counts: ThresholdCounts, options: argparse.Namespace) -> tuple[OperatingPoint | None, str]:
    if options.threshold is not None:
        return counts.at(options.threshold), "as given"
    floors = {rate: floor for rate in ("precision", "recall") if (floor := getattr(options, f"min_{rate}")) is not None}
    objective = "f1" if len(floors) != 1 else "recall" if "precision" in floors else "precision"
    point = counts.best(objective, min_precision=options.min_precision, min_recall=options.min_recall)
    limits = " and ".join(f"{rate} >= {floor:g}" for rate, floor in floors.items())
    return point, f"best {objective.replace('f1', 'F1')}" + f" with {limits}" * bool(floors)


def _model(name: str, rows: Predictions, counts: ThresholdCounts) -> Report:
    model: Report = {"name": name, "roc_auc": counts.roc_auc(), "roc_auc_ci": None}
    model |= {"average_precision": counts.average_precision(), "ks": counts.ks(), "break_even": counts.break_even()}
    model |= {"grouped_roc_auc": None, "paired_test": None}
    scores, first = rows.scores[name], next(iter(rows.scores))
    if rows.groups is not None:
        within = grouped_roc_auc(rows.positive, scores, rows.groups, sample_weight=rows.weights)
        model["grouped_roc_auc"] = {"mean": within.mean, "groups": len(within.groups), "skipped": within.n_skipped}
    if rows.weights is None:
        interval = roc_auc_ci(rows.positive, scores, cluster=rows.groups)
        model["roc_auc_ci"] = {"low": interval.low, "high": interval.high, "confidence": 0.95}
        if name != first:
            test = delong_test(rows.positive, scores, rows.scores[first], cluster=rows.groups)
            model["paired_test"] = {"against": first, **test._asdict()}
    return model


def _operating_point(point: OperatingPoint | None) -> Report | None:
    names = "threshold", "tp", "fp", "fn", "tn", "precision", "recall", "f1"
    return None if point is None else {name: getattr(point, name) for name in names}


def for_json(value: Any) -> Any:
    """Plain Python values, with null for nan and infinity, which JSON cannot spell."""
    if isinstance(value, dict):
        return {key: for_json(each) for key, each in value.items()}
    if isinstance(value, list):
        return [for_json(each) for each in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
