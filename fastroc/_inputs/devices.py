"""Tensors and other accelerators' arrays, brought to the host."""

import sys
from typing import Any

import numpy as np

from .._types import Array

_DLPACK_CPU = 1
_REFUSALS = AttributeError, BufferError, RuntimeError, TypeError, ValueError  # Each library has its own.


def from_tensor(tensor: Any, name: str) -> Array:
    torch = sys.modules["torch"]
    if hasattr(tensor, "full_tensor"):
        # Gathering a DTensor here would hang a program in which only some ranks evaluate.
        if not all(placement.is_replicate() for placement in tensor.placements):
            raise ValueError(
                f"{name} is a DTensor that is spread over ranks. Call .full_tensor() on every rank, and pass that."
            )
        tensor = tensor.to_local()
    try:
        if type(tensor) is not torch.Tensor and hasattr(tensor, "wait"):  # The result of a collective.
            tensor = tensor.wait()
        if tensor.is_floating_point() and tensor.dtype not in (torch.float32, torch.float16, torch.float64):
            tensor = tensor.detach().float()  # NumPy lacks bfloat16 and float8; float32 holds them exactly.
        return np.asarray(tensor.numpy(force=True))
    except _REFUSALS as error:
        fix = "Pass a plain, dense tensor, as .to_dense() or .dequantize() gives."
        raise ValueError(f"{name} is a tensor that NumPy cannot read. {fix} The cause: {error}") from error


class _OnHost:
    """Asks an array for a copy on the host. `from_dlpack(device="cpu")` does the same, but NumPy 2.0 lacks it."""

    def __init__(self, array: Any) -> None:
        self._array = array

    def __dlpack__(self, **options: object) -> object:
        return self._array.__dlpack__(**options | {"dl_device": (_DLPACK_CPU, 0)})


def _through_dlpack(value: Any) -> Array:
    source: Any = value if value.__dlpack_device__()[0] == _DLPACK_CPU else _OnHost(value)
    return np.from_dlpack(source)


def _widened(value: Any) -> Array:
    """NumPy takes no bfloat16 or float8 through DLPack, so the array's own library makes them float32."""
    library = value.__array_namespace__() if hasattr(value, "__array_namespace__") else None
    return _through_dlpack(library.astype(value, library.float32) if library else value.astype("float32"))


def from_dlpack(value: Any, name: str) -> Array:
    """A library's own way to NumPy comes first: unlike DLPack, it gathers an array that lies on several devices."""
    is_narrow = any(kind in str(getattr(value, "dtype", "")) for kind in ("bfloat16", "float8"))
    causes = []
    for convert in [np.asarray] * hasattr(value, "__array__") + [_widened if is_narrow else _through_dlpack]:
        try:
            return convert(value)
        except _REFUSALS as error:
            causes.append(error)
    raise ValueError(
        f"{name} is a {type(value).__name__} that NumPy cannot read. Have its own library copy it to a NumPy array, "
        f"as float32 if it is bfloat16 or float8, and outside any traced function. The cause: {causes[0]}"
    ) from causes[0]
