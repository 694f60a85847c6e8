"""Each row's influence on a metric, in the order of the rows.

Counts alone give the variance of one model's metric. Two models, weights and clusters need the
rows. `_tables/influences.py` has the formulas.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from .. import _scratch
from .._constants import LAST, OF_PAIRS, OF_RECALL
from .._native import kernels
from .._native.dtypes import contiguous
from .._sorting import engines
from .._sorting.rows import Order, Rows
from .._tables import variance
from .._tables.influences import Analytic, ByClass, sum_pulls
from .._tables.table import Table
from .._tables.variance import Estimate
from .._threads import run_tasks, threads_for
from .._types import Array
from .sample import Sample


class Ranking(NamedTuple):
    """A model's rows by descending score, and their counts. It serves any number of metrics."""

    order: Order
    table: Table


class Influences(NamedTuple):
    """A model's estimate, which still lacks its variance, and each row's influence on it.

    An influence is `(value - centre) * factor * weight`, with the centre and the factor of the
    row's class. They are applied a block at a time, since an array of floats for every row would
    cost a fifth as much as the sort.
    """

    estimate: Estimate
    values: Array
    centres: ByClass
    factors: ByClass

    def write(
        self, positive: Array, weights: Array | None, rows: slice, shares: ByClass, target: Array
    ) -> None:
        """Write the influences of some of the rows, each times a share for its class."""
        kernels.influences.write_influences(
            self.values[rows],
            contiguous(positive[rows]),
            None if weights is None else weights[rows],
            *self.centres,
            self.factors[0] * shares[0],
            self.factors[1] * shares[1],
            target,
        )


def ranked(sample: Sample, scores: Array, *, with_thresholds: bool = True) -> Ranking:
    """Sort and count a model's rows. A table without thresholds is not for callers to keep."""
    order = engines.order(Rows(sample.positive, scores), with_thresholds=with_thresholds)
    n_thresholds = int(np.count_nonzero(order.marks >= LAST))
    count_dtype = np.int64 if sample.weights is None else np.float64
    empty = np.empty if with_thresholds else _scratch.empty
    tp = empty(n_thresholds, count_dtype)
    fp = empty(n_thresholds, count_dtype)
    kernels.influences.tabulate(order.row_numbers, order.marks, sample.weights, tp, fp)
    return Ranking(order, Table(order.thresholds, tp, fp))


def of_models(analytic: Analytic, sample: Sample) -> list[Influences]:
    """Return the influences for each model. The metric must be defined."""
    if analytic.is_auc and sample.weights is None:
        return [_of_placements(analytic, sample, scores) for scores in sample.models]

    def of_model(scores: Array) -> Influences:
        ranking = ranked(sample, scores, with_thresholds=analytic.is_loss)
        return of_ranking(analytic, sample, ranking)

    # The passes after a sort run on one thread, so the models share the threads.
    return run_tasks(of_model, sample.models, threads_for(len(sample.positive)))


def of_ranking(analytic: Analytic, sample: Sample, ranking: Ranking) -> Influences:
    """Return the influences for a model that has been sorted. The metric must be defined."""
    order, table = ranking
    value = analytic.metric.of_table(table)
    unseen_weights: Any = sample.unseen_weights(order)
    if analytic.kind in (OF_PAIRS, OF_RECALL):
        # These rest on rows of any score, and so on the typical weight if that is greater.
        unseen_weights = tuple(map(max, unseen_weights, sample.unit_weights))
    pulls = _scratch.empty(len(order.marks))
    rows = (order.row_numbers, order.marks, pulls)
    sums = sum_pulls(analytic, table.as_tables(), value, unseen_weights[1], rows)

    totals = table.totals
    estimate = variance.allowing_for_unseen(
        analytic, value, sample.sizes, totals, unseen_weights, sums
    )
    positive_scale, negative_scale = analytic.scales(*totals)
    return Influences(estimate, pulls, (0.0, 0.0), (1 / positive_scale, 1 / negative_scale))


def _of_placements(analytic: Analytic, sample: Sample, scores: Array) -> Influences:
    """Return the influences on an unweighted ROC AUC, which the sort can give with no table."""
    # These placements count half pairs, and each pair is in those of both its rows.
    placements = engines.placements(Rows(sample.positive, scores))
    half_pairs_won = int(placements.sum(dtype=np.int64)) // 2
    positives, negatives = sample.class_rows
    half_pairs = 2 * math.prod(sample.class_rows)

    auc = half_pairs_won / half_pairs
    estimate = variance.allowing_for_unseen(
        analytic, auc, sample.sizes, sample.class_rows, sample.unit_weights, sums=None
    )
    centres = (half_pairs_won / positives, half_pairs_won / negatives)
    return Influences(estimate, placements, centres, (1 / half_pairs, 1 / half_pairs))
