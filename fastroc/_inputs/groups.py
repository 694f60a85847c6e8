"""Validate and encode groups and clusters: one column of keys, or a dict or frame of columns."""

from __future__ import annotations

import contextlib
import math
import numbers
from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from .._types import Array
from .arrays import as_array
from .coded import as_coded
from .errors import refuse_first
from .frames import columns_of
from .labels import encode
from .objects import NUMBER_TYPES, is_missing
from .values import check_column_names, check_finite, check_rows

_GIVE_A_GROUP = "Drop those rows, or give them a group."

# Keys may also be bytes (S), times (M), durations (m) or any Python objects (O).
_KEY_KINDS = "biufUSMmO"

_Shape = tuple[int, ...]


class Groups(NamedTuple):
    """The groups that occur, and the group of each row.

    Attributes
    ----------
    columns
        The distinct keys in ascending order, as one or more named columns.
    codes
        The position of each row's key among them. The array is never the user's.
    """

    columns: dict[Hashable, Array]
    codes: Array

    @property
    def keys(self) -> Array:
        return joined_keys(self.columns)

    @property
    def n_groups(self) -> int:
        first_column, *_ = self.columns.values()
        return len(first_column)

    def among(self, rows: Array) -> Groups:
        """Return the groups of just these rows, without those that are then empty."""
        remaining, codes = encode(self.codes[rows])
        columns = {name: column[remaining] for name, column in self.columns.items()}
        return Groups(columns, codes)


def plain_keys(column: Array) -> list[Any]:
    """Return the keys as Python values. Times stay NumPy's, as `tolist` can make them integers."""
    if column.dtype.kind in "Mm":
        return list(column)
    return column.tolist()


def joined_keys(columns: Mapping[Hashable, Array]) -> Array:
    """Return each group's key: its value in the one column, or a tuple of its values in several."""
    first, *others = columns.values()
    if not others:
        return first
    key_lists = [plain_keys(column) for column in columns.values()]
    return np.fromiter(zip(*key_lists, strict=True), object, len(first))


def check_key_names(key_names: Iterable[Hashable], metric_names: Collection[str]) -> None:
    """Check that no key column has the name of another column of a table of groups."""
    for name in key_names:
        if name in ("rows", "positives") or name in metric_names:
            raise ValueError(
                f"A key column is called {name!r}, as the table's own is. Rename it in groups."
            )


def united(first: Mapping[Hashable, Array], second: Mapping[Hashable, Array]) -> Groups:
    """Return the groups of two sets of key columns, with a code for each key of both in turn."""
    if list(first) != list(second):
        raise ValueError(
            f"One side has the key columns {list(first)} and the other {list(second)}, so they "
            "cannot be added. Give both the same columns, in the same order."
        )
    columns = {title: _concatenated(first[title], second[title], title) for title in first}
    title, *other_titles = columns
    if not other_titles and first[title].dtype == second[title].dtype:
        # Keys that do not compare go on to `as_grouping`, which explains.
        with contextlib.suppress(TypeError):
            keys, codes = _encode_sorted_runs(columns[title])
            return Groups({title: keys}, codes)
    return as_grouping(columns, columns[title], "groups")


def _encode_sorted_runs(column: Array) -> tuple[Array, Array]:
    """Do as `encode` does, for two sorted runs. A stable sort merges them, with no hashing."""
    order = column.argsort(kind="stable")
    ascending = column[order]
    is_new = np.append(True, ascending[1:] != ascending[:-1])
    codes = np.empty(len(column), np.int64)
    codes[order] = is_new.cumsum() - 1
    return ascending[is_new], codes


def _concatenated(first: Array, second: Array, title: Hashable) -> Array:
    """Join two columns of keys, without letting NumPy turn numbers into text or round them."""
    kinds = {first.dtype.kind, second.dtype.kind}
    if len(kinds) == 1:
        return np.concatenate([first, second])
    if kinds & set("Mm"):
        raise ValueError(
            f"The keys in {title!r} are {first.dtype} on one side and {second.dtype} on the other, "
            "so they cannot be added. Give both one dtype."
        )
    return np.concatenate([first.astype(object), second.astype(object)])


def as_grouping(groups: object, labels: Array, name: str, shape: _Shape = ()) -> Groups:
    """Validate and encode `groups`, which must have a key for each row of `labels`.

    If the labels are flattened masks of some `shape`, a column of keys may also have that shape, or
    a key for each mask.
    """
    named_columns = columns_of(groups)
    if named_columns is not None:
        return _encode_columns(named_columns, labels, name, shape)

    title = getattr(groups, "name", None)
    if not (title and isinstance(title, str)):
        title = "group"
    keys, codes = _encode_column(groups, labels, name, shape)
    return Groups({title: keys}, codes)


