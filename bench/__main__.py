"""Time every workload, print the tables of docs/benchmarks.md, and draw the scaling plot."""

import argparse
import json
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from matplotlib.figure import Figure

from . import data
from .tables import duration, print_table, ratio
from .timings import ONE_THREAD, OURS
from .workloads import AUC_PEERS, SCALING, SIZES, WORKLOADS

RESULTS = Path(__file__).parent / "results"
WITHOUT_AVX512 = {"NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR"}


def measure(selection, name, environment):
    """Median seconds by workload and library."""
    report = RESULTS / f"{name}.json"
    command = [sys.executable, "-m", "pytest", "-q", Path(__file__).with_name("timings.py"), "-k", selection]
    command += [f"--benchmark-json={report}", "--benchmark-quiet", "--disable-warnings"]
    subprocess.run(command, check=True, env=os.environ | environment, stdout=sys.stderr)
    seconds = defaultdict(dict)
    for case in json.loads(report.read_text())["benchmarks"]:
        seconds[case["extra_info"]["workload"]][case["extra_info"]["library"]] = case["stats"]["median"]
    return seconds


def print_ratios(seconds):
    """Each peer's time as a multiple of fastroc's. The peers of a single workload share the last column."""
    rows = []
    for name in (each.name for each in WORKLOADS if OURS in seconds[each.name]):
        times = seconds[name]
        cells = {library: ratio(time / times[OURS]) for library, time in times.items()}
        others = [f"{peer} {cells[peer]}" for peer in times if peer not in (*AUC_PEERS, OURS, ONE_THREAD)]
        ours = [duration(times[library]) if library in times else "" for library in (OURS, ONE_THREAD)]
        rows.append([name, *ours, *(cells.get(peer, "") for peer in AUC_PEERS), ", ".join(others)])
    print_table(["workload", "fastroc", "on 1 thread", *AUC_PEERS, "other"], rows)


def print_distributions(seconds):
    """Each distribution's time as a multiple of the standard one's."""
    columns = [f"{size} {dtype}" for size in ("1M", "10M") for dtype in ("float32", "float64")]
    if all(seconds[f"{name}, {column}"] for name in data.DISTRIBUTIONS for column in columns):
        rows = [
            [
                name,
                *(f"{seconds[f'{name}, {each}'][OURS] / seconds[f'standard, {each}'][OURS]:.1f}" for each in columns),
            ]
            for name in list(data.DISTRIBUTIONS)[1:]
        ]
        print_table(["scores", *columns], rows)


def draw_scaling(seconds, path):
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    ax = figure.subplots()
    for library in (OURS, *AUC_PEERS):
        times = [seconds[each.name][library] * 1e9 / n for each, n in zip(SCALING, SIZES.values(), strict=True)]
        ax.loglog(SIZES.values(), times, "o-", label=library, linewidth=3 if library == OURS else 1.2, markersize=4)
    ax.set(xlabel="rows", ylabel="nanoseconds a row (lower is faster)", title="Exact ROC AUC of float32 scores")
    ax.set_xticks(list(SIZES.values()), SIZES)
    ax.yaxis.set_major_formatter("{x:,.0f}")
    ax.grid(alpha=0.3)
    ax.legend(ncols=2, fontsize="small")
    figure.savefig(path, dpi=110)
    print(f"The plot is {path}")


def main():
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("-k", default="", help="run only the cases that match, as in pytest")
    parser.add_argument("--native-sort", action="store_true", help="let NumPy use AVX-512, which Zen 4 runs slowly")
    options = parser.parse_args()
    RESULTS.mkdir(exist_ok=True)
    seconds = measure(options.k, *(("native", {}) if options.native_sort else ("avx2", WITHOUT_AVX512)))
    print_ratios(seconds)
    print_distributions(seconds)
    if all(library in seconds[each.name] for each in SCALING for library in (OURS, *AUC_PEERS)):
        draw_scaling(seconds, RESULTS / "scaling.png")


if __name__ == "__main__":
    main()
