"""Match the columns of a frame to the classes by name.

Names stand for classes if every class has exactly one column. They may have a start or an end that
all of them share, as "p_low" and "p_high" do, and may differ from the classes in case and in
punctuation. Other columns go by their positions.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._errors import InputError
from .._types import Array
from .arguments import Argument, Arguments
from .arrays import is_matrix
from .labels import describe, is_text

_WHOLE_NUMBER = re.compile(r"(-?[0-9]+)(\.0)?")
_BOOLS = {"false": False, "true": True}
# How polars, DuckDB, Arrow, Spark and R start the names of columns that were given none.
_DEFAULT_STARTS = ("column_", "column", "f", "_c", "V", "X")
_PUNCTUATION = re.compile(r"[\s_.()-]")


def classes_named(names: list[Any] | None, present: Array) -> Array | None:
    """Return the class of each column, if each of the distinct labels `present` has a column."""
    # Even a name such as "f1" or "V2" counts if it is a label itself.
    if not names or (_are_default(names) and set(names).isdisjoint(map(str, present.tolist()))):
        return None
    if is_text(present):
        named = _as_text_classes(names, present.tolist())
        return None if named is None else np.array(named, object)

    numbers = _as_numbered_classes(names, present.tolist())
    if numbers is None:
        return None
    # The classes have the labels' type where it holds them, as they would without names.
    classes = np.array(numbers)
    with np.errstate(all="ignore"):
        converted = classes.astype(present.dtype)
    return converted if np.array_equal(converted, classes) else classes


def order_of_classes(argument: Argument, classes: Array) -> list[int] | None:
    """Return the column of each class, or None if the argument's columns go by position."""
    named = classes_named(argument.column_names, classes)
    if named is not None and len(named) == len(classes):
        return _moved_positions(named.tolist(), classes.tolist())
    if is_text(classes):
        _check_no_name_is_misplaced(argument, classes.tolist())
    return None


def order_of_labels(argument: Argument, labels: Argument) -> list[int] | None:
    """Return the column for each column of a frame of labels, or None to go by position."""
    if argument.column_names is None or labels.column_names is None:
        return None
    if len(argument.column_names) != len(labels.column_names):
        return None
    if _are_default(argument.column_names):
        return None

    # The labels' own names may have a shared start or end too, as "is_cat" beside "p_cat".
    label_names = [str(name) for name in labels.column_names]
    for wanted in without_shared_ends(label_names):
        named = _as_text_classes(argument.column_names, wanted)
        if named is not None and len(set(wanted)) == len(wanted):
            return _moved_positions(named, wanted)
    if not _are_default(labels.column_names):
        _check_no_name_is_misplaced(argument, label_names)
    return None


def in_order(argument: Argument, orders: dict[str, list[int]]) -> Argument:
    """Return an argument with its columns in the order that `orders` has for it, if any."""
    order = orders.get(argument.name)
    if order is None or argument.column_names is None:
        return argument
    return replace(
        argument,
        values=argument.values[:, order],
        ignored=None if argument.ignored is None else argument.ignored[:, order],
        column_names=[argument.column_names[column] for column in order],
    )


def in_order_of_labels(arguments: Arguments) -> tuple[Arguments, dict[str, list[int]]]:
    """Put any named columns in the order of the labels' own. Also returns each one's order."""
    (score,) = arguments.scores
    weights = arguments.weights
    orders = {}
    if is_matrix(arguments.labels.values):
        for argument in filter(None, [score, weights]):
            order = order_of_labels(argument, arguments.labels)
            if order is not None:
                orders[argument.name] = order
    if weights is not None:
        weights = in_order(weights, orders)
    return replace(arguments, scores=[in_order(score, orders)], weights=weights), orders


