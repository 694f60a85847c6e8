"""Names that are imported on first use, in a way that Ctrl-C and forks cannot break.

No module may use such a name while it is itself being imported. It would hold its own import lock
and wait for the lock here, whose holder may be waiting for that module.
"""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable
from typing import Any

import lazy_loader

_lock = threading.RLock()


def _replace_lock() -> None:
    global _lock
    _lock = threading.RLock()


# A fork waits for an import to end. The child would otherwise inherit half of it.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=lambda: _lock.acquire(),
        after_in_parent=lambda: _lock.release(),
        after_in_child=_replace_lock,
    )


def attach(
    package: str, submodules: list[str], names_by_module: dict[str, list[str]]
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """Return the `__getattr__` and `__dir__` of a package that has these names."""
    import_name, list_names, names = lazy_loader.attach(package, submodules, names_by_module)

    def get_attribute(name: str) -> Any:
        if name not in names:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return uninterrupted(lambda: import_name(name))

    return get_attribute, list_names


def uninterrupted(load: Callable[[], Any]) -> Any:
    """Return the result of a function, which neither Ctrl-C nor a fork can leave half done.

    Ctrl-C during an import can leave one of Python's import locks held for ever. It is raised only
    in the main thread, so that thread hands the work to another.
    """
    results = []
    errors: list[BaseException] = []

    def load_under_lock() -> None:
        try:
            with _lock:
                results.append(load())
        except BaseException as error:
            errors.append(error)

    # A thread that is started late in Python's exit never runs.
    if threading.current_thread() is threading.main_thread() and not sys.is_finalizing():
        _run_in_a_thread(load_under_lock)
    else:
        load_under_lock()
    if errors:
        raise errors[0]
    return results[0]


def _run_in_a_thread(work: Callable[[], None]) -> None:
    # Ctrl-C can leave a thread stuck in `start`, and at exit Python waits for any but a daemon.
    thread = threading.Thread(target=work, name="fastroc-loader", daemon=True)
    try:
        thread.start()
    except RuntimeError:  # No thread can start once the interpreter is exiting.
        work()
    else:
        thread.join()
