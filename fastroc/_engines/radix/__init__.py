"""The engine for any scores: a radix pass into buckets, and a sorting network within them. docs/kernel.md draws it."""

import functools
import math
from collections.abc import Callable

import numpy as np

from ... import _kernels, _tuning
from ..._kernels.dtypes import orderable
from ..._kernels.formulas import LAST
from ..._tables.areas import PAIR_AREA, PRECISION_AREA, Area
from ..._tables.table import NOTHING, Stretches, Table, Tables, Totals
from ..._threads import run_in_order
from ..._types import Array
from ..rows import Rows
from .buckets import Buckets, into_buckets
from .ranking import roc_auc
from .sorting import Sorted, sorted_whole


def _ordered(rows: Rows) -> Rows:
    return rows if rows.scores.dtype.char in "fd" else rows._replace(scores=orderable(rows.scores)[0])


def _each_chunk(buckets: Buckets, finish: Callable[[Sorted, int, Totals], object], keep_scores: bool) -> int:
    """Sort each chunk, and hand it on with the distinct scores and the rows above it. Returns all distinct scores."""
    distinct, above = 0, NOTHING

    def prepare(chunk: slice) -> tuple[Sorted, Totals]:
        rows = buckets.sorted(chunk, keep_scores)
        return rows, rows.totals()

    def place(rows: Sorted, totals: Totals) -> Callable[[], object]:
        nonlocal distinct, above
        step = functools.partial(finish, rows, distinct, above)
        distinct, above = distinct + rows.distinct, above.plus(totals)
        return step

    run_in_order(prepare, place, buckets.chunks(), buckets.threads)
    return distinct


def table(rows: Rows) -> Table:
    scores, scale = orderable(rows.scores)
    rows, size = Rows(rows.labels, scores, rows.weights), len(scores)
    whole = sorted_whole(rows, keep_scores=True) if size <= _tuning.SMALL else None
    room, dtype = whole.distinct if whole else size, np.int64 if rows.weights is None else np.float64
    # Pages that ties leave unused are never touched.
    thresholds, tp, fp = np.empty(room, scale.ordered), np.empty(room, dtype), np.empty(room, dtype)

    def write(chunk: Sorted, start: int, above: Totals) -> int:
        stop = start + chunk.write_counts(tp[start:], fp[start:], above)
        chunk.unpack(thresholds[start:stop])
        return stop

    def write_in_turn(chunk: Sorted) -> None:
        """Weights add up in one sequence, as scikit-learn's do: which points a curve drops depends on the rounding."""
        nonlocal size
        size = write(chunk, size, Totals(tp[size - 1], fp[size - 1]) if size else NOTHING)

    if whole:
        size = write(whole, 0, NOTHING)
    elif rows.weights is None:
        size = _each_chunk(into_buckets(rows), write, keep_scores=True)
    else:
        buckets, size = into_buckets(rows), 0
        run_in_order(lambda chunk: (buckets.sorted(chunk, True),), write_in_turn, buckets.chunks(), buckets.threads)
    for column in (thresholds, tp, fp) if size < room else ():
        column.resize(size, refcheck=False)
    return Table(scale.restore(thresholds), tp, fp)


def stretches(rows: Rows) -> Stretches:
    if rows.weights is not None:
        return table(rows).stretches()
    scores, scale = orderable(rows.scores)

    def counted(chunk: Sorted) -> Table:
        thresholds = np.empty(chunk.distinct, scale.ordered)
        chunk.unpack(thresholds)
        return Table(scale.restore(thresholds), *chunk.counts())

    if len(scores) <= _tuning.SMALL:
        return counted(sorted_whole(Rows(rows.labels, scores), keep_scores=True)).stretches()
    buckets = into_buckets(Rows(rows.labels, scores))
    parts = [lambda chunk=chunk: counted(buckets.sorted(chunk, True)) for chunk in buckets.chunks()]
    return Stretches(parts, buckets.totals, len(scores), scale.original, buckets.threads)


def area(rows: Rows, area: Area) -> float:
    rows, only_gains = _ordered(rows), area is PRECISION_AREA
    if area is PAIR_AREA:
        return roc_auc(rows)
    if len(rows.scores) <= _tuning.SMALL:
        tp, fp = sorted_whole(rows, keep_scores=False).counts(only_gains)
        return area.of_table(Table(tp, tp, fp))
    buckets = into_buckets(rows)
    totals, above = buckets.totals if rows.weights is None else buckets.weight_totals, NOTHING

    def count(chunk: slice) -> tuple[Array, Array]:
        return buckets.sorted(chunk, keep_scores=False).counts(only_gains)

    def place(tp: Array, fp: Array) -> Callable[[], int]:
        nonlocal above
        step = functools.partial(area.sum, tp, fp, above, totals)
        above = above.plus(Table(tp, tp, fp).totals)
        return step

    if not area.is_defined(*totals):
        return math.nan
    return area.finish(sum(run_in_order(count, place, buckets.chunks(), buckets.threads)), totals)


def tables(rows: Rows, offsets: Array, keep_scores: bool = True) -> Tables:
    scores, scale = orderable(rows.scores)
    segments = sorted_whole(Rows(rows.labels, scores, rows.weights), keep_scores, offsets)
    tp, fp = np.empty((2, segments.distinct), np.int64 if rows.weights is None else np.float64)
    offsets = np.zeros(len(offsets), np.int64)
    size = segments.write_counts(tp, fp, ends=offsets[1:])
    if not keep_scores:
        return Tables(tp[:size], tp[:size], fp[:size], offsets)
    segments.unpack(thresholds := np.empty(size, scale.ordered))
    return Tables(scale.restore(thresholds), tp[:size], fp[:size], offsets)


def _each_numbered(rows: Rows, finish: Callable[[Sorted, Totals, Totals], None]) -> None:
    """Sort with the rows' numbers as the payload, and hand on each chunk with the rows above it and all rows."""
    numbered = _ordered(Rows(rows.labels, rows.scores, np.arange(float(len(rows.scores)))))
    if len(rows.scores) <= _tuning.SMALL:
        whole = sorted_whole(numbered, keep_scores=False)
        finish(whole, NOTHING, whole.totals())
    else:
        buckets = into_buckets(numbered)
        _each_chunk(buckets, lambda chunk, _, above: finish(chunk, above, buckets.totals), keep_scores=False)


def placements(rows: Rows) -> Array:
    result = np.empty(len(rows.scores), np.int32 if len(rows.scores) < 2**30 else np.int64)

    def write(chunk: Sorted, above: Totals, totals: Totals) -> None:
        below = int(totals.negatives - above.negatives)
        _kernels.tally.find_placements(chunk.marks, chunk.payload, int(above.positives), below, result)

    _each_numbered(rows, write)
    return result


def order(rows: Rows) -> tuple[Array, Array]:
    numbers, last = np.empty(len(rows.scores), np.int64), np.empty(len(rows.scores), bool)

    def write(chunk: Sorted, above: Totals, _: Totals) -> None:
        places = slice(sum(above), sum(above) + len(chunk.marks))
        numbers[places], last[places] = chunk.payload, chunk.marks >= LAST

    _each_numbered(rows, write)
    return numbers, last
