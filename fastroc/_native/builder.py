"""Build libraries, compiling what the cache lacks in child processes on every core."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from .._cpus import usable_cpus
from . import cache, linker, targets
from .targets import Target, host_architecture

# Each child spends a second on importing Numba, and holds some hundred megabytes.
_MOST_CHILDREN = 16


def host_features() -> set[str]:
    """The features of this processor, for when there is no library yet to ask."""
    import llvmlite.binding

    if host_architecture() != "x86_64":
        return set()
    features = llvmlite.binding.get_host_cpu_features()
    return {name for name, is_supported in features.items() if is_supported}


def for_this_process(allowed: list[Target], reason: str) -> tuple[Target, bytes]:
    """Return the best target that this processor runs, and its library.

    If that must be compiled, the user is told the `reason`.
    """
    features = host_features()
    runnable = [target for target in allowed if targets.can_run(target.name, features)]
    if not runnable:
        raise ValueError(
            f"FASTROC_TARGET is {allowed[0].name!r}, which this processor cannot run. Unset it."
        )
    target = runnable[0]
    if _cached_library(target) is None and sys.stderr is not None:
        print(f"fastroc: compiling kernels for {target.name}, as {reason}.", file=sys.stderr)
    return target, build([target])[target]


def build(wanted: list[Target]) -> dict[Target, bytes]:
    """Return each target's library, and keep all that was made in the cache."""
    libraries = {target: _cached_library(target) or b"" for target in wanted}
    missing = [target for target in wanted if not libraries[target]]
    if not missing:
        return libraries

    with tempfile.TemporaryDirectory(prefix="fastroc-") as scratch:
        folder = _writable_cache() or Path(scratch)
        _run_compilers({each: _missing_objects(folder, each) for each in missing}, folder, scratch)
        for target in missing:
            libraries[target] = linker.link(_objects(folder, target), target, folder)
            cache.write(folder / cache.library_name(target), libraries[target])
    return libraries


def _cached_library(target: Target) -> bytes | None:
    folder = cache.folder()
    return None if folder is None else cache.read(folder / cache.library_name(target))


def _read_objects(folder: Path, target: Target) -> dict[str, bytes | None]:
    names = cache.object_names()
    return {name: cache.read(folder / cache.object_name(name, target)) for name in names}


def _missing_objects(folder: Path, target: Target) -> list[str]:
    return [name for name, content in _read_objects(folder, target).items() if content is None]


def _objects(folder: Path, target: Target) -> dict[str, bytes]:
    objects = {}
    for name, content in _read_objects(folder, target).items():
        if content is None:
            raise RuntimeError(
                f"The source of fastroc's {name} kernels changed after it was imported. "
                "Restart Python."
            )
        objects[name] = content
    return objects


def _writable_cache() -> Path | None:
    folder = cache.folder()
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
    unfinished = [target for target, modules in missing.items() if modules]
    if not unfinished:
        return
    children_per_target = max(1, min(usable_cpus(), _MOST_CHILDREN) // len(unfinished))

    # The children share one log. A pipe that nobody is reading yet would block them.
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        children = []
        for target in unfinished:
            modules = missing[target]
            command = [*_compiler_command(), str(folder), target.name, target.system]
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
