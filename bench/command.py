"""`fastroc report` against a pandas and scikit-learn script, each as a whole process, on 10M rows of Parquet."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from . import data
from .tables import duration, print_table, ratio, timed

SCRIPT = """
import sys, pandas
from sklearn.metrics import average_precision_score, roc_auc_score
frame = pandas.read_parquet(sys.argv[1], columns=["y", "score"])
print(roc_auc_score(frame.y, frame.score), average_precision_score(frame.y, frame.score))
"""


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], check=True, capture_output=True, text=True).stdout


def compare(dtype, path):
    y, score = data.standard(10**7, dtype)
    pd.DataFrame({"y": y, "score": score}).to_parquet(path)
    ours, our_time = timed(lambda: python("-m", "fastroc", "report", path, "--label=y", "--score=score", "--json"), 5)
    theirs, their_time = timed(lambda: python("-c", SCRIPT, path), 1)
    (model,) = json.loads(ours)["models"]
    np.testing.assert_allclose([model["roc_auc"], model["average_precision"]], np.float64(theirs.split()), 1e-12)
    return [dtype, duration(our_time), duration(their_time), ratio(their_time / our_time)]


def main():
    with tempfile.TemporaryDirectory() as folder:
        rows = [compare(dtype, Path(folder, "predictions.parquet")) for dtype in ("float32", "float64")]
    print_table(["10M scores", "fastroc report", "pandas and scikit-learn", "ratio"], rows)


if __name__ == "__main__":
    main()
