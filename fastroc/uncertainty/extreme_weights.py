"""The weight of a positive below all the sample's positives, or a negative above its negatives.

If low scores were seldom sampled, a positive among them is heavy, and may well be absent. The
negatives that were sampled there show how heavy. This estimate is our own.
"""

from __future__ import annotations

from .._constants import LAST
from .._sorting.rows import Order
from .._types import Array

# The weights near a score are judged from this many rows on each side of it, and all their ties.
_NEARBY_ROWS = 30


def extreme_weights(order: Order, weights: Array) -> tuple[float, float]:
    """Return the weight of such a positive, and of such a negative. Both classes must occur."""
    # Bytes can be searched from either end, and the search stops at its first match.
    labels = (order.marks & 1).tobytes()
    ends_tie = (order.marks >= LAST).tobytes()

    def tie_start(position: int) -> int:
        return ends_tie.rfind(1, 0, max(position, 0)) + 1

    def tie_stop(position: int) -> int:
        return ends_tie.find(1, min(position, len(labels) - 1)) + 1

    def around(edge: int) -> tuple[slice, slice]:
        above = slice(tie_start(edge - _NEARBY_ROWS), edge)
        below = slice(edge, tie_stop(edge + _NEARBY_ROWS - 1))
        return above, below

    within, beyond = around(tie_stop(labels.rfind(1)))
    of_positive = _weight_beyond(order, weights, 1, within, beyond)
    beyond, within = around(tie_start(labels.find(0)))
    return of_positive, _weight_beyond(order, weights, 0, within, beyond)


def _weight_beyond(order: Order, weights: Array, label: int, within: slice, beyond: slice) -> float:
    """Return the weight that a row of a class would have just beyond the class's last rows.

    It is theirs, times how much heavier the other class is beyond them than among them. So a factor
    on all the weights of the other class changes nothing.
    """
    is_own = (order.marks[within] & 1) == label
    weights_within = weights[order.row_numbers[within]]
    others_within = weights_within[~is_own]
    others_beyond = weights[order.row_numbers[beyond]]

    own_weight = _mean(weights_within[is_own])
    if not len(others_within) or not len(others_beyond):
        return own_weight
    return own_weight * (_mean(others_beyond) / _mean(others_within))


def _mean(values: Array) -> float:
    """Do as `np.mean` does, which takes three times as long on so few values."""
    return float(values.sum()) / len(values)
