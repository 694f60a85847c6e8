"""Figures that interpolate between the rows of a table of counts."""

from typing import Any

import numpy as np

from .. import _kernels, rates
from .._kernels.formulas import unit_of
from .._kernels.switch import either
from .._types import Array
from .table import Table, Tables


def _from_zero(column: Array) -> Array:
    return np.concatenate(([0.0], column))


def ks(tables: Tables) -> Array:
    """The widest gap between recall and the false positive rate. Over one denominator, equal gaps round equally."""
    tp_units, fp_units = unit_of(tables.positives), unit_of(tables.negatives)
    positives, negatives = tables.positives * tp_units, tables.negatives * fp_units
    tp_scales, fp_scales = tp_units * negatives, fp_units * positives

    def compiled() -> Array:
        gaps = np.empty(len(positives))
        _kernels.summaries.largest_gaps(tables.tp, tables.fp, tables.starts, tables.ends, tp_scales, fp_scales, gaps)
        return gaps

    def portable() -> Array:
        return tables.reduce(
            np.maximum, abs(tables.tp * tables.by_row(tp_scales) - tables.fp * tables.by_row(fp_scales))
        )

    return either(compiled, portable, len(tables.tp)) / (positives * negatives)


def pr_area(tp: Array, fp: Array, straight: bool) -> float:
    """The area under the precision-recall curve, with straight lines or by Davis and Goadrich (2006)."""
    precision = np.concatenate(([1.0], rates.divide(rates.precision(tp, fp))))
    tp, flagged = _from_zero(tp), _from_zero(tp + fp)
    rows = np.flatnonzero(tp[1:] > tp[:-1])
    gained, start = tp[rows + 1] - tp[rows], precision[rows]
    if straight:
        mean = (start + precision[rows + 1]) / 2
    else:
        # Along a step, precision decays from its start towards the step's own share of positives, like 1/flagged.
        added = np.maximum(flagged[rows + 1] - flagged[rows], gained)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            growth = added / flagged[rows]
            retained = np.nan_to_num(np.log1p(growth) / growth)
        mean = gained / added + (start - gained / added) * retained
    return min(float((gained * mean).sum() / tp[-1]), 1.0)


def equal_error_rate(recall: Array, fpr: Array) -> float:
    return float(np.interp(1.0, _from_zero(recall + fpr), _from_zero(fpr)))


def positives_within(table: Table, depth: Any) -> tuple[Any, Any]:
    """The positives among the top `depth` rows, with ties split in proportion, and the lowest score reached."""
    flagged = table.tp + table.fp
    reached = np.minimum(flagged.searchsorted(depth), len(flagged) - 1)
    return np.interp(depth, _from_zero(flagged), _from_zero(table.tp)), table.thresholds[reached]


def tied_share(tp: Array, fp: Array) -> float:
    """An upper bound on the share of positive-negative pairs that lie in one row of the table."""
    share = (np.diff(tp, prepend=0) / tp[-1] * (np.diff(fp, prepend=0) / fp[-1])).sum()
    return float(share) + (1e-14 if tp.dtype.kind == "i" else 1e-9)  # Room for rounding, which adds up in weights.


def recall_at(tp: Array, fp: Array, fpr: Array) -> Array:
    """The height of the ROC curve at each false positive rate, and its top where it is vertical."""
    negatives = fpr * fp[-1]
    after = np.minimum(fp.searchsorted(negatives.astype(fp.dtype), "right"), len(fp) - 1)
    start_tp, start_fp = (np.where(after > 0, column[after - 1], 0) for column in (tp, fp))
    along = rates.divide((negatives - start_fp, fp[after] - start_fp), 1.0)
    return (start_tp + along * (tp[after] - start_tp)) / tp[-1]
