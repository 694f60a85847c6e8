"""The drop-in for scikit-learn's table of precision, recall and F1 by class."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._inputs.arrays import as_column
from .._inputs.labels import is_text, positions_in
from .._inputs.values import check_choice, check_count
from .._problems.confusion import LabelPairs, as_sides, pair_up
from .._types import Array, Count
from .._warnings import warn
from .fscores import Average, ZeroDivision, check_zero_division, tally_of
from .matrices import outcomes_of, select

_COLUMNS = ("precision", "recall", "f1-score", "support")
_Line = tuple[Any, list[Count]]  # A name, and a figure for each column.


def _as_given(classes: Array, paired: LabelPairs, true: Array, predicted: Array) -> Array:
    """The classes in the dtype that scikit-learn prints them in, so as True, 1 or 1.0."""
    if is_text(true) or {true.dtype.kind, predicted.dtype.kind} <= set("iu"):
        return classes
    all_true = len(paired.true_classes()) == len(classes)
    return classes.astype(true.dtype if all_true else np.result_type(true, predicted))


def _names(classes: Array, target_names: Any, were_chosen: bool) -> list[Any]:
    if target_names is None:
        return [str(label) for label in classes]
    if len(names := list(target_names)) != len(classes):
        mismatch = f"target_names has {len(names)} names for {len(classes)} classes."
        if not were_chosen:
            raise ValueError(f"{mismatch} List the classes that they name in labels.")
        warn(f"{mismatch} The table stops where the shorter of the two does.", UserWarning)
    return names


def _weighted_support(paired: LabelPairs, classes: Array) -> Array:
    """A weighted support is printed to its last digit, so it is summed in scikit-learn's order."""
    assert paired.weights is not None
    codes, size = np.subtract(paired.true, paired.low, dtype=np.int64), len(paired.candidates)
    codes = codes.clip(0, size - 1)
    whole, hits = (np.bincount(codes, paired.weights * rows, size + 1) for rows in (1, paired.true == paired.predicted))
    return (hits + (whole - hits))[positions_in(paired.candidates, classes)]


def _text(by_class: list[_Line], means: list[_Line], width: int, digits: int) -> str:
    def row(name: Any, cells: Any) -> str:
        return f"{name!s:>{width}} " + "".join(f" {cell:>9}" for cell in cells) + "\n"

    def figures(name: Any, values: list[Count], blanks: int = 0) -> str:
        *scores, support = values
        return row(name, [""] * blanks + [f"{score:.{digits}f}" for score in scores[blanks:]] + [str(support)])

    classes = "".join(figures(*line) for line in by_class)
    averages = "".join(figures(name, values, 2 if name == "accuracy" else 0) for name, values in means)
    return "\n".join([row("", _COLUMNS), classes, averages])


def classification_report(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    target_names: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: ZeroDivision = "warn",
) -> str | dict[Any, Any]:
    """Tabulate each class's precision, recall, F1 and number of true rows, and their averages.

    Parameters
    ----------
    y_true, y_pred, labels, sample_weight, zero_division
        As in `precision_recall_fscore_support`.
    target_names : array-like of str, optional
        Names to show in place of the classes.
    digits : int
        The decimal places in the text.
    output_dict : bool
        Return a dict of each line's unrounded figures.

    Returns
    -------
    str or dict
        The micro average appears as "accuracy" where that is the same thing.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.classification_report(["cat", "dog", "dog"], ["cat", "cat", "dog"], output_dict=True)["cat"]
    {'precision': 0.5, 'recall': 1.0, 'f1-score': 0.6666666666666666, 'support': 1.0}
    """
    digits = check_count(digits, 0, "digits")
    check_choice(output_dict, (True, False), "output_dict")
    check_zero_division(zero_division)
    true, predicted, sample_weight = as_sides(y_true, y_pred, sample_weight)
    paired, chosen = pair_up(true, predicted, sample_weight), None if labels is None else as_column(labels, "labels")
    averages: dict[str, Average]
    if isinstance(paired, LabelPairs):
        present, outcomes = paired.outcomes()
        classes = _as_given(present, paired, true, predicted) if chosen is None else chosen
        outcomes, covers_all = select(present, outcomes, chosen), (positions_in(classes, present) >= 0).all()
        averages = {
            "accuracy" if covers_all else "micro avg": "micro",
            "macro avg": "macro",
            "weighted avg": "weighted",
        }
    else:
        classes, outcomes = np.arange(true.shape[1]) if chosen is None else chosen, outcomes_of(paired, chosen, False)
        averages = {"micro avg": "micro", "macro avg": "macro", "weighted avg": "weighted", "samples avg": "samples"}
    names, support = _names(classes, target_names, chosen is not None), outcomes.tp + outcomes.fn
    if isinstance(paired, LabelPairs) and paired.weights is not None and not output_dict:
        support = _weighted_support(paired, classes)

    def scores(average: Average) -> list[Any]:
        counts = outcomes_of(paired, chosen, True) if average == "samples" else outcomes
        return tally_of(counts, average, paired.weights).three_scores(1, zero_division)

    by_class = list(zip(names, map(list, zip(*scores(None), support, strict=True)), strict=False))
    means = [(name, [*scores(average), support.sum()]) for name, average in averages.items()]
    if not output_dict:
        return _text(by_class, means, max(digits, *(len(str(name)) for name in [*names, *averages])), digits)
    lines: dict[Any, Any] = {name: dict(zip(_COLUMNS, map(float, row), strict=True)) for name, row in by_class + means}
    return lines | ({"accuracy": lines["accuracy"]["precision"]} if "accuracy" in averages else {})
