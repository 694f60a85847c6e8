"""How often 95% intervals hold the population's value, how often they warn, and what following the warning gives.

Scores are normal within each class, so every true value is an integral. Labels are drawn too: no sample has exactly
the population's prevalence. `--trials 5` is a quick run.
"""

import argparse
import functools
import re
import warnings
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

import fastroc

from .tables import print_table
from .timing import sized

RESAMPLES = 500
NORMAL = NormalDist()
_cdf = np.vectorize(NORMAL.cdf)


class Design(NamedTuple):
    """`units` rows, or clusters of `size` rows. A share `alike` of the scores' variance belongs to the cluster."""

    units: int
    auc: float
    prevalence: float = 0.5
    spread: float = 1.0  # The positives' standard deviation. The negatives' is 1.
    size: int = 1
    alike: float = 0.0
    mixed: bool = False  # Whether a cluster holds both classes.
    kept: float = 1.0  # The share of negatives that is kept, with weights to make up for the rest.
    declared: bool = True  # Whether `cluster` is passed.

    @property
    def rival_auc(self):
        return 1 - 1.3 * (1 - self.auc)

    def gap(self, auc):
        return NORMAL.inv_cdf(auc) * (1 + self.spread**2) ** 0.5

    def draw(self, rng):
        """Labels, two correlated models, and the options that describe the sampling."""
        cluster = np.arange(self.units).repeat(self.size)
        share = self.prevalence / (self.prevalence + self.kept * (1 - self.prevalence))
        y = (rng.random(len(cluster)) if self.mixed else rng.random(self.units)[cluster]) < share
        if min(len(np.unique(cluster[side])) for side in (y, ~y)) < 2:  # There would be no interval.
            return self.draw(rng)
        shared = rng.standard_normal((2, self.units, 2))[:, cluster, y.astype(int)]
        own, other = self.alike**0.5 * shared + (1 - self.alike) ** 0.5 * rng.standard_normal((2, len(y)))
        a, b = (
            np.where(y, self.spread * noise + self.gap(auc), noise)
            for noise, auc in ((own, self.auc), (0.6 * own + 0.8 * other, self.rival_auc))
        )
        options = {"cluster": cluster} if self.size > 1 and self.declared else {}
        return y, a, b, options | ({"sample_weight": np.where(y, 1, 1 / self.kept)} if self.kept < 1 else {})


@functools.cache
def truths(design):
    thresholds = np.linspace(20, -20, 20_001)
    recall, fpr = _cdf((design.gap(design.auc) - thresholds) / design.spread), _cdf(-thresholds)
    tp, fp = design.prevalence * recall + 1e-300, (1 - design.prevalence) * fpr
    return {
        "roc_auc": design.auc,
        "average_precision": np.trapezoid(tp / (tp + fp), recall),
        "ks": abs(recall - fpr).max(),
        "threshold": thresholds[(recall - fpr).argmax()],
        "recall": lambda at: np.interp(at, fpr, recall),
    }


def roc_auc_ci(design, rng):
    y, a, _, options = design.draw(rng)
    return functools.partial(fastroc.roc_auc_ci, y, a, **options), design.auc


def delong_test(design, rng):
    y, a, b, options = design.draw(rng)
    return functools.partial(fastroc.delong_test, y, a, b, **options), design.auc - design.rival_auc


def unpaired_test(design, rng):
    (y, a, _, _), (other_y, _, b, _) = design.draw(rng), design.draw(rng)
    counts = fastroc.threshold_counts(y, a), fastroc.threshold_counts(other_y, b)
    return functools.partial(fastroc.unpaired_test, *counts), design.auc - design.rival_auc


def bootstrap(name, metric=None):
    def trial(design, rng):
        y, a, _, options = design.draw(rng)
        options |= {"n_resamples": RESAMPLES, "seed": rng.integers(2**32)}
        return functools.partial(fastroc.bootstrap_ci, y, a, metric or name, **options), truths(design)[name]

    return trial


def youden_threshold(counts):
    return counts.thresholds[(counts.tp * counts.negatives - counts.fp * counts.positives).argmax()]


