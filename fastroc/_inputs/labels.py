"""Class labels: which values occur, which of them is positive, and their integer codes."""

from __future__ import annotations

import numbers
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from .._errors import InputError
from .._native import kernels
from .._native.dtypes import bits_of_one, contiguous
from .._threads import even_slices, run_tasks, threads_for
from .._types import Array, Label
from .arrays import as_array, is_sparse
from .coded import Coded, as_coded, coded_text
from .errors import refuse_first
from .values import OptionError, check_finite, kernels_read

_MOST_CLASSES_SHOWN = 6
# Reading this many labels takes as long as sorting one row.
_CELLS_PER_SORTED_ROW = 8

ADVICE_ON_GRADES = (
    "If the labels are grades of relevance, use ndcg_score, or make them 0 and 1 as "
    "y_true >= lowest_relevant_grade does, but leave any padding as it is."
)


def describe(classes: Array | Sequence[object]) -> str:
    """Show the first few classes for a message, as in "{'cat', 'dog'}"."""
    first_classes = np.asarray(classes, object)[:_MOST_CLASSES_SHOWN].tolist()
    shown = [repr(label) for label in first_classes]
    if len(classes) > _MOST_CLASSES_SHOWN:
        shown.append("...")
    return "{" + ", ".join(shown) + "}"


def as_label(label: Any, name: str) -> Label | None:
    """Return a single label, or None, as a plain Python value."""
    if label is None or type(label) is int:
        # These are the usual values, and the checks below would slow small batches.
        return label
    if getattr(label, "ndim", None) == 0:
        label = label.item()
    if label is not None and (not isinstance(label, str | numbers.Real) or label != label):
        raise OptionError(f"{name} is {label!r}, but must be a number, a bool or a string.")
    return cast("Label | None", label)


def positive_label(pos_label: Label | None) -> Label:
    """Return the label that counts as positive, which is 1 by default."""
    label = as_label(pos_label, "pos_label")
    return 1 if label is None else label


def check_same_pos_label(first: Label, second: Label) -> None:
    """Check that two sets of binary counts can be added."""
    if first != second:
        raise ValueError(
            f"One side has pos_label {first!r} and the other {second!r}, so they cannot be added."
        )


def check_same_classes(first: list[Label], second: list[Label]) -> None:
    """Check that two sets of counts for several classes can be added."""
    if first != second:
        raise ValueError(
            f"One side has the {len(first)} classes {describe(first)} and the other the "
            f"{len(second)} classes {describe(second)}, so they cannot be added. "
            "Give both the same labels, in the same order."
        )


def as_labels(value: object, name: str, *, allow_scalar: bool = False) -> Array:
    """Convert labels of any shape, without checking their values.

    Most text comes back as a `Coded`, which behaves as an array.
    """
    if type(value) is np.ndarray:
        coded = coded_text(value) if value.dtype.kind == "U" else None
    else:
        coded = as_coded(value, lambda distinct: as_array(distinct, name))
    if coded is None:
        return as_array(value, name, allow_scalar=allow_scalar)
    if coded.dtype.kind in "OU":
        return cast(Array, coded)
    if coded.dtype.kind in "iu" and np.array_equal(coded.values, np.arange(len(coded.values))):
        # The categories are 0, 1, 2 and so on, so the codes are the labels.
        return coded.codes
    return np.asarray(coded)


def as_targets(labels: Any, name: str) -> Any:
    """Return a label for each row, or a matrix of indicators, which may be sparse.

    The values are not yet checked.
    """
    if labels.ndim > 2:
        raise InputError(
            f"{name} has shape {labels.shape}. "
            "Pass a label for each row, or a matrix of indicators.",
            name,
        )
    if labels.shape[1:] == (1,):
        return labels[:, 0]
    return labels


def as_indicators(matrix: Any, name: str) -> Any:
    """Convert a matrix of 0 and 1, or of -1 and 1, to booleans. A sparse one stays sparse."""
    if is_sparse(matrix):
        return _as_sparse_indicators(matrix, name)
    if matrix.dtype == bool:
        return matrix
    marks = _marks_of_zeros_and_ones(matrix)
    if marks is not None:
        return marks

    is_one = rows_equal(matrix, 1)
    is_stray = ~(is_one | rows_equal(matrix, 0))
    if is_stray.any() and not (is_one | rows_equal(matrix, -1)).all():
        why = (
            "A matrix of labels must hold 0 and 1. "
            "Check whether the labels and the scores are swapped."
        )
        if name == "y_true":
            why += " If this value marks a gap, pass it to class_counts as ignore_label."
            why += f" {ADVICE_ON_GRADES}"
        refuse_first(is_stray, matrix, name, why)
    return is_one


