"""ROC AUC and average precision, composed from exact sums over stretches of a table of counts.

A stretch is a whole table, one thread's chunk or one worker's score range. Its sum is a Python integer, so sums add up
to the same bits however the table was cut. The portable sums take NumPy arrays and torch tensors alike.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .. import _kernels
from .._inputs.arrays import library_of
from .._kernels.formulas import COARSE, FINE, fixed_point, precision_term, recall_term, unit_of
from .._kernels.switch import either
from .._types import Array
from .table import NOTHING, Table, Tables, Totals

_FINE_BITS = 26  # A coarse unit is 2**26 fine ones.


class Steps(NamedTuple):
    """The running counts at each row, and at the row above it."""

    tp: Array
    fp: Array
    tp_above: Array
    fp_above: Array

    @staticmethod
    def of_stretch(tp: Array, fp: Array, above: Totals) -> "Steps":
        xp = library_of(tp)
        tp, fp = (xp.concatenate([xp.zeros_like(each[:1]), each]) + n for each, n in zip((tp, fp), above, strict=True))
        return Steps(tp[1:], fp[1:], tp[:-1], fp[:-1])

    @staticmethod
    def of_tables(tables: Tables) -> "Steps":
        return Steps(tables.tp, tables.fp, tables.above(tables.tp), tables.above(tables.fp))

    def as_floats(self) -> "Steps":
        xp = library_of(self.tp)
        return Steps(*(xp.asarray(column, dtype=xp.float64) for column in self))


class Area(ABC):
    """An area under a curve. It is nan where a class that it needs is absent."""

    def is_defined(self, positives: Any, negatives: Any) -> Any:
        return (positives > 0) & (negatives > 0)

    @abstractmethod
    def compiled_sum(self, tp: Array, fp: Array, above: Totals, totals: Totals) -> int: ...

    @abstractmethod
    def portable_sum(self, tp: Array, fp: Array, above: Totals, totals: Totals) -> int: ...

    @abstractmethod
    def finish(self, total: int, totals: Totals) -> float:
        """The area, from the sum of all stretches."""

    @abstractmethod
    def _of_tables(self, tables: Tables, positives: Array, negatives: Array) -> Array: ...

    def sum(self, tp: Array, fp: Array, above: Totals, totals: Totals) -> int:
        """The sum of a stretch that counts from zero, below rows that hold `above`, in a table that holds `totals`."""
        return either(self.compiled_sum, self.portable_sum, len(tp), tp, fp, above, totals) if len(tp) else 0

    def of_table(self, table: Table) -> float:
        totals = table.totals
        if not self.is_defined(*totals):
            return math.nan
        return self.finish(self.sum(table.tp, table.fp, NOTHING, totals), totals)

    def of_tables(self, tables: Tables) -> Array:
        totals = tables.positives, tables.negatives
        with np.errstate(all="ignore"):
            return np.where(self.is_defined(*totals), self._of_tables(tables, *totals), np.nan)


@dataclass(frozen=True)
class PairArea(Area):
    """ROC AUC as the share of pairs that the positive wins. The sum counts a win twice and a tie once."""

    def compiled_sum(self, tp: Array, fp: Array, above: Totals, totals: Totals) -> int:
        high, low = _kernels.areas.win_sum(tp, fp, int(above.positives))
        return (high << 64) + low

    def portable_sum(self, tp: Array, fp: Array, above: Totals, totals: Totals) -> int:
        if totals.positives * totals.negatives >= 2**62:
            tp, fp = tp.astype(object), fp.astype(object)
        return int(self._terms(Steps.of_stretch(tp, fp, above)).sum())

    def finish(self, total: int, totals: Totals) -> float:
        return total / (2 * totals.positives * totals.negatives)  # Python's integers divide with one rounding.

    @staticmethod
    def _terms(steps: Steps) -> Array:
        return (steps.fp - steps.fp_above) * (steps.tp + steps.tp_above)

    def _of_tables(self, tables: Tables, positives: Array, negatives: Array) -> Array:
        def compiled() -> Array:
            sums = np.empty(len(tables.ends), np.int64)
            _kernels.areas.win_sums(tables.tp, tables.fp, tables.starts, tables.ends, sums)
            return sums

        wins = either(compiled, lambda: tables.reduce(np.add, self._terms(Steps.of_tables(tables))), len(tables.tp))
        twice_pairs = 2.0 * positives * negatives
        areas = wins / twice_pairs
        for number in np.flatnonzero(twice_pairs >= 2**53):  # Past what floats hold exactly.
            areas[number] = self.of_table(tables.table(int(number)))
        return areas


class _FixedPointArea(Area):
    """A sum of terms in [0, 1], counted in units of 2**-78."""

    @abstractmethod
    def _terms(self, steps: Steps, positives: Any, negatives: Any) -> Array: ...

    @abstractmethod
    def _area(self, total: Any, positives: Any, negatives: Any) -> Any: ...

    @abstractmethod
    def _compiled_sums(self, tables: Tables, sums: Array) -> None: ...

    def _units(self, steps: Steps, positives: Any, negatives: Any) -> tuple[Array, Array]:
        """Each term as a number of coarse units and a number of fine ones."""
        xp = library_of(steps.tp)
        coarse, fine = fixed_point(self._terms(steps.as_floats(), positives, negatives))
        return xp.asarray((coarse - COARSE) * 2.0**52, dtype=xp.int64), xp.asarray(
            (fine - FINE) * 2.0**78, dtype=xp.int64
        )

    def portable_sum(self, tp: Array, fp: Array, above: Totals, totals: Totals) -> int:
        with np.errstate(all="ignore"):
            coarse, fine = self._units(Steps.of_stretch(tp, fp, above), *map(float, totals))
        return in_fine_units(int(coarse.sum()), int(fine.sum()))

    def finish(self, total: int, totals: Totals) -> float:
        return float(self._area(total * 2.0**-78, *totals))

    def _of_tables(self, tables: Tables, positives: Array, negatives: Array) -> Array:
        def compiled() -> Array:
            sums = np.zeros((2, len(positives)), np.int64)
            self._compiled_sums(tables, sums)
            return sums

        def portable() -> Array:
            units = self._units(Steps.of_tables(tables), tables.by_row(positives), tables.by_row(negatives))
            return np.array([tables.reduce(np.add, each) for each in units])

        coarse, fine = either(compiled, portable, len(tables.tp))
        return self._area(coarse * 2.0**-52 + fine * 2.0**-78, positives, negatives)


def in_fine_units(coarse: int, fine: int) -> int:
    return (coarse << _FINE_BITS) + fine


def _share(total: Any, whole: Any) -> Any:
    """A sum of terms that were scaled by `unit_of(whole)`, as a fraction of `whole`."""
    share = total / (whole * unit_of(whole))
    return min(share, 1.0) if type(share) is float else np.minimum(share, 1.0)


@dataclass(frozen=True)
class RecallArea(_FixedPointArea):
    """ROC AUC as the mean recall over the first `max_fpr` of the negatives, on McClish's scale: chance is 0.5."""

    max_fpr: float

    def _limit(self, negatives: Any) -> Any:
        limit = self.max_fpr * negatives
        return limit + 5e-324 * (limit == 0)

    def compiled_sum(self, tp: Array, fp: Array, above: Totals, totals: Totals) -> int:
        limit, (tp_above, fp_above) = self._limit(totals.negatives), map(float, above)
        return in_fine_units(
            *_kernels.areas.recall_sum(tp, fp, tp_above, fp_above, float(totals.positives), limit, unit_of(limit))
        )

    def _compiled_sums(self, tables: Tables, sums: Array) -> None:
        limits = self._limit(tables.negatives)
        _kernels.areas.recall_sums(tables.tp, tables.fp, tables.starts, tables.ends, limits, unit_of(limits), sums)

    def _terms(self, steps: Steps, positives: Any, negatives: Any) -> Array:
        limit = self._limit(negatives)
        width = steps.fp.clip(max=limit) - steps.fp_above.clip(max=limit)
        rise = (steps.tp - steps.tp_above) * library_of(width).nan_to_num(width / (steps.fp - steps.fp_above))
        return recall_term(width, rise, steps.tp_above, positives, unit_of(limit))

    def _area(self, total: Any, positives: Any, negatives: Any) -> Any:
        recall = _share(total, self._limit(negatives))
        return recall if self.max_fpr == 1 else 0.5 + (recall - self.max_fpr / 2) / (2 - self.max_fpr)


