"""A matrix of scores with a column for each class, and the labels that go with it."""

from typing import Any

import numpy as np

from .._types import Array
from .arrays import as_array, as_column, is_sparse, refuse_first
from .labels import as_indicators, check_discrete, describe, encode, positions_in
from .values import check_finite, check_rows, check_shapes


def as_score_matrix(y_score: Any, targets: Any, *, allow_empty: bool = False) -> Array:
    scores = as_array(y_score, "y_score")
    if scores.ndim != 2 or scores.shape[1] < 2:
        raise ValueError(f"y_score has shape {scores.shape}, but needs a column for each of two or more classes.")
    check_rows(targets, scores, "y_score", allow_empty=allow_empty)
    if targets.ndim == 2:
        check_shapes(targets, scores, "y_score")
    return check_finite(scores, "y_score")


def dense_indicators(targets: Any) -> Array:
    indicators = as_indicators(targets, "y_true")
    return indicators.toarray() if is_sparse(indicators) else indicators


def as_classes(labels: Any, columns: int | None = None) -> Array:
    """The `labels` option: distinct classes, one for each column of scores if there are any."""
    classes = check_discrete(as_column(labels, "labels"), "labels")
    if len(set(classes.tolist())) != len(classes):
        raise ValueError(f"labels is {describe(classes)}, which repeats a class. Name each one once.")
    if columns is not None and len(classes) != columns:
        raise ValueError(f"labels names {len(classes)} classes but y_score has {columns} columns. They must match.")
    return classes


def column_of_each_row(y: Array, classes: Array | None, columns: int, *, numbered: bool) -> tuple[Array, Array]:
    """The class of each column, and the column of each row's label.

    Unless `classes` are given, they are the sorted labels. If too few of those occur and `numbered` is true,
    labels are taken for column numbers.
    """
    present, codes = encode(check_discrete(y, "y_true"))
    if classes is None:
        if len(present) == columns:
            return present, codes
        if not (numbered and set(present.tolist()) <= set(range(columns))):
            raise ValueError(
                f"y_true holds {len(present)} classes, {describe(present)}, but y_score has {columns} columns. "
                + ("For a binary model, pass y_score[:, 1]. " if columns == 2 and not numbered else "")
                + "Each column needs its class: drop stray rows, or name the classes with labels."
            )
        classes = np.arange(columns)
    codes = positions_in(classes, present)[codes]
    if (codes < 0).any():
        why = f"That is not among the classes, {describe(classes)}. Drop the row, or name the classes with labels."
        refuse_first(codes < 0, y, "y_true", why)
    return classes, codes


def check_probabilities(by_class: Array) -> None:
    """Check that each row's scores add up to 1. `by_class` has a row for each class."""
    sums = by_class.sum(axis=0, dtype=np.float64)
    misses = np.abs(sums - 1)
    if misses.max() <= 1.001e-5:
        return
    # Softmax in half precision misses by its rounding, and still does once it is widened to float32.
    with np.errstate(over="ignore"):
        single = by_class.astype(np.float32)
        is_float16 = np.array_equal(by_class.astype(np.float16), by_class)
    is_bfloat16 = np.array_equal(single, by_class) and not (single.view(np.uint32) & 0xFFFF).any()
    off = misses > (2**-6 if is_bfloat16 else 2**-9 if is_float16 else 1.001e-5)
    if off.any():
        why = "Multiclass ROC AUC needs probabilities that add up to 1. Apply softmax, or use class_counts."
        refuse_first(off, sums, "The sum of y_score's columns", why)
