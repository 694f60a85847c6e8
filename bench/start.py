"""A short script as a whole process: on fastroc with an empty cache and with a full one, and on scikit-learn."""

import os
import subprocess
import sys
import tempfile

from .tables import duration, print_table, ratio
from .timing import TINY, assert_close, in_turn

SCRIPT = """
import numpy as np
import {library} as metrics

rng = np.random.default_rng(0)
y, classes, weight = rng.integers(0, 2, {rows}), rng.integers(0, 3, {rows}), rng.random({rows})
exact = 1 / (1 + np.exp(-rng.standard_normal({rows}) - y))
for score in (exact, exact.astype("float32")):
    print(metrics.roc_auc_score(y, score), metrics.average_precision_score(y, score))
    print(metrics.roc_curve(y, score)[1].mean(), metrics.precision_recall_curve(y, score)[0].mean())
    print(metrics.roc_auc_score(y, score, sample_weight=weight))
predicted = (exact > 0.5).astype(int)
print(metrics.f1_score(y, predicted), *metrics.confusion_matrix(y, predicted).ravel())
odds = rng.random(({rows}, 3)) + np.eye(3)[classes]
print(metrics.roc_auc_score(classes, odds / odds.sum(axis=1, keepdims=True), multi_class="ovr"))
"""


def run(library, rows, cache):
    command = [sys.executable, "-c", SCRIPT.format(library=library, rows=rows)]
    done = subprocess.run(command, check=True, stdout=subprocess.PIPE, env=os.environ | {"NUMBA_CACHE_DIR": cache})
    return [float(word) for word in done.stdout.split()]


def compare(rows, folder):
    calls = {
        "cold": lambda: run("fastroc", rows, tempfile.mkdtemp(dir=folder)),
        "warm": lambda: run("fastroc", rows, folder),
        "peer": lambda: run("sklearn.metrics", rows, folder),
    }
    *ours, peer = in_turn(calls, seconds_each=3).values()
    for each in ours:
        assert_close(each.answer, peer.answer, 1e-9)
    cells = (f"{duration(each.least)} ({ratio(peer.least / each.least)})" for each in ours)
    return [f"{rows:,}", *cells, duration(peer.least)]


def main():
    with tempfile.TemporaryDirectory() as folder:
        if not TINY:
            subprocess.run(
                [sys.executable, "-c", "import fastroc; fastroc.warmup(weighted=True)"],
                check=True,
                env=os.environ | {"NUMBA_CACHE_DIR": folder},
            )
        rows = (compare(n, folder) for n in ([500] if TINY else [500, 100_000, 10**6]))
        print_table(["rows", "fastroc, empty cache", "fastroc, full cache", "scikit-learn"], rows)


if __name__ == "__main__":
    main()
