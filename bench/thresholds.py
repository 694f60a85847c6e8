"""How often the threshold that `best` picks for a precision floor misses it in the population."""

import warnings

import numpy as np
from scipy.stats import norm

import fastroc

from .tables import print_table
from .timing import sized

FLOOR, SAMPLES = 0.9, sized(1000, 3)


def binormal(d, prevalence):
    def draw(rng, n):
        y = rng.random(n) < prevalence
        return y, rng.normal(size=n) + d * y

    def precision(threshold):
        positives = prevalence * norm.sf(threshold - d)
        return positives / (positives + (1 - prevalence) * norm.sf(threshold))

    return f"d = {d}, {prevalence:.0%} positive", draw, precision


LEVEL = "precision 0.8999 at every threshold", lambda rng, n: (rng.random(n) < 0.8999, rng.random(n)), lambda _: 0.8999
DESIGNS = [
    (binormal(2, 0.3), 500),
    (binormal(2, 0.3), 2000),
    (binormal(2, 0.3), 10_000),
    (binormal(3, 0.05), 5000),
    (LEVEL, 3000),
]


def row(population, n):
    (name, draw, precision), rng, outcomes = population, np.random.default_rng(0), []
    for _ in range(SAMPLES):
        counts = fastroc.threshold_counts(*draw(rng, n))
        plain, sure = (counts.best("recall", min_precision=FLOOR, confidence=each) for each in (None, 0.95))
        outcomes.append([*(bool(each) and precision(each.threshold) < FLOOR for each in (plain, sure)), not sure])
    return [name, f"{n:,}", *(f"{share:.1%}" for share in np.mean(outcomes, axis=0))]


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "The scores look reversed")  # The level population's do, by chance.
    print_table(
        ["population", "rows", "misses", "with `confidence=0.95`", "and gives None"], (row(*each) for each in DESIGNS)
    )
