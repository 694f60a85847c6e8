"""The rules by which a report gets each model's threshold.

A rule has a `description` for the reader, and a method that finds a model's operating point in its
counts. Thresholds are always on the scale of the user's scores, even if the counts are of negated
scores.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._inputs.thresholds import as_thresholds
from .._inputs.values import OptionError, check_choice, check_range
from .._types import RateName
from ..counts import ThresholdCounts
from ..points import OperatingPoint
from ..rates import RATE_NAMES
from .columns import ScoredRows
from .formatting import format_count, metric_title

# For a floor on one rate, the rate to maximize: the one that raising the floor makes worse.
_OBJECTIVE_UNDER_FLOOR: dict[str, RateName] = {
    "precision": "recall",
    "recall": "precision",
    "specificity": "recall",
}


@dataclass(frozen=True)
class GivenThresholds:
    """A fixed threshold for each model by name, or None for a model that has no threshold."""

    thresholds: Mapping[str, Any]
    description: str = "as given"

    def operating_point(
        self, model_name: str, counts: ThresholdCounts, is_negated: bool
    ) -> OperatingPoint | None:
        """Return the point at the model's threshold, or None if it has none."""
        threshold = self.thresholds[model_name]
        if threshold is None:
            return None
        if is_negated:
            return _with_negated_threshold(counts.at(-threshold))
        return counts.at(threshold)


@dataclass(frozen=True)
class BestThreshold:
    """The threshold with the best `objective` among those that meet the floors and the budget."""

    objective: RateName
    floors: Mapping[str, float]
    floor_confidence: float | None
    max_flagged: float | None

    @property
    def description(self) -> str:
        """The rule in words, as in "best recall with precision >= 0.7"."""
        description = f"best {metric_title(self.objective)}"
        if self.floors:
            conditions = [f"{rate} >= {floor:g}" for rate, floor in self.floors.items()]
            description += " with " + " and ".join(conditions)
        if self.floor_confidence is not None:
            description += f" at {self.floor_confidence * 100:g}% confidence"
        if self.max_flagged is not None:
            description += f", flagging at most {format_count(self.max_flagged)}"
        return description

    def operating_point(
        self, model_name: str, counts: ThresholdCounts, is_negated: bool
    ) -> OperatingPoint | None:
        """Return the best point in the counts, or None if no threshold meets the limits."""
        floors: dict[str, Any] = {f"min_{rate}": floor for rate, floor in self.floors.items()}
        point = counts.best(
            self.objective, max_flagged=self.max_flagged, confidence=self.floor_confidence, **floors
        )
        if point is not None and is_negated:
            return _with_negated_threshold(point)
        return point


ThresholdRule = GivenThresholds | BestThreshold


def _with_negated_threshold(point: OperatingPoint) -> OperatingPoint:
    # Subtracting from zero never gives -0.0, as a minus sign would.
    return point._at(0 - point.threshold)


def choose_rule(
    rows: ScoredRows,
    *,
    threshold: Any,
    best: RateName | None,
    floors: Mapping[str, float | None],
    floor_confidence: float | None,
    max_flagged: float | None,
) -> ThresholdRule | None:
    """Validate the arguments of `evaluate` that concern thresholds, and return their rule.

    `floors` has the lowest allowed value of each rate, or None where the user set none. The
    result is None for many classes with no such argument: each row's top score then decides.
    """
    check_choice(best, (None, *RATE_NAMES), "best")
    given_floors = {}
    for rate, floor in floors.items():
        if floor is not None:
            given_floors[rate] = check_range(floor, "[0, 1]", f"min_{rate}")
    if floor_confidence is not None and not (given_floors and rows.is_simple_sample):
        raise OptionError(
            "floor_confidence needs a floor such as min_precision, and rows with no clusters or "
            "weights."
        )

    if max_flagged is not None:
        max_flagged = check_range(max_flagged, "[0, inf]", "max_flagged")

    asks_for_search = best is not None or bool(given_floors) or max_flagged is not None
    if threshold is not None:
        if asks_for_search:
            raise OptionError(
                "threshold cannot be combined with best, min_precision, min_recall, "
                "min_specificity or max_flagged."
            )
        return GivenThresholds(_checked_thresholds(threshold, list(rows.scores)))
    if rows.has_many_classes and not asks_for_search:
        return None
    objective = best or _default_objective(given_floors, max_flagged)
    return BestThreshold(objective, given_floors, floor_confidence, max_flagged)


def _default_objective(floors: Mapping[str, float], max_flagged: float | None) -> RateName:
    """Return the rate to maximize if the user names none."""
    if len(floors) == 1:
        (rate,) = floors
        return _OBJECTIVE_UNDER_FLOOR[rate]
    if not floors and max_flagged is not None:
        return "recall"
    return "f1"


def _checked_thresholds(threshold: Any, model_names: list[str]) -> dict[str, Any]:
    """Return a threshold for each model, from one number or from one for each."""
    if isinstance(threshold, Mapping):
        threshold = {str(name): value for name, value in threshold.items()}
    checked = as_thresholds(threshold, model_names, "models")

    thresholds = {}
    for name, value in zip(model_names, checked, strict=True):
        # A NumPy integer could overflow when it is negated, and Python's cannot.
        thresholds[name] = value.item() if isinstance(value, np.integer) else value
    return thresholds
