"""The platforms that a package is built for, and the targets that it then holds."""

from __future__ import annotations

import os
import sys
from typing import NamedTuple

from . import builder, linker, targets
from .targets import Target


class Platform(NamedTuple):
    """A wheel's platform tag, its system as `sys.platform` names it, and its architecture."""

    tag: str
    system: str
    architecture: str


_MACOS = "macosx_" + linker.MACOS_VERSION.replace(".", "_")
# The platforms of a release, by the names that FASTROC_BUILD_PLATFORM takes.
RELEASED = {
    "manylinux-x86_64": Platform("manylinux2014_x86_64.manylinux_2_17_x86_64", "linux", "x86_64"),
    "manylinux-aarch64": Platform(
        "manylinux2014_aarch64.manylinux_2_17_aarch64", "linux", "aarch64"
    ),
    "musllinux-x86_64": Platform("musllinux_1_2_x86_64", "linux", "x86_64"),
    "musllinux-aarch64": Platform("musllinux_1_2_aarch64", "linux", "aarch64"),
    "macos-x86_64": Platform(f"{_MACOS}_x86_64", "darwin", "x86_64"),
    "macos-aarch64": Platform(f"{_MACOS}_arm64", "darwin", "aarch64"),
    "windows-x86_64": Platform("win_amd64", "win32", "x86_64"),
}


def to_build() -> tuple[Platform, list[Target]]:
    """Return the platform and the targets that the environment asks for."""
    requested = os.environ.get("FASTROC_BUILD_PLATFORM")
    if not requested:
        platform = _this_platform()
        names = _names_for_this_processor()
    elif requested in RELEASED:
        platform = RELEASED[requested]
        names = targets.names_for(platform.architecture)
    else:
        raise ValueError(
            f"FASTROC_BUILD_PLATFORM is {requested!r}, but must be one of {', '.join(RELEASED)}."
        )

    requested = os.environ.get("FASTROC_BUILD_TARGETS")
    if requested:
        names = _parsed_names(requested, platform)
    return platform, [Target(name, platform.system) for name in names]


def _this_platform() -> Platform:
    """Return the platform of a wheel that is only for machines like this one."""
    architecture = targets.host_architecture()
    if sys.platform != "linux":
        for platform in RELEASED.values():
            if (platform.system, platform.architecture) == (sys.platform, architecture):
                return platform
    return Platform(f"{sys.platform}_{architecture}", sys.platform, architecture)


def _names_for_this_processor() -> list[str]:
    features = builder.host_features()
    names = targets.names_for(targets.host_architecture())
    best = next(name for name in names if targets.can_run(name, features))
    # Nearly every x86-64 processor has AVX2, so with its code the package can be moved.
    return [name for name in names if name in (best, "x86-64-v3")]


def _parsed_names(text: str, platform: Platform) -> list[str]:
    if text == "none":
        return []
    known = targets.names_for(platform.architecture)
    names = [name.strip() for name in text.split(",")]
    if not set(names) <= set(known):
        raise ValueError(
            f"FASTROC_BUILD_TARGETS is {text!r}. It must be 'none', or some of {', '.join(known)} "
            "with commas between them. For another architecture, set FASTROC_BUILD_PLATFORM."
        )
    return names
