"""`ignore_label`: the entries that are padding, or were never measured."""

import math
from typing import Any

from .._types import Array, Label
from .arrays import as_array, is_missing, with_gaps
from .labels import as_label, as_labels, positive_label, rows_equal


def as_ignore_label(ignore_label: Any) -> Label | None:
    """A label, or NaN. That is always the one object `math.nan`, so that lists and dicts of settings compare equal."""
    label = ignore_label.item() if getattr(ignore_label, "ndim", None) == 0 else ignore_label
    return math.nan if label is not None and is_missing(label) else as_label(label, "ignore_label")


def check_positives_count(ignore_label: Label | None, pos_label: Label | None) -> None:
    if ignore_label == positive_label(pos_label):
        raise ValueError(f"ignore_label is {ignore_label!r}, the positive label, so no positive would be counted.")


def padded_labels(
    y_true: object, ignore_label: Label | None, *, allow_scalar: bool = True
) -> tuple[Array, Array | None]:
    """Labels of any shape, and which entries to ignore, if there are any. NaN stands for any missing entry."""
    if ignore_label != ignore_label:
        labels, ignored = with_gaps(y_true, "y_true")
        labels = as_array(labels, "y_true", allow_scalar=allow_scalar)
        return labels, ignored.reshape(labels.shape) if ignored.any() else None
    labels = as_labels(y_true, "y_true", allow_scalar=allow_scalar)
    if ignore_label is not None and (ignored := rows_equal(labels, ignore_label)).any():
        return labels, ignored
    return labels, None
