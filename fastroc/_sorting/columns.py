"""A multiclass or multilabel problem, as one binary problem for each column of scores."""

from __future__ import annotations

import numpy as np

from .._inputs.classes import ClassRows
from .._tables.areas import Area
from .._tables.merging import join_scores
from .._tables.table import Tables
from .._types import Array
from . import wide
from .rows import Rows
from .segments import Segments, of_rows, transposed


def by_class(rows: ClassRows) -> Segments:
    """Return a segment for each class."""
    n_classes = len(rows.classes)
    if rows.labels.ndim == 2:
        is_positive = transposed(rows.labels)
    else:
        # Narrow integers are quicker to compare.
        narrow = np.min_scalar_type(n_classes)
        class_numbers = np.arange(n_classes, dtype=narrow)
        is_positive = rows.labels.astype(narrow) == class_numbers[:, np.newaxis]
    scores = transposed(rows.scores)

    if rows.is_counted is not None:
        kept = transposed(rows.is_counted)
        offsets = np.append(0, kept.sum(axis=1).cumsum())
        return Segments(Rows(is_positive[kept], scores[kept]), offsets)
    weights = rows.weights
    if weights is None:
        return of_rows(is_positive, scores)
    if weights.ndim == 1:
        return of_rows(is_positive, scores, np.tile(weights, n_classes))
    return of_rows(is_positive, scores, transposed(weights).ravel())


def tables(rows: ClassRows) -> Tables:
    """Return each class's table."""
    return by_class(rows).tables()


def areas(rows: ClassRows, area: Area) -> Array:
    """Return each class's area, or nan where it is undefined."""
    is_suited = None
    if rows.weights is None and rows.is_counted is None:
        is_suited = wide.suited_columns(rows.labels, rows.scores, area)
    if is_suited is None:
        return by_class(rows).areas(area)

    # The wide shortcut takes the classes that have few positives, and the others are sorted.
    result = wide.areas(rows.labels, rows.scores, area, is_suited)
    others = np.flatnonzero(~is_suited)
    if len(others):
        result[others] = by_class(_only(rows, others)).areas(area)
    return result


def _only(rows: ClassRows, columns: Array) -> ClassRows:
    """Return unweighted rows with only some of their classes."""
    if rows.labels.ndim == 1:
        is_positive = rows.labels[:, np.newaxis] == columns
    else:
        is_positive = rows.labels[:, columns]
    return ClassRows(rows.classes[columns], is_positive, rows.scores.take(columns, axis=1))


def positives(rows: ClassRows) -> Array:
    """Return each class's number of positives, or their weight. Any weights are by row."""
    if rows.labels.ndim == 1:
        return np.bincount(rows.labels, rows.weights, len(rows.classes))
    if rows.weights is None:
        return rows.labels.sum(axis=0)
    return np.einsum("ij,i->j", rows.labels, rows.weights)


def joined(parts: list[ClassRows]) -> ClassRows:
    """Join batches that have the same classes, whatever the form of their labels and weights."""
    if len(parts) == 1:
        return parts[0]
    if all(part.labels.ndim == 1 for part in parts):
        labels = np.concatenate([part.labels for part in parts])
    else:
        labels = np.concatenate([part.positive for part in parts])
    scores = join_scores([part.scores for part in parts])

    classes = parts[0].classes
    if all(part.weights is None and part.is_counted is None for part in parts):
        return ClassRows(classes, labels, scores)

    # Give every part a factor for each row, or if any part needs that, for each row and class.
    factors = [_factors(part) for part in parts]
    if any(factor.ndim == 2 for factor in factors):
        factors = [
            np.broadcast_to(factor.reshape(len(factor), -1), part.scores.shape)
            for factor, part in zip(factors, parts, strict=True)
        ]
    if any(part.weights is not None for part in parts):
        return ClassRows(classes, labels, scores, weights=np.concatenate(factors, dtype=np.float64))
    return ClassRows(classes, labels, scores, is_counted=np.concatenate(factors))


def _factors(rows: ClassRows) -> Array:
    """Return what each row or entry counts for: its weight, or else whether it counts."""
    if rows.weights is not None:
        return rows.weights
    if rows.is_counted is not None:
        return rows.is_counted
    return np.ones(len(rows.scores), bool)
