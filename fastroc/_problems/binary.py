"""Take a binary problem through the gate to an engine."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from .. import _engines, _tuning
from .._engines.rows import Rows, Unclean
from .._inputs.arrays import as_column, is_tensor
from .._inputs.labels import as_label, mark_positives
from .._inputs.values import as_weights, check_finite, check_numeric, check_rows, kernels_read
from .._tables.areas import Area
from .._tables.table import Table
from .._types import Array, Label

# Which rows are positive, given the labels and `pos_label`. Every rule takes 1 for the positive of 0 and 1.
Rule = Callable[[Array, Any], Array]
_Result = TypeVar("_Result")

_MOST_DEVICE_ROWS = 2**31  # Up to here pair counts fit int64.
_DEVICE_DTYPES = "bool", "uint8", "int8", "int16", "int32", "int64", "float16", "bfloat16", "float32", "float64"


def table(
    y_true: ArrayLike,
    y_score: ArrayLike,
    sample_weight: ArrayLike | None,
    pos_label: Label | None,
    rule: Rule = mark_positives,
) -> Table:
    return solve(_engines.table, y_true, y_score, sample_weight, pos_label, rule)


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
    job: Callable[[Rows], _Result], y_true: Any, y_score: Any, sample_weight: Any, pos_label: Label | None, rule: Rule
) -> _Result:
    """Engines notice bad values as they go, so the usual input needs no pass of its own to be checked."""
    if pos_label is not None:
        pos_label = as_label(pos_label, "pos_label")
    if pos_label in (None, 1) and (rows := _as_they_are(y_true, y_score, sample_weight)):
        try:
            return job(rows)
        except Unclean:
            pass
    labels, scores = as_column(y_true, "y_true"), as_column(y_score, "y_score")
    check_rows(labels, check_numeric(scores, "y_score"), "y_score")
    weights = as_weights(sample_weight, labels)
    if pos_label in (None, 1) and not rows and kernels_read(labels) and kernels_read(scores):
        try:
            return job(Rows(labels, scores, weights))
        except Unclean:
            pass
    return job(Rows(rule(labels, pos_label), check_finite(scores, "y_score"), weights))


def _as_they_are(labels: Any, scores: Any, weights: Any) -> Rows | None:
    """Rows that need no conversion: tensors on a device, or plain arrays, whose small batches feel every step."""
    if type(labels) is type(scores) is np.ndarray:
        plain = weights is None and scores.ndim == 1 and labels.shape == scores.shape and len(scores)
        return Rows(labels, scores) if plain and kernels_read(labels) and kernels_read(scores) else None
    return on_device(labels, scores, weights) if stays_on_device(scores) else None


def stays_on_device(scores: Any) -> bool:
    return (
        is_tensor(scores)
        and _tuning.DEVICE_ROWS <= scores.numel() < _MOST_DEVICE_ROWS
        and scores.device.type in _tuning.DEVICE_TYPES
    )


def on_device(labels: Any, scores: Any, weights: Any) -> Rows | None:
    """Plain tensors as rows on the scores' device. The gate on the host accepts or explains anything else."""
    torch = sys.modules["torch"]
    given = [labels, scores] + ([] if weights is None else [weights])
    shapes = (scores.numel(),), (scores.numel(), 1)
    dtypes = [getattr(torch, name) for name in _DEVICE_DTYPES]
    kinds = torch.Tensor, torch.nn.Parameter
    if not all(type(each) in kinds and each.shape in shapes and each.dtype in dtypes for each in given):
        return None
    labels, scores, *rest = (each.detach().to(scores.device).reshape(-1) for each in given)
    weights = rest[0].double() if rest else None
    if scores.dtype == torch.bool or (rest and not (weights.min() >= 0 and 0 < weights.sum() < 1e200)):
        return None
    return Rows(labels, scores, weights)


def as_rows(y_true: Any, pos_label: Label | None, **scores: Any) -> tuple[Array, list[Array]]:
    """Which rows are positive, and each named column of scores, all checked before any is ordered."""
    labels, columns = as_column(y_true, "y_true"), {name: as_column(value, name) for name, value in scores.items()}
    for name, column in columns.items():
        check_rows(labels, check_finite(column, name), name)
    return mark_positives(labels, as_label(pos_label, "pos_label")), list(columns.values())
