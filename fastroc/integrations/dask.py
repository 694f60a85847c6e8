"""Counts and exact areas for Dask arrays and dataframe columns.

Every task is a pure function of its inputs, so the scheduler can repeat whatever a lost worker held.
"""

import copy
import itertools
import math
import operator
import uuid
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import dask.array
import numpy as np
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph

from .. import _engines, _tuning
from .._engines.rows import Rows
from .._inputs.labels import as_label, check_default_classes, describe
from .._inputs.lazy import check_one_order
from .._inputs.rows import checked_rows
from .._inputs.values import as_max_fpr, check_count, check_rows, check_total
from .._tables import merging
from .._tables.areas import PRECISION_AREA, Area, roc_area
from .._tables.table import Table, Totals
from .._threads import blocks, even_slices
from .._types import Array, Label
from .._warnings import lacks_class, warn
from ..counts import ThresholdCounts
from ..streaming import Accumulator

if TYPE_CHECKING:
    import dask.dataframe
    import pandas

__all__ = ["average_precision_score", "roc_auc_score", "threshold_counts"]

Column: TypeAlias = "dask.array.Array | dask.dataframe.Series"
_NAMES = "y_true", "y_score", "sample_weight"
_LABELS_KEPT = 7  # Of each block: one more than a message shows.


class _Graph:
    """Tasks on the blocks of some columns, in one layer. A `delayed` for each would copy all layers each time."""

    def __init__(self, y_true: Column, y_score: Column, sample_weight: "Column | None") -> None:
        self._sources = _aligned_blocks([y_true, y_score] + ([] if sample_weight is None else [sample_weight]))
        self._name, self._tasks = uuid.uuid4().hex, dict[Hashable, object]()

    def add(self, name: str, function: Callable[..., object], *keys: Hashable) -> Hashable:
        """A task that calls the function on the results of those keys. Bind anything else with `partial`."""
        key = f"{name}-{self._name}", len(self._tasks)
        self._tasks[key] = function, *keys
        return key

    def of_blocks(self, count: Callable[..., object]) -> list[Hashable]:
        return [
            self.add("count", partial(_in_block, number, count), *(column.key for column in block))
            for number, block in enumerate(zip(*self._sources, strict=True))
        ]

    def compute(self, key: Hashable) -> Any:
        graph = HighLevelGraph.from_collections(self._name, self._tasks, [column[0] for column in self._sources])
        return Delayed(key, graph, layer=self._name).compute()


def _aligned_blocks(columns: list[Column]) -> list[Sequence[Delayed]]:
    """Each array's blocks, matched row for row, or else the partitions of one frame that has every column."""
    if not all(hasattr(type(column), "to_delayed") for column in columns):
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
        return [frame.to_delayed()]
    check_one_order(columns)
    arrays = [each.copy().compute_chunk_sizes() if math.isnan(each.shape[0]) else each for each in columns]
    for array, name in zip(arrays[1:], _NAMES[1:], strict=False):
        check_rows(arrays[0], array, name)
    # Optimising the arrays apart would compute a common source once for each.
    return [array.rechunk({0: arrays[1].chunks[0]}).to_delayed(optimize_graph=False).ravel() for array in arrays]


def _side_by_side(*parts: "pandas.Series") -> "pandas.DataFrame":
    if not all(part.index.equals(parts[0].index) for part in parts):
        raise ValueError("The columns' partitions hold different rows. Pass columns of one dataframe.")
    series = [part.iloc[:, 0] if part.ndim > 1 else part for part in parts]
    return series[0].to_frame("0").assign(**{str(number): each.array for number, each in enumerate(series)})


def _in_block(number: int, count: Callable[..., object], *block: Any) -> object:
    columns = block if len(block) > 1 else [column for _, column in block[0].items()]
    try:
        return count(*columns)
    except ValueError as error:
        raise ValueError(f"In block {number}, whose rows count from 0: {error}") from error


def _accumulate(blank: Accumulator, *columns: Array) -> Accumulator:
    accumulator = copy.copy(blank)
    accumulator.update(*columns)
    return _summed(accumulator)


