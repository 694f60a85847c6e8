"""Metrics within groups, and labels and ids that are text."""

import functools

import numpy as np
import pandas as pd
import polars as pl
import polars_ds
import pyarrow as pa

import fastroc

from ..timing import Growth, Workload, sized
from .binary import million


def grouped():
    return (pl.DataFrame(dict(zip(("y", "score", "user"), with_ids(10_000), strict=True))),)


def grouped_polars_ds(frame):
    return frame.group_by("user").agg(auc=polars_ds.query_roc_auc("y", "score"))["auc"].mean()


CATEGORIES = {
    "pandas": functools.partial(pd.Series, dtype="category"),
    "polars": functools.partial(pl.Series, dtype=pl.Categorical),
    "Arrow": lambda text: pa.array(text).dictionary_encode(),
}
STRINGS = {"pandas": pd.Series, "polars": pl.Series, "Arrow": pa.array}


def text_labels(container):
    y, score = million()
    return y, container(np.array(["ham", "spam"], object)[y.astype(int)].tolist()), score


def with_ids(count):
    return *million(), np.random.default_rng(1).integers(0, sized(count, 20), sized(10**6))


def text_ids(container, count):
    y, score, ids = with_ids(count)
    return y, score, ids, container(np.array([f"user{each:06}" for each in range(count)], object)[ids].tolist())


def both_areas(y, score, ids):
    return fastroc.grouped_counts(y, score, ids).table(["roc_auc", "average_precision"])["roc_auc"]


def one_long_id(container, users, n):
    """Each of the other ids has its positives above its negatives. Without a number of users, each has two rows."""
    rows = np.append(0, 1 + np.random.default_rng(0).permutation(n))
    ids = [f"u{(row - 1) // 2 % (users or n)}" if row else "x" * 1000 for row in rows.tolist()]
    return rows % 2, rows % 2 + 0.5, container(ids)


def check_one_long_id(result, y, score, ids):
    assert (result.mean, len(result.groups), result.n_skipped) == (1, len(set(ids)), 1)


WORKLOADS = [
    Workload(
        "AUC in 10,000 groups, 1M rows",
        grouped,
        lambda frame: fastroc.grouped_roc_auc(frame["y"], frame["score"], frame["user"], "uniform").mean,
        {"polars-ds": grouped_polars_ds},
    ),
    Workload(
        "AUC and average precision in 100,000 groups, 1M rows",
        functools.partial(with_ids, 100_000),
        both_areas,
        {"our grouped_roc_auc": lambda *columns: fastroc.grouped_roc_auc(*columns).values},
    ),
    *(
        Workload(
            f"AUC, 1M {library} {kind} labels",
            functools.partial(text_labels, container),
            lambda y, text, score: fastroc.roc_auc_score(text, score),
            {"our call on integers": lambda y, text, score: fastroc.roc_auc_score(y, score)},
        )
        for kind, containers in (("categorical", CATEGORIES), ("string", STRINGS))
        for library, container in containers.items()
    ),
    *(
        Workload(
            f"AUC in {count:,} groups, 1M {library} categorical ids",
            functools.partial(text_ids, container, count),
            lambda y, score, ids, text: fastroc.grouped_roc_auc(y, score, text).values,
            {"our call on integers": lambda y, score, ids, text: fastroc.grouped_roc_auc(y, score, ids).values},
        )
        for count in (10_000, 100_000)
        for library, container in CATEGORIES.items()
    ),
]

GROWTH = [
    Growth(
        f"grouped AUC with one 1,000-character id {among}, from {name}",
        functools.partial(one_long_id, container, users),
        fastroc.grouped_roc_auc,
        100_000,
        check_one_long_id,
    )
    for among, users in (("among 1,000 ids", 1000), ("among an id for every two rows", None))
    for name, container in (("a list", list), ("polars", pl.Series))
]
