"""Validate multiclass and multilabel input: scores with a column for each class."""

from __future__ import annotations

import numbers
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._errors import InputError
from .._types import Array, Label
from . import probabilities
from .arguments import Argument, Arguments
from .arrays import is_sparse
from .axes import Axes, find_axes
from .clues import NO_CLUES, Clues, unknown_first_label
from .errors import original_columns, original_positions
from .labels import as_indicators, find_classes
from .matrices import as_classes, classes_by_position, column_of_each_row, dense_indicators
from .names import classes_named, in_order, order_of_classes, order_of_labels, refuse_order
from .values import OptionError, as_weights, check_choice, check_finite, check_numeric


class ClassRows(NamedTuple):
    """Validated input, with a row for each sample. Its arrays may be views of the user's.

    Attributes
    ----------
    classes
        The class of each column.
    labels
        The column number of each row's class, or a boolean for each row and column.
    scores
        A score for each row and column.
    weights
        None, one for each row, or one for each row and column. They are zero at ignored entries.
    is_counted
        For unweighted rows with ignored entries, a mask of the others. Otherwise None.
    clues
        Those of these rows, and in a stream of all earlier rows too.
    """

    classes: Array
    labels: Array
    scores: Array
    weights: Array | None = None
    is_counted: Array | None = None
    clues: Clues = NO_CLUES

    @property
    def positive(self) -> Array:
        """The labels as a boolean for each row and column."""
        if self.labels.ndim == 2:
            return self.labels
        return self.labels[:, None] == np.arange(len(self.classes))


class ClassOptions(NamedTuple):
    """How to read the columns. `as_class_options` makes one from the options of `class_counts`.

    Attributes
    ----------
    classes
        The class of each column, if it is known.
    class_axis, from_logits
        As in `class_counts`.
    is_drop_in
        Whether columns must be the sorted labels in order, as in scikit-learn.
    needs_probabilities
        Whether each row's scores must add up to 1, as closely as scikit-learn asks.
    """

    classes: Array | None = None
    class_axis: int | None = None
    from_logits: bool | None = None
    is_drop_in: bool = False
    needs_probabilities: bool = False


class _Kept(NamedTuple):
    """What is left once `ignore_label` is applied.

    Attributes
    ----------
    entries
        Which entries count. It has a column for each class, or for a label per sample just one.
    rows
        Which rows have any entry that counts.
    has_gaps
        Whether any of those rows also has an entry that is ignored.
    """

    entries: Array
    rows: Array
    has_gaps: bool


def as_class_options(labels: Any, class_axis: Any, from_logits: bool | None) -> ClassOptions:
    if getattr(class_axis, "ndim", None) == 0:
        class_axis = class_axis.item()
    if not isinstance(class_axis, numbers.Integral | None) or isinstance(class_axis, bool):
        raise OptionError(f"class_axis is {class_axis!r}, but must be an integer, or None.")
    check_choice(from_logits, (True, False, None), "from_logits")
    return ClassOptions(
        None if labels is None else as_classes(labels),
        None if class_axis is None else int(class_axis),
        None if from_logits is None else bool(from_logits),
    )


def class_rows(arguments: Arguments, options: ClassOptions, model: int = 0) -> ClassRows:
    """Validate a complete data set, with the scores of one `model` among the arguments."""
    score = arguments.scores[model]
    if score.values.size and _is_all_ignored(arguments.labels):
        raise InputError(
            f"Every label in y_true is the ignore_label, {arguments.ignore_label!r}, "
            "so there is nothing to count.",
            "y_true",
        )
    rows = _validate(arguments, score, options, NO_CLUES, is_batch=False)
    rows.clues.check(score.name)
    if options.from_logits:
        return rows._replace(scores=probabilities.softmax(rows.scores))
    return rows


def class_batch(arguments: Arguments, options: ClassOptions, earlier: Clues) -> ClassRows | None:
    """Validate one batch of a stream, and add its clues to the `earlier` ones.

    It gives None if no row counts. Logits are checked but stay logits, since an accumulator
    applies the softmax when it counts.
    """
    labels = arguments.labels
    (score,) = arguments.scores
    if labels.values.size == score.values.size == 0:
        return None
    if earlier.has_shown_axis and options.class_axis is None:
        # A later batch, such as one of shorter sequences, may fit another axis by chance.
        options = options._replace(class_axis=-1)
    if _is_all_ignored(labels):
        # The shapes must still be right.
        find_axes(labels.values, score, options.class_axis, options.classes)
        return None
    return _validate(arguments, score, options, earlier, is_batch=True)


