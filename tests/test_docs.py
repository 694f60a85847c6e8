"""Every example in the docstrings and the manual runs, and prints what it says."""

import doctest
import functools
import importlib
import importlib.util
import inspect
import os
import pkgutil
import re
from pathlib import Path

import pytest

import fastroc

from .samples import run_python

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MISSING = [
    name for name in ("torch", "torchmetrics", "lightning") if not importlib.util.find_spec(name)
]
MODULES = [module.name for module in pkgutil.walk_packages(fastroc.__path__, "fastroc.")]
INTEGRATIONS = [name for name in MODULES if re.fullmatch(r"fastroc\.integrations\.[a-z]+", name)]
pytestmark = pytest.mark.usefixtures("close_figures")


def imported(name):
    if name.startswith("fastroc.integrations.spark"):
        pytest.importorskip("pyspark")
    if (library := name.removeprefix("fastroc.integrations.")) in MISSING:
        pytest.skip(f"needs {library}")
    return importlib.import_module(name)


def examples_of(page):
    return "\n".join(re.findall(r"```pycon\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL))


@functools.cache
def names_in(*pages):
    """The dotted names that pages set as code, each with its tails: `plot.roc` also names `roc`."""
    prose = re.sub(
        r"```.*?```",
        "",
        "".join(page.read_text(encoding="utf-8") for page in pages),
        flags=re.DOTALL,
    )
    dotted = re.findall(r"[A-Za-z_][\w.]*", " ".join(re.findall(r"`([^`]+)`", prose)))
    return {name.split(".", cut)[-1] for name in dotted for cut in range(name.count(".") + 1)}


def members_of(public_class):
    """The public methods, properties and fields that fastroc, and no other library, defines."""
    ours = [base for base in public_class.__mro__ if base.__module__.startswith("fastroc.")]
    others = {name for base in public_class.__mro__ if base not in ours for name in vars(base)}
    names = {name for base in ours for name in [*vars(base), *inspect.get_annotations(base)]}
    return sorted(name for name in names - others if not name.startswith("_"))


def has_examples(module):
    if module.endswith("torchmetrics._families"):
        return False  # Its examples are templates. test_torchmetrics_families.py runs them.
    path = Path(fastroc.__file__).parent.joinpath(*module.split(".")[1:])
    file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    return re.search(r"^ *>>> ", file.read_text(encoding="utf-8"), re.MULTILINE) is not None


@pytest.mark.parametrize("name", [name for name in ["fastroc", *MODULES] if has_examples(name)])
def test_docstrings(name, request):
    if name == "fastroc.integrations.spark":
        request.getfixturevalue("spark")
    outcome = doctest.testmod(imported(name))
    assert outcome.attempted > 0
    assert outcome.failed == 0


def test_a_name_is_not_found_inside_another(tmp_path):
    (page := tmp_path / "page.md").write_text(
        "The roc of `roc_auc(max_fpr)` and `plot.det`.\n```\nks\n```\n"
    )
    assert names_in(page) == {"roc_auc", "max_fpr", "plot.det", "det"}


@pytest.mark.parametrize("module", ["fastroc", "fastroc.plot", *INTEGRATIONS])
def test_every_public_name_has_an_example_and_is_in_the_manual(module):
    index, manual, faults = names_in(ROOT / "docs" / "api.md"), names_in(*PAGES), []
    for name in imported(module).__all__:
        if inspect.ismodule(value := getattr(imported(module), name)):
            continue
        if getattr(value, "__module__", "").startswith("torchmetrics."):
            continue  # It is only handed on.
        if ">>>" not in (value.__doc__ or ""):
            faults.append(f"{name} has no example")
        listed = f"{module}.{name}".removeprefix("fastroc.")
        # An integration's names may stand beside its module's.
        if listed not in index and not (
            module in INTEGRATIONS and listed.rpartition(".")[0] in index and name in manual
        ):
            faults.append(f"{listed} is not in api.md")
        for member in members_of(value) if inspect.isclass(value) else []:
            if member not in manual:
                faults.append(f"{name}.{member} is not in the manual")
            method = getattr(value, member, None)
            is_method = inspect.isfunction(method) or inspect.ismethod(method)
            if is_method and ">>>" not in (inspect.getdoc(method) or ""):
                faults.append(f"{name}.{member} has no example")
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for target, heading in re.findall(
        r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text(encoding="utf-8")
    ):
        path = page.parent / target if target else page
        assert path.exists()
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert heading in [
                re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles
            ], target


@pytest.mark.filterwarnings("ignore:.*LeafSpec:FutureWarning")  # Lightning's own use of torch.
@pytest.mark.parametrize("page", list(filter(examples_of, PAGES)), ids=lambda page: page.name)
def test_pages(page, tmp_path, monkeypatch, request):
    if page.name == "spark.md":
        request.getfixturevalue("spark")
    monkeypatch.chdir(tmp_path)
    text = examples_of(page)
    if needed := [name for name in MISSING if re.search(rf"(import|from) [\w.]*\b{name}\b", text)]:
        pytest.skip(f"needs {needed[0]}")
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed == 0


def test_a_new_user_never_imports_numba(tmp_path):
    """The README's example, the tutorial and a report on a small file, in one process."""
    (tmp_path / "examples.txt").write_text(
        examples_of(PAGES[0]) + examples_of(ROOT / "docs" / "tutorial.md"), "utf-8"
    )
    rows = "".join(f"{row % 2},{row % 17 / 20 + row % 2 / 10:.2f}\n" for row in range(500))
    (tmp_path / "small.csv").write_text(f"y,score\n{rows}")
    code = """
        import doctest, sys
        from fastroc.cli import main
        flags = doctest.ELLIPSIS
        outcome = doctest.testfile("examples.txt", False, optionflags=flags, encoding="utf-8")
        assert outcome.attempted > 10 and not outcome.failed
        assert not main(["report", "small.csv", "--label", "y", "--score", "score"])
        assert "numba" not in sys.modules
    """
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    assert "ROC AUC" in run_python(code, cwd=tmp_path, env=environment)
