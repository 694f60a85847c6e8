"""`OperatingPoint`, and the two ways to one: at a given threshold, or the best by an objective."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from . import rates
from ._inputs.values import as_threshold, check_choice, check_range
from ._tables.table import Table
from ._threads import blocks
from ._types import Array
from ._warnings import lacks_class

BLOCK_ROWS = 1 << 13


@dataclass(frozen=True, eq=False, repr=False)
class OperatingPoint(rates.Rates):
    """The result of flagging rows with `score >= threshold`: scalars for one threshold, arrays for several.

    Attributes
    ----------
    threshold : float or ndarray
        Infinity flags nobody.
    tp, fp, fn, tn : int, float or ndarray
        The confusion matrix.
    precision, recall, fpr, specificity, f1, accuracy, mcc, youden, lift : float or ndarray
        The rates. One that is undefined is nan, with a warning.

    Examples
    --------
    >>> import fastroc
    >>> point = fastroc.threshold_counts([1, 0, 1], [0.9, 0.6, 0.3]).at(0.5)
    >>> print(point.tp, point.fp, point.precision)
    1 1 0.5
    """

    threshold: Any
    tp: Any
    fp: Any
    positives: Any
    negatives: Any

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, OperatingPoint):
            return NotImplemented
        return all(same_values(getattr(self, field.name), getattr(other, field.name)) for field in fields(self))

    def __hash__(self) -> int:
        return hash((np.shape(self.tp), *(np.ravel(count)[:1].sum().item() for count in (self.tp, self.fp))))

    def __repr__(self) -> str:
        if np.ndim(self.tp):
            return f"<OperatingPoint: {np.size(self.tp):,} thresholds>"
        shown = ", ".join(f"{name}={getattr(self, name)!s}" for name in ("threshold", "tp", "fp", "fn", "tn"))
        return f"OperatingPoint({shown})"


def same_values(a: Any, b: Any) -> bool:
    """Whether shapes and values are equal. NumPy alone would round a large integer to compare it with a float."""
    a, b = np.asarray(a), np.asarray(b)
    return np.array_equal(a, b) and (a.dtype.kind == b.dtype.kind or a.tolist() == b.tolist())


class _Candidates(OperatingPoint):
    """Flagging nobody is always a candidate, so its undefined precision is no cause for a warning."""

    def _divide(self, ratio: rates.Ratio, name: str, cause: str) -> Any:
        return rates.divide(ratio)


def _flagging(table: Table, rows: Array, threshold: Any) -> OperatingPoint:
    """The point that flags the scores in the table's first `rows` rows."""
    counts = (np.where(rows > 0, column[rows - 1], 0) if len(column) else rows for column in (table.tp, table.fp))
    tp, fp = (count if count.ndim else count.item() for count in counts)
    return OperatingPoint(threshold, tp, fp, table.positives, table.negatives)


def at(table: Table, threshold: Any) -> OperatingPoint:
    threshold, size = as_threshold(threshold), len(table.tp)
    # A bisection with NumPy's own `>=`. searchsorted promotes types differently, and would disagree in float32.
    rows = np.zeros(np.shape(threshold), np.int64)
    for bit in reversed(range(size.bit_length())):
        trial = np.minimum(rows + (1 << bit), size)
        with np.errstate(over="ignore"):
            rows = np.where(table.thresholds[trial - 1] >= threshold, trial, rows)
    return _flagging(table, rows, threshold)


def best(
    table: Table, objective: str | Callable[[OperatingPoint], Any], limits: dict[str, float | None]
) -> OperatingPoint | None:
    bounds = {name: check_range(limit, "[0, 1]", name) for name, limit in limits.items() if limit is not None}
    if not callable(objective):
        check_choice(objective, rates.RATE_NAMES, "objective")

    slack = 0 if table.tp.dtype.kind == "i" else 1e-12  # Sums of weights round, which must not decide a tie or a limit.

    def best_among(rows: slice) -> tuple[Any, int] | None:
        """Candidate 0 flags nobody, and candidate `i` the table's first `i` rows."""
        columns = zip((np.inf, 0, 0), table, strict=True)
        threshold, tp, fp = (
            column[rows.start - 1 : rows.stop - 1] if rows.start else np.concatenate(([first], column[: rows.stop - 1]))
            for first, column in columns
        )
        candidates = _Candidates(threshold, tp, fp, table.positives, table.negatives)
        values = _values(objective, candidates)
        feasible = ~np.isnan(values)
        for name, limit in bounds.items():
            rate = getattr(candidates, name[4:])
            feasible &= rate >= limit * (1 - slack) if name.startswith("min_") else rate <= limit * (1 + slack)
        if not feasible.any():
            return None
        top = values[feasible].max()
        return top, rows.start + int(np.argmax(feasible & _reaches(values, top, slack)))

    # A caller's function sees all candidates at once. A named rate goes block by block, and so stays in cache.
    size = len(table.tp) + 1
    winners = [each for each in map(best_among, blocks(0, size, size if callable(objective) else BLOCK_ROWS)) if each]
    if not winners:
        lacks_class("The best threshold", table.positives, table.negatives)
        return None
    top = max(value for value, _ in winners)
    row = next(row for value, row in winners if _reaches(value, top, slack))
    # The score keeps its own dtype, so that comparing the caller's array with it repeats these counts.
    return _flagging(table, np.array(row), table.thresholds[row - 1] if row else math.inf)


def _reaches(values: Any, top: Any, slack: float) -> Any:
    return np.isclose(values, top, rtol=slack, atol=0) if slack else values == top


def _values(objective: str | Callable[[OperatingPoint], Any], candidates: OperatingPoint) -> Array:
    if not callable(objective):
        return -candidates.fpr if objective == "fpr" else getattr(candidates, objective)
    values = np.asarray(objective(candidates))
    if values.shape != candidates.tp.shape or values.dtype.kind not in "biuf":
        raise ValueError(f"objective must return a number for each of the {len(candidates.tp)} thresholds it is given.")
    return values
