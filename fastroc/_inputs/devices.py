"""Tensors and other accelerators' arrays, brought to the host."""

import sys
from typing import Any

import numpy as np

from .._types import Array

_DLPACK_CPU = 1


def from_tensor(tensor: Any, name: str) -> Array:
    torch = sys.modules["torch"]
    if tensor.is_floating_point() and tensor.dtype not in (torch.float16, torch.float64):
        tensor = tensor.detach().float()  # NumPy lacks bfloat16 and float8; float32 holds them exactly.
    return np.asarray(tensor.numpy(force=True))


def from_dlpack(value: Any, name: str) -> Array:
    if value.__dlpack_device__()[0] != _DLPACK_CPU:
        return np.from_dlpack(value, device="cpu")
    return np.asarray(value) if hasattr(value, "__array__") else np.from_dlpack(value)
