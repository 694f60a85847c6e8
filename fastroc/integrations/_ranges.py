"""Exact areas from counts that are spread over a cluster, whichever engine moves them.

Each block of rows is counted where it is. Its counts are cut at chosen scores into score ranges,
and the pieces of one range are merged in one task. That task needs only the totals of the ranges
above it to find its share of the area. Shares are integers, so they add up without rounding.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .._inputs.arguments import read_arguments
from .._inputs.positives import telling_labels
from .._inputs.rows import checked_rows
from .._inputs.values import as_max_fpr
from .._sorting import engines
from .._sorting.rows import Rows
from .._tables import merging
from .._tables.areas import PRECISION_AREA, Area, roc_area
from .._tables.table import Table, Totals
from .._types import Array, Label
from .._warnings import lacks_class


class PartialCounts(NamedTuple):
    """The counts of some of the rows, and a few of the labels that occur in their blocks."""

    table: Table
    labels: frozenset[Label]


def count_block(
    pos_label: Label | None, y_true: object, y_score: object, sample_weight: object = None
) -> PartialCounts:
    """Validate and count one block of rows, which may be empty or hold one class."""
    rows = checked_rows(
        read_arguments(y_true, {"y_score": y_score}, sample_weight), pos_label, batch=True
    )
    labels = frozenset(telling_labels(rows.classes, pos_label))
    has_no_weight = rows.weights is not None and not rows.weights.any()
    if len(rows.positive) == 0 or has_no_weight:
        return PartialCounts(merging.EMPTY, labels)
    return PartialCounts(engines.table(Rows(rows.positive, rows.scores[0], rows.weights)), labels)


def join_labels(label_sets: Iterable[frozenset[Label]]) -> frozenset[Label]:
    return frozenset().union(*label_sets)


def merge(*parts: PartialCounts) -> PartialCounts:
    """Return the counts of all the parts' rows together."""
    table = merging.add_all([part.table for part in parts])
    return PartialCounts(table, join_labels(part.labels for part in parts))


def range_bounds(table: Table, cuts: Array) -> list[int]:
    """Return the row of the table at which each score range starts, and then the table's end.

    The cuts descend, and there is one range more than there are cuts. A score that equals a cut
    belongs to the range above it, so equal scores always land in the same range.
    """
    n_rows = len(table.thresholds)
    if n_rows == 0:
        return [0] * (len(cuts) + 2)
    # Joining gives both one dtype, in which no two different scores compare as equal.
    joined = merging.join_scores([table.thresholds, cuts])
    ascending_scores = joined[:n_rows][::-1]
    rows_below_cut = ascending_scores.searchsorted(joined[n_rows:])
    return [0, *(n_rows - rows_below_cut).tolist(), n_rows]


def totals_above(table: Table, row: int) -> Totals:
    """Return the positives and negatives that score higher than that row's threshold."""
    return Table(table.thresholds[:row], table.tp[:row], table.fp[:row]).totals


def piece_of(part: PartialCounts, start: int, stop: int) -> PartialCounts:
    """Return a copy of some rows of a part's table, with counts that start from zero."""
    table = part.table
    above = totals_above(table, start)
    piece = Table(
        table.thresholds[start:stop].copy(),
        table.tp[start:stop] - above.positives,
        table.fp[start:stop] - above.negatives,
    )
    return PartialCounts(piece, part.labels)


def cut_into_ranges(part: PartialCounts, cuts: Array) -> list[PartialCounts]:
    """Return the part's piece of each score range, from the highest scores down."""
    bounds = range_bounds(part.table, cuts)
    return [piece_of(part, start, stop) for start, stop in itertools.pairwise(bounds)]


def check_not_empty(has_rows: object) -> None:
    if not has_rows:
        raise ValueError(
            "There is nothing to count: the input is empty or all padding, or weighs nothing."
        )


class AreaMetric(NamedTuple):
    """An area that is added up from the shares of score ranges."""

    title: str
    area: Area
    needs_negatives: bool

    def share(self, table: Table, above: Totals, totals: Totals) -> int:
        """Return one range's share, given the totals of the ranges above it and of all ranges."""
        if not self.area.is_defined(*totals):
            return 0
        return self.area.sum(table.tp, table.fp, above, totals)

    def value(self, shares: Sequence[int], totals: Totals) -> float:
        """Return the area, or nan with a warning if a class that it needs is absent."""
        negatives = totals.negatives if self.needs_negatives else None
        if lacks_class(self.title, totals.positives, negatives):
            return math.nan
        return self.area.finish(sum(shares), totals)


AVERAGE_PRECISION = AreaMetric("Average precision", PRECISION_AREA, needs_negatives=False)


def roc_auc(max_fpr: float | None, *, is_unweighted: bool) -> AreaMetric:
    area = roc_area(as_max_fpr(max_fpr), is_unweighted=is_unweighted)
    return AreaMetric("ROC AUC", area, needs_negatives=True)
