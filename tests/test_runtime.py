"""fastroc inside other people's programs."""

import os
import shutil
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import fastroc

from .samples import labels_of, run_python, scores_of

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
FIRST_CALL = "import fastroc, numpy; print(fastroc.roc_auc_score([1, 0, 1, 0], numpy.{}([9, 6, 3, 1])))"


def test_import_brings_in_no_optional_library():
    loaded = run_python(FIRST_CALL.format("float64") + "; import sys; print(*sys.modules)").split()
    assert not {"matplotlib", "pandas", "polars", "pyarrow", "torch", "sklearn", "duckdb", "dask"} & set(loaded)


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
def test_fork_while_another_thread_compiles(tmp_path):
    code = """
        import os, threading, time, fastroc
        thread = threading.Thread(target=fastroc.f1_score, args=([0, 1], [0, 1]))
        thread.start()
        time.sleep(0.3)
        if os.fork() == 0:
            print(fastroc.f1_score([0, 1], [0, 1]), flush=True)
            os._exit(0)
        os.wait()
    """
    assert run_python(code, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}) == "1.0"


def test_two_processes_fill_one_cache_and_damage_to_it_is_survived(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}

    def first_call(dtype):
        return run_python(FIRST_CALL.format(dtype), env=environment)

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(first_call, ["float32", "float64"])) == ["0.75"] * 2
    files = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nb?")}
    assert files
    assert [first_call("float32"), first_call("float64")] == ["0.75"] * 2
    assert files == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nb?")}
    for path in files:
        path.write_bytes(path.read_bytes()[:40])
    assert first_call("float32") == "0.75"


def test_no_writable_cache(tmp_path):
    # Files stand where the cache's folders would go, which stops even the superuser.
    shutil.copytree(Path(fastroc.__file__).parent, tmp_path / "fastroc", ignore=shutil.ignore_patterns("__pycache__"))
    (blocked := tmp_path / "fastroc" / "_kernels" / "__pycache__").touch()
    folders = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    code = "import fastroc; print(fastroc.f1_score([0, 1], [0, 1]), fastroc.__file__)"
    assert run_python(code, cwd=tmp_path, env=os.environ | folders).startswith(f"1.0 {tmp_path}")
    assert not list(tmp_path.rglob("*.nbi"))


def test_warmup_leaves_nothing_to_compile():
    code = """
        import numpy as np, fastroc
        from fastroc._kernels import compiling
        fastroc.warmup(["float32"])
        compiling._compile = None
        for n in (10, 50_000, 1_000_000):
            y = np.arange(n) % 2
            for score in (np.float32(y), np.float32(y + np.random.default_rng(0).random(n) / 1000)):
                fastroc.precision_recall_curve(y, score)
                print(fastroc.roc_auc_score(y, score), fastroc.average_precision_score(y, score))
    """
    assert set(run_python(code).split()) == {"1.0"}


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
