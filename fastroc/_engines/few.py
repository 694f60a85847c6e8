"""The engine for a few thousand unweighted floats: the radix engine's sort, with one buffer and one call."""

import math
from collections.abc import Callable

import numpy as np

from .. import _kernels, _tuning
from .._kernels.dtypes import readable
from .._tables.areas import PAIR_AREA, PRECISION_AREA, Area, in_fine_units
from .._tables.table import Stretches, Table, Totals
from .._types import Array
from . import radix
from .radix.ranking import auc_of_ranks
from .radix.sorting import as_bits, scratch_for
from .rows import Rows, Unclean

_DTYPES = {np.dtype(np.float32), np.dtype(np.float64)}


def suits(rows: Rows) -> bool:
    return len(rows.scores) <= _tuning.FEW_ROWS and rows.weights is None and rows.scores.dtype in _DTYPES


def _call(kernel: Callable[..., tuple[int, ...]], rows: Rows, *columns: Array) -> tuple[int, ...]:
    labels, scores, _ = rows
    scratch = scratch_for(len(scores), _kernels.few.OWN_BYTES * len(scores))
    if (result := kernel(*as_bits(labels), readable(scores), scratch, *columns))[0] < 0:
        raise Unclean
    return result


def table(rows: Rows) -> Table:
    size = len(rows.scores)
    counted = Table(np.empty(size, rows.scores.dtype), np.empty(size, np.int64), np.empty(size, np.int64))
    (distinct,) = _call(_kernels.few.count_rows, rows, *counted)
    for column in counted if distinct < size else ():
        column.resize(distinct, refcheck=False)
    return counted


def stretches(rows: Rows) -> Stretches:
    return table(rows).stretches()


def area(rows: Rows, area: Area) -> float:
    if area is PAIR_AREA:
        _, positives, twice_ranks = _call(_kernels.few.rank_rows, rows)
        return auc_of_ranks(len(rows.scores), positives, twice_ranks)
    if area is not PRECISION_AREA:
        return radix.area(rows, area)
    _, positives, coarse, fine = _call(_kernels.few.sum_precisions, rows)
    totals = Totals(positives, len(rows.scores) - positives)
    return area.finish(in_fine_units(coarse, fine), totals) if positives else math.nan
