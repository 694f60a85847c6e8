"""A short script, timed as a whole process: `python start_script.py MODULE ROWS`.

MODULE is `fastroc` or `sklearn.metrics`. The script prints its figures, so that they can be
compared.
"""

import importlib
import sys

import numpy as np


def main(metrics, n_rows):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, n_rows)
    weight = rng.random(n_rows)
    probability = 1 / (1 + np.exp(-rng.standard_normal(n_rows) - y))

    for score in (probability, probability.astype("float32")):
        print(metrics.roc_auc_score(y, score))
        print(metrics.average_precision_score(y, score))
        _, recall, _ = metrics.roc_curve(y, score)
        print(recall.mean())
        precision, _, _ = metrics.precision_recall_curve(y, score)
        print(precision.mean())
        print(metrics.roc_auc_score(y, score, sample_weight=weight))

    predicted = (probability > 0.5).astype(int)
    print(metrics.f1_score(y, predicted))
    print(*metrics.confusion_matrix(y, predicted).ravel())

    classes = rng.integers(0, 3, n_rows)
    odds = rng.random((n_rows, 3)) + np.eye(3)[classes]
    probabilities = odds / odds.sum(axis=1, keepdims=True)
    print(metrics.roc_auc_score(classes, probabilities, multi_class="ovr"))


if __name__ == "__main__":
    main(importlib.import_module(sys.argv[1]), int(sys.argv[2]))
