"""`class_counts`: from a matrix of scores to `ClassCounts`."""

from __future__ import annotations

from numpy.typing import ArrayLike

from .._inputs.classes import check_class_options, class_rows
from .._inputs.matrices import as_classes
from .._inputs.padding import as_ignore_label
from .._sorting import columns
from .._types import Label
from .._warnings import warn
from .counts import ClassCounts


def warn_if_labels_may_start_at_one(counts: ClassCounts) -> bool:
    """Warn if the classes are column numbers and 0 never occurs. Return whether it warned."""
    if list(counts) != list(range(len(counts))):
        return False
    lacks_label_zero = counts.positives[0] == 0 and counts.negatives[0] > 0
    if not lacks_label_zero:
        return False
    warn(
        "Label 0 never occurs, and labels were taken to be column numbers. If they start at 1, "
        "every class has the wrong column. Name the class of each column with labels.",
        UserWarning,
    )
    return True


def class_counts(
    y_true: ArrayLike,
    y_score: ArrayLike,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    *,
    ignore_label: Label | None = None,
    class_axis: int | None = None,
    from_logits: bool | None = None,
) -> ClassCounts:
    """Count each class against the rest, at every distinct score of its column.

    Parameters
    ----------
    y_true : array-like of shape (...) or (..., classes)
        A label for each sample, or 0 and 1 for each sample and class. A matrix of 0 and 1 may be
        sparse.
    y_score : array-like of shape (..., classes)
        Finite scores. If a frame's columns are named after the classes, or after the columns of
        `y_true`, they are matched by name.
    sample_weight : array-like of shape (...) or (..., classes), optional
        Weights of zero or more: one for each sample, or one for each sample and class.
    labels : array-like of shape (classes,), optional
        The class of each column. By default, the sorted labels if there is one for each column,
        and otherwise the column numbers.
    ignore_label : int, float or str, optional
        Samples with this label are dropped, whatever their scores. In a matrix of 0 and 1, single
        entries are dropped. NaN also matches nulls.
    class_axis : int, optional
        The axis of `y_score` that holds the classes. By default the last, with a warning if
        another could be.
    from_logits : bool, optional
        True applies a softmax in float64, which the logits of exclusive classes need. False ranks
        each column as it is. So does the default, with a warning if each sample has one class and
        its scores do not add up to 1.

    Returns
    -------
    ClassCounts

    Examples
    --------
    >>> import fastroc
    >>> scores = [[0.7, 0.2, 0.1], [0.3, 0.3, 0.4], [0.1, 0.4, 0.5]]
    >>> fastroc.class_counts([0, 1, 2], scores).roc_auc(average=None)
    array([1. , 0.5, 1. ])
    >>> logits = [[2, 1], [8, 9], [0, 0]]
    >>> fastroc.class_counts([0, 1, -100], logits, ignore_label=-100, from_logits=True).roc_auc()
    1.0
    """
    check_class_options(class_axis, from_logits)
    classes = None if labels is None else as_classes(labels)
    rows = class_rows(
        y_true,
        y_score,
        sample_weight,
        classes,
        ignore_label=ignore_label,
        class_axis=class_axis,
        from_logits=from_logits,
    )
    counts = ClassCounts._of(rows.classes.tolist(), columns.tables(rows))

    # If 0 is the label to ignore, its absence is no surprise.
    has_one_label_per_row = rows.labels.ndim == 1
    if labels is None and has_one_label_per_row and as_ignore_label(ignore_label) != 0:
        warn_if_labels_may_start_at_one(counts)
    return counts
