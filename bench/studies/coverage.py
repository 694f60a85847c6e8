"""Count how often the default 95% intervals hold the population's value, and how wide they are.

Each cell has the percentage that cover, and then their mean width as a multiple of 3.92 standard
deviations of the estimate, which a normal interval with a known variance would have. Any warning of
narrowness or of nan stops the study. `--trials 5` is a quick run.
"""

import argparse
import warnings
from functools import partial

import numpy as np

import fastroc

from ..markdown import print_table
from .populations import HELD_OUT_DESIGNS, RECALL_FPR, TAIL_RATE, TUNING_DESIGNS, Design

N_RESAMPLES = 500
LOSSES = ("log_loss", "brier")

# A trial takes a design and a random generator, and draws a test set. It gives a result whose first
# three fields are an estimate and its limits, and the true value that those should hold. It gives
# None for a design that it does not suit.


def models_of(design, rows, metric):
    """Give the two models' scores, as probabilities if the metric needs those."""
    if metric not in LOSSES:
        return {"first": rows.score, "rival": rows.rival_score}
    return {
        "first": design.probabilities(rows.score),
        "rival": design.probabilities(rows.rival_score, is_rival=True),
    }


def compared(design, rng, metric, fpr):
    rows = design.draw(rng)
    folds = None
    if design.n_folds > 1:
        # Deal the rows of each class out in turn.
        folds = rows.y.argsort(kind="stable").argsort() % design.n_folds
    models = models_of(design, rows, metric)
    metric = "recall" if fpr else metric
    return fastroc.compare(rows.y, models, metric, fpr=fpr, folds=folds, **rows.options)


def interval_trial(design, rng, metric, fpr=None):
    return compared(design, rng, metric, fpr).intervals["first"], design.truth[metric]


def paired_trial(design, rng, metric, fpr=None):
    test = compared(design, rng, metric, fpr).test("first", "rival")
    return test, design.truth[metric] - design.rival_truth[metric]


def unpaired_trial(design, rng):
    if not design.has_plain_rows or design.n_folds > 1:
        return None
    first = design.draw(rng)
    second = design.draw(rng)
    first_counts = fastroc.threshold_counts(first.y, first.score)
    second_counts = fastroc.threshold_counts(second.y, second.rival_score)
    test = fastroc.unpaired_test(first_counts, second_counts)
    return test, design.truth["roc_auc"] - design.rival_truth["roc_auc"]


def bootstrap_trial(design, rng, metric, function=None):
    """Bootstrap a metric by name. One that fastroc does not name is given as `function`."""
    if design.n_folds > 1:
        return None
    rows = design.draw(rng)
    score = models_of(design, rows, metric)["first"]
    interval = fastroc.bootstrap_ci(
        rows.y, score, function or metric, n_resamples=N_RESAMPLES, seed=rng, **rows.options
    )
    return interval, design.truth[metric]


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
    scores[np.arange(design.n_units), y] += design.positive_mean()
    interval = fastroc.bootstrap_ci(
        y,
        scores,
        "average_precision",
        labels=range(n_classes),
        n_resamples=N_RESAMPLES,
        seed=rng,
        undefined="skip",
        from_logits=False,
    )
    return interval, design.truth["average_precision"]


def calibration_error_trial(design, rng):
    """Use the population's true probabilities, whose calibration error is 0."""
    rows = design.draw(rng)
    interval = fastroc.bootstrap_ci(
        rows.y,
        design.probabilities(rows.score),
        "calibration_error",
        n_resamples=N_RESAMPLES,
        seed=rng,
    )
    return interval, 0.0


def roc_band_trial(design, rng):
    """Take the interval of the band at one false positive rate."""
    rows = design.draw(rng)
    band = fastroc.roc_band(rows.y, rows.score, n_resamples=N_RESAMPLES, seed=rng)
    nearest = np.abs(band.fpr - RECALL_FPR).argmin()
    estimate = fastroc.threshold_counts(rows.y, rows.score).recall_at(RECALL_FPR)
    return (estimate, band.low[nearest], band.high[nearest]), design.truth["recall"]


def coverage_and_width(trial, design, n_trials):
    """Repeat a trial, and give the share that cover and their relative width, or else None."""
    rng = np.random.default_rng(0)
    outcomes = []
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        # `recall_at` gives this advice about its own estimate.
        warnings.filterwarnings("ignore", ".* finer than the rows can measure")
        for _ in range(n_trials):
            outcome = trial(design, rng)
            if outcome is None:
                return None
            result, truth = outcome
            outcomes.append([*result[:3], truth])

    estimate, low, high, truth = np.transpose(outcomes)
    coverage = np.mean((low <= truth) & (truth <= high))
    with np.errstate(divide="ignore"):
        return coverage, np.mean(high - low) / (3.92 * estimate.std())


