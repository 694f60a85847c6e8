"""Dask arguments. Computed one by one, the columns of a shuffled frame each come in a row order of their own."""

import sys
from collections.abc import Mapping
from typing import Any


def _is_lazy(value: object) -> bool:
    return hasattr(type(value), "__dask_graph__")


def _lazy_parts(value: object) -> list[Any]:
    if isinstance(value, Mapping):
        return [part for each in value.values() for part in _lazy_parts(each)]
    return [value] if _is_lazy(value) else []


def _filled(value: object, results: dict[int, object]) -> Any:
    if isinstance(value, Mapping):
        return {name: _filled(each, results) for name, each in value.items()}
    return results.get(id(value), value)


def computed(*arguments: object) -> tuple[Any, ...]:
    """The arguments, with all that are lazy computed in one graph. A dict's values count as arguments."""
    if "dask" not in sys.modules or not (lazy := [part for each in arguments for part in _lazy_parts(each)]):
        return arguments
    results = dict(zip(map(id, lazy), sys.modules["dask"].compute(*lazy), strict=True))
    return tuple(_filled(each, results) for each in arguments)
