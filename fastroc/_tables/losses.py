"""The log loss and the Brier score, and how far coarsening can have moved them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import rates
from .._native import kernels
from .._types import Array
from .probabilities import cell_tops, row_terms, written_row_terms
from .table import Table, Tables

# The loss of each row, from the probability that was given to its true label.
_Loss = Callable[[Array], Array]


def epsilon_of(dtype: np.dtype[Any]) -> float:
    """Return how far from 0 and 1 the log loss keeps scores of a dtype, as scikit-learn does."""
    if dtype.type in (np.float16, np.float32):
        return float(np.finfo(dtype).eps)
    return float(np.finfo(np.float64).eps)


def log_losses(chance: Array, eps: float) -> Array:
    """Return the log loss of rows whose true label was given this chance."""
    return -np.log(np.clip(chance, eps, 1 - eps))


def squared_misses(chance: Array) -> Array:
    """Return the Brier score of rows whose true label was given this chance."""
    return (1 - chance) ** 2


def log_losses_by_class(scores: Array) -> Array:
    """Return two rows: the log loss of a positive at each score, and that of a negative."""
    return log_losses(_chances_by_class(scores), epsilon_of(scores.dtype))


def misses_by_class(scores: Array) -> Array:
    """Return two rows: the Brier score of a positive at each score, and that of a negative."""
    return squared_misses(_chances_by_class(scores))


def _chances_by_class(scores: Array) -> Array:
    chances = np.asarray(scores, np.float64)
    return np.array([chances, 1 - chances])


def log_loss(tables: Tables) -> Array:
    """Return the log loss of each table."""
    eps = epsilon_of(tables.thresholds.dtype)

    def write_losses(scores: Array, positives: Array, negatives: Array, losses: Array) -> None:
        # Logarithms take most of the time, so there is none for a class that a score lacks.
        chances = np.empty(2 * len(scores))
        n_chances = kernels.calibration.list_chances(scores, positives, negatives, eps, chances)
        logarithms = np.log(chances[:n_chances], out=chances[:n_chances])
        kernels.calibration.write_log_losses(logarithms, positives, negatives, losses)

    return tables.mean(written_row_terms(tables, write_losses))


def brier(tables: Tables) -> Array:
    """Return the Brier score of each table."""
    return tables.mean(written_row_terms(tables, kernels.calibration.write_squared_misses))


def log_loss_bounds(table: Table) -> tuple[float, float]:
    """Return the least and greatest log loss that a coarsened table's scores can have had."""
    # If the cells do not record their scores' dtype, allow for float32 and float64.
    dtypes: list[type] = [np.float32, np.float64]
    if table.cells.score_dtype is not None:
        dtypes = [table.cells.score_dtype]
    epsilons = [epsilon_of(np.dtype(dtype)) for dtype in dtypes]

    def least_loss(chance: Array) -> Array:
        return np.min([log_losses(chance, eps) for eps in epsilons], axis=0)

    def greatest_loss(chance: Array) -> Array:
        return np.max([log_losses(chance, eps) for eps in epsilons], axis=0)

    return _bounds(table, least_loss, greatest_loss)


def brier_bounds(table: Table) -> tuple[float, float]:
    """Return the least and greatest Brier score that a coarsened table's scores can have had."""
    return _bounds(table, squared_misses, squared_misses)


def _bounds(table: Table, least_loss: _Loss, greatest_loss: _Loss) -> tuple[float, float]:
    """Return the mean loss with every row at the best end of its cell, and at the worst.

    The best end is the top for a positive, and the bottom for a negative.
    """

    def at_best(bottoms: Array, positives: Array, negatives: Array) -> Array:
        tops = cell_tops(table, bottoms)
        return positives * least_loss(tops) + negatives * least_loss(1 - bottoms)

    def at_worst(bottoms: Array, positives: Array, negatives: Array) -> Array:
        tops = cell_tops(table, bottoms)
        return positives * greatest_loss(bottoms) + negatives * greatest_loss(1 - tops)

    tables = table.as_tables()
    low = tables.mean(row_terms(tables, at_best)).item()
    high = tables.mean(row_terms(tables, at_worst)).item()
    return low * (1 - rates.WEIGHT_SLACK), high * (1 + rates.WEIGHT_SLACK)
