"""Dask dataframes of many partitions, on a real cluster of local processes."""

import contextlib
import logging

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

import fastroc
from fastroc.integrations.dask import roc_auc_score

from ..timing import Growth, sized


def partition(number):
    rng = np.random.default_rng(number)
    y = rng.integers(0, 2, sized(5000))
    return pd.DataFrame({"y": y, "score": rng.standard_normal(len(y)) + y})


def frame_of(partitions):
    return (dd.from_map(partition, range(sized(partitions, 20))),)


def on_cluster(partitions):
    logging.getLogger("distributed").setLevel(logging.WARNING)
    loopback = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, **loopback)
    return *frame_of(partitions), Client(cluster, set_as_default=False)


def area(frame, scheduler):
    with dask.config.set(scheduler=scheduler):
        return roc_auc_score(frame.y, frame.score)


def check_and_close(answer, frame, client):
    with client.cluster, client:
        rows = pd.concat(map(partition, range(frame.npartitions)))
        assert answer == fastroc.roc_auc_score(rows.y, rows.score)


def count_tasks(frame):
    """All that happens before the first task can run."""
    tasks = []

    def stop(graph, keys, **options):
        tasks.append(len(graph.__dask_graph__()))
        raise InterruptedError

    with contextlib.suppress(InterruptedError):
        area(frame, stop)
    return tasks[0]


def check_tasks(tasks, frame):
    assert tasks > frame.npartitions


GROWTH = [
    Growth("Dask AUC: building the graph, by partitions", frame_of, count_tasks, 200, check_tasks),
    Growth("Dask AUC on two local workers, by partitions of 5,000 rows", on_cluster, area, 200, check_and_close),
]
