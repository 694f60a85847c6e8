"""Turn counts into precision, recall and the like, following `average` and `zero_division`."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Any, Literal, NamedTuple

import numpy as np

from .. import rates
from .._inputs.values import check_choice
from .._types import Array
from .._warnings import warn
from .confusion import Outcomes

Average = Literal["binary", "macro", "micro", "weighted", "samples"] | None
ZeroDivision = Literal["warn"] | float

# What is true of a label whose score is 0/0, for the warning.
_UNDEFINED_WHERE = {
    "precision": "is never predicted",
    "recall": "never occurs",
    "f-score": "neither occurs nor is predicted",
    "jaccard": "neither occurs nor is predicted",
}


def is_nan(value: object) -> bool:
    """Return whether an option, which may be of any type, is nan."""
    return isinstance(value, float | np.floating) and math.isnan(value)


def check_zero_division(zero_division: ZeroDivision) -> None:
    # nan equals nothing, so `check_choice` cannot find it. It is listed there for the message.
    if not is_nan(zero_division):
        check_choice(zero_division, ("warn", 0, 1, math.nan), "zero_division")


class ScoreCounts(NamedTuple):
    """The counts behind a score, and how to combine the scores if there are several.

    Attributes
    ----------
    tp, fp, fn : number or ndarray
        Python numbers for a single score. Otherwise arrays, with an entry for each class or row.
    weights : ndarray or None
        The weight of each entry in the mean.
    is_averaged : bool
        Whether to return the mean of the entries' scores, or an array of them.
    """

    tp: Any
    fp: Any
    fn: Any
    weights: Array | None = None
    is_averaged: bool = False

    def score(
        self, name: str, ratio: rates.Ratio, zero_division: ZeroDivision, warns: bool = True
    ) -> Any:
        """Divide a ratio of these counts, and average the quotients if that was asked for.

        `zero_division` replaces 0/0. `name` is that of the score, for the warning.
        """
        numerator, denominator = ratio
        is_single = not isinstance(denominator, np.ndarray)
        if is_single and denominator:
            return numerator / denominator

        if zero_division == "warn":
            replacement = 0.0
            if warns and not np.all(denominator):
                warn(
                    f"{name.capitalize()} is undefined where a label {_UNDEFINED_WHERE[name]}, "
                    "and counts as 0. Set zero_division to choose."
                )
        else:
            replacement = float(zero_division)

        if is_single:
            return replacement
        scores = rates.divide(ratio, replacement)
        if self.is_averaged:
            return _mean_without_nan(scores, self.weights)
        return scores

    def precision_recall_fscore(
        self,
        beta: float,
        zero_division: ZeroDivision,
        warn_for: Collection[str] = ("precision", "recall", "f-score"),
    ) -> list[Any]:
        """Return precision, recall and the F-score. Only those named in `warn_for` warn of 0/0."""
        ratios = {
            "precision": rates.precision(self.tp, self.fp),
            "recall": rates.recall(self.tp, self.fn),
            "f-score": rates.fbeta(self.tp, self.fp, self.fn, beta),
        }
        return [
            self.score(name, ratio, zero_division, warns=name in warn_for)
            for name, ratio in ratios.items()
        ]


def counts_for_average(
    outcomes: Outcomes, average: Average, sample_weight: Array | None
) -> ScoreCounts:
    """Prepare the outcomes of each class for any `average` but "binary".

    For "samples", they are the outcomes of each row, and `sample_weight` weights their mean.
    """
    tp, fp, fn, _ = outcomes
    if average is None:
        return ScoreCounts(tp, fp, fn)
    if average == "micro":
        return ScoreCounts(tp.sum().item(), fp.sum().item(), fn.sum().item())

    weights = None
    if average == "weighted":
        weights = tp + fn
    elif average == "samples":
        weights = sample_weight
    return ScoreCounts(tp, fp, fn, weights, is_averaged=True)


def _mean_without_nan(scores: Array, weights: Array | None) -> float:
    """Average the scores that are not nan. If all their weights are 0, they count equally."""
    is_defined = ~np.isnan(scores)
    if not is_defined.any():
        return math.nan
    if weights is None or not weights[is_defined].any():
        return float(scores[is_defined].mean())
    return float(np.average(scores[is_defined], weights=weights[is_defined]))
