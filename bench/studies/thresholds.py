"""Count how often the threshold that `best` picks for a precision floor misses it in truth."""

import argparse
import warnings
from dataclasses import dataclass

import numpy as np
from scipy.stats import norm

import fastroc

from ..markdown import print_table

MIN_PRECISION = 0.9


@dataclass(frozen=True)
class Binormal:
    """A population whose classes have normal scores, with means that are `distance` apart."""

    distance: float
    prevalence: float

    @property
    def name(self):
        return f"d = {self.distance}, {self.prevalence:.0%} positive"

    def draw(self, rng, n_rows):
        y = rng.random(n_rows) < self.prevalence
        return y, rng.normal(size=n_rows) + self.distance * y

    def precision_at(self, threshold):
        tp = self.prevalence * norm.sf(threshold - self.distance)
        fp = (1 - self.prevalence) * norm.sf(threshold)
        return tp / (tp + fp)


@dataclass(frozen=True)
class ConstantPrecision:
    """A population whose scores say nothing. Just under the floor, it is the worst case."""

    precision: float

    @property
    def name(self):
        return f"precision {self.precision} at every threshold"

    def draw(self, rng, n_rows):
        y = rng.random(n_rows) < self.precision
        return y, rng.random(n_rows)

    def precision_at(self, threshold):
        return self.precision


DESIGNS = [
    (Binormal(2, 0.3), 500),
    (Binormal(2, 0.3), 2000),
    (Binormal(2, 0.3), 10_000),
    (Binormal(3, 0.05), 5000),
    (ConstantPrecision(0.8999), 3000),
]


def misses_floor(point, population):
    """Tell whether a point was chosen, and its precision in the population is too low."""
    return point is not None and population.precision_at(point.threshold) < MIN_PRECISION


def simulate(population, n_rows, n_trials):
    """Choose thresholds on many samples of a population, and give its row of the table."""
    rng = np.random.default_rng(0)
    n_plain_misses = 0
    n_confident_misses = 0
    n_without_point = 0
    for _ in range(n_trials):
        y, score = population.draw(rng, n_rows)
        counts = fastroc.threshold_counts(y, score)
        plain = counts.best("recall", min_precision=MIN_PRECISION)
        confident = counts.best("recall", min_precision=MIN_PRECISION, confidence=0.95)
        n_plain_misses += misses_floor(plain, population)
        n_confident_misses += misses_floor(confident, population)
        n_without_point += confident is None
    return [
        population.name,
        f"{n_rows:,}",
        f"{n_plain_misses / n_trials:.1%}",
        f"{n_confident_misses / n_trials:.1%}",
        f"{n_without_point / n_trials:.1%}",
    ]


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m bench.studies.thresholds", description=__doc__)
    parser.add_argument("--trials", type=int, default=1000, help="samples for each row")
    n_trials = parser.parse_args(arguments).trials

    header = ["population", "rows", "misses", "with `confidence=0.95`", "and gives None"]
    rows = (simulate(population, n_rows, n_trials) for population, n_rows in DESIGNS)
    with warnings.catch_warnings():
        # Scores that say nothing sometimes look reversed by chance.
        warnings.filterwarnings("ignore", "The scores look reversed")
        print_table(header, rows)


if __name__ == "__main__":
    main()
