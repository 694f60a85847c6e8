"""Check a release's wheels: their tags, their libraries, and what those need of each system."""

from __future__ import annotations

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import lief
from packaging import tags
from packaging.utils import parse_wheel_filename

X86_LEVELS = ["x86-64", "x86-64-v3", "x86-64-v4"]
C_FUNCTIONS = {"memcpy", "memmove", "memset"}

# For each wheel: the platforms that pip accepts on the oldest such system that it is meant for,
# the prefix and the suffix of its libraries, and their processors.
WHEELS = {
    "manylinux_2_17_x86_64": (["manylinux2014_x86_64"], "linux", "so", X86_LEVELS),
    "manylinux_2_17_aarch64": (["manylinux2014_aarch64"], "linux", "so", ["aarch64"]),
    "musllinux_1_2_x86_64": (["musllinux_1_2_x86_64"], "linux", "so", X86_LEVELS),
    "musllinux_1_2_aarch64": (["musllinux_1_2_aarch64"], "linux", "so", ["aarch64"]),
    "macosx_11_0_x86_64": (tags.mac_platforms((11, 0), "x86_64"), "darwin", "dylib", X86_LEVELS),
    "macosx_11_0_arm64": (tags.mac_platforms((11, 0), "arm64"), "darwin", "dylib", ["aarch64"]),
    "win_amd64": (["win_amd64"], "win32", "dll", X86_LEVELS),
}
# The libraries that each system provides, and the symbols that a library may take from them. On
# Linux they come from whichever C library the process has.
PROVIDED = {
    "linux": (set(), C_FUNCTIONS),
    "darwin": (
        {"/usr/lib/libSystem.B.dylib"},
        {f"_{name}" for name in (*C_FUNCTIONS, "bzero", "__bzero")} | {"dyld_stub_binder"},
    ),
    "win32": (set(), set()),
}


def check_wheel(wheel: Path, platform: str) -> None:
    accepted_platforms, system, suffix, processors = WHEELS[platform]
    accepted_platforms = list(accepted_platforms)
    *_, wheel_tags = parse_wheel_filename(wheel.name)
    for version in (3, 11), (3, 15):
        accepted = tags.compatible_tags(version, platforms=accepted_platforms)
        assert wheel_tags & set(accepted), f"pip would refuse {wheel.name}."

    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(wheel) as archive:
        archive.extractall(scratch)
        folder = Path(scratch, "fastroc", "_native", "machine_code")
        expected = {f"{system}-{processor}.{suffix}" for processor in processors}
        found = {file.name for file in folder.iterdir()}
        assert found == {*expected, "manifest.txt"}, f"{wheel.name} holds {found}."
        for name in expected:
            check_library(folder / name, system)

    if system == "linux":
        check_with_auditwheel(wheel, platform)


def check_library(file: Path, system: str) -> None:
    binary = lief.parse(file)
    header = binary.abstract.header
    architectures = lief.Header.ARCHITECTURES
    expected = architectures.ARM64 if "aarch64" in file.name else architectures.X86_64
    assert header.architecture == expected, f"{file.name} is for {header.architecture}."

    libraries, symbols = PROVIDED[system]
    needed_libraries = set(binary.abstract.libraries) - {file.name}
    needed_symbols = {function.name for function in binary.imported_functions}
    if system == "linux":
        needed_symbols = {symbol.name for symbol in binary.imported_symbols}
    assert needed_libraries <= libraries, f"{file.name} needs {needed_libraries}."
    assert needed_symbols <= symbols, f"{file.name} needs {needed_symbols}."

    if system == "darwin":
        assert binary.build_version.minos[:2] == [11, 0], f"{file.name} needs a later macOS."
        # Apple silicon runs no unsigned code.
        assert "aarch64" not in file.name or binary.has_code_signature, f"{file.name} is unsigned."


def check_with_auditwheel(wheel: Path, platform: str) -> None:
    command = [sys.executable, "-m", "auditwheel", "show", wheel]
    verdict = " ".join(subprocess.check_output(command, text=True).split())
    # It names the oldest system that the wheel suits, which may be older than the wheel's tag.
    suited = {platform, platform.replace("manylinux_2_17", "manylinux_2_5")}
    assert any(f'following platform tag: "{tag}"' in verdict for tag in suited), verdict
    assert "requires no external shared libraries" in verdict, verdict


def main(wheels: list[Path]) -> None:
    lief.logging.disable()
    for platform in WHEELS:
        (wheel,) = (each for each in wheels if platform in each.name)
        check_wheel(wheel, platform)
        print(f"{wheel.name} is as it should be.")
    assert len(wheels) == len(WHEELS), "There are wheels that this does not know."


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])
