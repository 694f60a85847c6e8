"""Tell PyInstaller to take the kernels' libraries, and to leave the tools that build them."""

from __future__ import annotations

from PyInstaller.utils.hooks import collect_data_files

datas = collect_data_files("fastroc._native", includes=["machine_code/*"])
excludedimports = ["fastroc._kernels", "fastroc._native.builder"]
