"""`fastroc report` against a pandas and scikit-learn script, each as a whole process, on 10M rows in a file."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from . import data
from .tables import duration, print_table, ratio
from .timing import in_turn, sized

SCRIPT = """
import sys, pandas
from sklearn.metrics import average_precision_score, roc_auc_score
frame = (pandas.read_csv if sys.argv[1].endswith(".csv") else pandas.read_parquet)(sys.argv[1])
print(roc_auc_score(frame.y, frame.score), average_precision_score(frame.y, frame.score))
"""


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], check=True, capture_output=True, text=True).stdout


def compare(kind, dtype, folder):
    y, score = data.standard(sized(10**7), dtype)
    path = Path(folder, f"predictions.{kind.lower()}")
    getattr(pl.DataFrame({"y": y, "score": score}), f"write_{kind.lower()}")(path)
    calls = {
        "ours": lambda: python("-m", "fastroc", "report", path, "--label=y", "--score=score", "--json"),
        "theirs": lambda: python("-c", SCRIPT, path),
    }
    ours, theirs = in_turn(calls, seconds_each=3).values()
    (model,) = json.loads(ours.answer)["models"]
    np.testing.assert_allclose([model["roc_auc"], model["average_precision"]], np.float64(theirs.answer.split()), 1e-9)
    return [f"{kind}, {dtype}", duration(ours.least), duration(theirs.least), ratio(theirs.least / ours.least)]


def main():
    with tempfile.TemporaryDirectory() as folder:
        rows = [compare(kind, dtype, folder) for kind in ("Parquet", "CSV") for dtype in ("float32", "float64")]
    print_table(["10M scores", "fastroc report", "pandas and scikit-learn", "ratio"], rows)


if __name__ == "__main__":
    main()
