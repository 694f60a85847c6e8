"""Class labels: which values occur, which of them is positive, and their integer codes."""

import numbers
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from .._types import Array, Label
from .arrays import as_array, is_sparse, refuse_first
from .coded import Coded, as_coded
from .values import OptionError, check_finite

USUAL_PADDING = -100, 255  # PyTorch's and Hugging Face's, and that of segmentation masks.


def describe(classes: Array | Sequence[object]) -> str:
    shown = [repr(label) for label in np.asarray(classes, object)[:6].tolist()]
    return "{" + ", ".join(shown + ["..."] * (len(classes) > 6)) + "}"


def as_label(label: Any, name: str) -> Label | None:
    """A single label, or None, as a plain Python value."""
    if type(label) is int:  # The usual one. Small batches feel the checks below.
        return label
    label = label.item() if getattr(label, "ndim", None) == 0 else label
    if label is not None and (not isinstance(label, str | numbers.Real) or label != label):
        raise OptionError(f"{name} is {label!r}, but must be a number, a bool or a string.")
    return cast("Label | None", label)


def positive_label(pos_label: Label | None) -> Label:
    return 1 if (label := as_label(pos_label, "pos_label")) is None else label


def check_same_pos_label(first: Label, second: Label) -> None:
    if first != second:
        raise ValueError(f"One side has pos_label {first!r} and the other {second!r}, so they cannot be added.")


def check_same_classes(first: list[Label], second: list[Label]) -> None:
    if first != second:
        raise ValueError(
            f"One side has the {len(first)} classes {describe(first)} and the other the {len(second)} classes "
            f"{describe(second)}, so they cannot be added. Give both the same labels, in the same order."
        )


def as_labels(value: object, name: str, *, allow_scalar: bool = False) -> Array:
    """Labels of any shape. A container's text stays `Coded`, which the functions here read quickly."""
    if (coded := as_coded(value, lambda distinct: as_array(distinct, name))) is None:
        return as_array(value, name, allow_scalar=allow_scalar)
    if coded.dtype.kind in "iu" and np.array_equal(coded.values, np.arange(len(coded.values))):
        return coded.codes
    return cast(Array, coded) if coded.dtype.kind == "O" else np.asarray(coded)


def is_text(labels: Array) -> bool:
    return labels.dtype.kind in "OU"


def check_discrete(labels: Array, name: str) -> Array:
    why = "Every row needs a class: drop those rows or mend their source."
    if labels.dtype.kind == "f" and (fractional := check_finite(labels, name, why) != np.floor(labels)).any():
        fix = "Are the labels and the scores swapped?" if name == "y_true" else "Apply a threshold to scores first."
        refuse_first(fractional, labels, name, f"That is a continuous value, not a class label. {fix}")
    return labels


def find_classes(labels: Array, name: str = "y_true") -> Array:
    """The distinct labels, ascending. One or two are found without a sort."""
    if isinstance(labels, Coded):
        return find_classes(labels.values[labels.used()], name)
    if labels.size == 0:
        return labels.ravel()
    first = labels.flat[0]
    others = labels != first
    second = labels.flat[np.argmax(others)]
    if not others.any() or np.array_equal(others, labels == second):
        classes = np.array(sorted({first, second}), labels.dtype)
    else:
        classes = encode(check_discrete(labels, name).ravel())[0]
    if classes.dtype.kind == "f" and not all(label.is_integer() for label in classes):
        check_discrete(labels, name)
    return classes


def encode(values: Array | Coded) -> tuple[Array, Array]:
    """The distinct values, ascending, and each row's position among them, in an array that nobody else holds."""
    if isinstance(values, Coded):
        if values.is_tidy:
            return values.values, values.codes
        used, positions = values.used(), np.zeros(len(values.values), np.int64)
        distinct, positions[used] = encode(values.values[used])
        return distinct, positions.take(values.codes)
    if is_text(values):
        names = values.tolist()
        code_of = {name: code for code, name in enumerate(sorted(dict.fromkeys(names)))}
        codes = np.fromiter(map(code_of.__getitem__, names), np.int64, len(names))
        return np.fromiter(code_of, values.dtype, len(code_of)), codes
    if values.dtype.kind in "iu" and values.size:
        offsets = values.astype(np.int64)  # The range is read from a copy, which no other thread can change.
        low, high = int(offsets.min()), int(offsets.max())
        if high - low < 4 * len(values) + 256 and (low >= 0 or values.dtype.kind == "i"):
            offsets -= low
            present = np.zeros(high - low + 1, bool)
            present[offsets] = True
            codes = offsets if present.all() else (np.cumsum(present) - 1).take(offsets)
            return (np.flatnonzero(present) + low).astype(values.dtype), codes
    return np.unique(values, return_inverse=True)


