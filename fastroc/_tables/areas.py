"""ROC AUC and average precision, from exact sums over stretches of a table.

A *stretch* is a run of a table's rows that counts from zero: a whole table, one thread's chunk or
one worker's range of scores. Its sum is a Python integer, so the sums of stretches add up to the
same bits however the table was cut.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from .._constants import LOW_BITS, PAIRS, PRECISION, RECALL
from .._formulas import COARSE, FINE, fixed_point, precision_term, recall_term, unit_of
from .._inputs.arrays import library_of
from .._native import kernels
from .._types import Array
from .table import ZERO_TOTALS, Table, Tables, Totals

# A sum in fixed point has two parts, which count coarse units and fine units.
_COARSE_UNIT = 2.0**-52
_FINE_UNIT = 2.0**-78
_FINE_BITS = 26


def in_fine_units(coarse: int, fine: int) -> int:
    """Join the two parts of a sum in fixed point."""
    return (coarse << _FINE_BITS) + fine


def from_fixed_point(sums: Array) -> Array:
    """Return sums in fixed point as floats. Each is a column with its two parts."""
    return sums[0] * _COARSE_UNIT + sums[1] * _FINE_UNIT


class Area(ABC):
    """An area under a curve. It is nan where a class that it needs is absent."""

    kind: ClassVar[int]  # What the kernels know it by.

    def is_defined(self, positives: Any, negatives: Any) -> Any:
        return (positives > 0) & (negatives > 0)

    def of_table(self, table: Table) -> float:
        totals = table.totals
        if not self.is_defined(totals.positives, totals.negatives):
            return math.nan
        return self.finish(self.sum(table.tp, table.fp, ZERO_TOTALS, totals), totals)

    def of_tables(self, tables: Tables) -> Array:
        positives = tables.positives
        negatives = tables.negatives
        limits = np.asarray(self._limit(negatives), np.float64)
        sums = np.empty((2, len(positives)), np.int64)
        kernels.areas.sum_area_of_each(
            self.kind, tables.tp, tables.fp, tables.offsets, limits, sums
        )
        with np.errstate(all="ignore"):
            areas = self._finish_each(sums, positives, negatives)
        return np.where(self.is_defined(positives, negatives), areas, np.nan)

    @abstractmethod
    def sum(self, tp: Array, fp: Array, above: Totals, totals: Totals) -> int:
        """Return the sum of a stretch. `above` is the rows above it, and `totals` is all rows."""

    @abstractmethod
    def sum_on_device(self, tp: Array, fp: Array, totals: Totals) -> int:
        """Return the same sum for a whole table, in operations that NumPy and torch share."""

    @abstractmethod
    def finish(self, total: int, totals: Totals) -> float:
        """Return the area, from the sum of all stretches."""

    @abstractmethod
    def _finish_each(self, sums: Array, positives: Array, negatives: Array) -> Array:
        """Return the areas of many tables. Each one's sum is a column with its two parts."""

    def _limit(self, negatives: Any) -> Any:
        """Return the number of negatives at which the area ends."""
        return negatives


def _shifted_down(column: Array) -> Array:
    """Return, for each row of a table's column, the value in the row above, or 0 in the first."""
    library = library_of(column)
    return library.concatenate([library.zeros_like(column[:1]), column[:-1]])


@dataclass(frozen=True)
class PairArea(Area):
    """ROC AUC as the share of pairs that the positive wins. The sum counts a win 2 and a tie 1."""

    kind = PAIRS

    def sum(self, tp: Array, fp: Array, above: Totals, totals: Totals) -> int:
        if len(tp) == 0:
            return 0
        high, low = kernels.areas.sum_area(PAIRS, tp, fp, 0.0, 0.0, 0.0, 0.0)
        # Each negative of the stretch also loses to all the positives above it.
        return (high << LOW_BITS) + low + 2 * int(above.positives) * fp.item(-1)

    def sum_on_device(self, tp: Array, fp: Array, totals: Totals) -> int:
        return int(((fp - _shifted_down(fp)) * (tp + _shifted_down(tp))).sum())

    def finish(self, total: int, totals: Totals) -> float:
        # Python's integers divide with one rounding, however large they are.
        return total / (2 * totals.positives * totals.negatives)

    def _finish_each(self, sums: Array, positives: Array, negatives: Array) -> Array:
        twice_pairs = 2.0 * positives * negatives
        areas = sums[1] / twice_pairs
        # Floats hold integers exactly only below 2**53.
        for table in np.flatnonzero(twice_pairs >= 2**53):
            high, low = sums[:, table].tolist()
            totals = Totals(positives.item(table), negatives.item(table))
            areas[table] = self.finish((high << LOW_BITS) + low, totals)
        return areas


