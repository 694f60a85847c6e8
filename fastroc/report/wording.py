"""A report's numbers as words and cells, which the text and the HTML only arrange."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

from .data import figures, slice_name

if TYPE_CHECKING:
    from .results import ModelReport, Report

_MOST_CLASSES_IN_MATRIX = 30
_WORDS = {"roc_auc": "ROC AUC", "gini": "Gini", "ks": "KS", "break_even": "break-even point", "npv": "NPV", "f1": "F1"}
_WORDS |= {"brier": "Brier score", "mcc": "MCC", "macro_f1": "macro F1"}


class Cell(NamedTuple):
    """A value, and what is said beside it, such as its interval."""

    value: str
    aside: str = ""


class Grid(NamedTuple):
    """A table whose first row and first column are headings."""

    title: str
    rows: list[list[Cell]]


def word(name: str) -> str:
    return _WORDS.get(name) or name.replace("roc_auc", "ROC AUC").replace("_", " ")


def _rate(value: float, sign: str = "") -> str:
    if math.isnan(value):
        return "undefined"
    return f"{value:{sign}.2e}" if 0 < abs(value) < 0.0005 else f"{value:{sign}.4f}"


def _count(value: Any) -> Cell:
    return Cell(f"{value:,.0f}" if value % 1 == 0 or value >= 1e5 else f"{value:,.6g}")


def _estimate(value: float, limits: Any, level: str = "", sign: str = "") -> Cell:
    known = limits and not math.isnan(limits.low)
    return Cell(_rate(value, sign), f"{level}{_rate(limits.low, sign)} to {_rate(limits.high, sign)}" if known else "")


def level(report: "Report") -> str:
    return f"{report.confidence * 100:g}% CI"


def headline(report: "Report") -> str:
    rows = f"{report.rows:,} rows" + f" ({report.dropped:,} dropped)" * bool(report.dropped)
    if report.prevalence is None:
        return f"{rows}, {len(report.class_names):,} classes"
    prevalence = f"{'weighted ' * report.weighted}prevalence {_rate(report.prevalence)}"
    return f"{rows}, {report.positives:,} positive ({report.class_names[1]}), {prevalence}"


def facts(report: "Report", model: "ModelReport") -> dict[str, Cell]:
    """All that is known of one model, in the order in which it is shown."""
    numbers, prefix = figures(model), f"{level(report)} "

    def cells(*names: str) -> dict[str, Cell]:
        return {word(name): _estimate(numbers[name], model.intervals.get(name), prefix) for name in names}

    found = cells("roc_auc")
    if test := model.paired_test:
        pvalue = f"{test.pvalue:.3g}" if 0 < test.pvalue < 0.0005 else _rate(test.pvalue)
        difference, limits = _estimate(test.difference, test, prefix, "+")
        found[f"against {report.models[0].name}"] = Cell(difference, f"{limits}, " * bool(limits) + f"p = {pvalue}")
    if within := model.grouped_roc_auc:
        skipped = f"{within.n_skipped:,} of {len(within.groups):,} groups hold one class and are skipped"
        found["AUC within groups"] = Cell(_rate(within.mean), skipped)
    found |= cells("gini", "average_precision", "ks", "break_even")
    if model.calibration:
        found |= cells("log_loss", "brier", "mean_score")
    if model.operating_point:
        direction = "flags scores at or below it; " * model.lower_is_positive
        found["threshold"] = Cell(str(numbers["threshold"]), direction + report.threshold_rule)
        found |= cells("precision", "recall", "specificity", "npv", "f1")
    return found


def matrix(model: "ModelReport") -> Grid | None:
    if not (point := model.operating_point):
        return None
    rows = [
        [Cell("negative"), _count(point.tn), _count(point.fp)],
        [Cell("positive"), _count(point.fn), _count(point.tp)],
    ]
    return Grid(model.name, [[Cell(""), Cell("not flagged"), Cell("flagged")], *rows])


def _name(report: "Report", part: "Report") -> Cell:
    return Cell(slice_name(report, part), "small" * part.is_small)


def _brief(title: str, headings: list[str], rows: list[tuple[list[Cell], "ModelReport"]], names: list[str]) -> Grid:
    """A row for each of several models, with only the main figures."""
    lines = [[*map(Cell, headings), *(Cell(word(name)) for name in names)]]
    for start, model in rows:
        numbers = figures(model)
        cells = {name: _estimate(numbers[name], model.intervals.get(name)) for name in names}
        cells["threshold"] = Cell(str(numbers["threshold"]))
        lines.append(start + [cells[name] for name in names])
    return Grid(title, lines)


def _overall(report: "Report") -> Grid:
    rows = [[Cell(""), Cell("rows")]]
    for part in (report, *report.slices):
        numbers = part.overall._asdict() if part.overall else {}
        del numbers["confusion_matrix"]
        rows.append([_name(report, part), _count(part.rows), *(Cell(_rate(each)) for each in numbers.values())])
    rows[0] += (Cell(word(name)) for name in numbers)
    return Grid("All classes", rows if report.slices else [list(column) for column in zip(*rows, strict=True)])


def _each_class(report: "Report") -> Grid:
    has_thresholds = not all(math.isnan(figures(model)["threshold"]) for model in report.models)
    names = ["roc_auc", "average_precision", *["threshold"] * has_thresholds, "recall", "precision", "f1"]
    rows = [([Cell(model.name), _count(model.counts.positives)], model) for model in report.models]
    title = f"Each class against the rest, by {report.threshold_rule}, with {level(report)}"
    return _brief(title, ["", "weight" if report.weighted else "rows"], rows, names)


def _each_slice(report: "Report", place: int) -> Grid:
    model, parts = report.models[place], report.slices
    rows = [([_name(report, part), _count(part.rows), _count(part.positives)], part.models[place]) for part in parts]
    names = ["roc_auc", "average_precision", *(["recall", "specificity"] if model.operating_point else [])]
    return _brief(f"{model.name} in each slice, with {level(report)}", ["", "rows", "positives"], rows, names)


def grids(report: "Report") -> list[Grid]:
    """The tables that follow the models: one of slices for each, or those of a report for many classes."""
    if not report.overall:
        return [_each_slice(report, place) for place in range(len(report.models)) if report.slices]
    found, labels = [_overall(report), _each_class(report)], list(map(Cell, report.class_names))
    if len(labels) <= _MOST_CLASSES_IN_MATRIX:
        rows = [[label, *map(_count, row)] for label, row in zip(labels, report.overall.confusion_matrix, strict=True)]
        found.append(Grid("True class down, and the class with the top score across", [[Cell(""), *labels], *rows]))
    return found
