"""fastroc inside other people's programs."""

import itertools
import os
import shutil
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import fastroc
from fastroc import _tuning
from fastroc._kernels import switch

from .samples import labels_of, run_python, scores_of

ROOT = Path(__file__).parents[1]
needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
SMALL_CALL = "import fastroc, sys; print(fastroc.roc_auc_score([1, 0, 1, 0], [9.0, 6.0, 3.0, 1.0]))"
# The hard-label kernels are the quickest to compile.
F1 = "import fastroc, numpy, sys; y = numpy.arange({}) % 2; print(fastroc.f1_score(y, y, sample_weight={}))"
LARGE_CALL = F1.format(_tuning.COMPILE_ROWS, None)


def test_a_small_script_imports_neither_numba_nor_an_optional_library(tmp_path):
    loaded = run_python(SMALL_CALL + "; print(*sys.modules)", env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)})
    assert not {"numba", "matplotlib", "pandas", "polars", "pyarrow", "torch", "sklearn", "duckdb", "dask"} & set(
        loaded.split()
    )


def test_the_switch_to_kernels(monkeypatch):
    taken, loaded = [], []

    def compiled():
        if not loaded and not switch.may_compile():
            raise switch.NotCompiled
        loaded.append(True)
        taken.append("compiled")

    def portable():
        taken.append("portable")

    def ways(*sizes):
        taken.clear(), loaded.clear()
        for size in sizes:
            switch.either(compiled, portable, size)
        return taken

    clock = itertools.count(step=0.08)
    monkeypatch.setattr(switch, "time", SimpleNamespace(perf_counter=lambda: next(clock)))
    monkeypatch.setattr(switch, "_cache_exists", lambda: True)
    monkeypatch.setattr(_tuning, "PATIENCE_SECONDS", 0.2)
    assert ways(_tuning.COMPILE_ROWS - 1, _tuning.COMPILE_ROWS, 1) == ["portable", "compiled", "compiled"]
    assert ways(1, 1, 1, 1, 1) == ["portable"] * 3 + ["compiled"] * 2
    with switch.insisting("compile"):
        assert ways(1) == ["compiled"]
    monkeypatch.setattr(switch, "_DISABLED", True)
    with switch.insisting("compile"):
        assert ways(10**9) == ["portable"]
    assert ways(10**9, 1, 1, 1, 1) == ["portable"] * 5


@pytest.mark.usefixtures("compiled")
def test_several_calling_threads():
    y, inputs = labels_of(250_000), [scores_of("logits", 250_000, np.float32, seed) for seed in range(8)] * 3
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(lambda score: fastroc.average_precision_score(y, score), inputs))
    assert together == [fastroc.average_precision_score(y, score) for score in inputs]


@needs_fork
def test_fork_after_use_and_calls_at_exit():
    printed = run_python("""
        import atexit, os, numpy as np, fastroc
        fastroc.set_num_threads(2)
        y = np.arange(400_000) % 2
        auc = lambda: print(fastroc.roc_auc_score(y, y * 0.5), flush=True)
        auc()
        if os.fork() == 0:
            auc()
            os._exit(0)
        os.wait()
        atexit.register(auc)
    """)
    assert printed.split() == ["1.0"] * 3


@needs_fork
@pytest.mark.parametrize("stage", ["numba", "fastroc._kernels.pairs"])
def test_fork_while_another_thread_imports_numba_or_compiles(tmp_path, stage):
    code = f"""
        import os, sys, threading, time, fastroc
        fastroc._tuning.COMPILE_ROWS = 0
        thread = threading.Thread(target=fastroc.f1_score, args=([0, 1], [0, 1]))
        thread.start()
        while {stage!r} not in sys.modules:
            time.sleep(0.001)
        time.sleep(0.05)
        if os.fork() == 0:
            print(fastroc.f1_score([0, 1], [0, 1]), flush=True)
            os._exit(0)
        os.wait()
    """
    assert run_python(code, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}) == "1.0"


def test_two_processes_fill_one_cache_and_damage_to_it_is_survived(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}

    def run(code):
        return run_python(code, env=environment)

    def cached():
        return {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nb?")}

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(run, [LARGE_CALL, F1.format(_tuning.COMPILE_ROWS, "y + 1.0")])) == ["1.0"] * 2
    files = cached()
    # Small input uses what is cached, and compiles nothing more.
    only_kernels = "; fastroc._kernels.switch.insisting = None; print(fastroc.f1_score(y, y))"
    assert run(F1.format(10, None) + only_kernels).split() == ["1.0"] * 2
    assert run(SMALL_CALL) == "0.75"
    assert files == cached()
    # Another host's processor gets index files of its own.
    run("import llvmlite.binding as b; b.get_host_cpu_name = lambda: 'generic'; " + LARGE_CALL)
    assert {path for path in cached().keys() - files if path.suffix == ".nbi"}
    assert files.items() < cached().items()
    for path in files:
        path.write_bytes(path.read_bytes()[:40])
    assert run(LARGE_CALL) == "1.0"


