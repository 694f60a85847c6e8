"""The lazy dataframe with a row for each group. Dask's own shuffle brings a group together."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import dask.dataframe
import numpy as np
import pandas

from ..._inputs.labels import as_label
from ..._types import Label, MetricName
from .. import _groups
from . import _blocks


@dataclass(frozen=True)
class _PartitionLayout:
    """What every partition needs. A partition has labels, scores, any weights, and then keys."""

    metrics: list[MetricName]
    pos_label: Label | None
    key_names: list[Hashable]
    is_weighted: bool

    def keys_of(self, frame: Any) -> Any:
        return frame.iloc[:, -len(self.key_names) :]

    def weights_of(self, partition: pandas.DataFrame) -> pandas.Series | None:
        return partition.iloc[:, 2] if self.is_weighted else None


def lazy_table(
    y_true: Any,
    y_score: Any,
    groups: Any,
    metrics: MetricName | Iterable[MetricName],
    sample_weight: Any,
    pos_label: Label | None,
) -> dask.dataframe.DataFrame:
    """Return the dataframe that `grouped_table` describes."""
    keys = _named_keys(groups)
    key_names = [name for name, _ in keys]
    layout = _PartitionLayout(
        _groups.as_metric_names(metrics, key_names),
        as_label(pos_label, "pos_label"),
        key_names,
        is_weighted=sample_weight is not None,
    )
    key_arguments = {f"groups[{name!r}]": column for name, column in keys}
    frame = _as_frame(_blocks.as_arguments(y_true, y_score, sample_weight, key_arguments))

    # Validate each partition where it is, while errors can still name the user's rows. The
    # result waits for all of these checks, because it needs their surveys.
    surveys = frame.map_partitions(_survey_partition, layout, meta=("survey", object))
    surveys = surveys.repartition(npartitions=1)

    key_columns = list(frame.columns[-len(keys) :])
    for name in key_columns:
        if frame.dtypes[name].kind == "f":
            # Dask would send -0.0 and 0.0 to different partitions. Adding zero makes both 0.0.
            frame[name] = frame[name] + 0
    shuffled = frame.shuffle(key_columns, ignore_index=True)

    no_groups = _table_of_partition(shuffled._meta, layout)
    return shuffled.map_partitions(_checked_table, surveys, layout, meta=no_groups)


def _named_keys(groups: Any) -> list[tuple[Hashable, Any]]:
    """Return each key column with the name that it has in `GroupedCounts.table`."""
    if isinstance(groups, Mapping):
        return list(groups.items())
    if isinstance(groups, dask.dataframe.DataFrame):
        return [(name, groups[name]) for name in groups.columns]
    # An array has a name too, but that is the name of its tasks.
    if isinstance(groups, dask.dataframe.Series) and groups.name and isinstance(groups.name, str):
        return [(groups.name, groups)]
    return [("group", groups)]


def _as_frame(arguments: Mapping[str, Any]) -> dask.dataframe.DataFrame:
    """Return a dataframe with a column for each argument."""
    _blocks.check_single_columns(arguments)
    if not _blocks.is_array(arguments["y_true"]):
        return _blocks.joined_frame(list(arguments.values()))
    columns = []
    for array in _blocks.aligned_arrays(arguments):
        if array.dtype.kind in "Mm":
            # pandas has no unit of time that is longer than a second.
            array = array.astype(np.promote_types(array.dtype, f"{array.dtype.char}8[s]"))
        columns.append(dask.dataframe.from_dask_array(array))
    return _blocks.joined_frame(columns)


def _survey_partition(
    partition: pandas.DataFrame, layout: _PartitionLayout, partition_info: Any = None
) -> pandas.Series:
    """Validate one partition of the user's, and return its survey if it has rows."""
    if partition.empty:
        return pandas.Series([], name="survey", dtype=object)
    keys = layout.keys_of(partition).set_axis(layout.key_names, axis="columns")
    rows = _blocks.call_on_block(
        partition_info["number"],
        partial(_groups.check_block, layout.metrics, layout.pos_label),
        partition.iloc[:, 0],
        partition.iloc[:, 1],
        layout.weights_of(partition),
        keys.squeeze(axis="columns"),
    )
    return pandas.Series([_groups.Survey.of(rows, layout.pos_label)], name="survey", dtype=object)


def _checked_table(
    partition: pandas.DataFrame, surveys: pandas.Series, layout: _PartitionLayout
) -> pandas.DataFrame:
    """Make the checks that need all partitions, and then do as `_table_of_partition` does."""
    _groups.join_surveys(*surveys).check(layout.pos_label)
    return _table_of_partition(partition, layout)


def _table_of_partition(partition: pandas.DataFrame, layout: _PartitionLayout) -> pandas.DataFrame:
    """Return a row for each group of a shuffled partition, which holds all of their rows."""
    keys = layout.keys_of(partition)
    if partition.empty:
        figures = _groups.empty_figures(layout.metrics, is_weighted=layout.is_weighted)
    else:
        rows = _groups.check_block(
            layout.metrics,
            layout.pos_label,
            partition.iloc[:, 0],
            partition.iloc[:, 1],
            layout.weights_of(partition),
        )
        # Groups are numbered as they first occur, which is also the order of the keys kept here.
        numbers = keys.groupby(list(keys.columns), sort=False, observed=True).ngroup()
        keys = keys[~numbers.duplicated().to_numpy()]
        figures = _groups.figures_of_groups(
            layout.metrics, numbers.to_numpy(), rows.positive, rows.scores[0], rows.weights
        )
    named_keys = keys.set_axis(layout.key_names, axis="columns").reset_index(drop=True)
    return pandas.concat([named_keys, pandas.DataFrame(figures)], axis="columns")
