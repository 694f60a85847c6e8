"""The rows of `GroupedCounts.table` for groups that are spread over a cluster.

The engine moves each group's rows into one partition, and keeps the keys in its own types. The
functions here see only a number for each group.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from .._inputs.arguments import read_arguments
from .._inputs.groups import check_key_names
from .._inputs.positives import check_all_labels, telling_labels
from .._inputs.probabilities import not_a_probability
from .._inputs.rows import CheckedRows, checked_rows
from .._inputs.values import check_column_names
from .._sorting.rows import Rows
from .._sorting.segments import of_groups
from .._tables import catalog
from .._types import Array, Label, MetricName
from ._ranges import check_not_empty, join_labels


class Survey(NamedTuple):
    """What the checks on all the rows need to know of some blocks."""

    labels: frozenset[Label] = frozenset()
    has_weight: bool = False

    @staticmethod
    def of(rows: CheckedRows, pos_label: Label | None) -> Survey:
        has_weight = rows.weights is None or bool(rows.weights.any())
        return Survey(frozenset(telling_labels(rows.classes, pos_label)), has_weight)

    def check(self, pos_label: Label | None) -> None:
        check_not_empty(self.has_weight)
        check_all_labels(self.labels, pos_label)


def join_surveys(*surveys: Survey) -> Survey:
    labels = join_labels(survey.labels for survey in surveys)
    return Survey(labels, any(survey.has_weight for survey in surveys))


def as_metric_names(
    metrics: MetricName | Iterable[MetricName], key_names: Sequence[Hashable]
) -> list[MetricName]:
    """Return the metrics as a list. Refuse what `GroupedCounts.table` would, before any work."""
    if isinstance(metrics, str):
        metrics = [metrics]
    names = list(dict.fromkeys(metrics))
    for name in names:
        catalog.named(name, "The metric")
    check_column_names(key_names, "groups")
    check_key_names(key_names, names)
    return names


def check_block(
    metrics: list[MetricName],
    pos_label: Label | None,
    y_true: object,
    y_score: object,
    sample_weight: object,
    keys: object = None,
) -> CheckedRows:
    """Validate one block that has rows, before a shuffle loses their places."""
    arguments = read_arguments(y_true, {"y_score": y_score}, sample_weight, keys={"groups": keys})
    rows = checked_rows(arguments, pos_label, batch=True)
    if any(catalog.named(name).needs_probabilities for name in metrics):
        scores = rows.scores[0]
        if rows.weights is not None:
            scores = scores[rows.weights > 0]
        strays = scores[(scores < 0) | (scores > 1)]
        if len(strays):
            raise not_a_probability(strays[0].item())
    return rows


def figures_of_groups(
    metrics: list[MetricName],
    group_numbers: Array,
    positive: Array,
    scores: Array,
    weights: Array | None,
    *,
    weights_count_rows: bool = False,
) -> dict[str, Array]:
    """Return the columns `rows`, `positives` and one for each metric, by ascending group number.

    The rows have been validated, and the groups are numbered from 0. All weights may be zero. With
    `weights_count_rows`, a weight is a number of equal rows, and the figures are those rows' own.
    """
    n_groups = int(group_numbers.max()) + 1
    tables = of_groups(group_numbers, n_groups, Rows(positive, scores, weights)).tables()
    if weights_count_rows:
        # Sums of whole weights are exact in float64, up to 2**53 rows in a group.
        tables = tables._replace(tp=tables.tp.astype(np.int64), fp=tables.fp.astype(np.int64))

    figures = {"rows": tables.positives + tables.negatives, "positives": tables.positives}
    for name in metrics:
        figures[name] = catalog.named(name).of_tables(tables)
    return figures


def empty_figures(metrics: list[MetricName], *, is_weighted: bool) -> dict[str, Array]:
    """Return the figures of no group at all, which give the columns' names and dtypes."""
    no_counts = np.empty(0, np.float64 if is_weighted else np.int64)
    return {"rows": no_counts, "positives": no_counts} | {name: np.empty(0) for name in metrics}