@dataclass(frozen=True)
class PrecisionArea(_FixedPointArea):
    """Average precision."""

    def is_defined(self, positives: Any, negatives: Any) -> Any:
        return positives > 0

    def compiled_sum(self, tp: Array, fp: Array, above: Totals, totals: Totals) -> int:
        tp_above, fp_above = map(float, above)
        return in_fine_units(*_kernels.areas.precision_sum(tp, fp, tp_above, fp_above, unit_of(totals.positives)))

    def _compiled_sums(self, tables: Tables, sums: Array) -> None:
        units = unit_of(tables.positives)
        _kernels.areas.precision_sums(tables.tp, tables.fp, tables.starts, tables.ends, units, sums)

    def _terms(self, steps: Steps, positives: Any, negatives: Any) -> Array:
        return precision_term(steps.tp - steps.tp_above, steps.tp, steps.fp, unit_of(positives))

    def _area(self, total: Any, positives: Any, negatives: Any) -> Any:
        return _share(total, positives)


PAIR_AREA, PRECISION_AREA = PairArea(), PrecisionArea()


def roc_area(max_fpr: float, *, whole: bool) -> Area:
    """Whole counts give the full area exactly, as a ratio of integers. Weights and partial areas need fixed point."""
    return PAIR_AREA if whole and max_fpr == 1 else RecallArea(max_fpr)
