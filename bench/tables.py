"""Write the tables and the plot of docs/benchmarks.md from a run that `pytest bench` saved.

Each table replaces what stands between `<!-- table: NAME -->` and `<!-- end -->` on the page.
"""

import argparse
import json
import re
import sys
from pathlib import Path

from matplotlib.figure import Figure

from .markdown import duration, ratio, row_count, table_lines

RESULTS = Path(__file__).parent / "results"
PAGE = Path(__file__).parent.parent / "docs" / "benchmarks.md"
SCALING_PLOT = PAGE.parent / "images" / "scaling.png"
SCALING_ROWS = [100, 1000, 10_000, 100_000, 10**6, 10**7]


def arrange(run):
    """Give a run's figures as `tables[table][row][column]`, in the order that they were timed."""
    tables = {}
    for benchmark in run["benchmarks"]:
        figures = benchmark["stats"] | benchmark["extra_info"]
        rows = tables.setdefault(figures["table"], {})
        columns = rows.setdefault(figures["row"], {})
        columns[figures["column"]] = figures
    return tables


# Each function below takes one table's `rows[row][column]`, and yields its header and its rows.


def peers_table(rows, title):
    yield [title, "fastroc", "spread", "each peer's time as a multiple"]
    for name, columns in rows.items():
        ours = columns["fastroc"]
        multiples = []
        for peer, theirs in columns.items():
            if peer != "fastroc":
                multiples.append(f"{peer} {ratio(theirs['min'] / ours['min'])}")
        spread = ours["median"] / ours["min"] - 1
        yield [name, duration(ours["min"]), f"+{spread:.0%}", ", ".join(multiples)]


def sweep_table(rows):
    gains = {}
    for name, columns in rows.items():
        if len(columns) == 3:
            gains[name] = columns["scikit-learn"]["min"] / columns["fastroc"]["min"]
    n_slow = sum(gain < 10 for gain in gains.values())
    yield [
        f"the worst of {len(gains)} calls, of which {n_slow} gain under 10x",
        "fastroc",
        "scikit-learn's time as a multiple",
        "`np.asarray` of the arguments alone",
    ]
    for name in sorted(gains, key=gains.get)[:10]:
        ours = rows[name]["fastroc"]["min"]
        conversion = rows[name]["np.asarray"]["min"]
        yield [name, duration(ours), ratio(gains[name]), duration(conversion)]


def threads_table(rows):
    thread_counts = list(next(iter(rows.values())))[1:]
    yield ["workload", "1 thread", *(f"{count} threads" for count in thread_counts)]
    for name, columns in rows.items():
        single = columns[1]["min"]
        cells = [name, duration(single)]
        for count in thread_counts:
            seconds = columns[count]["min"]
            cells.append(f"{duration(seconds)} ({ratio(single / seconds)})")
        yield cells


def outside_kernels_table(rows):
    yield ["on one thread", "time", "share outside the kernels", "gain it allows on 16 cores"]
    for name, columns in rows.items():
        figures = columns["fastroc"]
        share = figures["share"]
        # This is Amdahl's law, with only the kernels running in parallel.
        gain = 1 / (share + (1 - share) / 16)
        yield [name, duration(figures["min"]), f"{share:.1%}", ratio(gain)]


def growth_table(rows):
    yield ["growth", "size", "time", "at ten times the size", "ratio"]
    for name, columns in rows.items():
        size = min(columns)
        small = columns[size]["min"]
        large = columns[10 * size]["min"]
        yield [name, f"{size:,}", duration(small), duration(large), ratio(large / small)]


def distributions_table(rows):
    standard = rows["standard"]
    yield ["scores", *standard]
    for name, columns in rows.items():
        if name != "standard":
            multiples = [columns[column]["min"] / standard[column]["min"] for column in standard]
            yield [name, *(f"{multiple:.1f}" for multiple in multiples)]


def memory_table(rows):
    yield ["workload", "library", "time", "extra bytes a row"]
    for name, columns in rows.items():
        for library, figures in columns.items():
            yield [name, library, duration(figures["min"]), f"{figures['bytes_per_row']:.1f}"]


def billion_table(rows):
    yield ["stream", "time", "peak extra memory, batches included", "AUC", "width"]
    for name, columns in rows.items():
        figures = columns["fastroc"]
        peak = f"{figures['peak_bytes'] / 2**20:.0f} MiB"
        bounds = f"{figures['low']:.8f} to {figures['high']:.8f}"
        width = f"{figures['high'] - figures['low']:.1e}"
        yield [name, duration(figures["total"]), peak, bounds, width]


def plots_table(rows):
    yield ["plot of 10M thresholds", *next(iter(rows.values()))]
    for name, columns in rows.items():
        yield [name, *(duration(figures["min"]) for figures in columns.values())]


