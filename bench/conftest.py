"""Run the benchmarks with pytest-benchmark, and save each run as JSON for `bench.tables`."""

import importlib.metadata

import pytest

import fastroc

from . import data
from .tables import RESULTS

LIBRARIES = [
    "numpy",
    "numba",
    "scikit-learn",
    "scors",
    "rapidstats",
    "torchmetrics",
    "polars-ds",
    "MLstatkit",
]
N_COLLECTED = pytest.StashKey[int]()
DEFAULT_THREADS = fastroc.get_num_threads()


def pytest_addoption(parser):
    parser.addoption(
        "--tiny",
        action="store_true",
        help="run each benchmark once on a tiny input, and check its answer",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    data.TINY = config.getoption("tiny")
    config.stash[N_COLLECTED] = 0
    config.option.benchmark_storage = str(RESULTS)
    if not data.TINY:
        config.option.benchmark_save = config.option.benchmark_save or "run"


def pytest_itemcollected(item):
    item.config.stash[N_COLLECTED] += 1


def pytest_benchmark_update_json(config, output_json):
    """Record what was measured, and whether the run is fit to publish."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    n_passed = len(reporter.stats.get("passed", []))
    # A benchmark with a wrong answer still has a time, and `-k` leaves out rows of a table.
    output_json["publishable"] = not data.TINY and n_passed == config.stash[N_COLLECTED]
    output_json["versions"] = {name: importlib.metadata.version(name) for name in LIBRARIES}
    output_json["threads"] = DEFAULT_THREADS


@pytest.fixture(autouse=True)
def check_threads():
    """Refuse to time anything once an earlier benchmark has changed the number of threads."""
    assert fastroc.get_num_threads() == DEFAULT_THREADS


@pytest.fixture
def cell(benchmark):
    """Give a function that names the table, row and column in which this benchmark belongs.

    The benchmarks of one row are one group in pytest-benchmark's own output.
    """

    def place(table, row, column="fastroc"):
        benchmark.group = f"{table}: {row}"
        benchmark.extra_info.update(table=table, row=row, column=column)

    return place


@pytest.fixture
def measure(benchmark):
    """Give a function that times a call and returns its result. A slow call can run only once."""

    def time_call(call, once=False):
        if once or data.TINY:
            return benchmark.pedantic(call)
        # The first call loads code, and its time would mislead the choice of the rounds.
        call()
        return benchmark(call)

    return time_call


@pytest.fixture
def set_threads():
    """Give `set_num_threads`, and restore the default afterwards."""
    yield fastroc.set_num_threads
    fastroc.set_num_threads(None)
