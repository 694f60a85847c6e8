"""Spark sessions for the tests, which listen only on loopback."""

import os
import shutil
import sys

import pytest


def skip_unless_installed():
    pytest.importorskip("pyspark")
    if shutil.which("java") is None:
        pytest.skip("needs Java", allow_module_level=True)


def session(master, folder, settings=None):
    """Start a session that keeps its files in a folder. Leaving a `with` block stops it."""
    from pyspark.sql import SparkSession

    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    defaults = {
        # These runs are too short to repay Java's slower compiler.
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.driver.host": "127.0.0.1",
        "spark.local.dir": str(folder),
        # Spark would put a test's few rows in one partition, which hides mistakes in a shuffle.
        "spark.sql.adaptive.coalescePartitions.enabled": "false",
        "spark.sql.shuffle.partitions": "3",
        "spark.sql.unionOutputPartitioning": "false",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    return SparkSession.builder.master(master).config(map=defaults | (settings or {})).getOrCreate()
