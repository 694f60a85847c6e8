"""Link object files into a shared library. The `ziglang` package does that for any system."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from importlib import resources
from pathlib import Path

from .targets import Target

# The oldest macOS that a library asks for. Apple silicon began with it.
MACOS_VERSION = "11.0"


def link(objects: dict[str, bytes], target: Target, cache_folder: Path) -> bytes:
    """Return the library of some object files, given by their modules' names."""
    with tempfile.TemporaryDirectory(prefix="fastroc-") as scratch:
        suffix = ".obj" if target.system == "win32" else ".o"
        files = [name + suffix for name in objects]
        for file, content in zip(files, objects.values(), strict=True):
            Path(scratch, file).write_bytes(content)

        zig_cache = str(cache_folder / "zig")
        caches = {"ZIG_GLOBAL_CACHE_DIR": zig_cache, "ZIG_LOCAL_CACHE_DIR": zig_cache}
        done = subprocess.run(
            [_zig(), *_arguments(target), *files],
            cwd=scratch,
            env=os.environ | caches,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise RuntimeError(f"fastroc could not link its kernels:\n{done.stdout}{done.stderr}")
        return Path(scratch, target.file_name).read_bytes()


def _zig() -> str:
    return str(resources.files("ziglang") / ("zig.exe" if sys.platform == "win32" else "zig"))


def _arguments(target: Target) -> list[str]:
    """Return zig's arguments. No library needs more of its system than `memcpy` and its kin."""
    build = ["build-lib", "-dynamic", "-OReleaseFast", "-fstrip", f"-femit-bin={target.file_name}"]
    if target.system == "win32":
        # zig's run-time library has those few, so this imports no DLL.
        system = f"{target.architecture}-windows-gnu"
        return [*build, "-target", system, "-fcompiler-rt", "-fno-entry"]
    if target.system == "darwin":
        system = f"{target.architecture}-macos.{MACOS_VERSION}"
        return [*build, "-target", system, "-fno-compiler-rt", "-headerpad_max_install_names"]

    # It names no C library, and so takes whichever the process has: glibc or musl.
    options = ["-shared", "-Bsymbolic", "-z", "noexecstack", "-z", "text", "--strip-debug"]
    return ["ld.lld", *options, "--gc-sections", "-o", target.file_name]
