"""Time every drop-in on every container, so that no slow call goes unseen."""

import functools
import itertools
from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from sklearn import metrics

import fastroc

from . import data
from .answers import assert_close
from .markdown import row_count

LIBRARIES = {"scikit-learn": metrics, "fastroc": fastroc}
CONVERSION = "np.asarray"
SIZES = [300, 300_000]
CLASS_NAMES = np.array(["negative", "positive", "unsure"])
# For each container, what makes a column and what makes a matrix.
CONTAINERS = {
    "NumPy": (np.asarray, np.asarray),
    "lists": (np.ndarray.tolist, np.ndarray.tolist),
    "pandas": (pd.Series, pd.DataFrame),
    "polars": (pl.Series, functools.partial(pl.DataFrame, orient="row")),
    "torch": (torch.from_numpy, torch.from_numpy),
}


def scores(n_rows):
    return data.binary(n_rows)[:2]


def decisions(n_rows):
    y, score = scores(n_rows)
    return y, (score > 0.6).astype(np.int64)


def class_scores(n_rows):
    return data.multiclass(n_rows, len(CLASS_NAMES))[:2]


def rankings(n_rows):
    """Draw as many scores as the other inputs have rows, ten for each query."""
    y, score = scores(n_rows)
    return y.reshape(-1, 10), score.reshape(-1, 10)


def curve(n_rows):
    x = np.linspace(0, 1, data.sized(n_rows))
    return x, np.sqrt(x)


# The drop-ins, by what draws their input.
DROP_INS = {
    scores: [
        "average_precision_score",
        "brier_score_loss",
        "confusion_matrix_at_thresholds",
        "det_curve",
        "log_loss",
        "precision_recall_curve",
        "roc_auc_score",
        "roc_curve",
    ],
    decisions: [
        "accuracy_score",
        "balanced_accuracy_score",
        "classification_report",
        "cohen_kappa_score",
        "confusion_matrix",
        "f1_score",
        "fbeta_score",
        "jaccard_score",
        "matthews_corrcoef",
        "multilabel_confusion_matrix",
        "precision_recall_fscore_support",
        "precision_score",
        "recall_score",
    ],
    class_scores: ["top_k_accuracy_score"],
    rankings: [
        "coverage_error",
        "dcg_score",
        "label_ranking_average_precision_score",
        "label_ranking_loss",
        "ndcg_score",
    ],
    curve: ["auc"],
}
DRAW = {function: draw for draw, functions in DROP_INS.items() for function in functions}
OPTIONS = {"fbeta_score": {"beta": 2}, "classification_report": {"output_dict": True}}
NEED_POS_LABEL = {
    *DROP_INS[scores],
    "f1_score",
    "fbeta_score",
    "jaccard_score",
    "precision_score",
    "recall_score",
} - {"log_loss", "roc_auc_score"}


class Case(NamedTuple):
    function: str
    container: str
    n_rows: int
    has_text: bool
    is_weighted: bool

    def __str__(self):
        words = [self.function, self.container, f"{row_count(self.n_rows)} rows"]
        if self.has_text:
            words.append("text")
        if self.is_weighted:
            words.append("weighted")
        return ", ".join(words)

    def is_possible(self):
        draw = DRAW[self.function]
        if self.has_text and (self.container == "torch" or draw in (rankings, curve)):
            return False
        return not (self.is_weighted and draw is curve)


@functools.lru_cache(maxsize=1)
def arguments_of(case):
    """Give the two arguments of a case, and its options."""
    draw = DRAW[case.function]
    first, second = draw(case.n_rows)
    options = dict(OPTIONS.get(case.function, {}))
    if case.has_text:
        first = CLASS_NAMES[first]
        if draw is decisions:
            second = CLASS_NAMES[second]
        if case.function in NEED_POS_LABEL:
            options["pos_label"] = "positive"

    def contained(array):
        return CONTAINERS[case.container][array.ndim - 1](array)

    if case.is_weighted:
        weight = np.random.default_rng(1).random(len(first))
        # One of scikit-learn's rankings fails on weights from polars or torch.
        options["sample_weight"] = weight if draw is rankings else contained(weight)
    return (contained(first), contained(second)), options


def call_of(case):
    """Give a function that calls a library on the case's input."""
    arguments, options = arguments_of(case)
    return lambda library: getattr(library, case.function)(*arguments, **options)


CASES = [
    Case(*fields)
    for fields in itertools.product(DRAW, CONTAINERS, SIZES, [False, True], [False, True])
    if Case(*fields).is_possible()
]
# The answer that scikit-learn's benchmark of the latest case gave.
REFERENCE = {}


def test_the_sweep_has_every_drop_in():
    assert set(DRAW) == {name for name in fastroc.__all__ if hasattr(metrics, name)}


def rounds_of(case, side):
    """Python takes some rounds to warm up. scikit-learn takes too long to repeat on many rows."""
    if case.n_rows == min(SIZES):
        return data.sized(25, tiny=1)
    return 1 if side == "scikit-learn" else data.sized(5, tiny=1)


def time_conversion(benchmark, case):
    """Time NumPy's own reading of the containers, which any library needs something like."""
    arguments, options = arguments_of(case)
    containers = [*arguments, options.get("sample_weight", ())]
    benchmark.pedantic(lambda: list(map(np.asarray, containers)), rounds=data.sized(3, tiny=1))


@pytest.mark.parametrize("side", [*LIBRARIES, CONVERSION])
@pytest.mark.parametrize("case", CASES, ids=str)
def test_sweep(benchmark, cell, case, side):
    cell("sweep", str(case), side)
    if side == CONVERSION:
        time_conversion(benchmark, case)
        return
    call = call_of(case)
    rounds = rounds_of(case, side)

    answer = benchmark.pedantic(call, [LIBRARIES[side]], rounds=rounds)

    if side == "scikit-learn":
        REFERENCE.clear()
        REFERENCE[case] = answer
    else:
        expected = REFERENCE[case] if case in REFERENCE else call(metrics)
        # Weighted counts reach 100,000, and so have an error that many times as large.
        assert_close(answer, expected, 1e-6 if case.is_weighted else 1e-9)
