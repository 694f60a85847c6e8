"""The workloads that are timed beside peers, and against other revisions."""

from . import (
    binary,
    classes,
    counts,
    decisions,
    groups,
    intervals,
    loops,
    rankings,
    reports,
    streams,
)

# Each topic is one table of docs/benchmarks.md.
TOPICS = {
    "binary": binary.WORKLOADS,
    "classes": classes.WORKLOADS,
    "rankings": rankings.WORKLOADS,
    "decisions": decisions.WORKLOADS,
    "counts": counts.WORKLOADS,
    "groups": groups.WORKLOADS,
    "intervals": intervals.WORKLOADS,
    "reports": reports.WORKLOADS,
    "loops": loops.WORKLOADS,
    "streams": streams.WORKLOADS,
}
