"""The frame with a row for each group. Spark's own shuffle and sort bring a group together."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow
import pyarrow.compute
from pyspark.sql import DataFrame, types

from ..._inputs.rows import CheckedRows
from ..._types import Array, Label, MetricName
from .. import _groups
from . import _blocks, _messages
from ._columns import Source, key_columns, naming_columns


class _GroupQuery(NamedTuple):
    """What every task needs to know. `names` are those of the source."""

    names: dict[str, str]
    metrics: list[MetricName]
    pos_label: Label | None

    @property
    def keys(self) -> list[str]:
        return key_columns(self.names)

    @property
    def is_weighted(self) -> bool:
        return "sample_weight" in self.names


def lazy_table(source: Source, metrics: list[MetricName], pos_label: Label | None) -> DataFrame:
    """Validate the rows now, and return the frame that `grouped_table` describes."""
    query = _GroupQuery(source.names, metrics, pos_label)

    # Once the caller runs the lazy frame, a refusal could only be a Java stack trace.
    survey = _messages.add_up(source, partial(_survey_block, query), _groups.join_surveys)
    with naming_columns(source.names):
        (survey or _groups.Survey()).check(pos_label)

    # Equal rows are joined before the shuffle, so that no task receives all rows of a long tie.
    key_fields = [types.StructField(key, source.type_of(key)) for key in query.keys]
    joined_schema = types.StructType(list(key_fields))
    joined_schema.add("positive", types.BooleanType())
    joined_schema.add("score", source.exact_score_type)
    joined_schema.add("weight", types.DoubleType())
    joined = source.frame.mapInArrow(partial(_join_equal_rows, query), joined_schema)

    # Sorting lets a task finish some groups at a time, however large its partition is.
    by_group = joined.repartition(*query.keys).sortWithinPartitions(*query.keys)

    figures = _groups.empty_figures(metrics, is_weighted=source.is_weighted)
    table_schema = types.StructType(list(key_fields))
    for name, column in figures.items():
        if column.dtype.kind == "i":
            table_schema.add(name, types.LongType())
        else:
            table_schema.add(name, types.DoubleType())
    table = by_group.mapInArrow(partial(_measure_groups, query), table_schema)
    return table.toDF(*[source.names[key] for key in query.keys], *figures)


def _checked(query: _GroupQuery, block: pyarrow.Table) -> CheckedRows:
    """Validate a block of the source, and return its rows."""
    y_true, y_score, sample_weight = _blocks.binary_columns(block, query.pos_label)
    keys = {query.names[key]: block[key] for key in query.keys}
    return _groups.check_block(query.metrics, query.pos_label, y_true, y_score, sample_weight, keys)


def _survey_block(query: _GroupQuery, block: pyarrow.Table) -> _groups.Survey:
    return _groups.Survey.of(_checked(query, block), query.pos_label)


def _join_equal_rows(
    query: _GroupQuery, batches: Iterable[pyarrow.RecordBatch]
) -> Iterator[pyarrow.RecordBatch]:
    """Yield each block's distinct keys, classes and scores, with their rows' number or weight."""

    def join(block: pyarrow.Table) -> pyarrow.Table:
        # The rows may have changed since they were validated.
        rows = _checked(query, block)
        scores = rows.scores[0]
        if scores.dtype != np.int64:
            scores = scores.astype(np.float64)
        weights = rows.weights
        if weights is None:
            weights = np.ones(len(scores))

        columns = {key: block[key] for key in query.keys}
        columns.update(positive=rows.positive, score=scores, weight=weights)
        distinct = [*query.keys, "positive", "score"]
        grouped = pyarrow.table(columns).group_by(distinct, use_threads=False)
        joined = grouped.aggregate([("weight", "sum")])
        return joined.select([*distinct, "weight_sum"]).rename_columns(list(columns))

    for message in _messages.read_blocks(join, query.names, batches):
        if message.error is not None:
            raise ValueError(message.error)
        yield from message.value.to_batches()


def _measure_groups(
    query: _GroupQuery, batches: Iterable[pyarrow.RecordBatch]
) -> Iterator[pyarrow.RecordBatch]:
    """Yield a row for each group of a partition that is sorted by its keys."""
    for rows in _complete_groups(query.keys, batches):
        starts_group = _starts_group(query.keys, rows)
        figures = _groups.figures_of_groups(
            query.metrics,
            starts_group.cumsum() - 1,
            np.asarray(rows["positive"]),
            np.asarray(rows["score"]),
            np.asarray(rows["weight"]),
            weights_count_rows=not query.is_weighted,
        )
        keys = {key: rows[key].filter(starts_group) for key in query.keys}
        yield from pyarrow.table(keys | figures).to_batches()


def _complete_groups(
    keys: list[str], batches: Iterable[pyarrow.RecordBatch]
) -> Iterator[pyarrow.Table]:
    """Yield sorted rows in blocks that each end where a group ends."""
    # The last group of a block may go on in the next block, so its rows wait.
    waiting: list[pyarrow.Table] = []
    for block in _blocks.blocks_of(batches):
        last_start = np.flatnonzero(_starts_group(keys, block))[-1]
        if last_start > 0:
            yield pyarrow.concat_tables([*waiting, block[:last_start]])
            waiting = []
        waiting.append(block[last_start:])
    if waiting:
        yield pyarrow.concat_tables(waiting)


def _starts_group(keys: list[str], rows: pyarrow.Table) -> Array:
    """Return, for each of some sorted rows, whether its keys differ from the row before."""
    starts_group = np.zeros(rows.num_rows, bool)
    starts_group[0] = True
    for key in keys:
        differs = pyarrow.compute.not_equal(rows[key][1:], rows[key][:-1])
        starts_group[1:] |= np.asarray(differs, bool)
    return starts_group
