"""Runs that need a Spark session of their own. test_spark.py starts each in a new process."""

import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyspark
import pytest
from pyspark.ml.linalg import Vectors
from pyspark.sql import SparkSession

import fastroc
from fastroc import _tuning
from fastroc.integrations import spark as on_spark

from .. import local_spark
from ..samples import assert_same_counts, problem, run_python

N_PARTITIONS = 6
PARTITION_ROWS = 2000


def stalling_frame(spark, columns, folder):
    """Return a frame that leaves a file in the folder each time that a partition is computed.

    The first task for the last partition then writes its process id to `stalled`, and waits.
    """

    def read(batches):
        number = next(batches)["id"][0].as_py()
        (folder / f"read {number} {time.monotonic_ns()}").touch()
        if number == N_PARTITIONS - 1 and (folder / "armed").exists():
            (folder / "armed").write_text(str(os.getpid()))
            (folder / "armed").rename(folder / "stalled")
            deadline = time.monotonic() + 60
            while not (folder / "killed").exists() and time.monotonic() < deadline:
                time.sleep(0.05)
        yield pa.record_batch(columns).slice(number * PARTITION_ROWS, PARTITION_ROWS)

    numbers = spark.range(N_PARTITIONS, numPartitions=N_PARTITIONS)
    return numbers.mapInArrow(read, "y long, s double")


def kill_stalled_executor(folder, job):
    """Wait for a task to stall, and kill its executor, which must descend from this process."""
    while not (folder / "stalled").exists():
        assert not job.done(), job.result()
        time.sleep(0.05)
    worker = psutil.Process(int((folder / "stalled").read_text()))
    started_here = psutil.Process().children(recursive=True)
    executor = next(each for each in worker.parents() if each.name() == "java")
    assert executor in started_here
    assert "org.apache.spark.executor.CoarseGrainedExecutorBackend" in executor.cmdline()
    executor.kill()
    (folder / "killed").touch()


def lose_executors(path):
    """Kill one of two executor processes while it counts, and with it the counts that it holds."""
    folder = Path(path)
    y, score, _ = problem(0, N_PARTITIONS * PARTITION_ROWS)
    exact = fastroc.threshold_counts(y, score)
    _tuning.SPARK_LEAST_RANGE_ROWS = PARTITION_ROWS

    # Executors write their logs under Spark's home, so give them one outside the package.
    home = folder / "home"
    home.mkdir()
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(Path(pyspark.__file__).parent / name)
    os.environ["SPARK_HOME"] = str(home)

    with local_spark.session("local-cluster[2, 1, 1024]", folder) as spark:
        frame = stalling_frame(spark, {"y": y, "s": score}, folder)

        # Stall only once the cuts are chosen, so that the loss strikes the shuffle.
        choose_cuts = on_spark._areas._choose_cuts

        def choose_cuts_and_arm(*arguments):
            cuts = choose_cuts(*arguments)
            for file in folder.glob("read *"):
                file.unlink()
            (folder / "armed").touch()
            return cuts

        on_spark._areas._choose_cuts = choose_cuts_and_arm
        with ThreadPoolExecutor(1) as pool:
            job = pool.submit(on_spark.roc_auc_score, frame, "y", "s")
            kill_stalled_executor(folder, job)
            assert job.result() == exact.roc_auc()
        assert len(list(folder.glob("read *"))) > N_PARTITIONS
        assert_same_counts(on_spark.threshold_counts(frame, "y", "s"), exact)


def serve_connect(path):
    """Serve Spark Connect on a free port of loopback, to a client in a process without Java."""
    with socket.create_server(("127.0.0.1", 0)) as reserved:
        port = reserved.getsockname()[1]
    settings = {
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(port),
    }
    with local_spark.session("local[2]", Path(path), settings):
        client = f"from tests.integrations import spark_runs; spark_runs.use_connect({port})"
        run_python(client)
        # PySpark 3.5 comes with a client but no server. This names a folder that holds it.
        if folder := os.environ.get("OLD_PYSPARK"):
            run_python(f"import sys; sys.path.insert(0, {folder!r}); {client}")


def use_connect(port):
    """Call every function through Spark Connect, on a column of Spark ML's vectors."""
    _tuning.SPARK_LEAST_RANGE_ROWS = 50
    y, logit, _ = problem(0, 200)
    score = 1 / (1 + np.exp(-logit))
    exact = fastroc.threshold_counts(y, score)
    vectors = [Vectors.dense(1 - each, each) for each in score]

    spark = SparkSession.builder.remote(f"sc://127.0.0.1:{port}").getOrCreate()
    rows = zip(y.tolist(), vectors, ["all"] * len(y), strict=True)
    frame = spark.createDataFrame(list(rows), ["y", "s.1", "key"])
    assert on_spark.roc_auc_score(frame, "y", "s.1") == exact.roc_auc()
    assert on_spark.average_precision_score(frame, "y", "s.1") == exact.average_precision()
    assert_same_counts(on_spark.threshold_counts(frame, "y", "s.1"), exact)
    assert_same_counts(on_spark.class_counts(frame, "y", "s.1")[1], exact)
    assert on_spark.grouped_table(frame, "y", "s.1", "key").first().roc_auc == exact.roc_auc()
    with pytest.raises(ValueError, match="column 'key'"):
        on_spark.roc_auc_score(frame, "key", "s.1")
    spark.stop()
