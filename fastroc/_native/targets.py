"""The systems and the families of processors that a library is built for."""

from __future__ import annotations

import os
import sys
from collections.abc import Collection
from typing import NamedTuple

# The features that each level of the x86-64 ABI adds, as LLVM names them. Each has the leaf, the
# register and the bit in which the processor's `cpuid` instruction reports it.
_EBX, _ECX = 1, 2
_V3_FEATURES = {
    "sse3": (1, _ECX, 0),
    "ssse3": (1, _ECX, 9),
    "fma": (1, _ECX, 12),
    "cx16": (1, _ECX, 13),
    "sse4.1": (1, _ECX, 19),
    "sse4.2": (1, _ECX, 20),
    "movbe": (1, _ECX, 22),
    "popcnt": (1, _ECX, 23),
    "avx": (1, _ECX, 28),
    "f16c": (1, _ECX, 29),
    "bmi": (7, _EBX, 3),
    "avx2": (7, _EBX, 5),
    "bmi2": (7, _EBX, 8),
    "sahf": (0x8000_0001, _ECX, 0),
    "lzcnt": (0x8000_0001, _ECX, 5),
}
_V4_FEATURES = {
    "avx512f": (7, _EBX, 16),
    "avx512dq": (7, _EBX, 17),
    "avx512cd": (7, _EBX, 28),
    "avx512bw": (7, _EBX, 30),
    "avx512vl": (7, _EBX, 31),
}
X86_FEATURES = _V3_FEATURES | _V4_FEATURES

# Best first: AVX-512, AVX2, and the baseline that every x86-64 processor runs.
X86_LEVELS: dict[str, Collection[str]] = {
    "x86-64-v4": X86_FEATURES,
    "x86-64-v3": _V3_FEATURES,
    "x86-64": (),
}
_SUFFIXES = {"darwin": "dylib", "win32": "dll"}


class Target(NamedTuple):
    """What one library runs on.

    `name` is a level of x86-64, or any other architecture, which stands for its baseline. `system`
    is as `sys.platform` names it.
    """

    name: str
    system: str = sys.platform
    checks_bounds: bool = False

    @property
    def architecture(self) -> str:
        return "x86_64" if self.name in X86_LEVELS else self.name

    @property
    def processor(self) -> str:
        """The name that LLVM knows this family of processors by."""
        return self.name if self.name in X86_LEVELS else "generic"

    @property
    def features(self) -> str:
        """Changes to LLVM's defaults for that family."""
        # LLVM would run loops in vectors of 256 bits, even where the processor has 512.
        return "-prefer-256-bit" if self.name == "x86-64-v4" else ""

    @property
    def code_label(self) -> str:
        """What decides the kernels' optimised code, which is the same for every system."""
        return f"{self.name}-boundscheck" if self.checks_bounds else self.name

    @property
    def file_name(self) -> str:
        """The name of its library. The dashes keep Python from taking that for a module."""
        return f"{self.system}-{self.code_label}.{_SUFFIXES.get(self.system, 'so')}"


def host_architecture() -> str:
    """The architecture that this Python was built for, even if that is being emulated."""
    if sys.platform == "win32":
        return "aarch64" if "ARM64" in sys.version else "x86_64"
    machine = os.uname().machine
    return {"arm64": "aarch64", "amd64": "x86_64"}.get(machine, machine)


def names_for(architecture: str) -> list[str]:
    """The names of an architecture's targets, best first."""
    return list(X86_LEVELS) if architecture == "x86_64" else [architecture]


def can_run(name: str, features: Collection[str]) -> bool:
    """Whether a processor of the right architecture, with these features, runs a target."""
    return all(feature in features for feature in X86_LEVELS.get(name, ()))


def to_load() -> list[Target]:
    """The targets that the loader may choose from if the processor runs them, best first."""
    names = names_for(host_architecture())
    requested = os.environ.get("FASTROC_TARGET")
    if requested:
        if requested not in names:
            raise ValueError(
                f"FASTROC_TARGET is {requested!r}. Unset it, or choose from {', '.join(names)}."
            )
        names = [requested]
    checks_bounds = os.environ.get("FASTROC_BOUNDSCHECK") == "1"
    return [Target(name, checks_bounds=checks_bounds) for name in names]
