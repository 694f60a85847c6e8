"""Deciding which class is positive, or which class each column of scores is for."""

from __future__ import annotations

import argparse
import re
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from .._inputs.arguments import read_arguments
from .._inputs.classes import ClassOptions, class_rows
from .._inputs.lookalikes import USUAL_PADDING, likely_padding
from .._inputs.names import without_shared_ends
from .._types import Array
from .names import normalize_name, simplify

MAX_LABELS = 10_000

_NUMBER = re.compile(r"[+-]?\d+([.,]\d*)?(e[+-]?\d{1,3})?")

# Initials that mean the same in either case, as in yes and no, or male and female.
_PAIRS_OF_INITIALS = ({"y", "n"}, {"t", "f"}, {"p", "n"}, {"m", "f"})

# What identifies a class, however its label is spelled: a number, or normalized text.
ClassKey = Decimal | str

# For each column of vectors, the names of its entries: {"p": ["p[0]", "p[1]"]}.
Vectors = dict[str, list[str]]


class Classes(NamedTuple):
    """The true class of each row, in the form that `evaluate` takes.

    If there is `one_per_column`, `names` has the class of each score column, and `labels` has each
    row's index among them. Otherwise `names` has the negative and the positive class, and `labels`
    says whether each row is positive.
    """

    labels: Array
    names: list[str]
    one_per_column: bool


class LabelColumn:
    """The column of labels, with spellings of the same class recognized as one.

    Parameters
    ----------
    name
        The column's name, for messages.
    spellings, codes
        Its distinct values, and each row's index among them.
    keeps_case
        Whether each spelling is a class of its own, unless it is a number.

    Attributes
    ----------
    row_counts
        The number of rows of each spelling that has any, with the most common first.
    class_names
        The most common spelling of each class that has rows, by its key.
    """

    def __init__(self, name: str, spellings: list[str], codes: Array, keeps_case: bool) -> None:
        if len(spellings) > MAX_LABELS:
            raise ValueError(
                f"Column {name!r} holds {len(spellings):,} values. Are --label and --score swapped?"
            )
        self.name = name
        self.spellings = spellings
        self.codes = codes
        self.row_counts = _count_rows(spellings, codes)
        self.keeps_case = keeps_case or _are_one_letter_in_both_cases(list(self.row_counts))

        self.class_names: dict[ClassKey, str] = {}
        for spelling in self.row_counts:
            self.class_names.setdefault(self.key(spelling), spelling)

    def key(self, label: str) -> ClassKey:
        """Return what identifies the label's class in this column."""
        key = _class_key(label)
        if self.keeps_case and isinstance(key, str):
            return label
        return key

    def describe(self) -> str:
        """Return the start of a message, which lists the most and the least common labels."""
        spellings = list(self.row_counts)
        shown = spellings
        if len(spellings) > 6:
            shown = spellings[:3] + spellings[-3:]
        listed = ", ".join(f"{label[:40]!r} ({self.row_counts[label]:,})" for label in shown)
        if len(shown) < len(spellings):
            listed += f" and {len(spellings) - len(shown):,} more"
        return f"Column {self.name!r} holds {listed}"


def _count_rows(spellings: list[str], codes: Array) -> dict[str, int]:
    """Return the number of rows of each spelling that has any, with the most common first."""
    # bincount first widens its input to int64. In small parts, that copy stays in the CPU's cache.
    counts = np.zeros(len(spellings), dtype=np.int64)
    for part in np.array_split(codes, 100):
        counts += np.bincount(part, minlength=len(spellings))
    most_common_first = np.argsort(-counts, kind="stable")
    return {spellings[code]: int(counts[code]) for code in most_common_first if counts[code]}


def _are_one_letter_in_both_cases(spellings: list[str]) -> bool:
    """Return whether the only labels are such as A and a, which must then be two classes."""
    if len(spellings) != 2:
        return False
    first, second = spellings
    return len(first) == 1 and first.swapcase() == second


def _class_key(label: str) -> ClassKey:
    """Return a key under which 1, 1.0 and TRUE are equal, and so are Yes and yes."""
    label = normalize_name(label)
    if label == "true":
        return Decimal(1)
    if label == "false":
        return Decimal(0)
    if _NUMBER.fullmatch(label):
        return Decimal(label.replace(",", "."))
    return simplify(label)


def lists_both_cases(options: argparse.Namespace) -> bool:
    """Return whether the flags name two classes that would otherwise be one, such as a and A."""
    names = options.classes or []
    if not names and options.pos_label is None:
        # With --pos-label the columns are models, and their names say nothing of the classes.
        names = options.score
    return len({simplify(name) for name in names}) < len(set(names))


