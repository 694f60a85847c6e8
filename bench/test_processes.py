"""Time whole processes, from the start of Python to its exit."""

import compileall
import functools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl
import pytest

import fastroc

from . import data
from .answers import assert_close, numpy_areas
from .markdown import row_count

START_SCRIPT = Path(__file__).with_name("start_script.py")
MODULES = {"scikit-learn": "sklearn.metrics", "fastroc": "fastroc"}
ONE_AUC = {"scors": "scors.roc_auc(y, score)", "fastroc": "fastroc.roc_auc_score(y, score)"}
ONE_AUC_SCRIPT = """
import time

import numpy as np

rng = np.random.default_rng(0)
y = rng.random({n_rows}) < 0.5
score = 1 / (1 + np.exp(-rng.standard_normal({n_rows}) - y))

start = time.perf_counter()
import {module}
auc = {call}
print(time.perf_counter() - start, auc)
"""
REPEATED_SCRIPT = """
import timeit

import fastroc
from bench import data

y, score, weight = data.weighted({n_rows})
print(min(timeit.repeat(lambda: {call}, number=1, repeat={repeat})), {call})
"""
REPEATED_CALLS = {
    "AUC": "fastroc.roc_auc_score(y, score)",
    "average precision": "fastroc.average_precision_score(y, score)",
    "weighted AUC": "fastroc.roc_auc_score(y, score, sample_weight=weight)",
}
# With these settings, glibc keeps all the memory that is freed.
ALLOCATORS = {
    "fastroc": {},
    "our call when glibc keeps freed memory": {
        "MALLOC_TRIM_THRESHOLD_": str(2**32),
        "MALLOC_MMAP_MAX_": "0",
    },
}
# The seconds that each run of those scripts has reported.
SELF_TIMED = []
PANDAS_SCRIPT = """
import sys

import pandas
from sklearn.metrics import average_precision_score, roc_auc_score

path = sys.argv[1]
read = pandas.read_csv if path.endswith(".csv") else pandas.read_parquet
frame = read(path)
print(roc_auc_score(frame.y, frame.score), average_precision_score(frame.y, frame.score))
"""


@pytest.fixture(scope="module", autouse=True)
def compile_bytecode():
    """pip compiles the peers' bytecode as it installs them, but not that of an editable install."""
    compileall.compile_dir(fastroc.__path__[0], quiet=1)


def run_python(*arguments, **variables):
    """Run Python with an empty Numba cache, as on a first run, and give what it prints."""
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | variables | {"NUMBA_CACHE_DIR": cache}
        output = subprocess.check_output([sys.executable, *arguments], env=environment, text=True)
        if os.listdir(cache):
            pytest.fail(
                "The process compiled kernels, so its time is not that of an installed package. "
                "Run `pip install -e .` again."
            )
    return output


def numbers_in(output):
    return [float(word) for word in output.split()]


def run_start_script(side, n_rows):
    return numbers_in(run_python(START_SCRIPT, MODULES[side], str(data.sized(n_rows))))


@pytest.fixture(scope="module", params=[500, 10**6], ids=row_count)
def start_case(request):
    """Give a number of rows, and what the script prints for them with scikit-learn."""
    return request.param, run_start_script("scikit-learn", request.param)


@pytest.mark.parametrize("side", MODULES)
def test_start(benchmark, cell, start_case, side):
    n_rows, expected = start_case
    cell("start", f"{row_count(n_rows)} rows", side)
    call = functools.partial(run_start_script, side, n_rows)

    answer = benchmark.pedantic(call, rounds=data.sized(7, tiny=1))

    assert_close(answer, expected)


def run_self_timed(benchmark, code, rounds, **variables):
    """Benchmark a script that prints its own time and an area, and give the area."""

    def run():
        seconds, area = numbers_in(run_python("-c", code, **variables))
        SELF_TIMED.append(seconds)
        return area

    return benchmark.pedantic(run, rounds=data.sized(rounds, tiny=1))


# The script times itself, so that starting Python and NumPy counts for neither side.
@pytest.mark.benchmark(timer=lambda: sum(SELF_TIMED))
@pytest.mark.parametrize("side", ONE_AUC)
def test_one_auc(benchmark, cell, side):
    cell("start", "the import and one AUC of 1M rows, NumPy aside", side)
    n_rows = data.sized(10**6)
    code = ONE_AUC_SCRIPT.format(n_rows=n_rows, module=side, call=ONE_AUC[side])

    auc = run_self_timed(benchmark, code, 15)

    assert_close(auc, numpy_areas(data.binary(n_rows))[0])


# A process that has freed a large array keeps more memory, which would hide any page faults.
@pytest.mark.benchmark(timer=lambda: sum(SELF_TIMED))
@pytest.mark.parametrize("side", ALLOCATORS)
@pytest.mark.parametrize("name", REPEATED_CALLS)
def test_repeated_call(benchmark, cell, name, side):
    cell("repeated", f"{name}, 100,000 float64", side)
    n_rows = data.sized(100_000)
    repeat = data.sized(200, tiny=1)
    code = REPEATED_SCRIPT.format(n_rows=n_rows, call=REPEATED_CALLS[name], repeat=repeat)

    area = run_self_timed(benchmark, code, 5, **ALLOCATORS[side])

    sample = data.weighted(n_rows) if "weighted" in name else data.binary(n_rows)
    auc, average_precision = numpy_areas(sample)
    assert_close(area, auc if "AUC" in name else average_precision)


@pytest.fixture(scope="module")
def predictions():
    """Give a frame of 10M predictions, and its two areas."""
    sample = data.binary(10**7)
    return pl.DataFrame({"y": sample.y, "score": sample.score}), numpy_areas(sample)


@pytest.fixture(scope="module", params=["Parquet", "CSV"])
def predictions_file(request, predictions):
    """Give the name of a format, and a file of the predictions in that format."""
    frame, _ = predictions
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"predictions.{request.param.lower()}")
        if request.param == "CSV":
            frame.write_csv(path)
        else:
            frame.write_parquet(path)
        yield request.param, path


def run_command(path):
    output = run_python("-m", "fastroc", "report", path, "--label=y", "--score=score", "--json")
    (model,) = json.loads(output)["models"]
    return model["roc_auc"], model["average_precision"]


def run_pandas_script(path):
    return numbers_in(run_python("-c", PANDAS_SCRIPT, path))


COMMANDS = {"pandas and scikit-learn": run_pandas_script, "fastroc": run_command}


@pytest.mark.parametrize("side", COMMANDS)
def test_command(cell, measure, predictions, predictions_file, side):
    _, expected = predictions
    file_format, path = predictions_file
    cell("command", f"10M float64 in a {file_format} file", side)

    answer = measure(functools.partial(COMMANDS[side], path), once=True)

    assert_close(answer, expected)
