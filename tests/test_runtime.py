"""fastroc inside other people's programs."""

import itertools
import math
import os
import signal
import sys
import threading
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fastroc
from fastroc import _cpus, _scratch, _threads
from fastroc._native import loader, manifest

from .samples import labels_of, run_python, scores_of

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
SMALL_CALL = "import fastroc, sys; print(fastroc.roc_auc_score([1, 0, 1, 0], [9.0, 6.0, 3.0, 1.0]))"


def test_a_small_script_imports_neither_numba_nor_an_optional_library():
    loaded = run_python(SMALL_CALL + "; print(*sys.modules)")
    assert not {
        "numba",
        "matplotlib",
        "pandas",
        "polars",
        "pyarrow",
        "torch",
        "sklearn",
        "duckdb",
        "dask",
    } & set(loaded.split())


def test_several_calling_threads():
    y, inputs = (
        labels_of(250_000),
        [scores_of("logits", 250_000, np.float32, seed) for seed in range(8)] * 3,
    )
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
def test_fork_while_another_thread_loads_the_kernels():
    code = """
        import os, sys, threading, time, fastroc
        from fastroc._native import manifest
        is_loading, read = threading.Event(), manifest.read
        manifest.read = lambda: is_loading.set() or time.sleep(0.1) or read()
        thread = threading.Thread(target=fastroc.f1_score, args=([0, 1], [0, 1]))
        thread.start()
        is_loading.wait()
        if os.fork() == 0:
            print(fastroc.f1_score([0, 1], [0, 1]), flush=True)
            os._exit(0)
        os.wait()
    """
    assert run_python(code) == "1.0"


def test_a_first_call_at_exit():
    code = """
        import atexit, numpy as np, fastroc
        y = np.arange(400_000) % 2
        atexit.register(lambda: print(fastroc.roc_auc_score(y, y * 0.5)))
    """
    assert run_python(code) == "1.0"


def test_an_interrupt_at_any_step_of_a_threaded_call_leaves_later_calls_working():
    def interrupt_after(n_steps):
        steps = itertools.count()

        def trace(frame, event, argument):
            if frame.f_code.co_name in ("remove", "__del__"):
                return None  # Python would drop an interrupt that lands in a finalizer.
            frame.f_trace_opcodes = True
            if next(steps) == n_steps:
                raise KeyboardInterrupt
            return trace

        return trace

    def squares():
        return _threads.run_tasks(lambda number: number**2, range(6), threads=3)

    original_trace = sys.gettrace()
    squares()
    for n_steps in range(400):
        sys.settrace(interrupt_after(n_steps))
        try:
            squares()
        except KeyboardInterrupt:
            pass
        finally:
            sys.settrace(original_trace)
        assert squares() == [0, 1, 4, 9, 16, 25]

    # The helpers are all still at work: three tasks can meet.
    barrier = threading.Barrier(3, timeout=30)
    assert sorted(_threads.run_tasks(lambda _: barrier.wait(), range(3), threads=3)) == [0, 1, 2]


def test_an_error_in_a_helper_thread_reaches_the_caller():
    barrier = threading.Barrier(2, timeout=30)

    def fail_in_the_helper(_):
        barrier.wait()
        if threading.current_thread().name == "fastroc":
            raise MemoryError

    with pytest.raises(MemoryError):
        _threads.run_tasks(fail_in_the_helper, range(2), threads=2)


def test_a_call_that_found_no_free_helper_leaves_no_array_in_the_queue(monkeypatch):
    queue = []
    monkeypatch.setattr(_threads._pool, "submit", queue.extend)
    array = np.arange(2)
    reference = weakref.ref(array)
    assert _threads.run_tasks(array.item, [0, 1], threads=2) == [0, 1]
    del array
    assert reference() is None
    (job,) = queue
    job()


@pytest.fixture
def packaged_code():
    if not loader.library()._name.startswith(manifest.FOLDER):
        pytest.skip("the first call imports the build tools here")


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
def test_interrupts_during_the_first_call_leave_later_calls_working(packaged_code):
    code = """
        import signal, fastroc
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for attempt in range(1, 60):
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.0005 * attempt)
                fastroc.roc_auc_score([0, 1], [0.1, 0.9])
                signal.setitimer(signal.ITIMER_REAL, 0)
            except KeyboardInterrupt:
                pass
        print(fastroc.roc_auc_score([0, 1], [0.1, 0.9]))
    """
    assert run_python(code) == "1.0"


def test_the_first_call_imports_nothing_where_an_interrupt_can_land(packaged_code):
    code = """
        import sys, threading, numpy as np, fastroc
        imported = []

        def record(event, arguments):
            if event == "import" and threading.current_thread() is threading.main_thread():
                imported.append(arguments[0])

        sys.addaudithook(record)
        fastroc.roc_auc_score(np.array([0, 1]), np.array([0.1, 0.9]))
        print(imported)
    """
    assert run_python(code) == "[]"


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 1.5),
        ("0::/", {"cpu.max": "max 100000"}, math.inf),
        ("0::/pod/job", {"pod/cpu.max": "200000 100000", "pod/job/cpu.max": "max 100000"}, 2),
        (
            "3:cpu,cpuacct:/docker/a:b\n2:memory:/",
            {"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"},
            0.5,
        ),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, math.inf),
        ("", {}, math.inf),
    ],
)
def test_a_containers_quota_caps_the_threads(monkeypatch, tmp_path, groups, files, expected):
    texts = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    texts["proc/self/cgroup"] = groups
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    quota = _cpus.cpu_quota(str(tmp_path))
    assert quota == expected

    monkeypatch.setattr(_cpus, "cpu_quota", lambda: quota)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: set(range(64)), raising=False)
    for name in ("FASTROC_NUM_THREADS", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    assert fastroc.get_num_threads() == math.ceil(min(quota, 64))


def test_scores_that_another_thread_rewrites_and_small_stacks_do_no_harm():
    code = """
        import threading, time, numpy as np, fastroc
        threading.stack_size(128 * 1024)
        fastroc.set_num_threads(2)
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
    monkeypatch.setattr(_cpus, "cpu_quota", lambda: math.inf)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: set(range(6)), raising=False)
    for name in ("FASTROC_NUM_THREADS", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS"):
        monkeypatch.setenv(name, "")
    assert fastroc.get_num_threads() == 6
    for name, value, expected in [
        ("OMP", "64", 6),
        ("OMP", "4,2", 4),
        ("NUMBA", "3", 3),
        ("FASTROC", "2", 2),
    ]:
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
    _scratch.release()
    tracemalloc.start()
    fastroc.roc_auc_score(y, score)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak <= limit * n
