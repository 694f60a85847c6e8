"""The package of integrations, whose modules are imported on first use."""

import pkgutil
import sys

import pytest

import fastroc

from ..samples import run_python


def test_tab_completion_lists_every_integration():
    modules = [module.name for module in pkgutil.iter_modules(fastroc.integrations.__path__)]
    public_modules = {name for name in modules if not name.startswith("_")}
    assert public_modules <= set(dir(fastroc.integrations))


def test_a_library_is_imported_only_when_its_integration_is_used():
    pytest.importorskip("torch")
    run_python("""
        import sys
        import fastroc
        dir(fastroc.integrations)
        assert "torch" not in sys.modules
        assert callable(fastroc.integrations.torch.merge_across_ranks)
    """)


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.delitem(vars(fastroc.integrations), "torch", raising=False)
    monkeypatch.delitem(sys.modules, "fastroc.integrations.torch", raising=False)
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.setitem(sys.modules, "torch.distributed", None)
    with pytest.raises(AttributeError, match=r"needs torch.*not installed"):
        _ = fastroc.integrations.torch


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(AttributeError, match=r"no module 'keras'\. It has dask, lightgbm"):
        _ = fastroc.integrations.keras
