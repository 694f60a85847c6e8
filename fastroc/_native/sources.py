"""The source that machine code is made from, and whether it has changed since."""

from __future__ import annotations

import os
import zlib

PACKAGE_ROOT = os.path.dirname(os.path.dirname(__file__))
KERNELS_FOLDER = os.path.join(PACKAGE_ROOT, "_kernels")

# Besides the modules of _kernels, these shape the machine code.
_SHARED_SOURCES = (
    "_constants.py",
    "_formulas.py",
    "_native/compiler.py",
    "_native/imports.py",
    "_native/support.py",
    "_native/targets.py",
    "_native/wrapper.py",
)
# An installer writes all of a package's files within this many seconds.
_INSTALL_SECONDS = 60


def shared_paths() -> list[str]:
    return [os.path.join(PACKAGE_ROOT, name) for name in _SHARED_SOURCES]


def kernel_paths() -> list[str]:
    names = sorted(name for name in os.listdir(KERNELS_FOLDER) if name.endswith(".py"))
    return [os.path.join(KERNELS_FOLDER, name) for name in names]


def fingerprint() -> str:
    """Return a checksum of all the source."""
    checksum = 0
    for path in shared_paths() + kernel_paths():
        with open(path, "rb") as file:
            checksum = zlib.crc32(file.read(), checksum)
    return f"{checksum:08x}"


def have_changed(old_fingerprint: str, *, installed_with: str | None) -> bool:
    """Return whether the source differs from that of a fingerprint.

    An installed package passes the path of a file that was `installed_with` its source, which is
    then read only if it is newer. A zip or a frozen app has no source that could be edited.
    """
    if not os.path.isfile(os.path.join(KERNELS_FOLDER, "__init__.py")):
        return False
    if installed_with is not None:
        newest = max(map(os.path.getmtime, shared_paths() + kernel_paths()))
        if newest < os.path.getmtime(installed_with) + _INSTALL_SECONDS:
            return False
    return fingerprint() != old_fingerprint
