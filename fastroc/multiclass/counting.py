"""`class_counts`: from a matrix of scores to `ClassCounts`."""

from __future__ import annotations

from numpy.typing import ArrayLike

from .._inputs.arguments import read_arguments
from .._inputs.classes import as_class_options, class_rows
from .._sorting import columns
from .._types import Label
from .counts import ClassCounts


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
        The class of each column. By default, those that a frame's columns are named after. Failing
        that, the sorted labels if there is one for each column, and otherwise the column numbers.
    ignore_label : int, float or str, optional
        Samples with this label are dropped, whatever their scores. In a matrix of 0 and 1, single
        entries are dropped. NaN also matches nulls.
    class_axis : int, optional
        The axis of `y_score` that holds the classes. It may be left out if only the last axis
        can.
    from_logits : bool, optional
        True applies a softmax in float64, which the logits of exclusive classes need. False ranks
        each column as it is. It may be left out for probabilities that add up to 1, and for
        multilabel input.

    Returns
    -------
    ClassCounts

    See Also
    --------
    threshold_counts : The same for one column of scores.
    ClassAccumulator : The same for rows that arrive in batches.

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
    options = as_class_options(labels, class_axis, from_logits)
    arguments = read_arguments(
        y_true, {"y_score": y_score}, sample_weight, ignore_label=ignore_label, allow_scalar=True
    )
    rows = class_rows(arguments, options)
    counts = ClassCounts._of(rows.classes.tolist(), columns.tables(rows), rows.clues)
    return counts._with_scales(arguments.scores[0].scales)
