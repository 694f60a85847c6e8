"""What the bootstrap measures in each resample: a metric by name, or the user's function.

Each of these is a `resampling.Measure`. It takes one model's sorted rows for each class and a
matrix of draws, and returns a value for each resample.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .._inputs.values import as_returned_number
from .._tables import catalog
from .._tables.table import Table, Tables
from .._types import Array, Label, MetricName
from ..counts import ThresholdCounts
from ..multiclass import ClassCounts
from .sorted_rows import SortedRows


@dataclass
class NamedMetric:
    """A metric of the catalog, averaged over the classes in which a resample defines it.

    If it `weighs_classes`, each class counts for its positives in that resample.
    """

    name: MetricName
    weighs_classes: bool

    def __call__(self, classes: Sequence[SortedRows], draws: Array) -> Array:
        if len(classes) == 1:
            values, _ = self._of_class(classes[0], draws)
            return values

        values = np.empty((len(classes), len(draws)))
        weights = np.empty_like(values)
        for index, rows in enumerate(classes):
            values[index], weights[index] = self._of_class(rows, draws)
        weights *= ~np.isnan(values)
        with np.errstate(invalid="ignore"):
            return np.nansum(values * weights, axis=0) / weights.sum(axis=0)

    def _of_class(self, rows: SortedRows, draws: Array) -> tuple[Array, Array]:
        """Return one class's value in each resample, and its weight in the average."""
        equal_weights = np.ones(len(draws))
        if self.name in ("roc_auc", "gini") and rows.can_count_pairs and not self.weighs_classes:
            values = rows.roc_auc(draws)
            if self.name == "gini":
                values = catalog.gini(values)
            return values, equal_weights

        metric = catalog.named(self.name)
        batch_values = []
        batch_positives = []
        for tables in rows.tables(draws, temporary=not metric.needs_probabilities):
            batch_values.append(metric.of_tables(tables))
            batch_positives.append(tables.positives)
        if self.weighs_classes:
            return np.concatenate(batch_values), np.concatenate(batch_positives)
        return np.concatenate(batch_values), equal_weights


@dataclass
class MulticlassLoss:
    """The log loss or the Brier score of exclusive classes, as the function of its name gives it.

    Each is a sum over the classes' tables. The log loss reads only a row's true class, and so only
    the positives of each table.
    """

    name: MetricName
    n_classes: int

    def __call__(self, classes: Sequence[SortedRows], draws: Array) -> Array:
        sums = np.zeros((2, len(draws)))
        for rows in classes:
            sums += np.hstack([self._loss_and_weight(tables) for tables in rows.tables(draws)])
        return self._mean(*sums)

    @property
    def span(self) -> tuple[float, float]:
        """The least and the greatest value that the loss can take."""
        if self.name == "brier" and self.n_classes > 2:
            return 0.0, 2.0
        return catalog.named(self.name).span

    def of_counts(self, counts: ClassCounts) -> float:
        """Return the loss of the rows that were counted."""
        return float(self._mean(*self._loss_and_weight(counts._tables).sum(axis=1)))

    def _loss_and_weight(self, tables: Tables) -> Array:
        """Return two rows: each table's total loss, and the weight of the entries that it reads."""
        if self.name == "log_loss":
            tables = tables._replace(fp=np.zeros_like(tables.fp))
        weights = tables.positives + tables.negatives
        mean_losses = np.nan_to_num(catalog.named(self.name).of_tables(tables))
        return np.array([mean_losses * weights, weights])

    def _mean(self, loss: Array, weight: Array) -> Array:
        # The Brier score reads every row once for each class. That of two classes is halved.
        if self.name == "brier" and self.n_classes > 2:
            return self.n_classes * loss / weight
        return loss / weight


@dataclass
class FunctionOfCounts:
    """A function of `ThresholdCounts`. It is not called for a resample that lacks a class."""

    function: Callable[..., object]
    pos_label: Label

    def __call__(self, classes: Sequence[SortedRows], draws: Array) -> Array:
        (rows,) = classes
        return np.array([self._of_table(table) for table in rows.each_table(draws)])

    def _of_table(self, table: Table) -> float:
        if not all(table.totals):
            return math.nan
        return as_returned_number(self.function(ThresholdCounts._of(table, self.pos_label)))


@dataclass
class FunctionOfClassCounts:
    """A function of `ClassCounts`, whose classes have these `labels`."""

    function: Callable[..., object]
    labels: list[Label]

    def __call__(self, classes: Sequence[SortedRows], draws: Array) -> Array:
        values = np.empty(len(draws))
        for resample in range(len(draws)):
            one_resample = draws[resample : resample + 1]
            values[resample] = self._of_parts([next(rows.tables(one_resample)) for rows in classes])
        return values

    def _of_parts(self, parts: list[Tables]) -> float:
        counts = ClassCounts._of(self.labels, Tables.join(parts))
        return as_returned_number(self.function(counts))