def _summed(first: Accumulator, *others: Accumulator) -> Accumulator:
    """Accumulators put work off. A deep copy holds only the table, so the work is done here and not in transit."""
    return copy.deepcopy(sum(others, first))


def threshold_counts(
    y_true: Column,
    y_score: Column,
    sample_weight: "Column | None" = None,
    pos_label: Label | None = None,
    max_bytes: int | None = None,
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
    blank, graph = Accumulator(pos_label, max_bytes=max_bytes), _Graph(y_true, y_score, sample_weight)
    level = graph.of_blocks(partial(_accumulate, blank))
    while len(level) > 1:
        level = [graph.add("sum", _summed, *level[some]) for some in blocks(0, len(level), _tuning.DASK_FAN)]
    return graph.compute(level[0]).compute()


class _Part(NamedTuple):
    """The counts of some rows, and a few of the labels that they hold."""

    table: Table
    labels: frozenset[Label]


def _count(pos_label: Label | None, y_true: Array, y_score: Array, sample_weight: Array | None = None) -> _Part:
    rows = checked_rows(y_true, {"y_score": y_score}, sample_weight, pos_label, batch=True)
    table = _engines.table(Rows(rows.positive, rows.scores[0], rows.weights)) if len(rows.positive) else merging.EMPTY
    return _Part(table, frozenset(rows.classes[:_LABELS_KEPT]))


def _merge(*parts: _Part) -> _Part:
    return _Part(merging.add_all([part.table for part in parts]), frozenset().union(*(part.labels for part in parts)))


def _sample(size: int, phase: float, part: _Part) -> tuple[Array, int]:
    """Evenly spaced distinct scores, and how many there are. Phases differ, so alike parts do not sample alike."""
    length = len(thresholds := part.table.thresholds)
    rows = ((np.arange(size) + phase) * length / size).astype(np.int64) if length > size else np.arange(length)
    return thresholds[rows], length


def _choose_cuts(ranges: int, *samples: tuple[Array, int]) -> Array:
    """Descending scores that cut the parts' distinct scores into ranges of about equal size."""
    if not (filled := [(scores, length) for scores, length in samples if length]):
        raise ValueError("There is nothing to count: the input is empty, or every weight is zero.")
    scores = merging.join_scores([scores for scores, _ in filled])
    order = np.argsort(scores)[::-1]
    covered = np.concatenate([np.full(len(each), length / len(each)) for each, length in filled])[order].cumsum()
    return scores[order][covered.searchsorted(covered[-1] * np.arange(1, ranges) / ranges)]


def _cut(which: list[int], part: _Part, cuts: Array) -> tuple[_Part, ...]:
    """The part's rows between those of the cuts, as tables whose counts start from zero."""
    thresholds, tp, fp = part.table
    scores = merging.join_scores([thresholds, cuts[which]]) if len(tp) else cuts[which]
    ends = len(tp) - scores[: len(tp)][::-1].searchsorted(scores[len(tp) :])

    def piece(start: int, stop: int) -> _Part:
        counts = (column[start:stop] - (column[start - 1] if start else 0) for column in (tp, fp))
        return _Part(Table(thresholds[start:stop].copy(), *counts), part.labels)

    return tuple(itertools.starmap(piece, itertools.pairwise([0, *ends, len(tp)])))


def _merged(graph: _Graph, parts: list[Hashable], most: int) -> list[Hashable]:
    groups = (parts[some] for some in even_slices(len(parts), min(most, len(parts))))
    return [graph.add("merge", _merge, *group) if len(group) > 1 else group[0] for group in groups]


def _shuffled(graph: _Graph, parts: list[Hashable], cuts: Hashable, ranges: range) -> list[Hashable]:
    """A part for each of these score ranges, from parts that each span them all.

    Cutting every part into every range would take their product in tasks. So they are cut into a few spans, and each
    span's pieces are merged into as many parts as it has ranges, and so on.
    """
    if len(ranges) == 1:
        return parts
    stages = math.ceil(math.log(len(ranges), _tuning.DASK_FAN) - 1e-9)
    spans = [ranges[some] for some in even_slices(len(ranges), math.ceil(len(ranges) ** (1 / stages) - 1e-9))]
    cut = [graph.add("cut", partial(_cut, [span.start - 1 for span in spans[1:]]), part, cuts) for part in parts]
    result = []
    for number, span in enumerate(spans):
        pieces = [graph.add("piece", operator.itemgetter(number), each) for each in cut]
        result += _shuffled(graph, _merged(graph, pieces, len(span)), cuts, span)
    return result


def _summary(part: _Part) -> tuple[Totals, frozenset[Label]]:
    return part.table.totals, part.labels


def _running(*summaries: tuple[Totals, frozenset[Label]]) -> tuple[list[Totals], frozenset[Label]]:
    """The counts above each range and then the totals, and the labels."""
    totals, labels = zip(*summaries, strict=True)
    running = np.array([(0, 0), *totals]).cumsum(axis=0)
    check_total(float(running[-1].sum()))
    return [Totals(*row) for row in running.tolist()], frozenset().union(*labels)


def _area_sum(area: Area, number: int, part: _Part, running: tuple[list[Totals], object]) -> int:
    above, totals = running[0][number], running[0][-1]
    return area.sum(part.table.tp, part.table.fp, above, totals) if area.is_defined(*totals) else 0


def _exact_sum(graph: _Graph, pos_label: Label | None, n_ranges: int | None, area: Area) -> tuple[int, Totals]:
    """The sum over all score ranges, and the totals. No task holds much more than one block or one range."""
    pos_label = as_label(pos_label, "pos_label")
    parts = graph.of_blocks(partial(_count, pos_label))
    usual = max(2, min(len(parts), _tuning.DASK_RANGES), len(parts) // _tuning.DASK_BLOCKS_PER_RANGE)
    ranges = usual if n_ranges is None else check_count(n_ranges, 1, "n_ranges")
    parts = _merged(graph, parts, ranges)
    size = _tuning.DASK_SAMPLES * ranges // len(parts)
    samples = [graph.add("sample", partial(_sample, size, i / len(parts)), part) for i, part in enumerate(parts)]
    parts = _shuffled(graph, parts, graph.add("cuts", partial(_choose_cuts, ranges), *samples), range(ranges))
    running = graph.add("running", _running, *(graph.add("totals", _summary, part) for part in parts))
    sums = [graph.add("area", partial(_area_sum, area, i), part, running) for i, part in enumerate(parts)]
    (counts, labels), *terms = graph.compute(graph.add("gather", _gather, running, *sums))
    if pos_label is None:
        check_default_classes(sorted(labels))
    elif not counts[-1].positives and pos_label not in labels:
        warn(f"pos_label is {pos_label!r}, but the labels are {describe(sorted(labels, key=str))}.", UserWarning)
    return sum(terms), counts[-1]


def _gather(*results: object) -> tuple[object, ...]:
    return results


def roc_auc_score(
    y_true: Column,
    y_score: Column,
    *,
    sample_weight: "Column | None" = None,
    pos_label: Label | None = None,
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
        The number of score ranges, each of which must fit in one worker. By default one for each block, up to 64,
        and at least one for every 8 blocks.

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
    total, totals = _exact_sum(_Graph(y_true, y_score, sample_weight), pos_label, n_ranges, area)
    return math.nan if lacks_class("ROC AUC", *totals) else area.finish(total, totals)


def average_precision_score(
    y_true: Column,
    y_score: Column,
    *,
    sample_weight: "Column | None" = None,
    pos_label: Label | None = None,
    n_ranges: int | None = None,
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
    total, totals = _exact_sum(_Graph(y_true, y_score, sample_weight), pos_label, n_ranges, PRECISION_AREA)
    return math.nan if lacks_class("Average precision", totals.positives) else PRECISION_AREA.finish(total, totals)
