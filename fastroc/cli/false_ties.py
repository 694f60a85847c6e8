"""Keeping apart scores that differ in the file but round to the same float.

Such a false tie would change the AUC. It takes 16 or more digits, as in a 64-bit integer, or an
exponent beyond a float's range, as in the p-value 1e-400.
"""

from __future__ import annotations

import math
from decimal import Decimal
from typing import Any

import numpy as np

from .._types import Array
from .combined import CombinedTable
from .database import as_double


def undo_false_ties(table: CombinedTable, column: str, floats: Any, threshold: float | None) -> Any:
    """Return numbers that are ordered exactly as the text of the column is.

    `floats` is that text cast to float64, masked where a value is missing. It is returned as it
    is in the usual case that the cast merged nothing. Raise if `threshold` is among the numbers
    that had to be moved apart, since rows could land on its wrong side.
    """
    if not _may_have_false_ties(table, column, np.ma.compressed(floats)):
        return floats

    # A missing value is read as 0 here, and masked again below.
    texts = table.fetch(f"if(isfinite({as_double(column)}), {column}, '0')")
    numbers = _parse_in_exact_order(texts.tolist())
    if numbers.dtype.kind == "f" and (numbers != floats).any():
        if threshold is not None:
            is_near = (numbers != floats) & (numbers <= threshold) & (threshold <= floats)
            if is_near.any():
                raise ValueError(
                    f"Column {table.names[column]!r} has scores that a float cannot tell from "
                    f"--threshold {threshold}. Pass --max-flagged in its place."
                )
        table.add_note(
            column,
            "has more digits than a float. Its order is kept, and its thresholds are rounded.",
        )
    return np.ma.array(numbers, mask=np.ma.getmask(floats))


def _may_have_false_ties(table: CombinedTable, column: str, floats: Array) -> bool:
    """Return whether equal floats may come from different numbers. The cheap tests go first."""
    # In LIKE, each underscore matches one character: here, one digit of an exponent.
    is_long = f"(strlen({column}) > 15 OR {column} LIKE '%-___')"
    if table.find(column, is_long) is None:
        return False

    # Integers this large are read exactly even if none tie, so that thresholds are exact too.
    largest_magnitude = max(-floats.min(initial=0), floats.max(initial=0))
    if largest_magnitude >= 2**53:
        return True

    n_tied_floats = _count_ties(floats)
    if n_tied_floats == 0:
        return False

    # Hash each float together with its text, if that is long. Fewer ties among the hashes than
    # among the floats mean that some equal floats were written differently.
    value = as_double(column)
    long_text = f"if({is_long}, {column}, '')"
    hashes = table.fetch(f"if(isfinite({value}), hash({value}, {long_text}), NULL)")
    return _count_ties(np.ma.compressed(hashes)) < n_tied_floats


def _count_ties(values: Array) -> int:
    """Return how many values repeat an earlier one."""
    ordered = np.sort(values)
    return int(np.count_nonzero(ordered[1:] == ordered[:-1]))


def _parse_in_exact_order(texts: list[str]) -> Array:
    """Return the numbers as 64-bit integers if all fit, and else as floats that keep them apart."""
    exact = {text: Decimal(text) for text in set(texts)}
    descending = sorted(set(exact.values()), reverse=True)

    for dtype in (np.int64, np.uint64):
        limits = np.iinfo(dtype)
        is_in_range = limits.min <= descending[-1] and descending[0] <= limits.max
        if is_in_range and all(number == int(number) for number in descending):
            return np.array([int(exact[text]) for text in texts], dtype)

    # Going down from the top, a number that would tie with the one before gets the next float.
    float_of = {}
    previous = math.inf
    for number in descending:
        just_below_previous = math.nextafter(previous, -math.inf)
        previous = min(float(number), just_below_previous)
        float_of[number] = previous
    return np.array([float_of[exact[text]] for text in texts])
