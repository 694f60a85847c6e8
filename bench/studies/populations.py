"""Ways to sample a test set, from populations whose true metrics are known.

A true value is that of evenly spaced quantiles of each class's scores, as scikit-learn measures
them. Labels are drawn too, so no sample has exactly the population's prevalence.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri
from sklearn import metrics

# The false positive rate at which recall is read.
RECALL_FPR = 0.05
# The false positive rate, or the false negative rate, at which the far tails are read.
TAIL_RATE = 0.001
_N_QUANTILES = 200_000


class DrawnRows(NamedTuple):
    """Labels, two correlated models' scores, and the arguments that describe the sampling."""

    y: np.ndarray
    score: np.ndarray
    rival_score: np.ndarray
    options: dict


def unchanged(values):
    return values


def skewed(noise):
    """Turn normal noise into exponential noise."""
    return -np.log(ndtr(-noise)) - 1


def heavy_tailed(noise):
    """Turn normal noise into Student's t with two degrees of freedom, which has no variance."""
    below = ndtr(noise)
    return (2 * below - 1) / np.sqrt(2 * below * ndtr(-noise))


def saturated(scores):
    """Tie the scores at each end, as a forest's votes of 0 and 1 are tied."""
    return scores.clip(0, 1.5)


@dataclass(frozen=True)
class Design:
    """A population, and how a test set is sampled from it.

    Attributes
    ----------
    n_units : int
        The number of rows, or of clusters if `cluster_size` is above 1.
    auc, prevalence : float
        Of the population. The AUC is that of normal noise, before any of the changes below.
    positive_spread : float
        The standard deviation of the positives' scores. The negatives' is 1.
    noise, reported : callable
        What turns normal noise into the scores' noise, and the scores into those reported.
    mislabelled : float
        The share of each class that has the other class's scores.
    missed : float
        The share of the positives that score below every negative.
    rival_breaks : float
        If above 0, the second model is the first, but for this share of rows, which score 3 lower.
    overconfidence : float
        The factor by which the first model's log-odds are too large.
    cluster_size : int
        The rows in each cluster.
    cluster_variance : float
        The share of the scores' variance that the rows of a cluster have in common.
    mixed_clusters : bool
        Whether a cluster holds both classes.
    negatives_kept : float
        The share of the negatives that is sampled. Weights make up for the rest.
    chance_kept : callable, optional
        Gives the chance that each of the rows is kept, from its label and the first model's score.
        Weights make up for the rest.
    n_folds : int
        The number of folds that `compare` is told of, if it is above 1.
    """

    n_units: int
    auc: float
    prevalence: float = 0.5
    positive_spread: float = 1.0
    noise: Callable = unchanged
    reported: Callable = unchanged
    mislabelled: float = 0.0
    missed: float = 0.0
    rival_breaks: float = 0.0
    overconfidence: float = 1.0
    cluster_size: int = 1
    cluster_variance: float = 0.0
    mixed_clusters: bool = False
    negatives_kept: float = 1.0
    chance_kept: Callable | None = None
    n_folds: int = 1

    @property
    def has_plain_rows(self):
        """Whether the rows are independent, and of equal weight."""
        return self.cluster_size == 1 and self.negatives_kept == 1 and self.chance_kept is None

    def positive_mean(self, is_rival=False):
        """Give the mean of the positives' scores. The rival misranks 1.3 times as many pairs."""
        auc = 1 - 1.3 * (1 - self.auc) if is_rival and not self.rival_breaks else self.auc
        return ndtri(auc) * (1 + self.positive_spread**2) ** 0.5

    def probabilities(self, scores, is_rival=False):
        """Turn scores into probabilities, which are true ones if the design is plainly normal."""
        shift = self.positive_mean(is_rival)
        log_odds = logit(self.prevalence) + shift * (scores - shift / 2)
        return expit(log_odds if is_rival else self.overconfidence * log_odds)

    @functools.cached_property
    def truth(self):
        """The first model's metrics in the population, by name."""
        return self._population_metrics(is_rival=False)

    @functools.cached_property
    def rival_truth(self):
        return self._population_metrics(is_rival=True)

    def _population_metrics(self, is_rival):
        # Each class has the quantiles of its own scores, and those of the other's.
        noise = np.tile(ndtri((np.arange(_N_QUANTILES) + 0.5) / _N_QUANTILES), 4)
        y = np.repeat([True, True, False, False], _N_QUANTILES)
        looks_positive = np.repeat([True, False, True, False], _N_QUANTILES)
        weight = np.where(y, self.prevalence, 1 - self.prevalence)
        weight *= np.where(y == looks_positive, 1 - self.mislabelled, self.mislabelled)
        score = self._scores(looks_positive, noise, is_rival)

        # Each of those also has a part whose scores fall.
        share, fall = self._falls(y, is_rival)
        y = np.tile(y, 2)
        score = np.concatenate([score, score - fall])
        weight = np.concatenate([weight * (1 - share), weight * share])
        probability = self.probabilities(score, is_rival)

        fpr, recall, thresholds = metrics.roc_curve(y, score, sample_weight=weight)
        return {
            "roc_auc": metrics.auc(fpr, recall),
            "average_precision": metrics.average_precision_score(y, score, sample_weight=weight),
            "log_loss": metrics.log_loss(y, probability, sample_weight=weight),
            "brier": metrics.brier_score_loss(y, probability, sample_weight=weight),
            "ks": abs(recall - fpr).max(),
            "threshold": thresholds[(recall - fpr).argmax()],
            "recall": np.interp(RECALL_FPR, fpr, recall),
            "recall_in_tail": np.interp(TAIL_RATE, fpr, recall),
            "fpr_in_tail": np.interp(1 - TAIL_RATE, recall, fpr),
        }

    def draw(self, rng):
        """Draw one test set."""
        cluster = np.arange(self.n_units).repeat(self.cluster_size)
        y = self._draw_labels(rng, cluster)

        # Two independent columns of noise, each with a part for the cluster's class and a part
        # for the row.
        cluster_noise = rng.standard_normal((2, self.n_units, 2))[:, cluster, y.astype(int)]
        row_noise = rng.standard_normal((2, len(y)))
        noise, independent_noise = (
            self.cluster_variance**0.5 * cluster_noise
            + (1 - self.cluster_variance) ** 0.5 * row_noise
        )
        # The two models' noise has a correlation of 0.6.
        rival_noise = 0.6 * noise + 0.8 * independent_noise
        looks_positive = y ^ (rng.random(len(y)) < self.mislabelled)
        score = self._scores(looks_positive, noise, is_rival=False)
        rival_score = self._scores(looks_positive, rival_noise, is_rival=True)
        if self.rival_breaks:
            rival_score = score.copy()
        chances = rng.random(len(y))
        for scores, is_rival in (score, False), (rival_score, True):
            share, fall = self._falls(y, is_rival)
            scores -= fall * (chances < share)

        options = {}
        if self.cluster_size > 1:
            options["cluster"] = cluster
        if self.negatives_kept < 1:
            options["sample_weight"] = np.where(y, 1, 1 / self.negatives_kept)
        if self.chance_kept is None:
            return DrawnRows(y, score, rival_score, options)
        chance = self.chance_kept(y, score)
        kept = rng.random(len(y)) < chance
        weights = {"sample_weight": 1 / chance[kept]}
        return DrawnRows(y[kept], score[kept], rival_score[kept], weights)

    def _falls(self, y, is_rival):
        """Give each row's chance of scoring lower than its class would, and how much lower."""
        if is_rival and self.rival_breaks:
            return self.rival_breaks, 3
        return self.missed * y, 15

    def _draw_labels(self, rng, cluster):
        """Draw labels until each class is in two clusters a fold, since fewer give no interval."""
        sampled_negatives = self.negatives_kept * (1 - self.prevalence)
        positive_share = self.prevalence / (self.prevalence + sampled_negatives)
        while True:
            if self.mixed_clusters:
                y = rng.random(len(cluster)) < positive_share
            else:
                y = rng.random(self.n_units)[cluster] < positive_share
            n_positive_clusters = len(np.unique(cluster[y]))
            n_negative_clusters = len(np.unique(cluster[~y]))
            if min(n_positive_clusters, n_negative_clusters) >= 2 * self.n_folds:
                return y

    def _scores(self, looks_positive, normal_noise, is_rival):
        noise = self.noise(normal_noise)
        of_positives = self.positive_spread * noise + self.positive_mean(is_rival)
        return self.reported(np.where(looks_positive, of_positives, noise))


