"""Dask arguments. Computed one by one, the columns of a shuffled frame each come in a row order of their own."""

import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from .._warnings import warn

_EAGER = {np.ndarray, list, type(None)}  # Small batches feel a closer look at these.


def is_lazy(value: Any) -> bool:
    """Dask's own test, since xarray has a `__dask_graph__` even where it holds plain arrays."""
    dask = sys.modules.get("dask")
    return hasattr(type(value), "__dask_graph__") and dask is not None and dask.is_dask_collection(value)


def _lazy_parts(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        if type(value) in _EAGER:
            continue
        if is_lazy(value):
            yield value
        elif type(value) is dict or isinstance(value, Mapping):
            yield from _lazy_parts(value.values())


def _filled(value: object, results: dict[int, object]) -> Any:
    if isinstance(value, Mapping):
        return {name: _filled(each, results) for name, each in value.items()}
    return results.get(id(value), value)


def _shuffles(lazy: Any) -> frozenset[str]:
    """The shuffles behind it whose rows come in no fixed order. Each of those waits at a task named as a barrier."""
    return frozenset(key for key in map(str, lazy.__dask_graph__() or ()) if "barrier" in key)


def check_one_order(lazy: list[Any]) -> None:
    """Columns that are computed together share their shuffles. One that has become an array keeps its own."""
    if len(lazy) > 1 and any(hasattr(type(each), "chunks") for each in lazy) and len(set(map(_shuffles, lazy))) > 1:
        warn(
            "These Dask arguments come from separate shuffles or merges, so their rows may not pair up. Pass the "
            "dataframe's columns as they are, not turned into arrays one by one.",
            UserWarning,
        )


def computed(*arguments: object) -> tuple[Any, ...]:
    """The arguments, with all that are lazy computed in one graph. A dict's values count as arguments."""
    if "dask" not in sys.modules or not (lazy := list(_lazy_parts(arguments))):
        return arguments
    check_one_order(lazy)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Computing mixed collections")  # Its advice is to compute them apart.
        results = dict(zip(map(id, lazy), sys.modules["dask"].compute(*lazy), strict=True))
    return tuple(_filled(each, results) for each in arguments)