def cell(trial, design, n_trials):
    result = coverage_and_width(trial, design, n_trials)
    if result is None:
        return ""
    coverage, width = result
    return f"{100 * coverage:.0f} / {width:.1f}"


def for_each_metric(trial):
    return {
        "ROC AUC": partial(trial, metric="roc_auc"),
        "average precision": partial(trial, metric="average_precision"),
        "recall": partial(trial, metric="recall", fpr=RECALL_FPR),
        "log loss": partial(trial, metric="log_loss"),
        "Brier": partial(trial, metric="brier"),
    }


INTERVAL_TRIALS = for_each_metric(interval_trial)
TEST_TRIALS = for_each_metric(paired_trial) | {"`unpaired_test`": unpaired_trial}
KS = partial(bootstrap_trial, metric="ks")
BOOTSTRAP_TRIALS = {
    "ROC AUC": partial(bootstrap_trial, metric="roc_auc"),
    "average precision": partial(bootstrap_trial, metric="average_precision"),
    "KS": KS,
    "log loss": partial(bootstrap_trial, metric="log_loss"),
}

RECALL_IN_TAIL = partial(bootstrap_trial, metric="recall_in_tail", function=recall_in_tail)
FPR_IN_TAIL = partial(bootstrap_trial, metric="fpr_in_tail", function=fpr_in_tail)
COMPARED_IN_TAIL = partial(interval_trial, metric="recall_in_tail", fpr=TAIL_RATE)
# Each of these trials has one design of its own.
OTHER_CASES = {
    "`compare`, recall at an FPR of 0.001, 1,400 negatives": (COMPARED_IN_TAIL, Design(2800, 0.92)),
    "the same with 5,000 negatives": (COMPARED_IN_TAIL, Design(10_000, auc=0.92)),
    "bootstrap of that recall, 300 negatives": (RECALL_IN_TAIL, Design(600, auc=0.92)),
    "the same with 1,000 negatives": (RECALL_IN_TAIL, Design(2000, auc=0.92)),
    "the same with 5,000": (RECALL_IN_TAIL, Design(10_000, auc=0.92)),
    "bootstrap of FPR at a recall of 0.999, 1,000 positives": (FPR_IN_TAIL, Design(2000, auc=0.98)),
    "bootstrap of KS, 600 rows, AUC 0.5": (KS, Design(600, auc=0.5)),
    "the same with AUC 0.52": (KS, Design(600, auc=0.52)),
    "the same with AUC 0.6": (KS, Design(600, auc=0.6)),
    "bootstrap of the calibration error, 600 true probabilities": (
        calibration_error_trial,
        Design(600, auc=0.8),
    ),
    "bootstrap of the threshold of Youden's index, 300 rows": (
        partial(bootstrap_trial, metric="threshold", function=youden_threshold),
        Design(300, auc=0.8),
    ),
    "bootstrap of macro average precision, 300 rows of 5 classes": (
        macro_average_precision_trial,
        Design(300, auc=0.8, prevalence=0.2),
    ),
    "`roc_band` at an FPR of 0.05, 100 rows": (roc_band_trial, Design(100, auc=0.8)),
}


def rows_by_design(trials, n_trials):
    """Yield a row for each design, with a cell for each trial."""
    for title, designs in ("tuned on", TUNING_DESIGNS), ("held out", HELD_OUT_DESIGNS):
        yield [f"**{title}**", *[""] * len(trials)]
        for name, design in designs.items():
            yield [name, *(cell(trial, design, n_trials) for trial in trials.values())]


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m bench.studies.coverage", description=__doc__)
    parser.add_argument("--trials", type=int, default=2000, help="the bootstrap has a quarter")
    n_trials = parser.parse_args(arguments).trials
    n_bootstrap_trials = (n_trials + 3) // 4

    fastroc.set_num_threads(1)
    print_table(["one model", *INTERVAL_TRIALS], rows_by_design(INTERVAL_TRIALS, n_trials))
    print_table(["two models", *TEST_TRIALS], rows_by_design(TEST_TRIALS, n_trials))
    bootstrap_rows = rows_by_design(BOOTSTRAP_TRIALS, n_bootstrap_trials)
    print_table(["bootstrap", *BOOTSTRAP_TRIALS], bootstrap_rows)
    other_rows = ([name, cell(*case, n_bootstrap_trials)] for name, case in OTHER_CASES.items())
    print_table(["other cases", "result"], other_rows)


if __name__ == "__main__":
    main()