def assign_classes(
    labels: LabelColumn,
    scores: dict[str, Array],
    vectors: Vectors,
    options: argparse.Namespace,
    notes: list[str],
) -> tuple[Classes, dict[str, Array]]:
    """Work out from the labels and the flags whether the score columns are models or classes.

    `scores` has each entry of a vector in place of the vector. Return the classes, and the scores
    that are to be evaluated.
    """
    _refuse_letters_in_both_cases(labels, options.pos_label)
    if len(labels.class_names) < 2:
        raise ValueError(f"{labels.describe()}: only one class. Two are needed.")
    if options.pos_label is not None:
        _refuse_padding(labels, options.pos_label, options.classes or [])
    if not vectors:
        return _classes_for_plain_columns(labels, list(scores), options, notes), scores

    if options.pos_label is not None:
        classes = _one_class_against_the_rest(labels, options.pos_label, notes)
        return classes, _without_negative_entries(labels, scores, vectors, options)

    name, entry_names = next(iter(vectors.items()))
    if len(options.score) > 1:
        raise ValueError(
            f"Column {name!r} holds a score for each class. Pass it as the only --score, or name "
            "a class with --pos-label to compare the models on that class."
        )
    entry_classes = _classes_of_entries(labels, name, len(entry_names), options.classes)
    return _one_class_per_column(labels, entry_classes), scores


def _refuse_letters_in_both_cases(labels: LabelColumn, pos_label: str | None) -> None:
    """Raise if letters or genotypes such as Aa and AA were merged, and not only as negatives."""
    if set(labels.class_names) in _PAIRS_OF_INITIALS:
        return
    for spelling in labels.row_counts:
        key = labels.key(spelling)
        if pos_label is not None and key != labels.key(pos_label):
            continue
        name = labels.class_names[key]
        is_one_letter = spelling.isalpha() and len(set(spelling.lower())) == 1
        if is_one_letter and spelling != name:
            raise ValueError(
                f"Column {labels.name!r} holds {name!r} and {spelling!r}. If they are one class, "
                "write them alike. If they are two, name each with --class."
            )


def _refuse_padding(labels: LabelColumn, pos_label: str, given_classes: list[str]) -> None:
    """Raise if a label such as -100 would count as negative, unless a flag names it."""
    # Beside one class other than 1, as in a mask of 0 and 255, such a label is the other class.
    if len(labels.class_names) == 2 and labels.key(pos_label) != 1:
        return
    named = {labels.key(name) for name in [pos_label, *given_classes]}
    keys = set(labels.class_names) - named.intersection(USUAL_PADDING)
    # A class that is text lies as far from padding as 0 does.
    padding = likely_padding(sorted(0 if isinstance(key, str) else key for key in keys))
    if padding is not None:
        raise ValueError(
            f"{labels.describe()}. The label {int(padding)} usually marks padding, but would count "
            "as negative. Remove those rows, or make their labels blank and pass --drop-missing. "
            f"If it is a class, pass --class={int(padding)}."
        )


def _classes_for_plain_columns(
    labels: LabelColumn, score_names: list[str], options: argparse.Namespace, notes: list[str]
) -> Classes:
    """Return the classes where each score column holds one number in a row."""
    if options.classes and options.pos_label is not None:
        # Here --class only says that a label is a class of its own. The positive class needs that
        # only to part it from its other case.
        is_for_each_column = len(options.classes) == len(score_names) >= len(labels.class_names)
        names_the_positive = labels.key(options.pos_label) in map(labels.key, options.classes)
        if names_the_positive and (is_for_each_column or not labels.keeps_case):
            raise ValueError(
                "With --pos-label, every --score is a model of that class. Leave out the other "
                "classes' columns and any needless --class, or leave out --pos-label."
            )
    elif options.classes:
        if len(options.classes) != len(score_names):
            raise ValueError("--class must be given once for each --score.")
        _check_given_classes(labels, options.classes)
        return _one_class_per_column(labels, options.classes)

    if options.pos_label is None:
        if len(labels.class_names) > 2:
            return _one_class_per_column(labels, _classes_in_names(labels, score_names))
        _require_default_positive_class(labels, len(score_names))
    return _one_class_against_the_rest(labels, options.pos_label, notes)


def _classes_of_entries(
    labels: LabelColumn, name: str, n_entries: int, given_classes: list[str] | None
) -> list[str]:
    """Return the class of each entry of a vector: that of --class, or else the entry's position."""
    if n_entries < len(labels.class_names):
        raise ValueError(
            f"{labels.describe()}, but the vectors in {name!r} have a length of {n_entries}. They "
            "need an entry for each class. If they have one, remove the rows with a stray label."
        )
    if given_classes:
        if len(given_classes) != n_entries:
            raise ValueError(
                f"--class must be given once for each of the {n_entries} entries of {name!r}."
            )
        _check_given_classes(labels, given_classes)
        return given_classes

    # The file does not say in which order other labels are, and sorted order would be a guess.
    if not set(labels.class_names) <= set(range(n_entries)):
        raise ValueError(
            f"{labels.describe()}, which are not positions in the vectors of {name!r}, counting "
            f"from 0. Pass a --class for each of the {n_entries} entries, in their order."
        )
    if 0 not in labels.class_names:
        raise ValueError(
            f"{labels.describe()}. Label 0 never occurs, so the entries of {name!r} could be "
            "numbered from 0 or from 1. Pass a --class for each entry, in their order."
        )
    return [str(position) for position in range(n_entries)]


