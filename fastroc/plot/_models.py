"""The models that a plot was asked to draw, each with its name and operating point."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

from ..counts import ThresholdCounts
from ..points import OperatingPoint, _QuietPoint

_Option = TypeVar("_Option")
Models = ThresholdCounts | Mapping[Any, ThresholdCounts]
Points = OperatingPoint | float | Mapping[Any, OperatingPoint | float | None] | None


class Model(NamedTuple):
    key: Any
    counts: ThresholdCounts
    point: OperatingPoint | None

    @property
    def name(self) -> str:
        return ", ".join(map(str, self.key)) if isinstance(self.key, tuple) else str(self.key)

    def caption(self, figure: str) -> str:
        figure += "" if self.counts.is_exact else ", coarsened"
        return f"{self.name} ({figure})" if self.name else figure


def own(option: _Option | Mapping[Any, _Option], key: Any) -> _Option | None:
    return option.get(key) if isinstance(option, Mapping) else option


def as_models(counts: Models, point: Points = None, **others: object) -> list[Model]:
    """Each model to draw. `point` and the other options are one value for all, or a dict by the models' names."""
    named = {"": counts} if isinstance(counts, ThresholdCounts) else counts
    if not isinstance(named, Mapping) or not all(isinstance(each, ThresholdCounts) for each in named.values()):
        raise TypeError("counts must come from threshold_counts or class_counts, or be a dict of ThresholdCounts.")
    for name, option in {"point": point, **others}.items():
        if isinstance(option, Mapping) and (unknown := [key for key in option if key not in named]):
            raise ValueError(f"{name} has an entry for {unknown[0]!r}, but no model has that name.")
    models = []
    for key, each in named.items():
        marked = own(point, key)
        marked = marked if marked is None or isinstance(marked, OperatingPoint) else each.at(marked)
        models.append(Model(key, each, marked and _QuietPoint.of(marked)))
    return models
