"""Validate rows that arrive already counted."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._types import Array
from .arguments import read_numbers, read_scores, together
from .arrays import as_column
from .categories import Scales
from .errors import refuse_first
from .values import DROP_OR_MEND, MOST_WEIGHT, check_choice, check_finite, check_numeric, check_rows

_MOST_ROWS = 2**62  # Rates add counts together, which must not overflow int64.


def as_totals(
    score: Any, positives: Any, negatives: Any, weighted: bool | None
) -> tuple[Array, Array, Array, Scales]:
    """Validate the arguments of `counts_from_totals`, and drop the rows that count nothing.

    The counts come back as int64 if they are numbers of rows, and as float64 if they are weights.
    Where `weighted` is None, they are numbers of rows if all are whole. The last item is the
    scales of the scores.
    """
    check_choice(weighted, (True, False, None), "weighted")
    arguments = {"score": score, "positives": positives, "negatives": negatives}
    score, positives, negatives, scales = _as_scores_and_counts(arguments)
    check_finite(score, "score")

    with np.errstate(over="ignore"):
        total = float(positives.sum(dtype=np.float64) + negatives.sum(dtype=np.float64))
    if total == 0:
        raise ValueError(
            "positives and negatives are empty, or zero in every row, so there is nothing to count."
        )

    if weighted is None:
        are_rows = _could_be_rows(positives, total) and _could_be_rows(negatives, total)
    elif weighted:
        are_rows = False
    else:
        _check_whole(positives, "positives")
        _check_whole(negatives, "negatives")
        are_rows = True
    _check_total(total, are_rows, "positives and negatives")
    return *_without_empty_rows(score, positives, negatives, are_rows), scales


def as_running_counts(thresholds: Any, tp: Any, fp: Any) -> tuple[Array, Array, Array]:
    """Validate a table of cumulative counts at descending thresholds, and return a copy.

    Any first rows that flag nothing are dropped. The counts come back as int64 if both columns are
    integers, and otherwise as float64 weights.
    """
    thresholds, tp, fp, _ = _as_scores_and_counts({"thresholds": thresholds, "tp": tp, "fp": fp})

    # A curve's first point often has a threshold of infinity, where nothing is flagged.
    flags_any = (tp > 0) | (fp > 0)
    check_finite(np.where(flags_any, thresholds, 0), "thresholds")

    advice = "For counts at each score, in any order, use counts_from_totals."
    fails_to_descend = np.append(False, thresholds[1:] >= thresholds[:-1])
    if fails_to_descend.any():
        why = f"Each must be below the one before. {advice}"
        refuse_first(fails_to_descend, thresholds, "thresholds", why)
    for name, column in (("tp", tp), ("fp", fp)):
        falls = np.append(False, column[1:] < column[:-1])
        if falls.any():
            why = f"It counts the rows at or above a threshold, so cannot fall. {advice}"
            refuse_first(falls, column, name, why)

    are_rows = tp.dtype.kind != "f" and fp.dtype.kind != "f"
    total = float(tp.max(initial=0)) + float(fp.max(initial=0))
    _check_total(total, are_rows, "tp and fp")
    return _without_empty_rows(thresholds, tp, fp, are_rows)


def _as_scores_and_counts(arguments: dict[str, Any]) -> tuple[Array, Array, Array, Scales]:
    """Convert three named arguments, the scores and then two of counts, to columns of one length.

    The counts are checked to be finite and not negative.
    """
    (score_name, given_scores), *given_counts = together(arguments).items()
    score = read_scores(given_scores, score_name)
    scores = check_numeric(as_column(score.values, score_name), score_name)

    columns = []
    for name, value in given_counts:
        counts = as_column(read_numbers(value, name).values, name)
        check_rows(scores, counts, name, allow_empty=True, label_name=score_name)
        check_finite(counts, name, DROP_OR_MEND)
        if counts.min(initial=0) < 0:
            refuse_first(counts < 0, counts, name, "Counts cannot be negative.")
        columns.append(counts)
    positives, negatives = columns
    return scores, positives, negatives, score.scales


def _could_be_rows(counts: Array, total: float) -> bool:
    """Whether counts are integers, or whole floats whose `total` is small enough for int64."""
    if counts.dtype.kind != "f":
        return True
    return total < _MOST_ROWS and bool((counts == np.floor(counts)).all())


def _check_whole(counts: Array, name: str) -> None:
    if counts.dtype.kind != "f":
        return
    is_fractional = counts != np.floor(counts)
    if is_fractional.any():
        why = "With weighted=False, totals are numbers of rows. For weights, pass weighted=True."
        refuse_first(is_fractional, counts, name, why)


def _check_total(total: float, are_rows: bool, names: str) -> None:
    limit = _MOST_ROWS if are_rows else MOST_WEIGHT
    if not total < limit:
        raise ValueError(
            f"{names} add up to {total:.3g}, which is too many to count. Divide both by a constant."
        )


def _without_empty_rows(
    scores: Array, positives: Array, negatives: Array, are_rows: bool
) -> tuple[Array, Array, Array]:
    """Copy the rows that count anything, as int64 numbers of rows or as float64 weights."""
    dtype = np.int64 if are_rows else np.float64
    counts_any = (positives > 0) | (negatives > 0)
    return (
        scores[counts_any],
        positives[counts_any].astype(dtype, copy=False),
        negatives[counts_any].astype(dtype, copy=False),
    )
