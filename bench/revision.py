"""This checkout against another commit of fastroc, timed in turn: `python -m bench.revision COMMIT`."""

import argparse
import functools
import importlib
import io
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np

import fastroc

from . import data
from .tables import duration, print_table, spread
from .timing import assert_close, compile_for, in_turn

CASES = [
    ("AUC, 10M float32", "roc_auc_score", (10**7, "float32"), False),
    ("AUC, 10M float32, 1% positive", "roc_auc_score", (10**7, "float32", 0.01), False),
    ("AUC, 1M float64", "roc_auc_score", (10**6, "float64"), False),
    ("average precision, 1M float64", "average_precision_score", (10**6, "float64"), False),
    ("weighted AUC, 1M float64", "roc_auc_score", (10**6, "float64"), True),
    ("roc_curve, 1M float64", "roc_curve", (10**6, "float64"), False),
    ("AUC, 10M float64", "roc_auc_score", (10**7, "float64"), False),
    *((f"AUC, {n:,} float32", "roc_auc_score", (n, "float32"), False) for n in (100, 1000, 10**4, 10**5, 10**6)),
]


def imported(commit, folder):
    """The package imports its own modules relatively, so it works under another name."""
    archive = subprocess.run(
        ["git", "archive", "--format=zip", f"{commit}:fastroc"], check=True, stdout=subprocess.PIPE
    )
    zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(Path(folder, "fastroc_other"))
    sys.path.insert(0, folder)
    return importlib.import_module("fastroc_other")


def compare(other, name, function, sample, weighted):
    y, score = data.standard(*sample)
    weight = np.random.default_rng(1).random(len(y)) if weighted else None
    calls = {
        each: functools.partial(getattr(each, function), y, score, sample_weight=weight) for each in (fastroc, other)
    }
    compile_for(calls[fastroc])
    ours, theirs = in_turn(calls).values()
    assert_close(ours.answer, theirs.answer, 1e-12)
    return [name, duration(ours.least), spread(ours), duration(theirs.least), f"{theirs.least / ours.least:.2f}x"]


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.revision", description=__doc__)
    parser.add_argument("commit")
    commit = parser.parse_args().commit
    with tempfile.TemporaryDirectory() as folder:
        other = imported(commit, folder)
        print_table(["workload", "fastroc", "spread", commit, "gain"], (compare(other, *case) for case in CASES))


if __name__ == "__main__":
    main()
