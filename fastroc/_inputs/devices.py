"""Copy tensors, and other libraries' accelerator arrays, to NumPy arrays on the host."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from .._types import Array

_DLPACK_CPU = 1  # DLPack's number for the CPU as a type of device.

# Each library has its own way of saying that it cannot convert an array.
_CONVERSION_ERRORS = (AttributeError, BufferError, RuntimeError, TypeError, ValueError)


def from_tensor(tensor: Any, name: str) -> Array:
    """Convert a torch tensor on any device, with or without grad."""
    torch = sys.modules["torch"]
    if hasattr(tensor, "full_tensor"):
        tensor = _local_replica(tensor, name)
    try:
        if type(tensor) is not torch.Tensor and hasattr(tensor, "wait"):
            # This is the result of a collective operation, which may still be running.
            tensor = tensor.wait()
        numpy_floats = (torch.float32, torch.float16, torch.float64)
        if tensor.is_floating_point() and tensor.dtype not in numpy_floats:
            # NumPy lacks bfloat16 and float8, but float32 holds them exactly. They are widened on
            # the host, since the device may have no memory to spare.
            tensor = tensor.detach().cpu().float()
        return np.asarray(tensor.numpy(force=True))
    except _CONVERSION_ERRORS as error:
        raise ValueError(
            f"{name} is a tensor that NumPy cannot read. Pass a plain, dense tensor, as "
            f".to_dense() or .dequantize() gives. The cause: {error}"
        ) from error


def _local_replica(dtensor: Any, name: str) -> Any:
    """Return this rank's copy of a replicated DTensor.

    A sharded one is refused: gathering it would hang a program in which only some ranks evaluate.
    """
    if not all(placement.is_replicate() for placement in dtensor.placements):
        raise ValueError(
            f"{name} is a DTensor that is spread over ranks. "
            "Call .full_tensor() on every rank, and pass that."
        )
    return dtensor.to_local()


def from_dlpack(value: Any, name: str) -> Array:
    """Convert an array of JAX, CuPy or any other library that supports DLPack."""
    routes: list[Callable[[Any], Array]] = []
    if hasattr(value, "__array__"):
        # The library's own conversion comes first. Unlike DLPack, it can gather an array that is
        # spread over several devices.
        routes.append(np.asarray)
    dtype_name = str(getattr(value, "dtype", ""))
    if "bfloat16" in dtype_name or "float8" in dtype_name:
        routes.append(_through_dlpack_as_float32)
    else:
        routes.append(_through_dlpack)

    causes = []
    for route in routes:
        try:
            return route(value)
        except _CONVERSION_ERRORS as error:
            causes.append(error)
    raise ValueError(
        f"{name} is a {type(value).__name__} that NumPy cannot read. Have its own library copy it "
        "to a NumPy array, as float32 if it is bfloat16 or float8, and outside any traced "
        f"function. The cause: {causes[0]}"
    ) from causes[0]


class _CopyToHost:
    """Wraps an array so that DLPack asks it for a copy on the host.

    `np.from_dlpack(array, device="cpu")` does the same, but NumPy 2.0 lacks that argument.
    """

    def __init__(self, array: Any) -> None:
        self._array = array

    def __dlpack__(self, **options: object) -> object:
        options["dl_device"] = (_DLPACK_CPU, 0)
        return self._array.__dlpack__(**options)


def _through_dlpack(value: Any) -> Array:
    device_type, _ = value.__dlpack_device__()
    if device_type != _DLPACK_CPU:
        value = _CopyToHost(value)
    return np.from_dlpack(value)


def _through_dlpack_as_float32(value: Any) -> Array:
    """NumPy takes no bfloat16 or float8 through DLPack, so the array's library widens it first."""
    if hasattr(value, "__array_namespace__"):
        library = value.__array_namespace__()
        widened = library.astype(value, library.float32)
    else:
        widened = value.astype("float32")
    return _through_dlpack(widened)
