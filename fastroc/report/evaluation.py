"""`evaluate`: validate the arguments, measure all rows and each slice, and add the notes."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from .._inputs.arguments import read_arguments
from .._inputs.arrays import TWO_COLUMNS
from .._inputs.groups import Groups, as_grouping
from .._inputs.models import Columns, as_models, as_one_model
from .._inputs.values import OptionError
from .._tables.intervals import AucMethod, checked_level
from .._types import Label, RateName
from . import columns, comparison, measuring, notes, rules
from .results import Report

MOST_SLICES = 1_000


def evaluate(
    y_true: ArrayLike,
    scores: Columns,
    *,
    by: Columns | None = None,
    cluster: Columns | None = None,
    sample_weight: ArrayLike | None = None,
    pos_label: Label | None = None,
    lower_is_positive: bool | Collection[str] = False,
    threshold: float | Mapping[str, float] | None = None,
    best: RateName | None = None,
    min_precision: float | None = None,
    min_recall: float | None = None,
    min_specificity: float | None = None,
    max_flagged: float | None = None,
    floor_confidence: float | None = None,
    confidence: float = 0.95,
    method: AucMethod = "auto",
    labels: ArrayLike | None = None,
    from_logits: bool | None = None,
    class_names: Sequence[str] | None = None,
) -> Report:
    """Evaluate one or more models, on all rows and on each slice of them.

    The report has ROC AUC and the other ranking metrics, the rates at a threshold, calibration,
    confidence intervals, and tests of each later model against the first.

    Parameters
    ----------
    y_true, pos_label
        As in `threshold_counts`.
    scores : array-like of shape (n,) or (n, classes), dict or DataFrame
        One model's scores, or a dict or frame with a column for each model. A matrix, or any
        columns together with `labels`, holds one model's scores for each of many classes. Columns
        that are named after the `labels` may be in any order.
    by : array-like of shape (n,), dict or DataFrame, optional
        One or more columns that slice the rows, such as the country. Each slice gets a report of
        its own, at the thresholds that were chosen on all rows. There may be up to 1,000.
    cluster : array-like of shape (n,), dict or DataFrame, optional
        The patient, user or other unit of each row, if rows that share one are not independent.
    sample_weight : array-like of shape (n,), optional
        Sampling weights, as in `roc_auc_ci`.
    lower_is_positive : bool or collection of str
        Whether low scores mean the positive class, or the names of the models for which they do.
        A row is then flagged if `score <= threshold`.
    threshold : float or dict of float, optional
        The threshold, or one for each model. Without it, `best`, the floors and the budget choose
        one. If none of these is given for many classes, each row's top score decides its class.
    best : str, optional
        The rate that the threshold makes best, such as "youden". The default is F1. Under a single
        floor, or a budget alone, the default is recall, or precision if the floor is on recall.
    min_precision, min_recall, min_specificity : float, optional
        Floors that the rates at the threshold must meet.
    max_flagged : int or float, optional
        A budget of alerts: the most rows, or weight, that each model may flag among all rows.
    floor_confidence : float, optional
        Make the floors hold on new data with this confidence, as `confidence` does in
        `ThresholdCounts.best`.
    confidence : float in (0, 1)
        The level of every interval.
    method : {"auto", "delong", "score"}
        The method for the interval of ROC AUC, as in `roc_auc_ci`. "delong" goes with DeLong's
        test and Wilson's interval for the rates. "score" goes with the "padded" test and the
        "exact" interval. "auto" takes the default of each. Average precision has only one method.
    labels, from_logits
        For many classes, as in `class_counts`.
    class_names : sequence of str, optional
        What to call the negative and the positive class, or the class of each column.

    Returns
    -------
    Report

    See Also
    --------
    compare : One metric's intervals and tests, without a report.
    grouped_counts : Metrics for more groups than a report can show.

    Examples
    --------
    >>> import fastroc
    >>> y = [1, 1, 1, 0, 0, 0]
    >>> old = [0.9, 0.3, 0.6, 0.7, 0.5, 0.4]
    >>> new = [0.9, 0.8, 0.6, 0.7, 0.5, 0.4]
    >>> report = fastroc.evaluate(y, {"old": old, "new": new}, min_specificity=0.9)
    >>> for model in report.models:
    ...     print(model.name, round(model.roc_auc, 3), model.operating_point.threshold)
    old 0.556 0.9
    new 0.889 0.8
    """
    confidence = checked_level(confidence, method)

    # Without `labels`, the columns of a dict or a frame are models.
    model_names, named_scores = as_models(scores) if labels is None else as_one_model(scores)
    keys = {"cluster": cluster, "by": by}
    arguments = read_arguments(y_true, named_scores, sample_weight, keys=keys)

    # Validate the rows.
    is_one_matrix = "scores" in named_scores and arguments.scores[0].values.shape[1:] > (1,)
    if labels is not None or is_one_matrix:
        if pos_label is not None or lower_is_positive:
            raise OptionError(
                "pos_label and lower_is_positive are for one column of scores for each model. "
                f"{TWO_COLUMNS}"
            )
        rows = columns.of_many_classes(arguments, labels, from_logits, class_names)
    else:
        if from_logits:
            raise OptionError(
                "from_logits is for a column of scores for each class. Leave it out for one "
                "column of logits, which rank the rows as their probabilities would."
            )
        rows = columns.of_two_classes(arguments, model_names, pos_label, class_names)
    groups = _checked_groups(arguments.keys["by"], rows)
    del arguments  # It may hold converted copies of the input.

    # Settle how the rows are measured.
    rule = rules.choose_rule(
        rows,
        threshold=threshold,
        best=best,
        floors={"precision": min_precision, "recall": min_recall, "specificity": min_specificity},
        floor_confidence=floor_confidence,
        max_flagged=max_flagged,
    )
    rows = columns.with_direction(rows, lower_is_positive)
    probability_models = measuring.find_probability_models(rows)
    options = measuring.ReportOptions(rule, confidence, method, probability_models)

    # Measure all rows first, since the slices use their thresholds.
    report, _ = measuring.measure(rows, options)
    if groups is not None:
        column_names = tuple(map(str, groups.columns))
        slices = measuring.split_into_slices(rows, groups)
        del groups  # Its codes are as long as the rows, and memory peaks in the next step.
        report = measuring.measure_slices(slices, options, replace(report, by=column_names))

    all_notes = (
        *comparison.findings(report),
        *notes.on_method(report, rows, rule),
        *notes.on_models(report, rows),
        *report.notes,
        *notes.on_slices(report),
    )
    return replace(report, notes=all_notes)


def _checked_groups(by: Any, rows: columns.ScoredRows) -> Groups | None:
    """Validate `by`, and return the slice of each row, or None if there are no slices."""
    if by is None:
        return None
    groups = as_grouping(by, rows.labels, "by")
    if groups.n_groups > MOST_SLICES:
        raise ValueError(
            f"There would be {groups.n_groups:,} slices, and the limit is {MOST_SLICES:,}. Put a "
            "continuous column in bins. For units such as users, ask for clusters, or use "
            "grouped_counts."
        )
    return groups
