"""Counts of scores that may be logits, which refuse a threshold that may be a probability."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ..._inputs.values import OptionError
from ..._types import Label
from ...counts import ThresholdCounts
from ...multiclass import ClassCounts
from ...points import OperatingPoint

Counts = ThresholdCounts | ClassCounts


def are_logits(counts: Counts) -> bool:
    """Return whether any score lies outside 0 to 1."""
    tables = counts._tables if isinstance(counts, ClassCounts) else counts._table.as_tables()
    return not tables.have_probabilities().all()


def guarded(counts: Counts) -> Counts:
    """Return the same counts, but with that refusal. It reads nothing until `at` is called."""
    if isinstance(counts, ThresholdCounts):
        return _guarded_part(counts, counts)
    result = object.__new__(_GuardedClassCounts)
    vars(result).update(vars(counts))
    return result


def _guarded_part(counts: ThresholdCounts, whole: Counts) -> ThresholdCounts:
    result = object.__new__(_GuardedCounts)
    vars(result).update(vars(counts), _whole=whole)
    return result


class _GuardedCounts(ThresholdCounts):
    # All the labels' counts. One of them may be enough to show that the scores are logits.
    _whole: Counts

    def at(self, threshold: ArrayLike) -> OperatingPoint:
        point = super().at(threshold)
        values = np.asarray(point.threshold)
        may_be_probabilities = (values > 0) & (values < 1)
        if not may_be_probabilities.any() or not are_logits(self._whole):
            return point

        # A threshold that came from the counts themselves, as that of `best` does, is a logit.
        is_from_numpy = isinstance(threshold, np.ndarray | np.generic)
        if is_from_numpy and np.isin(values[may_be_probabilities], self.thresholds).all():
            return point
        first = values[may_be_probabilities][0]
        raise OptionError(
            f"preds has scores outside [0, 1], so the threshold {first:g} "
            "could be a probability or a raw score. Give CountsMetric from_logits=True if preds "
            "holds logits and the threshold is a probability, or from_logits=False to compare the "
            "scores as they are."
        )


class _GuardedClassCounts(ClassCounts):
    def __getitem__(self, label: Label) -> ThresholdCounts:
        return _guarded_part(super().__getitem__(label), self)