def test_no_writable_cache(tmp_path):
    # Files stand where the cache's folders would go, which stops even the superuser.
    shutil.copytree(Path(fastroc.__file__).parent, tmp_path / "fastroc", ignore=shutil.ignore_patterns("__pycache__"))
    (blocked := tmp_path / "fastroc" / "_kernels" / "__pycache__").touch()
    folders = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    code = f"{LARGE_CALL}; {SMALL_CALL}; print(fastroc.__file__)"
    assert run_python(code, cwd=tmp_path, env=os.environ | folders).startswith(f"1.0\n0.75\n{tmp_path}")
    assert not list(tmp_path.rglob("*.nbi"))


WARMED = """
    import numpy as np, fastroc
    from fastroc._kernels import compiling, switch
    from tests.entry_points import ENTRY_POINTS
    from tests.samples import labels_of, scores_of
    fastroc.warmup({})
    compiling._compile, fastroc._tuning.COMPILE_ROWS = None, 0
"""


@pytest.mark.parametrize("weighted", [False, True])
def test_warmup_leaves_nothing_to_compile(weighted):
    code = f"""
    for n in (10, 50_000, 400_000):
        for shape in ("logits", "dense", "clusters"):
            y, score = labels_of(n), scores_of(shape, n, "float32")
            weight = np.arange(n) % 5 + 0.5 if {weighted} else None
            for metric in (fastroc.roc_auc_score, fastroc.average_precision_score, fastroc.det_curve):
                metric(y.astype("int16"), score, sample_weight=weight)
    for name, other in dict(weights=(score, np.ones(n)), float64=(score.astype(float), None)).items():
        try:
            fastroc.threshold_counts(y, *other)
        except TypeError:
            print(name)
    """
    printed = run_python(WARMED.format(f"['float32'], weighted={weighted}") + code, cwd=ROOT)
    assert printed.split() == ["weights"] * (not weighted) + ["float64"]  # These would still compile.


def test_warmup_covers_every_entry_point_on_request():
    code = """
    from tests.test_laws import cases
    for entry in ENTRY_POINTS:
        for columns in cases(entry) if "integrations" not in entry.name else ():
            entry(columns)
    """
    run_python(WARMED.format("everything=True") + code, cwd=ROOT)


def test_scores_that_another_thread_rewrites_and_small_stacks_do_no_harm():
    code = """
        import threading, time, numpy as np, fastroc
        threading.stack_size(128 * 1024)
        fastroc.set_num_threads(2)
        fastroc._tuning.COMPILE_ROWS = 0
        rng = np.random.default_rng(0)
        y, (score, mixed) = rng.integers(0, 2, 300_000), rng.normal(size=(2, 300_000))
        def calls():
            for n in (5000, 100_000, 300_000):
                fastroc.roc_auc_score(y[:n], score[:n])
                fastroc.roc_curve(y[:n], score[:n])
                fastroc.threshold_counts(y[:n], score[:n], abs(mixed[:n]))
                fastroc.grouped_roc_auc(y[:n], score[:n], np.arange(n) // 100)
        calls()
        done, stop = [], time.monotonic() + 1.5
        def repeat():
            while time.monotonic() < stop:
                done.append(calls())
        worker = threading.Thread(target=repeat)
        worker.start()
        while worker.is_alive():
            for other in (mixed, -abs(mixed), 0.5):
                np.copyto(score, other)
        print(len(done))
    """
    assert int(run_python(code)) > 0


def test_thread_settings(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: set(range(6)), raising=False)
    for name in ("FASTROC_NUM_THREADS", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS"):
        monkeypatch.setenv(name, "")
    assert fastroc.get_num_threads() == 6
    for name, value, expected in [("OMP", "64", 6), ("OMP", "4,2", 4), ("NUMBA", "3", 3), ("FASTROC", "2", 2)]:
        monkeypatch.setenv(f"{name}_NUM_THREADS", value)
        assert fastroc.get_num_threads() == expected
    fastroc.set_num_threads(9)
    with pytest.raises(ValueError, match="at least 1"):
        fastroc.set_num_threads(0)
    assert fastroc.get_num_threads() == 9


@pytest.mark.parametrize(("dtype", "limit"), [(np.float32, 8), (np.float64, 12)])
@pytest.mark.parametrize("shape", ["probabilities", "all tied", "clusters", "outlier"])
def test_extra_bytes_a_row(shape, dtype, limit):
    n = 3_000_000
    y, score = labels_of(n), scores_of(shape, n, dtype).repeat(2)[::2]
    fastroc.set_num_threads(2)
    fastroc.roc_auc_score(y, score)
    tracemalloc.start()
    fastroc.roc_auc_score(y, score)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak <= limit * n
