"""Count how often 95% intervals hold the population's value.

Each cell has three percentages: the intervals that cover, those that warn and name a better
method, and those that cover once that advice is followed. `--trials 5` is a quick run.
"""

import argparse
import re
import warnings
from functools import partial

import numpy as np

import fastroc

from ..markdown import print_table
from .populations import TAIL_RATE, Design

N_RESAMPLES = 500

# A trial takes a design and a random generator, and draws a test set. It gives a call that
# computes an interval from that set, and the true value that the interval should hold.


def roc_auc_ci_trial(design, rng):
    rows = design.draw(rng)
    call = partial(fastroc.roc_auc_ci, rows.y, rows.score, **rows.options)
    return call, design.auc


def delong_test_trial(design, rng):
    rows = design.draw(rng)
    call = partial(fastroc.delong_test, rows.y, rows.score, rows.rival_score, **rows.options)
    return call, design.auc - design.rival_auc


def unpaired_test_trial(design, rng):
    first = design.draw(rng)
    second = design.draw(rng)
    first_counts = fastroc.threshold_counts(first.y, first.score)
    second_counts = fastroc.threshold_counts(second.y, second.rival_score)
    call = partial(fastroc.unpaired_test, first_counts, second_counts)
    return call, design.auc - design.rival_auc


def bootstrap_trial(design, rng, name, function=None):
    """Bootstrap the metric `name`. A metric that fastroc does not name is given as `function`."""
    rows = design.draw(rng)
    call = partial(
        fastroc.bootstrap_ci,
        rows.y,
        rows.score,
        function or name,
        n_resamples=N_RESAMPLES,
        seed=rng.integers(2**32),
        **rows.options,
    )
    return call, design.truth.metrics[name]


def youden_threshold(counts):
    scaled_youden = counts.tp * counts.negatives - counts.fp * counts.positives
    return counts.thresholds[scaled_youden.argmax()]


def recall_in_tail(counts):
    return counts.recall_at(fpr=TAIL_RATE)


def fpr_in_tail(counts):
    return counts.fpr_at(recall=1 - TAIL_RATE)


def macro_average_precision_trial(design, rng):
    """Draw equally likely classes, each of which has the design's prevalence and AUC."""
    n_classes = round(1 / design.prevalence)
    y = rng.integers(0, n_classes, design.n_units)
    scores = rng.standard_normal((design.n_units, n_classes))
    scores[np.arange(design.n_units), y] += design.positive_mean(design.auc)
    call = partial(
        fastroc.bootstrap_ci,
        y,
        scores,
        "average_precision",
        labels=range(n_classes),
        n_resamples=N_RESAMPLES,
        seed=rng.integers(2**32),
        undefined="skip",
        from_logits=False,
    )
    return call, design.truth.metrics["average_precision"]


def calibration_error_trial(design, rng):
    """Turn the scores into the population's true probabilities, whose calibration error is 0."""
    rows = design.draw(rng)
    shift = design.positive_mean(design.auc)
    log_odds = np.log(design.prevalence / (1 - design.prevalence)) + shift * (
        rows.score - shift / 2
    )
    call = partial(
        fastroc.bootstrap_ci,
        rows.y,
        1 / (1 + np.exp(-log_odds)),
        "calibration_error",
        n_resamples=N_RESAMPLES,
        seed=rng.integers(2**32),
    )
    return call, 0.0


def roc_band_trial(design, rng, fpr):
    """Take the interval of the band at one false positive rate."""
    rows = design.draw(rng)

    def call():
        band = fastroc.roc_band(
            rows.y, rows.score, n_resamples=N_RESAMPLES, seed=rng, **rows.options
        )
        nearest = np.abs(band.fpr - fpr).argmin()
        return band._replace(low=band.low[nearest], high=band.high[nearest])

    return call, np.interp(fpr, design.truth.fpr, design.truth.recall)


