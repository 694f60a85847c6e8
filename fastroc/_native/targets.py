"""The families of processors that machine code is built for."""

from __future__ import annotations

import os
import platform
import sys
from typing import NamedTuple

# The processor features that each level of the x86-64 ABI requires, as LLVM names them.
_V2_FEATURES = {"cx16", "popcnt", "sahf", "sse3", "sse4.1", "sse4.2", "ssse3"}
_V3_FEATURES = _V2_FEATURES | {"avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe"}
_V4_FEATURES = _V3_FEATURES | {"avx512bw", "avx512cd", "avx512dq", "avx512f", "avx512vl"}

# Best first: AVX-512, AVX2, and the baseline that every x86-64 processor runs.
_X86_LEVELS: dict[str, set[str]] = {
    "x86-64-v4": _V4_FEATURES,
    "x86-64-v3": _V3_FEATURES,
    "x86-64": set(),
}
_ARCHITECTURE_ALIASES = {"amd64": "x86_64", "arm64": "aarch64"}


class Target(NamedTuple):
    """A level of x86-64, or the name of any other architecture, which stands for its baseline."""

    name: str
    checks_bounds: bool = False

    @property
    def architecture(self) -> str:
        return "x86_64" if self.name in _X86_LEVELS else self.name

    @property
    def processor(self) -> str:
        """The name that LLVM knows this family of processors by."""
        return self.name if self.name in _X86_LEVELS else "generic"

    @property
    def features(self) -> str:
        """Changes to LLVM's defaults for that family."""
        # LLVM would run loops in vectors of 256 bits, even where the processor has 512.
        return "-prefer-256-bit" if self.name == "x86-64-v4" else ""

    @property
    def label(self) -> str:
        """The target's part of a file name. Object files also differ between operating systems."""
        label = f"{sys.platform}-{self.name}"
        if self.checks_bounds:
            label += "-boundscheck"
        return label


def host_architecture() -> str:
    machine = platform.machine().lower()
    return _ARCHITECTURE_ALIASES.get(machine, machine)


def host_features() -> set[str]:
    """The features that both this processor and the operating system support."""
    import llvmlite.binding

    features = llvmlite.binding.get_host_cpu_features()
    return {name for name, is_supported in features.items() if is_supported}


def supported_names() -> list[str]:
    """The targets whose code this processor can run, best first."""
    architecture = host_architecture()
    if architecture != "x86_64":
        return [architecture]
    features = host_features()
    return [name for name, required in _X86_LEVELS.items() if required <= features]


def to_load() -> list[Target]:
    """The targets that the loader may choose from, best first."""
    names = supported_names()
    requested = os.environ.get("FASTROC_TARGET")
    if requested:
        if requested not in names:
            raise ValueError(
                f"FASTROC_TARGET is {requested!r}, which this processor cannot run. "
                f"Unset it, or choose from {', '.join(names)}."
            )
        names = [requested]
    checks_bounds = os.environ.get("FASTROC_BOUNDSCHECK") == "1"
    return [Target(name, checks_bounds) for name in names]


def to_install() -> list[Target]:
    """The targets whose code goes into a package that is built on this machine."""
    requested = os.environ.get("FASTROC_BUILD_TARGETS")
    if requested:
        return _parse_targets(requested)
    names = supported_names()[:1]
    if host_architecture() == "x86_64" and "x86-64-v3" not in names:
        # Nearly every x86-64 processor has AVX2, so with its code the package can be moved.
        names.append("x86-64-v3")
    return [Target(name) for name in names]


def _parse_targets(text: str) -> list[Target]:
    if text == "none":
        return []
    known = {*_X86_LEVELS, "aarch64", *supported_names()}
    targets = [Target(name.strip()) for name in text.split(",")]
    are_known = all(target.name in known for target in targets)
    architectures = {target.architecture for target in targets}
    if not are_known or len(architectures) > 1:
        raise ValueError(
            f"FASTROC_BUILD_TARGETS is {text!r}. It must be 'none', or targets of one architecture "
            f"with commas between them, from {', '.join(sorted(known))}."
        )
    return targets
