"""Time the exact AUC on Spark against Spark ML, on two local cores, and at ten times the rows."""

import os
import platform
import shutil
import sys
from functools import partial

import pyarrow
import pyarrow.parquet
import pytest

from . import data
from .answers import assert_close, numpy_auc
from .markdown import row_count
from .test_memory import recording_peak

pytest.importorskip("pyspark")
if shutil.which("java") is None or platform.libc_ver()[0] != "glibc":
    pytest.skip("needs Java, and Linux with glibc", allow_module_level=True)

from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.sql import SparkSession

from fastroc.integrations import spark as fastroc_spark


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "4g",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as session:
        yield session


@pytest.fixture
def cached(spark, tmp_path):
    """Give a function that puts a sample's rows in Spark's memory, and returns their frame."""

    def cache(sample):
        path = tmp_path / "rows.parquet"
        table = pyarrow.table({"label": sample.y, "score": sample.score})
        pyarrow.parquet.write_table(table, path, row_group_size=250_000, use_dictionary=False)
        frame = spark.read.parquet(str(path)).cache()
        frame.count()
        return frame

    yield cache
    spark.catalog.clearCache()


def fastroc_auc(frame):
    return fastroc_spark.roc_auc_score(frame, "label", "score")


def spark_ml_auc(frame):
    return BinaryClassificationEvaluator(rawPredictionCol="score", numBins=0).evaluate(frame)


def warm_up(auc, frame):
    """Start the Python workers, and let Java compile, on a few of the rows."""
    if not data.TINY:
        auc(frame.sample(200_000 / frame.count(), seed=1))


def traffic(spark, job_group):
    """Give the bytes that these jobs shuffled, and the bytes that their tasks sent to the driver.

    In local mode one Java process is both driver and executor, so its size says nothing of either.
    """
    context = spark.sparkContext
    tracker = context.statusTracker()
    stage_ids = set()
    for job_id in tracker.getJobIdsForGroup(job_group):
        stage_ids.update(tracker.getJobInfo(job_id).stageIds)
    store = context._jsc.sc().statusStore()
    stages = [store.lastStageAttempt(stage_id) for stage_id in stage_ids]
    return {
        "shuffled_bytes": sum(stage.shuffleWriteBytes() for stage in stages),
        "result_bytes": sum(stage.resultSize() for stage in stages),
    }


@pytest.mark.parametrize("n_rows", [4 * 10**6, 40 * 10**6], ids=row_count)
def test_fastroc(benchmark, cell, spark, cached, n_rows):
    name = f"{row_count(n_rows)} float64"
    cell("spark", name)
    sample = data.binary(n_rows)
    frame = cached(sample)
    warm_up(fastroc_auc, frame)
    rounds = 1
    if n_rows < 10**7 and not data.TINY:
        rounds = 5

    def labelled_auc():
        # Each round gets a job group of its own, so that the traffic is that of the last one.
        job_groups.append(f"{name}, round {len(job_groups)}")
        spark.sparkContext.setJobGroup(job_groups[-1], name)
        return fastroc_auc(frame)

    job_groups = []
    with recording_peak(benchmark, len(sample.y)):
        answer = benchmark.pedantic(labelled_auc, rounds=rounds)
    benchmark.extra_info.update(traffic(spark, job_groups[-1]))

    assert_close(answer, numpy_auc(sample))


def test_spark_ml(cell, measure, cached):
    cell("spark", "4M float64", "Spark ML")
    sample = data.binary(4 * 10**6)
    frame = cached(sample)
    warm_up(spark_ml_auc, frame)

    answer = measure(partial(spark_ml_auc, frame), once=True)

    assert_close(answer, numpy_auc(sample), 1e-9)
