"""The store of machine code: one file for each kernel module and target.

A file's name holds a hash of all the source that it was compiled from, so stale code is never
found. Its first line is a checksum, so damaged code is never read. File times play no part.

The store spans two folders. The package's own is filled at install time. The user's cache holds
whatever has been compiled on this machine, so that nothing is compiled twice.
"""

from __future__ import annotations

import functools
import hashlib
import importlib.resources
import os
import re
from collections.abc import Iterable
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import NamedTuple

from .targets import Target

PACKAGE = __package__.removesuffix("._native")
PACKAGE_FOLDER = "_native/machine_code"

# Besides the modules of _kernels, these shape the machine code.
_SHARED_SOURCES = (
    "_constants.py",
    "_formulas.py",
    "_native/compiler.py",
    "_native/targets.py",
    "_native/wrapper.py",
)
_COMPILED_FUNCTION = re.compile(r"^@(kernel|routine)$", re.MULTILINE)
_SIBLING_IMPORT = re.compile(r"^from \.(\w+) import", re.MULTILINE)


class MachineCode(NamedTuple):
    """A module's object file, and the names of the kernels in it that Python can call."""

    kernel_names: list[str]
    object_file: bytes


def _package_root() -> Traversable:
    """The package's folder, which may lie inside a zip file."""
    return importlib.resources.files(PACKAGE)


@functools.cache
def _kernel_sources() -> dict[str, str]:
    """The text of each module of _kernels, by the module's name."""
    sources = {}
    for file in (_package_root() / "_kernels").iterdir():
        if file.name.endswith(".py"):
            sources[file.name.removesuffix(".py")] = file.read_text(encoding="utf-8")
    return sources


def module_names() -> list[str]:
    """The modules of _kernels that have machine code of their own. The others hold helpers."""
    sources = _kernel_sources()
    return sorted(name for name in sources if _COMPILED_FUNCTION.search(sources[name]))


@functools.cache
def _shared_hash() -> str:
    root = _package_root()
    return _hash_of(root.joinpath(path).read_text(encoding="utf-8") for path in _SHARED_SOURCES)


@functools.cache
def _source_hash(module: str) -> str:
    """A hash of a kernel module, the modules that it imports, and the compiler."""
    source = _kernel_sources()[module]
    imported_hashes = [_source_hash(name) for name in _SIBLING_IMPORT.findall(source)]
    return _hash_of([source, _shared_hash(), *imported_hashes])


def _hash_of(texts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:16]


def file_name(module: str, target: Target) -> str:
    return f"{module}.{target.label}.{_source_hash(module)}.bin"


def cache_folder() -> Path | None:
    """The user's part of the store, or None if the user has no home folder."""
    parent = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME")
    if parent:
        return Path(parent, "fastroc").absolute()
    home = Path(os.path.expanduser("~"))
    if not home.is_absolute():
        return None
    return home / ".cache" / "fastroc"


def folders() -> list[Traversable]:
    """The folders of the store, in the order in which they are searched."""
    package_folder = _package_root().joinpath(PACKAGE_FOLDER)
    cache = cache_folder()
    if cache is None:
        return [package_folder]
    return [package_folder, cache]


def _checksum(name: str, content: bytes) -> bytes:
    """It covers the file's name too, so that one file cannot pass for another."""
    return hashlib.sha256(name.encode() + content).hexdigest().encode()


def read(folder: Traversable, module: str, target: Target) -> MachineCode | None:
    """A module's machine code, or None if the folder has no intact file of it."""
    name = file_name(module, target)
    try:
        data = folder.joinpath(name).read_bytes()
    except OSError:
        return None
    checksum, _, content = data.partition(b"\n")
    if checksum != _checksum(name, content):
        return None
    kernel_names, _, object_file = content.partition(b"\n")
    return MachineCode(kernel_names.decode().split(), object_file)


def find(target: Target) -> dict[str, MachineCode]:
    """The machine code that the store has for a target, by module."""
    found: dict[str, MachineCode] = {}
    for folder in folders():
        for module in missing_from(found):
            code = read(folder, module, target)
            if code is not None:
                found[module] = code
    return found


def missing_from(found: dict[str, MachineCode]) -> list[str]:
    return [module for module in module_names() if module not in found]


def write(folder: Path, module: str, target: Target, code: MachineCode) -> Path:
    """Save a module's machine code, and return the file. A reader takes half of one for damaged."""
    name = file_name(module, target)
    content = " ".join(code.kernel_names).encode() + b"\n" + code.object_file
    file = folder / name
    file.write_bytes(_checksum(name, content) + b"\n" + content)
    return file
