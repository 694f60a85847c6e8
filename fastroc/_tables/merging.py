"""Adding tables of counts, and coarsening them to fit a size."""

import sys

import numpy as np

from .. import _kernels
from .._inputs.values import check_total
from .._kernels.dtypes import orderable, readable
from .._kernels.formulas import floored, ordinal
from .._kernels.switch import either
from .._threads import even_slices, run_tasks, threads_for
from .._types import Array, Count
from .table import Table, Tables

ROW_BYTES = 24
EMPTY = Table(np.empty(0), np.empty(0, np.int64), np.empty(0, np.int64))


def common_dtype(parts: list[Array]) -> np.dtype[np.generic]:
    """A dtype that holds every one of these scores exactly."""
    dtype = np.result_type(*{part.dtype for part in parts})
    integers = (part for part in parts if part.dtype.kind in "iu" and part.size)
    if dtype.kind == "f" and any(max(-int(part.min()), int(part.max())) > 2**53 for part in integers):
        dtype = np.dtype(np.longdouble)
        if np.finfo(dtype).nmant < 63:
            raise ValueError("No dtype here holds both floats and integers past 2**53. Give all scores one dtype.")
    return dtype


def join_scores(parts: list[Array]) -> Array:
    """Concatenate scores, in a dtype that holds every one of them exactly."""
    dtype, threads = common_dtype(parts), threads_for(sum(part.size for part in parts) // 8)  # A copy is light work.
    if threads == 1:
        return np.concatenate(parts, dtype=dtype)
    offsets = np.cumsum([0, *map(len, parts)])
    joined = np.empty((offsets[-1], *parts[0].shape[1:]), dtype)

    def copy(share: slice) -> None:
        first, last = offsets.searchsorted(share.start, "right") - 1, offsets.searchsorted(share.stop)
        pieces = [parts[i][max(share.start - offsets[i], 0) : share.stop - offsets[i]] for i in range(first, last)]
        np.concatenate(pieces or [joined[:0]], out=joined[share])

    run_tasks(copy, even_slices(len(joined), threads), threads)
    return joined


def check_countable(total: Count) -> None:
    check_total(total)
    if isinstance(total, int) and total >= 2**62:
        raise OverflowError("The counts add up to 2**62 rows or more, which int64 rates cannot hold.")


def add(a: Tables, b: Tables) -> Tables:
    """Add each table to its like. The caller has checked that the totals are countable."""
    if not len(a.tp) or not len(b.tp):
        return a if len(a.tp) else b
    scores, counts = common_dtype([a.thresholds, b.thresholds]), np.result_type(a.tp, b.tp)
    a, b = (
        Tables(np.asarray(thresholds, scores), np.asarray(tp, counts), np.asarray(fp, counts), offsets)
        for thresholds, tp, fp, offsets in (a, b)
    )
    if scores.char == "g":  # Numba has no long double.
        return _add_portable(a, b)
    return either(_add_compiled, _add_portable, len(a.tp) + len(b.tp), a, b)


def _add_compiled(a: Tables, b: Tables) -> Tables:
    (left, scale), (right, _) = orderable(a.thresholds), orderable(b.thresholds)
    columns = [np.empty(len(left) + len(right), dtype) for dtype in (scale.ordered, a.tp.dtype, a.tp.dtype)]
    offsets = np.zeros(len(a.offsets), np.int64)
    arrays = [*map(readable, (left, *a[1:], right, *b[1:])), *columns, offsets]
    _kernels.merging.merge(*arrays)
    for column in columns:
        column.resize(offsets[-1], refcheck=False)
    return Tables(scale.restore(columns[0]), columns[1], columns[2], offsets)


def _add_portable(a: Tables, b: Tables) -> Tables:
    numbers = np.arange(len(a.offsets))
    table = np.concatenate([a.by_row(numbers[:-1]), b.by_row(numbers[:-1])])
    scores = np.concatenate([a.thresholds, b.thresholds])
    order = np.lexsort((scores, -table))[::-1]
    table, scores = table[order], scores[order]
    last = np.flatnonzero(np.append((scores[1:] != scores[:-1]) | (table[1:] != table[:-1]), True))
    table, taken_a = table[last], (order < len(a.tp)).cumsum()[last]
    counts_a, counts_b = (
        np.array([side.tp[taken - 1], side.fp[taken - 1]]) * (taken > side.starts[table])
        for side, taken in ((a, taken_a), (b, last + 1 - taken_a))
    )
    tp, fp = counts_a + counts_b
    return Tables(scores[last], tp, fp, table.searchsorted(numbers))


def add_all(parts: list[Table]) -> Table:
    """Add in a balanced tree, so that each row is merged only a logarithmic number of times."""

    def tree(parts: list[Table]) -> Tables:
        half = len(parts) // 2
        return add(tree(parts[:half]), tree(parts[half:])) if half else parts[0].alone()

    check_countable(sum(part.positives + part.negatives for part in parts))
    return Table(*tree(parts)[:3])


def coarsen(tables: Tables, least_bits: Array, most_rows: int = sys.maxsize) -> tuple[Tables, Array]:
    """Drop from each table's thresholds the fewest bits, `least_bits` or more, that leave it at most `most_rows` rows.

    Returns the tables and those numbers of bits. Cells are laid over float64 whatever the scores' dtype, and nest,
    so the result does not depend on the order in which rows arrived.
    """
    if not least_bits.any() and tables.sizes.max(initial=0) <= most_rows:
        return tables, least_bits
    floats = tables._replace(thresholds=_floor_to_float64(tables.thresholds))
    coarse, bits = either(_coarsen_compiled, _coarsen_portable, len(tables.tp), floats, least_bits, most_rows)
    if not bits.all() and len(exact := tables.thresholds[tables.by_row(bits == 0)]):  # float64 may not hold these.
        coarse = coarse._replace(thresholds=coarse.thresholds.astype(common_dtype([coarse.thresholds, exact])))
        coarse.thresholds[coarse.by_row(bits == 0)] = exact
    return coarse, bits


def is_coarse(table: Table, bits: int) -> bool:
    """Whether dropping so many bits would change nothing."""
    return np.array_equal(_lower_edges(_floor_to_float64(table.thresholds), bits), table.thresholds)


def _floor_to_float64(scores: Array) -> Array:
    if scores.dtype.itemsize < 8 or scores.dtype == np.float64:
        return readable(scores.astype(np.float64, copy=False))
    with np.errstate(over="ignore"):
        floats = scores.astype(np.float64)
    return np.where(floats > scores.astype(np.longdouble), np.nextafter(floats, -np.inf), floats)


def _lower_edges(floats: Array, bits: Array | int) -> Array:
    return ordinal(floored(ordinal(floats.view(np.int64)), bits)).view(np.float64)


def _coarsen_compiled(tables: Tables, least_bits: Array, most_rows: int) -> tuple[Tables, Array]:
    bits, offsets = least_bits.astype(np.int64), np.zeros(len(tables.offsets), np.int64)
    columns = [np.empty(min(len(tables.tp), most_rows * len(bits)), column.dtype) for column in tables[:3]]
    floats, tp, fp, edges, cell_tp, cell_fp = (readable(each).view(np.int64) for each in (*tables[:3], *columns))
    starts = np.ascontiguousarray(tables.offsets, np.int64)
    _kernels.merging.coarsen(floats, tp, fp, starts, most_rows, bits, edges, cell_tp, cell_fp, offsets[1:])
    for column in columns:
        column.resize(offsets[-1], refcheck=False)
    return Tables(columns[0], columns[1], columns[2], offsets), bits


def _coarsen_portable(tables: Tables, least_bits: Array, most_rows: int) -> tuple[Tables, Array]:
    ordinals, count = ordinal(tables.thresholds.view(np.int64)).view(np.uint64), len(least_bits)
    split = (1 << np.arange(64, dtype=np.uint64)).searchsorted(ordinals ^ np.roll(ordinals, -1), side="right")
    split[tables.ends[tables.sizes > 0] - 1] = 64  # The bits in which a row differs from the next.
    splits = np.bincount(tables.by_row(np.arange(count)) * 65 + split, minlength=count * 65).reshape(count, 65)
    enough = np.argmax(tables.sizes[:, None] - splits.cumsum(axis=1)[:, 1:] <= most_rows, axis=1) + 1
    bits = np.maximum(least_bits, enough * (tables.sizes > most_rows))
    dropped = tables.by_row(bits)
    rows = np.flatnonzero((split > dropped) | (dropped == 0))
    edges = _lower_edges(tables.thresholds[rows], dropped[rows])
    return Tables(edges, tables.tp[rows], tables.fp[rows], rows.searchsorted(tables.offsets)), bits
