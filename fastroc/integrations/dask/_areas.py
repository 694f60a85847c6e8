"""The graph for an exact area. No task holds much more than one block or one score range."""

from __future__ import annotations

import math
import operator
from functools import partial
from typing import NamedTuple

import numpy as np

from ... import _tuning
from ..._inputs.labels import as_label
from ..._inputs.positives import check_all_labels
from ..._inputs.values import check_count, check_total
from ..._tables import merging
from ..._tables.table import ZERO_TOTALS, Totals
from ..._threads import even_slices
from ..._types import Array, Label
from .. import _ranges
from .._ranges import AreaMetric, PartialCounts
from ._blocks import Graph, Key

# Taken off before rounding up, so that a root such as 512 ** (1 / 3) cannot round to 9.
_ROUNDING_ERROR = 1e-9


class _Sample(NamedTuple):
    """Some of a part's distinct scores, and how many it has in all."""

    scores: Array
    n_distinct: int


class _Overview(NamedTuple):
    """The counts above each score range, the counts of all ranges, and the labels."""

    above: list[Totals]
    totals: Totals
    labels: frozenset[Label]


def exact_area(
    graph: Graph, metric: AreaMetric, pos_label: Label | None, n_ranges: int | None
) -> float:
    """Add the tasks for an area to a graph, run them, and return the area."""
    pos_label = as_label(pos_label, "pos_label")

    # Count each block, and merge neighbours until there are no more parts than ranges.
    parts = graph.add_for_each_block(partial(_ranges.count_block, pos_label))
    if n_ranges is None:
        n_ranges = _default_n_ranges(len(parts))
    n_ranges = check_count(n_ranges, 1, "n_ranges")
    parts = _add_merges(graph, parts, n_ranges)

    # Choose the cuts between ranges, and move the counts so that each part is one range.
    cuts = _add_cuts(graph, parts, n_ranges)
    parts = _add_shuffle(graph, parts, cuts, range(n_ranges))

    # Tell each range what lies above it, so that it can find its share of the area.
    summaries = [graph.add("totals", _summarise, part) for part in parts]
    overview_key = graph.add("overview", _overview, *summaries)
    share_keys = []
    for number, part in enumerate(parts):
        share_keys.append(graph.add("area", partial(_share, metric, number), part, overview_key))

    overview, *shares = graph.compute(graph.add("gather", _gather, overview_key, *share_keys))
    check_all_labels(overview.labels, pos_label)
    return metric.value(shares, overview.totals)


def _default_n_ranges(n_blocks: int) -> int:
    to_keep_threads_busy = min(n_blocks, _tuning.DASK_RANGES)
    to_fit_in_memory = n_blocks // _tuning.DASK_BLOCKS_PER_RANGE
    return max(2, to_keep_threads_busy, to_fit_in_memory)


def _add_merges(graph: Graph, parts: list[Key], most_parts: int) -> list[Key]:
    """Add tasks that merge neighbouring parts, and return the `most_parts` or fewer that remain."""
    merged = []
    for neighbours in even_slices(len(parts), min(most_parts, len(parts))):
        group = parts[neighbours]
        if len(group) == 1:
            merged.append(group[0])
        else:
            merged.append(graph.add("merge", _ranges.merge, *group))
    return merged


def _add_cuts(graph: Graph, parts: list[Key], n_ranges: int) -> Key:
    """Add tasks that sample each part's scores, and one that chooses the cuts from the samples."""
    sample_size = _tuning.DASK_SAMPLES * n_ranges // len(parts)
    samples = []
    for number, part in enumerate(parts):
        # Each part starts at another offset, or similar parts would all pick similar scores.
        offset = number / len(parts)
        samples.append(graph.add("sample", partial(_sample, sample_size, offset), part))
    return graph.add("cuts", partial(_choose_cuts, n_ranges), *samples)


def _sample(size: int, offset: float, part: PartialCounts) -> _Sample:
    """Pick up to `size` evenly spaced scores. The first is `offset` of a step from the top."""
    scores = part.table.thresholds
    if len(scores) <= size:
        return _Sample(scores, len(scores))
    rows = (np.arange(size) + offset) * len(scores) / size
    return _Sample(scores[rows.astype(np.int64)], len(scores))


def _choose_cuts(n_ranges: int, *samples: _Sample) -> Array:
    """Return descending scores that cut the parts' distinct scores into about equal ranges."""
    filled = [sample for sample in samples if sample.n_distinct > 0]
    _ranges.check_not_empty(bool(filled))

    # Each sampled score stands for an equal share of its own part's distinct scores.
    scores = merging.join_scores([sample.scores for sample in filled])
    sizes = np.array([len(sample.scores) for sample in filled])
    n_distinct = np.array([sample.n_distinct for sample in filled])
    weights = np.repeat(n_distinct / sizes, sizes)

    # The cuts are the weighted quantiles of the sample, from the top.
    descending = np.argsort(scores)[::-1]
    weight_so_far = weights[descending].cumsum()
    weight_at_cuts = weight_so_far[-1] * np.arange(1, n_ranges) / n_ranges
    return scores[descending][weight_so_far.searchsorted(weight_at_cuts)]


def _add_shuffle(graph: Graph, parts: list[Key], cuts: Key, ranges: range) -> list[Key]:
    """Add tasks that turn parts which each cover all these ranges into one part for each range.

    Cutting every part into every range would take parts * ranges tasks. So the parts are cut into
    a few spans of ranges, and each span is then shuffled in the same way.
    """
    if len(ranges) == 1:
        return parts
    spans = _split_into_spans(ranges)

    # Cut number i lies between ranges i and i + 1.
    cut_numbers = [span.start - 1 for span in spans[1:]]
    cut_parts = [graph.add("cut", partial(_cut, cut_numbers), part, cuts) for part in parts]

    shuffled = []
    for number, span in enumerate(spans):
        pieces = [graph.add("piece", operator.itemgetter(number), each) for each in cut_parts]
        merged = _add_merges(graph, pieces, len(span))
        shuffled.extend(_add_shuffle(graph, merged, cuts, span))
    return shuffled


def _split_into_spans(ranges: range) -> list[range]:
    """Split the ranges into the fewest spans that still finish the shuffle in the fewest stages."""
    n_stages = math.ceil(math.log(len(ranges), _tuning.DASK_FAN) - _ROUNDING_ERROR)
    n_spans = math.ceil(len(ranges) ** (1 / n_stages) - _ROUNDING_ERROR)
    return [ranges[span] for span in even_slices(len(ranges), n_spans)]


def _cut(cut_numbers: list[int], part: PartialCounts, cuts: Array) -> list[PartialCounts]:
    return _ranges.cut_into_ranges(part, cuts[cut_numbers])


def _summarise(part: PartialCounts) -> tuple[Totals, frozenset[Label]]:
    return part.table.totals, part.labels


def _overview(*summaries: tuple[Totals, frozenset[Label]]) -> _Overview:
    """Add up the ranges' own totals, from the highest scores down."""
    above = []
    so_far = ZERO_TOTALS
    for own_totals, _ in summaries:
        above.append(so_far)
        so_far = so_far.plus(own_totals)
    check_total(so_far.positives + so_far.negatives)
    return _Overview(above, so_far, _ranges.join_labels(labels for _, labels in summaries))


def _share(metric: AreaMetric, number: int, part: PartialCounts, overview: _Overview) -> int:
    return metric.share(part.table, overview.above[number], overview.totals)


def _gather(*results: object) -> tuple[object, ...]:
    return results
