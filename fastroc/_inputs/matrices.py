"""A matrix of scores with a column for each class, and the labels that go with it."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from .._types import Array, Label
from .arrays import as_column, is_sparse, refuse_first
from .labels import USUAL_PADDING, as_indicators, check_discrete, describe, encode, is_text, positions_in
from .values import as_threshold


def dense_indicators(targets: object) -> Array:
    indicators = as_indicators(targets, "y_true")
    return indicators.toarray() if is_sparse(indicators) else indicators


def as_classes(labels: ArrayLike, columns: int | None = None) -> Array:
    """The `labels` option: distinct classes, one for each column of scores if there are any."""
    classes = check_discrete(as_column(labels, "labels"), "labels")
    if len(set(classes.tolist())) != len(classes):
        raise ValueError(f"labels is {describe(classes)}, which repeats a class. Name each one once.")
    if columns is not None and len(classes) != columns:
        raise ValueError(f"labels names {len(classes)} classes but y_score has {columns} columns. They must match.")
    return classes


def column_of_each_row(y: Array, classes: Array | None, columns: int, *, numbered: bool) -> tuple[Array, Array]:
    """The class of each column, and the column of each row's label.

    Unless `classes` are given, they are the sorted labels. If too few of those occur and `numbered` is true,
    labels are taken for column numbers.
    """
    numbers = np.arange(columns)
    if y.dtype.kind in "iu" and (numbered if classes is None else np.array_equal(classes, numbers)):
        codes = np.array(y, np.int64)  # The usual batch needs no look-up.
        if codes.view(np.uint64).max() < columns:
            return numbers if classes is None else classes, codes
    present, codes = encode(check_discrete(y, "y_true"))
    fix = f"Drop stray rows, {'pass padding as ignore_label, ' * numbered}or name the classes with labels."
    if classes is None:
        if len(present) == columns:
            return present, codes
        if not (numbered and set(present.tolist()) <= set(range(columns))):
            raise ValueError(
                f"y_true holds {len(present)} classes, {describe(present)}, but y_score has {columns} columns. "
                f"Each column needs its class. {fix}"
            )
        classes = numbers
    codes = positions_in(classes, present)[codes]
    if (codes < 0).any():
        why = f"That is not among the classes, {describe(classes)}. {fix}"
        refuse_first(codes < 0, y, "y_true", why)
    return classes, codes


def doubt_about_padding(classes: Array, *, numbered: bool) -> str | None:
    """For classes that are the sorted labels only because there are as many of them as columns."""
    labels, columns = classes.tolist(), range(len(classes))
    strays = [] if is_text(classes) else [label for label in labels if label not in columns]
    is_usual = labels in ([-1, 1], [column + 1 for column in columns])
    lone = strays if numbered and len(strays) == 1 and not is_usual else []
    if not (padding := [label for label in strays if label in USUAL_PADDING] or lone):
        return None
    shown = sorted({*columns[:4], labels.index(padding[0])})
    mapping = ", ".join(f"{labels[column]!r} to column {column}" for column in shown)
    return (
        f"y_true has as many distinct labels as y_score has columns, so they were matched in sorted order: {mapping}"
        f"{' and so on' * (len(shown) < len(labels))}. If {padding[0]!r} is padding, that is wrong: pass "
        f"ignore_label={padding[0]!r}{' to class_counts' * (not numbered)}. If it is a class, name all with labels."
    )


def as_thresholds(threshold: object, classes: list[Label]) -> list[ArrayLike | None]:
    """A threshold for each class, from one for all, a column or a mapping. A mapping may hold None."""
    if isinstance(threshold, Mapping):
        if set(threshold) != set(classes):
            raise ValueError(
                f"threshold has the classes {describe(list(threshold))}, but these counts have {describe(classes)}."
            )
        thresholds = [threshold[label] for label in classes]
    else:
        checked = as_threshold(threshold)
        thresholds = list(checked) if np.ndim(checked) else [checked] * len(classes)
    if len(thresholds) != len(classes) or any(map(np.ndim, thresholds)):
        raise ValueError(f"threshold must be one number, or one for each of the {len(classes)} classes.")
    return thresholds
