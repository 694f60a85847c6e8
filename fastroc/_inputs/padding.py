"""Apply `ignore_label`, which marks entries that are padding or were never measured."""

from __future__ import annotations

import math
from typing import Any

from .._types import Array, Label
from .arrays import as_array, as_array_with_missing
from .labels import as_label, as_labels, positive_label, rows_equal
from .objects import is_missing


def as_ignore_label(ignore_label: Any) -> Label | None:
    """Return None, a label, or NaN for any kind of missing value.

    The NaN is always the object `math.nan`, so that lists and dicts of settings compare equal.
    """
    if getattr(ignore_label, "ndim", None) == 0:
        ignore_label = ignore_label.item()
    if ignore_label is not None and is_missing(ignore_label):
        return math.nan
    return as_label(ignore_label, "ignore_label")


def check_positives_count(ignore_label: Label | None, pos_label: Label | None) -> None:
    """Check that the ignored label is not the positive one."""
    if ignore_label == positive_label(pos_label):
        raise ValueError(
            f"ignore_label is {ignore_label!r}, the positive label, "
            "so no positive would be counted."
        )


def padded_labels(
    value: object, name: str, ignore_label: Label | None, allow_scalar: bool
) -> tuple[Array, Array | None]:
    """Return labels of any shape, and a mask of the entries to ignore, or None if there are none.

    An `ignore_label` of NaN matches every missing entry: NaN, None, null or masked.
    """
    if ignore_label is None:
        return as_labels(value, name, allow_scalar=allow_scalar), None

    if is_missing(ignore_label):
        filled, missing = as_array_with_missing(value, name)
        labels = as_array(filled, name, allow_scalar=allow_scalar)
        ignored = missing.reshape(labels.shape)
    else:
        labels = as_labels(value, name, allow_scalar=allow_scalar)
        ignored = rows_equal(labels, ignore_label)

    if not ignored.any():
        return labels, None
    return labels, ignored
