"""Adding tables of counts, and coarsening them to fit a size."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .._inputs.values import check_total
from .._native import kernels
from .._native.dtypes import orderable, readable
from .._threads import even_slices, run_tasks, threads_for
from .._types import Array, Count
from .cells import Spacing
from .table import Table, Tables

ROW_BYTES = 24  # A threshold and two counts.
EMPTY = Table(np.empty(0), np.empty(0, np.int64), np.empty(0, np.int64))

# Copying this many scores takes about as long as sorting one, which is what threads are sized for.
_COPIES_PER_SORTED_ROW = 8


def common_dtype(parts: list[Array]) -> np.dtype[np.generic]:
    """Return a dtype that holds every one of these scores exactly."""
    dtype = np.result_type(*{part.dtype for part in parts})
    if dtype.kind != "f" or not any(map(_has_integers_beyond_float64, parts)):
        return dtype

    # NumPy chose floats for signed beside unsigned integers, or for a part that is empty.
    filled = [part for part in parts if part.size]
    for integers in (np.int64, np.uint64):
        if all(_are_integers_within(part, np.iinfo(integers)) for part in filled):
            return np.dtype(integers)

    # On Windows and Apple silicon, a long double is only a float64.
    if np.finfo(np.longdouble).nmant < 63:
        raise ValueError(
            "No dtype on this platform holds integers past 2**53 beside the other scores, or "
            "beside a class that max_bytes has coarsened. Subtract an offset from all the scores, "
            "or cast them to float64 if close ones may tie."
        )
    return np.dtype(np.longdouble)


def _are_integers_within(scores: Array, limits: np.iinfo[Any]) -> bool:
    if scores.dtype.kind == "f":
        return False
    return limits.min <= int(scores.min()) and int(scores.max()) <= limits.max


def _has_integers_beyond_float64(scores: Array) -> bool:
    if scores.dtype.kind not in "iu" or scores.size == 0:
        return False
    return int(scores.min()) < -(2**53) or int(scores.max()) > 2**53


def join_scores(parts: list[Array]) -> Array:
    """Concatenate scores, in a dtype that holds every one of them exactly."""
    # NumPy judges a cast by the dtypes alone, and this dtype was chosen by the values.
    dtype = common_dtype(parts)
    n_scores = sum(part.size for part in parts)
    threads = threads_for(n_scores // _COPIES_PER_SORTED_ROW)
    if threads == 1:
        return np.concatenate(parts, dtype=dtype, casting="unsafe")

    offsets = np.cumsum([0, *map(len, parts)])
    joined = np.empty((offsets[-1], *parts[0].shape[1:]), dtype)

    def fill(rows: slice) -> None:
        """Fill some rows of the result, from the parts that overlap them."""
        first_part = offsets.searchsorted(rows.start, "right") - 1
        end_part = offsets.searchsorted(rows.stop)
        pieces = []
        for number in range(first_part, end_part):
            start = max(rows.start - offsets[number], 0)
            stop = rows.stop - offsets[number]
            pieces.append(parts[number][start:stop])
        if pieces:
            np.concatenate(pieces, out=joined[rows], casting="unsafe")

    run_tasks(fill, even_slices(len(joined), threads), threads)
    return joined


def check_countable(total: Count) -> None:
    """Raise if a total weight, or a number of rows, is too large to compute with."""
    check_total(total)
    if isinstance(total, int) and total >= 2**62:
        raise OverflowError(
            "The counts add up to 2**62 rows or more, which int64 rates cannot hold."
        )


def add(a: Tables, b: Tables) -> Tables:
    """Add each table of `a` to the same table of `b`. The caller has run `check_countable`."""
    if len(a.tp) == 0:
        return b
    if len(b.tp) == 0:
        return a

    # Bring both sides to the same dtypes, and their thresholds to one that the kernel can compare.
    score_dtype = common_dtype([a.thresholds, b.thresholds])
    count_dtype = np.result_type(a.tp, b.tp)
    a = _converted(a, score_dtype, count_dtype)
    b = _converted(b, score_dtype, count_dtype)
    if score_dtype.type is np.longdouble:
        # Extended precision is merged by ranks, which both sides must share.
        ranks, encoding = orderable(np.concatenate([a.thresholds, b.thresholds]))
        thresholds_a, thresholds_b = np.split(ranks, [len(a.thresholds)])
    else:
        thresholds_a, encoding = orderable(a.thresholds)
        thresholds_b, _ = orderable(b.thresholds)

    total = _allocate(len(a.tp) + len(b.tp), len(a.offsets), encoding.ordered, count_dtype)
    kernels.merging.merge(
        readable(thresholds_a),
        readable(a.tp),
        readable(a.fp),
        readable(a.offsets),
        readable(thresholds_b),
        readable(b.tp),
        readable(b.fp),
        readable(b.offsets),
        total.thresholds,
        total.tp,
        total.fp,
        total.offsets,
    )
    _free_unused_rows(total)
    return Tables(encoding.restore(total.thresholds), total.tp, total.fp, total.offsets)


def add_all(parts: list[Table]) -> Table:
    """Return the sum of one table or more."""
    check_countable(sum(part.positives + part.negatives for part in parts))
    total = _add_by_halves(parts)
    return Table(total.thresholds, total.tp, total.fp)


def _add_by_halves(parts: list[Table]) -> Tables:
    """Add in a balanced tree, so that each row is merged only a logarithmic number of times."""
    if len(parts) == 1:
        return parts[0].as_tables()
    half = len(parts) // 2
    return add(_add_by_halves(parts[:half]), _add_by_halves(parts[half:]))


def coarsen(
    tables: Tables, min_bits: Array, spacings: Array, max_rows: int = sys.maxsize
) -> tuple[Tables, Array, Array]:
    """Merge neighbouring thresholds into cells, by dropping their low bits.

    Each table drops the fewest bits that leave it at most `max_rows` rows, and no fewer than its
    entry in `min_bits`. Its cells are mirrored if its entry in `spacings` and its scores allow
    that, and otherwise plain. Returns the tables, and the dropped bits and the spacing of each.

    The bits are those of float64, whatever the scores' dtype. Each cell lies within one cell of any
    coarser table, so the result does not depend on the order in which the rows arrived.
    """
    # The kernel only copies counts, so it takes weighted ones by their bits too.
    n_tables = len(min_bits)
    n_rows = min(len(tables.tp), max_rows * n_tables)
    coarse = _allocate(n_rows, n_tables + 1, np.float64, tables.tp.dtype)
    bits = min_bits.astype(np.int64)
    spacings = spacings.astype(np.int64)
    if tables.thresholds.dtype.itemsize > 8:
        # Near 1, extended precision has scores that a mirrored cell would take for equal.
        spacings[:] = Spacing.PLAIN
    kernels.merging.coarsen(
        _floor_to_float64(tables.thresholds).view(np.int64),
        readable(tables.tp).view(np.int64),
        readable(tables.fp).view(np.int64),
        np.ascontiguousarray(tables.offsets, np.int64),
        max_rows,
        bits,
        spacings,
        coarse.thresholds.view(np.int64),
        coarse.tp.view(np.int64),
        coarse.fp.view(np.int64),
        coarse.offsets,
    )
    _free_unused_rows(coarse)

    # Tables that dropped nothing get their own thresholds back, which float64 may have rounded.
    is_exact = bits == 0
    if np.count_nonzero(is_exact) and tables.sizes[is_exact].any():
        exact_thresholds = tables.thresholds[tables.by_row(is_exact)]
        thresholds = coarse.thresholds.astype(common_dtype([coarse.thresholds, exact_thresholds]))
        thresholds[coarse.by_row(is_exact)] = exact_thresholds
        coarse = coarse._replace(thresholds=thresholds)
    return coarse, bits, spacings


def rounded_down(tables: Tables, edges: Array) -> Tables:
    """Return tables whose scores are rounded down to ascending edges. None is below the first."""
    bins = edges.searchsorted(tables.thresholds, "right") - 1
    ends_bin = np.ones(len(bins), bool)
    ends_bin[:-1] = bins[:-1] != bins[1:]
    ends_bin[tables.ends[tables.sizes > 0] - 1] = True
    rows = np.flatnonzero(ends_bin)
    offsets = rows.searchsorted(tables.offsets)
    return Tables(edges[bins[rows]], tables.tp[rows], tables.fp[rows], offsets)


def fits_its_cells(table: Table) -> bool:
    """Return whether each threshold of a coarsened table is the lower edge of one of its cells."""
    tables = table.as_tables()
    spacing = table.cells.spacing
    if spacing != Spacing.PLAIN and not tables.have_probabilities().item():
        return False
    if spacing == Spacing.IRREGULAR:
        return True
    coarse, _, _ = coarsen(tables, np.array([table.dropped_bits]), np.array([spacing]))
    return np.array_equal(coarse.thresholds, table.thresholds)


def highest_scores(table: Table, lower_edges: Array) -> Array:
    """Return the highest score that each of a table's cells can hold, from their lower edges."""
    dropped_bits, spacing, score_dtype = table.cells
    if spacing == Spacing.IRREGULAR:
        ascending = np.append(table.thresholds[::-1], 1.0)
        next_edges = ascending[ascending[:-1].searchsorted(lower_edges, "right")]
        return np.maximum(np.nextafter(next_edges, 0), lower_edges)

    edges = _floor_to_float64(lower_edges)
    tops = np.empty(len(edges))
    is_mirrored = int(spacing == Spacing.MIRRORED)
    kernels.merging.write_tops(edges.view(np.int64), dropped_bits, is_mirrored, tops.view(np.int64))
    if score_dtype is None:
        return tops
    nearest: Array = tops.astype(score_dtype)
    return np.where(nearest > tops, np.nextafter(nearest, 0), nearest).astype(np.float64)


