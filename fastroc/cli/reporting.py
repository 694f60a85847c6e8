"""`fastroc report`: read the files, call `evaluate`, and write what it returns."""

import argparse
import json
import re
import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .. import Report, evaluate
from . import predictions

_PASSED_ON = "threshold best min_precision min_recall min_specificity floor_confidence confidence method"


def _evaluate(rows: predictions.Predictions, options: argparse.Namespace) -> Report:
    labels, names, are_columns = rows.classes
    if options.lower_is_positive if are_columns else options.from_logits:
        raise ValueError("--lower-is-positive is for two classes, and --from-logits for a column for each of many.")
    if rows.weights is not None and np.count_nonzero(np.bincount(labels, rows.weights)) < 2:
        raise ValueError("--weight is zero for every row of one class. Two classes are needed.")
    report = evaluate(
        labels,
        rows.scores,
        by=rows.slices or None,
        cluster=rows.groups or None,
        sample_weight=rows.weights,
        lower_is_positive=options.lower_is_positive,
        labels=np.arange(len(names)) if are_columns else None,
        from_logits=options.from_logits,
        class_names=names,
        **{name: getattr(options, name) for name in _PASSED_ON.split()},
    )
    return _with_flags(replace(report, dropped=rows.dropped), rows.notes)


def _with_flags(report: Report, first_notes: list[str]) -> Report:
    """Where a note advises an argument, the command's user needs the flag."""

    def as_flag(argument: re.Match[str]) -> str:
        flag, value = argument[1].replace("_", "-"), argument[2].strip('"')
        return {"True": f"--{flag}", "False": f"--no-{flag}"}.get(value, f"--{flag} {value}")

    pattern = r'\b(lower_is_positive|from_logits|method)=(True|False|"score")'
    notes = (*first_notes, *(re.sub(pattern, as_flag, note) for note in report.notes))
    return replace(report, notes=notes, slices=tuple(_with_flags(part, []) for part in report.slices))


def run(options: argparse.Namespace, show: Callable[[str], None]) -> str:
    show("Reading")
    rows = predictions.read(options)
    show("Evaluating")
    report = _evaluate(rows, options)
    if options.plot:
        from matplotlib.figure import Figure

        show("Drawing")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # One for each character that the font lacks.
            report.plot(Figure()).savefig(options.plot, dpi=110)
    if options.html:
        show("Writing the page")
        options.html.write_text(report.to_html(), "utf-8")
    return json.dumps(report.to_dict(), indent=2, allow_nan=False) if options.json else str(report)
