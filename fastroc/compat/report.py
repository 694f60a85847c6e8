"""The drop-in for scikit-learn's table of precision, recall and F1 by class."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._inputs.arrays import as_column
from .._inputs.labels import is_text, positions_in
from .._inputs.values import check_choice, check_count
from .._types import Array, Count
from .._warnings import warn
from .confusion import LabelPairs
from .outcomes import outcomes_of, select_classes
from .predictions import pair_up, read_predictions
from .ratios import Average, ZeroDivision, check_zero_division, counts_for_average

_HEADINGS = ("precision", "recall", "f1-score", "support")


class _ReportLine(NamedTuple):
    """A line of the table, for a class or for an average."""

    name: Any
    precision: float
    recall: float
    f1: float
    support: Count


def classification_report(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    target_names: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: ZeroDivision = "warn",
) -> str | dict[Any, Any]:
    """Tabulate each class's precision, recall, F1 and support, and their averages.

    Parameters
    ----------
    y_true, y_pred, labels, sample_weight, zero_division
        As in `precision_recall_fscore_support`.
    target_names : array-like of str, optional
        Names to show in place of the classes.
    digits : int
        The decimal places in the text.
    output_dict : bool
        Return a dict of each line's unrounded figures.

    Returns
    -------
    str or dict
        The micro average appears as "accuracy" where that is the same thing.

    See Also
    --------
    evaluate : A report from scores, with intervals and slices.

    Examples
    --------
    >>> import fastroc
    >>> y_true = ["cat", "dog", "dog"]
    >>> y_pred = ["cat", "cat", "dog"]
    >>> fastroc.classification_report(y_true, y_pred, output_dict=True)["cat"]
    {'precision': 0.5, 'recall': 1.0, 'f1-score': 0.6666666666666666, 'support': 1.0}
    """
    digits = check_count(digits, 0, "digits")
    check_choice(output_dict, (True, False), "output_dict")
    check_zero_division(zero_division)
    arguments = read_predictions(y_true, y_pred, sample_weight)
    pairs = pair_up(arguments)
    true = arguments.labels.values
    predicted = arguments.scores[0].values
    wanted = None
    if labels is not None:
        wanted = as_column(labels, "labels")

    # Count the outcomes of each class, and choose the averages that go below them.
    averages: dict[str, Average]
    if isinstance(pairs, LabelPairs):
        present, outcomes = pairs.outcomes()
        outcomes = select_classes(present, outcomes, wanted)
        if wanted is None:
            classes = _in_printed_dtype(present, pairs, true, predicted)
        else:
            classes = wanted
        shows_every_class = (positions_in(classes, present) >= 0).all()
        micro_name = "accuracy" if shows_every_class else "micro avg"
        averages = {micro_name: "micro", "macro avg": "macro", "weighted avg": "weighted"}
    else:
        outcomes = outcomes_of(pairs, wanted, samplewise=False)
        classes = np.arange(true.shape[1]) if wanted is None else wanted
        averages = {
            "micro avg": "micro",
            "macro avg": "macro",
            "weighted avg": "weighted",
            "samples avg": "samples",
        }

    names = _class_names(classes, target_names, has_labels=wanted is not None)
    if isinstance(pairs, LabelPairs) and pairs.weights is not None and not output_dict:
        support = _weighted_support(pairs, pairs.weights, classes)
    else:
        support = outcomes.tp + outcomes.fn

    # Make a line for each class. If there are too few or too many names, the shorter list decides.
    counts = counts_for_average(outcomes, None, pairs.weights)
    precision, recall, f1 = counts.precision_recall_fscore(1, zero_division)
    class_lines = list(map(_ReportLine, names, precision, recall, f1, support))

    average_lines = []
    for name, average in averages.items():
        if average == "samples":
            row_outcomes = outcomes_of(pairs, wanted, samplewise=True)
            counts = counts_for_average(row_outcomes, average, pairs.weights)
        else:
            counts = counts_for_average(outcomes, average, pairs.weights)
        precision, recall, f1 = counts.precision_recall_fscore(1, zero_division)
        average_lines.append(_ReportLine(name, precision, recall, f1, support.sum()))

    if output_dict:
        return _as_dict(class_lines, average_lines)
    longest_name = max(len(str(name)) for name in [*names, *averages])
    return _as_text(class_lines, average_lines, max(longest_name, digits), digits)


def _in_printed_dtype(classes: Array, pairs: LabelPairs, true: Array, predicted: Array) -> Array:
    """Cast the classes to the dtype that scikit-learn prints them in: True, 1 or 1.0."""
    are_integers = true.dtype.kind in "iu" and predicted.dtype.kind in "iu"
    if are_integers or is_text(true):
        return classes
    if len(pairs.true_classes()) == len(classes):
        # The predictions add no class, so their dtype plays no part.
        return classes.astype(true.dtype)
    return classes.astype(np.result_type(true, predicted))


def _class_names(classes: Array, target_names: Any, *, has_labels: bool) -> list[Any]:
    """Return the names to show. Their number may be wrong only if the caller passed `labels`."""
    if target_names is None:
        return [str(label) for label in classes]
    names = list(target_names)
    if len(names) != len(classes):
        mismatch = f"target_names has {len(names)} names for {len(classes)} classes."
        if not has_labels:
            raise ValueError(f"{mismatch} List the classes that they name in labels.")
        warn(f"{mismatch} The table stops where the shorter of the two does.", UserWarning)
    return names


def _weighted_support(pairs: LabelPairs, weights: Array, classes: Array) -> Array:
    """Sum the weight of each class's true rows, with exactly scikit-learn's rounding.

    The text shows a weighted support to its last digit, so the order of the additions matters.
    """
    n_candidates = len(pairs.candidates)
    codes = np.subtract(pairs.true, pairs.low, dtype=np.int64)
    # The labels may be the caller's own array, which another thread could have changed.
    codes = codes.clip(0, n_candidates - 1)

    # The extra bin stays 0. A class that does not occur has position -1, and so picks it.
    n_bins = n_candidates + 1
    is_correct = pairs.true == pairs.predicted
    total = np.bincount(codes, weights, n_bins)
    tp = np.bincount(codes, weights * is_correct, n_bins)
    fn = total - tp
    return (tp + fn)[positions_in(pairs.candidates, classes)]


def _as_dict(class_lines: list[_ReportLine], average_lines: list[_ReportLine]) -> dict[Any, Any]:
    """Return each line's figures by heading. Accuracy is a single number."""
    report: dict[Any, Any] = {}
    for name, *figures in class_lines + average_lines:
        report[name] = dict(zip(_HEADINGS, map(float, figures), strict=True))
    micro_line = average_lines[0]
    if micro_line.name == "accuracy":
        report["accuracy"] = float(micro_line.precision)
    return report


def _as_text(
    class_lines: list[_ReportLine], average_lines: list[_ReportLine], name_width: int, digits: int
) -> str:
    """Lay the table out as scikit-learn does, character for character."""

    def format_cells(name: Any, cells: Iterable[str]) -> str:
        padded_cells = "".join(f" {cell:>9}" for cell in cells)
        return f"{name!s:>{name_width}} {padded_cells}\n"

    def format_line(line: _ReportLine, *, is_accuracy: bool = False) -> str:
        scores = [f"{score:.{digits}f}" for score in (line.precision, line.recall, line.f1)]
        if is_accuracy:
            # Its three scores are equal, and only the last is shown.
            scores[:2] = ["", ""]
        return format_cells(line.name, [*scores, str(line.support)])

    text = [format_cells("", _HEADINGS), "\n"]
    for line in class_lines:
        text.append(format_line(line))
    text.append("\n")
    for line in average_lines:
        text.append(format_line(line, is_accuracy=line.name == "accuracy"))
    return "".join(text)
