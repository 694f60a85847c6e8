"""A mirror under this package for each module of torchmetrics, so that any import line works.

A mirror has its module's names. They are fastroc's objects where it has any, and otherwise the
module's own.
"""

from __future__ import annotations

import importlib
import importlib.util
import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from ._families import REPLACEMENTS

_PACKAGE = __name__.rpartition(".")[0]
_ORIGINAL = "torchmetrics"


def attribute_of(original: ModuleType, name: str) -> Any:
    """Return what stands for an attribute of a module of torchmetrics."""
    if name.startswith("__") and name not in ("__all__", "__version__"):
        raise AttributeError(name)
    value = getattr(original, name)
    if isinstance(value, ModuleType) and value.__name__.startswith(f"{_ORIGINAL}."):
        return importlib.import_module(_PACKAGE + value.__name__.removeprefix(_ORIGINAL))
    return REPLACEMENTS.get(id(value), value)


class _Mirror(ModuleType):
    def __getattr__(self, name: str) -> Any:
        return attribute_of(importlib.import_module(_original_name(self.__name__)), name)

    def __setattr__(self, name: str, value: Any) -> None:
        # Importing the submodule `auroc` would otherwise hide the function of that name.
        if not isinstance(value, _Mirror):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return dir(importlib.import_module(_original_name(self.__name__)))


class _MirrorImporter(MetaPathFinder, Loader):
    def find_spec(self, name: str, *args: Any, **kwargs: Any) -> ModuleSpec | None:
        if not name.startswith(f"{_PACKAGE}."):
            return None
        original = importlib.util.find_spec(_original_name(name))
        if original is None:
            return None
        return ModuleSpec(name, self, is_package=original.submodule_search_locations is not None)

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Mirror(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        importlib.import_module(_original_name(module.__name__))


def _original_name(name: str) -> str:
    return _ORIGINAL + name.removeprefix(_PACKAGE)


def install() -> None:
    """Let Python import the mirrors. It asks for one only if this package has no such file."""
    sys.meta_path.append(_MirrorImporter())
