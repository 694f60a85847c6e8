"""The user's columns: found by name and checked by type on the driver, and named in errors."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pyspark.sql import Column, DataFrame, functions, types

from ..._errors import InputError
from ..._inputs.labels import describe

_NUMBERS = (types.NumericType, types.BooleanType)
_KEYS = (
    *_NUMBERS,
    types.StringType,
    types.BinaryType,
    types.DateType,
    types.TimestampType,
    types.TimestampNTZType,
)


class Source(NamedTuple):
    """The columns of one call, and the user's name for each.

    The frame's columns are `y_true`, `y_score`, any `sample_weight`, and any `key_0`, `key_1` and
    so on. Spark ML's vectors have become arrays.
    """

    frame: DataFrame
    names: dict[str, str]

    @property
    def is_weighted(self) -> bool:
        return "sample_weight" in self.names

    def type_of(self, column: str) -> types.DataType:
        return self.frame.schema[column].dataType

    def holds_arrays(self, column: str) -> bool:
        return isinstance(self.type_of(column), types.ArrayType)

    @property
    def score_type(self) -> types.DataType:
        """The type of one score, which may be an entry of an array."""
        column_type = self.type_of("y_score")
        if isinstance(column_type, types.ArrayType):
            return column_type.elementType
        return column_type

    @property
    def exact_score_type(self) -> types.DataType:
        """The type that holds every score: a double, except for 64-bit integers."""
        if isinstance(self.score_type, types.LongType):
            return self.score_type
        return types.DoubleType()


def binary_source(
    frame: DataFrame,
    y_true: str,
    y_score: str,
    sample_weight: str | None,
    keys: Sequence[str] = (),
) -> Source:
    """Select the columns of a binary problem, and refuse those of the wrong type."""
    source = _select(frame, y_true, y_score, sample_weight, keys)
    _check_type(source, "y_true", (*_NUMBERS, types.StringType), "numbers, booleans or strings")
    _check_type(source, "y_score", _NUMBERS, "numbers, or arrays or vectors of them", arrays=True)
    if source.is_weighted:
        _check_type(source, "sample_weight", _NUMBERS, "numbers")
    for column in key_columns(source.names):
        _check_type(source, column, _KEYS, "numbers, strings, bytes, dates or timestamps")
    return source


def class_source(frame: DataFrame, y_true: str, y_score: str, sample_weight: str | None) -> Source:
    """Select the columns of a problem with several classes, and refuse those of the wrong type."""
    source = _select(frame, y_true, y_score, sample_weight, ())
    labels = (*_NUMBERS, types.StringType)
    _check_type(source, "y_true", labels, "labels, or arrays of 0 and 1", arrays=True)
    _check_type(source, "y_score", _NUMBERS, "arrays or vectors of numbers", arrays=True)
    if not source.holds_arrays("y_score"):
        raise ValueError(
            f"Column {y_score!r} has one score in each row, but class_counts needs an array or a "
            "vector with a score for each class. Join columns with pyspark.sql.functions.array, "
            "or for one class use threshold_counts."
        )
    if source.is_weighted:
        _check_type(source, "sample_weight", _NUMBERS, "numbers, or arrays of them", arrays=True)
    return source


def key_columns(names: Mapping[str, str]) -> list[str]:
    """Return the columns of a source that hold the keys of groups."""
    return [column for column in names if column.startswith("key_")]


def _select(
    frame: DataFrame, y_true: str, y_score: str, sample_weight: str | None, keys: Sequence[str]
) -> Source:
    """Return the named columns of the user's frame, under the names that `Source` lists."""
    # In Spark 3.5, Connect's frames are no DataFrames, and importing their class needs gRPC.
    is_of_connect = type(frame).__module__ == "pyspark.sql.connect.dataframe"
    if not (isinstance(frame, DataFrame) or is_of_connect):
        raise TypeError(
            f"frame is of type {type(frame).__name__}, but must be a pyspark.sql.DataFrame. For "
            "data in memory, use fastroc's own function."
        )
    if frame.isStreaming:
        raise ValueError(
            "frame is a stream. Call threshold_counts on each batch within foreachBatch, and add "
            "up the counts."
        )

    names = {"y_true": y_true, "y_score": y_score}
    if sample_weight is not None:
        names["sample_weight"] = sample_weight
    for number, key in enumerate(keys):
        names[f"key_{number}"] = key

    fields = frame.schema.fields
    numbered = with_numbered_columns(frame)
    selected = []
    for column, name in names.items():
        argument = column
        if column in key_columns(names):
            argument = "groups"
        position = _position_of(name, [field.name for field in fields], argument)
        values = _in_plain_type(functions.col(f"column_{position}"), fields[position].dataType)
        selected.append(values.alias(column))
    source = Source(numbered.select(selected), names)
    _check_digits(source)
    return source


