"""Counts of rows that are spread over a cluster: an accumulator for each block, and their sum."""

from __future__ import annotations

import copy
from typing import Any

from .._inputs.arguments import read_labels
from .._inputs.classes import classes_of_columns
from .._inputs.errors import original_positions
from .._inputs.labels import find_classes
from .._inputs.padding import as_ignore_label
from .._types import Array, Label
from ..multiclass import ClassCounts
from ._ranges import check_not_empty


def accumulate_block(blank: Any, *columns: Any) -> Any:
    """Count one block's labels, scores and any weights with the settings of a blank accumulator."""
    accumulator = copy.copy(blank)
    accumulator.update(*columns)
    return _counted(accumulator)


def add(first: Any, *others: Any) -> Any:
    """Return the sum of some accumulators."""
    return _counted(sum(others, first))


def _counted(accumulator: Any) -> Any:
    """Make an accumulator do the work that it has put off, in this task and not in transit."""
    accumulator._count_all().tables()
    return accumulator


def total_counts(accumulator: Any, *, is_weighted: bool) -> Any:
    """Return the counts of all blocks. As in memory, only unweighted binary ones may be empty."""
    counts = accumulator.compute()
    if isinstance(counts, ClassCounts):
        check_not_empty(counts.positives.any() or counts.negatives.any())
    elif is_weighted:
        check_not_empty(counts.positives or counts.negatives)
    return counts


def distinct_labels(ignore_label: Label | None, y_true: object) -> frozenset[Label]:
    """Return the labels in one block's column of labels, apart from padding."""
    argument = read_labels(y_true, "y_true", ignore_label=as_ignore_label(ignore_label))
    labels = argument.values.ravel()
    if argument.ignored is None:
        return frozenset(find_classes(labels).tolist())
    kept = ~argument.ignored.ravel()
    with original_positions(labels.shape, kept):
        return frozenset(find_classes(labels[kept]).tolist())


def classes_of_all_blocks(
    labels: frozenset[Label],
    n_columns: int,
    ignore_label: Label | None,
    column_names: list[Any] | None = None,
) -> Array:
    """Return the class of each column of scores, given the labels of all blocks.

    A block may lack some classes, so it cannot decide this by itself.
    """
    check_not_empty(bool(labels))
    present = find_classes(read_labels(list(labels), "y_true").values)
    return classes_of_columns(present, n_columns, column_names, ignore_label)
