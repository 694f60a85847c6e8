"""Ways to sample a test set, from populations whose true metrics are known.

Scores are normal within each class, so every true value is an integral. Labels are drawn too, so
no sample has exactly the population's prevalence.
"""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.stats import norm

# The false positive rate, or the false negative rate, at which the far tails are read.
TAIL_RATE = 0.001


class DrawnRows(NamedTuple):
    """Labels, two correlated models' scores, and the arguments that describe the sampling."""

    y: np.ndarray
    score: np.ndarray
    rival_score: np.ndarray
    options: dict


class Truth(NamedTuple):
    """The population's metrics by name, and its ROC curve."""

    metrics: dict[str, float]
    fpr: np.ndarray
    recall: np.ndarray


@dataclass(frozen=True)
class Design:
    """A population, and how a test set is sampled from it.

    Attributes
    ----------
    n_units : int
        The number of rows, or of clusters if `cluster_size` is above 1.
    auc, prevalence : float
        Of the population.
    positive_spread : float
        The standard deviation of the positives' scores. The negatives' is 1.
    cluster_size : int
        The rows in each cluster.
    cluster_variance : float
        The share of the scores' variance that the rows of a cluster have in common.
    mixed_clusters : bool
        Whether a cluster holds both classes.
    negatives_kept : float
        The share of the negatives that is sampled. Weights make up for the rest.
    pass_cluster : bool
        Whether fastroc is told about the clusters.
    """

    n_units: int
    auc: float
    prevalence: float = 0.5
    positive_spread: float = 1.0
    cluster_size: int = 1
    cluster_variance: float = 0.0
    mixed_clusters: bool = False
    negatives_kept: float = 1.0
    pass_cluster: bool = True

    @property
    def rival_auc(self):
        """The AUC of the second model, which misranks 1.3 times as many pairs."""
        return 1 - 1.3 * (1 - self.auc)

    def positive_mean(self, auc):
        """Give the mean of the positives' scores that results in `auc`. The negatives' is 0."""
        return norm.ppf(auc) * (1 + self.positive_spread**2) ** 0.5

    @functools.cached_property
    def truth(self):
        """The first model's metrics in the population, integrated over a grid of thresholds."""
        thresholds = np.linspace(20, -20, 20_001)
        recall = norm.cdf((self.positive_mean(self.auc) - thresholds) / self.positive_spread)
        fpr = norm.cdf(-thresholds)
        # The tiny term keeps the precision defined where nothing is flagged.
        tp = self.prevalence * recall + 1e-300
        fp = (1 - self.prevalence) * fpr
        youden = recall - fpr
        metrics = {
            "roc_auc": self.auc,
            "average_precision": np.trapezoid(tp / (tp + fp), recall),
            "ks": abs(youden).max(),
            "threshold": thresholds[youden.argmax()],
            "recall_in_tail": np.interp(TAIL_RATE, fpr, recall),
            "fpr_in_tail": np.interp(1 - TAIL_RATE, recall, fpr),
        }
        return Truth(metrics, fpr, recall)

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
        score = self._scores(y, noise, self.auc)
        rival_score = self._scores(y, rival_noise, self.rival_auc)

        options = {}
        if self.cluster_size > 1 and self.pass_cluster:
            options["cluster"] = cluster
        if self.negatives_kept < 1:
            options["sample_weight"] = np.where(y, 1, 1 / self.negatives_kept)
        return DrawnRows(y, score, rival_score, options)

    def _draw_labels(self, rng, cluster):
        """Draw labels until each class is in two clusters, since fewer give no interval."""
        sampled_negatives = self.negatives_kept * (1 - self.prevalence)
        positive_share = self.prevalence / (self.prevalence + sampled_negatives)
        while True:
            if self.mixed_clusters:
                y = rng.random(len(cluster)) < positive_share
            else:
                y = rng.random(self.n_units)[cluster] < positive_share
            n_positive_clusters = len(np.unique(cluster[y]))
            n_negative_clusters = len(np.unique(cluster[~y]))
            if n_positive_clusters >= 2 and n_negative_clusters >= 2:
                return y

    def _scores(self, y, noise, auc):
        return np.where(y, self.positive_spread * noise + self.positive_mean(auc), noise)
