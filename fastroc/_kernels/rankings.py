"""What the positives of a tie gain, and where the first falls, over all orders of the tie."""

import numpy as np

from .decorators import FloatsIn, FloatsOut, IntsIn, helper, kernel

# Once the first positive is this unlikely to lie further on, the rest of a tie changes no digit.
_NEGLIGIBLE_CHANCE = 1e-20


@kernel
def discount_gains(
    above: FloatsIn,
    through: FloatsIn,
    offsets: IntsIn,
    gains: FloatsIn,
    discount_sums: FloatsIn,
    sums: FloatsOut,
) -> None:
    """For each ranking, add up its gains, each times the mean discount of the places of its tie."""
    depth = np.float64(len(discount_sums) - 1)
    for ranking in range(len(sums)):
        total = 0.0
        for i in range(np.uint64(offsets[ranking]), np.uint64(offsets[ranking + 1])):
            sum_above = discount_sums[np.uint64(min(above[i], depth))]
            sum_through = discount_sums[np.uint64(min(through[i], depth))]
            # A count that stopped at the depth may have met none of the tie.
            n_tied = max(through[i] - above[i], 1.0)
            total += gains[i] * ((sum_through - sum_above) / n_tied)
        sums[ranking] = total


@helper
def _chance_of_negative(positives: float, negatives: float) -> float:
    """Return the chance that the next row of a tie is negative, given the rows that are left."""
    if negatives <= 0:
        return 0.0
    return negatives / (positives + negatives)


@kernel
def reciprocal_ranks(
    above: FloatsIn, positives: FloatsIn, negatives: FloatsIn, depth: float, means: FloatsOut
) -> None:
    """For each tie, find the mean of 1 / the rank of its first positive, or of 0 past `depth`.

    A tie holds `positives` and `negatives`, and comes after `above` rows.
    """
    for tie in range(len(means)):
        mean = 0.0
        passed = 0.0
        chance_of_none_yet = 1.0
        while above[tie] + passed < depth and chance_of_none_yet > _NEGLIGIBLE_CHANCE:
            chance_of_negative = _chance_of_negative(positives[tie], negatives[tie] - passed)
            passed += 1
            mean += chance_of_none_yet * (1 - chance_of_negative) / (above[tie] + passed)
            chance_of_none_yet *= chance_of_negative
        means[tie] = mean


@kernel
def hit_chances(
    depths: FloatsIn, positives: FloatsIn, negatives: FloatsIn, chances: FloatsOut
) -> None:
    """For each tie, find the chance that its first `depths` places hold a positive."""
    for tie in range(len(chances)):
        passed = 0.0
        chance_of_none_yet = 1.0
        while passed < depths[tie] and chance_of_none_yet > _NEGLIGIBLE_CHANCE:
            chance_of_none_yet *= _chance_of_negative(positives[tie], negatives[tie] - passed)
            passed += 1
        chances[tie] = 1 - chance_of_none_yet
