"""Scores of exclusive classes: check that they are probabilities, or make logits into them."""

from __future__ import annotations

import numpy as np

from .. import _scratch, _tuning
from .._errors import InputError, spelt
from .._native import kernels
from .._threads import blocks, even_slices, run_tasks, threads_for
from .._types import Array
from .errors import refuse_first
from .values import check_finite

# How far a row's sum may miss 1: in scikit-learn, and after a softmax in half precision.
_SUM_TOLERANCE = 1.001e-5
_FLOAT16_SUM_TOLERANCE = 2**-9
_BFLOAT16_SUM_TOLERANCE = 2**-6

# Probabilities that were rounded for a file miss 1 by less than this.
ROUNDED_SUM_TOLERANCE = 0.05

# The accepted chance that logits are mistaken for probabilities. A run has many batches.
_CHANCE_OF_MISTAKE = 1e-9

# A logit that leads another by less than this does not get a probability of 1 in float64.
_SAFE_LEAD = 35

# These first rows rule most multilabel input out as one-hot, without a pass over all of it.
_FIRST_ROWS = 32


def _row_blocks(matrix: Array) -> list[slice]:
    """Split the rows into blocks that fit the cache."""
    rows_per_block = max(1, _tuning.BAND_SCORES // matrix.shape[1])
    return blocks(0, len(matrix), rows_per_block)


def are_finite(scores: Array) -> bool:
    """Whether a matrix holds no NaN or infinity, checked on several threads."""
    if scores.size <= _tuning.BAND_SCORES:
        return bool(np.isfinite(scores).all())

    def is_finite(rows: slice) -> bool:
        return bool(np.isfinite(scores[rows]).all())

    return all(run_tasks(is_finite, _row_blocks(scores), threads_for(scores.size)))


def row_sums(scores: Array) -> Array:
    """Return the sum of each row, in at least single precision."""
    dtype = np.promote_types(scores.dtype, np.float32)
    threads = threads_for(scores.size)

    def add_up(rows: slice) -> Array:
        # On short rows `einsum` is several times quicker than `sum`.
        return np.einsum("ij->i", scores[rows], dtype=dtype)

    with np.errstate(all="ignore"):
        if threads == 1:
            return add_up(slice(None))
        return np.concatenate(run_tasks(add_up, even_slices(len(scores), threads), threads))


def check_sums(rough_sums: Array, scores: Array) -> None:
    """Check that each row adds up to 1, as closely as scikit-learn asks.

    `rough_sums` are from `row_sums`.
    """
    if np.abs(rough_sums - 1).max() <= _SUM_TOLERANCE:
        return

    # The miss may be only the rounding of the rough sums.
    sums = scores.sum(axis=1, dtype=np.float64)
    misses = np.abs(sums - 1)
    if misses.max() <= _SUM_TOLERANCE:
        return

    is_off = misses > _sum_tolerance(scores)
    if is_off.any():
        why = (
            "Multiclass ROC AUC needs probabilities that add up to 1. For logits, use "
            "class_counts(y_true, y_score, from_logits=True).roc_auc(). For scores of separate "
            "one-vs-rest models, pass from_logits=False there."
        )
        refuse_first(is_off, sums, "The sum of y_score's columns", why)


def _sum_tolerance(scores: Array) -> float:
    """Return the tolerance for the precision that the scores were computed in.

    That is read from their values, because half-precision scores are often widened to float32.
    """
    with np.errstate(over="ignore"):
        as_float32 = scores.astype(np.float32)
        as_float16 = scores.astype(np.float16)
    # A bfloat16 is a float32 whose low 16 bits are zero.
    if np.array_equal(as_float32, scores) and not (as_float32.view(np.uint32) & 0xFFFF).any():
        return _BFLOAT16_SUM_TOLERANCE
    if np.array_equal(as_float16, scores):
        return _FLOAT16_SUM_TOLERANCE
    return _SUM_TOLERANCE


def not_a_probability(score: float) -> InputError:
    """Return the error for a score outside 0 to 1, where a figure needs probabilities."""
    return InputError(
        f"The scores include {score!s}, but log loss, Brier score, calibration and net benefit "
        "need probabilities, from 0 to 1. For logits, count 1 / (1 + np.exp(-y_score)), or for "
        "exclusive classes pass from_logits=True. Divide percentages by 100. If rounding put a "
        "score just outside, count np.clip(y_score, 0, 1).",
        "y_score",
    )


def is_one_hot(indicators: Array) -> bool:
    """Whether each row of a matrix of labels has exactly one class."""
    parts = (indicators[:_FIRST_ROWS], indicators[_FIRST_ROWS:])
    return all((part.sum(axis=1) == 1).all() for part in parts)


def add_up_to_one(sums: Array) -> bool:
    """Whether rows with these sums can be probabilities of exclusive classes, perhaps rounded."""
    return bool((np.abs(sums - 1) <= ROUNDED_SUM_TOLERANCE).all())


def may_be_logits(name: str) -> InputError:
    """Return the error for scores of exclusive classes that do not add up to 1."""
    return InputError(
        f"Each sample has one class, but the rows of {spelt(name)} do not add up to 1. If they "
        f"are logits, which compare only within a row, pass {spelt('from_logits=True')} to apply a "
        f"softmax. If each column is a score in its own right, pass {spelt('from_logits=False')}.",
        name,
    )


def check_not_probabilities(logits: Array, name: str) -> None:
    """Refuse a matrix that is to get a softmax, if it has evidently had one."""
    # The first few scores clear nearly all logits, and Python is quicker than NumPy on so few.
    if min(logits[0, :8].tolist()) < 0 or logits.min() < 0:
        return
    # A row of small logits comes within some distance of 1 with a chance of about that distance.
    distance = max(float(np.abs(row_sums(logits) - 1).max()), _SUM_TOLERANCE)
    if distance <= ROUNDED_SUM_TOLERANCE and distance ** len(logits) < _CHANCE_OF_MISTAKE:
        raise InputError(
            f"{spelt(name)} is read as logits, but holds probabilities: each row adds up to 1. A "
            f"second softmax would change them. Pass {spelt('from_logits=False')}, and give every "
            f"{spelt('batch')} the same kind of scores.",
            name,
        )


def check_logits(logits: Array, class_axis: int, name: str = "y_score") -> Array:
    """Return the logits, having checked that they are finite.

    Minus infinity is allowed, since models rule a class out with it, but not for all of a sample's
    classes.
    """
    if logits.dtype.kind == "f" and not np.isfinite(logits).all():
        is_ruled_out = np.isneginf(logits)
        has_a_class_left = ~is_ruled_out.all(axis=class_axis, keepdims=True)
        check_finite(np.where(is_ruled_out & has_a_class_left, 0, logits), name)
    if logits.dtype.char in "lLqQg":
        is_too_large = np.isfinite(logits) & ((logits > 2**53) | (logits < -(2**53)))
        if is_too_large.any():
            why = (
                "The softmax is taken in float64, which cannot tell such logits apart. Subtract "
                "each row's greatest logit, and pass the result as float64."
            )
            refuse_first(is_too_large, logits, name, why)
    return logits


def check_exclusive(are_exclusive: bool) -> None:
    """Check that each row has exactly one class, and no ignored entry, as a softmax needs."""
    if not are_exclusive:
        raise ValueError(
            "from_logits=True applies a softmax, which needs exactly one class for each sample, "
            "but y_true is multilabel. Pass from_logits=False: each label's logits rank as their "
            "sigmoid would."
        )


def softmax(logits: Array, out: Array | None = None) -> Array:
    """Return the softmax of each row, in float64. `out` may be the logits themselves.

    A row gives the same bits whatever rows come with it, and whatever the order of its columns.
    So equal rows tie, however they were split into batches.
    """
    result = np.empty(logits.shape) if out is None else out

    def fill(rows: slice) -> None:
        band = logits[rows]
        powers = _scratch.empty(band.size).reshape(band.shape)
        powers[...] = band
        kernels.softmax.subtract_maxima(powers)
        np.exp(powers, out=powers)
        kernels.softmax.divide_by_sums(powers)
        result[rows] = powers

    with np.errstate(over="ignore", under="ignore"):
        run_tasks(fill, _row_blocks(logits), threads_for(logits.size))
    return result


def check_not_saturated(logits: Array, labels: Array, name: str) -> None:
    """Refuse logits whose softmax would round a wrong class's probability to 1.

    Ties at 1 change no ranking while they are all right answers.
    """
    # That takes a long lead over the true class's logit, which the range of all often rules out.
    greatest = float(logits.max())
    if greatest < float(logits.min()) + _SAFE_LEAD:
        return
    if labels.ndim == 2:
        true_logits = logits[labels]
    else:
        true_logits = logits[np.arange(len(labels)), labels]

    # The greatest logit of all is quicker to find than each row's, so few rows need their softmax.
    limits = true_logits.astype(np.float64) + _SAFE_LEAD
    if greatest < limits.min():
        return
    row_maxima = logits.max(axis=1)
    is_suspect = (row_maxima >= limits) & (row_maxima > true_logits)
    if softmax(logits[is_suspect]).max(initial=0) == 1:
        raise InputError(
            f"{spelt(name)} has logits so far apart that a wrong class's probability rounds to 1, "
            "even in float64, and would tie with others there. To keep their order, pass "
            f"{spelt('from_logits=False')} and each class's log-odds: its logit minus the "
            "logsumexp of the other classes' logits.",
            name,
        )