def _encode_columns(
    named_columns: list[tuple[Any, Any]], labels: Array, name: str, shape: _Shape
) -> Groups:
    """Make a group of each combination of keys that occurs in the (title, column) pairs."""
    check_column_names([title for title, _ in named_columns], name)

    title, column = named_columns[0]
    keys, codes = _encode_column(column, labels, f"{name}[{title!r}]", shape)
    key_columns = {title: keys}

    # Each further column splits the groups so far.
    for title, column in named_columns[1:]:
        keys, key_codes = _encode_column(column, labels, f"{name}[{title!r}]", shape)
        pairs, codes = encode(codes * len(keys) + key_codes)
        earlier_group, new_key = np.divmod(pairs, len(keys))
        key_columns = {each: values[earlier_group] for each, values in key_columns.items()}
        key_columns[title] = keys[new_key]
    return Groups(key_columns, codes)


def _encode_column(value: object, labels: Array, name: str, shape: _Shape) -> tuple[Array, Array]:
    """Return a column's distinct keys, ascending, and the position of each row's among them."""
    coded = as_coded(value, lambda distinct: _as_keys(distinct, name))
    column = _as_keys(value, name, shape) if coded is None else coded
    is_for_each_mask = len(shape) > 1 and column.shape[0] == shape[0]
    if len(shape) > 1 and column.shape[0] not in (shape[0], len(labels)):
        raise _wrong_shape(name, column.shape, shape)
    if not is_for_each_mask:
        check_rows(labels, column, name)
    try:
        keys, codes = encode(column)
    except TypeError as error:
        raise ValueError(
            f"{name} holds keys that cannot be sorted: {error}. Convert them to strings."
        ) from error
    if is_for_each_mask:
        codes = codes.repeat(math.prod(shape[1:]))
    return _with_numeric_dtype(keys, name), codes


def _wrong_shape(name: str, key_shape: _Shape, mask_shape: _Shape) -> ValueError:
    units = "rows" if len(mask_shape) == 2 else "masks"
    return ValueError(
        f"{name} has shape {key_shape}, but y_true has {mask_shape}. Pass a key for each of the "
        f"{mask_shape[0]} {units}, or keys in the shape of y_true."
    )


def _as_keys(value: object, name: str, shape: _Shape = ()) -> Array:
    """Convert a container to a column of keys, of which none is missing."""
    column = as_array(value, name, kinds=_KEY_KINDS)
    if column.shape[1:] not in ((), (1,)) and column.shape != shape:
        if len(shape) > 1:
            raise _wrong_shape(name, column.shape, shape)
        raise ValueError(
            f"{name} has shape {column.shape}, but needs one key for each row. "
            "Pass several as a dict of columns."
        )
    column = column.reshape(-1)

    kind = column.dtype.kind
    if kind == "f":
        check_finite(column, name, _GIVE_A_GROUP)
    elif kind in "Mm":
        missing = np.isnat(column)
        if missing.any():
            refuse_first(missing, None, name, _GIVE_A_GROUP)
    elif kind == "O":
        _check_object_keys(column, name)
    return column


def _check_object_keys(column: Array, name: str) -> None:
    keys = column.tolist()
    if set(map(type, keys)) <= {str, int, bytes}:
        # None of these can be missing, which saves a Python call for each row.
        return
    invalid = list(map(_is_invalid_key, keys))
    if any(invalid):
        refuse_first(np.array(invalid), column, name, _GIVE_A_GROUP)


def _is_invalid_key(key: object) -> bool:
    if isinstance(key, float):
        return not math.isfinite(key)
    return is_missing(key)


def _with_numeric_dtype(sorted_keys: Array, name: str) -> Array:
    """Give Python numbers a numeric dtype, unless they are ids too long for 64 bits."""
    if sorted_keys.dtype.kind != "O" or len(sorted_keys) == 0:
        return sorted_keys
    if not isinstance(sorted_keys[0], NUMBER_TYPES):
        return sorted_keys
    for extreme in (sorted_keys[0], sorted_keys[-1]):
        if isinstance(extreme, numbers.Integral) and not -(2**63) <= int(extreme) < 2**64:
            return sorted_keys
    return as_array(sorted_keys, name)
