"""Where the first positive of a tie falls, over all orders of the tie."""

from .decorators import FloatsIn, FloatsOut, helper, kernel

# Once the first positive is this unlikely to lie further on, the rest of a tie changes no digit.
_NEGLIGIBLE_CHANCE = 1e-20


@helper
def _chance_of_negative(positives: float, negatives: float) -> float:
    """Return the chance that the next row of a tie is negative, given the rows that are left."""
    if negatives <= 0:
        return 0.0
    return negatives / (positives + negatives)


@kernel
def reciprocal_ranks(
    above: FloatsIn, positives: FloatsIn, negatives: FloatsIn, means: FloatsOut
) -> None:
    """For each tie, find the mean of 1 / the rank of its first positive.

    A tie holds `positives` and `negatives`, and comes after `above` rows.
    """
    for tie in range(len(means)):
        mean = 0.0
        passed = 0.0
        chance_of_none_yet = 1.0
        while chance_of_none_yet > _NEGLIGIBLE_CHANCE:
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
