"""The metrics that have an analytic variance, and each row's influence on them.

A row's *influence* is the derivative of a metric by that row's weight (Hampel 1974). The sum of
the squared influences estimates the metric's variance, which is the infinitesimal jackknife
(Jaeckel 1972). An influence depends only on the row's label and threshold, so one pass over a table
finds them all. It is a *pull*, divided by a total weight, which is the *scale* of the row's class.

Below, `P` and `N` are the two classes' weights, `n` is `tp + fp`, and `g` is the positives at a
threshold. Sums run over the row's own threshold and all lower ones. A *placement* is the share of
the other class that a row is rightly ranked against.

=================  ====================================  =============================  =========
metric             pull of a positive                    pull of a negative             scales
=================  ====================================  =============================  =========
ROC AUC            placement - AUC                       placement - AUC                P, N
average precision  tp / n - AP + sum(g * fp / n**2)      -sum(g * tp / n**2)            P, P
recall at FPR f    flagged - recall                      -slope * (flagged - f)         P, N
a mean loss        loss - mean                           loss - mean                    P + N
=================  ====================================  =============================  =========

The first line gives the variance of DeLong, DeLong and Clarke-Pearson (1988).

A sample shows nothing of the mistakes that are too rare to be in it. So the same pass finds each
class's *reach*: the pull that one of its rows would have at the score of a row of the other class.
It is the mean of those pulls' squares over the mean of their sizes, which is the variance that such
rows add for each step by which they move the metric.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Literal, NamedTuple, get_args

import numpy as np

from .._constants import OF_LOSS, OF_PAIRS, OF_PRECISION, OF_RECALL
from .._inputs.values import OptionError, check_choice, check_range
from .._native import kernels
from .._types import Array, OneOrMany
from . import catalog, losses, summaries
from .table import Tables

AnalyticName = Literal["roc_auc", "gini", "average_precision", "log_loss", "brier", "recall"]
# A figure of the positives, and the same figure of the negatives.
ByClass = tuple[OneOrMany, OneOrMany]

# The ROC curve's slope is measured this many standard errors of the false positive rate each way.
# That is the stretch in which the population's threshold is likely to lie.
_SLOPE_ERRORS = 2

_NO_LOSSES = np.empty((2, 0))
# What the kernel takes in place of the rows' numbers, marks and pulls.
_NO_ROWS = (np.empty(0, np.int64), np.empty(0, np.uint8), np.empty(0))


class Analytic(NamedTuple):
    """A metric whose influences are known. Gini's are those of ROC AUC, and are doubled last."""

    name: AnalyticName
    metric: catalog.Metric
    kind: int
    fpr: float = 0.0
    # For a mean loss, gives the losses of a positive and of a negative at each of some scores.
    losses: Callable[[Array], Array] | None = None

    @property
    def is_auc(self) -> bool:
        return self.kind == OF_PAIRS

    @property
    def is_loss(self) -> bool:
        return self.kind == OF_LOSS

    def scales(self, positives: OneOrMany, negatives: OneOrMany) -> ByClass:
        """Return what each class's pulls are divided by."""
        if self.kind == OF_PRECISION:
            return positives, positives
        if self.kind == OF_LOSS:
            return positives + negatives, positives + negatives
        return positives, negatives


ROC_AUC = Analytic("roc_auc", catalog.METRICS["roc_auc"], OF_PAIRS)
AVERAGE_PRECISION = Analytic(
    "average_precision", catalog.METRICS["average_precision"], OF_PRECISION
)
_WITHOUT_OPTIONS = {
    "roc_auc": ROC_AUC,
    "gini": ROC_AUC._replace(name="gini"),
    "average_precision": AVERAGE_PRECISION,
    "log_loss": Analytic(
        "log_loss", catalog.METRICS["log_loss"], OF_LOSS, losses=losses.log_losses_by_class
    ),
    "brier": Analytic("brier", catalog.METRICS["brier"], OF_LOSS, losses=losses.misses_by_class),
}


