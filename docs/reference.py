"""A Sphinx extension that writes a page for each public name, and links the manual to them."""

import functools
import importlib
import inspect
from pathlib import Path
from types import FunctionType

from docutils import nodes
from sklearn import metrics
from sphinx import addnodes
from sphinx.transforms import SphinxTransform
from sphinx.util import logging

from fastroc.integrations.torchmetrics import _families

SCIKIT_LEARN = "https://scikit-learn.org/stable/modules/generated/sklearn.metrics.{name}.html"
TORCHMETRICS = "https://lightning.ai/docs/torchmetrics/stable/classification/{page}.html#{target}"
SWAP = "fastroc.integrations.torchmetrics"


def names_in(module):
    """Give the full names of a module's public functions and classes."""
    imported = importlib.import_module(module)
    names = [name for name in imported.__all__ if not inspect.ismodule(getattr(imported, name))]
    return [f"{module}.{name}" for name in names]


def torchmetrics_links():
    """Give the address of each metric's counterpart, by the full name of our class or function."""
    links = {}
    for figure in _families.FIGURES.values():
        page = figure.function_name
        for task in ["", "binary", "multiclass", "multilabel"]:
            if task:
                class_path = f"classification.{task.title()}{figure.class_name}"
                function_path = f"functional.classification.{task}_{page}"
            else:
                class_path = figure.class_name
                function_path = f"functional.{page}"
            for path in class_path, function_path:
                target = f"torchmetrics.{path}"
                links[f"{SWAP}.{path}"] = TORCHMETRICS.format(page=page, target=target)
    return links


TORCHMETRICS_LINKS = torchmetrics_links()
DROP_INS = [name for name in names_in("fastroc") if hasattr(metrics, name.rpartition(".")[2])]
SCORERS = ["fastroc.metrics.get_scorer", "fastroc.metrics.make_scorer"]
INTEGRATIONS = ["dask", "lightgbm", "spark", "torch", "xgboost"]
SECTIONS = {
    "Counts, intervals and reports": [name for name in names_in("fastroc") if name not in DROP_INS],
    "Drop-ins for scikit-learn": DROP_INS + SCORERS,
    "Plots": names_in("fastroc.plot"),
    "Integrations": [
        name for each in INTEGRATIONS for name in names_in(f"fastroc.integrations.{each}")
    ],
    "In place of torchmetrics": [f"{SWAP}.CountsMetric", *sorted(TORCHMETRICS_LINKS)],
}
# On these pages, a bare name is looked for in a class or a module before it is in `fastroc`.
SUBJECTS = {
    "classes": "fastroc.ClassCounts",
    "counts": "fastroc.ThresholdCounts",
    "dask": "fastroc.integrations.dask",
    "groups": "fastroc.GroupedCounts",
    "plots": "fastroc.plot",
    "pytorch": SWAP,
    "spark": "fastroc.integrations.spark",
    "streaming": "fastroc.ThresholdCounts",
}
# On these pages, these names are fields or options.
NOT_LINKED = {"plots": {"thresholds"}, "report": {"grouped_roc_auc", "log_loss"}}


def find(name):
    module, _, attribute = name.rpartition(".")
    return getattr(importlib.import_module(module), attribute)


def own_members(public_class):
    """Give the public methods and properties that fastroc, and no other library, defines."""
    members = set()
    for base in public_class.__mro__:
        if base.__module__.startswith("fastroc."):
            members.update(
                name
                for name, value in vars(base).items()
                if name[0] != "_" and isinstance(value, property | classmethod | FunctionType)
            )
    return sorted(members)


def counterpart(name):
    """Give a sentence that links to the object which a name stands in for, if there is one."""
    short_name = name.rpartition(".")[2]
    if name in TORCHMETRICS_LINKS:
        return f"It stands in for `torchmetrics' {short_name} <{TORCHMETRICS_LINKS[name]}>`__."
    if name in DROP_INS + SCORERS:
        address = SCIKIT_LEARN.format(name=short_name)
        return f"It stands in for `scikit-learn's {short_name} <{address}>`__."
    return ""