def outcome(call, truth):
    """Tell whether an interval covers, whether it gives advice, and whether it covers after it."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        interval = call()
        messages = " ".join(str(warning.message) for warning in caught)
        advice = re.search(r'Use method="(\w+)"', messages)
        advised_interval = interval
        if advice:
            advised_interval = call(method=advice[1])
    covers = interval.low <= truth <= interval.high
    covers_after_advice = advised_interval.low <= truth <= advised_interval.high
    return covers, advice is not None, covers_after_advice


def simulate(trial, design, n_trials):
    """Repeat a trial, and give its cell of the table."""
    has_independent_rows = design.cluster_size == 1 and design.negatives_kept == 1
    if trial is unpaired_test_trial and not has_independent_rows:
        return ""
    rng = np.random.default_rng(0)
    outcomes = []
    for _ in range(n_trials):
        call, truth = trial(design, rng)
        outcomes.append(outcome(call, truth))
    covered, warned, covered_after_advice = 100 * np.mean(outcomes, axis=0)
    return f"{covered:.0f} / {warned:.0f} / {covered_after_advice:.0f}"


DESIGNS = {
    "1,000 rows, AUC 0.76": Design(1000, auc=0.76),
    "2,000 rows, 2% positive, AUC 0.76": Design(2000, auc=0.76, prevalence=0.02),
    "1% positive, AUC 0.9, 1,000 rows with 1 negative in 100 kept": Design(
        1000, auc=0.9, prevalence=0.01, negatives_kept=0.01
    ),
    "500 rows, 10% positive and 3 times as spread, AUC 0.9": Design(
        500, auc=0.9, prevalence=0.1, positive_spread=3
    ),
    "200 rows, AUC 0.95": Design(200, auc=0.95),
    "30 rows, AUC 0.76": Design(30, auc=0.76),
    "30 rows, AUC 0.9": Design(30, auc=0.9),
    "30 rows, AUC 0.98": Design(30, auc=0.98),
    "100 one-class clusters of 8 rows, AUC 0.76": Design(
        100, auc=0.76, cluster_size=8, cluster_variance=0.5
    ),
    "the same without `cluster=`": Design(
        100, auc=0.76, cluster_size=8, cluster_variance=0.5, pass_cluster=False
    ),
    "5 clusters of 60 rows, AUC 0.76": Design(
        5, auc=0.76, cluster_size=60, cluster_variance=0.3, mixed_clusters=True
    ),
    "2 clusters of 100 rows, AUC 0.76": Design(
        2, auc=0.76, cluster_size=100, cluster_variance=0.3, mixed_clusters=True
    ),
}
FORMULA_TRIALS = {
    "`roc_auc_ci`": roc_auc_ci_trial,
    "`delong_test`": delong_test_trial,
    "`unpaired_test`": unpaired_test_trial,
}
KS = partial(bootstrap_trial, name="ks")
BOOTSTRAP_TRIALS = {
    '`"roc_auc"`': partial(bootstrap_trial, name="roc_auc"),
    '`"average_precision"`': partial(bootstrap_trial, name="average_precision"),
    '`"ks"`': KS,
}
RECALL_IN_TAIL = partial(bootstrap_trial, name="recall_in_tail", function=recall_in_tail)
FPR_IN_TAIL = partial(bootstrap_trial, name="fpr_in_tail", function=fpr_in_tail)
# Each of these trials has one design of its own.
FAR_TAILS = {
    "recall at an FPR of 0.001, 300 negatives": (RECALL_IN_TAIL, Design(600, auc=0.92)),
    "the same with 1,000 negatives": (RECALL_IN_TAIL, Design(2000, auc=0.92)),
    "the same with 5,000 negatives": (RECALL_IN_TAIL, Design(10_000, auc=0.92)),
    "FPR at a recall of 0.999, 1,000 positives": (FPR_IN_TAIL, Design(2000, auc=0.98)),
}
OTHER_BOOTSTRAPS = {
    "KS, 600 rows, AUC 0.5": (KS, Design(600, auc=0.5)),
    "KS, 600 rows, AUC 0.52": (KS, Design(600, auc=0.52)),
    "KS, 600 rows, AUC 0.6": (KS, Design(600, auc=0.6)),
    "calibration error, 600 rows of true probabilities": (
        calibration_error_trial,
        Design(600, auc=0.8),
    ),
    "the threshold of Youden's index, 300 rows": (
        partial(bootstrap_trial, name="threshold", function=youden_threshold),
        Design(300, auc=0.8),
    ),
    "macro average precision, 300 rows of 5 classes": (
        macro_average_precision_trial,
        Design(300, auc=0.8, prevalence=0.2),
    ),
    "`roc_band` at a false positive rate of 0.05, 100 rows": (
        partial(roc_band_trial, fpr=0.05),
        Design(100, auc=0.8),
    ),
}


def rows_by_design(trials, n_trials):
    """Yield a row for each design, with a cell for each trial."""
    for name, design in DESIGNS.items():
        cells = [simulate(trial, design, n_trials) for trial in trials.values()]
        yield [name, *cells]


def rows_by_case(cases, n_trials):
    for name, (trial, design) in cases.items():
        yield [name, simulate(trial, design, n_trials)]


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m bench.studies.coverage", description=__doc__)
    parser.add_argument("--trials", type=int, default=1000, help="the bootstrap has fewer")
    n_trials = parser.parse_args(arguments).trials
    n_bootstrap_trials = (n_trials + 1) // 2
    n_tail_trials = (n_trials + 4) // 5

    fastroc.set_num_threads(1)
    print_table(["data", *FORMULA_TRIALS], rows_by_design(FORMULA_TRIALS, n_trials))
    print_table(["data", *BOOTSTRAP_TRIALS], rows_by_design(BOOTSTRAP_TRIALS, n_bootstrap_trials))
    print_table(["bootstrap of", "result"], rows_by_case(OTHER_BOOTSTRAPS, n_bootstrap_trials))
    print_table(["far tail", "result"], rows_by_case(FAR_TAILS, n_tail_trials))


if __name__ == "__main__":
    main()
