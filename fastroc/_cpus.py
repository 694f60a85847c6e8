"""How many CPUs this process can keep busy."""

from __future__ import annotations

import functools
import itertools
import math
import os
import posixpath


def usable_cpus() -> int:
    """The CPUs that the process may run on, or fewer if its container's quota allows fewer."""
    if hasattr(os, "sched_getaffinity"):
        cpus = len(os.sched_getaffinity(0))
    else:
        cpus = os.cpu_count() or 1
    quota = cpu_quota()
    if quota < cpus:
        return math.ceil(quota)
    return cpus


@functools.cache
def cpu_quota(root: str = "") -> float:
    """The CPUs' worth of time that Linux's control groups allow, or inf if they set no limit.

    `docker run --cpus` and a Kubernetes limit set such a quota, and leave every CPU visible.
    """
    quota = math.inf
    # Paths are plain text here, since importing pathlib would slow the start of every process.
    mounts = f"{root}/sys/fs/cgroup"
    for line in _read(f"{root}/proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        # A group is also bound by those above it. A container may mount its own as the top.
        for group in itertools.accumulate(path.split("/"), posixpath.join):
            if not controllers:
                quota = min(quota, _quota_in_version_2(f"{mounts}/{group}"))
            elif "cpu" in controllers.split(","):
                quota = min(quota, _quota_in_version_1(f"{mounts}/cpu/{group}"))
    return quota


def _quota_in_version_2(folder: str) -> float:
    allowed, _, period = _read(f"{folder}/cpu.max").partition(" ")
    return _in_cpus(allowed, period)


def _quota_in_version_1(folder: str) -> float:
    return _in_cpus(_read(f"{folder}/cpu.cfs_quota_us"), _read(f"{folder}/cpu.cfs_period_us"))


def _in_cpus(allowed: str, period: str) -> float:
    """The microseconds allowed in each period, as CPUs. "max" and "-1" mean no limit."""
    if allowed.isdecimal() and period.isdecimal():
        return int(allowed) / int(period)
    return math.inf


def _read(path: str) -> str:
    """The file's text, which is empty if the system has no such file."""
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read()).strip()
    except OSError:
        return ""
