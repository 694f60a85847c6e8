"""Timing by the median, and printing results as Markdown."""

import statistics
import time


def timed(call, rounds):
    """The call's answer, and its median seconds after one call that is not timed."""
    answer, seconds = call(), []
    for _ in range(rounds):
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    return answer, statistics.median(seconds)


def duration(seconds):
    scale, unit = (1, "s") if seconds >= 0.9995 else (1e3, "ms") if seconds >= 0.9995e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def ratio(value):
    return f"{value:.0f}x" if value >= 10 else f"{value:.1f}x"


def print_table(header, rows):
    print()
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(row) + " |", flush=True)
