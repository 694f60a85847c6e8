"""Errors that point at the first bad entry, by its position in the array that the user passed."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from contextvars import ContextVar
from typing import NamedTuple, NoReturn

import numpy as np

from .._errors import InputError, setting
from .._types import Array


class _OriginalLayout(NamedTuple):
    """The shape of the user's array, and which of its flattened rows were kept (None: all)."""

    shape: tuple[int, ...]
    kept: Array | None


_original_layout: ContextVar[_OriginalLayout | None] = ContextVar("original_layout", default=None)
_original_columns: ContextVar[Mapping[str, list[int]] | None] = ContextVar(
    "original_columns", default=None
)
_NO_CHANGE = contextlib.nullcontext()


def original_positions(
    shape: tuple[int, ...], kept: Array | None
) -> contextlib.AbstractContextManager[None]:
    """Return a context in which `refuse_first` reports positions in the user's own array.

    Use it to check rows that were flattened from `shape`, and then filtered by the mask `kept`.
    """
    if kept is None and len(shape) == 1:
        # Positions are unchanged. Setting a context variable would slow small batches.
        return _NO_CHANGE
    return setting(_original_layout, _OriginalLayout(shape, kept))


def original_columns(orders: Mapping[str, list[int]]) -> contextlib.AbstractContextManager[None]:
    """Return a context in which `refuse_first` reports columns as the user numbered them.

    `orders` has, for each matrix that was reordered, the user's number for each of its columns.
    """
    if not orders:
        return _NO_CHANGE
    return setting(_original_columns, orders)


def refuse_first(bad: Array, values: Array | None, name: str, why: str) -> NoReturn:
    """Raise "<name> holds <value> at <position>. <why>" for the first entry where `bad` is true.

    Pass None as `values` if the bad entries are missing, and so have no value to show.
    """
    index = np.unravel_index(np.argmax(bad), bad.shape)
    found = "a missing value" if values is None else _describe_value(values[index])
    position = _describe_position(tuple(map(int, index)), name)
    raise InputError(f"{name} holds {found} at {position}. {why}", name)


def _describe_value(value: object) -> str:
    if isinstance(value, np.generic):
        value = value.item()
    text = repr(value)
    return "NaN" if text == "nan" else text


def _describe_position(index: tuple[int, ...], name: str) -> str:
    """Give "row 3" or "position (1, 0, 2)", undoing any flattening, filtering and reordering."""
    layout = _original_layout.get()
    if layout is not None:
        row = index[0]
        if layout.kept is not None:
            row = int(np.flatnonzero(layout.kept)[row])
        original_row = tuple(map(int, np.unravel_index(row, layout.shape)))
        index = original_row + index[1:]

    orders = _original_columns.get()
    if orders is not None and name in orders:
        row, column = index
        index = (row, orders[name][column])

    if len(index) == 1:
        return f"row {index[0]}"
    return f"position {index}"
