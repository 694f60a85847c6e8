"""torchmetrics' `thresholds`, with which a state takes fixed memory.

Batches are counted as they always are. Now and then, each score is rounded down to an *edge*, which
leaves the counts at every edge exact. The edges are the thresholds both as probabilities and as
logits, so the choice between those can wait until all the rows have been seen.
"""

from __future__ import annotations

import functools
import numbers
import sys

import numpy as np
import torch

from ..._inputs.values import OptionError, check_count
from ..._tables.student import boundary
from ..._types import Array
from .._metric_state import MetricState

# Rounding costs a sort, which is quickest for each row at about this many scores.
_LEAST_UNBINNED = 1 << 18
# With more thresholds, exact counts would seldom be larger.
_MOST_THRESHOLDS = 10**6
# The sigmoid is 1 from here up, and 0 from minus this down.
_LARGE_LOGIT = 800.0
# torch works on at most this many values in one step.
_LONGEST_VECTORS = 64


def as_thresholds(thresholds: object) -> Array | None:
    """Check the option, and return the thresholds in their order and in torchmetrics' dtype."""
    if thresholds is None:
        return None
    if isinstance(thresholds, numbers.Integral):
        n_thresholds = check_count(thresholds, 2, "thresholds", most=_MOST_THRESHOLDS)
        return torch.linspace(0, 1, n_thresholds, device="cpu").numpy()

    is_sequence = isinstance(thresholds, list | tuple | np.ndarray | torch.Tensor)
    values = torch.as_tensor(thresholds if is_sequence else [], device="cpu").detach()
    if values.dtype != torch.float64:
        values = values.float()
    if values.ndim != 1 or not len(values) or not ((values >= 0) & (values <= 1)).all():
        raise OptionError(
            f"thresholds is {thresholds!r}, but must be a number of them, or a list or a tensor "
            "with one axis of probabilities from 0 to 1."
        )
    return values.numpy().copy()


def as_logits(thresholds: Array) -> Array:
    """Return the least logit at which torch's sigmoid reaches each threshold, in their dtype.

    A formula would be off by a rounding, and then a threshold from a curve could miss its own row.
    """
    return _least_logits(thresholds.tobytes(), thresholds.dtype.name)


@functools.lru_cache(maxsize=16)
def _least_logits(threshold_bytes: bytes, dtype: str) -> Array:
    thresholds = np.frombuffer(threshold_bytes, dtype)

    def reaches(logits: Array) -> Array:
        return sigmoid(logits.astype(dtype)) >= thresholds

    logits = boundary(reaches, np.full(len(thresholds), _LARGE_LOGIT), -_LARGE_LOGIT)
    return np.where(thresholds > 0, logits, -np.inf)


def sigmoid(logits: Array) -> Array:
    """Return torch's sigmoid. The padding spares the last few values its other way of rounding."""
    padded = np.concatenate([logits, np.zeros(_LONGEST_VECTORS, logits.dtype)])
    return torch.from_numpy(padded).sigmoid_().numpy()[: len(logits)]


def edges_for(thresholds: Array) -> Array:
    """Return the ascending edges. They also keep apart the scores that no probability could be."""
    logits = as_logits(thresholds)
    bounds = [-sys.float_info.max, 0.0, np.nextafter(1, 2)]
    return np.unique(np.concatenate([thresholds, logits[np.isfinite(logits)], bounds]))


def most_unbinned(edges: Array, n_columns: int) -> int:
    """Return how many scores may wait to be rounded. They must outweigh the rounded counts."""
    return max(_LEAST_UNBINNED, len(edges) * n_columns)


def round_down(state: MetricState, edges: Array) -> None:
    """Round every score of a state down to an edge."""
    state.accumulator._round_down(edges)
    state.n_unbinned = 0
