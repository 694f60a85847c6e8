"""What log loss, the Brier score and top-k accuracy share: each is a mean of a value for each row.

They need no sort. The rows are taken in blocks, and the kernel that reads a block also checks its
values.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _tuning
from .._inputs.arguments import Argument, Arguments
from .._inputs.arrays import is_matrix
from .._inputs.errors import refuse_first
from .._inputs.labels import as_targets, describe, find_classes, rows_equal
from .._inputs.matrices import as_sorted_classes, column_of_each_row
from .._inputs.names import order_of_classes, order_of_labels, refuse_order
from .._inputs.positives import check_two_classes
from .._inputs.probabilities import ROUNDED_SUM_TOLERANCE
from .._inputs.values import (
    as_weights,
    check_choice,
    check_finite,
    check_numeric,
    check_rows,
    check_shapes,
)
from .._native import kernels
from .._native.dtypes import as_int64, contiguous
from .._threads import blocks, run_tasks, threads_for
from .._types import Array

# `true_probabilities` or `squared_errors` of `kernels.row_values`.
ProbabilityKernel = Callable[[Array, Array, Array], tuple[bool, float]]


def validate_shapes(arguments: Arguments) -> tuple[Any, Array, Array | None]:
    """Check that the shapes of the arguments agree.

    Returns the targets (labels, or a matrix of indicators), the scores (a column or a matrix) and
    the weights. Only the weights have had their values checked.
    """
    (score,) = arguments.scores
    score_name = score.name
    targets = as_targets(arguments.labels.values, "y_true")
    scores = check_numeric(score.values, score_name)
    if scores.ndim > 2 or scores.shape[1:] == (0,):
        raise ValueError(
            f"{score_name} has shape {scores.shape}. Pass a value for each row, or a column for "
            "each class."
        )
    if scores.shape[1:] == (1,):
        scores = scores[:, 0]

    check_rows(targets, scores, score_name)
    if targets.ndim == 2:
        # One column of scores is enough for the indicators of two classes.
        is_binary = targets.shape[1] == 2 and scores.ndim == 1
        if not is_binary:
            check_shapes(targets, scores, score_name)
            refuse_order(score, order_of_labels(score, arguments.labels))
    return targets, scores, as_weights(arguments.weight_values, targets)


def count_classes(scores: Array) -> int:
    """Return how many classes the scores are for. A single column is for two."""
    return scores.shape[1] if is_matrix(scores) else 2


def column_numbers_among(labels: Array, n_classes: int) -> int:
    """Return how many distinct labels there are if all are column numbers, and otherwise 0.

    This spares a copy of the labels. It also gives 0 from label 32 on, where the scores are so many
    that the copy does not matter.
    """
    if labels.dtype.kind not in "biu":
        return 0

    def set_of_block(rows: slice) -> int:
        return kernels.row_values.set_of_labels(as_int64(labels[rows]))

    parts = blocks(0, len(labels), _tuning.LOSS_BLOCK_ROWS)
    label_set = 0
    for block_set in run_tasks(set_of_block, parts, threads_for(len(labels))):
        label_set |= block_set
    if label_set < 0 or label_set.bit_length() > n_classes:
        return 0
    return label_set.bit_count()


def true_columns(targets: Array, score: Argument, labels: ArrayLike | None) -> Array:
    """Return the column number of each row's class. For two classes it may be a boolean.

    `labels` is the drop-in's option. By default, the columns are those of the sorted targets.
    """
    n_classes = count_classes(score.values)
    classes = as_sorted_classes(labels, n_classes, score.name)
    classes, columns = _classes_and_columns(targets, score, classes)
    if is_matrix(score.values):
        refuse_order(score, order_of_classes(score, classes))
    return columns


def _classes_and_columns(
    labels: Array, score: Argument, classes: Array | None
) -> tuple[Array, Array]:
    """Do as `column_of_each_row` does, by quicker routes for the usual labels."""
    n_classes = count_classes(score.values)
    # The usual labels are column numbers already. Unless the classes are named, all must occur.
    if classes is None:
        if column_numbers_among(labels, n_classes) == n_classes:
            return np.arange(n_classes), labels
    elif classes.tolist() == list(range(n_classes)) and column_numbers_among(labels, n_classes):
        return classes, labels

    if n_classes > 2:
        return column_of_each_row(labels, classes, n_classes, score.name, is_drop_in=True)

    present = find_classes(labels)
    if classes is None and len(present) == 1:
        raise ValueError(
            f"y_true holds only {describe(present)}, which could be either class. Name both with "
            "labels."
        )
    if not is_matrix(score.values):
        check_two_classes(labels, present, score.name)

    # One comparison is several times as quick as encoding the labels.
    expected = present if classes is None else classes
    if len(expected) == 2 and set(present.tolist()) <= set(expected.tolist()):
        return expected, rows_equal(labels, expected.tolist()[1])
    return column_of_each_row(labels, classes, 2, score.name, is_drop_in=True)


def as_float_matrix(block: Array) -> Array:
    """Return a block of scores as the kernels read it: a contiguous float32 or float64 matrix."""
    matrix = block.reshape(len(block), -1)
    if matrix.dtype == np.float32:
        return contiguous(matrix)
    return contiguous(matrix.astype(np.float64, order="C", copy=False))


def _row_sums(block: Array) -> Array:
    """Return `block.sum(axis=1)`, which NumPy itself computes slowly for short rows."""
    if block.shape[1] == 2:
        return block[:, 0] + block[:, 1]
    return np.einsum("ij->i", block)


def mean_over_rows(
    values_of: Callable[[slice], Array], scores: Array, weights: Array | None, normalize: bool
) -> float:
    """Return the weighted mean of a value for each row of `scores`, or the sum if not `normalize`.

    `values_of` takes a slice of the rows and gives their values. It may run on several threads.
    """
    check_choice(normalize, (True, False), "normalize")

    def sum_of_block(rows: slice) -> float:
        values = values_of(rows)
        if weights is not None:
            values = values * weights[rows]
        return float(values.sum())

    n_rows = len(scores)
    block_rows = max(1, _tuning.LOSS_BLOCK_CELLS * n_rows // scores.size)
    block_rows = min(block_rows, _tuning.LOSS_BLOCK_ROWS)
    block_sums = run_tasks(sum_of_block, blocks(0, n_rows, block_rows), threads_for(scores.size))
    total = math.fsum(block_sums)

    if not normalize:
        return total
    if weights is None:
        return total / n_rows
    return total / float(weights.sum())


def mean_loss(
    scan: ProbabilityKernel,
    columns: Array,
    proba: Array,
    weights: Array | None,
    normalize: bool,
    *,
    losses_from: Callable[[slice, Array], Array] | None = None,
) -> float:
    """Return `mean_over_rows` of a loss, and check on the way that `proba` holds probabilities.

    `columns` is from `true_columns`. The kernel `scan` checks a block and gives a value for each
    row. Those are the losses, unless `losses_from` makes the losses from the rows and the values.
    """

    def losses_of(rows: slice) -> Array:
        block = as_float_matrix(proba[rows])
        values = np.empty(len(block))
        are_valid, worst_miss = scan(as_int64(columns[rows]), block, values)
        if not are_valid:
            _refuse_non_probabilities(proba)
        if worst_miss > ROUNDED_SUM_TOLERANCE:
            _refuse_sums(proba)
        if losses_from is None:
            return values
        return losses_from(rows, values)

    return mean_over_rows(losses_of, proba, weights, normalize)


def mean_indicator_loss(
    loss: Callable[[Array, Array], Array],
    indicators: Array,
    proba: Array,
    weights: Array | None,
    normalize: bool,
) -> float:
    """Return `mean_loss` for a matrix of indicators, in which a row may have any number of ones.

    `loss` takes some rows of the indicators and the same rows of `proba`, with a float64 column for
    each class. It gives the loss of each cell.
    """

    def losses_of_band(rows: slice) -> Array:
        band = proba[rows].astype(np.float64, copy=False)
        if band.ndim == 1:
            band = np.column_stack([1 - band, band])
        return _row_sums(loss(indicators[rows], band))

    def losses_from(rows: slice, _: Array) -> Array:
        # NumPy makes several temporaries, so take fewer rows at a time than the kernel does.
        band_rows = max(1, _tuning.BAND_SCORES // indicators.shape[1])
        bands = blocks(rows.start, rows.stop, band_rows)
        return np.concatenate([losses_of_band(band) for band in bands])

    # The kernel serves only to check the probabilities, so any columns will do.
    first_columns = np.broadcast_to(0, len(proba))
    scan = kernels.row_values.true_probabilities
    return mean_loss(scan, first_columns, proba, weights, normalize, losses_from=losses_from)


def _refuse_sums(proba: Array) -> None:
    """Raise for the first row that is far from adding up to 1, unless a value is bad by itself."""
    if not ((proba >= 0) & (proba <= 1)).all():
        _refuse_non_probabilities(proba)
    sums = proba.sum(axis=1, dtype=np.float64)
    why = (
        "The probabilities of exclusive classes add up to 1: give every class its column, or "
        "divide each row by its sum. For separate labels, score each column by itself."
    )
    misses = np.abs(sums - 1)
    refuse_first(
        misses >= min(ROUNDED_SUM_TOLERANCE, misses.max()),
        sums,
        "The sum of y_proba's columns",
        why,
    )


def _refuse_non_probabilities(proba: Array) -> None:
    """Raise for the first bad value in the whole array, whichever block showed that it has one."""
    check_finite(proba, "y_proba")
    advice = (
        "Probabilities lie from 0 to 1. Apply a sigmoid or softmax to logits, and divide "
        "percentages by 100."
    )
    refuse_first((proba < 0) | (proba > 1), proba, "y_proba", advice)
