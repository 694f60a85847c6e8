"""Checks on rows that arrive already counted, and on what is asked of counts."""

from typing import Any

import numpy as np

from .._types import Array
from .arrays import as_array, as_column, refuse_first
from .lazy import computed
from .values import DROP_OR_MEND, check_finite, check_numeric

_MOST_ROWS = 2**62  # Rates add counts together in int64.


def _as_columns(**given: Any) -> tuple[Array, Array, Array]:
    """Scores and two columns of counts, of one length. The counts are finite, and none is negative."""
    columns = {name: check_numeric(as_column(value, name), name) for name, value in computed(given)[0].items()}
    (scores_name, scores), *counts = columns.items()
    for name, column in counts:
        if len(column) != len(scores):
            raise ValueError(
                f"{scores_name} has {len(scores)} rows but {name} has {len(column)}. They must have the same length."
            )
        if check_finite(column, name, DROP_OR_MEND).min(initial=0) < 0:
            refuse_first(column < 0, column, name, "Counts cannot be negative.")
    return scores, counts[0][1], counts[1][1]


def _check_size(total: float, whole: bool, names: str) -> None:
    if not total < (_MOST_ROWS if whole else 1e300):
        raise ValueError(f"{names} add up to {total:.3g}, which is too many to count. Divide both by a constant.")


def as_running_counts(thresholds: Any, tp: Any, fp: Any) -> tuple[Array, Array, Array]:
    """Copies of the columns of a table of counts, without any first rows that flag nobody."""
    thresholds, tp, fp = _as_columns(thresholds=thresholds, tp=tp, fp=fp)
    rows = (tp > 0) | (fp > 0)
    check_finite(np.where(rows, thresholds, 0), "thresholds")  # A curve's first point often stands at infinity.
    fix = "For counts at each score, in any order, use counts_from_totals."
    if (rising := np.append(False, thresholds[1:] >= thresholds[:-1])).any():
        refuse_first(rising, thresholds, "thresholds", f"Each must be below the one before. {fix}")
    for name, column in ("tp", tp), ("fp", fp):
        if (falling := np.append(False, column[1:] < column[:-1])).any():
            refuse_first(falling, column, name, f"It counts the rows at or above a threshold, so cannot fall. {fix}")
    whole = "f" not in (tp.dtype.kind, fp.dtype.kind)
    _check_size(float(tp.max(initial=0)) + float(fp.max(initial=0)), whole, "tp and fp")
    dtype = np.int64 if whole else np.float64
    return thresholds[rows], tp[rows].astype(dtype, copy=False), fp[rows].astype(dtype, copy=False)


def as_totals(score: Any, positives: Any, negatives: Any) -> tuple[Array, Array, Array]:
    """The rows that hold anything, with int64 counts if all are whole numbers, and otherwise float64."""
    score, positives, negatives = _as_columns(score=score, positives=positives, negatives=negatives)
    check_finite(score, "score")
    with np.errstate(over="ignore"):
        total = float(positives.sum(dtype=np.float64) + negatives.sum(dtype=np.float64))
    if total == 0:
        raise ValueError("positives and negatives are empty, or zero in every row, so there is nothing to count.")
    floats = [column for column in (positives, negatives) if column.dtype.kind == "f"]
    whole = not floats or (total < _MOST_ROWS and all((column == np.floor(column)).all() for column in floats))
    _check_size(total, whole, "positives and negatives")
    rows, dtype = (positives > 0) | (negatives > 0), np.int64 if whole else np.float64
    return score[rows], positives[rows].astype(dtype, copy=False), negatives[rows].astype(dtype, copy=False)


def as_rates(value: Any, name: str) -> Array:
    """Numbers from 0 to 1, of any shape, in float64. A narrower float stands for the decimal that it prints as."""
    rates = check_numeric(as_array(value, name, allow_scalar=True), name)
    if not (inside := (rates >= 0) & (rates <= 1)).all():
        refuse_first(~inside, rates, name, "A rate is a share from 0 to 1: divide a percentage by 100.")
    if rates.dtype.kind == "f" and rates.dtype.itemsize < 8:
        rates = rates.astype(str)
    return rates.astype(np.float64).reshape(np.shape(value))


def check_unweighted(counts: Any, what: str, advice: str) -> None:
    if np.asarray(counts).dtype.kind == "f":
        raise ValueError(
            f"{what} needs to know how many rows there were, but these counts are sums of weights. {advice} "
            "If the weights are numbers of rows, make the counts with counts_from_totals."
        )