def _floor_to_float64(scores: Array) -> Array:
    """Convert scores to float64, rounding down any that it cannot hold."""
    if scores.dtype.itemsize < 8 or scores.dtype == np.float64:
        return readable(scores.astype(np.float64, copy=False))
    with np.errstate(over="ignore"):
        floats = scores.astype(np.float64)
    if scores.dtype.kind in "iu":
        # The greatest integers round up to a power of two, which their dtype cannot hold.
        floats = np.minimum(floats, np.nextafter(float(np.iinfo(scores.dtype).max), 0))
    was_rounded_up = floats.astype(scores.dtype) > scores
    return np.where(was_rounded_up, np.nextafter(floats, -np.inf), floats)


def floats_around(threshold: Any) -> tuple[Any, Any]:
    """Return the float64 at or below, and at or above, integers past 2**53. Others are kept."""
    values = np.asarray(threshold)
    if not _has_integers_beyond_float64(values):
        return threshold, threshold
    below = _floor_to_float64(values)
    is_exact = below.astype(values.dtype) == values
    return below, np.where(is_exact, below, np.nextafter(below, np.inf))


def _converted(tables: Tables, score_dtype: DTypeLike, count_dtype: DTypeLike) -> Tables:
    return Tables(
        np.asarray(tables.thresholds, score_dtype),
        np.asarray(tables.tp, count_dtype),
        np.asarray(tables.fp, count_dtype),
        tables.offsets,
    )


def _allocate(
    n_rows: int, n_offsets: int, score_dtype: DTypeLike, count_dtype: DTypeLike
) -> Tables:
    """Return tables with room for `n_rows` in all, for a kernel to fill."""
    return Tables(
        np.empty(n_rows, score_dtype),
        np.empty(n_rows, count_dtype),
        np.empty(n_rows, count_dtype),
        np.zeros(n_offsets, np.int64),
    )


def _free_unused_rows(tables: Tables) -> None:
    """Shrink the columns from `_allocate` in place. No view of them may exist."""
    for column in (tables.thresholds, tables.tp, tables.fp):
        column.resize(tables.offsets[-1], refcheck=False)
