"""From the files on the command line to the arrays that `evaluate` takes."""

from __future__ import annotations

import argparse
from typing import Any, NamedTuple

import numpy as np

from .._types import Array
from . import categories
from .classes import Classes, LabelColumn, Vectors, assign_classes, lists_both_cases
from .combined import TEXT, CombinedTable
from .database import READ_ERRORS, connect, describe_error
from .numbers import read_numbers
from .totals import refuse_totals_rows
from .vectors import split_vectors


class Predictions(NamedTuple):
    """The rows to evaluate. The keys of `scores`, `groups` and `slices` are column names."""

    classes: Classes
    scores: dict[str, Array]
    weights: Array | None
    groups: dict[str, Array]
    slices: dict[str, Array]
    n_dropped: int
    notes: list[str]


def read(options: argparse.Namespace) -> Predictions:
    """Read the columns that the flags name, or raise a ValueError that says what is wrong."""
    # The label comes first, since the readers look for empty rows where the first is blank.
    names = [options.label, *options.score]
    if options.weight:
        names.append(options.weight)
    names += options.group + options.by

    notes: list[str] = []
    try:
        with connect() as database:
            table = CombinedTable(database, notes)
            table.load(names, options)
            return _to_arrays(table, options)
    except READ_ERRORS as error:
        # The latest notes may hold the cause, such as a wrong guess at the encoding.
        message = describe_error(error)
        for note in notes[-2:]:
            message += f" Note: {note}"
        raise ValueError(message) from error


def _to_arrays(table: CombinedTable, options: argparse.Namespace) -> Predictions:
    """Convert the columns of the loaded table, each in the way that its flag calls for."""
    label_column = table.column(options.label)
    group_columns = [table.column(name) for name in options.group]
    slice_columns = [table.column(name) for name in options.by]
    key_columns = group_columns + slice_columns
    weight_columns = []
    if options.weight:
        weight_columns.append(table.column(options.weight))

    # Only scores can be vectors. Lists in any other column are taken for text.
    score_columns, vectors = _score_columns(table, options.score)
    for column in [label_column, *key_columns, *weight_columns]:
        if table.holds_lists(column):
            table.convert(column, TEXT)

    # Read each column as a masked array. Reading numbers rewrites their text in the table, so it
    # comes last: the same column may also be a key.
    labels = categories.read_labels(table, label_column)
    keys = {column: categories.read_keys(table, column) for column in key_columns}
    numbers = read_numbers(
        table, score_columns + weight_columns, options.decimal, options.threshold
    )
    for column in weight_columns:
        table.refuse_if(column, f"{column}::DOUBLE < 0", "but a weight cannot be negative.")

    # Find the rows that have a value in every column.
    all_columns = [(label_column, labels.codes), *numbers.items()]
    all_columns += [(column, key.codes) for column, key in keys.items()]
    complete_rows = _complete_rows(table, all_columns, options.drop_missing)

    def complete(values: Any) -> Array:
        return np.asarray(values)[complete_rows]

    for column, key in keys.items():
        categories.note_similar_keys(table, column, key.values)
        if column in group_columns:
            categories.refuse_unknown_groups(table, column, key.values, complete(key.codes))

    # Take those rows from each column. A group's value is never shown, so its code will do.
    scores = {table.names[column]: complete(numbers[column]) for column in score_columns}
    weights = None
    if weight_columns:
        weights = complete(numbers[weight_columns[0]])
    groups = {table.names[column]: complete(keys[column].codes) for column in group_columns}
    slices = {}
    for column in slice_columns:
        slice_keys = categories.as_slice_keys(keys[column].values)
        slices[table.names[column]] = slice_keys[complete(keys[column].codes)]

    # Match the labels with the scores. Of a vector, this may keep only one entry.
    true_labels = LabelColumn(
        table.names[label_column], labels.values, complete(labels.codes), lists_both_cases(options)
    )
    classes, scores = assign_classes(true_labels, scores, vectors, options, table.notes)
    if options.pos_label is not None:
        named_classes = [options.pos_label, *(options.classes or [])]
        first_scores = np.ma.asarray(numbers[score_columns[0]])
        refuse_totals_rows(table, true_labels, labels.codes, first_scores, named_classes)
    if options.from_logits and not (classes.one_per_column or vectors):
        raise ValueError(
            "--from-logits needs a score for each class. Leave it out for a single column of "
            "logits, which ranks the rows as its probabilities would."
        )

    n_dropped = table.n_rows - len(classes.labels)
    return Predictions(classes, scores, weights, groups, slices, n_dropped, table.notes)


def _score_columns(table: CombinedTable, names: list[str]) -> tuple[list[str], Vectors]:
    """Return the columns of scores, with one for each entry of a vector, and the vectors' names."""
    named_columns = [table.column(name) for name in names]
    score_columns = []
    vectors = {}
    for column in named_columns:
        entry_columns = split_vectors(table, column)
        if entry_columns:
            score_columns += entry_columns
            vectors[table.names[column]] = [table.names[entry] for entry in entry_columns]
        else:
            score_columns.append(column)
    return score_columns, vectors


def _complete_rows(
    table: CombinedTable, columns: list[tuple[str, Any]], drop_missing: bool
) -> Array | slice:
    """Return an index for the rows in which none of the columns' arrays is masked.

    Raise if there are no such rows, or if there are others and `drop_missing` is False.
    """
    if table.n_rows == 0:
        raise ValueError("There are no data rows.")

    masks = [(column, values.mask) for column, values in columns if np.ma.is_masked(values)]
    if not masks:
        # Indexing with a slice copies nothing.
        return slice(None)

    if not drop_missing:
        row, column = min((int(mask.argmax()), column) for column, mask in masks)
        raise ValueError(
            f"Column {table.names[column]!r} has no value in {table.describe_row(row)}. Fill it "
            "in, remove the row if it is a note or a totals row, or pass --drop-missing."
        )

    is_complete = ~np.any([mask for _, mask in masks], axis=0)
    if not is_complete.any():
        raise ValueError("There are no data rows with all their values.")
    return is_complete
