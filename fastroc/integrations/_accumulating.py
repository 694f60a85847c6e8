"""Counts of rows that are spread over a cluster: an accumulator for each block, and their sum."""

from __future__ import annotations

import copy
from typing import Any, NamedTuple

import numpy as np

from .._inputs.errors import original_positions
from .._inputs.labels import as_labels, find_classes
from .._inputs.names import classes_named
from .._inputs.padding import as_ignore_label, padded_labels
from .._types import Label
from .._warnings import collected_warnings, warn
from ..multiclass import class_counts
from ..streaming import Accumulator, ClassAccumulator


class Accumulated(NamedTuple):
    """An accumulator, and the warnings about its rows. Given on a worker, nobody would see them."""

    accumulator: Any
    warnings: frozenset[str]

    def compute(self) -> Any:
        """Give the warnings, and return the counts. Call it in the user's process."""
        for message in sorted(self.warnings):
            warn(message, UserWarning)
        return self.accumulator.compute()


def accumulate_block(blank: Accumulator | ClassAccumulator, *columns: Any) -> Accumulated:
    """Count one block's labels, scores and any weights with the settings of a blank accumulator."""
    # A deep copy shares nothing, not even the record of which warnings were given.
    accumulator = copy.deepcopy(blank)
    with collected_warnings() as messages:
        accumulator.update(*columns)
        counted = _counted(accumulator)
    return Accumulated(counted, frozenset(map(str, messages)))


def add(first: Accumulated, *others: Accumulated) -> Accumulated:
    """Return the counts and the warnings of all the parts together."""
    total = sum((other.accumulator for other in others), first.accumulator)
    warnings = first.warnings.union(*(other.warnings for other in others))
    return Accumulated(_counted(total), warnings)


def _counted(accumulator: Any) -> Any:
    """Make an accumulator do the work that it has put off, in this task and not in transit."""
    # A deep copy holds only the finished table.
    return copy.deepcopy(accumulator)


def distinct_labels(ignore_label: Label | None, y_true: object) -> frozenset[Label]:
    """Return the labels in one block's column of labels, apart from padding."""
    labels, ignored = padded_labels(y_true, as_ignore_label(ignore_label))
    labels = labels.ravel()
    if ignored is None:
        return frozenset(find_classes(labels).tolist())
    kept = ~ignored.ravel()
    with original_positions(labels.shape, kept):
        return frozenset(find_classes(labels[kept]).tolist())


def classes_of_columns(
    labels: frozenset[Label],
    n_columns: int,
    ignore_label: Label | None,
    column_names: list[Any] | None = None,
) -> list[Label]:
    """Return the class of each column of scores, given the labels of all blocks.

    A block may lack some classes, so it cannot decide this by itself. One row for each label is
    enough for `class_counts` to apply its rule, with its errors and warnings. If the scores are
    a frame, pass its `column_names`, which may name the classes.
    """
    if not labels:
        raise ValueError("y_true is empty or holds only padding, so there is nothing to count.")
    if column_names is not None:
        named = classes_named(column_names, as_labels(list(labels), "y_true"), None)
        if named is not None:
            return list(named.tolist())
    scores = np.zeros((len(labels), n_columns))
    return list(class_counts(list(labels), scores, ignore_label=ignore_label, from_logits=False))
