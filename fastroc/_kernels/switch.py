"""Whether an operation runs as kernels or as array operations, so that small input never waits for the compiler."""

import contextlib
import functools
import os
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Literal, TypeVar, TypeVarTuple

from .. import _tuning

Mode = Literal["compile", "load", "portable"]
_Arguments = TypeVarTuple("_Arguments")
_Result = TypeVar("_Result")

_DISABLED = os.environ.get("NUMBA_DISABLE_JIT", "0").strip() not in ("", "0")
_mode: ContextVar[Mode | None] = ContextVar("mode", default=None)
_seconds_spent: defaultdict[int, float] = defaultdict(float)


class NotCompiled(Exception):
    """A kernel is neither loaded nor cached, and this call is too small to wait for it."""


def may_compile() -> bool:
    return _mode.get() != "load"


@contextlib.contextmanager
def insisting(mode: Literal["compile", "portable"]) -> Iterator[None]:
    """Send every operation one way, whatever its size."""
    token = _mode.set("portable" if _DISABLED else mode)
    try:
        yield
    finally:
        _mode.reset(token)


def either(
    compiled: Callable[[*_Arguments], _Result],
    portable: Callable[[*_Arguments], _Result],
    size: int,
    *args: *_Arguments,
) -> _Result:
    """Run `compiled(*args)` if its kernels are at hand or worth compiling, and otherwise `portable(*args)`.

    The two give the same result. `compiled` may be abandoned at any kernel, so it must change nothing that outlives it.
    `size` is the work in rows. Where calls nest, the outermost decides.
    """
    if (mode := _mode.get()) is not None:
        return portable(*args) if mode == "portable" else compiled(*args)
    operation = id(portable.__code__)  # A lambda is made anew for each call, but its code is not.
    if size >= _tuning.COMPILE_ROWS or _seconds_spent[operation] >= _tuning.PATIENCE_SECONDS:
        _seconds_spent[operation] = 0.0  # Another dtype's kernels have to earn their place anew.
        mode = "compile"
    elif "fastroc._kernels.compiling" in sys.modules or _cache_exists():
        mode = "load"
    if mode and not _DISABLED:
        token = _mode.set(mode)
        try:
            return compiled(*args)
        except NotCompiled:
            pass
        finally:
            _mode.reset(token)
    start = time.perf_counter()
    with insisting("portable"):
        result = portable(*args)
    _seconds_spent[operation] += time.perf_counter() - start
    return result


@functools.cache
def _cache_exists() -> bool:
    """Whether importing Numba is likely to find kernels. In any rarer folder, they are found once patience runs out."""
    if folder := os.environ.get("NUMBA_CACHE_DIR"):
        return any(Path(folder).glob("_kernels_*/*.nbi"))
    in_home = Path(os.path.expanduser("~")).glob(".cache/numba/_kernels_*/*.nbi")
    return any(Path(__file__).parent.glob("__pycache__/*.nbi")) or any(in_home)
