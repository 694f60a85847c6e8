"""Measure what more threads gain, and the share of a call that they cannot speed up."""

import functools
import time
import types

import numpy as np
import pytest
from sklearn import metrics

import fastroc

from . import data
from .answers import assert_close, numpy_areas
from .markdown import row_count

CASES = [
    ("roc_auc_score", 10**6, "float32"),
    ("roc_auc_score", 10**6, "float64"),
    ("average_precision_score", 10**6, "float64"),
    ("precision_recall_curve", 10**6, "float64"),
    ("roc_curve", 10**6, "float64"),
    ("roc_auc_score", 10**7, "float32"),
    ("roc_auc_score", 10**7, "float64"),
    ("average_precision_score", 10**7, "float32"),
]


def thread_counts():
    """Give the powers of two below the default number of threads, and then that number."""
    most = max(fastroc.get_num_threads(), 2)
    powers = [2**exponent for exponent in range(most.bit_length())]
    return sorted({*powers, most})


def case_name(case):
    function, n_rows, dtype = case
    return f"{function}, {row_count(n_rows)} {dtype}"


def expected_answer(function, sample):
    """Compute a function's answer without fastroc. NumPy is quicker at it than scikit-learn."""
    if function.endswith("_curve"):
        return getattr(metrics, function)(sample.y, sample.score)
    auc, average_precision = numpy_areas(sample)
    return auc if function == "roc_auc_score" else average_precision


@pytest.fixture(scope="module", params=CASES, ids=case_name)
def case(request):
    """Give a case's name, its call and the right answer."""
    function, n_rows, dtype = request.param
    sample = data.binary(n_rows, dtype)
    return types.SimpleNamespace(
        name=case_name(request.param),
        call=functools.partial(getattr(fastroc, function), sample.y, sample.score),
        expected=expected_answer(function, sample),
    )


@pytest.mark.parametrize("n_threads", thread_counts())
def test_threads(cell, measure, set_threads, case, n_threads):
    cell("threads", case.name, n_threads)
    set_threads(n_threads)

    assert_close(measure(case.call), case.expected)


@pytest.fixture
def kernel_times(monkeypatch, case):
    """Give a list, to which every call of a kernel then adds its time."""
    from fastroc._native import kernels

    times = []

    def timed(kernel):
        def call(*arguments):
            start = time.perf_counter()
            result = kernel(*arguments)
            times.append(time.perf_counter() - start)
            return result

        return call

    # The first call loads the modules of kernels that the case needs.
    case.call()
    for module in vars(kernels).values():
        if not isinstance(module, types.ModuleType):
            continue
        for name, kernel in vars(module).items():
            if isinstance(kernel, types.BuiltinFunctionType):
                monkeypatch.setattr(module, name, timed(kernel))
    return times


def test_share_outside_kernels(benchmark, cell, set_threads, kernel_times, case):
    """Kernels release the GIL. NumPy sometimes does too, so the share is an upper bound."""
    cell("outside-kernels", case.name)
    set_threads(1)
    seconds_in_kernels = []

    def end_round():
        seconds_in_kernels.append(sum(kernel_times))

    answer = benchmark.pedantic(
        case.call, setup=kernel_times.clear, teardown=end_round, rounds=data.sized(10, tiny=1)
    )

    assert_close(answer, case.expected)
    # The quickest round is the one that the rest of the machine disturbed least.
    seconds = benchmark.stats.stats.data
    quickest = np.argmin(seconds)
    share = 1 - seconds_in_kernels[quickest] / seconds[quickest]
    assert 0 < share < 1, "No kernel was timed."
    benchmark.extra_info["share"] = share
