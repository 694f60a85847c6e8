"""The engine for a few thousand unweighted floats: the radix engine's steps, in one kernel call."""

from __future__ import annotations

import math

import numpy as np

from .. import _tuning
from .._constants import few_rows_workspace_bytes
from .._native import kernels
from .._native.dtypes import FLOAT_DTYPES, bits_of_one, contiguous
from .._tables.areas import PAIR_AREA, PRECISION_AREA, Area, in_fine_units
from .._tables.curves import Points, empty_columns
from .._tables.table import Table, Totals, shorten
from .._types import Array
from .radix.ranks import auc_of_ranks
from .rows import InvalidValues, Rows


def suits(rows: Rows) -> bool:
    _, scores, weights = rows
    return weights is None and len(scores) <= _tuning.FEW_ROWS and scores.dtype in FLOAT_DTYPES


def _kernel_input(rows: Rows) -> tuple[Array, int, int, Array, Array]:
    """Return the labels, their width, the bits of the label 1, the scores and a workspace."""
    labels, scores, _ = rows
    workspace = np.empty(few_rows_workspace_bytes(len(scores)), np.uint8)
    one = bits_of_one(labels.dtype)
    return contiguous(labels), labels.itemsize, one, contiguous(scores), workspace


def table(rows: Rows) -> Table:
    labels, width, one, scores, workspace = _kernel_input(rows)
    thresholds = np.empty(len(scores), scores.dtype)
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
