"""`fastroc report`: read the files, call `evaluate`, and write what it returns."""

from __future__ import annotations

import argparse
import json
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from .._errors import spelling
from ..report.evaluation import evaluate
from ..report.results import Report
from .predictions import Predictions, read

# The library's messages speak of arguments. The command's user needs the flags instead.
_FLAGS = {
    "scores": "--score",
    "batch": "file",
    "lower_is_positive=True": "--lower-is-positive",
    "from_logits=True": "--from-logits",
    "from_logits=False": "--no-from-logits",
    "max_flagged": "--max-flagged",
    "method": "--method",
}


def run(options: argparse.Namespace, show_step: Callable[[str], None]) -> str:
    """Make the report, write the files that were asked for, and return the text to print."""
    with spelling(_FLAGS):
        show_step("Reading")
        predictions = read(options)

        show_step("Evaluating")
        _check_flags_suit(predictions, options)
        report = _evaluate(predictions, options)

    if options.plot:
        show_step("Drawing")
        _save_figure(report, options.plot)
    if options.html:
        show_step("Writing the page")
        options.html.write_text(report.to_html(), encoding="utf-8")

    if options.json:
        return json.dumps(report.to_dict(), indent=2, allow_nan=False)
    return str(report)


def _check_flags_suit(predictions: Predictions, options: argparse.Namespace) -> None:
    """Raise for what `evaluate` would refuse too, but in terms of flags and not of arguments."""
    classes = predictions.classes
    if options.lower_is_positive and classes.one_per_column:
        raise ValueError(
            "--lower-is-positive is for two classes, but there is a score for each class. "
            "Leave it out, or evaluate one class with --pos-label."
        )
    if predictions.weights is not None:
        class_weights = np.bincount(classes.labels, predictions.weights)
        if np.count_nonzero(class_weights) < 2:
            raise ValueError("--weight is zero for every row of one class. Two classes are needed.")


def _evaluate(predictions: Predictions, options: argparse.Namespace) -> Report:
    """Call `evaluate`, and add what was found while reading the files to its report."""
    classes = predictions.classes
    # Passing `labels` tells `evaluate` that the columns are classes and not models.
    column_labels = None
    from_logits = None
    if classes.one_per_column:
        column_labels = np.arange(len(classes.names))
        from_logits = options.from_logits
    report = evaluate(
        classes.labels,
        predictions.scores,
        by=predictions.slices or None,
        cluster=predictions.groups or None,
        sample_weight=predictions.weights,
        lower_is_positive=options.lower_is_positive,
        threshold=options.threshold,
        best=options.best,
        min_precision=options.min_precision,
        min_recall=options.min_recall,
        min_specificity=options.min_specificity,
        max_flagged=options.max_flagged,
        floor_confidence=options.floor_confidence,
        confidence=options.confidence,
        method=options.method,
        labels=column_labels,
        from_logits=from_logits,
        class_names=classes.names,
    )
    notes = (*predictions.notes, *report.notes)
    return replace(report, dropped=predictions.n_dropped, notes=notes)


def _save_figure(report: Report, path: Path) -> None:
    """Draw the report's figure, without pyplot and thus without needing a display."""
    from matplotlib.figure import Figure

    # Matplotlib would warn once for each character of a name that its font lacks. The command has
    # the process to itself, so the filter can stay.
    warnings.filterwarnings("ignore", "Glyph .* missing")
    figure = report.plot(Figure())
    figure.savefig(path, dpi=110)
