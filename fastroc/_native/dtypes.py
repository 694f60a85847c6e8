"""Arrays as kernels read them."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import numpy as np

from .._types import Array

# Numba has no float16, and narrow integers are too rare to have kernels of their own.
_WIDENED = {"e": np.dtype(np.float32)} | dict.fromkeys("bBhH", np.dtype(np.int32))
_KEY_DTYPES: dict[int, np.dtype[Any]] = {4: np.dtype(np.uint32), 8: np.dtype(np.uint64)}
FLOAT_DTYPES: frozenset[np.dtype[Any]] = frozenset({np.dtype(np.float32), np.dtype(np.float64)})
# NumPy has no bfloat16. Many such scores go to the histogram engine as their bits, with no copy.
BFLOAT16_BITS = np.dtype([("bfloat16", np.uint16)])


def _in_native_order(dtype: np.dtype[Any]) -> np.dtype[Any]:
    if dtype.isnative:
        return dtype
    return dtype.newbyteorder("=")


def kernel_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Return the nearest dtype that kernels read without loss."""
    if dtype.char in _WIDENED:
        return _WIDENED[dtype.char]
    return _in_native_order(dtype)


def key_dtype(score_dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Return the dtype of the keys that kernels sort for such scores."""
    return _KEY_DTYPES[max(score_dtype.itemsize, 4)]


@functools.cache
def bits_of_one(dtype: np.dtype[Any]) -> int:
    """Return the bits of the label 1, by which kernels know a positive. For bools it is 0."""
    if dtype.kind == "b":
        return 0
    return np.ones(1, dtype).view(f"i{dtype.itemsize}").item()


def contiguous(array: Array) -> Array:
    """Return the array itself if it is contiguous and aligned, and otherwise a copy that is."""
    flags = array.flags
    if flags.c_contiguous and flags.aligned:
        return array
    return array.copy()


def as_int64(integers: Array) -> Array:
    """Integers or bools as a contiguous int64 array, which is a copy only if it must be."""
    return contiguous(integers.astype(np.int64, copy=False))


def readable(array: Array) -> Array:
    """Return the array contiguous, aligned and of a `kernel_dtype`, copying it if need be."""
    dtype = kernel_dtype(array.dtype)
    if dtype is array.dtype:
        return contiguous(array)
    return np.array(array, dtype, order="C")


class ScoreEncoding(NamedTuple):
    """How to get from the scores that kernels ordered back to the caller's.

    If the kernels ordered ranks in place of scores, `levels` has the score of each rank.
    """

    ordered: np.dtype[Any]
    original: np.dtype[Any]
    levels: Array | None

    def restore(self, ordered: Array) -> Array:
        if self.levels is None:
            return ordered.astype(self.original, copy=False)
        return self.levels[ordered]


_FLOAT_ENCODINGS = {dtype: ScoreEncoding(dtype, dtype, None) for dtype in FLOAT_DTYPES}


def orderable(scores: Array) -> tuple[Array, ScoreEncoding]:
    """Return finite scores in a form that kernels can order, and the way back."""
    dtype = scores.dtype
    if dtype in _FLOAT_ENCODINGS:
        return scores, _FLOAT_ENCODINGS[dtype]
    if dtype.char == "g":
        # A long double does not fit a key, so its rank is sorted instead.
        levels, ranks = np.unique(scores, return_inverse=True)
        levels += 0  # This turns -0.0 into 0.0, as the kernels do.
        return ranks.reshape(scores.shape), ScoreEncoding(ranks.dtype, dtype, levels)
    if dtype.kind == "b":
        scores = scores.astype(np.uint8)
    return scores, ScoreEncoding(kernel_dtype(scores.dtype), _in_native_order(dtype), None)