class _FixedPointArea(Area):
    """A sum of a term from 0 to 1 for each row, which is counted in fine units."""

    @abstractmethod
    def _terms(self, tp: Array, fp: Array, positives: float, negatives: float) -> Array:
        """Return the term of each row of a whole table, whose columns are float64."""

    @abstractmethod
    def _area(self, total: Any, positives: Any, negatives: Any) -> Any:
        """Return the area from the sum of the terms, for one table or for many."""

    def sum(self, tp: Array, fp: Array, above: Totals, totals: Totals) -> int:
        if len(tp) == 0:
            return 0
        limit = self._limit(totals.negatives)
        coarse, fine = kernels.areas.sum_area(
            self.kind, tp, fp, above.positives, above.negatives, totals.positives, limit
        )
        return in_fine_units(coarse, fine)

    def sum_on_device(self, tp: Array, fp: Array, totals: Totals) -> int:
        library = library_of(tp)
        tp = library.asarray(tp, dtype=library.float64)
        fp = library.asarray(fp, dtype=library.float64)
        with np.errstate(all="ignore"):
            terms = self._terms(tp, fp, float(totals.positives), float(totals.negatives))
        coarse, fine = fixed_point(terms)
        coarse_units = library.asarray((coarse - COARSE) / _COARSE_UNIT, dtype=library.int64)
        fine_units = library.asarray((fine - FINE) / _FINE_UNIT, dtype=library.int64)
        return in_fine_units(int(coarse_units.sum()), int(fine_units.sum()))

    def finish(self, total: int, totals: Totals) -> float:
        return float(self._area(total * _FINE_UNIT, totals.positives, totals.negatives))

    def _finish_each(self, sums: Array, positives: Array, negatives: Array) -> Array:
        return self._area(from_fixed_point(sums), positives, negatives)


def _share(total: Any, whole: Any) -> Any:
    """Return a sum of terms that were scaled by `unit_of(whole)`, as a fraction of `whole`."""
    share = total / (whole * unit_of(whole))
    if type(share) is float:
        return min(share, 1.0)
    return np.minimum(share, 1.0)


def mcclish(mean_recall: Any, max_fpr: float) -> Any:
    """Put the mean recall up to a false positive rate on McClish's scale, where chance is 0.5."""
    if max_fpr == 1:
        return mean_recall
    return 0.5 + (mean_recall - max_fpr / 2) / (2 - max_fpr)


@dataclass(frozen=True)
class RecallArea(_FixedPointArea):
    """ROC AUC as the mean recall over the first `max_fpr` of the negatives.

    A partial area is put on McClish's scale, where chance is 0.5.
    """

    kind = RECALL
    max_fpr: float

    def _limit(self, negatives: Any) -> Any:
        # A limit that underflows to 0 becomes the least float above it.
        limit = self.max_fpr * negatives
        return limit + 5e-324 * (limit == 0)

    def _terms(self, tp: Array, fp: Array, positives: float, negatives: float) -> Array:
        limit = self._limit(negatives)
        tp_above = _shifted_down(tp)
        fp_above = _shifted_down(fp)
        width = fp.clip(max=limit) - fp_above.clip(max=limit)
        share_within_limit = library_of(width).nan_to_num(width / (fp - fp_above))
        rise = (tp - tp_above) * share_within_limit

        # CUDA would divide by a plain number through its reciprocal, which rounds twice.
        divisor = library_of(tp).full_like(tp[:1], positives)
        return recall_term(width, rise, tp_above, divisor, unit_of(limit))

    def _area(self, total: Any, positives: Any, negatives: Any) -> Any:
        return mcclish(_share(total, self._limit(negatives)), self.max_fpr)


@dataclass(frozen=True)
class PrecisionArea(_FixedPointArea):
    """Average precision."""

    kind = PRECISION

    def is_defined(self, positives: Any, negatives: Any) -> Any:
        return positives > 0

    def _terms(self, tp: Array, fp: Array, positives: float, negatives: float) -> Array:
        return precision_term(tp - _shifted_down(tp), tp, fp, unit_of(positives))

    def _area(self, total: Any, positives: Any, negatives: Any) -> Any:
        return _share(total, positives)


PAIR_AREA = PairArea()
PRECISION_AREA = PrecisionArea()


def roc_area(max_fpr: float, *, is_unweighted: bool) -> Area:
    """Return the way to compute a ROC AUC.

    Counts of rows give the full area exactly, as a ratio of integers. Weights and partial areas
    need fixed point.
    """
    if is_unweighted and max_fpr == 1:
        return PAIR_AREA
    return RecallArea(max_fpr)
