"""The fast path for plain binary batches: one kernel call checks a batch and copies it.

For a thousand rows, full validation takes ten times as long. A buffer never explains what is wrong
with a batch. It only declines it, and full validation then accepts the batch or raises.
"""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from .. import _tuning
from .._inputs.arrays import as_array
from .._native import kernels
from .._native.dtypes import bits_of_one
from .._sorting import histogram
from .._sorting.rows import Rows
from .._tables.table import Table
from .._types import Array, Label

_LABEL_DTYPES = ("bool", "uint8", "int32", "int64", "float32", "float64")
# The dtypes of scores, each with the dtype in which it is stored. NumPy has no bfloat16.
_STORED_DTYPES: dict[str, np.dtype[Any]] = {
    "float16": np.dtype(np.float16),
    "bfloat16": np.dtype(np.float32),
    "float32": np.dtype(np.float32),
    "float64": np.dtype(np.float64),
}

_DECLINED = -1  # What the kernels return in place of a number of rows.
_NO_PADDING = 0  # What the kernels take in place of the bits of the padding label.
_MAX_WEIGHT = 1e100  # No sum of such weights can take a total over its limit.
_HISTOGRAM_CELLS = 2 * 2**16  # The negatives and the positives of each 16-bit score.
_HISTOGRAM_BYTES = 8 * _HISTOGRAM_CELLS


def suits_a_buffer(labels: Any, scores: Any, ignore_label: Label | None) -> bool:
    """Return whether the kernels can read batches of this type, and find their padding."""
    # The kernels compare bits. They take 0 for "no padding", and float32 rounds from 2**24 up.
    if isinstance(ignore_label, str) or ignore_label == 0:
        return False
    if ignore_label is not None and abs(ignore_label) >= 2**24:
        return False

    if type(labels) is not type(scores):
        return False
    if type(scores) is np.ndarray:
        is_readable = labels.dtype.isnative and scores.dtype.isnative
    elif "torch" in sys.modules and type(scores) is sys.modules["torch"].Tensor:
        is_readable = scores.is_cpu
    else:
        return False

    return (
        is_readable
        and _dtype_name(labels) in _LABEL_DTYPES
        and _dtype_name(scores) in _STORED_DTYPES
        and _size(scores) > 0
    )


