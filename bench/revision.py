"""Time this checkout in turn with another git revision, and check that their answers agree.

A gain above 1 means that this checkout is faster. The exit status is 1 if any answer differs by
more than its workload allows.
"""

import argparse
import functools
import importlib
import io
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import fastroc

from .alternation import least_times
from .answers import largest_difference
from .markdown import duration, print_table
from .workloads import TOPICS

ROOT = Path(__file__).parent.parent
# Revisions stay here between runs, so that whatever they compile is compiled only once.
CACHE = Path.home() / ".cache" / "fastroc-bench"


def git(*arguments):
    """Run git in this checkout, and give its output as bytes."""
    return subprocess.check_output(["git", *arguments], cwd=ROOT)


def import_revision(revision):
    """Import a revision's package under a name of its own. Its relative imports allow that."""
    commit = git("rev-parse", "--verify", f"{revision}^{{commit}}").decode().strip()
    package = CACHE / f"fastroc_{commit[:12]}"
    if not package.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        archive = git("archive", "--format=zip", commit, "fastroc")
        # Renaming comes last, so that an interrupted run leaves no partial package behind.
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            zipfile.ZipFile(io.BytesIO(archive)).extractall(folder)
            # Some revisions recognise their own classes by the package's name.
            for file in Path(folder).rglob("*.py"):
                source = file.read_text(encoding="utf-8")
                file.write_text(source.replace('"fastroc."', f'"{package.name}."'), "utf-8")
            Path(folder, "fastroc").rename(package)
    sys.path.append(str(CACHE))
    return importlib.import_module(package.name)


def use_kernels_at_every_size(library):
    """Make a revision that compiles at run time use its kernels for small input too."""
    tuning = importlib.import_module(f"{library.__name__}._tuning")
    if hasattr(tuning, "COMPILE_ROWS"):
        tuning.COMPILE_ROWS = 0


def compare(workload, other, seconds_each):
    """Run a workload on this checkout and on the package `other`.

    Gives this checkout's least time, the other's, and the largest difference in their answers.
    """
    inputs = workload.make()
    calls = []
    answers = []
    for library in (fastroc, other):
        call = functools.partial(workload.ours, library, workload.prepare(library, inputs))
        calls.append(call)
        answers.append(workload.read_answer(call()))
    our_time, other_time = least_times(calls, seconds_each)
    return our_time, other_time, largest_difference(*answers)


def select(texts):
    """Give the workloads whose topic or name holds any of `texts`."""
    selected = []
    for topic, workloads in TOPICS.items():
        for workload in workloads:
            title = f"{topic} {workload.name}"
            if any(text in title for text in texts):
                selected.append(workload)
    return selected


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.revision", description=__doc__)
    parser.add_argument("revision", help="a commit, branch or tag")
    parser.add_argument(
        "-k",
        action="append",
        metavar="TEXT",
        help="run only the workloads whose topic or name holds this text; may be repeated",
    )
    parser.add_argument(
        "--seconds", type=float, default=0.6, help="for each side of a workload (default: 0.6)"
    )
    options = parser.parse_args()
    workloads = select(options.k or [""])
    if not workloads:
        parser.error(f"no workload matches {options.k}. The topics are {', '.join(TOPICS)}.")

    other = import_revision(options.revision)
    use_kernels_at_every_size(other)
    disagreements = []

    def rows():
        for workload in workloads:
            if not workload.is_offered_by(other):
                continue
            our_time, other_time, difference = compare(workload, other, options.seconds)
            if difference > workload.tolerance:
                disagreements.append(workload.name)
            gain = f"{other_time / our_time:.2f}x"
            agreement = f"differ by {difference:.1e}" if difference else "equal"
            yield [workload.name, duration(our_time), duration(other_time), gain, agreement]

    print_table(["workload", "this checkout", options.revision, "gain", "answers"], rows())
    if disagreements:
        sys.exit("The answers differ too much in:\n" + "\n".join(disagreements))


if __name__ == "__main__":
    main()
