"""Groups and clusters: one column of keys, or a dict or frame of columns."""

import math
import numbers
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from .._types import Array
from .arrays import NUMBERS, as_array, is_missing, refuse_first
from .coded import as_coded, columns_of
from .labels import encode
from .values import check_finite, check_rows

_GIVE_A_GROUP = "Drop those rows, or give them a group."


class Groups(NamedTuple):
    """The distinct keys, ascending, as named columns, and each row's position among them. No caller holds `codes`."""

    columns: dict[Hashable, Array]
    codes: Array

    @property
    def keys(self) -> Array:
        return joined_keys(self.columns)

    def among(self, rows: Array) -> "Groups":
        """The groups of just these rows."""
        remaining, codes = encode(self.codes[rows])
        return Groups({name: column[remaining] for name, column in self.columns.items()}, codes)


def plain_keys(column: Array) -> list[Any]:
    """Keys as Python values, except for NumPy's times, which `tolist` can turn into integers."""
    return list(column) if column.dtype.kind in "Mm" else column.tolist()


def joined_keys(columns: Mapping[Hashable, Array]) -> Array:
    """Each group's key: its value in the one column, or a tuple of its values in several."""
    first, *others = columns.values()
    return np.fromiter(zip(*map(plain_keys, columns.values()), strict=True), object, len(first)) if others else first


def as_grouping(groups: object, labels: Array, name: str) -> Groups:
    """Encode a key for each label."""
    named = list(groups.items()) if isinstance(groups, Mapping) else columns_of(groups)
    if named is None:
        title = getattr(groups, "name", None)
        keys, codes = _encode_column(groups, labels, name)
        return Groups({title if title and isinstance(title, str) else "group": keys}, codes)
    if not named or len(dict(named)) < len(named):
        raise ValueError(f"{name} has the columns {[title for title, _ in named]}. Pass one or more, named apart.")
    columns: dict[Hashable, Array] = {}
    for title, column in named:
        keys, within = _encode_column(column, labels, f"{name}[{title!r}]")
        if columns:
            pairs, within = encode(codes * len(keys) + within)
            columns, keys = {each: key[pairs // len(keys)] for each, key in columns.items()}, keys[pairs % len(keys)]
        columns[title], codes = keys, within
    return Groups(columns, codes)


def _encode_column(value: object, labels: Array, name: str) -> tuple[Array, Array]:
    coded = as_coded(value, lambda distinct: _as_keys(distinct, name))
    column = _as_keys(value, name) if coded is None else coded
    check_rows(labels, column, name)
    try:
        keys, codes = encode(column)
    except TypeError as error:
        raise ValueError(f"{name} holds keys that cannot be sorted: {error}. Convert them to strings.") from error
    return _narrowed(keys, name), codes


def _as_keys(value: object, name: str) -> Array:
    column = as_array(value, name, kinds="biufUSMmO")
    if column.shape[1:] not in ((), (1,)):
        raise ValueError(
            f"{name} has shape {column.shape}, but needs one key for each row. Pass several as a dict of columns."
        )
    column = column.reshape(-1)
    if column.dtype.kind in "Mm" and np.isnat(column).any():
        refuse_first(np.isnat(column), None, name, _GIVE_A_GROUP)
    if column.dtype.kind == "O":
        keys = column.tolist()
        if not set(map(type, keys)) <= {str, int, bytes} and any(missing := list(map(_is_no_key, keys))):
            refuse_first(np.array(missing), column, name, _GIVE_A_GROUP)
    return check_finite(column, name, _GIVE_A_GROUP) if column.dtype.kind == "f" else column


def _is_no_key(key: object) -> bool:
    return not math.isfinite(key) if isinstance(key, float) else is_missing(key)


def _narrowed(keys: Array, name: str) -> Array:
    """Python numbers in a numeric dtype, unless they are ids too long for one."""
    if keys.dtype.kind != "O" or not len(keys) or not isinstance(keys[0], NUMBERS):
        return keys
    is_long = any(isinstance(key, numbers.Integral) and not -(2**63) <= int(key) < 2**64 for key in keys[[0, -1]])
    return keys if is_long else as_array(keys, name)
