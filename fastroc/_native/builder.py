"""Compile the machine code that the store lacks, in child processes on every core."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from .._cpus import usable_cpus
from . import store
from .store import MachineCode
from .targets import Target, host_architecture

# Each child spends a second on importing Numba, and holds some hundred megabytes.
_MOST_CHILDREN = 16


def complete(found: dict[Target, dict[str, MachineCode]]) -> None:
    """Compile the modules that each target lacks, and add them to `found` and the user's cache."""
    missing = {target: store.missing_from(modules) for target, modules in found.items()}
    with tempfile.TemporaryDirectory(prefix="fastroc-") as scratch:
        folder = _writable_cache() or Path(scratch)
        _run_compilers(missing, folder, scratch)
        for target, modules in missing.items():
            for module in modules:
                code = store.read(folder, module, target)
                if code is None:
                    raise RuntimeError(
                        f"The source of fastroc's {module} kernels changed after it was imported. "
                        "Restart Python."
                    )
                found[target][module] = code


def _writable_cache() -> Path | None:
    folder = store.cache_folder()
    if folder is None:
        return None
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


def _run_compilers(missing: dict[Target, list[str]], folder: Path, scratch: str) -> None:
    """Start children that write the missing modules to `folder`, and wait for all of them.

    A child serves one target, because Numba fixes its processor on import. The children of one
    target get the same list of modules, and share it out by locking the files.
    """
    targets = [target for target, modules in missing.items() if modules]
    if not targets:
        return
    children_per_target = max(1, min(usable_cpus(), _MOST_CHILDREN) // len(targets))

    # The children share one log. A pipe that nobody is reading yet would block them.
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        children = []
        for target in targets:
            modules = missing[target]
            command = [*_compiler_command(), str(folder), target.name]
            for _ in range(min(children_per_target, len(modules))):
                child = subprocess.Popen(
                    [*command, *modules],
                    cwd=scratch,  # Numba would obey a .numba_config.yaml in the user's folder.
                    env=_environment_for(target),
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                )
                children.append(child)
        exit_codes = [child.wait() for child in children]
        if any(exit_codes):
            log.seek(0)
            raise RuntimeError(f"fastroc could not compile its kernels:\n{log.read()}")


def _compiler_command() -> list[str]:
    """The command that runs `compiler` from this very copy of the package.

    The child gets this process's `sys.path`. PYTHONPATH cannot carry it, since pip's build
    environment uses that variable itself.
    """
    package_parent = str(Path(__file__).parents[2])
    paths = [os.path.abspath(path) for path in [package_parent, *sys.path]]
    code = (
        f"import runpy, sys; sys.path[:] = {paths!r}; "
        f"runpy.run_module('{__package__}.compiler', run_name='__main__')"
    )
    return [sys.executable, "-c", code]


def _environment_for(target: Target) -> dict[str, str]:
    """This process's environment, with the user's settings for Numba replaced by the target's."""
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")
    }
    # Code for another architecture is optimised for this one's baseline, and translated last.
    if target.architecture == host_architecture():
        environment["NUMBA_CPU_NAME"] = target.processor
        environment["NUMBA_CPU_FEATURES"] = target.features
    else:
        environment["NUMBA_CPU_NAME"] = "generic"
        environment["NUMBA_CPU_FEATURES"] = ""
    environment["NUMBA_BOUNDSCHECK"] = str(int(target.checks_bounds))
    return environment
