"""`evaluate`: from a caller's columns to a report, with its slices and notes."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _tuning
from .._inputs.arrays import TWO_COLUMNS
from .._inputs.groups import Groups, as_grouping, plain_keys
from .._inputs.lazy import computed
from .._inputs.values import OptionError, as_threshold, check_choice, check_range
from .._tables.variance import AucMethod, checked_level
from .._types import Label, RateName
from ..rates import RATE_NAMES
from . import columns
from .columns import Rows
from .data import slice_name
from .measuring import Settings, gathered, measure, warnings_as
from .results import Report
from .rules import Best, Given

MOST_SLICES = 1_000
_LOOKS_REVERSED = 0.4

Columns = ArrayLike | Mapping[Any, ArrayLike]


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
    floor_confidence: float | None = None,
    confidence: float = 0.95,
    method: AucMethod = "delong",
    labels: ArrayLike | None = None,
    from_logits: bool | None = None,
    class_names: Sequence[str] | None = None,
) -> Report:
    """Evaluate one or more models: areas, rates at a threshold, calibration, intervals and tests, overall and by slice.

    Parameters
    ----------
    y_true, pos_label
        As in `threshold_counts`.
    scores : array-like of shape (n,) or (n, classes), dict or DataFrame
        One model's scores, or a dict or frame of models, of which each later one is tested against the first. A
        matrix, or any columns together with `labels`, holds one model's scores for each of many classes. Columns
        that are named after the `labels` may be in any order.
    by : array-like of shape (n,), dict or DataFrame, optional
        One or more columns, such as the country. Each of their values, up to 1,000, gets a report of its own, at the
        thresholds that were chosen on all rows.
    cluster : array-like of shape (n,), dict or DataFrame, optional
        The patient, user or other unit of each row, if rows that share one are not independent.
    sample_weight : array-like of shape (n,), optional
        Sampling weights, as in `roc_auc_ci`.
    lower_is_positive : bool or collection of str
        Whether low scores mean the positive class, or the names of the models for which they do. A row is then
        flagged if `score <= threshold`.
    threshold : float or dict of float, optional
        The threshold, or one for each model. By default it is chosen, by the arguments below.
    best : str, optional
        The rate that the threshold makes best, such as "youden". By default F1. Under one floor, it is recall, or
        precision if the floor is on recall. Many classes go by each row's top score, unless a rule is given.
    min_precision, min_recall, min_specificity : float, optional
        Floors that the threshold must meet.
    floor_confidence : float, optional
        Make the floors hold on new data with this confidence, as `confidence` does in `ThresholdCounts.best`.
    confidence, method
        The level of every interval, and the method for ROC AUC, as in `roc_auc_ci`. "score", for small samples, also
        makes the paired test "padded" and the rates' intervals "exact".
    labels, from_logits
        For many classes, as in `class_counts`.
    class_names : sequence of str, optional
        What to call the negative and the positive class, or the class of each column.

    Returns
    -------
    Report

    Examples
    --------
    >>> import fastroc
    >>> y, old, new = [1, 1, 1, 0, 0, 0], [0.9, 0.3, 0.6, 0.7, 0.5, 0.4], [0.9, 0.8, 0.6, 0.7, 0.5, 0.4]
    >>> report = fastroc.evaluate(y, {"old": old, "new": new}, min_specificity=0.9)
    >>> [(model.name, round(model.roc_auc, 3), float(model.operating_point.threshold)) for model in report.models]
    [('old', 0.556, 0.9), ('new', 0.889, 0.8)]
    """
    confidence, doubts = checked_level(confidence, method), list[str]()
    y_true, scores, sample_weight, cluster, by = computed(y_true, scores, sample_weight, cluster, by)
    if columns.has_many_classes(scores, labels):
        if pos_label is not None or lower_is_positive:
            raise OptionError(
                f"pos_label and lower_is_positive are for one column of scores for each model. {TWO_COLUMNS}"
            )
        with warnings_as(doubts):
            rows = columns.of_many_classes(y_true, scores, sample_weight, cluster, labels, from_logits, class_names)
    elif from_logits:
        raise OptionError("from_logits is for a column of scores for each class. One column of logits ranks as it is.")
    else:
        rows = columns.of_two_classes(y_true, scores, sample_weight, cluster, pos_label, class_names)
    slices = None if by is None else as_grouping(by, rows.labels, "by")
    if slices and len(slices.keys) > MOST_SLICES:
        raise ValueError(
            f"There would be {len(slices.keys):,} slices, and the limit is {MOST_SLICES:,}. Put a continuous column in "
            "bins. For units such as users, ask for clusters, or use grouped_counts."
        )
    floors = {"precision": min_precision, "recall": min_recall, "specificity": min_specificity}
    rule = _rule(rows, threshold, best, floors, floor_confidence)
    negated = columns.reversed_models(lower_is_positive, rows)
    probabilities = {
        name for name, each in rows.scores.items() if each.dtype.kind == "f" and 0 <= each.min() <= each.max() <= 1
    }
    settings = Settings(negated, frozenset(probabilities - negated), rule, confidence, method)
    rows = replace(rows, scores=rows.scores | {name: columns.negated(rows.scores[name], name) for name in negated})

    report = measure(rows, settings)
    if slices:
        report = replace(
            report, by=tuple(map(str, slices.columns)), slices=tuple(_slices(report, rows, settings, slices))
        )
    return replace(report, notes=(*doubts, *_notes(report, rows, rule), *report.notes, *_slice_notes(report)))


def _rule(
    rows: Rows, threshold: Any, best: RateName | None, limits: dict[str, float | None], confidence: float | None
) -> Given | Best | None:
    check_choice(best, (None, *RATE_NAMES), "best")
    floors = {rate: check_range(floor, "[0, 1]", f"min_{rate}") for rate, floor in limits.items() if floor is not None}
    if confidence is not None and (not floors or rows.clusters is not None or rows.weights is not None):
        raise OptionError("floor_confidence needs a floor such as min_precision, and rows with no clusters or weights.")
    if threshold is None:
        return None if rows.has_many_classes and not (best or floors) else Best(best, floors, confidence)
    if best or floors:
        raise OptionError("threshold cannot be combined with best, min_precision, min_recall or min_specificity.")
    given = (
        {str(name): each for name, each in threshold.items()}
        if isinstance(threshold, Mapping)
        else dict.fromkeys(rows.scores, threshold)
    )
    if set(given) != set(rows.scores) or any(np.ndim(each) for each in given.values()):
        raise OptionError(f"threshold must be one number, or a dict with one for each of {list(rows.scores)}.")
    return Given(
        {name: as_threshold(each.item() if isinstance(each, np.integer) else each) for name, each in given.items()}
    )


def _slices(whole: Report, rows: Rows, settings: Settings, slices: Groups) -> Iterator[Report]:
    if isinstance(settings.rule, Best):
        chosen = {model.name: model.operating_point and model.operating_point.threshold for model in whole.models}
        settings = replace(settings, rule=Given(chosen, f"{whole.threshold_rule}, on all rows"))
    keys, codes = zip(*map(plain_keys, slices.columns.values()), strict=True), slices.codes
    order = np.argsort(codes.astype(np.uint16), kind="stable")  # NumPy sorts 16 bits by radix.
    for key, members in zip(keys, np.split(order, np.bincount(codes).cumsum()[:-1]), strict=True):
        if rows.weights is None or rows.weights[members].any():  # Rows of no weight are as if they were not there.
            yield replace(measure(rows.take(members), settings), key=key)


def _notes(report: Report, rows: Rows, rule: Given | Best | None) -> Iterator[str]:
    if rows.weights is not None:
        yield "Intervals and tests take the weights for sampling weights. For counts of repeats, they are too wide."
    if rows.clusters is not None:
        yield "Intervals and tests treat the rows of a group as one cluster."
    if rows.weights is not None or rows.clusters is not None:
        yield "The rates at a threshold have no intervals: Wilson's method needs independent rows of equal weight."
    if isinstance(rule, Best) and any(model.operating_point for model in report.models):
        yield "Thresholds were chosen on these same rows, so expect the rates at them to be worse on new data."
    for model in report.models:
        if not model.operating_point:
            yield f"{model.name}: no threshold meets the limits, so its confusion matrix is left out."
        if model.roc_auc < _LOOKS_REVERSED or model.intervals["roc_auc"].high < 0.5:
            fix = "drop" if model.lower_is_positive else "pass"
            question = f"Is the positive class the right one? If the scores are reversed, {fix} lower_is_positive=True."
            question = "Is its column the right one?" if report.overall else question
            yield f"{model.name}: AUC is clearly below 0.5. {question}"


def _slice_notes(report: Report) -> Iterator[str]:
    """A small slice needs no other warning."""
    small = f"Too small to trust, with fewer than {_tuning.FEW_UNITS} rows of a class."
    small += ' For intervals that hold, use method="score".' * (report.method != "score")
    notes = ((part, note) for part in report.slices for note in ([small] if part.is_small else part.notes))
    return gathered(((slice_name(report, part), note) for part, note in notes), "; ")
