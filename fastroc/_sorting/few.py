"""The engine for a few thousand floats: the radix engine's steps, in one kernel call."""

from __future__ import annotations

import math

import numpy as np

from .. import _tuning
from .._constants import few_rows_workspace_bytes
from .._native import kernels
from .._native.dtypes import FLOAT_DTYPES, bits_of_one, contiguous
from .._tables.areas import PAIR_AREA, PRECISION_AREA, Area, in_fine_units
from .._tables.curves import Points, empty_columns
from .._tables.table import NO_THRESHOLDS, Table, Totals, shorten
from .._types import Array
from .radix.ranks import auc_of_ranks
from .rows import ONE_RUN, InvalidValues, Rows


def suits(rows: Rows) -> bool:
    return len(rows.scores) <= _tuning.FEW_ROWS and rows.scores.dtype in FLOAT_DTYPES


def _kernel_input(rows: Rows) -> tuple[Array, int, int, Array, Array]:
    """Return the labels, their width, the bits of the label 1, the scores and a workspace."""
    labels, scores, _ = rows
    workspace = np.empty(few_rows_workspace_bytes(len(scores)), np.uint8)
    one = bits_of_one(labels.dtype)
    return contiguous(labels), labels.itemsize, one, contiguous(scores), workspace


def _weigh(rows: Rows, weights: Array, run: int, thresholds: Array | None) -> tuple[Array, Array]:
    """Return the running weights, which are summed `run` at a time, and write any thresholds."""
    tp = np.empty(len(weights))
    fp = np.empty(len(weights))
    positives, size = kernels.few.weigh_rows(*_kernel_input(rows), weights, run, thresholds, tp, fp)
    if positives < 0:
        raise InvalidValues
    shorten((tp, fp), size)
    return tp, fp


def table(rows: Rows) -> Table:
    thresholds = np.empty(len(rows.scores), rows.scores.dtype)
    if rows.weights is not None:
        tp, fp = _weigh(rows, rows.weights, ONE_RUN, thresholds)
        shorten((thresholds,), len(tp))
        return Table(thresholds, tp, fp)

    labels, width, one, scores, workspace = _kernel_input(rows)
    tp = np.empty(len(scores), np.int64)
    fp = np.empty(len(scores), np.int64)
    positives, n_distinct = kernels.few.count_rows(
        labels, width, one, scores, workspace, thresholds, tp, fp
    )
    if positives < 0:
        raise InvalidValues
    counted = Table(thresholds, tp, fp)
    shorten(counted.columns, n_distinct)
    return counted


def area(rows: Rows, area: Area) -> float:
    if rows.weights is not None:
        tp, fp = _weigh(rows, rows.weights, _tuning.WEIGHT_RUN, None)
        return area.of_table(Table(NO_THRESHOLDS, tp, fp))
    if area is PAIR_AREA:
        return _roc_auc(rows)
    if area is PRECISION_AREA:
        return _average_precision(rows)
    return area.of_table(table(rows))


def _roc_auc(rows: Rows) -> float:
    labels, width, one, scores, workspace = _kernel_input(rows)
    positives, twice_positions = kernels.few.rank_rows(labels, width, one, scores, workspace)
    if positives < 0:
        raise InvalidValues
    return auc_of_ranks(len(scores), positives, twice_positions)


def _average_precision(rows: Rows) -> float:
    labels, width, one, scores, workspace = _kernel_input(rows)
    positives, coarse, fine = kernels.few.sum_precisions(labels, width, one, scores, workspace)
    if positives < 0:
        raise InvalidValues
    if positives == 0:
        return math.nan
    totals = Totals(positives, len(scores) - positives)
    return PRECISION_AREA.finish(in_fine_units(coarse, fine), totals)


def points(rows: Rows, curve: int, only_corners: bool) -> Points:
    labels, width, one, scores, workspace = _kernel_input(rows)
    x, y, thresholds = columns = empty_columns(curve, len(scores), scores.dtype)
    positives, n_points = kernels.few.draw_curve(
        labels, width, one, scores, workspace, curve, only_corners, x, y, thresholds
    )
    if positives < 0:
        raise InvalidValues
    shorten(columns, n_points + 1)
    return Points(x, y, thresholds, positives, len(scores) - positives)
