"""Every example in the docstrings and the manual runs, and prints what it says."""

import doctest
import importlib
import inspect
import pkgutil
import re
from pathlib import Path

import pytest

import fastroc

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES = [module.name for module in pkgutil.walk_packages(fastroc.__path__, "fastroc.")]
pytestmark = pytest.mark.usefixtures("close_figures")


@pytest.mark.parametrize("name", MODULES)
def test_docstrings(name):
    if name.endswith(".torch"):
        pytest.importorskip("torch")
    assert doctest.testmod(importlib.import_module(name)).failed == 0


def test_every_public_name_has_an_example_and_is_in_the_manual():
    manual = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    for module in (fastroc, fastroc.plot):
        for name in module.__all__:
            assert name in manual
            assert name == "plot" or ">>>" in inspect.getdoc(getattr(module, name))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_pages(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text(encoding="utf-8")
    for target in re.findall(r"\]\(([^)#:]+)[#)]", text):
        assert (page.parent / target).exists()
    blocks = re.findall(r"```pycon\n(.*?)```", text, re.DOTALL)
    if not importlib.util.find_spec("torch"):
        blocks = [block for block in blocks if "torch" not in block]
    examples = doctest.DocTestParser().get_doctest("\n".join(blocks), {}, page.name, str(page), 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed == 0
