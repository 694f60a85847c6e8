"""What the labels ask for: two classes, one against the rest, or a class for each column of scores."""

import argparse
import itertools
import re
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from .._types import Array
from .header import fold

MOST_CLASSES = 10_000


class Classes(NamedTuple):
    """Each row's place among the `names`: the negative and the positive class, or the class of each column."""

    labels: Array
    names: list[str]
    are_columns: bool


def _meaning(label: str) -> Decimal | str:
    """What a label stands for, so that 1, 1.0 and TRUE are one class, and so are Yes and yes."""
    label = {"true": "1", "false": "0"}.get(fold(label), fold(label))
    return Decimal(label.replace(",", ".")) if re.fullmatch(r"[+-]?\d+([.,]\d*)?(e[+-]?\d{1,3})?", label) else label


def classify(
    column: str, spellings: list[str], codes: Array, scores: list[str], options: argparse.Namespace, notes: list[str]
) -> Classes:
    """`codes` are each row's place among the `spellings` of the labels."""
    if len(spellings) > MOST_CLASSES:
        raise ValueError(f"Column {column!r} holds {len(spellings):,} values. Are --label and --score swapped?")
    tallies = [np.bincount(part, minlength=len(spellings)) for part in np.array_split(codes, 100)]  # Within the cache.
    sizes = dict(zip(spellings, np.sum(tallies, axis=0).tolist(), strict=True))
    found = sorted(filter(sizes.get, spellings), key=lambda text: -sizes[text])
    # Two letters such as A and a are two classes, or there would be only one.
    meaning = str if len(found) == 2 and len(found[0]) == 1 and found[0].swapcase() == found[1] else _meaning
    names = {meaning(text): text for text in reversed(found)}
    shown = (f"{text[:40]!r} ({sizes[text]:,})" for text in dict.fromkeys(found[:3] + found[-3:]))
    holds = f"Column {column!r} holds {', '.join(shown)}" + f" and {len(found) - 6:,} more" * (len(found) > 6)
    if len(names) < 2:
        raise ValueError(f"{holds}: only one class. Two are needed.")
    if options.classes or (len(names) > 2 and options.pos_label is None):
        classes = options.classes or _classes_in(scores, set(names))
        places = {meaning(name): place for place, name in enumerate(classes)}
        if len(places) < len(scores) or not set(names) <= set(places):
            raise ValueError(
                f"{holds}. Look for a totals row or a stray label. For one class against the rest, pass --pos-label. "
                "For all classes, pass a --score for each, and a --class for each of those unless its name tells."
            )
        labels = np.array([places.get(meaning(text), -1) for text in spellings])[codes]
        return Classes(labels, [names.get(meaning(name), name) for name in classes], True)
    if options.pos_label is None and set(names) not in ({0, 1}, {-1, 1}):
        or_classes = " If the scores are of classes and not of models, pass a --class for each." * (len(scores) > 1)
        raise ValueError(f"{holds}. Name the positive one with --pos-label.{or_classes}")
    if (wanted := meaning((options.pos_label or "1").strip())) not in names:
        raise ValueError(f"{holds}, but --pos-label is {options.pos_label!r}.")
    if len(names) > 2:
        notes.append(f"{holds}. All but {names[wanted]!r} count as negative, so check that none is a stray label.")
    negative = "rest" if len(names) > 2 else next(name for key, name in names.items() if key != wanted)
    return Classes(np.array([meaning(text) == wanted for text in spellings])[codes], [negative, names[wanted]], False)


def _classes_in(columns: list[str], classes: set[object]) -> list[str]:
    """The columns' names without a start and an end that they share, such as `p_`, if that leaves the classes."""
    sizes = range(min(map(len, columns)))
    starts = [size for size in sizes if len({name[:size] for name in columns}) == 1]
    ends = [size for size in sizes if len({name[len(name) - size :] for name in columns}) == 1]
    for start, end in itertools.product(starts, ends) if len(columns) >= len(classes) else ():
        if classes <= set(map(_meaning, cores := [name[start : len(name) - end] for name in columns])):
            return cores
    return []
