"""Every metric that can be asked for by name, once. Groups, classes, the bootstrap and the boosters all read this."""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from ._inputs.values import check_choice
from ._tables import calibration, summaries
from ._tables.areas import PRECISION_AREA, roc_area
from ._tables.table import Table, Tables
from ._types import Array, Count, MetricName
from ._warnings import lacks_class, warn

_Value = TypeVar("_Value", float, Array)


class Metric(NamedTuple):
    """A figure of a table of counts. `compute` gives it for many tables at once, and anything where it is undefined.

    One that `needs_probabilities` reads the scores' values and not just their order, so one class is enough for it,
    and coarsening moves it within its `bounds`.
    """

    title: str
    compute: Callable[[Tables], Array]
    higher_is_better: bool = True
    needs_negatives: bool = True
    moves_with_prevalence: bool = False
    needs_probabilities: bool = False
    bounds: Callable[[Table, int], tuple[float, float]] | None = None
    span: tuple[float, float] = 0.0, 1.0  # The values that it can take.

    def is_defined(self, positives: Array, negatives: Array) -> Array:
        if self.needs_probabilities:
            return positives + negatives > 0
        return (positives > 0) & ((negatives > 0) | (not self.needs_negatives))

    def warn_if_undefined(self, positives: Count, negatives: Count) -> bool:
        """Warn if one table's totals leave the metric undefined, and return whether they do."""
        if not self.needs_probabilities:
            return lacks_class(self.title, positives, negatives if self.needs_negatives else None)
        if is_empty := not positives + negatives:
            warn(f"{self.title} is undefined: there are no rows to count.")
        return is_empty

    def of_tables(self, tables: Tables) -> Array:
        """Each table's value, which is nan if it lacks a class that the metric needs."""
        with np.errstate(all="ignore"):
            return np.where(self.is_defined(tables.positives, tables.negatives), self.compute(tables), np.nan)

    def of_table(self, table: Table) -> float:
        """The table's value, or nan with a warning."""
        return math.nan if self.warn_if_undefined(*table.totals) else float(self.compute(table.alone())[0])


def roc_auc(max_fpr: float = 1.0) -> Metric:
    return Metric("ROC AUC", lambda tables: roc_area(max_fpr, whole=tables.is_whole).of_tables(tables))


def gini(roc_auc: _Value) -> _Value:
    return 2 * roc_auc - 1


def pr_auc(straight: bool = False) -> Metric:
    return _of_precision("The precision-recall area", lambda tables: summaries.pr_area(tables, straight))


def _of_precision(title: str, compute: Callable[[Tables], Array]) -> Metric:
    return Metric(title, compute, needs_negatives=False, moves_with_prevalence=True)


_LOSS = Metric(
    "The log loss",
    calibration.log_loss,
    higher_is_better=False,
    needs_negatives=False,
    moves_with_prevalence=True,
    needs_probabilities=True,
    bounds=calibration.log_loss_bounds,
)

METRICS: dict[MetricName, Metric] = {
    "roc_auc": roc_auc(),
    "average_precision": _of_precision("Average precision", PRECISION_AREA.of_tables),
    "pr_auc": pr_auc(),
    "gini": Metric("The Gini coefficient", lambda tables: gini(roc_auc().compute(tables)), span=(-1.0, 1.0)),
    "ks": Metric("KS", summaries.ks),
    "equal_error_rate": Metric("The equal error rate", summaries.equal_error_rate, higher_is_better=False),
    "break_even": _of_precision("The break-even point", summaries.break_even),
    "best_f1": _of_precision("The best F1", summaries.best_f1),
    "log_loss": _LOSS._replace(span=(0.0, math.inf)),
    "brier": _LOSS._replace(title="The Brier score", compute=calibration.brier, bounds=calibration.brier_bounds),
}


def named(name: MetricName, argument: str = "metric") -> Metric:
    check_choice(name, METRICS, argument)
    return METRICS[name]
