"""Figures that read the scores as probabilities, and how far coarsening can have moved them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _tuning, rates
from .._threads import blocks, run_tasks, threads_for
from .._types import Array
from .bisection import count_leading, in_first
from .table import Table, Tables

_FLOAT32, _FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
_Map = Callable[[Array], Array]


def epsilon_of(dtype: np.dtype[Any]) -> float:
    """How far from 0 and 1 the log loss keeps scores of this dtype, as scikit-learn does."""
    return float(np.finfo(dtype if dtype.char in "ef" else _FLOAT64).eps)


def log_losses(chance: Array, eps: float) -> Array:
    return -np.log(np.clip(chance, eps, 1 - eps))


def squared_misses(chance: Array) -> Array:
    return (1 - chance) ** 2


def stray_score(tables: Tables) -> float | None:
    """A score that is no probability, if there is one."""
    filled = tables.sizes > 0
    extremes = tables.thresholds[np.append(tables.starts[filled], tables.ends[filled] - 1)]
    return next(iter(extremes[(extremes < 0) | (extremes > 1)].tolist()), None)


def _each_row(tables: Tables, term: Callable[[Array, Array, Array], Array]) -> Array:
    """`term(score, positives, negatives)` of each row's own counts, in blocks whose temporaries stay in cache."""
    if (stray := stray_score(tables)) is not None:
        raise ValueError(
            f"The scores include {stray:g}, but log loss, Brier score and calibration need probabilities, from 0 to 1. "
            "For logits, count 1 / (1 + np.exp(-y_score)), or for exclusive classes pass from_logits=True. "
            "Divide percentages by 100."
        )
    terms, starts = np.empty(len(tables.tp)), tables.starts

    def own(column: Array, rows: slice) -> Array:
        counts = np.diff(column[rows], prepend=column[rows.start - 1]).astype(np.float64, copy=False)
        firsts = starts[slice(*starts.searchsorted((rows.start, rows.stop)))]
        counts[firsts - rows.start] = column[firsts]
        return counts

    def fill(rows: slice) -> None:
        terms[rows] = term(np.asarray(tables.thresholds[rows], np.float64), own(tables.tp, rows), own(tables.fp, rows))

    run_tasks(fill, blocks(0, len(terms), _tuning.TABLE_BLOCK_ROWS), threads_for(len(terms)))
    return terms


def _mean_loss(tables: Tables, of_positive: _Map, of_negative: _Map) -> Array:
    losses = _each_row(tables, lambda score, hits, others: hits * of_positive(score) + others * of_negative(score))
    return rates.divide((tables.reduce(np.add, losses), tables.positives + tables.negatives))


def log_loss(tables: Tables) -> Array:
    eps = epsilon_of(tables.thresholds.dtype)
    return _mean_loss(tables, lambda score: log_losses(score, eps), lambda score: log_losses(1 - score, eps))


def brier(tables: Tables) -> Array:
    return _mean_loss(tables, squared_misses, lambda score: squared_misses(1 - score))


def _cell_tops(edges: Array, dropped_bits: int) -> Array:
    """The highest probability that coarsening rounds down to each edge."""
    return np.fmin((edges.view(np.uint64) | np.uint64((1 << dropped_bits) - 1)).view(np.float64), 1.0)


def _bounds(table: Table, dropped_bits: int, least: _Map, most: _Map) -> tuple[float, float]:
    """At best, each positive lay at the top of its cell and each negative at the bottom. At worst, the reverse."""
    tables = table.alone()
    low = _mean_loss(tables, lambda edge: least(_cell_tops(edge, dropped_bits)), lambda edge: least(1 - edge)).item()
    high = _mean_loss(tables, most, lambda edge: most(1 - _cell_tops(edge, dropped_bits))).item()
    return low * (1 - rates.WEIGHT_SLACK), high * (1 + rates.WEIGHT_SLACK)


def log_loss_bounds(table: Table, dropped_bits: int) -> tuple[float, float]:
    def either_clip(choose: np.ufunc) -> _Map:  # Cells do not record whether their scores were float32.
        return lambda chance: choose(log_losses(chance, epsilon_of(_FLOAT32)), log_losses(chance, epsilon_of(_FLOAT64)))

    return _bounds(table, dropped_bits, either_clip(np.minimum), either_clip(np.maximum))


def brier_bounds(table: Table, dropped_bits: int) -> tuple[float, float]:
    return _bounds(table, dropped_bits, squared_misses, squared_misses)


def reliability(table: Table, dropped_bits: int, n_bins: int, uniform: bool) -> dict[str, Array]:
    """The bins that hold anything, by ascending score. A score on an edge is in the lower bin, as in scikit-learn."""
    size = len(table.tp)
    if uniform:
        edges = np.linspace(0, 1, n_bins + 1)[1:-1]
        cuts = count_leading(np.full(n_bins - 1, size), lambda rows: table.thresholds[rows - 1] > edges)
    else:
        above = _weight_above_quantiles(table, n_bins)
        cuts = count_leading(np.full(n_bins - 1, size), lambda rows: table.tp[rows - 1] + table.fp[rows - 1] <= above)
    bins = Tables(*table, np.unique(np.concatenate(([0], cuts, [size]))))
    positives, negatives = (np.diff(in_first(column, bins.offsets)) for column in (table.tp, table.fp))
    held = np.flatnonzero(positives + negatives)[::-1]
    weights = (positives + negatives)[held]

    def mean(of_score: _Map) -> Array:
        terms = _each_row(table.alone(), lambda score, hits, others: (hits + others) * of_score(score))
        return bins.reduce(np.add, terms)[held] / weights

    columns = {"predicted": mean(lambda score: score), "observed": positives[held] / weights, "weight": weights}
    return columns | ({"predicted_high": mean(lambda edge: _cell_tops(edge, dropped_bits))} if dropped_bits else {})


def _weight_above_quantiles(table: Table, n_bins: int) -> Array:
    total = table.positives + table.negatives
    if table.is_whole or all((column == np.floor(column)).all() for column in (table.tp, table.fp)):
        # Whole weights act as repeats. NumPy's quantile lies between two scores, the lower of which has this rank.
        return total - np.array([step * (int(total) - 1) // n_bins + 1 for step in range(1, n_bins)], table.tp.dtype)
    return total - np.arange(1, n_bins) / n_bins * (total * (1 - rates.WEIGHT_SLACK))
