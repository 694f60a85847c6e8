"""Counts and exact areas for Dask arrays and dataframe columns.

Every task is a pure function of its inputs, so the scheduler can repeat whatever a lost worker held.
"""

import itertools
import math
from typing import Any, NamedTuple

import dask.array
import numpy as np
from dask import delayed

from .._inputs.labels import check_default_classes
from .._inputs.values import as_max_fpr, check_count, check_rows, check_total
from .._tables import merging
from .._tables.areas import PRECISION_AREA, Area, roc_area
from .._tables.table import Table, Totals
from .._types import Array
from .._warnings import lacks_class
from ..counts import ThresholdCounts
from ..streaming import Accumulator

__all__ = ["average_precision_score", "roc_auc_score", "threshold_counts"]

_NAMES = "y_true", "y_score", "sample_weight"
_FAN_IN = 4
_SAMPLES_PER_RANGE = 16
_MOST_DEFAULT_RANGES = 64  # Each block is cut into a piece for each range, so tasks grow as their product.


def _aligned_blocks(columns: list[Any]) -> list[list[Any]]:
    """The columns' blocks as delayed values, matched row for row."""
    if not all(hasattr(column, "to_delayed") for column in columns):
        raise TypeError("Pass Dask arrays or dataframe columns. For data in memory, use fastroc's own function.")
    for column, name in zip(columns, _NAMES, strict=False):
        if column.ndim > 1 and tuple(column.shape[1:]) != (1,):
            raise ValueError(f"{name} has {column.ndim} dimensions. Pass one column.")
    are_arrays = {isinstance(column, dask.array.Array) for column in columns}
    if len(are_arrays) > 1:
        raise TypeError("Pass only arrays or only columns of one dataframe: Dask keeps no common row order for a mix.")
    if are_arrays == {False}:
        # Optimised apart, each column could get a shuffle of its own, and its rows in another order.
        frame = columns[0].map_partitions(_side_by_side, *columns[1:], enforce_metadata=False)
        return [[part[str(number)] for number in range(len(columns))] for part in frame.to_delayed()]
    arrays = [each.copy().compute_chunk_sizes() if math.isnan(each.shape[0]) else each for each in columns]
    for array, name in zip(arrays[1:], _NAMES[1:], strict=False):
        check_rows(arrays[0], array, name)
    # Optimising the arrays apart would compute a common source once for each.
    blocks = [array.rechunk({0: arrays[1].chunks[0]}).to_delayed(optimize_graph=False).ravel() for array in arrays]
    return [list(block) for block in zip(*blocks, strict=True)]


def _side_by_side(*parts: Any) -> Any:
    if not all(part.index.equals(parts[0].index) for part in parts):
        raise ValueError("The columns' partitions hold different rows. Pass columns of one dataframe.")
    series = [part.iloc[:, 0] if part.ndim > 1 else part for part in parts]
    return series[0].to_frame("0").assign(**{str(number): each.array for number, each in enumerate(series)})


def _count_block(number: int, pos_label: Any, max_bytes: int | None, *block: Any) -> Accumulator:
    accumulator = Accumulator(pos_label, max_bytes=max_bytes)
    try:
        accumulator.update(*block)
    except ValueError as error:
        raise ValueError(f"In block {number}, whose rows count from 0: {error}") from error
    accumulator._computed()
    return accumulator


def _count_blocks(y_true: Any, y_score: Any, sample_weight: Any, pos_label: Any, max_bytes: int | None) -> list[Any]:
    Accumulator(pos_label, max_bytes=max_bytes)  # Bad options are refused here, and not once on each worker.
    columns = [y_true, y_score] + ([] if sample_weight is None else [sample_weight])
    return [
        delayed(_count_block)(number, pos_label, max_bytes, *block)
        for number, block in enumerate(_aligned_blocks(columns))
    ]


def threshold_counts(
    y_true: Any, y_score: Any, sample_weight: Any = None, pos_label: Any = None, max_bytes: int | None = None
) -> ThresholdCounts:
    """Count each block where it is, and add the counts up in a tree.

    Parameters
    ----------
    y_true, y_score, sample_weight : Dask arrays, or columns of one dataframe
        As in `fastroc.threshold_counts`.
    pos_label, max_bytes
        As in `fastroc.Accumulator`. Without a cap, the result has a row for every distinct score.

    Returns
    -------
    ThresholdCounts

    Examples
    --------
    >>> import dask.array as da
    >>> from fastroc.integrations.dask import threshold_counts
    >>> threshold_counts(da.from_array([1, 0, 1, 0], 2), da.from_array([0.9, 0.6, 0.3, 0.1], 2)).tp
    array([1, 1, 2, 2])
    """
    level = _count_blocks(y_true, y_score, sample_weight, pos_label, max_bytes)
    while len(level) > 1:
        level = [delayed(sum)(level[start : start + _FAN_IN]) for start in range(0, len(level), _FAN_IN)]
    return delayed(Accumulator.compute)(level[0]).compute()


class _Sketch(NamedTuple):
    """Evenly spaced distinct scores of a block, how many each stands for, and the default labels that it holds."""

    scores: Array
    spacing: float
    labels: list[Any]


