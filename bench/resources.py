"""Memory, the GIL, a large plot, and the largest runs. Peak memory is read from /proc, so this needs Linux."""

import contextlib
import functools
import inspect
import io
import itertools
import re
import time
from pathlib import Path
from unittest import mock

import numpy as np
from matplotlib.figure import Figure
from sklearn import metrics

import fastroc
from fastroc import _kernels

from . import data
from .tables import duration, print_table
from .timing import TINY, in_turn, sized
from .workloads.binary import numpy_auc
from .workloads.classes import many_classes
from .workloads.streams import stream_classes


def _status(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def with_peak(call):
    """The call's answer, its seconds, and how far it raised the process's resident memory."""
    Path("/proc/self/clear_refs").write_text("5")
    before, start = _status("VmRSS"), time.perf_counter()
    answer = call()
    return answer, time.perf_counter() - start, _status("VmHWM") - before


def memory():
    for n, dtype in ((2 * 10**7, "float32"), (2 * 10**7, "float64"), (10**8, "float32"), (10**8, "float64")):
        y, score = data.standard(n, dtype)
        fastroc.roc_auc_score(y, score)
        expected = numpy_auc(y, score)
        for library in (fastroc, metrics) if n < 10**8 else (fastroc,):
            answer, seconds, peak = with_peak(lambda f=library.roc_auc_score, y=y, score=score: f(y, score))
            assert abs(answer - expected) < 1e-12
            name = "fastroc" if library is fastroc else "scikit-learn"
            yield [f"AUC, {n // 10**6}M {dtype}", name, duration(seconds), f"{peak / n:.1f}"]
    y, scores = many_classes()
    expected = fastroc.roc_auc_score(y, scores, multi_class="ovr")
    answer, seconds, peak = with_peak(lambda: stream_classes(y, scores))
    assert abs(answer - expected) < 1e-12
    yield [
        "ClassAccumulator, 50,000 x 1,000 float32, by score",
        "fastroc",
        duration(seconds),
        f"{peak / scores.size:.1f}",
    ]


def plots():
    counts = fastroc.threshold_counts(*data.standard(10**7))
    for draw in (fastroc.plot.roc, fastroc.plot.precision_recall, fastroc.plot.det, fastroc.plot.thresholds):
        ax = draw(counts, Figure().subplots())
        calls = {"draw": lambda draw=draw: draw(counts, Figure().subplots())}
        calls |= {each: functools.partial(ax.figure.savefig, io.BytesIO(), format=each) for each in ("png", "svg")}
        yield [draw.__name__, *(duration(each.least) for each in in_turn(calls, seconds_each=0.3).values())]


def in_and_out_of_kernels(call):
    """The seconds of a call whose kernels are loaded, and those of them that kernels take."""
    inside = []

    def timed(kernel, *arguments):
        start = time.perf_counter()
        result = kernel(*arguments)
        inside.append(time.perf_counter() - start)
        return result

    with contextlib.ExitStack() as patches:
        for module in filter(inspect.ismodule, vars(_kernels).values()):
            for name, kernel in [each for each in vars(module).items() if hasattr(each[1], "bare")]:
                patches.enter_context(mock.patch.object(module, name, functools.partial(timed, kernel)))
        start = time.perf_counter()
        call()
        return time.perf_counter() - start, sum(inside)


def gil_shares():
    """Kernels release the GIL. NumPy sometimes does too, so this is an upper bound."""
    fastroc.set_num_threads(1)
    for metric, dtype in itertools.product(("roc_auc_score", "average_precision_score"), ("float32", "float64")):
        call = functools.partial(getattr(fastroc, metric), *data.standard(10**7, dtype))
        call()
        total, inside = min(in_and_out_of_kernels(call) for _ in range(sized(10, 1)))
        yield [f"{metric}, {dtype}", duration(total), f"{1 - inside / total:.1%}"]
    fastroc.set_num_threads(None)


def billion_rows():
    accumulator, spent = fastroc.Accumulator(max_bytes=16 << 20), []

    def stream():
        for seed in range(sized(1000, 3)):
            batch = data.standard(10**6, np.float32, seed=seed)
            start = time.perf_counter()
            accumulator.update(*batch)
            spent.append(time.perf_counter() - start)
        return accumulator.compute().roc_auc_bounds()

    warm = fastroc.Accumulator(max_bytes=1024)
    warm.update(*data.standard(10**5, np.float32))
    (warm + warm).compute().roc_auc_bounds()
    (low, high), _, peak = with_peak(stream)
    assert abs(low - 0.7602499) < (0.05 if TINY else 1e-4)  # The distribution's AUC is the normal CDF at 1/sqrt(2).
    return [duration(sum(spent)), f"{peak / 2**20:.0f} MiB", f"{low:.8f} to {high:.8f}", f"{high - low:.1e}"]


def main():
    print_table(["1 billion rows, 16 MiB cap", "peak extra memory, batches included", "AUC", "width"], [billion_rows()])
    print_table(["workload", "library", "time", "extra bytes a row"], memory())
    print_table(["10M rows on one thread", "time", "share outside the kernels"], gil_shares())
    print_table(["plot of 10M thresholds", "draw", "save as PNG", "save as SVG"], plots())


if __name__ == "__main__":
    main()
