"""The models that a plot was asked to draw, each with its name and operating point."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

from ..counts import ThresholdCounts
from ..points import OperatingPoint, _QuietPoint

_Option = TypeVar("_Option")

# The types of the `counts` and `point` arguments.
Models = ThresholdCounts | Mapping[Any, ThresholdCounts]
Points = OperatingPoint | float | Mapping[Any, OperatingPoint | float | None] | None


class Model(NamedTuple):
    """One curve to draw. `key` is its key in the caller's dict, or "" if it came alone."""

    key: Any
    counts: ThresholdCounts
    point: OperatingPoint | None

    @property
    def name(self) -> str:
        """The key as text. That of a group can have several parts."""
        if isinstance(self.key, tuple):
            return ", ".join(map(str, self.key))
        return str(self.key)

    @property
    def rounded_prevalence(self) -> float:
        """The same number for all models of the same rows, however their weights were summed."""
        return round(self.counts.prevalence, 12)

    def caption(self, summary: str) -> str:
        """Return the legend's entry, given a summary such as "AUC = 0.750"."""
        if not self.counts.is_exact:
            summary += ", coarsened"
        if not self.name:
            return summary
        return f"{self.name} ({summary})"


def option_for(option: _Option | Mapping[Any, _Option], key: Any) -> _Option | None:
    """Return a model's value of an option, which is one value for all models or a dict by key."""
    if isinstance(option, Mapping):
        return option.get(key)
    return option


def as_models(counts: Models, point: Points = None, **other_options: object) -> list[Model]:
    """Validate the `counts` and `point` of a plot, and return the models to draw.

    `other_options` are the plot's further arguments that may be dicts. Their keys are checked too.
    """
    if isinstance(counts, ThresholdCounts):
        counts = {"": counts}
    if not _is_dict_of_counts(counts):
        raise TypeError(
            "counts must come from threshold_counts or class_counts, or be a dict of "
            "ThresholdCounts."
        )

    for name, option in {"point": point, **other_options}.items():
        if not isinstance(option, Mapping):
            continue
        for key in option:
            if key not in counts:
                raise ValueError(f"{name} has an entry for {key!r}, but no model has that name.")

    models = []
    for key, model_counts in counts.items():
        model_point = _as_point(option_for(point, key), model_counts)
        models.append(Model(key, model_counts, model_point))
    return models


def _is_dict_of_counts(counts: object) -> bool:
    if not isinstance(counts, Mapping):
        return False
    return all(isinstance(value, ThresholdCounts) for value in counts.values())


def _as_point(
    point: OperatingPoint | float | None, counts: ThresholdCounts
) -> OperatingPoint | None:
    """Return the point to mark, given it or its threshold. Its undefined rates do not warn."""
    if point is None:
        return None
    if not isinstance(point, OperatingPoint):
        point = counts.at(point)
    return _QuietPoint.of(point)
