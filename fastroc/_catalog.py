"""Every metric that can be asked for by name, once. Groups, classes, the bootstrap and the boosters all read this."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ._inputs.values import check_choice
from ._tables import summaries
from ._tables.areas import PRECISION_AREA, roc_area
from ._tables.table import Table, Tables
from ._types import Array, MetricName
from ._warnings import lacks_class


class Metric(NamedTuple):
    """A figure of a table of counts. `compute` gives it for many tables at once, and anything where it is undefined."""

    title: str
    compute: Callable[[Tables], Array]
    higher_is_better: bool = True
    needs_negatives: bool = True
    moves_with_prevalence: bool = False

    def of_tables(self, tables: Tables) -> Array:
        """Each table's value, which is nan if it lacks a class that the metric needs."""
        defined = (tables.positives > 0) & ((tables.negatives > 0) | (not self.needs_negatives))
        with np.errstate(all="ignore"):
            return np.where(defined, self.compute(tables), np.nan)

    def of_table(self, table: Table) -> float:
        """The table's value, or nan with a warning."""
        if lacks_class(self.title, table.positives, table.negatives if self.needs_negatives else None):
            return math.nan
        return float(self.compute(table.alone())[0])


def roc_auc(max_fpr: float = 1.0) -> Metric:
    return Metric("ROC AUC", lambda tables: roc_area(max_fpr, whole=tables.is_whole).of_tables(tables))


METRICS: dict[MetricName, Metric] = {
    "roc_auc": roc_auc(),
    "average_precision": Metric(
        "Average precision", PRECISION_AREA.of_tables, needs_negatives=False, moves_with_prevalence=True
    ),
    "gini": Metric("The Gini coefficient", lambda tables: 2 * roc_auc().compute(tables) - 1),
    "ks": Metric("KS", summaries.ks),
}


def named(name: MetricName, argument: str = "metric") -> Metric:
    check_choice(name, METRICS, argument)
    return METRICS[name]
