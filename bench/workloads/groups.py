"""Metrics within groups, and labels and ids that are text."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import polars_ds
import pyarrow as pa

import fastroc

from .. import data
from ..workload import Workload

# Each of these makes one library's column from a list of strings.
CATEGORICAL_COLUMNS = {
    "pandas categorical": partial(pd.Series, dtype="category"),
    "polars categorical": partial(pl.Series, dtype=pl.Categorical),
    "Arrow categorical": lambda strings: pa.array(strings).dictionary_encode(),
}
STRING_COLUMNS = {
    "pandas string": pd.Series,
    "polars string": pl.Series,
    "Arrow string": pa.array,
}


def grouped_rows(n_groups):
    """Draw 1M binary rows, each with a random integer id."""
    sample = data.binary(10**6)
    ids = np.random.default_rng(1).integers(0, data.sized(n_groups, tiny=20), len(sample.y))
    return SimpleNamespace(y=sample.y, score=sample.score, ids=ids)


def grouped_frame():
    rows = grouped_rows(10_000)
    return pl.DataFrame({"y": rows.y, "score": rows.score, "user": rows.ids})


def mean_auc(library, frame):
    return library.grouped_roc_auc(frame["y"], frame["score"], frame["user"], "uniform").mean


def polars_ds_mean_auc(frame):
    by_user = frame.group_by("user").agg(auc=polars_ds.query_roc_auc("y", "score"))
    return by_user["auc"].mean()


def table_of_areas(library, rows):
    counts = library.grouped_counts(rows.y, rows.score, rows.ids)
    table = counts.table(["roc_auc", "average_precision"])
    return table["roc_auc"]


def aucs_by_integer_id(rows):
    return fastroc.grouped_roc_auc(rows.y, rows.score, rows.ids).values


def defined(aucs):
    """Replace the nan of each group with one class by -1, so that it can be compared."""
    return np.nan_to_num(aucs, nan=-1)


def count_groups(library, rows, part=slice(None)):
    return library.grouped_counts(rows.y[part], rows.score[part], rows.ids[part])


def with_counts(library, rows):
    """Count the groups of all the rows, and those of each half."""
    middle = len(rows.y) // 2
    halves = [count_groups(library, rows, part) for part in (slice(middle), slice(middle, None))]
    return SimpleNamespace(**vars(rows), groups=count_groups(library, rows), halves=halves)


def numpy_true_positives(rows):
    is_present = np.bincount(rows.ids) > 0
    return np.bincount(rows.ids, rows.y * (rows.score >= 0.5))[is_present]


def question_of_groups(name, ask, *, ours=None, peers=None):
    """Make the workload of `ask(groups)`, which should take no longer than counting the groups.

    A side that returns the groups themselves is asked the question after it has been timed.
    """

    def read_answer(result):
        if hasattr(result, "sizes"):
            result = ask(result)
        return defined(result)

    return Workload(
        f"{name} of 100,000 groups, 1M rows",
        make=partial(grouped_rows, 100_000),
        prepare=with_counts,
        ours=ours or (lambda library, rows: ask(rows.groups)),
        peers=(peers or {}) | {"our grouped_counts": partial(count_groups, fastroc)},
        read_answer=read_answer,
        is_offered_by=lambda library: hasattr(library.GroupedCounts, "at"),
    )


def text_labels(kind, make_column):
    """Make the workload of an AUC whose labels are text, in the column that `make_column` gives."""

    def make():
        sample = data.binary(10**6)
        names = np.array(["ham", "spam"], object)
        labels = make_column(names[sample.y].tolist())
        return SimpleNamespace(y=sample.y, score=sample.score, labels=labels)

    return Workload(
        f"AUC, 1M {kind} labels",
        make=make,
        ours=lambda library, rows: library.roc_auc_score(rows.labels, rows.score),
        peers={"our call on integers": lambda rows: fastroc.roc_auc_score(rows.y, rows.score)},
    )


def text_ids(kind, make_column, n_groups):
    """Make the workload of a grouped AUC whose ids are text that sorts as the integer ids do."""

    def make():
        rows = grouped_rows(n_groups)
        names = np.array([f"user{number:06}" for number in range(n_groups)], object)
        rows.users = make_column(names[rows.ids].tolist())
        return rows

    return Workload(
        f"AUC in {n_groups:,} groups, 1M {kind} ids",
        make=make,
        ours=lambda library, rows: library.grouped_roc_auc(rows.y, rows.score, rows.users).values,
        peers={"our call on integers": aucs_by_integer_id},
        read_answer=defined,
    )


WORKLOADS = [
    Workload(
        "AUC in 10,000 groups, 1M rows",
        make=grouped_frame,
        ours=mean_auc,
        peers={"polars-ds": polars_ds_mean_auc},
        slow_peers=True,
    ),
    Workload(
        "AUC and average precision in 100,000 groups, 1M rows",
        make=partial(grouped_rows, 100_000),
        ours=table_of_areas,
        peers={"our grouped_roc_auc": aucs_by_integer_id},
        read_answer=defined,
    ),
    question_of_groups(
        "counts at a threshold",
        lambda groups: groups.at(0.5).tp,
        peers={"NumPy over every row": numpy_true_positives},
    ),
    question_of_groups(
        "sum of two batches",
        lambda groups: groups.metric("roc_auc"),
        ours=lambda library, rows: rows.halves[0] + rows.halves[1],
    ),
    # These are the slowest metrics.
    question_of_groups("precision-recall area", lambda groups: groups.metric("pr_auc")),
    question_of_groups("calibration error", lambda groups: groups.metric("calibration_error")),
    question_of_groups("NDCG at 10", lambda groups: groups.ndcg_at_k(10)),
]
for kind, make_column in (CATEGORICAL_COLUMNS | STRING_COLUMNS).items():
    WORKLOADS.append(text_labels(kind, make_column))
for n_groups in (10_000, 100_000):
    for kind, make_column in CATEGORICAL_COLUMNS.items():
        WORKLOADS.append(text_ids(kind, make_column, n_groups))