def _marks_of_zeros_and_ones(matrix: Array) -> Array | None:
    """Check and convert a matrix in one pass, or return None unless it is plain 0 and 1."""
    if type(matrix) is not np.ndarray or not (kernels_read(matrix) and matrix.flags.forc):
        return None
    marks = np.empty_like(matrix, bool)
    flat_labels = contiguous(matrix.ravel("K"))
    flat_marks = marks.ravel("K")
    one = bits_of_one(matrix.dtype)

    def read(cells: slice) -> bool:
        labels = flat_labels[cells]
        return kernels.labels.read_labels(labels, labels.itemsize, one, flat_marks[cells])

    threads = threads_for(matrix.size // _CELLS_PER_SORTED_ROW)
    are_valid = all(run_tasks(read, even_slices(matrix.size, threads), threads))
    return marks if are_valid else None


def _as_sparse_indicators(matrix: Any, name: str) -> Any:
    # An entry may be stored several times. Summing those works in place, and so needs a copy.
    matrix = matrix.tocsr(copy=True)
    matrix.sum_duplicates()
    is_stray = (matrix.data != 0) & (matrix.data != 1)
    if is_stray.any():
        raise ValueError(
            f"{name} holds {matrix.data[is_stray][0]}, "
            f"but a sparse indicator matrix holds only 0 and 1. {ADVICE_ON_GRADES}"
        )
    return matrix != 0


def is_text(labels: Array) -> bool:
    """Whether validated labels are strings. `as_array` leaves nothing else as objects."""
    return labels.dtype.kind in "OU"


def check_discrete(labels: Array, name: str) -> Array:
    """Return the labels, having checked that any floats are finite whole numbers."""
    if labels.dtype.kind != "f":
        return labels
    check_finite(labels, name, "Every row needs a class: drop those rows or mend their source.")

    is_fractional = labels != np.floor(labels)
    if is_fractional.any():
        if name in ("y_true", "y1"):
            advice = f"Are the labels and the scores swapped? {ADVICE_ON_GRADES}"
        else:
            advice = "Apply a threshold to scores first."
        why = f"That is a continuous value, not a class label. {advice}"
        refuse_first(is_fractional, labels, name, why)
    return labels


def find_classes(labels: Array, name: str = "y_true") -> Array:
    """Return the distinct labels, ascending, having checked that they are discrete."""
    if isinstance(labels, Coded):
        return find_classes(labels.values[labels.used_codes()], name)
    if labels.size == 0:
        return labels.ravel()

    # One or two classes are found by two comparisons, without a sort.
    first = labels.flat[0]
    differs = labels != first
    second = labels.flat[np.argmax(differs)]
    if not differs.any() or np.array_equal(differs, labels == second):
        classes = np.array(sorted({first, second}), labels.dtype)
        if classes.dtype.kind == "f" and not all(label.is_integer() for label in classes):
            check_discrete(labels, name)
        return classes

    classes, _ = encode(check_discrete(labels, name).ravel())
    return classes


def encode(values: Array | Coded) -> tuple[Array, Array]:
    """Return the distinct values, ascending, and the position of each row's value among them.

    This is `np.unique(values, return_inverse=True)`, with quicker routes for the usual input.
    The positions are never the user's own array, so they can be kept or changed.
    """
    if isinstance(values, Coded):
        return _encode_coded(values)
    if is_text(values):
        return _encode_by_hashing(values)
    if values.dtype.kind in "iu" and values.size:
        return _encode_integers(values)
    return np.unique(values, return_inverse=True)


def _encode_coded(coded: Coded) -> tuple[Array, Array]:
    if coded.is_encoded:
        return coded.values, coded.codes
    used = coded.used_codes()
    distinct, positions_of_used = encode(coded.values[used])
    position_of_code = np.zeros(len(coded.values), np.int64)
    position_of_code[used] = positions_of_used
    return distinct, position_of_code.take(coded.codes)


def _encode_by_hashing(values: Array) -> tuple[Array, Array]:
    """Sort only the distinct values, since strings and objects are slow to compare."""
    items = values.tolist()
    distinct = sorted(dict.fromkeys(items))
    position_of = {item: position for position, item in enumerate(distinct)}
    positions = np.fromiter(map(position_of.__getitem__, items), np.int64, len(items))
    return np.fromiter(distinct, values.dtype, len(distinct)), positions


def _encode_integers(values: Array) -> tuple[Array, Array]:
    """Use a look-up table in place of a sort, if the integers lie close together."""
    # The range is read from a copy, which no other thread can change before it indexes the table.
    offsets = values.astype(np.int64)
    low = int(offsets.min())
    high = int(offsets.max())
    has_wrapped = low < 0 and values.dtype.kind == "u"
    if has_wrapped or high - low >= 4 * len(values) + 256:
        return np.unique(values, return_inverse=True)

    offsets -= low
    is_present = np.zeros(high - low + 1, bool)
    is_present[offsets] = True
    distinct = (np.flatnonzero(is_present) + low).astype(values.dtype)
    if is_present.all():
        return distinct, offsets
    position_of_offset = np.cumsum(is_present) - 1
    return distinct, position_of_offset.take(offsets)


def positions_in(classes: Array, wanted: Array) -> Array:
    """Return the position of each wanted label among the classes, or -1 if it is not there."""
    position_of = {label: position for position, label in enumerate(classes.tolist())}
    return np.array([position_of.get(label, -1) for label in wanted.tolist()], np.int64)


def rows_equal(labels: Array, label: Label | None) -> Array:
    """Return `labels == label`, where text never equals a number."""
    if is_text(labels) != isinstance(label, str):
        return np.zeros(labels.shape, bool)
    return labels == label