def refuse_order(argument: Argument, order: list[int] | None) -> None:
    """Refuse columns whose names put them in another order, which a drop-in cannot follow."""
    if order is None or argument.column_names is None:
        return
    wanted = [argument.column_names[column] for column in order]
    raise InputError(
        f"{argument.name} has the columns {describe(argument.column_names)}, but scikit-learn "
        "reads columns by position: in the sorted order of the classes, or in that of y_true's "
        f"columns. Put them in the order {describe(wanted)}.",
        argument.name,
    )


def _are_default(names: list[Any]) -> bool:
    """Whether the names only count the columns, as those that a library gives an array's do."""
    if all(type(name) is int for name in names):
        return names == list(range(len(names)))
    start = str(names[0])[:-1]
    if start not in _DEFAULT_STARTS:
        return False
    first = 1 if names[0] == f"{start}1" else 0
    return names == [f"{start}{first + column}" for column in range(len(names))]


def without_shared_ends(names: list[str]) -> Iterator[list[str]]:
    """Yield the names as they are, and then with more and more of a shared start and end cut."""
    start = _length_of_shared_start(names)
    end = _length_of_shared_start([name[::-1] for name in names])
    for cut_start, cut_end in itertools.product(range(start + 1), range(end + 1)):
        yield [name[cut_start : len(name) - cut_end] for name in names]


def _length_of_shared_start(names: list[str]) -> int:
    length = 0
    for characters in zip(*names, strict=False):
        if len(set(characters)) > 1:
            break
        length += 1
    return length


def _folded(name: object) -> str:
    return _PUNCTUATION.sub("_", str(name).casefold())


def _as_text_classes(names: list[Any], labels: list[str]) -> list[str] | None:
    """Return the label or other class that each name holds, or None if a label has no column."""
    texts = [str(name) for name in names]
    label_by_key = {_folded(label): label for label in labels}
    for cores in without_shared_ends(texts):
        if not set(labels) <= set(cores):
            cores = [label_by_key.get(_folded(core), core) for core in cores]
        if set(labels) <= set(cores) and len(set(cores)) == len(cores):
            return cores
    return None


def _as_numbered_classes(names: list[Any], labels: list[Any]) -> list[Any] | None:
    """Return the number that each name holds, or None if a label has no column."""
    texts = [str(name).lower() for name in names]
    for cores in without_shared_ends(texts):
        numbers = [_as_whole_number(core) for core in cores]
        are_distinct = None not in numbers and len(set(numbers)) == len(numbers)
        if are_distinct and set(labels) <= set(numbers):
            return numbers
    return None


def _as_whole_number(text: str) -> int | None:
    if text in _BOOLS:
        return _BOOLS[text]
    match = _WHOLE_NUMBER.fullmatch(text)
    return int(match[1]) if match else None


def _moved_positions(named: list[Any], wanted: list[Any]) -> list[int] | None:
    """Return the position of each wanted item among the same items, or None if none moves."""
    if named == wanted:
        return None
    position_of = {item: position for position, item in enumerate(named)}
    return [position_of[item] for item in wanted]


def _check_no_name_is_misplaced(argument: Argument, classes: Sequence[str]) -> None:
    """Refuse columns that go by position, if one would serve another class than it is named for."""
    names = argument.column_names
    if names is None or _are_default(names) or len(names) != len(classes):
        return
    # A name stands for a class if it alone has that class among its words.
    padded_names = [f"_{_folded(name)}_" for name in names]
    words = {word for name in padded_names for word in name.split("_")}
    for position, label in enumerate(classes):
        key = _folded(label)
        if not words.issuperset(key.split("_")):
            continue
        columns = [column for column, name in enumerate(padded_names) if f"_{key}_" in name]
        if len(columns) == 1 and columns[0] != position:
            raise InputError(
                f"{argument.name} has the columns {describe(names)}, which are not all named alike "
                f"after the classes {describe(classes)}. By position, {names[columns[0]]!r} would "
                f"be read for {classes[columns[0]]!r}. Name every column after its class.",
                argument.name,
            )
