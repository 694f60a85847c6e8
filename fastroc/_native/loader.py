"""Open the kernels' shared library with the system's own loader, at the first call of any kernel.

Every step may be repeated, so threads, forks and Ctrl-C need no lock.
"""

from __future__ import annotations

import ctypes
import functools
import os
import sys
from types import ModuleType

import numpy as np

from . import imports, manifest, sources, targets
from .targets import Target

# The bit of `cpuid` that allows `xgetbv`, and the bits of that for the registers of AVX and
# AVX-512.
_CAN_ASK_SYSTEM = (1, 2, 27)
_AVX_REGISTERS = 0x06
_AVX512_REGISTERS = 0xE6

_BUILD_TOOLS = ("filelock", "numba", "ziglang")


class _Unusable(Exception):
    """The package has no library that can be used. The message is a clause that says why."""


def kernel_module(name: str) -> ModuleType | None:
    """Return a module with the kernels of one module of `_kernels`, or None if there is none."""
    methods = getattr(library(), imports.methods_symbol(name), None)
    if methods is None:
        return None
    module = ModuleType(f"{__package__}.kernels.{name}")
    ctypes.pythonapi["PyModule_AddFunctions"](ctypes.py_object(module), methods)
    return module


@functools.cache
def library() -> ctypes.CDLL:
    """Return the best library that this processor runs, ready for use."""
    allowed = targets.to_load()
    try:
        opened = _open_packaged(allowed)
    except _Unusable as reason:
        opened = _open_built(allowed, str(reason))

    addresses = [ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p) for name in imports.FUNCTIONS]
    objects = map(id, (None, TypeError, IndexError, np.ndarray))
    table = (ctypes.c_void_p * len(imports.NAMES)).in_dll(opened, imports.TABLE)
    table[:] = [*addresses, *objects, object.__basicsize__]
    return opened


def _open_packaged(allowed: list[Target]) -> ctypes.CDLL:
    if allowed[0].checks_bounds:
        raise _Unusable("FASTROC_BOUNDSCHECK asks for bounds checks")
    listed = manifest.read()
    if listed is None:
        raise _Unusable("this copy of fastroc has no machine code")
    manifest_path = os.path.join(manifest.FOLDER, manifest.FILE_NAME)
    installed_with = None if listed.is_editable else manifest_path
    if sources.have_changed(listed.fingerprint, installed_with=installed_with):
        raise _Unusable("their source has changed")

    for target in allowed:
        if target.file_name in listed.checksums:
            opened = _open_file(target.file_name, listed.checksums[target.file_name])
            if target.architecture != "x86_64" or targets.can_run(target.name, features(opened)):
                return opened
    raise _Unusable("this copy of fastroc has no machine code for this processor")


def _open_file(name: str, checksum: str) -> ctypes.CDLL:
    """Open one of the package's libraries, unless it is damaged."""
    content = manifest.read_file(name)
    path = os.path.join(manifest.FOLDER, name)
    # The tools that freeze an app may strip or sign its libraries.
    may_be_changed = getattr(sys, "frozen", False)
    if content is None or not (may_be_changed or manifest.checksum_of(content) == checksum):
        raise _Unusable(f"{path} is missing or damaged")
    if os.path.isfile(path):
        return ctypes.CDLL(path)
    return _open_copy(name, content)


def _open_copy(name: str, content: bytes) -> ctypes.CDLL:
    """Open a library that is not in a file of its own, as one in a zip is not."""
    import tempfile

    # Windows cannot delete a library that is open.
    with tempfile.TemporaryDirectory(prefix="fastroc-", ignore_cleanup_errors=True) as folder:
        path = os.path.join(folder, name)
        with open(path, "wb") as file:
            file.write(content)
        return ctypes.CDLL(path)


def _open_built(allowed: list[Target], reason: str) -> ctypes.CDLL:
    """Build a library, or take it from the user's cache, if the tools for that are installed."""
    from importlib.util import find_spec

    problem = f"fastroc cannot load its kernels, as {reason}."
    if getattr(sys, "frozen", False):
        raise RuntimeError(
            f"{problem} Install the app again. When you freeze it, include the folder "
            "fastroc/_native/machine_code."
        )
    can_build = os.path.isdir(sources.KERNELS_FOLDER) and all(map(find_spec, _BUILD_TOOLS))
    if not can_build:
        raise RuntimeError(
            f"{problem} Install fastroc again on this machine. Or install it with its `build` "
            'extra, as pip install ".[build]" does in a clone, and it will compile what it lacks.'
        )

    from . import builder

    target, content = builder.for_this_process(allowed, reason)
    return _open_copy(target.file_name, content)


def features(opened: ctypes.CDLL) -> set[str]:
    """Return the features that both an x86-64 processor and the operating system support."""

    @functools.cache
    def register(leaf: int, number: int) -> int:
        return opened.fastroc_cpuid(ctypes.c_uint32(leaf), number)

    def has(leaf: int, number: int, bit: int) -> bool:
        # The first leaf of each range gives the last.
        last_leaf = register(leaf & 0x8000_0000, 0) & 0xFFFF_FFFF
        return leaf <= last_leaf and bool(register(leaf, number) >> bit & 1)

    saved = opened.fastroc_xgetbv() if has(*_CAN_ASK_SYSTEM) else 0
    found = set()
    for name, place in targets.X86_FEATURES.items():
        needed = _AVX512_REGISTERS if name.startswith("avx512") else _AVX_REGISTERS
        if saved & needed == needed and has(*place):
            found.add(name)
    return found
