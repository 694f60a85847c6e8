"""Measure peak memory. It is read from /proc, so this needs Linux with glibc."""

import contextlib
import ctypes
import functools
import gc
import platform
import re
from pathlib import Path
from statistics import NormalDist

import numpy as np
import pytest
from sklearn import metrics

import fastroc
from fastroc import _scratch

from . import data
from .answers import assert_close, numpy_areas, numpy_auc
from .markdown import row_count
from .workloads.rankings import DEPTH, few_relevant, ndcg_by_argpartition
from .workloads.streams import accumulate_classes, one_vs_rest_auc

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs Linux with glibc")

LIBRARIES = {"fastroc": fastroc, "scikit-learn": metrics}


def status_bytes(field):
    """Read one of this process's memory sizes."""
    status = Path("/proc/self/status").read_text()
    kibibytes = re.search(rf"{field}:\s*(\d+)", status)[1]
    return 1024 * int(kibibytes)


@contextlib.contextmanager
def recording_peak(benchmark, n_rows):
    """Record how far the block raises the process's resident memory, in all and for each row."""
    # Memory that the allocator has kept would be used again unseen, so it is given back first.
    gc.collect()
    _scratch.release()
    ctypes.CDLL(None).malloc_trim(0)
    # Writing 5 resets the peak to the present size.
    Path("/proc/self/clear_refs").write_text("5")
    before = status_bytes("VmRSS")
    yield
    peak = status_bytes("VmHWM") - before
    benchmark.extra_info.update(peak_bytes=peak, bytes_per_row=peak / n_rows)


@pytest.fixture(scope="module", autouse=True)
def _loaded_kernels():
    """Load the kernels beforehand, so that their code does not count as a call's memory."""
    fastroc.warmup()


@pytest.mark.parametrize(
    ("n_rows", "dtype", "side"),
    [
        (10**7, "float32", "fastroc"),
        (10**7, "float32", "scikit-learn"),
        (10**7, "float64", "fastroc"),
        (10**7, "float64", "scikit-learn"),
        (10**8, "float32", "fastroc"),
    ],
)
def test_auc(benchmark, cell, n_rows, dtype, side):
    cell("memory", f"AUC, {row_count(n_rows)} {dtype}", side)
    sample = data.binary(n_rows, dtype)

    with recording_peak(benchmark, len(sample.y)):
        answer = benchmark.pedantic(LIBRARIES[side].roc_auc_score, (sample.y, sample.score))

    assert_close(answer, numpy_auc(sample))


@pytest.mark.parametrize("share_of_zeros", [0, 0.99])
def test_weighted_auc(benchmark, cell, share_of_zeros):
    name = "weighted AUC, 10M float64"
    if share_of_zeros:
        name += f", {share_of_zeros:.0%} zeros"
    cell("memory", name)
    sample = data.weighted(10**7)
    is_zero = np.random.default_rng(2).random(len(sample.y)) < share_of_zeros
    sample.score[is_zero] = 0
    call = functools.partial(
        fastroc.roc_auc_score, sample.y, sample.score, sample_weight=sample.weight
    )

    with recording_peak(benchmark, len(sample.y)):
        answer = benchmark.pedantic(call)

    auc, _ = numpy_areas(sample)
    assert_close(answer, auc)


@pytest.mark.parametrize("side", ["fastroc", "NumPy's argpartition"])
def test_ndcg(benchmark, cell, side):
    cell("memory", "NDCG at 20, 5,000 x 3,000 float64, by score", side)
    sample = few_relevant()
    if side == "fastroc":
        call = functools.partial(fastroc.ndcg_score, sample.y, sample.score, k=DEPTH)
    else:
        call = functools.partial(ndcg_by_argpartition, sample)

    with recording_peak(benchmark, sample.score.size):
        answer = benchmark.pedantic(call)

    assert_close(answer, metrics.ndcg_score(sample.y, sample.score, k=DEPTH))


def test_curve(benchmark, cell):
    cell("memory", "precision_recall_curve, 10M float64, with its result")
    sample = data.binary(10**7)

    with recording_peak(benchmark, len(sample.y)):
        curve = benchmark.pedantic(fastroc.precision_recall_curve, (sample.y, sample.score))

    precision, recall, _ = curve
    _, average_precision = numpy_areas(sample)
    assert_close(-np.diff(recall) @ precision[:-1], average_precision)


def test_class_accumulator(benchmark, cell):
    cell("memory", "ClassAccumulator, 50,000 x 1,000 float32, by score")
    sample = data.multiclass(50_000, 1000, "float32")

    with recording_peak(benchmark, sample.score.size):
        answer = benchmark.pedantic(accumulate_classes, (fastroc, sample))

    assert_close(answer, one_vs_rest_auc(sample))


def test_billion_rows(benchmark, cell):
    """Each round is one update of a capped accumulator. Drawing its batch is not timed."""
    cell("billion", "1 billion rows, 16 MiB cap")
    n_batches = data.sized(1000, tiny=3)
    n_rows = n_batches * data.sized(10**6)
    seeds = iter(range(n_batches))
    accumulator = fastroc.Accumulator(max_bytes=16 << 20)

    def next_batch():
        batch = data.binary(10**6, "float32", seed=next(seeds))
        return (batch.y, batch.score), {}

    with recording_peak(benchmark, n_rows):
        benchmark.pedantic(accumulator.update, setup=next_batch, rounds=n_batches)
        low, high = accumulator.compute().roc_auc_bounds()

    # The classes are normal and 1 apart, which gives the population's AUC. The sample's has a
    # standard error of just under 0.5 / sqrt(rows).
    population_auc = NormalDist().cdf(0.5**0.5)
    assert_close((low, high), (population_auc, population_auc), 3 * 0.5 / n_rows**0.5)
    benchmark.extra_info.update(low=low, high=high)