def with_numbered_columns(frame: DataFrame) -> DataFrame:
    """Rename the columns `column_0` and so on, so that Spark need not parse their names."""
    return frame.toDF(*[f"column_{number}" for number in range(len(frame.columns))])


def _check_digits(source: Source) -> None:
    """Refuse decimal scores that could become equal as doubles, in partitions that never meet."""
    score_type = source.score_type
    if isinstance(score_type, types.DecimalType) and score_type.precision > sys.float_info.dig:
        raise ValueError(
            f"Column {source.names['y_score']!r} holds {score_type.simpleString()}, but scores are "
            f"ranked as doubles, which keep {sys.float_info.dig} digits apart. Cast them to double "
            "if closer scores may tie."
        )


def _position_of(name: object, columns: list[str], argument: str) -> int:
    """Return the position of the one column that has exactly this name."""
    if not isinstance(name, str):
        raise TypeError(
            f"{argument} is of type {type(name).__name__}, but must be the name of a column. Add "
            "an expression to the frame with withColumn first."
        )
    if name not in columns:
        raise ValueError(
            f"{argument} is {name!r}, but the frame's columns are {describe(columns)}. Pass one "
            "of those. For a field of a struct, add it to the frame with withColumn first."
        )
    if columns.count(name) > 1:
        raise ValueError(f"The frame has several columns called {name!r}. Drop all but one.")
    return columns.index(name)


def holds_vectors(data_type: types.DataType) -> bool:
    """Whether this is the type of Spark ML's vectors."""
    return type(data_type).__name__ == "VectorUDT"


def _in_plain_type(values: Column, data_type: types.DataType) -> Column:
    """Return a column in a type that means the same to Arrow as it does to Spark."""
    if isinstance(data_type, types.StringType):
        # Without its collation, Spark compares text by its bytes, as Arrow does.
        return values.cast("string")
    if holds_vectors(data_type):
        from pyspark.ml.functions import vector_to_array

        # vector_to_array fails on a null, which should reach our own check.
        return functions.when(values.isNotNull(), vector_to_array(values))
    return values


def _check_type(
    source: Source, column: str, allowed: tuple[type, ...], wanted: str, *, arrays: bool = False
) -> None:
    """Refuse a column unless it has an allowed type or, with `arrays`, holds arrays of numbers."""
    found = source.type_of(column)
    if isinstance(found, types.ArrayType):
        is_allowed = arrays and isinstance(found.elementType, _NUMBERS)
    else:
        is_allowed = isinstance(found, allowed)
    if not is_allowed:
        raise ValueError(
            f"Column {source.names[column]!r} has the type {found.simpleString()}, but must hold "
            f"{wanted}. Cast it, or check whether the arguments are swapped."
        )


@contextlib.contextmanager
def naming_columns(names: Mapping[str, str], place: str = "") -> Iterator[None]:
    """Within this, an error about an argument also names the user's column, and any place in it."""
    try:
        yield
    except ValueError as error:
        if isinstance(error, InputError) and error.argument in names:
            raise ValueError(f"In column {names[error.argument]!r}{place}: {error}") from None
        if place:
            raise ValueError(f"In the frame{place}: {error}") from None
        raise
