"""Take a binary problem through the gate to an engine."""

import contextlib
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from .. import _engines, _tuning
from .._engines.rows import Rows, Unclean
from .._inputs.arrays import is_matrix, is_tensor
from .._inputs.labels import as_label, mark_positives
from .._inputs.padding import as_ignore_label
from .._inputs.rows import Form, Rule, as_columns
from .._inputs.values import as_weights, kernels_read
from .._tables.areas import Area
from .._tables.table import Table
from .._types import Label

_Result = TypeVar("_Result")

_MOST_DEVICE_ROWS = 2**31  # Up to here pair counts fit int64.
_DEVICE_DTYPES = "bool", "uint8", "int8", "int16", "int32", "int64", "float16", "bfloat16", "float32", "float64"


def table(
    y_true: ArrayLike,
    y_score: ArrayLike,
    sample_weight: ArrayLike | None,
    pos_label: Label | None,
    rule: Rule = mark_positives,
    ignore_label: Label | None = None,
    form: Form = "column",
) -> Table:
    return solve(_engines.table, y_true, y_score, sample_weight, pos_label, rule, ignore_label, form)


def area(
    which: Area,
    y_true: ArrayLike,
    y_score: ArrayLike,
    sample_weight: ArrayLike | None,
    pos_label: Label | None,
    rule: Rule = mark_positives,
) -> float:
    return solve(lambda rows: _engines.area(rows, which), y_true, y_score, sample_weight, pos_label, rule)


def solve(
    job: Callable[[Rows], _Result],
    y_true: object,
    y_score: object,
    sample_weight: object,
    pos_label: Label | None,
    rule: Rule = mark_positives,
    ignore_label: Label | None = None,
    form: Form = "column",
) -> _Result:
    """Engines notice bad values as they go, so the usual input needs no pass of its own to be checked."""
    if pos_label is not None:
        pos_label = as_label(pos_label, "pos_label")
    if pos_label in (None, 1) and (rows := _as_they_are(y_true, y_score, sample_weight, ignore_label, form)):
        try:
            return job(rows)
        except Unclean:
            pass
    columns = as_columns(y_true, {"y_score": y_score}, sample_weight, pos_label, ignore_label, form)
    labels, scores = columns.labels, columns.scores["y_score"]
    if pos_label in (None, 1) and not rows and (rows := _as_they_are(labels, scores, None, None, form)):
        try:
            return job(Rows(labels, scores, columns.weights))
        except Unclean:
            pass
    rows = Rows(columns.marked(pos_label, rule)[0], scores, columns.weights)
    if kernels_read(scores):
        with contextlib.suppress(Unclean):
            return job(rows)
    columns.finite_scores()
    return job(rows)


def _as_they_are(
    labels: object, scores: object, weights: object, ignore_label: Label | None, form: Form
) -> Rows | None:
    """Rows that need no conversion: tensors on a device, or plain arrays, whose small batches feel every step."""
    if type(labels) is np.ndarray and type(scores) is np.ndarray:
        plain = ignore_label is None and scores.ndim == 1 and labels.shape == scores.shape and len(scores)
        if not (plain and kernels_read(labels) and kernels_read(scores)):
            return None
        if weights is None:
            return Rows(labels, scores)
        is_column = type(weights) is np.ndarray and weights.shape == scores.shape
        return Rows(labels, scores, as_weights(weights, labels)) if is_column else None
    return on_device(labels, scores, weights, ignore_label, form) if stays_on_device(scores) else None


def stays_on_device(scores: Any) -> bool:
    return (
        is_tensor(scores)
        and _tuning.DEVICE_ROWS <= scores.numel() < _MOST_DEVICE_ROWS
        and scores.device.type in _tuning.DEVICE_TYPES
    )


def on_device(
    labels: Any, scores: Any, weights: Any, ignore_label: Label | None = None, form: Form = "column"
) -> Rows | None:
    """Plain tensors as rows on the scores' device. The gate on the host accepts or explains anything else."""
    torch = sys.modules["torch"]
    given = [labels, scores] + ([] if weights is None else [weights])
    dtypes = [getattr(torch, name) for name in _DEVICE_DTYPES]
    kinds = torch.Tensor, torch.nn.Parameter
    if not all(type(each) in kinds and each.dtype in dtypes and each.layout == torch.strided for each in given):
        return None
    is_shaped = form == "batch" or (form == "mask" and labels.ndim > 2 and is_matrix(labels))
    if len({each.squeeze().shape for each in given}) > 1 or (not is_shaped and any(map(is_matrix, given))):
        return None
    given = [each.detach().to(scores.device).reshape(-1) for each in given]
    if (padding := as_ignore_label(ignore_label)) == 1:
        return None
    if padding is not None and not isinstance(padding, str):
        # In its own dtype, a uint8 label 255 would equal -1.
        kept = ~given[0].isnan() if padding != padding else given[0].double() != padding
        given = [each[kept] for each in given]
    labels, scores, *rest = given
    weights = rest[0].double() if rest else None
    if not len(scores) or scores.dtype == torch.bool:
        return None
    return None if rest and not (weights.min() >= 0 and 0 < weights.sum() < 1e200) else Rows(labels, scores, weights)
