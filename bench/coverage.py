"""How often 95% intervals hold the true value, in seeded simulations of 5,000 rows."""

from statistics import NormalDist

import numpy as np

import fastroc

from .tables import print_table

ROWS, TRIALS, RESAMPLES, CLUSTERS = 5000, 2000, 1000, 200
NORMAL = NormalDist()
# Each class's scores are normal with variance 1, and their means are 1 apart.
TRUE_AUC, TRUE_KS = NORMAL.cdf(1 / 2**0.5), 2 * NORMAL.cdf(0.5) - 1
_SCORES = [NORMAL.inv_cdf(share) + 1 for share in (np.arange(100_000) + 0.5) / 100_000]
_RECALL, _FPR = (np.array([NORMAL.cdf(mean - score) for score in _SCORES]) for mean in (1, 0))


def true_average_precision(prevalence):
    return np.mean(prevalence * _RECALL / (prevalence * _RECALL + (1 - prevalence) * _FPR))


def independent(rng, prevalence):
    y = rng.random(ROWS) < prevalence
    return y, lambda: rng.standard_normal(ROWS) + y, None


def clustered(rng):
    """The 25 rows of a cluster share a class, and half of their scores' variance."""
    cluster = np.arange(ROWS) % CLUSTERS
    y = (rng.random(CLUSTERS) < 0.5)[cluster]
    return y, lambda: (rng.standard_normal(CLUSTERS)[cluster] + rng.standard_normal(ROWS)) / 2**0.5 + y, cluster


def covered(rng, y, model, cluster):
    a, b = model(), model()
    # Resampling within classes takes the sample's prevalence as given, and resampling clusters does not.
    precision = true_average_precision(y.mean() if cluster is None else 0.5)
    results = [
        (fastroc.roc_auc_ci(y, a, cluster=cluster), TRUE_AUC),
        (fastroc.delong_test(y, a, b, cluster=cluster), 0),
    ]
    for metric, truth in {"roc_auc": TRUE_AUC, "average_precision": precision, "ks": TRUE_KS}.items():
        results.append((fastroc.bootstrap_ci(y, a, metric, n_resamples=RESAMPLES, cluster=cluster, seed=rng), truth))
    return [result.low <= truth <= result.high for result, truth in results]


def main():
    designs = {
        "balanced": lambda rng: independent(rng, 0.5),
        "2% positive": lambda rng: independent(rng, 0.02),
        "clustered, with `cluster=`": clustered,
        "clustered, without it": lambda rng: (*clustered(rng)[:2], None),
    }
    rows = []
    for name, design in designs.items():
        rng = np.random.default_rng(0)
        shares = np.mean([covered(rng, *design(rng)) for _ in range(TRIALS)], axis=0)
        rows.append([name, *(f"{share:.1%}" for share in shares)])
    print_table(["data", "`roc_auc_ci`", "`delong_test`", "bootstrap AUC", "bootstrap AP", "bootstrap KS"], rows)


if __name__ == "__main__":
    main()
