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
from .._tables.table import Table
from .._types import Array

Given = Any  # Whatever the caller passed, read as an array or a tensor only once its type is known.

_CELLS_BYTES = 2 * 8 << 16  # Two counts for each possible score.
_LABELS = "bool", "uint8", "int32", "int64", "float32", "float64"
_SCORES = {"float16": "float16", "bfloat16": "float32", "float32": "float32", "float64": "float64"}  # And as kept.


class Tray(ABC):
    """Room for unweighted rows whose labels are 0 and 1, and which come in one pair of dtypes.

    In a long run of 16-bit scores it keeps a histogram instead, and each batch only passes through that room.
    """

    def __init__(self, labels: Given, scores: Given, rows: int, most_bytes: int) -> None:
        self._labels_dtype, self._scores_dtype = labels.dtype, scores.dtype
        self._kept = kept = np.dtype(_SCORES[_name(scores.dtype)])
        self._exponent = np.array(np.inf, kept).view(f"i{kept.itemsize}").item()
        self._like = np.empty(0, _name(labels.dtype)), np.empty(0, f"u{scores.itemsize}")
        is_narrow = scores.itemsize == 2
        self._keeps_rows = not (is_narrow and rows >= _tuning.HISTOGRAM_ROWS and most_bytes >= 2 * _CELLS_BYTES)
        # Cells that are not in use are empty, and not None, so that one compiled kernel serves both ways.
        self._cells = np.zeros(0 if self._keeps_rows else _CELLS_BYTES // 8, np.uint64) if is_narrow else None
        most_bytes = most_bytes if self._keeps_rows else _CELLS_BYTES // 2
        self.filled, self._room = 0, max(size_of(scores), min(rows, most_bytes // (1 + kept.itemsize)))
        self._positive, self._words = np.empty(self._room, bool), np.empty(self._room, f"u{kept.itemsize}")
        self.nbytes = self._positive.nbytes + self._words.nbytes + (0 if self._keeps_rows else _CELLS_BYTES)
        self._append = self._kernel(*self._like, self._positive, self._words, self._cells, 0, 0)

    @abstractmethod
    def _kernel(self, *args: Array | int | None) -> Callable[..., bool]: ...

    @abstractmethod
    def take(self, labels: Given, scores: Given) -> bool:
        """Add a batch, or return False and stay as before."""

    def table(self) -> Table | None:
        """The counts so far, if it keeps those and no rows."""
        return None if self._keeps_rows or self._cells is None else histogram.tabulate(self._cells[None], self._kept)

    def rows(self) -> Rows:
        """The rows so far. It takes no more after this."""
        self._room = self.filled
        for column in self._positive, self._words:
            if len(column) > self.filled:  # Then no view of it exists yet.
                column.resize(self.filled, refcheck=False)
        return Rows(self._positive, self._words.view(self._kept))


class _ArrayTray(Tray):
    def _kernel(self, *args: Array | int | None) -> Callable[..., bool]:
        return vars(_kernels.appending.append)["bare"](*args)

    def take(self, labels: Given, scores: Given) -> bool:
        if not (type(labels) is type(scores) is np.ndarray and _are_alike(labels.shape, scores.shape)):
            return False
        labels, scores, start = labels.ravel(), scores.ravel(), self.filled
        if not (labels.dtype == self._labels_dtype and scores.dtype == self._scores_dtype):
            return False
        if not (labels.flags.aligned and scores.flags.aligned and len(labels) == len(scores) <= self._room - start):
            return False
        words = scores.view(self._like[1].dtype)
        if clean := self._append(labels, words, self._positive, self._words, self._cells, start, self._exponent):
            self.filled = start + len(words) if self._keeps_rows else 0
        return clean


class _TensorTray(Tray):
    def _kernel(self, *args: Array | int | None) -> Callable[..., bool]:
        return vars(_kernels.appending.append_from)["bare"](0, 0, 0, *args)

    def take(self, labels: Given, scores: Given) -> bool:
        if not (type(labels) is type(scores) is sys.modules["torch"].Tensor and labels.is_cpu and scores.is_cpu):
            return False
        if not (labels.dtype is self._labels_dtype and scores.dtype is self._scores_dtype):
            return False
        try:
            labels, scores, rows, start = labels.contiguous(), scores.contiguous(), scores.numel(), self.filled
            labels_at, scores_at, alike = labels.data_ptr(), scores.data_ptr(), _are_alike(labels.shape, scores.shape)
        except RuntimeError:  # Sparse, nested and traced tensors have no plain memory.
            return False
        if not (alike and labels_at and scores_at and rows <= self._room - start) or labels.is_neg() or scores.is_neg():
            return False
        like_labels, like_words = self._like
        if clean := self._append(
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
        ):
            self.filled = start + rows if self._keeps_rows else 0
        return clean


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
    elif type(labels) is type(scores) is getattr(sys.modules.get("torch"), "Tensor", None) and scores.is_cpu:
        kind = _TensorTray
    else:
        return None
    return kind if _name(labels.dtype) in _LABELS and _name(scores.dtype) in _SCORES and size_of(scores) else None


def compile_for_tensors() -> None:
    """Compile for the usual dtypes, without importing torch: scores of float16, bfloat16 and float32."""
    for labels, (given, kept) in itertools.product(("int64", "float32"), [("u2", "u2"), ("u2", "u4"), ("u4", "u4")]):
        like, room = (np.empty(0, labels), np.empty(0, given)), (np.empty(0, bool), np.empty(0, kept))
        _kernels.appending.append_from(0, 0, 0, *like, *room, np.empty(0, np.uint64) if given == "u2" else None, 0, 0)