def classes_of_columns(
    present: Array, n_columns: int, column_names: list[Any] | None, ignore_label: Label | None
) -> Array:
    """Return the classes that `class_rows` would find, given only the sorted distinct labels."""
    classes = classes_named(column_names, present)
    if classes is None:
        classes = classes_by_position(present, n_columns, "y_score")
        if classes[0] != present[0] and ignore_label != 0:
            raise unknown_first_label()
    return classes


def _is_all_ignored(labels: Argument) -> bool:
    return labels.ignored is not None and bool(labels.ignored.all())


def _validate(
    arguments: Arguments, score: Argument, options: ClassOptions, earlier: Clues, *, is_batch: bool
) -> ClassRows:
    """Check the shapes and the values, and return the rows with all the clues so far."""
    labels = arguments.labels
    weights = arguments.weights
    if is_sparse(labels.values):
        labels = replace(labels, values=dense_indicators(labels.values))
    check_numeric(score.values, score.name)
    axes = find_axes(labels.values, score, options.class_axis, options.classes)
    kept = None if labels.ignored is None else _find_kept(labels.ignored, axes)
    has_names = axes.class_axis == 1 and len(axes.shape) == 2 and _has_names(labels, score, weights)

    # Find the class of each column, and with a label for each sample, the column of each label.
    classes = options.classes
    columns = None
    is_by_position = False
    if labels.values.shape != axes.shape:
        names = score.column_names if has_names and not options.is_drop_in else None
        classes, columns, is_by_position = _columns_of_labels(labels, names, axes, kept, options)

    # Put named columns in the order of their classes.
    orders = {}
    if has_names:
        orders = _column_orders(labels, score, weights, classes, options.is_drop_in)
        labels = in_order(labels, orders)
        score = in_order(score, orders)
        if weights is not None:
            weights = in_order(weights, orders)
        kept = None if labels.ignored is None else _find_kept(labels.ignored, axes)

    # Check the values.
    has_gaps = kept is not None and kept.has_gaps
    with original_columns(orders):
        true = _kept_indicators(labels, axes, kept) if columns is None else columns
        checked_weights = _kept_weights(weights, axes, kept, allow_nothing=is_batch)
        could_be_one_hot = bool(earlier.are_exclusive or options.from_logits) and not has_gaps
        are_exclusive = true.ndim == 1 or (could_be_one_hot and probabilities.is_one_hot(true))
        scores, add_up_to_one = _kept_scores(score, true, axes, kept, options, are_exclusive)
    if true.ndim == 1 and not add_up_to_one:
        raise probabilities.may_be_logits(score.name)

    # Note the clues. A stream's later batches have the classes of its first, however that one
    # found them.
    may_start_at_one = (
        earlier.may_start_at_one
        and columns is not None
        and (is_by_position or earlier.n_rows > 0)
        and arguments.ignore_label != 0
        and bool(columns.all())
    )
    has_shown_axis = len(axes.shape) > 2
    label_names = tuple(map(str, labels.column_names)) if labels.column_names else ()
    clues = Clues(
        len(scores),
        may_start_at_one,
        are_exclusive,
        add_up_to_one,
        has_shown_axis,
        label_names,
    )

    if classes is None:
        classes = np.arange(axes.n_classes)
    is_counted = None
    if checked_weights is None and kept is not None and kept.has_gaps:
        is_counted = kept.entries[kept.rows]
    return ClassRows(classes, true, scores, checked_weights, is_counted, earlier.plus(clues))


def _has_names(labels: Argument, score: Argument, weights: Argument | None) -> bool:
    return bool(labels.column_names or score.column_names or (weights and weights.column_names))


def _columns_of_labels(
    labels: Argument, names: list[Any] | None, axes: Axes, kept: _Kept | None, options: ClassOptions
) -> tuple[Array, Array, bool]:
    """Return the classes, each kept label's column, and whether nothing named those classes."""
    flat_labels = labels.values.ravel()
    kept_rows = None if kept is None else kept.rows
    if kept_rows is not None:
        flat_labels = flat_labels[kept_rows]

    with original_positions(labels.values.shape, kept_rows):
        known = options.classes
        if known is None and names is not None:
            known = classes_named(names, find_classes(flat_labels))
        classes, columns = column_of_each_row(
            flat_labels, known, axes.n_classes, axes.name, is_drop_in=options.is_drop_in
        )
    return classes, columns, known is None


