"""Run the workloads of every topic."""

import functools
import importlib
import pkgutil
from pathlib import Path

from matplotlib.figure import Figure

from . import workloads
from .tables import duration, print_table, ratio, spread
from .timing import TINY, assert_close, compile_for, in_turn, sized
from .workloads.binary import AUC_PEERS, SCALING, SIZES

OURS = "fastroc"


def measure(workload):
    arguments = workload.make()
    calls = {
        name: functools.partial(call, *arguments) for name, call in {OURS: workload.ours, **workload.peers}.items()
    }
    compile_for(calls[OURS], *(call for name, call in calls.items() if "our" in name or OURS in name))
    timings, reference = in_turn(calls), next(iter(workload.peers))
    for name, timing in timings.items() if workload.tolerance is not None else ():
        in_float32 = "torchmetrics" in (name, reference)
        assert_close(timing.answer, timings[reference].answer, max(workload.tolerance, 1e-5 * in_float32, 0.1 * TINY))
    return timings


def speed_row(name, timings):
    ours = timings[OURS]
    peers = (f"{peer} {ratio(each.least / ours.least)}" for peer, each in timings.items() if peer != OURS)
    return [name, duration(ours.least), spread(ours), ", ".join(peers)]


def growth_row(growth):
    size = sized(growth.size, max(2, growth.size // 20))
    arguments = {n: growth.make(n) for n in (size, 10 * size)}
    calls = {n: functools.partial(growth.call, *each) for n, each in arguments.items()}
    compile_for(calls[size])
    timings = in_turn(calls)
    for n, timing in timings.items():
        growth.check(timing.answer, *arguments[n])
    small, large = (each.least for each in timings.values())
    return [growth.name, f"{size:,}", duration(small), duration(large), ratio(large / small)]


def draw_scaling(results, path):
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    ax = figure.subplots()
    for library in (OURS, *AUC_PEERS):
        times = [results[each.name][library].least * 1e9 / n for each, n in zip(SCALING, SIZES.values(), strict=True)]
        ax.loglog(SIZES.values(), times, "o-", label=library, linewidth=3 if library == OURS else 1.2, markersize=4)
    ax.set(xlabel="rows", ylabel="nanoseconds a row (lower is faster)", title="Exact ROC AUC of float32 scores")
    ax.set_xticks(list(SIZES.values()), SIZES)
    ax.yaxis.set_major_formatter("{x:,.0f}")
    ax.grid(alpha=0.3)
    ax.legend(ncols=2, fontsize="small")
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=110)
    print(f"The plot is {path}")


def main(selection):
    results, growths = {}, []

    def rows(chosen):
        for each in chosen:
            results[each.name] = {name: timing._replace(answer=None) for name, timing in measure(each).items()}
            yield speed_row(each.name, results[each.name])

    for topic in (module.name for module in pkgutil.iter_modules(workloads.__path__)):
        module = importlib.import_module(f"{workloads.__name__}.{topic}")
        growths += [each for each in getattr(module, "GROWTH", []) if selection in f"{topic} growth {each.name}"]
        if chosen := [each for each in getattr(module, "WORKLOADS", []) if selection in f"{topic} {each.name}"]:
            print_table([topic, "fastroc", "spread", "each peer's time as a multiple"], rows(chosen))
    if growths:
        print_table(["growth", "size", "time", "at ten times the size", "ratio"], map(growth_row, growths))
    if all(each.name in results for each in SCALING):
        draw_scaling(results, Path(__file__).parent / "results" / "scaling.png")
