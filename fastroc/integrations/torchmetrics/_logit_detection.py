"""Whether a multiclass metric is given logits or probabilities, if its user has not said.

The first batch with any rows decides for the life of the metric. Deciding for each batch, as
torchmetrics does, would leave a batch of small logits on another scale than the rest.
"""

from __future__ import annotations

import math

from torch import Tensor

_ADVICE = (
    "Give every batch the same kind of scores, and say which with from_logits=True or "
    "from_logits=False."
)


def detect_logits(
    preds: Tensor, target: Tensor, ignore_index: int | None, decided: bool | None
) -> bool | None:
    """Return whether a batch holds logits, or None if no batch so far has had any rows.

    `decided` is the answer for the earlier batches. A batch that contradicts it is refused.
    """
    # Padding may hold any scores, so leave it out. The accumulator refuses unequal shapes.
    rows = preds.detach().movedim(1, -1)
    if ignore_index is not None and rows.shape[:-1] == target.shape:
        is_counted = target.long() != ignore_index
        rows = rows[is_counted.to(rows.device)]
    if rows.numel() == 0:
        return decided

    # After logits, the first sample nearly always shows that these are logits too.
    if decided and rows[0].min().item() < 0:
        return True

    extremes = rows.aminmax()
    lowest = float(extremes.min)
    highest = float(extremes.max)
    if math.isnan(lowest):
        # The accumulator refuses NaN, and names the row.
        return decided

    if lowest < 0 or highest > 1:
        if decided is False:
            raise ValueError(
                f"preds holds logits, but its first batch held probabilities. {_ADVICE}"
            )
        return True
    # After logits, these may just be small logits. The accumulator refuses probabilities.
    return bool(decided)


def common_decision(decisions: list[bool | None]) -> bool | None:
    """Return what several metrics or ranks have decided, or raise if they disagree."""
    if True in decisions and False in decisions:
        raise ValueError(
            f"preds held logits on one rank or metric, and probabilities on another. {_ADVICE}"
        )
    for decision in decisions:
        if decision is not None:
            return decision
    return None