def named(name: AnalyticName, fpr: float | None = None) -> Analytic:
    """Check a metric's name and its false positive rate, and return the metric."""
    is_in_catalog = isinstance(name, str) and name in catalog.METRICS
    if callable(name) or (is_in_catalog and name not in _WITHOUT_OPTIONS):
        raise OptionError(
            f"metric is {name!r}, which has no interval in closed form. Give the rows to "
            "bootstrap_ci, with baseline to compare two models."
        )
    check_choice(name, get_args(AnalyticName), "metric")
    if name != "recall":
        if fpr is not None:
            raise OptionError(f'fpr is for the metric "recall", not {name!r}. Leave it out.')
        return _WITHOUT_OPTIONS[name]

    if fpr is None:
        raise OptionError(
            'metric is "recall", which needs fpr, the false positive rate to read it at. For the '
            'recall at a threshold, use counts.at(threshold).interval("recall").'
        )
    fpr = check_range(fpr, "(0, 1)", "fpr")
    metric = catalog.Metric("The recall", functools.partial(_recall, fpr=fpr))
    return Analytic(name, metric, OF_RECALL, fpr)


def _recall(tables: Tables, fpr: OneOrMany) -> Array:
    return summaries.point_at_fpr(tables, fpr).tp / tables.positives


class PullSums(NamedTuple):
    """What one pass finds in a table, or in each of many.

    Attributes
    ----------
    squares : ByClass
        The sum of the squared pulls of each class's rows.
    reaches : ByClass
    own_gain : float or ndarray
        For average precision, how much the positives' precisions gain in all because each positive
        counts towards its own.
    fall, rise : float or ndarray
        For recall, how far the curve falls and rises within the stretch that gave its slope.
    worst_loss : float or ndarray
        For a loss, that of the most confident score, had it been wrong.
    """

    squares: ByClass
    reaches: ByClass
    own_gain: OneOrMany
    fall: OneOrMany
    rise: OneOrMany
    worst_loss: OneOrMany


def sum_pulls(
    analytic: Analytic,
    tables: Tables,
    values: OneOrMany,
    negative_weight: float = 1.0,
    rows: tuple[Array, Array, Array] = _NO_ROWS,
) -> PullSums:
    """Return the sums of the pulls: numbers if `values` is one, and otherwise arrays.

    Parameters
    ----------
    analytic, tables
    values : float or ndarray
        The metric of each table.
    negative_weight : float
        What one independent negative weighs.
    rows : (ndarray, ndarray, ndarray)
        For a single table, its rows' numbers and marks by descending score, and an array in which
        each row gets its pull.
    """
    n_tables = len(tables.offsets) - 1
    # For each table: its value, and for recall the false positives and the slope at the cut.
    settings = np.zeros((3, n_tables))
    settings[0] = values
    # The rows are the fields of `PullSums`, with two each for the squares and the reaches.
    sums = np.zeros((8, n_tables))
    if analytic.kind == OF_RECALL:
        left, right = _likely_rates(analytic.fpr, tables.negatives / negative_weight)
        fall = values - _recall(tables, left)
        rise = _recall(tables, right) - values
        sums[5] = fall
        sums[6] = rise
        settings[1] = summaries.point_at_fpr(tables, analytic.fpr).fp
        settings[2] = (fall + rise) / (right - left)

    row_losses = _NO_LOSSES
    if analytic.losses is not None:
        row_losses = analytic.losses(tables.thresholds)
        sums[7] = tables.reduce(np.maximum, row_losses.max(axis=0))

    kernels.pulls.sum_pulls(
        analytic.kind, tables.tp, tables.fp, tables.offsets, settings, row_losses, *rows, sums
    )
    figures = sums if isinstance(values, np.ndarray) else sums.ravel().tolist()
    return PullSums((figures[0], figures[1]), (figures[2], figures[3]), *figures[4:])


def _likely_rates(fpr: float, negative_rows: Array) -> tuple[Array, Array]:
    """Return the least and greatest rate that the population's threshold may have in a sample."""
    margin = _SLOPE_ERRORS * np.sqrt(fpr * (1 - fpr) / negative_rows)
    return np.maximum(fpr - margin, 0), np.minimum(fpr + margin, 1)
