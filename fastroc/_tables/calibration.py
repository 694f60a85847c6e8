"""Figures that read the scores as probabilities, and how far coarsening can have moved them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import rates
from .._types import Array
from .bisection import count_leading
from .table import Table, Tables

_FLOAT32, _FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
_Loss = Callable[[Array], Array]  # Of the chance that a score gave to what happened.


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


def _probabilities(tables: Tables) -> Array:
    if (stray := stray_score(tables)) is not None:
        raise ValueError(
            f"The scores include {stray:g}, but log loss, Brier score and calibration need probabilities, from 0 to 1. "
            "For logits, count 1 / (1 + np.exp(-y_score)), or for exclusive classes pass from_logits=True. "
            "Divide percentages by 100."
        )
    return tables.thresholds.astype(np.float64, copy=False)


def _mean_loss(tables: Tables, loss: _Loss, of_positives: Array, of_negatives: Array) -> Array:
    positives, negatives = (column - tables.above(column) for column in (tables.tp, tables.fp))
    losses = positives * loss(of_positives) + negatives * loss(1 - of_negatives)
    return rates.divide((tables.reduce(np.add, losses), tables.positives + tables.negatives))


def log_loss(tables: Tables) -> Array:
    scores, eps = _probabilities(tables), epsilon_of(tables.thresholds.dtype)
    return _mean_loss(tables, lambda chance: log_losses(chance, eps), scores, scores)


def brier(tables: Tables) -> Array:
    scores = _probabilities(tables)
    return _mean_loss(tables, squared_misses, scores, scores)


def _cell_tops(edges: Array, dropped_bits: int) -> Array:
    """The highest probability that coarsening rounds down to each edge."""
    return np.fmin((edges.view(np.uint64) | np.uint64((1 << dropped_bits) - 1)).view(np.float64), 1.0)


def _bounds(table: Table, dropped_bits: int, least: _Loss, most: _Loss) -> tuple[float, float]:
    """At best, each positive lay at the top of its cell and each negative at the bottom. At worst, the reverse."""
    tables = table.alone()
    edges = _probabilities(tables)
    tops = _cell_tops(edges, dropped_bits)
    low, high = _mean_loss(tables, least, tops, edges).item(), _mean_loss(tables, most, edges, tops).item()
    return low * (1 - rates.WEIGHT_SLACK), high * (1 + rates.WEIGHT_SLACK)


def log_loss_bounds(table: Table, dropped_bits: int) -> tuple[float, float]:
    def either_clip(choose: np.ufunc) -> _Loss:  # Cells do not record whether their scores were float32.
        return lambda chance: choose(log_losses(chance, epsilon_of(_FLOAT32)), log_losses(chance, epsilon_of(_FLOAT64)))

    return _bounds(table, dropped_bits, either_clip(np.minimum), either_clip(np.maximum))


def brier_bounds(table: Table, dropped_bits: int) -> tuple[float, float]:
    return _bounds(table, dropped_bits, squared_misses, squared_misses)


def reliability(table: Table, dropped_bits: int, n_bins: int, uniform: bool) -> dict[str, Array]:
    """The bins that hold anything, by ascending score. A score on an edge is in the lower bin, as in scikit-learn."""
    tables = table.alone()
    scores = _probabilities(tables)
    if uniform:
        edges = np.linspace(0, 1, n_bins + 1)[1:-1]
        cuts = count_leading(np.full(len(edges), len(scores)), lambda rows: scores[rows - 1] > edges)
    else:
        cuts = _rows_above_quantiles(table, n_bins)
    bins = tables._replace(offsets=np.unique(np.concatenate(([0], cuts, [len(scores)]))))
    positives, negatives = (column - tables.above(column) for column in (table.tp, table.fp))
    rows = positives + negatives
    sums = {"predicted": rows * scores, "observed": positives}
    weights = bins.reduce(np.add, rows)
    held = np.flatnonzero(weights)[::-1]

    def mean(values: Array) -> Array:
        return bins.reduce(np.add, values)[held] / weights[held]

    columns = {name: mean(values) for name, values in sums.items()} | {"weight": weights[held]}
    return columns | ({"predicted_high": mean(rows * _cell_tops(scores, dropped_bits))} if dropped_bits else {})


def _rows_above_quantiles(table: Table, n_bins: int) -> Array:
    flagged, total = table.tp + table.fp, table.positives + table.negatives
    if table.is_whole or (flagged == np.floor(flagged)).all():  # Whole weights act as repeated rows.
        # NumPy's quantile lies between two scores, and the lower of them has this rank.
        below = np.array([step * (int(total) - 1) // n_bins + 1 for step in range(1, n_bins)], flagged.dtype)
    else:
        below = np.arange(1, n_bins) / n_bins * (total * (1 - rates.WEIGHT_SLACK))
    return flagged.searchsorted(total - below, "right")
