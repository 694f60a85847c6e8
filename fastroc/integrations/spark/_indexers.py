"""The order of the classes in a model's vectors, where a `StringIndexer` numbered the labels.

The indexer puts the most frequent class first, so its order is rarely the sorted one. It leaves
that order in the metadata of the column that it adds.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pyspark.sql import DataFrame, functions, types

from ..._inputs.labels import describe
from ..._types import Label
from ._columns import holds_vectors, with_numbered_columns

# How Spark writes booleans as text.
_BOOLS = {"false": 0.0, "true": 1.0}


def is_indexed(frame: DataFrame, y_true: str) -> bool:
    """Whether the labels are the column that an indexer added, and so positions in the vectors."""
    return bool(_indexed_values(frame.schema[y_true]))


def order_of_text_labels(
    frame: DataFrame, y_true: str, y_score: str, labels: frozenset[Label]
) -> list[str] | None:
    """Return the class of each entry of a vector, or None if the sorted labels are those."""
    orders = _orders(frame, y_true, lambda values: labels <= set(values))
    is_of_spark_ml = holds_vectors(frame.schema[y_score].dataType)
    if is_of_spark_ml and len(set(map(tuple, orders.values()))) == 1:
        return next(iter(orders.values()))
    if is_of_spark_ml or any(values != sorted(values) for values in orders.values()):
        raise ValueError(
            f"Column {y_true!r} holds text, and the entries of {y_score!r} could be in sorted "
            "order or in that of a StringIndexer. Pass the indexed column that the model was "
            "trained on, or name the class of each entry with labels."
        )
    return None


def check_labels_are_positions(frame: DataFrame, y_true: str) -> None:
    """Refuse labels that are numbers, if an indexer gave them other positions."""
    if isinstance(frame.schema[y_true].dataType, types.StringType):
        return
    for column, values in _orders(frame, y_true, _are_unsorted_numbers).items():
        raise ValueError(
            f"Column {column!r} numbers the labels of {y_true!r} in the order {describe(values)}, "
            f"so the scores could be in either order. If the model was trained on {column!r}, pass "
            "that as the labels. If not, drop it from the frame."
        )


def _indexed_values(field: types.StructField) -> list[str]:
    metadata: dict[str, Any] = field.metadata or {}
    return metadata.get("ml_attr", {}).get("vals", [])


def _are_unsorted_numbers(values: list[str]) -> bool:
    try:
        numbers = [float(_BOOLS.get(value, value)) for value in values if value != "__unknown"]
    except ValueError:
        return False
    return numbers != sorted(numbers)


def _orders(
    frame: DataFrame, y_true: str, is_of_interest: Callable[[list[str]], bool]
) -> dict[str, list[str]]:
    """Return the order of each column that indexes the labels, by that column's name.

    The metadata does not say which column was indexed, so the rows must. Those of an indexed
    feature soon differ from the labels, which ends the search.
    """
    numbered = with_numbered_columns(frame)
    label = functions.col(f"column_{frame.columns.index(y_true)}").cast("string")
    orders = {}
    for number, field in enumerate(frame.schema.fields):
        values = _indexed_values(field)
        if field.name == y_true or not values or not is_of_interest(values):
            continue
        position = functions.col(f"column_{number}").cast("int")
        indexed_label = functions.get(functions.lit(values), position)
        if numbered.where(indexed_label != label).isEmpty():
            orders[field.name] = values
    return orders