class AppendBuffer:
    """Preallocated arrays for batches that are all like the first, and have labels of 0 and 1.

    Batches are alike if they have the same type and dtypes, and all or none have weights.

    A long stream of 16-bit scores is counted in a histogram. The arrays are then only scratch
    space for one batch at a time, so the buffer never fills up.

    Parameters
    ----------
    labels, scores : ndarray or Tensor
        The first batch, which must pass `suits_a_buffer`. It is not appended yet.
    is_weighted : bool
    ignore_label : int, float or None
    wanted_rows, max_bytes : int
        The buffer has room for `wanted_rows` if they fit in `max_bytes`, and always has room for
        the first batch.
    """

    def __init__(
        self,
        labels: Any,
        scores: Any,
        is_weighted: bool,
        ignore_label: Label | None,
        wanted_rows: int,
        max_bytes: int,
    ) -> None:
        # What later batches must match.
        self._batch_type = type(scores)
        self._label_dtype = labels.dtype
        self._score_dtype = scores.dtype

        # The kernels read labels by their bits.
        label_dtype = np.dtype(_dtype_name(labels))
        self._label_width = label_dtype.itemsize
        self._one_bits = bits_of_one(label_dtype)
        self._padding_bits = _NO_PADDING
        # Dropping padding would put the weights out of step, so such a batch is declined.
        if ignore_label is not None and not is_weighted:
            self._padding_bits = _bits_of_padding(ignore_label, label_dtype)

        # They read scores as unsigned integers, or words. Infinity has just the exponent's bits.
        self._stored_dtype = _STORED_DTYPES[_dtype_name(scores)]
        stored_width = self._stored_dtype.itemsize
        self._exponent_bits = np.array(np.inf, self._stored_dtype).view(f"i{stored_width}").item()
        self._like_words = np.empty(0, f"u{scores.itemsize}")

        self.has_histogram = (
            scores.itemsize == 2
            and not is_weighted
            and wanted_rows >= _tuning.HISTOGRAM_ROWS
            and max_bytes >= 2 * _HISTOGRAM_BYTES
        )
        self._histogram: Array | None = None
        self.nbytes = 0
        if self.has_histogram:
            self._histogram = np.zeros(_HISTOGRAM_CELLS, np.uint64)
            self.nbytes = _HISTOGRAM_BYTES
            max_bytes = _HISTOGRAM_BYTES // 2  # For the scratch space.
        elif scores.itemsize == 2:
            # The 16-bit kernels always take a histogram, and count nothing in an empty one.
            self._histogram = np.zeros(0, np.uint64)

        row_bytes = 1 + stored_width
        if is_weighted:
            row_bytes += 8
        self._capacity = max(_size(scores), min(wanted_rows, max_bytes // row_bytes))
        self.nbytes += self._capacity * row_bytes

        self.n_rows = 0
        self._positive = np.empty(self._capacity, bool)
        self._words = np.empty(self._capacity, f"u{stored_width}")
        self._weights = np.empty(self._capacity) if is_weighted else None

    def append(self, labels: Any, scores: Any, weights: Any) -> bool:
        """Add a batch and return True, or else return False and hold the same rows as before.

        A batch is declined if it is unlike the first, does not fit, or has an invalid value.
        """
        if type(labels) is not self._batch_type or type(scores) is not self._batch_type:
            return False
        needs_weights = weights is not None or self._weights is not None
        if needs_weights and not self._copy_weights(weights, labels.shape):
            return False

        # The batch is copied to the unused end of the arrays, and counts once `n_rows` has grown.
        if self._batch_type is np.ndarray:
            n_copied = self._copy_arrays(labels, scores)
        else:
            n_copied = self._copy_tensors(labels, scores)
        if n_copied == _DECLINED:
            return False
        if not self.has_histogram:
            self.n_rows += n_copied
        return True

    def table(self) -> Table:
        """Return the counts of a buffer that has a histogram."""
        assert self._histogram is not None
        return histogram.tabulate(self._histogram[np.newaxis], self._stored_dtype)

    def close(self) -> Rows:
        """Return the rows of a buffer that has no histogram. It takes no more after this."""
        self._capacity = self.n_rows
        for column in (self._positive, self._words, self._weights):
            # Free the unused end. No view can dangle, since only this method hands out views, and
            # a second call finds nothing to free.
            if column is not None and len(column) > self.n_rows:
                column.resize(self.n_rows, refcheck=False)
        return Rows(self._positive, self._words.view(self._stored_dtype), self._weights)

    def _copy_weights(self, weights: Any, shape: tuple[int, ...]) -> bool:
        """Copy a batch's weights, and return whether they are valid and have this shape."""
        if self._weights is None or type(weights) is not self._batch_type:
            return False
        weights = as_array(weights, "sample_weight", allow_scalar=True)
        if weights.shape != shape or weights.dtype.kind not in "biuf":
            return False
        if not 0 < weights.size <= self._capacity - self.n_rows:
            return False

        copies = self._weights[self.n_rows : self.n_rows + weights.size]
        copies[:] = weights.ravel()
        # On a small batch, argmin and argmax are quicker than min and max. They find NaN too.
        return bool(copies[copies.argmin()] >= 0 and copies[copies.argmax()] < _MAX_WEIGHT)

    def _copy_arrays(self, labels: Array, scores: Array) -> int:
        """Check and copy NumPy arrays. Returns the number of rows that count, or `_DECLINED`."""
        if labels.dtype != self._label_dtype or scores.dtype != self._score_dtype:
            return _DECLINED
        if not _shapes_match(labels.shape, scores.shape):
            return _DECLINED
        if scores.size > self._capacity - self.n_rows:
            return _DECLINED

        labels = labels.ravel()
        scores = scores.ravel()
        if not (labels.flags.aligned and scores.flags.aligned):
            return _DECLINED
        return kernels.appending.append(
            labels,
            scores.view(self._like_words.dtype),
            self._label_width,
            self._one_bits,
            self._padding_bits,
            self._exponent_bits,
            self._positive,
            self._words,
            self._histogram,
            self.n_rows,
        )

    def _copy_tensors(self, labels: Any, scores: Any) -> int:
        """As `_copy_arrays`. Tensors are read by address, since making arrays of them is slow."""
        if labels.dtype is not self._label_dtype or scores.dtype is not self._score_dtype:
            return _DECLINED
        if not (labels.is_cpu and scores.is_cpu):
            return _DECLINED
        try:
            labels = labels.contiguous()
            scores = scores.contiguous()
            labels_address = labels.data_ptr()
            scores_address = scores.data_ptr()
            shapes_match = _shapes_match(labels.shape, scores.shape)
        except RuntimeError:
            # Sparse, nested and traced tensors have no plain memory.
            return _DECLINED

        batch_rows = scores.numel()
        if not shapes_match or batch_rows > self._capacity - self.n_rows:
            return _DECLINED
        # A tensor may have no memory at all, or be a view that negates what its memory holds.
        if not labels_address or not scores_address or labels.is_neg() or scores.is_neg():
            return _DECLINED
        return kernels.appending.append_from(
            labels_address,
            scores_address,
            batch_rows,
            self._like_words,
            self._label_width,
            self._one_bits,
            self._padding_bits,
            self._exponent_bits,
            self._positive,
            self._words,
            self._histogram,
            self.n_rows,
        )


def _bits_of_padding(ignore_label: Label, dtype: np.dtype[Any]) -> int:
    """Return the bits of `ignore_label` in a dtype, or `_NO_PADDING` if it has no such value."""
    padding = np.array([ignore_label], np.float64)
    with np.errstate(invalid="ignore"):
        label = padding.astype(dtype)
    if not np.array_equal(label, padding, equal_nan=True):
        return _NO_PADDING
    return label.view(f"i{dtype.itemsize}").item()


def _shapes_match(label_shape: tuple[int, ...], score_shape: tuple[int, ...]) -> bool:
    """Return whether the shapes are equal, apart from a last axis of length 1 in the scores."""
    return label_shape == score_shape or (*label_shape, 1) == score_shape


def _dtype_name(values: Any) -> str:
    """Return the name of an array's or a tensor's dtype, such as "float32"."""
    if isinstance(values, np.ndarray):
        return values.dtype.type.__name__
    return str(values.dtype).removeprefix("torch.")


def _size(values: Any) -> int:
    if isinstance(values, np.ndarray):
        return values.size
    return values.numel()
