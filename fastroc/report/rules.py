"""How a report's thresholds are chosen, and applied on the scale of the user's scores."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from .._types import RateName
from ..counts import ThresholdCounts
from ..points import OperatingPoint

# With one floor, the rate that it trades against.
_TRADED: dict[str, RateName] = {"precision": "recall", "recall": "precision", "specificity": "recall"}
_WORDS = {"f1": "F1", "youden": "Youden's J", "mcc": "MCC", "npv": "NPV"}


@dataclass(frozen=True)
class Given:
    """A threshold for each model. None is for one that has none."""

    thresholds: Mapping[str, Any]
    wording: str = "as given"

    def point(self, name: str, counts: ThresholdCounts, is_negated: bool) -> OperatingPoint | None:
        if (threshold := self.thresholds[name]) is None:
            return None
        return _on_users_scale(counts.at(-threshold if is_negated else threshold), is_negated)


@dataclass(frozen=True)
class Best:
    """The best threshold by a rate, under floors on other rates."""

    rate: RateName | None
    floors: Mapping[str, float]
    confidence: float | None

    @property
    def objective(self) -> RateName:
        return self.rate or (_TRADED[next(iter(self.floors))] if len(self.floors) == 1 else "f1")

    @property
    def wording(self) -> str:
        limits = " and ".join(f"{rate} >= {floor:g}" for rate, floor in self.floors.items())
        sure = f" at {self.confidence * 100:g}% confidence" if self.confidence else ""
        return f"best {_WORDS.get(self.objective, self.objective)}" + f" with {limits}{sure}" * bool(limits)

    def point(self, name: str, counts: ThresholdCounts, is_negated: bool) -> OperatingPoint | None:
        limits: dict[str, Any] = {f"min_{rate}": floor for rate, floor in self.floors.items()}
        point = counts.best(self.objective, confidence=self.confidence, **limits)
        return point and _on_users_scale(point, is_negated)


def _on_users_scale(point: OperatingPoint, is_negated: bool) -> OperatingPoint:
    return replace(point, threshold=0 - point.threshold) if is_negated else point  # Unlike -x, this gives no -0.0.
