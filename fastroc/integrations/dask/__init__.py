"""Exact metrics for Dask arrays and dataframe columns that do not fit in memory.

The functions run on the current scheduler, and survive the loss of a worker.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from ..._inputs.frames import column_names
from ..._types import Label, MetricName
from ...counts import ThresholdCounts
from ...multiclass import ClassCounts
from ...streaming import Accumulator, ClassAccumulator
from .. import _accumulating, _ranges
from . import _areas, _blocks
from ._blocks import Column, Graph, Matrix

if TYPE_CHECKING:
    import dask.dataframe

__all__ = [
    "average_precision_score",
    "class_counts",
    "grouped_table",
    "roc_auc_score",
    "threshold_counts",
]


def roc_auc_score(
    y_true: Column,
    y_score: Column,
    *,
    sample_weight: Column | None = None,
    pos_label: Label | None = None,
    max_fpr: float | None = None,
    n_ranges: int | None = None,
) -> float:
    """Compute the exact ROC AUC, without gathering the scores on one machine.

    Parameters
    ----------
    y_true, y_score, sample_weight : Dask arrays, or columns of one dataframe
        As in `fastroc.threshold_counts`.
    pos_label : int, float, bool or str, optional
        As in `fastroc.threshold_counts`.
    max_fpr : float, optional
        As in `fastroc.ThresholdCounts.roc_auc`.
    n_ranges : int, optional
        The scores are split into this many ranges, each of which must fit in one worker. By
        default there is one for each block, up to 64, and at least one for every 8 blocks.

    Returns
    -------
    float
        nan, with a warning, if a class is absent.

    Examples
    --------
    >>> import dask.array as da
    >>> from fastroc.integrations.dask import roc_auc_score
    >>> y = da.from_array([1, 0, 1, 0], chunks=2)
    >>> score = da.from_array([0.9, 0.6, 0.3, 0.1], chunks=2)
    >>> roc_auc_score(y, score)
    0.75
    """
    metric = _ranges.roc_auc(max_fpr, is_unweighted=sample_weight is None)
    graph = _binary_graph(y_true, y_score, sample_weight)
    return _areas.exact_area(graph, metric, pos_label, n_ranges)


def average_precision_score(
    y_true: Column,
    y_score: Column,
    *,
    sample_weight: Column | None = None,
    pos_label: Label | None = None,
    n_ranges: int | None = None,
) -> float:
    """Compute the exact average precision, without gathering the scores on one machine.

    Parameters
    ----------
    y_true, y_score, sample_weight, pos_label, n_ranges
        As in `roc_auc_score`.

    Returns
    -------
    float
        nan, with a warning, if there are no positives.

    Examples
    --------
    >>> import dask.array as da
    >>> from fastroc.integrations.dask import average_precision_score
    >>> y = da.from_array([1, 0, 0, 1], chunks=2)
    >>> score = da.from_array([0.9, 0.6, 0.3, 0.1], chunks=2)
    >>> average_precision_score(y, score)
    0.75
    """
    graph = _binary_graph(y_true, y_score, sample_weight)
    return _areas.exact_area(graph, _ranges.AVERAGE_PRECISION, pos_label, n_ranges)


def threshold_counts(
    y_true: Column,
    y_score: Column,
    sample_weight: Column | None = None,
    pos_label: Label | None = None,
    max_bytes: int | None = None,
) -> ThresholdCounts:
    """Count each block where it is, and add the counts up in a tree.

    Parameters
    ----------
    y_true, y_score, sample_weight, pos_label
        As in `roc_auc_score`.
    max_bytes : int, optional
        A cap on the size of the counts, as in `fastroc.Accumulator`. Without it, the result has a
        row for every distinct score.

    Returns
    -------
    ThresholdCounts

    Examples
    --------
    >>> import dask.array as da
    >>> from fastroc.integrations.dask import threshold_counts
    >>> y = da.from_array([1, 0, 1, 0], chunks=2)
    >>> score = da.from_array([0.9, 0.6, 0.3, 0.1], chunks=2)
    >>> threshold_counts(y, score).tp
    array([1, 1, 2, 2])
    """
    blank = Accumulator(pos_label, max_bytes=max_bytes)
    graph = _binary_graph(y_true, y_score, sample_weight)
    return _total_counts(graph, blank, is_weighted=sample_weight is not None)


def class_counts(
    y_true: Column | Matrix,
    y_score: Matrix,
    *,
    sample_weight: Column | Matrix | None = None,
    labels: ArrayLike | None = None,
    ignore_label: Label | None = None,
    from_logits: bool | None = None,
    max_bytes: int | None = None,
) -> ClassCounts:
    """Count each class against the rest in every block, and add the counts up in a tree.

    Parameters
    ----------
    y_true : Dask array or dataframe, of shape (n,) or (n, classes)
        A label for each row, or 0 and 1 for each row and class.
    y_score : Dask array or dataframe, of shape (n, classes)
        Finite scores.
    sample_weight : Dask array or dataframe, of shape (n,) or (n, classes), optional
        Weights of zero or more.
    labels : array-like of shape (classes,), optional
        The class of each column, as in `fastroc.class_counts`. Naming them saves a pass over
        `y_true`.
    ignore_label, from_logits
        As in `fastroc.class_counts`.
    max_bytes : int, optional
        A cap on the size of the counts, as in `fastroc.ClassAccumulator`.

    Returns
    -------
    ClassCounts

    Examples
    --------
    >>> import dask.array as da
    >>> from fastroc.integrations.dask import class_counts
    >>> y = da.from_array([0, 1, 2], chunks=2)
    >>> scores = da.from_array([[0.7, 0.2, 0.1], [0.3, 0.3, 0.4], [0.1, 0.4, 0.5]], chunks=2)
    >>> class_counts(y, scores).roc_auc(average=None)
    array([1. , 0.5, 1. ])
    """
    arguments = _blocks.as_arguments(y_true, y_score, sample_weight)
    n_columns = _blocks.count_class_columns(arguments)
    graph = Graph(arguments)

    if labels is None and _blocks.width_of(y_true) == 1:
        # A block may lack some classes, so find the labels of all blocks first.
        label_graph = Graph({"y_true": y_true})
        keys = label_graph.add_for_each_block(partial(_accumulating.distinct_labels, ignore_label))
        found = label_graph.compute(label_graph.add_tree(frozenset.union, keys))
        labels = _accumulating.classes_of_all_blocks(
            found, n_columns, ignore_label, column_names(y_score)
        )

    blank = ClassAccumulator(labels, ignore_label, max_bytes, from_logits=from_logits)
    return _total_counts(graph, blank, is_weighted=sample_weight is not None)


def grouped_table(
    y_true: Column,
    y_score: Column,
    groups: Column | dask.dataframe.DataFrame | Mapping[Hashable, Column],
    metrics: MetricName | Iterable[MetricName] = ("roc_auc", "average_precision"),
    *,
    sample_weight: Column | None = None,
    pos_label: Label | None = None,
) -> dask.dataframe.DataFrame:
    """Return a lazy dataframe with exact metrics for each group.

    Parameters
    ----------
    y_true, y_score, sample_weight, pos_label
        As in `roc_auc_score`.
    groups : Dask array or column, or a dict or dataframe of them
        Each row's key. With several columns, each combination that occurs is a group. A group's
        rows must fit in one worker.
    metrics : str or list of str
        Names, as in `fastroc.GroupedCounts.metric`.

    Returns
    -------
    dask.dataframe.DataFrame
        The columns of `fastroc.GroupedCounts.table`, with the groups in no particular order. The
        rows are validated when it is computed.

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> from fastroc.integrations.dask import grouped_table
    >>> columns = {"y": [1, 0, 1, 0], "score": [0.9, 0.1, 0.2, 0.3], "day": [1, 1, 2, 2]}
    >>> frame = dd.from_dict(columns, npartitions=2)
    >>> table = grouped_table(frame.y, frame.score, frame.day, ["roc_auc"])
    >>> table.compute().sort_values("day", ignore_index=True)
       day  rows  positives  roc_auc
    0    1     2          1      1.0
    1    2     2          1      0.0
    """
    # Only this function needs pandas and dask.dataframe.
    from ._groups import lazy_table

    return lazy_table(y_true, y_score, groups, metrics, sample_weight, pos_label)


def _binary_graph(y_true: Column, y_score: Column, sample_weight: Column | None) -> Graph:
    arguments = _blocks.as_arguments(y_true, y_score, sample_weight)
    _blocks.check_single_columns(arguments)
    return Graph(arguments)


def _total_counts(graph: Graph, blank: Accumulator | ClassAccumulator, *, is_weighted: bool) -> Any:
    """Count every block with the settings of a blank accumulator, and return the sum."""
    parts = graph.add_for_each_block(partial(_accumulating.accumulate_block, blank))
    total = graph.compute(graph.add_tree(_accumulating.add, parts))
    return _accumulating.total_counts(total, is_weighted=is_weighted)
