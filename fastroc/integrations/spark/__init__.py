"""Exact metrics for the columns of a Spark DataFrame.

The functions use only the DataFrame API, so they also work through Spark Connect. fastroc must be
installed on the executors.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import pyarrow
from numpy.typing import ArrayLike
from pyspark.sql import DataFrame, functions, types

from ..._inputs.labels import as_label
from ..._types import Label, MetricName
from ...counts import ThresholdCounts
from ...multiclass import ClassCounts
from ...streaming import Accumulator, ClassAccumulator
from .. import _accumulating, _ranges
from .._groups import as_metric_names
from . import _areas, _blocks, _columns, _indexers, _messages
from ._columns import Source
from ._groups import lazy_table

__all__ = [
    "average_precision_score",
    "class_counts",
    "grouped_table",
    "roc_auc_score",
    "threshold_counts",
]


def roc_auc_score(
    frame: DataFrame,
    y_true: str,
    y_score: str,
    *,
    sample_weight: str | None = None,
    pos_label: Label | None = None,
    max_fpr: float | None = None,
) -> float:
    """Compute the exact ROC AUC, without gathering the scores on the driver.

    Parameters
    ----------
    frame : pyspark.sql.DataFrame
    y_true : str
        The name of the column of labels: numbers, booleans or strings.
    y_score : str
        The name of the column of scores. It holds finite numbers, or else arrays or Spark ML
        vectors with a probability for each class. Labels are then positions in those.
    sample_weight : str, optional
        The name of a column of weights, which are zero or more.
    pos_label : int, float, bool or str, optional
        As in `fastroc.threshold_counts`.
    max_fpr : float, optional
        As in `fastroc.ThresholdCounts.roc_auc`.

    Returns
    -------
    float
        nan, with a warning, if a class is absent.

    Examples
    --------
    >>> from pyspark.sql import SparkSession
    >>> from fastroc.integrations.spark import roc_auc_score
    >>> rows = [(1, 0.9), (0, 0.6), (1, 0.3), (0, 0.1)]
    >>> frame = SparkSession.active().createDataFrame(rows, ["label", "score"])
    >>> roc_auc_score(frame, "label", "score")
    0.75
    """
    metric = _ranges.roc_auc(max_fpr, is_unweighted=sample_weight is None)
    source = _binary_source(frame, y_true, y_score, sample_weight)
    return _areas.exact_area(source, metric, pos_label)


def average_precision_score(
    frame: DataFrame,
    y_true: str,
    y_score: str,
    *,
    sample_weight: str | None = None,
    pos_label: Label | None = None,
) -> float:
    """Compute the exact average precision, without gathering the scores on the driver.

    Parameters
    ----------
    frame, y_true, y_score, sample_weight, pos_label
        As in `roc_auc_score`.

    Returns
    -------
    float
        nan, with a warning, if there are no positives.

    Examples
    --------
    >>> from pyspark.sql import SparkSession
    >>> from fastroc.integrations.spark import average_precision_score
    >>> rows = [(1, 0.9), (0, 0.6), (0, 0.3), (1, 0.1)]
    >>> frame = SparkSession.active().createDataFrame(rows, ["label", "score"])
    >>> average_precision_score(frame, "label", "score")
    0.75
    """
    source = _binary_source(frame, y_true, y_score, sample_weight)
    return _areas.exact_area(source, _ranges.AVERAGE_PRECISION, pos_label)


def threshold_counts(
    frame: DataFrame,
    y_true: str,
    y_score: str,
    *,
    sample_weight: str | None = None,
    pos_label: Label | None = None,
    max_bytes: int | None = None,
) -> ThresholdCounts:
    """Count each partition where it is, add the counts up on the executors, and return the sum.

    Parameters
    ----------
    frame, y_true, y_score, sample_weight, pos_label
        As in `roc_auc_score`.
    max_bytes : int, optional
        A cap on the size of the counts, as in `fastroc.Accumulator`. Without it, the result takes
        24 bytes on the driver for every distinct score.

    Returns
    -------
    ThresholdCounts

    Examples
    --------
    >>> from pyspark.sql import SparkSession
    >>> from fastroc.integrations.spark import threshold_counts
    >>> rows = [(1, 0.9), (0, 0.6), (1, 0.3), (0, 0.1)]
    >>> frame = SparkSession.active().createDataFrame(rows, ["label", "score"])
    >>> threshold_counts(frame, "label", "score").tp
    array([1, 1, 2, 2])
    """
    blank = Accumulator(pos_label, max_bytes=max_bytes)
    source = _binary_source(frame, y_true, y_score, sample_weight)
    count = partial(_count_binary, blank, as_label(pos_label, "pos_label"))
    return _total_counts(source, blank, count)


def class_counts(
    frame: DataFrame,
    y_true: str,
    y_score: str,
    *,
    sample_weight: str | None = None,
    labels: ArrayLike | None = None,
    ignore_label: Label | None = None,
    from_logits: bool | None = None,
    max_bytes: int | None = None,
) -> ClassCounts:
    """Count each class against the rest in every partition, and add the counts up on the executors.

    Parameters
    ----------
    frame : pyspark.sql.DataFrame
    y_true : str
        The name of a column of labels, or of arrays with 0 or 1 for each class.
    y_score : str
        The name of a column of arrays or Spark ML vectors, with a finite score for each class.
    sample_weight : str, optional
        The name of a column of weights, or of arrays with a weight for each class.
    labels : array-like of shape (classes,), optional
        The class of each score, as in `fastroc.class_counts`. Naming them saves a pass over
        `y_true`. By default, Spark ML vectors are in the order of the `StringIndexer` that
        numbered the labels.
    ignore_label, from_logits
        As in `fastroc.class_counts`.
    max_bytes : int, optional
        A cap on the size of the counts, as in `fastroc.ClassAccumulator`.

    Returns
    -------
    ClassCounts

    Examples
    --------
    >>> from pyspark.sql import SparkSession
    >>> from fastroc.integrations.spark import class_counts
    >>> rows = [(0, [0.7, 0.2, 0.1]), (1, [0.3, 0.3, 0.4]), (2, [0.1, 0.4, 0.5])]
    >>> frame = SparkSession.active().createDataFrame(rows, ["label", "probability"])
    >>> class_counts(frame, "label", "probability").roc_auc(average=None)
    array([1. , 0.5, 1. ])
    """
    source = _columns.class_source(frame, y_true, y_score, sample_weight)
    if labels is None and not source.holds_arrays("y_true"):
        labels = _find_classes(frame, source, ignore_label)
    blank = ClassAccumulator(labels, ignore_label, max_bytes, from_logits=from_logits)
    return _total_counts(source, blank, partial(_count_classes, blank))


def grouped_table(
    frame: DataFrame,
    y_true: str,
    y_score: str,
    groups: str | Sequence[str],
    metrics: MetricName | Iterable[MetricName] = ("roc_auc", "average_precision"),
    *,
    sample_weight: str | None = None,
    pos_label: Label | None = None,
) -> DataFrame:
    """Return a distributed frame with exact metrics for each group.

    The call reads the rows once to validate them. The metrics are computed when the result is used.

    Parameters
    ----------
    frame, y_true, y_score, sample_weight, pos_label
        As in `roc_auc_score`.
    groups : str or list of str
        The names of the key columns. Each combination of keys that occurs is a group, and its
        distinct scores must fit in one executor.
    metrics : str or list of str
        Names, as in `fastroc.GroupedCounts.metric`.

    Returns
    -------
    pyspark.sql.DataFrame
        The columns of `fastroc.GroupedCounts.table`, with the groups in no particular order.

    Examples
    --------
    >>> from pyspark.sql import SparkSession
    >>> from fastroc.integrations.spark import grouped_table
    >>> rows = [(1, 0.9, "fr"), (0, 0.1, "fr"), (1, 0.2, "jp"), (0, 0.3, "jp")]
    >>> frame = SparkSession.active().createDataFrame(rows, ["label", "score", "country"])
    >>> table = grouped_table(frame, "label", "score", "country", ["roc_auc"])
    >>> table.where("roc_auc < 0.5").collect()
    [Row(country='jp', rows=2, positives=1, roc_auc=0.0)]
    """
    keys: list[Any] = [groups]
    if isinstance(groups, list | tuple):
        keys = list(groups)
    source = _binary_source(frame, y_true, y_score, sample_weight, keys)
    return lazy_table(source, as_metric_names(metrics, keys), as_label(pos_label, "pos_label"))


def _binary_source(
    frame: DataFrame, y_true: str, y_score: str, sample_weight: str | None, keys: Sequence[str] = ()
) -> Source:
    source = _columns.binary_source(frame, y_true, y_score, sample_weight, keys)
    if source.holds_arrays("y_score"):
        _indexers.check_labels_are_positions(frame, y_true)
    return source


def _total_counts(source: Source, blank: Any, count: Callable[[pyarrow.Table], Any]) -> Any:
    """Count every block with this function, and return the counts of all blocks together."""
    total = _messages.add_up(source, count, _accumulating.add)
    with _columns.naming_columns(source.names):
        return _accumulating.total_counts(total or blank, is_weighted=source.is_weighted)


def _count_binary(blank: Accumulator, pos_label: Label | None, block: pyarrow.Table) -> Any:
    return _accumulating.accumulate_block(blank, *_blocks.binary_columns(block, pos_label))


def _count_classes(blank: ClassAccumulator, block: pyarrow.Table) -> Any:
    return _accumulating.accumulate_block(blank, *_blocks.columns_of(block))


def _labels_in(ignore_label: Label | None, block: pyarrow.Table) -> frozenset[Label]:
    return _accumulating.distinct_labels(ignore_label, block["y_true"])


def _find_classes(frame: DataFrame, source: Source, ignore_label: Label | None) -> ArrayLike:
    """Return the class of each score, from the labels of all partitions. One may lack some."""
    only_labels = source._replace(frame=source.frame.select("y_true"))
    found = _messages.add_up(only_labels, partial(_labels_in, ignore_label), frozenset.union)
    _ranges.check_not_empty(found)

    scores = source.frame.where(functions.col("y_score").isNotNull())
    first = scores.select(functions.size("y_score")).first()
    y_true = source.names["y_true"]
    y_score = source.names["y_score"]
    if first is None:
        raise ValueError(f"Column {y_score!r} is null in every row. Pass a column of scores.")
    n_columns = first[0]

    # Follow what a StringIndexer says of the entries' order.
    if _indexers.is_indexed(frame, y_true):
        return range(n_columns)
    _indexers.check_labels_are_positions(frame, y_true)
    if isinstance(source.type_of("y_true"), types.StringType):
        indexed = _indexers.order_of_text_labels(frame, y_true, y_score, found)
        if indexed is not None:
            return indexed

    with _columns.naming_columns(source.names):
        return _accumulating.classes_of_all_blocks(found, n_columns, ignore_label)
