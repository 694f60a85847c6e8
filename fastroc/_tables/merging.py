"""Adding tables of counts, and coarsening them to fit a size."""

import numpy as np

from .. import _kernels
from .._inputs.values import check_total
from .._kernels.dtypes import orderable, readable
from .._types import Array
from .table import Table

ROW_BYTES = 24
EMPTY = Table(np.empty(0), np.empty(0, np.int64), np.empty(0, np.int64))


def join_scores(parts: list[Array]) -> Array:
    """Concatenate scores in a dtype that holds every one of them exactly."""
    dtype = np.result_type(*{part.dtype for part in parts})
    integers = (part for part in parts if part.dtype.kind in "iu" and part.size)
    if dtype.kind == "f" and any(max(-int(part.min()), int(part.max())) > 2**53 for part in integers):
        dtype = np.dtype(np.longdouble)
        if np.finfo(dtype).nmant < 63:
            raise ValueError("No dtype here holds both floats and integers past 2**53. Give all scores one dtype.")
    return np.concatenate(parts, dtype=dtype)


def add(a: Table, b: Table) -> Table:
    if not len(a.tp) or not len(b.tp):
        return a if len(a.tp) else b
    dtype = np.result_type(a.tp, b.tp)
    total = a.positives + a.negatives + b.positives + b.negatives
    check_total(total)
    if dtype.kind == "i" and total >= 2**62:
        raise OverflowError("The counts add up to 2**62 rows or more, which int64 rates cannot hold.")
    scores, scale = orderable(join_scores([a.thresholds, b.thresholds]))
    halves = np.split(readable(scores), [len(a.tp)])
    a, b = (
        Table(half, np.asarray(each.tp, dtype), np.asarray(each.fp, dtype))
        for half, each in zip(halves, (a, b), strict=True)
    )
    columns = [np.empty(len(scores), each) for each in (scale.ordered, dtype, dtype)]
    size = _kernels.merging.merge(*a, *b, *columns)
    for column in columns:
        column.resize(size, refcheck=False)
    return Table(scale.restore(columns[0]), *columns[1:])


def add_all(parts: list[Table]) -> Table:
    """Add in a balanced tree, so that each row is merged only a logarithmic number of times."""
    half = len(parts) // 2
    return add(add_all(parts[:half]), add_all(parts[half:])) if half else parts[0]


def _floor_to_float64(scores: Array) -> Array:
    if scores.dtype.itemsize < 8 or scores.dtype == np.float64:
        return scores.astype(np.float64, copy=False)
    with np.errstate(over="ignore"):
        floats = scores.astype(np.float64)
    return np.where(floats > scores.astype(np.longdouble), np.nextafter(floats, -np.inf), floats)


def coarsen(table: Table, least_bits: int, most_rows: int | None = None) -> tuple[Table, int]:
    """Drop the fewest bits from the thresholds' keys, `least_bits` or more, that leave at most `most_rows` rows.

    Returns the table and that number of bits. Cells are laid over float64 keys whatever the scores' dtype, and
    nest, so the result does not depend on the order in which rows arrived.
    """
    size = len(table.tp)
    most_rows = size if most_rows is None else most_rows
    if size == 0 or (least_bits == 0 and size <= most_rows):
        return table, least_bits
    thresholds, splits = _floor_to_float64(table.thresholds), np.zeros(65, np.int64)
    _kernels.merging.count_splits(thresholds, splits)
    rows_left = size - np.cumsum(splits)
    bits = max(int(np.argmax(rows_left <= most_rows)), least_bits, 1)
    coarse = Table(*(np.empty(rows_left[bits], column.dtype) for column in (thresholds, table.tp, table.fp)))
    _kernels.merging.coarsen(thresholds, table.tp, table.fp, bits, *coarse)
    return coarse, bits
