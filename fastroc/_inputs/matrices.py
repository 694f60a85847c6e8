"""Match classes to the columns of a matrix of scores."""

from __future__ import annotations

import re

import numpy as np
from numpy.typing import ArrayLike

from .._errors import InputError, spelt
from .._types import Array, Label
from .arrays import as_column, is_sparse
from .errors import refuse_first
from .labels import as_indicators, check_discrete, describe, encode, is_text, positions_in
from .lookalikes import likely_padding, spelling_key

# A label such as "10", "2.5", "LABEL_10" or "10 stars".
_NUMBERED_TEXT = re.compile(r"([^0-9]*)([0-9]+(?:\.[0-9]+)?)([^0-9]*)")


def dense_indicators(targets: object) -> Array:
    """Convert a dense or sparse `y_true` of indicators to a dense matrix of booleans."""
    indicators = as_indicators(targets, "y_true")
    if is_sparse(indicators):
        return indicators.toarray()
    return indicators


def as_classes(labels: ArrayLike) -> Array:
    """Validate the `labels` option, which names distinct classes."""
    classes = check_discrete(as_column(labels, "labels"), "labels")
    if len(set(classes.tolist())) != len(classes):
        raise ValueError(
            f"labels is {describe(classes)}, which repeats a class. Name each one once."
        )
    return classes


def as_sorted_classes(labels: ArrayLike | None, n_columns: int, score_name: str) -> Array | None:
    """Validate any `labels` of a drop-in, which must be the classes of the columns, ascending."""
    if labels is None:
        return None
    classes = as_classes(labels)
    if len(classes) != n_columns:
        raise ValueError(
            f"labels names {len(classes)} classes but {score_name} has {n_columns} columns. "
            "They must match."
        )
    if classes.tolist() != sorted(classes.tolist()):
        raise ValueError(
            f"labels is {describe(classes)}, but scikit-learn takes the columns to be in sorted "
            f"order whatever labels says. Sort labels, and the columns of {score_name} with them. "
            "A single column is for the last class."
        )
    return classes


def column_of_each_row(
    labels: Array, classes: Array | None, n_columns: int, score_name: str, *, is_drop_in: bool
) -> tuple[Array, Array]:
    """Return the class of each column, and the column of each row's label.

    If `classes` is None, `classes_by_position` finds them.
    """
    column_numbers = np.arange(n_columns)

    # In the usual batch the labels are column numbers already, and need no look-up.
    if labels.dtype.kind in "iu":
        if classes is None:
            may_be_numbers = not is_drop_in
        else:
            # Comparing bytes settles the usual case, several times as quickly as NumPy does.
            are_same_bytes = (
                classes.dtype == column_numbers.dtype
                and classes.tobytes() == column_numbers.tobytes()
            )
            may_be_numbers = are_same_bytes or np.array_equal(classes, column_numbers)
        if may_be_numbers:
            columns = np.array(labels, np.int64)
            # Read as unsigned, a negative label is huge, so one pass checks both bounds.
            if columns.view(np.uint64).max() < n_columns:
                return (column_numbers if classes is None else classes), columns

    present, codes = encode(check_discrete(labels, "y_true"))
    if classes is None:
        classes = classes_by_position(present, n_columns, score_name, is_drop_in=is_drop_in)
        if classes is present:
            return classes, codes

    columns = positions_in(classes, present)[codes]
    if (columns < 0).any():
        why = f"That is not among the classes, {describe(classes)}. {_advice_on_strays(is_drop_in)}"
        refuse_first(columns < 0, labels, "y_true", why)
    return classes, columns


def classes_by_position(
    present: Array, n_columns: int, score_name: str, *, is_drop_in: bool = False
) -> Array:
    """Return the classes of unnamed columns, given the distinct labels in ascending order.

    They are those labels if there is one for each column, and otherwise the column numbers. A
    drop-in follows scikit-learn, which takes the sorted labels without question, and nothing else.
    """
    if len(present) == n_columns:
        if not is_drop_in:
            _check_sorted_labels_fit(present)
        return present
    if is_drop_in or not set(present.tolist()) <= set(range(n_columns)):
        raise InputError(
            f"y_true holds {len(present)} classes, {describe(present)}, but {score_name} has "
            f"{n_columns} columns. Each column needs its class. {_advice_on_strays(is_drop_in)}",
            "y_true",
        )
    return np.arange(n_columns)


def _advice_on_strays(is_drop_in: bool) -> str:
    if is_drop_in:
        return "Drop stray rows, or name the classes with labels."
    return "Drop stray rows, pass padding as ignore_label, or name the classes with labels."


def _check_sorted_labels_fit(present: Array) -> None:
    """Refuse labels that are as many as the columns, but may not be their classes in order."""
    labels = present.tolist()
    if is_text(present):
        doubt = _doubt_about_numbered_text(labels) or _doubt_about_spelling(labels)
    else:
        doubt = _doubt_about_padding(labels)
    if doubt:
        raise InputError(f"{doubt} Name the class of each column with {spelt('labels')}.", "y_true")


def _doubt_about_numbered_text(labels: list[str]) -> str | None:
    """Say so if the labels are numbered, and sort otherwise as text than as numbers."""
    surroundings = set()
    numbers = []
    for label in labels:
        match = _NUMBERED_TEXT.fullmatch(label)
        if match is None:
            return None
        surroundings.add((match[1], match[3]))
        numbers.append(float(match[2]))
    falls = [column for column in range(1, len(labels)) if numbers[column] < numbers[column - 1]]
    if len(surroundings) > 1 or not falls:
        return None
    return (
        f"The classes in y_true are numbered as text, where {labels[falls[0] - 1]!r} comes before "
        f"{labels[falls[0]]!r}, so the columns could be in either order."
    )


def _doubt_about_spelling(labels: list[str]) -> str | None:
    """Say so if two labels look like one class. One may have taken an absent class's place."""
    label_by_key: dict[str, str] = {}
    for label in labels:
        other = label_by_key.setdefault(spelling_key(label), label)
        # The letters "a" and "A" are classes of their own in handwriting.
        if other != label and len(label) + len(other) > 2:
            return f"y_true holds both {other!r} and {label!r}. Spell a class in one way."
    return None


def _doubt_about_padding(labels: list[Label]) -> str | None:
    """Say so if a label looks like padding, or follows a gap in the numbering.

    When one real class is absent, padding makes up the number of columns, and the labels can all
    be matched to the wrong ones.
    """
    column_numbers = range(len(labels))
    strays = [label for label in labels if label not in column_numbers]
    counted_from_one = list(range(1, len(labels) + 1))
    if not strays or labels in ([-1, 1], counted_from_one):
        return None
    stray = strays[0] if len(strays) == 1 else likely_padding(labels)
    if stray is None:
        return None
    return (
        f"y_true holds {describe(labels)}, so {stray!r} could be the class of column "
        f"{labels.index(stray)}, or padding beside a class that is absent. If it is padding, pass "
        f"{spelt('ignore_label')}={stray!r}."
    )
