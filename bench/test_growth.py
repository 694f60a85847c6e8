"""Time tasks at one size and at ten times that size, to show any that grows too fast."""

import contextlib
import logging
import os
from functools import partial
from unittest import mock

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from distributed import Client, LocalCluster

import fastroc
from fastroc.integrations import dask as fastroc_dask

from . import data
from .answers import assert_close, numpy_auc
from .workloads import classes, streams


@pytest.mark.parametrize("n_rows", [2000, 20_000])
def test_micro_auc(cell, measure, n_rows):
    cell("growth", "micro AUC of ClassCounts of 1,000 classes, by rows", n_rows)
    sample = data.multiclass(n_rows, 1000, "float32")
    counts = classes.with_class_counts(fastroc, sample).counts

    answer = measure(partial(counts.roc_auc, "micro"))

    assert answer == classes.micro_auc_of_rows(sample)


@pytest.mark.parametrize("n_rows", [2000, 20_000])
def test_capped_classes(cell, measure, n_rows):
    cell("growth", "ClassAccumulator of 1,000 classes under the least cap, by rows", n_rows)
    sample = data.multiclass(n_rows, 1000, "float32")

    answer = measure(partial(streams.accumulate_classes_capped, fastroc, sample))

    assert_close(answer, streams.accumulate_classes(fastroc, sample), streams.CAPPED_TOLERANCE)


@pytest.mark.parametrize("n_shards", [100, 1000])
def test_sum_of_counts(cell, measure, n_shards):
    cell("growth", "sum() of counts of 10,000 rows, by counts", n_shards)
    sample = data.binary(n_shards * 10_000)
    counts = streams.counted_shards(fastroc, sample, n_shards).counts

    answer = measure(lambda: sum(counts).roc_auc(), once=n_shards >= 1000)

    assert_close(answer, numpy_auc(sample))


@pytest.mark.parametrize("n_batches", [50, 500])
def test_sum_of_grouped_counts(cell, measure, n_batches):
    cell("growth", "sum() of grouped counts of 2,000 rows in 1,000 groups, by counts", n_batches)
    y, score, _ = data.binary(n_batches * 2000)
    ids = np.random.default_rng(1).integers(0, 1000, len(y))
    batches = zip(*(np.array_split(column, n_batches) for column in (y, score, ids)), strict=True)
    counts = [fastroc.grouped_counts(*batch) for batch in batches]

    answer = measure(lambda: sum(counts).positives)

    assert_close(answer, np.bincount(ids, y)[np.unique(ids)])


@pytest.mark.parametrize("n_rows", [100_000, 10**6])
@pytest.mark.parametrize("container", ["a list", "polars"])
@pytest.mark.parametrize("others", ["1,000 ids", "an id for every two rows"])
def test_one_long_id(cell, measure, others, container, n_rows):
    """One long id must not make every id cost as much as it does."""
    name = f"grouped AUC with one 1,000-character id among {others}, from {container}"
    cell("growth", name, n_rows)

    # Rows come in shuffled pairs of a negative and a positive, so every AUC is 1.
    positions = np.random.default_rng(0).permutation(data.sized(n_rows))
    users = positions // 2
    if others == "1,000 ids":
        users %= 1000
    # The long id has a single row, and so no AUC.
    y = np.append(0, positions % 2)
    ids = ["x" * 1000] + [f"u{user}" for user in users.tolist()]
    n_groups = len(set(ids))
    if container == "polars":
        ids = pl.Series(ids)

    result = measure(partial(fastroc.grouped_roc_auc, y, y + 0.5, ids), once=n_rows >= 10**6)

    assert result.mean == 1
    assert len(result.groups) == n_groups
    assert result.n_skipped == 1


def draw_partition(seed, n_rows):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 2, n_rows)
    return pd.DataFrame({"y": y, "score": rng.standard_normal(n_rows) + y})


def dask_frame(n_partitions):
    """Make a lazy frame, each of whose partitions draws its own 5,000 rows."""
    seeds = range(data.sized(n_partitions, tiny=20))
    return dd.from_map(draw_partition, seeds, n_rows=data.sized(5000))


def dask_auc(frame, scheduler):
    with dask.config.set(scheduler=scheduler):
        return fastroc_dask.roc_auc_score(frame.y, frame.score)


def count_tasks(frame):
    """Do all that comes before the first task can run, and give the size of the graph."""
    sizes = []

    def count_and_stop(graph, keys, **options):
        sizes.append(len(graph.__dask_graph__()))
        raise InterruptedError

    with contextlib.suppress(InterruptedError):
        dask_auc(frame, scheduler=count_and_stop)
    return sizes[0]


@pytest.mark.parametrize("n_partitions", [200, 2000])
def test_dask_graph(cell, measure, n_partitions):
    cell("growth", "Dask AUC: building the graph, by partitions", n_partitions)
    frame = dask_frame(n_partitions)

    n_tasks = measure(partial(count_tasks, frame))

    assert n_tasks > frame.npartitions


@pytest.fixture(scope="module")
def client():
    """Give the client of two local worker processes, which have already imported fastroc."""
    # Dask sets OMP_NUM_THREADS=1 for its workers, and would leave it set in this process.
    with mock.patch.dict(os.environ):
        cluster = LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            scheduler_port=0,
            dashboard_address="127.0.0.1:0",
            silence_logs=logging.WARNING,
        )
    with cluster, Client(cluster, set_as_default=False) as client:
        dask_auc(dask_frame(8), client)
        yield client


@pytest.mark.parametrize("n_partitions", [200, 2000])
def test_dask_cluster(cell, measure, client, n_partitions):
    cell("growth", "Dask AUC on two local workers, by partitions of 5,000 rows", n_partitions)
    frame = dask_frame(n_partitions)

    answer = measure(partial(dask_auc, frame, client), once=True)

    rows = frame.compute(scheduler="synchronous")
    assert_close(answer, numpy_auc(data.Sample(rows.y.to_numpy(), rows.score.to_numpy())))