def public_signature(value):
    """Give a signature to show in place of one with private arguments, and otherwise no text."""
    if inspect.isclass(value) and issubclass(value, Warning):
        return ""
    parameters = inspect.signature(value).parameters.values()
    public = [each.replace(annotation=each.empty) for each in parameters if each.name[0] != "_"]
    if len(public) == len(parameters):
        return ""
    return str(inspect.Signature(public))


def heading(title):
    return f"{title}\n{'=' * len(title)}\n"


def title_of(name):
    if name.startswith(SWAP):
        return name.rpartition(".")[2]
    return name.removeprefix("fastroc.").removeprefix("integrations.")


def page_of_name(name):
    value = find(name)
    kind = "autoclass" if inspect.isclass(value) else "autofunction"
    lines = [heading(title_of(name)), ".. currentmodule:: fastroc\n", counterpart(name), ""]
    lines.append(f".. {kind}:: {name}{public_signature(value)}")
    if inspect.isclass(value) and (members := own_members(value)):
        lines.append(f"   :members: {', '.join(members)}")
    return "\n".join(lines)


def page_of_section(title, names):
    """List the names with their first sentences, and put their pages in the sidebar."""
    lines = [heading(title), ".. currentmodule:: fastroc\n"]
    lines += [".. autosummary::", "   :signatures: none", ""]
    for name in names:
        # With a tilde, only the last part of a name is shown.
        prefix = "~" if name.startswith(SWAP) else ""
        lines.append(f"   {prefix}{name.removeprefix('fastroc.')}")
    lines += ["", ".. toctree::", "   :hidden:", ""]
    lines += [f"   {name}" for name in names]
    return "\n".join(lines)


def write_pages(app):
    pages = {}
    for number, (title, names) in enumerate(SECTIONS.items(), 1):
        pages[f"section-{number}"] = page_of_section(title, names)
        pages |= {name: page_of_name(name) for name in names}

    folder = Path(app.srcdir, "generated")
    folder.mkdir(exist_ok=True)
    for old_page in folder.iterdir():
        old_page.unlink()
    for name, text in pages.items():
        (folder / f"{name}.rst").write_text(text + "\n", encoding="utf-8")


@functools.cache
def link_targets():
    """Give the full name of everything that has a page, and of the members that those list."""
    targets = {name for names in SECTIONS.values() for name in names}
    for name in list(targets):
        if inspect.isclass(find(name)):
            targets.update(f"{name}.{member}" for member in own_members(find(name)))
    return targets


class LinkNames(SphinxTransform):
    """Link each public name that a Markdown page sets as code."""

    default_priority = 5

    def apply(self):
        if self.env.docname.startswith("generated/"):
            return
        subject = SUBJECTS.get(self.env.docname, "fastroc")
        targets = link_targets()
        for code in list(self.document.findall(nodes.literal)):
            name = code.astext().partition("(")[0]
            if name in NOT_LINKED.get(self.env.docname, ()):
                continue
            meanings = [f"{subject}.{name}", f"fastroc.{name}", name]
            target = next((each for each in meanings if each in targets), None)
            if target is not None and isinstance(code.parent, nodes.paragraph):
                link = addnodes.pending_xref(refdomain="py", reftype="obj", reftarget=target)
                code.replace_self(link)
                link.append(code)


def warn_of_broken_see_also(app, environment, link, text):
    """Other code in backticks may be an argument or a formula, but these must be public names."""
    ancestor = link
    while ancestor is not None and not isinstance(ancestor, addnodes.seealso):
        ancestor = ancestor.parent
    if ancestor is not None and isinstance(link.parent, nodes.term):
        logging.getLogger(__name__).warning(f"{link['reftarget']} has no page.", location=link)


def setup(app):
    app.connect("builder-inited", write_pages)
    app.connect("missing-reference", warn_of_broken_see_also)
    app.add_transform(LinkNames)
    return {"parallel_read_safe": True}
