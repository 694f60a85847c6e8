"""Public names are imported on first use, and other tools still find them."""

import ast
import inspect
import os
import re
import sys
from pathlib import Path

import pytest
import sklearn.metrics

import fastroc

from .samples import run_python

PACKAGE = Path(fastroc.__file__).parent

# This makes the import of a module wait half way for a second, having set `has_begun`.
SLOW_IMPORT = """
        import os, signal, sys, threading, time, fastroc
        has_begun = threading.Event()

        def stall(event, arguments):
            if event == "import" and arguments[0] == "fastroc.points" and not has_begun.is_set():
                has_begun.set()
                time.sleep(1)

        sys.addaudithook(stall)
"""


def exported_by(stub):
    """The module that each name of a file comes from, if it is imported with `x as x`."""
    nodes = ast.walk(ast.parse((PACKAGE / stub).read_text(encoding="utf-8")))
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom)]
    return {each.name: node.module for node in imports for each in node.names if each.asname}


@pytest.mark.parametrize("module", ["fastroc", "fastroc.metrics"])
def test_one_auc_imports_no_tool(module):
    loaded = run_python(f"""
        import sys
        from {module} import roc_auc_score
        roc_auc_score([0, 1], [0.1, 0.9])
        print(*[name.removeprefix("fastroc.") for name in sys.modules if "fastroc." in name])
    """)
    tools = {"compat.averages", "counts", "plot", "report", "streaming", "uncertainty", "_storage"}
    assert not tools & set(loaded.split())


def test_tab_completion_lists_every_name_and_imports_none():
    listed = run_python("""
        import sys, fastroc
        print(*dir(fastroc))
        assert "fastroc.counts" not in sys.modules
    """)
    assert set(listed.split()) == {*fastroc.__all__, "integrations", "metrics"}


def test_the_stubs_have_the_names_that_exist():
    homes = {name: module for module, names in fastroc._NAMES.items() for name in names}
    submodules = dict.fromkeys(["integrations", "metrics", "plot"])
    assert exported_by("__init__.py") == homes | submodules
    assert set(exported_by("integrations/__init__.pyi")) == set(fastroc.integrations._MODULES)

    metrics = exported_by("metrics/__init__.pyi")
    assert set(metrics) == {*fastroc.metrics.__all__, "pairwise"}
    for name, module in metrics.items():
        if name not in ("cluster", "pairwise"):
            is_theirs = getattr(fastroc.metrics, name) is getattr(sklearn.metrics, name, None)
            assert is_theirs == (module == "sklearn.metrics"), name


def test_mypy_knows_the_names_and_reports_misspelt_ones(tmp_path, monkeypatch):
    mypy = pytest.importorskip("mypy.api")
    script = tmp_path / "script.py"
    script.write_text(
        "import fastroc\n"
        "from fastroc.metrics import get_scorer, r2_score, roc_auc_score\n"
        "from fastroc.metrics import roc_auc_scor\n"
        "fastroc.threshold_count\n"
        "fastroc.metrics.roc_auc_score([0], [1], max_fp=1)\n"
        "fastroc.threshold_counts([0], [1]).roc_auc()\n"
    )
    monkeypatch.chdir(PACKAGE.parent)
    report, _, _ = mypy.run([str(script)])
    assert re.findall(r"script\.py:(\d): error", report) == ["3", "4", "5"], report


def test_the_source_of_every_public_name_can_be_shown():
    for name in set(fastroc.__all__) - {"plot"}:
        assert name in inspect.getsource(getattr(fastroc, name))


def test_no_module_uses_a_lazy_name_while_it_is_imported():
    """That could deadlock with another thread. Each module is tried with no lazy one loaded."""
    run_python("""
        import importlib, pkgutil, fastroc
        fastroc._lazy.uninterrupted = None
        left_out = ("._kernels", "._native", ".integrations.", ".metrics.", ".__main__")
        for module in pkgutil.walk_packages(fastroc.__path__, "fastroc."):
            for name in dir(fastroc):
                vars(fastroc).pop(name, None)
            vars(fastroc.compat).pop("averages", None)
            if not any(part in module.name for part in left_out):
                importlib.import_module(module.name)
    """)


def test_every_name_can_be_imported_at_once():
    code = "import sys, fastroc; print('fastroc.report.results' in sys.modules)"
    assert run_python(code, env=os.environ | {"EAGER_IMPORT": "1"}) == "True"


def test_many_threads_use_names_for_the_first_time():
    run_python("""
        import sys, fastroc
        from concurrent.futures import ThreadPoolExecutor
        sys.setswitchinterval(1e-5)
        with ThreadPoolExecutor(16) as pool:
            assert all(pool.map(lambda name: getattr(fastroc, name), fastroc.__all__))
    """)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_while_another_thread_imports():
    code = """
        threading.Thread(target=lambda: fastroc.threshold_counts).start()
        has_begun.wait()
        if os.fork() == 0:
            signal.alarm(60)
            print(fastroc.threshold_counts([0, 1], [0.1, 0.9]).roc_auc(), flush=True)
            os._exit(0)
        os.wait()
    """
    assert run_python(SLOW_IMPORT + code) == "1.0"


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals that are sent to a thread")
def test_an_interrupt_does_not_land_in_an_import():
    code = """
        def interrupt():
            has_begun.wait()
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=interrupt).start()
        try:
            fastroc.threshold_counts
        except KeyboardInterrupt:
            print("fastroc.counts" in sys.modules)
        print(fastroc.threshold_counts([0, 1], [0.1, 0.9]).roc_auc())
    """
    assert run_python(SLOW_IMPORT + code).split() == ["True", "1.0"]
