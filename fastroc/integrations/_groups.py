"""The rows of `GroupedCounts.table` for groups that are spread over a cluster.

The engine moves each group's rows into one partition, and keeps the keys in its own types. The
functions here see only a number for each group.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from .._inputs.labels import check_default_classes, check_pos_label
from .._inputs.rows import CheckedRows, checked_rows
from .._tables import catalog
from .._types import Array, Label, MetricName
from ..grouped import grouped_counts


def as_metric_names(
    metrics: MetricName | Iterable[MetricName], key_names: Sequence[Hashable]
) -> list[MetricName]:
    """Return the metrics as a list. Refuse what `GroupedCounts.table` would, before any work."""
    if isinstance(metrics, str):
        metrics = [metrics]
    names = list(dict.fromkeys(metrics))
    if not key_names or len(set(key_names)) < len(key_names):
        raise ValueError(f"groups has the columns {key_names}. Pass one or more, named apart.")
    grouped_counts([1], [0.5], {name: [0] for name in key_names}).table(names)
    return names


def check_block(
    metrics: list[MetricName],
    pos_label: Label | None,
    y_true: object,
    y_score: object,
    sample_weight: object,
    keys: object,
) -> CheckedRows:
    """Validate one block that has rows, before a shuffle loses their places."""
    rows = checked_rows(
        y_true, {"y_score": y_score}, sample_weight, pos_label, keys={"groups": keys}, batch=True
    )
    # The two extreme scores show whether a metric that needs probabilities would refuse any.
    scores = rows.scores[0]
    if rows.weights is not None:
        scores = scores[rows.weights > 0]
    if len(scores) > 0:
        try:
            grouped_counts([0, 1], [scores.min(), scores.max()], [0, 0]).table(metrics)
        except ValueError as error:
            raise ValueError(f"y_score does not suit these metrics. {error}") from error
    return rows


def check_labels(labels: frozenset[Label], pos_label: Label | None) -> None:
    """Check the labels of all blocks together, as `grouped_counts` would."""
    if pos_label is None:
        check_default_classes(sorted(labels))
    else:
        check_pos_label(pos_label, np.array(sorted(labels, key=str), object))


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

    The rows have been validated. There may be none, and all weights may be zero. With
    `weights_count_rows`, a weight is a number of equal rows, and the figures are those rows' own.
    """
    # `grouped_counts` needs something to count. So add a last group of one row, and drop it below.
    if weights is not None:
        weights = np.append(weights, 1)
    counts = grouped_counts(
        np.append(positive, True),
        np.append(scores, scores.dtype.type(0)),
        np.append(group_numbers, group_numbers.max(initial=0) + 1),
        sample_weight=weights,
    )

    tables = counts._tables
    if weights_count_rows:
        # Sums of whole weights are exact in float64, up to 2**53 rows in a group.
        tables = tables._replace(tp=tables.tp.astype(np.int64), fp=tables.fp.astype(np.int64))

    figures = {"rows": tables.positives + tables.negatives, "positives": tables.positives}
    for name in metrics:
        figures[name] = catalog.named(name).of_tables(tables)
    return {name: column[:-1] for name, column in figures.items()}


def empty_figures(metrics: list[MetricName], *, is_weighted: bool) -> dict[str, Array]:
    """Return the figures of no group at all, which give the columns' names and dtypes."""
    weights = np.empty(0) if is_weighted else None
    return figures_of_groups(
        metrics, np.empty(0, np.int64), np.empty(0, bool), np.empty(0), weights
    )
