"""Time the workloads, print the tables of docs/benchmarks.md, and draw the scaling plot."""

import argparse
import os
import subprocess
import sys

SCRIPTS = ["awkward", "command", "coverage", "demo", "resources", "start", "thresholds"]
WITHOUT_AVX512 = {"NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR"}


def main():
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("-k", default="", help="run only the workloads whose topic or name holds this text")
    parser.add_argument("--native-sort", action="store_true", help="let NumPy use AVX-512, which Zen 4 runs slowly")
    parser.add_argument("--tiny", action="store_true", help="run every benchmark once, at a size that means nothing")
    options = parser.parse_args()
    # NumPy and the benchmarks read these as they are imported.
    os.environ.update({} if options.native_sort else WITHOUT_AVX512)
    os.environ.update({"FASTROC_BENCH_TINY": "1"} if options.tiny else {})
    from . import speed

    speed.main(options.k)
    for script in SCRIPTS if options.tiny and not options.k else []:
        subprocess.run([sys.executable, "-m", f"bench.{script}"], check=True)


if __name__ == "__main__":
    main()
