"""Sort each column of scores once, for both its counts and its intervals and tests."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from .._inputs.labels import encode
from ..counts import ThresholdCounts
from ..uncertainty import placements
from ..uncertainty.placements import Placements
from ..uncertainty.sample import Sample, without_weightless_rows
from .columns import ScoredRows


class CountedModel(NamedTuple):
    """A model, or a class against the rest, after its sort.

    Attributes
    ----------
    name : str
    counts : ThresholdCounts
    sample : Sample
        The rows that have any weight.
    placements : Placements or None
        Those of the rows of `sample`. None if the counts are enough, or if a class is absent.
    """

    name: str
    counts: ThresholdCounts
    sample: Sample
    placements: Placements | None


def count_models(rows: ScoredRows) -> Iterator[CountedModel]:
    """Yield each model or class in turn, so that only those in use take memory for placements."""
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
        needs_placements = len(names) > 1 or not rows.is_simple_sample
        for name, scores in zip(names, sample.models, strict=True):
            if needs_placements and all(sample.class_rows):
                table, of_rows = placements.with_table(sample, scores)
                yield CountedModel(name, ThresholdCounts._of(table), sample, of_rows)
            else:
                yield CountedModel(name, sample.counts(scores), sample, None)
