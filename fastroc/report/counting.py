"""Sort each column of scores once, for both its counts and its intervals and tests."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from .._inputs.labels import encode
from .._tables.influences import AVERAGE_PRECISION, ROC_AUC, Analytic
from .._threads import run_tasks, threads_for
from .._types import Array
from ..counts import ThresholdCounts
from ..uncertainty import influences, spread
from ..uncertainty.influences import Influences
from ..uncertainty.sample import Sample, without_weightless_rows
from ..uncertainty.spread import JointEstimate
from .columns import ScoredRows

# The metrics that get an interval and a paired test.
TESTED_METRICS = (ROC_AUC, AVERAGE_PRECISION)


class CountedModel(NamedTuple):
    """A model, or a class against the rest, after its sort.

    Attributes
    ----------
    name : str
    counts : ThresholdCounts
    sample : Sample
        The rows that have any weight.
    influences : dict of Influences
        Those on each tested metric. There are none if the counts are enough, or a class is absent.
    """

    name: str
    counts: ThresholdCounts
    sample: Sample
    influences: dict[Analytic, Influences]

    def estimate(self, analytic: Analytic, first_model: CountedModel | None) -> JointEstimate:
        """Return this model's estimate of a metric, and after it that of any first model."""
        models = [self] if first_model is None else [self, first_model]
        if self.influences:
            of_models = [model.influences[analytic] for model in models]
            return spread.joint_estimate(analytic, self.sample, of_models)
        if not all(self.sample.class_rows):
            return spread.undefined(
                [analytic.metric.of_table(each.counts._table) for each in models]
            )
        return spread.of_counts(analytic, self.counts._table)


def count_models(rows: ScoredRows) -> Iterator[CountedModel]:
    """Yield each model or class in turn, so that only those in use take memory for influences."""
    clusters = rows.clusters
    if clusters is not None:
        # A slice may lack some of the clusters.
        _, clusters = encode(clusters)

    # Each problem has its positive rows, and the names of the columns that score them.
    problems = [(0, list(rows.scores))]
    if rows.has_many_classes:
        problems = [(index, [name]) for index, name in enumerate(rows.scores)]

    for index, names in problems:
        columns = [rows.scores[name] for name in names]
        sample = Sample(rows.is_positive(index), rows.weights, clusters, columns, pos_label=1)
        sample = without_weightless_rows(sample)

        # The counts lose track of each row's weight, its cluster and its scores in other models.
        needs_rows = len(names) > 1 or not rows.is_simple_sample
        for name, scores in zip(names, sample.models, strict=True):
            if needs_rows and all(sample.class_rows):
                yield _with_influences(name, sample, scores)
            else:
                yield CountedModel(name, sample.counts(scores), sample, {})


def _with_influences(name: str, sample: Sample, scores: Array) -> CountedModel:
    ranking = influences.ranked(sample, scores)

    def of_metric(analytic: Analytic) -> Influences:
        return influences.of_ranking(analytic, sample, ranking)

    found = run_tasks(of_metric, TESTED_METRICS, threads_for(len(scores)))
    by_metric = dict(zip(TESTED_METRICS, found, strict=True))
    return CountedModel(name, ThresholdCounts._of(ranking.table), sample, by_metric)