def spark_table(rows):
    yield [
        "exact AUC of cached rows",
        "time",
        "Spark ML, numBins=0",
        "shuffled",
        "sent to the driver",
        "extra memory of the driver's Python",
    ]
    for name, columns in rows.items():
        ours = columns["fastroc"]
        peer = "not run"
        if "Spark ML" in columns:
            seconds = columns["Spark ML"]["min"]
            peer = f"{duration(seconds)} ({ratio(seconds / ours['min'])})"
        shuffled = f"{ours['shuffled_bytes'] / 2**20:.0f} MiB"
        sent = f"{ours['result_bytes'] / 2**10:.0f} KiB"
        peak = f"{ours['peak_bytes'] / 2**20:.1f} MiB"
        yield [name, duration(ours["min"]), peer, shuffled, sent, peak]


# Any other table sets fastroc beside its peers.
LAYOUTS = {
    "sweep": sweep_table,
    "threads": threads_table,
    "outside-kernels": outside_kernels_table,
    "growth": growth_table,
    "distributions": distributions_table,
    "memory": memory_table,
    "billion": billion_table,
    "plots": plots_table,
    "spark": spark_table,
}


def machine_table(run):
    machine = run["machine_info"]
    versions = ", ".join(f"{name} {version}" for name, version in run["versions"].items())
    yield ["measured on", ""]
    yield ["processor", f"{machine['cpu']['brand_raw']}, {machine['cpu']['count']} cores"]
    yield ["fastroc's threads", str(run["threads"])]
    yield ["system", f"{machine['system']}, Python {machine['python_version']}"]
    yield ["libraries", versions]


def format_tables(run):
    """Give the Markdown of each table of a run, by its name."""
    cells = {"machine": machine_table(run)}
    for name, rows in arrange(run).items():
        if name in LAYOUTS:
            cells[name] = LAYOUTS[name](rows)
        else:
            cells[name] = peers_table(rows, title=name)

    tables = {}
    for name, (header, *rows) in cells.items():
        tables[name] = "\n".join(table_lines(header, rows))
    return tables


def insert_table(page, name, table):
    """Give the text of a page with `table` between the markers of that name."""
    marker = f"<!-- table: {name} -->"
    found = re.search(f"{re.escape(marker)}(.*?)<!-- end -->", page, re.DOTALL)
    if found is None or "<!-- table:" in found[1]:
        raise ValueError(f"The page needs the lines {marker} and <!-- end -->.")
    return f"{page[: found.start(1)]}\n\n{table}\n\n{page[found.end(1) :]}"


def draw_scaling(rows):
    """Draw each library's time for a row of an AUC, from the rows of the binary table."""
    by_size = {n_rows: rows[f"AUC, {row_count(n_rows)} float32"] for n_rows in SCALING_ROWS}
    peers = [library for library in by_size[SCALING_ROWS[0]] if library != "fastroc"]
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    ax = figure.subplots()
    for library in ["fastroc", *peers]:
        nanoseconds = [by_size[n_rows][library]["min"] * 1e9 / n_rows for n_rows in SCALING_ROWS]
        width = 3 if library == "fastroc" else 1.2
        ax.loglog(SCALING_ROWS, nanoseconds, "o-", label=library, linewidth=width, markersize=4)
    ax.set_title("Exact ROC AUC of float32 scores")
    ax.set_xlabel("rows")
    ax.set_ylabel("nanoseconds a row (lower is faster)")
    ax.set_xticks(SCALING_ROWS, map(row_count, SCALING_ROWS))
    ax.yaxis.set_major_formatter("{x:,.0f}")
    ax.grid(alpha=0.3)
    ax.legend(ncols=2, fontsize="small")
    return figure


def latest_run():
    paths = list(RESULTS.glob("*/*.json"))
    if not paths:
        sys.exit(f"There is no run in {RESULTS}. Run `pytest bench` first.")
    return max(paths, key=lambda path: path.stat().st_mtime)


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m bench.tables", description=__doc__)
    parser.add_argument("run", nargs="?", type=Path, help="a JSON file (default: the latest run)")
    parser.add_argument("--print", action="store_true", help="print the tables, and write nothing")
    options = parser.parse_args(arguments)
    path = options.run or latest_run()
    run = json.loads(path.read_text())

    if options.print:
        print("\n\n".join(format_tables(run).values()))
        return
    if not run["publishable"]:
        sys.exit(f"{path} is a tiny, partial or failed run. Run `pytest bench` again.")

    tables = format_tables(run)
    page = PAGE.read_text(encoding="utf-8")
    for name, table in tables.items():
        page = insert_table(page, name, table)
    PAGE.write_text(page, encoding="utf-8")
    if "binary" in tables:
        draw_scaling(arrange(run)["binary"]).savefig(SCALING_PLOT, dpi=110)
    print(f"Wrote these tables of {PAGE}: {', '.join(tables)}.")


if __name__ == "__main__":
    main()
