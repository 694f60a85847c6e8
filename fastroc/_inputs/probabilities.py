"""Scores of exclusive classes: whether they are probabilities, and the softmax that makes logits so."""

import numpy as np

from .. import _tuning
from .._threads import blocks, even_slices, run_tasks, threads_for
from .._types import Array
from .arrays import refuse_first
from .values import check_finite

_EXACT = 1.001e-5  # How far scikit-learn lets a sum of probabilities miss 1.
_ROUNDED = 0.05  # Probabilities that were rounded for a file miss 1 by less.
_LEAST_ONE_HOT_ROWS = 32  # Fewer rows of a multilabel problem may well have one label each by chance.


def _bands(matrix: Array) -> list[slice]:
    return blocks(0, len(matrix), max(1, _tuning.BAND_SCORES // matrix.shape[1]))


def are_finite(scores: Array) -> bool:
    def check(band: slice) -> bool:
        return bool(np.isfinite(scores[band]).all())

    return all(run_tasks(check, _bands(scores), threads_for(scores.size)))


def row_sums(scores: Array) -> Array:
    """To about single precision. A finite sum shows that its row is finite, which saves a pass."""
    threads, dtype = threads_for(scores.size), np.promote_types(scores.dtype, np.float32)
    with np.errstate(all="ignore"):
        parts = even_slices(len(scores), threads)
        return np.concatenate(run_tasks(lambda rows: np.einsum("ij->i", scores[rows], dtype=dtype), parts, threads))


def check_sums(rough_sums: Array, scores: Array) -> None:
    if np.abs(rough_sums - 1).max() <= _EXACT:
        return
    sums = scores.sum(axis=1, dtype=np.float64)
    if (misses := np.abs(sums - 1)).max() <= _EXACT:
        return
    # Softmax in half precision misses by its rounding, and still does once it is widened to float32.
    with np.errstate(over="ignore"):
        single = scores.astype(np.float32)
        is_float16 = np.array_equal(scores.astype(np.float16), scores)
    is_bfloat16 = np.array_equal(single, scores) and not (single.view(np.uint32) & 0xFFFF).any()
    off = misses > (2**-6 if is_bfloat16 else 2**-9 if is_float16 else _EXACT)
    if off.any():
        why = (
            "Multiclass ROC AUC needs probabilities that add up to 1. For logits, use class_counts(y_true, y_score, "
            "from_logits=True).roc_auc(). For scores of separate one-vs-rest models, pass from_logits=False there."
        )
        refuse_first(off, sums, "The sum of y_score's columns", why)


def look_exclusive(labels: Array) -> bool:
    if labels.ndim == 1:
        return True
    first = labels[:_LEAST_ONE_HOT_ROWS]
    return len(first) == _LEAST_ONE_HOT_ROWS and all((each.sum(axis=1) == 1).all() for each in (first, labels))


def doubt_about_sums(sums: Array) -> str | None:
    if (np.abs(sums - 1) <= _ROUNDED).all():
        return None
    return (
        "Each sample has one class, but its scores do not add up to 1. Each column was ranked as it is, which is wrong "
        "for logits: they compare only within a row. Pass from_logits=True to apply a softmax, or from_logits=False "
        "if each column is a score in its own right."
    )


def doubt_about_small_batches(labels: Array, scores: Array, first_rows: int) -> str | None:
    """For joined batches that were each too short for their labels to look one-hot."""
    is_news = labels.ndim == 2 and first_rows < _LEAST_ONE_HOT_ROWS and look_exclusive(labels)
    return doubt_about_sums(row_sums(scores)) if is_news else None


def check_logits(logits: Array, class_axis: int) -> Array:
    """Minus infinity is how a model rules a class out, which it cannot do to all of them."""
    if logits.dtype.kind == "f" and not np.isfinite(logits).all():
        ruled_out = np.isneginf(logits)
        check_finite(np.where(ruled_out & ~ruled_out.all(axis=class_axis, keepdims=True), 0, logits), "y_score")
    return logits


def check_exclusive(labels: Array, has_gaps: bool) -> None:
    if has_gaps or (labels.ndim == 2 and (labels.sum(axis=1) != 1).any()):
        raise ValueError(
            "from_logits=True applies a softmax, which needs exactly one class for each sample, but y_true is "
            "multilabel. Pass from_logits=False: each label's logits rank as their sigmoid would."
        )


def softmax(logits: Array) -> Array:
    """In float64, and to the same bits for a row whatever rows come with it and in whatever order its columns are."""
    result, is_narrow = np.empty(logits.shape), logits.shape[1] <= _tuning.NARROW_COLUMNS

    def fill(band: slice) -> None:
        powers = logits[band].astype(np.float64, order="F" if is_narrow else "C")
        powers -= powers.max(axis=1, keepdims=True)
        np.exp(powers, out=powers)
        leading = powers + 2.0**22 - 2.0**22  # Multiples of 2**-30, and below of 2**-66, add up exactly.
        trailing = powers - leading + 2.0**-14 - 2.0**-14
        np.divide(powers, (leading.sum(axis=1) + trailing.sum(axis=1))[:, None], out=result[band])

    with np.errstate(over="ignore", under="ignore"):
        run_tasks(fill, _bands(logits), threads_for(logits.size))
    return result


def doubt_about_saturation(scores: Array, labels: Array) -> str | None:
    """Ties at 1 among the right answers change no ranking. They do once a wrong answer is among them."""
    if scores.max() < 1:
        return None
    own = scores[labels] if labels.ndim == 2 else np.take_along_axis(scores, labels[:, None], 1)[:, 0]
    if scores[own < 2.0**-52].max(initial=0) < 1:
        return None
    return (
        "Some logits are so far apart that a wrong class's probability rounds to 1, even in float64, and ties with "
        "others there. To keep their order, pass from_logits=False and each class's log-odds: its logit minus the "
        "logsumexp of the other classes' logits."
    )
