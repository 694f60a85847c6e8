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

from .._inputs.labels import check_default_classes, describe
from .._inputs.rows import CheckedRows, checked_rows
from .._inputs.values import as_max_fpr
from .._tables import merging
from .._tables.areas import PRECISION_AREA, Area, roc_area
from .._tables.table import Table, Totals
from .._types import Array, Label
from .._warnings import lacks_class, warn
from ..counts import threshold_counts

# A block reports this many of its labels, which is one more than a message shows.
_LABELS_KEPT = 7


class PartialCounts(NamedTuple):
    """The counts of some of the rows, and a few of the labels that occur in their blocks."""

    table: Table
    labels: frozenset[Label]


def count_block(
    pos_label: Label | None, y_true: object, y_score: object, sample_weight: object = None
) -> PartialCounts:
    """Validate and count one block of rows, which may be empty or hold one class."""
    rows = checked_rows(y_true, {"y_score": y_score}, sample_weight, pos_label, batch=True)
    labels = labels_of_block(rows, pos_label)
    has_no_weight = rows.weights is not None and not rows.weights.any()
    if len(rows.positive) == 0 or has_no_weight:
        return PartialCounts(merging.EMPTY, labels)
    counts = threshold_counts(rows.positive, rows.scores[0], rows.weights)
    return PartialCounts(Table(counts.thresholds, counts.tp, counts.fp), labels)


def labels_of_block(rows: CheckedRows, pos_label: Label | None) -> frozenset[Label]:
    """Return the first few labels of a block, and `pos_label` if it occurs there."""
    labels = frozenset(rows.classes[:_LABELS_KEPT])
    if pos_label is not None and pos_label in rows.classes:
        return labels | {pos_label}
    return labels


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


def check_not_empty(has_rows: bool) -> None:
    if not has_rows:
        raise ValueError("There is nothing to count: the input is empty, or every weight is zero.")


def check_labels(labels: frozenset[Label], pos_label: Label | None) -> None:
    """Check the labels of all blocks together, since each block can look right by itself."""
    if pos_label is None:
        check_default_classes(sorted(labels))
    elif pos_label not in labels:
        found = describe(sorted(labels, key=str))
        warn(f"pos_label is {pos_label!r}, but the labels are {found}.", UserWarning)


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
