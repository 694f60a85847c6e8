"""Metrics within groups."""

import numpy as np
import polars as pl
import polars_ds

import fastroc

from ..timing import Workload, sized
from .binary import million


def grouped():
    columns = (*million(), np.random.default_rng(1).integers(0, sized(10_000, 20), sized(10**6)))
    return (pl.DataFrame(dict(zip(("y", "score", "user"), columns, strict=True))),)


def grouped_polars_ds(frame):
    return frame.group_by("user").agg(auc=polars_ds.query_roc_auc("y", "score"))["auc"].mean()


WORKLOADS = [
    Workload(
        "AUC in 10,000 groups, 1M rows",
        grouped,
        lambda frame: fastroc.grouped_roc_auc(frame["y"], frame["score"], frame["user"], "uniform").mean,
        {"polars-ds": grouped_polars_ds},
    ),
]