def _without_negative_entries(
    labels: LabelColumn, scores: dict[str, Array], vectors: Vectors, options: argparse.Namespace
) -> dict[str, Array]:
    """Return the scores, keeping of each vector only the entry for --pos-label.

    One logit means something only beside the others in its row. So the library first checks the
    whole vectors, and applies any softmax.
    """
    positive_key = labels.key(options.pos_label.strip())
    kept = dict(scores)
    for name, entry_names in vectors.items():
        entry_classes = _classes_of_entries(labels, name, len(entry_names), options.classes)
        positions = _one_class_per_column(labels, entry_classes).labels
        matrix = np.column_stack([scores[entry] for entry in entry_names])
        rows = class_rows(
            read_arguments(positions, {f"--score {name!r}": matrix}),
            ClassOptions(np.arange(len(entry_names)), from_logits=options.from_logits),
        )
        for position, entry in enumerate(entry_names):
            if labels.key(entry_classes[position]) != positive_key:
                del kept[entry]
            elif options.from_logits:
                kept[entry] = rows.scores[:, position].copy()
    return kept


def _require_default_positive_class(labels: LabelColumn, n_score_columns: int) -> None:
    """Raise unless the two classes are 0 and 1, or -1 and 1."""
    if set(labels.class_names) in ({0, 1}, {-1, 1}):
        return
    message = f"{labels.describe()}. Name the positive one with --pos-label."
    if n_score_columns > 1:
        message += " If the scores are of classes and not of models, pass a --class for each."
    raise ValueError(message)


def _one_class_against_the_rest(
    labels: LabelColumn, pos_label: str | None, notes: list[str]
) -> Classes:
    """Mark the rows whose label is `pos_label`, or 1 if that is not given, as positive."""
    positive_key = labels.key((pos_label or "1").strip())
    if positive_key not in labels.class_names:
        raise ValueError(f"{labels.describe()}, but --pos-label is {pos_label!r}.")
    positive_name = labels.class_names[positive_key]

    other_names = [name for key, name in labels.class_names.items() if key != positive_key]
    if len(other_names) == 1:
        negative_name = other_names[0]
    else:
        negative_name = "rest"
        notes.append(f"{labels.describe()}. All but {positive_name!r} count as negative.")

    is_positive = np.array([labels.key(spelling) == positive_key for spelling in labels.spellings])
    return Classes(is_positive[labels.codes], [negative_name, positive_name], one_per_column=False)


def _check_given_classes(labels: LabelColumn, given_classes: list[str]) -> None:
    """Raise unless the values of --class differ from each other, and include every label."""
    given_keys = set()
    for name in given_classes:
        if labels.key(name) in given_keys:
            raise ValueError(f"--class names {name!r} twice.")
        given_keys.add(labels.key(name))

    for key, name in labels.class_names.items():
        if key not in given_keys:
            raise ValueError(
                f"{labels.describe()}, but no --class is {name!r}. Write each class as the labels "
                "do, or remove those rows if the label is a stray one."
            )


def _one_class_per_column(labels: LabelColumn, column_classes: list[str]) -> Classes:
    """Give each row the index of the score column that is for its class."""
    column_of = {labels.key(name): index for index, name in enumerate(column_classes)}
    # A spelling has no column only if all of its rows were dropped, so the -1 is never used.
    columns = np.array([column_of.get(labels.key(spelling), -1) for spelling in labels.spellings])
    names = [labels.class_names.get(labels.key(name), name) for name in column_classes]
    return Classes(columns[labels.codes], names, one_per_column=True)


def _classes_in_names(labels: LabelColumn, score_names: list[str]) -> list[str]:
    """Return the class that each score column is named after. Raise if the names do not tell.

    They tell if every class appears once a shared prefix and suffix are taken off: `p_cat` and
    `p_dog` give `cat` and `dog`.
    """
    if len(score_names) < len(labels.class_names):
        raise ValueError(
            f"{labels.describe()}. Look for a totals row or a stray label. For one class against "
            "the rest, pass --pos-label. For all classes, pass a --score for each."
        )

    for middles in without_shared_ends(score_names):
        keys = {labels.key(middle) for middle in middles if middle}
        if len(keys) == len(middles) and set(labels.class_names) <= keys:
            return middles

    raise ValueError(
        f"{labels.describe()}, and the names of the score columns do not say which is for which "
        "class. Pass a --class for each --score, in the same order and written as the labels are. "
        "If the columns are models, remove any stray label, or pass --pos-label."
    )
