"""Spare large tensors a copy: count them on their device, and bfloat16 without widening it.

This accepts only plain, valid tensors. Anything else goes to validation, which converts
it or explains what is wrong.
"""

from __future__ import annotations

import math
import sys
from typing import Any

import numpy as np

from .. import _tuning
from .._native.dtypes import BFLOAT16_BITS
from .._types import Array, Label
from .arrays import is_matrix, is_tensor
from .devices import from_tensor
from .padding import as_ignore_label
from .rows import Form
from .values import kernels_read

_MOST_ROWS = 2**31  # Up to here, counts of pairs fit int64.
_MOST_WEIGHT = 1e200  # Beyond this, sums of weights could overflow while they are scaled.
_DTYPE_NAMES = (
    "bool",
    "uint8",
    "int8",
    "int16",
    "int32",
    "int64",
    "float16",
    "bfloat16",
    "float32",
    "float64",
)


def stays_on_device(scores: Any) -> bool:
    """Return whether scores are a tensor that is worth counting on its device."""
    return (
        is_tensor(scores)
        and _tuning.DEVICE_ROWS <= scores.numel() < _MOST_ROWS
        and scores.device.type in _tuning.DEVICE_TYPES
    )


def is_long_bfloat16(scores: Any) -> bool:
    """Return whether scores are a tensor or an array of bfloat16 that suits a histogram."""
    if type(scores) is np.ndarray:
        is_bfloat16 = scores.dtype.name == "bfloat16" and scores.dtype.isnative
    elif is_tensor(scores):
        is_bfloat16 = scores.dtype == sys.modules["torch"].bfloat16 and _is_plain(scores)
    else:
        return False
    return is_bfloat16 and scores.ndim == 1 and len(scores) >= _tuning.HISTOGRAM_ROWS


def with_bfloat16_bits(labels: Any, scores: Any) -> tuple[Array, Array] | None:
    """Return labels and such scores on the host, or None unless the labels are plain too."""
    if is_tensor(labels):
        labels = from_tensor(labels, "y_true")
    if type(labels) is not np.ndarray or labels.shape != scores.shape or not kernels_read(labels):
        return None
    if is_tensor(scores):
        as_integers = scores.detach().resolve_neg().view(sys.modules["torch"].int16)
        scores = from_tensor(as_integers, "y_score")
    return labels, scores.view(BFLOAT16_BITS)


def memory_errors() -> tuple[type[Exception], ...]:
    """Return the errors that mean a device is out of memory, so that the host must do the work."""
    torch = sys.modules.get("torch")
    if torch is None:
        return ()
    return (torch.cuda.OutOfMemoryError,)


def _is_plain(tensor: Any) -> bool:
    torch = sys.modules["torch"]
    return (
        type(tensor) in (torch.Tensor, torch.nn.Parameter)
        and any(tensor.dtype == getattr(torch, name) for name in _DTYPE_NAMES)
        and tensor.layout == torch.strided
    )


def _have_allowed_shapes(tensors: list[Any], form: Form) -> bool:
    """Return whether the labels, which come first, and the other tensors have a shape of `form`."""
    if len({tensor.squeeze().shape for tensor in tensors}) > 1:
        return False
    labels = tensors[0]
    if form == "batch" or (form == "mask" and labels.ndim > 2 and is_matrix(labels)):
        return True
    return not any(is_matrix(tensor) for tensor in tensors)


def _without_padding(tensors: list[Any], padding: Label | None) -> list[Any]:
    """Drop from flat tensors the rows whose label, in the first tensor, is `padding`."""
    if padding is None or isinstance(padding, str):
        return tensors
    labels = tensors[0]
    if isinstance(padding, float) and math.isnan(padding):
        kept = ~labels.isnan()
    else:
        # Compared in its own dtype, the uint8 label 255 would equal -1.
        kept = labels.double() != padding
    return [tensor[kept] for tensor in tensors]


def on_device(
    labels: Any, scores: Any, weights: Any, ignore_label: Label | None = None, form: Form = "column"
) -> tuple[Array, Array, Array | None] | None:
    """Return flat tensors on the scores' device, or None if they must go to the host."""
    tensors = [labels, scores]
    if weights is not None:
        tensors.append(weights)
    if not all(_is_plain(tensor) for tensor in tensors) or not _have_allowed_shapes(tensors, form):
        return None
    padding = as_ignore_label(ignore_label)
    if padding == 1 or scores.dtype == sys.modules["torch"].bool:
        return None

    tensors = [tensor.detach().to(scores.device).reshape(-1) for tensor in tensors]
    tensors = _without_padding(tensors, padding)
    if len(tensors[0]) == 0:
        return None
    if weights is None:
        return tensors[0], tensors[1], None
    weights = tensors[2].double()
    if not (weights.min() >= 0 and 0 < weights.sum() < _MOST_WEIGHT):
        return None
    return tensors[0], tensors[1], weights
