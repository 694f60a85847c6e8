"""Arrays as kernels read them."""

from typing import Any, NamedTuple

import numpy as np

from .._types import Array

_WIDENED = {"e": np.dtype(np.float32)}  # Numba has no float16.
_UINT32, _UINT64 = np.dtype(np.uint32), np.dtype(np.uint64)


def kernel_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The nearest dtype that kernels read without loss."""
    return _WIDENED.get(dtype.char) or (dtype if dtype.isnative else dtype.newbyteorder("="))


def key_dtype(score_dtype: np.dtype[Any]) -> np.dtype[Any]:
    return _UINT64 if score_dtype.itemsize == 8 else _UINT32


def readable(array: Array) -> Array:
    """The array as kernels need it: contiguous, aligned and of a `kernel_dtype`. It is copied only if it is not."""
    dtype, flags = kernel_dtype(array.dtype), array.flags
    return array if dtype is array.dtype and flags.c_contiguous and flags.aligned else np.array(array, dtype, order="C")


class Scale(NamedTuple):
    """How to get from the scores that kernels ordered back to the caller's."""

    ordered: np.dtype[Any]
    original: np.dtype[Any]
    levels: Array | None

    def restore(self, ordered: Array) -> Array:
        return ordered.astype(self.original, copy=False) if self.levels is None else self.levels[ordered]


_USUAL = {dtype: Scale(dtype, dtype, None) for dtype in (np.dtype(np.float32), np.dtype(np.float64))}


def orderable(scores: Array) -> tuple[Array, Scale]:
    """Finite scores as kernels can order them. Extended precision has no key, so its ranks stand in."""
    dtype = scores.dtype
    if usual := _USUAL.get(dtype):
        return scores, usual
    if dtype.char == "g":
        levels, ranks = np.unique(scores, return_inverse=True)
        return ranks.reshape(scores.shape), Scale(ranks.dtype, dtype, levels)
    if dtype.kind == "b":
        scores = scores.astype(np.uint8)
    return scores, Scale(kernel_dtype(scores.dtype), dtype if dtype.isnative else dtype.newbyteorder("="), None)