def mostly_if_high(y, score):
    return np.where(score > -0.5, 0.25, 0.015)


def rising_with_score(y, score):
    return 0.002 + 0.3 * expit(2 * (score - 2))


def mostly_if_extreme(y, score):
    return np.where(abs(score - 0.5) > 1.2, 0.3, 0.03)


def all_positives_and_high_negatives(y, score):
    return np.where(y, 1, np.select([score > 2, score > 1], [0.5, 0.1], 0.01))


# The designs on which the methods' constants and rules were chosen.
TUNING_DESIGNS = {
    "1,000 rows, AUC 0.76": Design(1000, auc=0.76),
    "2,000 rows, 2% positive, AUC 0.76": Design(2000, auc=0.76, prevalence=0.02),
    "1,000 rows, 1% positive, AUC 0.95": Design(1000, auc=0.95, prevalence=0.01),
    "1% positive, AUC 0.9, 1,000 rows with 1 negative in 100 kept": Design(
        1000, auc=0.9, prevalence=0.01, negatives_kept=0.01
    ),
    "1,600 rows, AUC 0.86, low scores 17 times as heavy": Design(
        8000, auc=0.856, prevalence=0.3, chance_kept=mostly_if_high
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
    "5 clusters of 60 rows, AUC 0.76": Design(
        5, auc=0.76, cluster_size=60, cluster_variance=0.3, mixed_clusters=True
    ),
    "2 clusters of 100 rows, AUC 0.76": Design(
        2, auc=0.76, cluster_size=100, cluster_variance=0.3, mixed_clusters=True
    ),
    "1,000 rows in 10 folds, 10% positive, AUC 0.8": Design(
        1000, auc=0.8, prevalence=0.1, n_folds=10
    ),
    "100 rows, 5% of positives wholly missed": Design(100, auc=0.9999, missed=0.05),
    "1,000 rows, models that differ on 1%": Design(
        1000, auc=0.96, prevalence=0.3, rival_breaks=0.01
    ),
    "heavy-tailed, 150 rows": Design(150, auc=0.995, noise=heavy_tailed),
    "saturated at both ends, 400 rows, 20% positive": Design(
        400, auc=0.95, prevalence=0.2, reported=saturated
    ),
    "all of 200 positives, and negatives weighted by score band": Design(
        10_000, auc=0.9, prevalence=0.02, chance_kept=all_positives_and_high_negatives
    ),
}
# The designs that played no part in that choice.
HELD_OUT_DESIGNS = {
    "skewed, 60 rows": Design(60, auc=0.85, noise=skewed),
    "skewed, 2,000 rows, 5% positive": Design(2000, auc=0.9, prevalence=0.05, noise=skewed),
    "heavy-tailed, 300 rows, 30% positive": Design(
        300, auc=0.9, prevalence=0.3, noise=heavy_tailed
    ),
    "heavy-tailed, 3,000 rows, 2% positive": Design(
        3000, auc=0.99, prevalence=0.02, noise=heavy_tailed
    ),
    "rounded to whole numbers, 100 rows": Design(100, auc=0.85, reported=np.round),
    "saturated, 1,500 rows, 5% positive": Design(
        1500, auc=0.9, prevalence=0.05, reported=saturated
    ),
    "weights that fall smoothly with the score, 900 rows": Design(
        20_000, auc=0.85, prevalence=0.2, chance_kept=rising_with_score
    ),
    "weights that are greatest at middling scores, 700 rows": Design(
        6000, auc=0.8, prevalence=0.3, chance_kept=mostly_if_extreme
    ),
    "overconfident, 1,000 rows, 0.3% mislabelled": Design(
        1000, auc=0.999, mislabelled=0.003, overconfidence=2
    ),
    "overconfident, 5,000 rows, 0.2% mislabelled": Design(
        5000, auc=0.999, mislabelled=0.002, overconfidence=2
    ),
    "skewed, 2,000 rows, 5% positive, models that differ on 3%": Design(
        2000, auc=0.9, prevalence=0.05, noise=skewed, rival_breaks=0.03
    ),
    "skewed, 12 one-class clusters of 20 rows": Design(
        12, auc=0.8, noise=skewed, cluster_size=20, cluster_variance=0.4
    ),
}
