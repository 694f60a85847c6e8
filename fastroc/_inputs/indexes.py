"""Notice pandas arguments that hold the same rows in different orders.

Rows are always matched by position, as in scikit-learn. An index only gives cause to warn.
"""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import Any

from .._warnings import warn
from .lazy import are_plain


def warn_if_reordered(y_true: object, others: Mapping[str, object]) -> None:
    """Issue the warning of `doubt_about_row_order`, if there is one."""
    doubt = doubt_about_row_order(y_true, others)
    if doubt:
        warn(doubt, UserWarning)


def doubt_about_row_order(y_true: object, others: Mapping[str, object]) -> str | None:
    """Return a warning if one argument's index is a reordering of that of `y_true`.

    `others` has the other arguments by name. A dict among them counts as its columns. If `y_true`
    has no index, the first of them that has one takes its place.
    """
    if are_plain(*others.values()):
        return None
    pandas = sys.modules.get("pandas")
    if pandas is None:
        return None
    indexed_types = (pandas.Series, pandas.DataFrame)

    indexes = {}
    if isinstance(y_true, indexed_types):
        indexes["y_true"] = y_true.index
    for name, value in _with_dicts_unpacked(others).items():
        # Predictions that were wrapped in a new Series have the index 0, 1, 2 and so on, whatever
        # rows they are for. So that index says nothing.
        if isinstance(value, indexed_types) and not _is_default(value.index, pandas):
            indexes[name] = value.index
    if len(indexes) < 2:
        return None

    first_name, *other_names = indexes
    for name in other_names:
        if _is_reordering(indexes[name], indexes[first_name]):
            return (
                f"{name} has the index of {first_name} in another order, but rows are matched by "
                f"position. To match them by index, pass {name}.reindex({first_name}.index). If "
                f"the positions are right, pass {name}.to_numpy()."
            )
    return None


def _with_dicts_unpacked(arguments: Mapping[str, object]) -> dict[str, object]:
    unpacked = {}
    for name, value in arguments.items():
        if isinstance(value, dict):
            for title, column in value.items():
                unpacked[f"{name}[{title!r}]"] = column
        else:
            unpacked[name] = value
    return unpacked


def _is_default(index: Any, pandas: Any) -> bool:
    """Whether an index is 0, 1, 2 and so on."""
    if isinstance(index, pandas.RangeIndex):
        return bool(index.start == 0 and index.step == 1)
    # The first entry rules most indexes out, without a pass over the rest.
    if index.dtype.kind not in "iu" or len(index) == 0 or index.hasnans or index[0] != 0:
        return False
    return bool(index.equals(pandas.RangeIndex(len(index))))


def _is_reordering(index: Any, other: Any) -> bool:
    """Whether two indexes have the same entries, in different orders."""
    if len(index) != len(other) or index.nlevels != other.nlevels or index.equals(other):
        return False
    if not (index.isin(other).all() and other.isin(index).all()):
        return False
    # Indexes of different dtypes can be unequal to pandas, and yet agree in every row.
    return bool(index.tolist() != other.tolist())
