"""What the bootstrap measures: a metric by name or a function, of a binary problem or of many classes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .. import _catalog
from .._tables.table import Tables
from .._types import Array, Label, MetricName
from ..counts import ThresholdCounts
from ..multiclass import ClassCounts
from .ranking import Ranking


def as_number(value: object) -> float:
    if value is None:
        return math.nan
    if (array := np.asarray(value)).ndim or array.dtype.kind not in "biuf":
        raise ValueError(f"metric must return a single number, but it returned a {type(value).__name__}.")
    return float(array)


@dataclass
class Named:
    """A metric of the catalog, averaged over the classes in which a resample defines it."""

    name: MetricName
    is_weighted: bool

    def __call__(self, rankings: Sequence[Ranking], times: Array) -> Array:
        if len(rankings) == 1:
            return self._of_class(rankings[0], times)[0]
        values, weights = map(np.array, zip(*(self._of_class(each, times) for each in rankings), strict=True))
        weights = weights * ~np.isnan(values)
        with np.errstate(invalid="ignore"):
            return np.nansum(values * weights, axis=0) / weights.sum(axis=0)

    def _of_class(self, ranking: Ranking, times: Array) -> tuple[Array, Array]:
        if self.name in ("roc_auc", "gini") and ranking.counts_pairs and not self.is_weighted:
            areas = ranking.roc_auc(times)
            return _catalog.gini(areas) if self.name == "gini" else areas, np.ones(len(times))
        metric = _catalog.named(self.name)
        tables = ranking.tables(times, fleeting=not metric.needs_probabilities)
        values, positives = np.hstack([[metric.of_tables(each), each.positives] for each in tables])
        return values, positives if self.is_weighted else np.ones(len(times))


@dataclass
class OfCounts:
    """A function of `ThresholdCounts`. It is not asked about a resample that lacks a class."""

    function: Callable[..., object]
    pos_label: Label

    def __call__(self, rankings: Sequence[Ranking], times: Array) -> Array:
        counts = (ThresholdCounts._of(table, self.pos_label) for table in rankings[0].each_table(times))
        return np.array([as_number(self.function(each)) if all(each._table.totals) else math.nan for each in counts])


@dataclass
class OfClassCounts:
    """A function of `ClassCounts`."""

    function: Callable[..., object]
    classes: list[Label]

    def __call__(self, rankings: Sequence[Ranking], times: Array) -> Array:
        joined = (Tables.join([next(each.tables(row[None])) for each in rankings]) for row in times)
        return np.array([as_number(self.function(ClassCounts._of(self.classes, each))) for each in joined])