def _sketch(block: Accumulator, ranges: int) -> _Sketch:
    thresholds = block._computed().thresholds
    size = min(len(thresholds), _SAMPLES_PER_RANGE * ranges)
    rows = (2 * np.arange(size) + 1) * len(thresholds) // max(2 * size, 1)
    return _Sketch(thresholds[rows], len(thresholds) / max(size, 1), block._seen * (block._pos_label is None))


def _choose_cuts(sketches: list[_Sketch], ranges: int) -> Array:
    """Descending scores that cut the blocks' distinct scores into ranges of about equal size."""
    check_default_classes(sorted({label for sketch in sketches for label in sketch.labels}))
    filled = [sketch for sketch in sketches if len(sketch.scores)]
    if not filled:
        raise ValueError("There is nothing to count: the input is empty, or every weight is zero.")
    scores = merging.join_scores([sketch.scores for sketch in filled])
    order = np.argsort(scores)[::-1]
    covered = np.concatenate([np.full(len(sketch.scores), sketch.spacing) for sketch in filled])[order].cumsum()
    return scores[order][covered.searchsorted(covered[-1] * np.arange(1, ranges) / ranges)]


def _cut(block: Accumulator, cuts: Array) -> tuple[Table, ...]:
    """The block's rows in each range, as tables whose counts start from zero."""
    thresholds, tp, fp = block._computed()._table
    scores = merging.join_scores([thresholds, cuts])
    ends = len(tp) - scores[: len(tp)][::-1].searchsorted(scores[len(tp) :])
    return tuple(
        Table(
            thresholds[start:stop].copy(), *(each[start:stop] - (each[start - 1] if start else 0) for each in (tp, fp))
        )
        for start, stop in itertools.pairwise([0, *ends, len(tp)])
    )


def _totals(table: Table) -> tuple[Any, Any]:
    return table.positives, table.negatives


def _running(totals: list[tuple[Any, Any]]) -> Array:
    running = np.array([(0, 0), *totals]).cumsum(axis=0)
    check_total(float(running[-1].sum()))
    return running


def _part(table: Table, number: int, running: Array, area: Area) -> int:
    above, totals = (Totals(*running[row].tolist()) for row in (number, -1))
    return area.sum(table.tp, table.fp, above, totals) if area.is_defined(*totals) else 0


def _exact_sum(blocks: list[Any], n_ranges: int | None, area: Area) -> tuple[int, Totals]:
    """The sum over all score ranges, and the totals. No task sees more than one block or one range."""
    ranges = (
        min(max(len(blocks), 2), _MOST_DEFAULT_RANGES) if n_ranges is None else check_count(n_ranges, 1, "n_ranges")
    )
    cuts = delayed(_choose_cuts)([delayed(_sketch)(block, ranges) for block in blocks], ranges)
    pieces = [delayed(_cut)(block, cuts) for block in blocks]
    tables = [delayed(merging.add_all)([each[number] for each in pieces]) for number in range(ranges)]
    running = delayed(_running)([delayed(_totals)(table) for table in tables])
    parts = [delayed(_part)(table, number, running, area) for number, table in enumerate(tables)]
    parts, running = dask.compute(parts, running)
    return sum(parts), Totals(*running[-1].tolist())


def roc_auc_score(
    y_true: Any,
    y_score: Any,
    *,
    sample_weight: Any = None,
    pos_label: Any = None,
    max_fpr: float | None = None,
    n_ranges: int | None = None,
) -> float:
    """Compute the exact ROC AUC, with the distinct scores spread over the cluster by score range.

    Parameters
    ----------
    y_true, y_score, sample_weight, pos_label
        As in `threshold_counts`.
    max_fpr : float, optional
        As in `fastroc.ThresholdCounts.roc_auc`.
    n_ranges : int, optional
        The number of score ranges, each of which must fit in one worker. By default one for each block, up to 64.

    Returns
    -------
    float

    Examples
    --------
    >>> import dask.array as da
    >>> from fastroc.integrations.dask import roc_auc_score
    >>> roc_auc_score(da.from_array([1, 0, 1, 0], 2), da.from_array([0.9, 0.6, 0.3, 0.1], 2))
    0.75
    """
    area = roc_area(as_max_fpr(max_fpr), whole=sample_weight is None)
    total, totals = _exact_sum(_count_blocks(y_true, y_score, sample_weight, pos_label, None), n_ranges, area)
    return math.nan if lacks_class("ROC AUC", *totals) else area.finish(total, totals)


def average_precision_score(
    y_true: Any, y_score: Any, *, sample_weight: Any = None, pos_label: Any = None, n_ranges: int | None = None
) -> float:
    """Compute the exact average precision, with the distinct scores spread over the cluster by score range.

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
    >>> average_precision_score(da.from_array([1, 0, 0, 1], 2), da.from_array([0.9, 0.6, 0.3, 0.1], 2))
    0.75
    """
    total, totals = _exact_sum(_count_blocks(y_true, y_score, sample_weight, pos_label, None), n_ranges, PRECISION_AREA)
    return math.nan if lacks_class("Average precision", totals.positives) else PRECISION_AREA.finish(total, totals)
