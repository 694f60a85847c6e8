"""The step of `pip install` and `pip wheel` that puts the kernels' libraries into the package.

Hatchling runs this file by its path, in an environment that has the build tools but not yet
fastroc.
"""

from __future__ import annotations

import functools
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileKernels(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        sys.path.insert(0, self.root)
        from fastroc._native import builder, manifest, platforms, sources

        platform, wanted = platforms.to_build()
        if not wanted:
            return
        libraries = builder.build(wanted)

        is_editable = version == "editable"
        if is_editable:
            # An editable install reads the libraries in the checkout.
            folder = Path(manifest.FOLDER)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
        else:
            # A wheel may be for another machine, so it leaves the checkout as it is.
            folder = Path(self._staging.name)
            build_data["force_include"][str(folder)] = "fastroc/_native/machine_code"
            build_data["tag"] = f"py3-none-{platform.tag}"
            build_data["pure_python"] = False

        checksums = {}
        for target, content in libraries.items():
            (folder / target.file_name).write_bytes(content)
            checksums[target.file_name] = manifest.checksum_of(content)
        listed = manifest.Manifest(sources.fingerprint(), is_editable, checksums)
        (folder / manifest.FILE_NAME).write_text(listed.as_text(), "utf-8")

    @functools.cached_property
    def _staging(self) -> tempfile.TemporaryDirectory[str]:
        """A folder that lasts as long as the build."""
        return tempfile.TemporaryDirectory(prefix="fastroc-")
