"""The user's cache of all that has been built on this machine, so that nothing is built twice.

A file's name holds a hash of all the source that it was made from, so stale code is never found.
Its first line is a checksum, so damaged code is never read. File times play no part.
"""

from __future__ import annotations

import functools
import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path

from . import sources
from .targets import Target

# The name of the object file that `support` becomes. No kernel module has it.
SUPPORT = "support"

_COMPILED_FUNCTION = re.compile(r"^@(kernel|routine)$", re.MULTILINE)
_SIBLING_IMPORT = re.compile(r"^from \.(\w+) import", re.MULTILINE)


@functools.cache
def _kernel_sources() -> dict[str, str]:
    """The text of each module of _kernels, by the module's name."""
    return {path.stem: path.read_text("utf-8") for path in map(Path, sources.kernel_paths())}


def object_names() -> list[str]:
    """The parts of a library: the modules of _kernels that are not just helpers, and `support`."""
    texts = _kernel_sources()
    return [*(name for name in texts if _COMPILED_FUNCTION.search(texts[name])), SUPPORT]


@functools.cache
def _shared_hash() -> str:
    return _hash_of(Path(path).read_text("utf-8") for path in sources.shared_paths())


@functools.cache
def _source_hash(module: str) -> str:
    """A hash of a kernel module, the modules that it imports, and the compiler."""
    source = "" if module == SUPPORT else _kernel_sources()[module]
    imported_hashes = [_source_hash(name) for name in _SIBLING_IMPORT.findall(source)]
    return _hash_of([source, _shared_hash(), *imported_hashes])


def _hash_of(texts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:16]


def bitcode_name(module: str, target: Target, llvm_version: int) -> str:
    """The name of a module's optimised LLVM code, from which any system's object file is made."""
    return f"{module}.{target.code_label}.{_source_hash(module)}.llvm{llvm_version}"


def object_name(module: str, target: Target) -> str:
    return f"{module}.{target.system}-{target.code_label}.{_source_hash(module)}.object"


def library_name(target: Target) -> str:
    linker = Path(__file__).with_name("linker.py").read_text("utf-8")
    return f"{target.file_name}.{_hash_of([linker, *map(_source_hash, object_names())])}.library"


def folder() -> Path | None:
    """The cache's folder, or None if the user has no home folder."""
    parent = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME")
    if parent:
        return Path(parent, "fastroc").absolute()
    home = Path(os.path.expanduser("~"))
    if not home.is_absolute():
        return None
    return home / ".cache" / "fastroc"


def _checksum(name: str, content: bytes) -> bytes:
    """It covers the file's name too, so that one file cannot pass for another."""
    return hashlib.sha256(name.encode() + content).hexdigest().encode()


def read(file: Path) -> bytes | None:
    """Return what `write` saved, or None if the file is not there and intact."""
    try:
        data = file.read_bytes()
    except OSError:
        return None
    checksum, _, content = data.partition(b"\n")
    return content if checksum == _checksum(file.name, content) else None


def write(file: Path, content: bytes) -> None:
    """Save some content. Readers see the file only once it is whole."""
    partial = file.with_name(f"{file.name}.{os.urandom(8).hex()}.partial")
    partial.write_bytes(_checksum(file.name, content) + b"\n" + content)
    partial.replace(file)
