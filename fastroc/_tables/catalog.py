"""Every metric that can be asked for by name.

Counts, groups, classes, the bootstrap and the boosters all look their metrics up here.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from .._inputs.values import check_choice
from .._types import Array, Count, MetricName
from .._warnings import lacks_class, warn
from . import calibration, extremes, losses, summaries
from .areas import PRECISION_AREA, roc_area
from .table import Table, Tables

_Value = TypeVar("_Value", float, Array)
_Compute = Callable[[Tables], Array]
_Bounds = Callable[[Table], tuple[float, float]]


class Metric(NamedTuple):
    """A single figure of a table of counts."""

    # How messages speak of it.
    title: str
    # Gives its value for each of many tables. Where it is undefined, that may be anything.
    compute: _Compute
    higher_is_better: bool = True
    # Whether it needs negative rows as well as positive ones.
    needs_negatives: bool = True
    moves_with_prevalence: bool = False
    # Whether it reads the scores' values, and not just their order. Either class is then enough.
    needs_probabilities: bool = False
    # Given a coarsened table, gives limits on the original scores' value. None suits a metric
    # whose extremes come with the positives of every cell first, and with them last.
    bounds: _Bounds | None = None
    # The least and the greatest value that it can take.
    span: tuple[float, float] = (0.0, 1.0)
    # Gives its value for a single table, if there is a quicker way than `compute`.
    compute_one: Callable[[Table], float] | None = None

    def is_defined(self, positives: Array, negatives: Array) -> Array:
        """Return a mask of the tables, given by their totals, in which the metric has a value."""
        if self.needs_probabilities:
            return positives + negatives > 0
        if self.needs_negatives:
            return (positives > 0) & (negatives > 0)
        return positives > 0

    def warn_if_undefined(self, positives: Count, negatives: Count) -> bool:
        """Warn if one table's totals leave the metric undefined, and return whether they do."""
        if self.needs_probabilities:
            is_empty = positives + negatives == 0
            if is_empty:
                warn(f"{self.title} is undefined: there are no rows to count.")
            return is_empty
        if self.needs_negatives:
            return lacks_class(self.title, positives, negatives)
        return lacks_class(self.title, positives)

    def of_tables(self, tables: Tables) -> Array:
        """Return each table's value, with nan and no warning where it is undefined."""
        with np.errstate(all="ignore"):
            values = self.compute(tables)
        return np.where(self.is_defined(tables.positives, tables.negatives), values, np.nan)

    def of_table(self, table: Table) -> float:
        """Return the table's value, or nan with a warning."""
        positives, negatives = table.totals
        if self.warn_if_undefined(positives, negatives):
            return math.nan
        if self.compute_one is not None:
            return self.compute_one(table)
        return float(self.compute(table.as_tables())[0])


def _of_precision(title: str, compute: _Compute, bounds: _Bounds | None = None) -> Metric:
    """Return a metric of the precision-recall curve."""
    return Metric(title, compute, needs_negatives=False, moves_with_prevalence=True, bounds=bounds)


def _of_probabilities(title: str, compute: _Compute, bounds: _Bounds, worst: float) -> Metric:
    """Return a metric of how well scores serve as probabilities, from 0 at best to `worst`."""
    return Metric(
        title,
        compute,
        higher_is_better=False,
        needs_negatives=False,
        moves_with_prevalence=True,
        needs_probabilities=True,
        bounds=bounds,
        span=(0.0, worst),
    )


def roc_auc(max_fpr: float = 1.0) -> Metric:
    """Return ROC AUC up to a false positive rate."""

    def compute(tables: Tables) -> Array:
        return roc_area(max_fpr, is_unweighted=tables.is_unweighted).of_tables(tables)

    def compute_one(table: Table) -> float:
        return roc_area(max_fpr, is_unweighted=table.is_unweighted).of_table(table)

    return Metric("ROC AUC", compute, compute_one=compute_one)


def gini(roc_auc: _Value) -> _Value:
    """Return the Gini coefficient that goes with a ROC AUC."""
    return 2 * roc_auc - 1


def _gini_of_tables(tables: Tables) -> Array:
    return gini(roc_auc().compute(tables))


def pr_auc(straight: bool = False) -> Metric:
    """Return the precision-recall area, under straight lines or Davis and Goadrich's curves."""
    compute = functools.partial(summaries.pr_area, straight=straight)
    bounds = extremes.straight_pr_area_bounds if straight else None
    return _of_precision("The precision-recall area", compute, bounds)


def calibration_error(binning: calibration.Binning) -> Metric:
    """Return the calibration error in some bins."""
    compute = functools.partial(calibration.error, binning=binning)
    bounds = functools.partial(extremes.calibration_error_bounds, binning=binning)
    return _of_probabilities("The calibration error", compute, bounds, 1.0)


METRICS: dict[MetricName, Metric] = {
    "roc_auc": roc_auc(),
    "average_precision": _of_precision(
        "Average precision", PRECISION_AREA.of_tables, extremes.average_precision_bounds
    )._replace(compute_one=PRECISION_AREA.of_table),
    "pr_auc": pr_auc(),
    "gini": Metric("The Gini coefficient", _gini_of_tables, span=(-1.0, 1.0)),
    "ks": Metric("KS", summaries.ks),
    "equal_error_rate": Metric(
        "The equal error rate", summaries.equal_error_rate, higher_is_better=False
    ),
    "break_even": _of_precision("The break-even point", summaries.break_even),
    "best_f1": _of_precision("The best F1", summaries.best_f1),
    "log_loss": _of_probabilities(
        "The log loss", losses.log_loss, losses.log_loss_bounds, math.inf
    ),
    "brier": _of_probabilities("The Brier score", losses.brier, losses.brier_bounds, 1.0),
    "calibration_error": calibration_error(calibration.Binning()),
}


def named(name: MetricName, argument: str = "metric") -> Metric:
    """Return the metric of a name. `argument` is what an error calls that name."""
    check_choice(name, METRICS, argument)
    return METRICS[name]