def macro_average_precision(design, rng):
    classes = round(1 / design.prevalence)
    y = rng.integers(0, classes, design.units)
    scores = rng.standard_normal((design.units, classes)) + design.gap(design.auc) * np.eye(classes)[y]
    options = {"n_resamples": RESAMPLES, "seed": rng.integers(2**32), "undefined": "skip", "from_logits": False}
    call = functools.partial(fastroc.bootstrap_ci, y, scores, "average_precision", labels=range(classes), **options)
    return call, truths(design)["average_precision"]


def band(point):
    def trial(design, rng):
        y, a, _, options = design.draw(rng)

        def call():
            band = fastroc.roc_band(y, a, n_resamples=RESAMPLES, seed=rng, **options)
            return band._replace(low=band.low[point], high=band.high[point])

        return call, truths(design)["recall"](point / 200)

    return trial


def outcome(call, truth):
    """Whether it covers, whether it names a better method, and whether it covers once that advice is followed."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        first = call()
        advice = re.search(r'Use method="(\w+)"', " ".join(str(each.message) for each in caught))
        last = call(method=advice[1]) if advice else first
    return first.low <= truth <= first.high, bool(advice), last.low <= truth <= last.high


def cell(trial, design, trials):
    if trial is unpaired_test and (design.size > 1 or design.kept < 1):
        return ""
    rng = np.random.default_rng(0)
    covered, warned, advised = 100 * np.mean([outcome(*trial(design, rng)) for _ in range(trials)], axis=0)
    return f"{covered:.0f} / {warned:.0f} / {advised:.0f}"


DESIGNS = {
    "1,000 rows, AUC 0.76": Design(1000, 0.76),
    "2,000 rows, 2% positive, AUC 0.76": Design(2000, 0.76, 0.02),
    "1% positive, AUC 0.9, 1,000 rows with 1 negative in 100 kept": Design(1000, 0.9, 0.01, kept=0.01),
    "500 rows, 10% positive and 3 times as spread, AUC 0.9": Design(500, 0.9, 0.1, 3),
    "200 rows, AUC 0.95": Design(200, 0.95),
    "30 rows, AUC 0.76": Design(30, 0.76),
    "30 rows, AUC 0.9": Design(30, 0.9),
    "30 rows, AUC 0.98": Design(30, 0.98),
    "100 one-class clusters of 8 rows, AUC 0.76": Design(100, 0.76, size=8, alike=0.5),
    "the same without `cluster=`": Design(100, 0.76, size=8, alike=0.5, declared=False),
    "5 clusters of 60 rows, AUC 0.76": Design(5, 0.76, size=60, alike=0.3, mixed=True),
    "2 clusters of 100 rows, AUC 0.76": Design(2, 0.76, size=100, alike=0.3, mixed=True),
}
FORMULAS = {"`roc_auc_ci`": roc_auc_ci, "`delong_test`": delong_test, "`unpaired_test`": unpaired_test}
BOOTSTRAPS = {f'`"{name}"`': bootstrap(name) for name in ("roc_auc", "average_precision", "ks")}
OTHERS = {
    "the threshold of Youden's index, 300 rows": (bootstrap("threshold", youden_threshold), Design(300, 0.8)),
    "macro average precision, 300 rows of 5 classes": (macro_average_precision, Design(300, 0.8, 0.2)),
    "`roc_band` at a false positive rate of 0.05, 100 rows": (band(10), Design(100, 0.8)),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=sized(1000, tiny=2), help="halved for the bootstrap")
    trials = parser.parse_known_args()[0].trials
    fewer = (trials + 1) // 2
    fastroc.set_num_threads(1)
    for methods, count in (FORMULAS, trials), (BOOTSTRAPS, fewer):
        rows = ([name, *(cell(each, design, count) for each in methods.values())] for name, design in DESIGNS.items())
        print_table(["data", *methods], rows)
    print_table(["bootstrap of", "result"], ([name, cell(*case, fewer)] for name, case in OTHERS.items()))


if __name__ == "__main__":
    main()
