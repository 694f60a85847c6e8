"""A multiclass or multilabel problem as one binary problem for each column."""

import numpy as np

from .. import _engines
from .._engines.rows import Rows
from .._inputs.classes import ClassRows
from .._tables.areas import Area
from .._tables.merging import join_scores
from .._tables.table import Tables
from .._types import Array
from .segments import Segments, of_rows, transposed


def by_class(rows: ClassRows) -> Segments:
    count, weights = len(rows.classes), rows.weights
    if rows.labels.ndim == 2:
        positive = transposed(rows.labels)
    else:
        narrow = np.min_scalar_type(count)
        positive = rows.labels.astype(narrow) == np.arange(count, dtype=narrow)[:, None]
    scores = transposed(rows.scores)
    if weights is not None and weights.dtype == bool:
        kept = transposed(weights)
        return Segments(Rows(positive[kept], scores[kept]), np.append(0, kept.sum(axis=1).cumsum()))
    if weights is not None:
        weights = np.tile(weights, count) if weights.ndim == 1 else transposed(weights).ravel()
    return of_rows(positive, scores, weights)


def tables(rows: ClassRows) -> Tables:
    return by_class(rows).tables()


def areas(rows: ClassRows, area: Area) -> Array:
    """Each class's area, and nan where it is undefined."""
    if rows.weights is not None:
        return by_class(rows).areas(area)
    return _engines.column_areas(rows.labels, rows.scores, area, lambda some: by_class(_only(rows, some)).areas(area))


def _only(rows: ClassRows, some: Array | slice) -> ClassRows:
    if isinstance(some, slice):
        return rows
    positive = rows.labels[:, None] == some if rows.labels.ndim == 1 else rows.labels[:, some]
    return ClassRows(rows.classes[some], positive, rows.scores.take(some, axis=1), None)


def positives(rows: ClassRows) -> Array:
    """Each class's positive rows, or their weight. Any weights must be one for each row."""
    if rows.labels.ndim == 1:
        return np.bincount(rows.labels, rows.weights, len(rows.classes))
    return rows.labels.sum(axis=0) if rows.weights is None else np.einsum("ij,i->j", rows.labels, rows.weights)


def joined(parts: list[ClassRows]) -> ClassRows:
    """The rows of batches that have the same classes, whatever the form of their labels and weights."""
    if len(parts) == 1:
        return parts[0]
    are_numbers = all(part.labels.ndim == 1 for part in parts)
    labels = np.concatenate([part.labels if are_numbers else part.positive for part in parts])
    scores = join_scores([part.scores for part in parts])
    axes = max(0 if part.weights is None else part.weights.ndim for part in parts)
    weights = np.concatenate([_spread_weights(part, axes) for part in parts]) if axes else None
    return ClassRows(parts[0].classes, labels, scores, weights)


def _spread_weights(rows: ClassRows, axes: int) -> Array:
    """A weight for each row, or with two axes for each row and class. Rows without weights all count."""
    weights = np.ones(len(rows.scores), bool) if rows.weights is None else rows.weights
    return weights if weights.ndim == axes else np.broadcast_to(weights[:, None], rows.scores.shape)
