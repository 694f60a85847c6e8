"""The step of `pip install` and `pip wheel` that compiles the kernels into the package.

Hatchling runs this file by its path, in an environment that has Numba but not yet fastroc.
"""

from __future__ import annotations

import functools
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileKernels(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        sys.path.insert(0, self.root)
        from fastroc._native import builder, store, targets

        found = {target: store.find(target) for target in targets.to_install()}
        if not found:
            return
        builder.complete(found)

        if version == "editable":
            # An editable install reads the package's part of the store in the checkout.
            folder = Path(self.root, "fastroc", store.PACKAGE_FOLDER)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
        else:
            # A wheel may be for another machine, so it leaves the checkout as it is.
            folder = Path(self._staging.name)
            build_data["force_include"][str(folder)] = f"fastroc/{store.PACKAGE_FOLDER}"
            build_data["tag"] = _wheel_tag(next(iter(found)).architecture)
            build_data["pure_python"] = False
        for target, modules in found.items():
            for module, code in modules.items():
                store.write(folder, module, target, code)

    @functools.cached_property
    def _staging(self) -> tempfile.TemporaryDirectory[str]:
        """A folder that lasts as long as the build."""
        return tempfile.TemporaryDirectory(prefix="fastroc-")


def _wheel_tag(architecture: str) -> str:
    """Return a tag for machine code that suits every version of Python, but only one platform."""
    system, _, _ = sysconfig.get_platform().rpartition("-")
    # Windows and macOS have names of their own for the two common architectures.
    if sys.platform == "win32" and architecture == "x86_64":
        architecture = "amd64"
    elif sys.platform != "linux" and architecture == "aarch64":
        architecture = "arm64"
    platform = f"{system}_{architecture}".replace("-", "_").replace(".", "_")
    return f"py3-none-{platform}"