def _column_orders(
    labels: Argument,
    score: Argument,
    weights: Argument | None,
    classes: Array | None,
    is_drop_in: bool,
) -> dict[str, list[int]]:
    """Return the column of each class, for each argument whose names put them in another order.

    Names are matched to the `classes`, and failing that to the names in a frame of labels.
    """
    orders = {}
    is_multilabel = labels.values.shape == score.values.shape
    if is_multilabel and classes is not None:
        order = order_of_classes(labels, classes)
        if order is not None:
            orders[labels.name] = order

    for argument in score, weights:
        if argument is None or argument.values.shape != score.values.shape:
            continue
        names = argument.column_names
        is_named_after_classes = classes is not None and classes_named(names, classes) is not None
        if is_multilabel and labels.column_names and not is_named_after_classes:
            order = order_of_labels(argument, in_order(labels, orders))
        elif classes is not None:
            order = order_of_classes(argument, classes)
        else:
            continue
        if is_drop_in:
            refuse_order(argument, order)
        if order is not None:
            orders[argument.name] = order
    return orders


def _kept_scores(
    score: Argument,
    true: Array,
    axes: Axes,
    kept: _Kept | None,
    options: ClassOptions,
    are_exclusive: bool,
) -> tuple[Array, bool]:
    """Return the checked matrix of scores, and False if its rows were found not to add up to 1."""
    # Errors are raised on `shaped_scores`, to name the user's positions.
    if kept is None:
        shaped_scores = score.values
        scores = axes.as_matrix(shaped_scores)
    else:
        shaped_scores = _zero_ignored(score.values, axes.as_given(kept.entries))
        scores = axes.as_matrix(shaped_scores)[kept.rows]

    # Check the values in the way that suits what they are said to be.
    if options.from_logits:
        probabilities.check_logits(shaped_scores, axes.class_axis, score.name)
        probabilities.check_exclusive(are_exclusive)
        probabilities.check_not_probabilities(scores, score.name)
        probabilities.check_not_saturated(scores, true, score.name)
    elif options.needs_probabilities or (are_exclusive and options.from_logits is None):
        sums = probabilities.row_sums(scores)
        # A finite sum shows that its row is finite, which saves a pass over the scores.
        if not np.isfinite(sums).all():
            check_finite(shaped_scores, score.name)
        if not options.needs_probabilities:
            return scores, probabilities.add_up_to_one(sums)
        probabilities.check_sums(sums, scores)
    elif not probabilities.are_finite(scores):
        check_finite(shaped_scores, score.name)
    return scores, True


def _find_kept(ignored: Array, axes: Axes) -> _Kept:
    if ignored.shape == axes.shape:
        entries = ~axes.as_matrix(ignored)
    else:
        entries = ~ignored.reshape(-1, 1)
    rows = np.asarray(entries.any(axis=1))
    return _Kept(entries, rows, has_gaps=not entries[rows].all())


def _zero_ignored(values: Array, is_kept: Array) -> Array:
    """Return a copy with 0 at the ignored entries, which may hold anything.

    Dropping them would serve too, but errors could then not name the user's positions.
    """
    zero = values.dtype.type()
    return np.where(is_kept, values, zero)


def _kept_indicators(labels: Argument, axes: Axes, kept: _Kept | None) -> Array:
    """Return a boolean for each kept sample and class. No ignored entry is positive."""
    values = labels.values
    if labels.ignored is not None:
        # Unlike 0, a 1 is valid both among 0 and 1 and among -1 and 1. It is cleared below.
        values = np.where(labels.ignored, 1, values)
    indicators = axes.as_matrix(as_indicators(values, "y_true"))
    if kept is None:
        return indicators
    return (indicators & kept.entries)[kept.rows]


def _kept_weights(
    argument: Argument | None, axes: Axes, kept: _Kept | None, *, allow_nothing: bool
) -> Array | None:
    """Return the `weights` of `ClassRows`."""
    if argument is None:
        return None

    weights = argument.values
    check_numeric(weights, "sample_weight")
    is_for_each_class = axes.is_weight_for_each_class(weights)
    if kept is not None:
        if is_for_each_class:
            is_kept = axes.as_given(kept.entries)
        else:
            is_kept = kept.rows.reshape(weights.shape)
        weights = _zero_ignored(weights, is_kept)

    # Check the values as one long column.
    flat_weights = weights.ravel()
    with original_positions(weights.shape, None):
        checked = np.asarray(as_weights(flat_weights, flat_weights, allow_nothing=allow_nothing))

    if is_for_each_class:
        checked = axes.as_matrix(checked.reshape(weights.shape))
    elif kept is not None and kept.has_gaps:
        checked = checked[:, None] * kept.entries
    if kept is not None:
        checked = checked[kept.rows]
    return checked
