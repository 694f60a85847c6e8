"""The report as text."""

import math
from typing import Any

from .evaluation import Report


def _rate(value: float, sign: str = "") -> str:
    if math.isnan(value):
        return "undefined"
    return f"{value:{sign}.2e}" if 0 < abs(value) < 0.0005 else f"{value:{sign}.4f}"


def _count(value: Any) -> str:
    return f"{value:,.0f}" if value % 1 == 0 or value >= 1e5 else f"{value:,.6g}"


def _interval(limits: Report | None, sign: str = "") -> str:
    if limits is None or math.isnan(limits["low"]):
        return ""
    return f"  (95% CI {_rate(limits['low'], sign)} to {_rate(limits['high'], sign)})"


def _matrix(point: Report) -> list[str]:
    tp, fn, fp, tn = (_count(point[name]) for name in ("tp", "fn", "fp", "tn"))
    rows = [("", "not flagged", "flagged"), ("negative", tn, fp), ("positive", fn, tp)]
    width = max(len(cell) for row in rows for cell in row[1:])
    return [f"    {name:<8}  {passed:>{width}}  {flagged:>{width}}" for name, passed, flagged in rows]


def _model(model: Report, rule: str) -> list[str]:
    facts = [("ROC AUC", _rate(model["roc_auc"]) + _interval(model["roc_auc_ci"]))]
    if test := model["paired_test"]:
        pvalue = f"{test['pvalue']:.3g}" if 0 < test["pvalue"] < 0.0005 else _rate(test["pvalue"])
        facts.append(
            (f"against {test['against']}", f"{_rate(test['difference'], '+')}{_interval(test, '+')}, p = {pvalue}")
        )
    if within := model["grouped_roc_auc"]:
        skipped = f"{within['skipped']:,} of {within['groups']:,} groups hold one class and are skipped"
        facts.append(("AUC within groups", f"{_rate(within['mean'])}  ({skipped})"))
    facts += [("average precision", _rate(model["average_precision"])), ("KS", _rate(model["ks"]))]
    facts.append(("break-even point", _rate(model["break_even"])))
    if point := model["operating_point"]:
        facts.append(("threshold", f"{point['threshold']!s}  ({rule})"))
        facts += [(name, _rate(point[name.lower()])) for name in ("precision", "recall", "F1")]
    return ["", model["name"], *(f"  {name:<18} {value}" for name, value in facts), *(_matrix(point) if point else [])]


def render(report: Report) -> str:
    prevalence = f"{'weighted ' * report['weighted']}prevalence {_rate(report['prevalence'])}"
    lines = [f"{report['rows']:,} rows, {report['positives']:,} positive ({report['pos_label']}), {prevalence}"]
    for model in report["models"]:
        lines += _model(model, report["threshold_rule"])
    if report["notes"]:
        lines += ["", *(f"Note: {note}" for note in report["notes"])]
    # A column's name could hold control characters, which a terminal would obey.
    return "\n".join("".join(c if c.isprintable() else repr(c)[1:-1] for c in line) for line in lines)
