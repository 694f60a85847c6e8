"""Compute a call's Dask arguments together.

If they were computed one by one, each column of a shuffled frame would come in a row order of its
own, and labels would be paired with the wrong scores.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from .frames import class_has

# The usual types of argument. They are never lazy, and have no index, names or categories. Checks
# for those skip them at once, since a closer look would slow small batches.
PLAIN_TYPES = frozenset({np.ndarray, list, type(None)})


def are_plain(*arguments: object) -> bool:
    return PLAIN_TYPES.issuperset(map(type, arguments))


def is_lazy(value: Any) -> bool:
    """Whether this is a Dask collection."""
    if not class_has(type(value), "__dask_graph__"):
        return False
    # xarray has that method even when it holds plain arrays, so Dask has the last word.
    dask = sys.modules.get("dask")
    return dask is not None and dask.is_dask_collection(value)


def computed(*arguments: object) -> tuple[Any, ...]:
    """Return the arguments, with all the lazy ones computed in one graph.

    The values of a dict count as arguments too.
    """
    if "dask" not in sys.modules:
        return arguments
    given = list(_given_values(arguments))
    lazy_values = [value for value in given if type(value) not in PLAIN_TYPES and is_lazy(value)]
    if not lazy_values:
        return arguments

    if len(lazy_values) < len(given) and any(map(_shuffles_behind, lazy_values)):
        raise ValueError(
            "A Dask argument comes from a shuffle or a merge, and so has its rows in no fixed "
            "order, but another argument is in memory. Pass columns of one dataframe for all."
        )
    check_one_order(lazy_values)
    dask = sys.modules["dask"]
    collections = lazy_values
    if any(map(_is_array, lazy_values)):
        # Dask warns of a frame beside an array, and advises computing them apart, which could
        # mispair the rows. A delayed frame gives no warning.
        collections = [value if _is_array(value) else dask.delayed(value) for value in lazy_values]
    results = dask.compute(*collections)
    result_by_id = dict(zip(map(id, lazy_values), results, strict=True))
    return tuple(_with_results(argument, result_by_id) for argument in arguments)


def check_one_order(lazy_values: list[Any]) -> None:
    """Refuse Dask arguments that may come in different row orders even when computed together.

    A frame's columns share its shuffles. A column that was made an array has its own copy of them.
    """
    if len(lazy_values) < 2:
        return
    if any(map(_is_array, lazy_values)) and len(set(map(_shuffles_behind, lazy_values))) > 1:
        raise ValueError(
            "These Dask arguments come from separate shuffles or merges, so their rows may not "
            "pair up. Pass the dataframe's columns as they are, or persist the dataframe before "
            "turning its columns into arrays."
        )


def _is_array(lazy_value: Any) -> bool:
    return class_has(type(lazy_value), "chunks")


def _shuffles_behind(lazy_value: Any) -> frozenset[str]:
    """Identify the shuffles that give rows in no fixed order. Each has a task named "barrier"."""
    task_names = map(str, lazy_value.__dask_graph__() or ())
    return frozenset(name for name in task_names if "barrier" in name)


def _given_values(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        if type(value) is dict or isinstance(value, Mapping):  # The first test is the quicker.
            yield from _given_values(value.values())
        elif value is not None:
            yield value


def _with_results(value: object, result_by_id: dict[int, object]) -> Any:
    if isinstance(value, Mapping):
        return {name: _with_results(each, result_by_id) for name, each in value.items()}
    return result_by_id.get(id(value), value)
