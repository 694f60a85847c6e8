"""Match classes to the columns of a matrix of scores."""

from __future__ import annotations

import re
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from .._types import Array, Label
from .arrays import as_column, is_sparse
from .errors import refuse_first
from .labels import (
    USUAL_PADDING,
    as_indicators,
    check_discrete,
    describe,
    encode,
    is_text,
    positions_in,
)
from .values import as_threshold

# A label such as "10" or "LABEL_10".
_NUMBERED_TEXT = re.compile(r"([^0-9]*)([0-9]+)(\.0)?")


def dense_indicators(targets: object) -> Array:
    """Convert a dense or sparse `y_true` of indicators to a dense matrix of booleans."""
    indicators = as_indicators(targets, "y_true")
    if is_sparse(indicators):
        return indicators.toarray()
    return indicators


def as_classes(labels: ArrayLike, columns: int | None = None) -> Array:
    """Validate the `labels` option: distinct classes, and as many as `columns` if that is given."""
    classes = check_discrete(as_column(labels, "labels"), "labels")
    if len(set(classes.tolist())) != len(classes):
        raise ValueError(
            f"labels is {describe(classes)}, which repeats a class. Name each one once."
        )
    if columns is not None and len(classes) != columns:
        raise ValueError(
            f"labels names {len(classes)} classes but y_score has {columns} columns. "
            "They must match."
        )
    return classes


def column_of_each_row(
    labels: Array, classes: Array | None, n_columns: int, *, numbered: bool
) -> tuple[Array, Array]:
    """Return the class of each column, and the column of each row's label.

    If `classes` is None, they are the sorted labels. If too few of those occur to fill the columns
    and `numbered` is true, the labels are taken for column numbers.
    """
    column_numbers = np.arange(n_columns)

    # In the usual batch the labels are column numbers already, and need no look-up.
    if labels.dtype.kind in "iu":
        may_be_numbers = numbered if classes is None else np.array_equal(classes, column_numbers)
        if may_be_numbers:
            columns = np.array(labels, np.int64)
            # Read as unsigned, a negative label is huge, so one pass checks both bounds.
            if columns.view(np.uint64).max() < n_columns:
                return (column_numbers if classes is None else classes), columns

    present, codes = encode(check_discrete(labels, "y_true"))
    if numbered:
        advice = "Drop stray rows, pass padding as ignore_label, or name the classes with labels."
    else:
        advice = "Drop stray rows, or name the classes with labels."

    if classes is None:
        if len(present) == n_columns:
            return present, codes
        if not (numbered and set(present.tolist()) <= set(range(n_columns))):
            raise ValueError(
                f"y_true holds {len(present)} classes, {describe(present)}, but y_score has "
                f"{n_columns} columns. Each column needs its class. {advice}"
            )
        classes = column_numbers

    columns = positions_in(classes, present)[codes]
    if (columns < 0).any():
        why = f"That is not among the classes, {describe(classes)}. {advice}"
        refuse_first(columns < 0, labels, "y_true", why)
    return classes, columns


def doubt_about_sorted_classes(classes: Array, *, numbered: bool) -> str | None:
    """Return a warning if the sorted labels may not be the classes of the columns, in order.

    This is for classes that were inferred from the labels. `numbered` is false for the drop-ins.
    """
    if is_text(classes):
        return _doubt_about_numbered_text(classes.tolist(), numbered)
    return _doubt_about_padding(classes.tolist(), numbered)


def _doubt_about_numbered_text(labels: list[str], numbered: bool) -> str | None:
    """Return a warning if the labels are numbered, and sort otherwise as text than as numbers."""
    prefixes = set()
    numbers = []
    for label in labels:
        match = _NUMBERED_TEXT.fullmatch(label)
        if match is None:
            return None
        prefixes.add(match[1])
        numbers.append(int(match[2]))
    falls = [column for column in range(1, len(labels)) if numbers[column] < numbers[column - 1]]
    if len(prefixes) > 1 or not falls:
        return None

    if numbered:
        advice = "Name the class of each column with labels."
    else:
        # A drop-in's `labels` must be sorted, and not every drop-in has the argument.
        advice = (
            "If the columns are in numeric order, convert y_true to integers. If they are in text "
            "order, confirm it with labels, here or in class_counts."
        )
    return (
        "The classes in y_true are numbered as text, so they were matched to the columns in text "
        f"order, where {labels[falls[0] - 1]!r} comes before {labels[falls[0]]!r}. {advice}"
    )


def _doubt_about_padding(labels: list[Label], numbered: bool) -> str | None:
    """Return a warning if one of the labels looks like padding.

    When one real class is absent, padding makes up the number of columns, and the labels can all
    be matched to the wrong ones.
    """
    padding = _likely_padding(labels, numbered)
    if padding is None:
        return None

    shown_columns = sorted({*range(len(labels))[:4], labels.index(padding)})
    matches = ", ".join(f"{labels[column]!r} to column {column}" for column in shown_columns)
    if len(shown_columns) < len(labels):
        matches += " and so on"
    advice = f"pass ignore_label={padding!r}"
    if not numbered:  # The drop-ins have no such argument.
        advice += " to class_counts"
    return (
        "y_true has as many distinct labels as y_score has columns, so they were matched in sorted "
        f"order: {matches}. If {padding!r} is padding, that is wrong: {advice}. If it is a class, "
        "name all the classes with labels."
    )


def _likely_padding(labels: list[Label], numbered: bool) -> Label | None:
    """Return a usual padding value, or else the only label that is not a column number."""
    column_numbers = range(len(labels))
    strays = [label for label in labels if label not in column_numbers]
    for label in strays:
        if label in USUAL_PADDING:
            return label

    if not numbered or len(strays) != 1:
        return None
    counted_from_one = list(range(1, len(labels) + 1))
    if labels in ([-1, 1], counted_from_one):
        return None
    return strays[0]


def as_thresholds(threshold: object, classes: list[Label]) -> list[ArrayLike | None]:
    """Return a threshold for each class, from one number, a sequence or a mapping from classes.

    A mapping may hold None, for a class that has no threshold.
    """
    if isinstance(threshold, Mapping):
        if set(threshold) != set(classes):
            raise ValueError(
                f"threshold has the classes {describe(list(threshold))}, "
                f"but these counts have {describe(classes)}."
            )
        thresholds = [threshold[label] for label in classes]
    else:
        checked = as_threshold(threshold)
        if np.ndim(checked) == 0:
            thresholds = [checked] * len(classes)
        else:
            thresholds = list(checked)

    if len(thresholds) != len(classes) or any(np.ndim(each) > 0 for each in thresholds):
        raise ValueError(
            f"threshold must be one number, or one for each of the {len(classes)} classes."
        )
    return thresholds
