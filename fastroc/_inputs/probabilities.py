"""Scores of exclusive classes: check that they are probabilities, or make logits into them."""

from __future__ import annotations

import numpy as np

from .. import _tuning
from .._threads import blocks, even_slices, run_tasks, threads_for
from .._types import Array
from .errors import refuse_first
from .values import check_finite

# How far a row's sum may miss 1: in scikit-learn, and after a softmax in half precision.
_SUM_TOLERANCE = 1.001e-5
_FLOAT16_SUM_TOLERANCE = 2**-9
_BFLOAT16_SUM_TOLERANCE = 2**-6

# Probabilities that were rounded for a file miss 1 by less than this.
_ROUNDED_SUM_TOLERANCE = 0.05

# With fewer rows, a multilabel problem may well have one label in each by chance.
_LEAST_ONE_HOT_ROWS = 32


def _row_blocks(matrix: Array) -> list[slice]:
    """Split the rows into blocks that fit the cache."""
    rows_per_block = max(1, _tuning.BAND_SCORES // matrix.shape[1])
    return blocks(0, len(matrix), rows_per_block)


def are_finite(scores: Array) -> bool:
    """Whether a matrix holds no NaN or infinity, checked on several threads."""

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
        return np.concatenate(run_tasks(add_up, even_slices(len(scores), threads), threads))


def check_sums(rough_sums: Array, scores: Array) -> None:
    """Check that each row of scores adds up to 1. `rough_sums` are from `row_sums`."""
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


def _is_one_hot(indicators: Array) -> bool:
    return bool((indicators.sum(axis=1) == 1).all())


def look_exclusive(labels: Array) -> bool:
    """Whether each row has one class: there is a label for each row, or many one-hot rows."""
    if labels.ndim == 1:
        return True
    if len(labels) < _LEAST_ONE_HOT_ROWS:
        return False
    # The first rows rule most multilabel input out, without a pass over all of it.
    return _is_one_hot(labels[:_LEAST_ONE_HOT_ROWS]) and _is_one_hot(labels)


def doubt_about_sums(sums: Array) -> str | None:
    """Return a warning if the scores of exclusive classes, with these row sums, may be logits."""
    if (np.abs(sums - 1) <= _ROUNDED_SUM_TOLERANCE).all():
        return None
    return (
        "Each sample has one class, but its scores do not add up to 1. Each column was ranked as "
        "it is, which is wrong for logits: they compare only within a row. Pass from_logits=True "
        "to apply a softmax, or from_logits=False if each column is a score in its own right."
    )


def doubt_about_small_batches(labels: Array, scores: Array, first_rows: int) -> str | None:
    """Apply `doubt_about_sums` to joined batches that were too short to look one-hot alone.

    `first_rows` is the length of the first batch.
    """
    was_checked = labels.ndim != 2 or first_rows >= _LEAST_ONE_HOT_ROWS
    if was_checked or not look_exclusive(labels):
        return None
    return doubt_about_sums(row_sums(scores))


def check_logits(logits: Array, class_axis: int) -> Array:
    """Return the logits, having checked that they are finite.

    Minus infinity is allowed, since models rule a class out with it, but not for all of a sample's
    classes.
    """
    if logits.dtype.kind == "f" and not np.isfinite(logits).all():
        is_ruled_out = np.isneginf(logits)
        has_a_class_left = ~is_ruled_out.all(axis=class_axis, keepdims=True)
        check_finite(np.where(is_ruled_out & has_a_class_left, 0, logits), "y_score")
    return logits


def check_exclusive(labels: Array, has_gaps: bool) -> None:
    """Check that each row has exactly one class, and no ignored entry, as a softmax needs."""
    if has_gaps or (labels.ndim == 2 and not _is_one_hot(labels)):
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
    # NumPy is slow along short rows, so a narrow matrix is laid out by columns.
    is_narrow = logits.shape[1] <= _tuning.NARROW_COLUMNS

    def fill(rows: slice) -> None:
        powers = logits[rows].astype(np.float64, order="F" if is_narrow else "C")
        powers -= powers.max(axis=1, keepdims=True)
        np.exp(powers, out=powers)

        # An ordinary sum depends on its order. Adding and subtracting a large number rounds each
        # power to a multiple of 2**-30, and the remainder to a multiple of 2**-66. Such multiples
        # add up exactly, in any order.
        leading = powers + 2.0**22 - 2.0**22
        trailing = powers - leading + 2.0**-14 - 2.0**-14
        sums = leading.sum(axis=1) + trailing.sum(axis=1)
        np.divide(powers, sums[:, None], out=result[rows])

    with np.errstate(over="ignore", under="ignore"):
        run_tasks(fill, _row_blocks(logits), threads_for(logits.size))
    return result


def doubt_about_saturation(logits: Array, labels: Array) -> str | None:
    """Return a warning if the softmax will round a wrong class's probability to 1.

    Ties at 1 change no ranking while they are all right answers.
    """
    if labels.ndim == 2:
        true_logits = logits[labels]
    else:
        true_logits = np.take_along_axis(logits, labels[:, None], axis=1)[:, 0]

    # That takes a logit over 36 above the true class's, so few rows need their softmax here.
    # The greatest logit of all is quicker to find than each row's, and usually settles it.
    limits = true_logits.astype(np.float64) + 35
    if logits.max() < limits.min():
        return None
    row_maxima = logits.max(axis=1)
    is_suspect = (row_maxima >= limits) & (row_maxima > true_logits)
    if softmax(logits[is_suspect]).max(initial=0) < 1:
        return None
    return (
        "Some logits are so far apart that a wrong class's probability rounds to 1, even in "
        "float64, and ties with others there. To keep their order, pass from_logits=False and each "
        "class's log-odds: its logit minus the logsumexp of the other classes' logits."
    )
