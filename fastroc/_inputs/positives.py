"""Which rows of a binary problem are positive, and whether its labels leave that in doubt.

The checks work on the distinct labels, so a stream or a cluster can make them without its rows.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from .._errors import InputError, spelt
from .._types import Array, Label
from .errors import refuse_first
from .labels import ADVICE_ON_GRADES, describe, encode, is_text, positive_label, rows_equal
from .lookalikes import USUAL_PADDING, likely_padding, spelling_key

# `telling_labels` keeps this many at each end, which is more than a message shows.
_LABELS_AT_EACH_END = 4


def mark_positives(labels: Array, classes: Array, pos_label: Label | None) -> Array:
    """Return which rows are positive. With a `pos_label`, every other label is negative.

    `classes` are the distinct labels, from `find_classes`.
    """
    if pos_label is not None:
        check_pos_label(pos_label, classes.tolist())
    return mark_in_batch(labels, classes, pos_label)


def mark_in_batch(labels: Array, classes: Array, pos_label: Label | None) -> Array:
    """Do as `mark_positives` does, for a batch, in which `pos_label` need not occur."""
    check_labels_so_far(classes.tolist(), pos_label, labels)
    return rows_equal(labels, positive_label(pos_label))


def mark_as_scikit_learn(labels: Array, classes: Array, pos_label: Label | None) -> Array:
    """Mark the rows that equal `pos_label`, whatever the other labels are, as a drop-in must."""
    if pos_label is None:
        _check_default_classes(classes.tolist(), labels)
    return rows_equal(labels, positive_label(pos_label))


def telling_labels(labels: Iterable[Label], pos_label: Label | None) -> list[Label]:
    """Return the few labels that the checks need, ascending: `pos_label`, and those at the ends."""
    ascending = sorted(set(labels), key=lambda label: (isinstance(label, str), label))
    ends = ascending[:_LABELS_AT_EACH_END] + ascending[-_LABELS_AT_EACH_END:]
    return [label for label in ascending if label in ends or label == pos_label]


def check_all_labels(labels: Iterable[Label], pos_label: Label | None) -> None:
    """Check the labels of all parts of the rows together, since each part can look right alone."""
    classes = telling_labels(labels, pos_label)
    if pos_label is not None:
        check_pos_label(pos_label, classes)
    check_labels_so_far(classes, pos_label)


def check_pos_label(pos_label: Label | None, classes: Sequence[Label]) -> None:
    """Check that `pos_label` occurs. It need not if there is one class: all may be negative."""
    if len(classes) > 1 and pos_label not in classes:
        raise _wrong_pos_label(pos_label, classes)


def _wrong_pos_label(pos_label: Label | None, classes: Sequence[Label]) -> InputError:
    return InputError(
        f"{spelt('pos_label')} is {pos_label!r}, but the labels are {describe(classes)}. "
        "Pass one of those.",
        "pos_label",
    )


def check_labels_so_far(
    classes: Sequence[Label], pos_label: Label | None, labels: Array | None = None
) -> None:
    """Make the checks on ascending classes that no later row could satisfy.

    An error names a row of `labels`, if those are given.
    """
    if pos_label is None:
        _check_default_classes(classes, labels)
        return
    if not classes:
        return
    if isinstance(classes[0], str) != isinstance(pos_label, str):
        raise _wrong_pos_label(pos_label, classes)
    check_one_spelling(classes, pos_label, "pos_label")

    # Beside one class other than 1, as in a mask of 0 and 255, such a label is the other class.
    padding = likely_padding(classes)
    if padding not in (None, pos_label) and (len(classes) > 2 or pos_label == 1):
        raise InputError(
            f"y_true holds {padding!r}, which usually marks padding, but would count as negative. "
            f"Drop those rows, or pass {spelt('ignore_label')}={padding!r} where a function takes "
            f"it. If they are negatives, pass y_true == {pos_label!r} as the labels.",
            "y_true",
        )


def check_one_spelling(classes: Sequence[Label], chosen: Label, option: str) -> None:
    """Refuse a class that is another spelling or type of the label that an option names."""
    if not classes or not isinstance(classes[0], str):
        return
    key = spelling_key(chosen)
    for label in classes:
        if label != chosen and spelling_key(label) == key:
            raise InputError(
                f"y_true holds {label!r}, and {spelt(option)} is {chosen!r}. If they are one "
                "class, spell them alike. If they are two, rename one.",
                "y_true",
            )


def _check_default_classes(classes: Sequence[Label], labels: Array | None) -> None:
    """Check that the classes are 0 and 1, or -1 and 1, as they must be without a `pos_label`."""
    if set(classes) <= {0, 1} or set(classes) <= {-1, 1}:
        return

    why = (
        f"Its labels are {describe(classes)}, and without pos_label they must be {{0, 1}} or "
        f"{{-1, 1}}. {_advice_on_grades(classes)}Name the positive class with pos_label if there "
        "is just one, drop stray rows, or check whether the arguments are swapped."
    )
    if len(classes) > 2 or any(label in USUAL_PADDING for label in classes):
        why += " To drop padding, pass it to threshold_counts as ignore_label."
    if labels is None:
        raise InputError(f"y_true is not the same two classes throughout. {why}", "y_true")

    if is_text(labels):
        is_stray = np.ones(labels.shape, bool)
    else:
        negative_label = 0 if 0 in classes else -1
        is_stray = (labels != 1) & (labels != negative_label)
    refuse_first(is_stray, labels, "y_true", why)


def _advice_on_grades(classes: Sequence[Label]) -> str:
    """Return a sentence and a space if the classes could be grades, of which several count."""
    if len([label for label in classes if label not in USUAL_PADDING]) <= 2:
        return ""
    if isinstance(classes[0], str):
        return "If several of them are positive, pass np.isin(y_true, [...]) as the labels. "
    return f"{ADVICE_ON_GRADES} "


def check_two_classes(labels: Array, classes: Array, score_name: str = "y_score") -> None:
    """Check that there are at most two classes, as one column of scores needs in a drop-in."""
    if len(classes) <= 2:
        return

    # The rarest class is the likeliest to be a mistake, so the error points at it.
    _, codes = encode(labels)
    rarest = np.argmin(np.bincount(codes))
    why = (
        f"That makes {len(classes)} classes, {describe(classes)}, but {score_name} has one column. "
        f"{_advice_on_grades(classes.tolist())}Drop stray rows, pass a column of scores for each "
        "class, or check whether the arguments are swapped."
    )
    refuse_first(codes == rarest, labels, "y_true", why)
