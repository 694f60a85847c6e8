"""What a pandas index says: which rows an argument holds, or which key each value is for.

The default index, 0, 1, 2 and so on, says nothing. Predictions that were wrapped in a new Series
have it whatever rows they are for.
"""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from .._errors import InputError
from .._types import Array
from .arrays import as_column
from .labels import describe
from .values import check_numeric


def check_row_order(arguments: Mapping[str, object], data_names: Collection[str]) -> None:
    """Refuse arguments that have one index in two orders, since rows are matched by position.

    A dict among the arguments counts as its columns. `data_names` are those that no model made,
    such as the labels, and so even their default index counts.
    """
    distinct: dict[str, Any] = {}
    for name, value in _with_dicts_unpacked(arguments):
        index = _index_of(value)
        if index is None or (name not in data_names and _is_default(index)):
            continue
        if any(index.equals(other) for other in distinct.values()):
            continue
        for other_name, other in distinct.items():
            if _is_reordering(index, other):
                advice = f"pass {name}.reindex({other_name}.index)"
                if not index.is_unique:
                    advice = "give the rows a unique index before they are split or sorted"
                raise InputError(
                    f"{name} has the index of {other_name} in another order, but rows are matched "
                    f"by position. To match them by index, {advice}. If the positions are right, "
                    f"pass {name}.to_numpy().",
                    name,
                )
        distinct[name] = index


def in_order_of_keys(value: Any, keys: Iterable[Any], name: str) -> Any:
    """Return the values that a Series or a mapping has for these keys, or else `value` itself."""
    if isinstance(value, Mapping):
        return [_value_for(key, value, name) for key in keys]
    index = _index_of(value)
    if index is None:
        return value
    wanted = list(keys)
    advice = f"If its values are already in the right order, pass {name}.to_numpy()."
    if _is_default(index):
        if wanted != index.tolist() and set(wanted) <= set(index):
            raise InputError(
                f"{name} has the index 0, 1, 2 and so on, which could be positions or the keys "
                f"{describe(wanted)}. {advice} If not, pass {name}.to_dict().",
                name,
            )
        return value
    if not index.is_unique:
        raise InputError(f"{name} has an index that repeats a key. {advice}", name)
    positions = index.get_indexer(wanted)
    if (positions < 0).any():
        absent = wanted[positions.argmin()]
        raise InputError(
            f"{name} has no value for {absent!r} in its index. Give it one for each key. {advice}",
            name,
        )
    return value.iloc[positions]


def _value_for(key: Any, values: Mapping[Any, Any], name: str) -> Any:
    # A Counter says 0 by leaving a key out. Asking a defaultdict would add the key to it.
    if key not in values and not isinstance(values, Counter):
        raise InputError(f"{name} has no value for {key!r}. Give it one for each key.", name)
    return values[key]


def as_number_for_each_key(value: Any, keys: Collection[Any], name: str) -> Array:
    """Return a number for each group, in the order of their keys."""
    numbers = check_numeric(as_column(in_order_of_keys(value, keys, name), name), name)
    if len(numbers) != len(keys):
        raise InputError(
            f"{name} has {len(numbers)} values, but there are {len(keys)} groups. "
            "Pass one for each.",
            name,
        )
    return numbers


def _index_of(value: Any) -> Any:
    """Return the index of a pandas Series or frame, and otherwise None."""
    pandas = sys.modules.get("pandas")
    if pandas is not None and isinstance(value, (pandas.Series, pandas.DataFrame)):
        return value.index
    return None


def _with_dicts_unpacked(arguments: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    for name, value in arguments.items():
        if isinstance(value, dict):
            for title, column in value.items():
                yield f"{name}[{title!r}]", column
        else:
            yield name, value


def _is_default(index: Any) -> bool:
    """Whether an index is 0, 1, 2 and so on."""
    pandas = sys.modules["pandas"]
    if isinstance(index, pandas.RangeIndex):
        return bool(index.start == 0 and index.step == 1)
    # The first entry rules most indexes out, without a pass over the rest.
    if index.dtype.kind not in "iu" or len(index) == 0 or index.hasnans or index[0] != 0:
        return False
    return bool(index.equals(pandas.RangeIndex(len(index))))


def _is_reordering(index: Any, other: Any) -> bool:
    """Whether two unequal indexes have the same entries."""
    if len(index) != len(other) or index.nlevels != other.nlevels:
        return False
    if not (index.isin(other).all() and other.isin(index).all()):
        return False
    # Indexes of different dtypes can be unequal to pandas, and yet agree in every row.
    return bool(index.tolist() != other.tolist())