def positions_in(classes: Array, wanted: Array) -> Array:
    """Where each wanted label stands among the classes, or -1."""
    position_of = {label: position for position, label in enumerate(classes.tolist())}
    return np.array([position_of.get(label, -1) for label in wanted.tolist()], np.int64)


def check_default_classes(classes: Sequence[Label], labels: Array | None = None) -> None:
    """Without a `pos_label`, labels must be 0 and 1, or -1 and 1."""
    if set(classes) <= {0, 1} or set(classes) <= {-1, 1}:
        return
    why = (
        f"Its labels are {describe(classes)}, and without pos_label they must be {{0, 1}} or {{-1, 1}}. "
        "Name the positive class with pos_label, drop stray rows, or check whether the arguments are swapped."
    )
    if len(classes) > 2 or any(label in USUAL_PADDING for label in classes):
        why += " With pos_label, padding counts as negative: drop it, as the ignore_label of threshold_counts does."
    if labels is None:
        raise ValueError(f"y_true is not the same two classes throughout. {why}")
    stray = np.ones(labels.shape, bool) if is_text(labels) else (labels != 1) & (labels != (0 if 0 in classes else -1))
    refuse_first(stray, labels, "y_true", why)


def check_pos_label(pos_label: Label | None, classes: Array) -> None:
    """A positive label may be absent from a single class, but among two or more it must be a mistake."""
    if len(classes) > 1 and pos_label not in classes.tolist():
        raise ValueError(f"pos_label is {pos_label!r}, but the labels are {describe(classes)}. Pass one of those.")


def rows_equal(labels: Array, label: Label | None) -> Array:
    return labels == label if is_text(labels) == isinstance(label, str) else np.zeros(labels.shape, bool)


def mark_positives(labels: Array, classes: Array, pos_label: Label | None) -> Array:
    """Which rows are positive. A named `pos_label` is set against all other labels."""
    if pos_label is None:
        check_default_classes(classes.tolist(), labels)
    else:
        check_pos_label(pos_label, classes)
    return rows_equal(labels, positive_label(pos_label))


def check_two_classes(labels: Array, classes: Array) -> Array:
    if len(classes) > 2:
        codes = encode(labels)[1]
        why = (
            f"That makes {len(classes)} classes, {describe(classes)}, but y_score has one column. Drop stray rows, "
            "pass a column of scores for each class, or check whether the arguments are swapped."
        )
        refuse_first(codes == np.argmin(np.bincount(codes)), labels, "y_true", why)
    return classes


def as_targets(value: Any, name: str) -> Any:
    """A label for each row, or a matrix of indicators, which may be sparse. Its values are not yet checked."""
    if is_sparse(value) and value.ndim == 2 and value.shape[1] > 1:
        return value
    targets = as_labels(value, name)
    if targets.ndim > 2:
        raise ValueError(f"{name} has shape {targets.shape}. Pass a label for each row, or a matrix of indicators.")
    return targets[:, 0] if targets.shape[1:] == (1,) else targets


def as_indicators(matrix: Any, name: str) -> Any:
    """A matrix of 0 and 1, or of -1 and 1, as booleans. A sparse one stays sparse."""
    if is_sparse(matrix):
        matrix = matrix.tocsr(copy=True)
        matrix.sum_duplicates()
        if (stray := (matrix.data != 0) & (matrix.data != 1)).any():
            raise ValueError(f"{name} holds {matrix.data[stray][0]}, but a sparse indicator matrix holds only 0 and 1.")
        return matrix != 0
    if matrix.dtype == bool:
        return matrix
    marked = rows_equal(matrix, 1)
    stray = ~(marked | rows_equal(matrix, 0))
    if stray.any() and not (marked | rows_equal(matrix, -1)).all():
        why = "A matrix of labels must hold 0 and 1. Check whether the labels and the scores are swapped."
        gaps = " If it marks a gap, pass it to class_counts as ignore_label." * (name == "y_true")
        refuse_first(stray, matrix, name, why + gaps)
    return marked
