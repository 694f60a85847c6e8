"""Tell PyInstaller to take the kernels' libraries, and to leave the tools that build them."""

from __future__ import annotations

from fastroc._native.manifest import FOLDER

datas = [(FOLDER, "fastroc/_native/machine_code")]
excludedimports = ["fastroc._kernels", "fastroc._native.builder"]
