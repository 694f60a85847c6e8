"""Match the columns of a frame to the classes by name.

Names count only if they match in full: each class has exactly one column. Otherwise columns go by
their positions. So do columns named 0, 1, 2 and so on, which is pandas' default.
"""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from .._types import Array
from .._warnings import warn
from .labels import describe, encode, is_text
from .lazy import PLAIN_TYPES
from .objects import NUMBER_TYPES

_WHOLE_NUMBER = re.compile(r"(-?[0-9]+)(\.0)?")
_BOOLS = {"false": False, "true": True}


def column_names(value: Any) -> list[Any] | None:
    """Return the names of a pandas, polars or Arrow frame's columns, or None if it is no frame."""
    container_type = type(value)
    if container_type in PLAIN_TYPES:
        return None
    if hasattr(container_type, "itercolumns"):  # Arrow
        return list(value.column_names)
    if hasattr(container_type, "iterrows") or hasattr(container_type, "iter_columns"):
        return list(value.columns)
    return None


def classes_named(names: list[Any] | None, labels: Array, ignored: Array | None) -> Array | None:
    """Return the sorted classes that the names stand for, if every label has a column of its name.

    `labels` has a label for each row, and `ignored` marks those that do not count.
    """
    named = _as_classes(names, labels)
    if named is None:
        return None
    if ignored is not None:
        labels = labels[~ignored]
    present, _ = encode(labels.ravel())
    if not set(present.tolist()) <= set(named):
        return None

    if is_text(labels):
        return np.array(sorted(named), object)
    # The classes have the labels' type where it holds them, as they would without names.
    classes = np.array(sorted(named))
    with np.errstate(all="ignore"):
        converted = classes.astype(labels.dtype)
    return converted if np.array_equal(converted, classes) else classes


def order_of_classes(names: list[Any] | None, classes: Array) -> list[int] | None:
    """Return the column that is named after each class, or None if the names are others."""
    return _positions(_as_classes(names, classes), classes.tolist())


def order_of_names(names: list[Any] | None, wanted: list[Any] | None) -> list[int] | None:
    """Return the column that has each wanted name, or None if the two sets of names differ."""
    if names is None or wanted is None or _are_default(names):
        return None
    return _positions(list(map(str, names)), list(map(str, wanted)))


def moves_columns(order: list[int] | None) -> bool:
    return order is not None and order != sorted(order)


def warn_if_names_disagree(y_true: object, targets: Any, y_score: object, name: str) -> None:
    """Warn if a drop-in reads a frame by position where the names of its columns say otherwise.

    `y_true` and `y_score` are as the user passed them, and `targets` is `as_targets` of `y_true`.
    """
    names = column_names(y_score)
    if names is None or len(names) < 2:
        return

    if targets.ndim == 2:
        order = order_of_names(names, column_names(y_true))
        expected = "the order of y_true's columns"
    else:
        order = _order_of_misplaced_classes(names, targets)
        expected = "the sorted order of the classes"
    if order is None or not moves_columns(order):
        return

    wanted = [names[column] for column in order]
    warn(
        f"{name} has the columns {describe(names)}, but was read by position, as scikit-learn "
        f"does. Put its columns in {expected}: {describe(wanted)}.",
        UserWarning,
    )


def _order_of_misplaced_classes(names: list[Any], labels: Array) -> list[int] | None:
    named = _as_classes(names, labels)
    if named is None or named == sorted(named):
        # The usual case, which needs no pass over the labels.
        return None
    classes = classes_named(names, labels, None)
    if classes is None:
        return None
    return order_of_classes(names, classes)


def _are_default(names: list[Any]) -> bool:
    return all(type(name) is int for name in names) and names == list(range(len(names)))


def _as_classes(names: list[Any] | None, labels: Array) -> list[Any] | None:
    """Read names as text or as numbers, whichever the labels are. Return None if they cannot be."""
    if names is None or _are_default(names):
        return None
    classes: list[Any]
    if is_text(labels):
        classes = [str(name) for name in names]
    else:
        classes = [_as_whole_number(name) for name in names]
    if None in classes or len(set(classes)) < len(classes):
        return None
    return classes


def _as_whole_number(name: object) -> int | None:
    """Return the number that a name is or spells. polars and Arrow allow only text as names."""
    if not isinstance(name, (str, *NUMBER_TYPES)):
        return None
    text = str(name).lower()
    if text in _BOOLS:
        return _BOOLS[text]
    match = _WHOLE_NUMBER.fullmatch(text)
    return int(match[1]) if match else None


def _positions(names: list[Any] | None, wanted: list[Any]) -> list[int] | None:
    """Return the position of each wanted item, if the two lists have the same items once each."""
    if names is None:
        return None
    position_of = {name: position for position, name in enumerate(names)}
    if not len(position_of) == len(names) == len(wanted) or position_of.keys() != set(wanted):
        return None
    return [position_of[name] for name in wanted]
