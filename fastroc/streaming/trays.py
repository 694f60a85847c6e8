"""The short road for plain batches: one kernel checks a batch and copies it to the end of two long arrays.

The gate, and making arrays of tensors, take ten times as long as that for a thousand rows. A tray only ever declines
a batch, and then the gate accepts or explains it.
"""

import itertools
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _kernels, _tuning
from .._engines import histogram
from .._engines.rows import Rows
from .._inputs.arrays import as_array
from .._tables.table import Table
from .._types import Array, Label

Given = Any  # Whatever the caller passed, read as an array or a tensor only once its type is known.

_NO_PADDING = 1.0  # The positive label is never padding.
_HEAVIEST = 1e100  # No sum of such weights can tip a total over its limit.
_CELLS_BYTES = 2 * 8 << 16  # Two counts for each possible score.
_LABELS = "bool", "uint8", "int32", "int64", "float32", "float64"
_SCORES = {"float16": "float16", "bfloat16": "float32", "float32": "float32", "float64": "float64"}  # And as kept.


class Tray(ABC):
    """Room for rows whose labels are 0 and 1, and which come in one pair of dtypes, all with weights or all without.

    In a long run of 16-bit scores it keeps a histogram instead, and each batch only passes through that room.
    """

    def __init__(
        self, labels: Given, scores: Given, weighted: bool, padding: float, rows: int, most_bytes: int
    ) -> None:
        self._labels_dtype, self._scores_dtype = labels.dtype, scores.dtype
        self._kept = kept = np.dtype(_SCORES[_name(scores.dtype)])
        self._exponent = np.array(np.inf, kept).view(f"i{kept.itemsize}").item()
        self._padding = _NO_PADDING if weighted else padding  # The kernel would leave the weights out of step.
        self._like = np.empty(0, _name(labels.dtype)), np.empty(0, f"u{scores.itemsize}")
        is_narrow, is_long = scores.itemsize == 2, rows >= _tuning.HISTOGRAM_ROWS and most_bytes >= 2 * _CELLS_BYTES
        self._keeps_rows = weighted or not (is_narrow and is_long)
        # Cells that are not in use are empty, and not None, so that one compiled kernel serves both ways.
        self._cells = np.zeros(0 if self._keeps_rows else _CELLS_BYTES // 8, np.uint64) if is_narrow else None
        row_bytes, most_bytes = 1 + kept.itemsize + 8 * weighted, most_bytes if self._keeps_rows else _CELLS_BYTES // 2
        self.filled, self._room = 0, max(size_of(scores), min(rows, most_bytes // row_bytes))
        self.nbytes = self._room * row_bytes + (0 if self._keeps_rows else _CELLS_BYTES)
        self._positive, self._words = np.empty(self._room, bool), np.empty(self._room, f"u{kept.itemsize}")
        self._weights = np.empty(self._room) if weighted else None
        self._append = self._bare_kernel(*self._like, self._positive, self._words, self._cells, 0, 0, _NO_PADDING)

    @abstractmethod
    def _bare_kernel(self, *args: Array | float | None) -> Callable[..., int]: ...

    @abstractmethod
    def _copy(self, labels: Given, scores: Given, start: int) -> int:
        """Put a batch's labels and scores at `start`. Returns how many rows that is, or -1 if it declines them."""

    def take(self, labels: Given, scores: Given, weights: Given) -> bool:
        """Add a batch, or return False and stay as before."""
        if not (weights is self._weights or self._copy_weights(weights, labels)):  # The first is true of two Nones.
            return False
        if (rows := self._copy(labels, scores, self.filled)) > 0 and self._keeps_rows:
            self.filled += rows
        return rows >= 0

    def _copy_weights(self, weights: Given, labels: Given) -> bool:
        if self._weights is None or not type(weights) is type(labels) in (np.ndarray, _tensor_type()):
            return False
        given = as_array(weights, "sample_weight", allow_scalar=True)
        copies = self._weights[self.filled : self.filled + given.size]
        if not (given.shape == labels.shape and given.dtype.kind in "biuf" and 0 < given.size == len(copies)):
            return False
        copies[:] = given.ravel()
        return bool(copies[copies.argmin()] >= 0 and copies[copies.argmax()] < _HEAVIEST)

    def table(self) -> Table | None:
        """The counts so far, if it keeps those and no rows."""
        if self._keeps_rows or self._cells is None:
            return None
        return histogram.tabulate(self._cells[None], self._kept)

    def rows(self) -> Rows:
        """The rows so far. It takes no more after this."""
        self._room = self.filled
        for column in self._positive, self._words, self._weights:
            if column is not None and len(column) > self.filled:  # Then no view of it exists yet.
                column.resize(self.filled, refcheck=False)
        return Rows(self._positive, self._words.view(self._kept), self._weights)


class _ArrayTray(Tray):
    def _bare_kernel(self, *args: Array | float | None) -> Callable[..., int]:
        return vars(_kernels.appending.append)["bare"](*args)

    def _copy(self, labels: Given, scores: Given, start: int) -> int:
        if not (type(labels) is type(scores) is np.ndarray and _are_alike(labels.shape, scores.shape)):
            return -1
        labels, scores = labels.ravel(), scores.ravel()
        if not (labels.dtype == self._labels_dtype and scores.dtype == self._scores_dtype):
            return -1
        if not (labels.flags.aligned and scores.flags.aligned and len(labels) == len(scores) <= self._room - start):
            return -1
        words = scores.view(self._like[1].dtype)
        return self._append(
            labels, words, self._positive, self._words, self._cells, start, self._exponent, self._padding
        )


class _TensorTray(Tray):
    def _bare_kernel(self, *args: Array | float | None) -> Callable[..., int]:
        return vars(_kernels.appending.append_from)["bare"](0, 0, 0, *args)

    def _copy(self, labels: Given, scores: Given, start: int) -> int:
        if not (type(labels) is type(scores) is sys.modules["torch"].Tensor and labels.is_cpu and scores.is_cpu):
            return -1
        if not (labels.dtype is self._labels_dtype and scores.dtype is self._scores_dtype):
            return -1
        try:
            labels, scores, rows = labels.contiguous(), scores.contiguous(), scores.numel()
            labels_at, scores_at, alike = labels.data_ptr(), scores.data_ptr(), _are_alike(labels.shape, scores.shape)
        except RuntimeError:  # Sparse, nested and traced tensors have no plain memory.
            return -1
        if not (alike and labels_at and scores_at and rows <= self._room - start) or labels.is_neg() or scores.is_neg():
            return -1
        like_labels, like_words = self._like
        return self._append(
            labels_at,
            scores_at,
            rows,
            like_labels,
            like_words,
            self._positive,
            self._words,
            self._cells,
            start,
            self._exponent,
            self._padding,
        )


def _tensor_type() -> Given:
    return getattr(sys.modules.get("torch"), "Tensor", None)


def as_padding(ignore_label: Label | None) -> float | None:
    """`ignore_label` as the kernel takes it, or None if that cannot match it as the gate would."""
    if ignore_label is None:
        return _NO_PADDING
    is_odd = isinstance(ignore_label, str) or ignore_label == 0 or abs(ignore_label) >= 2**24
    return None if is_odd else float(ignore_label)


def _are_alike(labels: tuple[int, ...], scores: tuple[int, ...]) -> bool:
    return labels == scores or (*labels, 1) == scores


def _name(dtype: object) -> str:
    return dtype.type.__name__ if isinstance(dtype, np.dtype) else str(dtype).removeprefix("torch.")


def size_of(scores: Given) -> int:
    return scores.size if isinstance(scores, np.ndarray) else scores.numel()


def tray_for(labels: Given, scores: Given) -> type[Tray] | None:
    """The kind of tray that may take such a batch."""
    if type(labels) is type(scores) is np.ndarray and labels.dtype.isnative and scores.dtype.isnative:
        kind: type[Tray] = _ArrayTray
    elif type(labels) is type(scores) is _tensor_type() and scores.is_cpu:
        kind = _TensorTray
    else:
        return None
    return kind if _name(labels.dtype) in _LABELS and _name(scores.dtype) in _SCORES and size_of(scores) else None


def compile_for_tensors() -> None:
    """Compile for the usual dtypes, without importing torch: scores of float16, bfloat16 and float32."""
    for labels, (given, kept) in itertools.product(("int64", "float32"), [("u2", "u2"), ("u2", "u4"), ("u4", "u4")]):
        like, room = (np.empty(0, labels), np.empty(0, given)), (np.empty(0, bool), np.empty(0, kept))
        cells = np.empty(0, np.uint64) if given == "u2" else None
        _kernels.appending.append_from(0, 0, 0, *like, *room, cells, 0, 0, _NO_PADDING)
