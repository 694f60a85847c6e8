"""Python objects that travel from task to task, and to the driver, as rows of a frame.

A refusal of the user's rows travels in the same way. If a task raised it, Spark would try that
task again, and then report a Java stack trace.
"""

from __future__ import annotations

import itertools
import pickle
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import pyarrow
from pyspark.sql import DataFrame

from ... import _tuning
from . import _blocks
from ._columns import Source, naming_columns

# Spark brings rows with one key to one task. The content is a pickled `Message`.
SCHEMA = "key long, content binary"
_ARROW_SCHEMA = pyarrow.schema({"key": pyarrow.int64(), "content": pyarrow.binary()})
# Arrow and Java both count a value's bytes in 31 bits.
_MOST_BYTES = 2_000_000_000


class Message(NamedTuple):
    """What a task found: any value, and any refusal.

    If the scores are arrays, `lengths` has their length in each block that was read.
    """

    value: Any = None
    error: str | None = None
    lengths: frozenset[int] = frozenset()


def attempt(function: Callable[[], Any]) -> Message:
    """Call a function, and return its value or its ValueError."""
    try:
        return Message(function())
    except ValueError as error:
        return Message(error=str(error))


def read_blocks(
    function: Callable[[pyarrow.Table], Any],
    names: dict[str, str],
    batches: Iterable[pyarrow.RecordBatch],
) -> Iterator[Message]:
    """Call a function on each block of the user's rows, until it refuses one.

    Yields a message for each block. A refusal names the column and the block's place.
    """

    def read(block: pyarrow.Table, place: str) -> Any:
        with naming_columns(names, place):
            return function(block)

    for block, place in _blocks.blocks_with_places(batches):
        message = attempt(partial(read, block, place))
        if message.error is not None:
            yield message
            return
        yield message._replace(lengths=_blocks.score_lengths(block))


def combine(function: Callable[..., Any], messages: list[Message]) -> Message:
    """Call a function on the messages' values, and keep all else that they say. A refusal wins."""
    errors = [message.error for message in messages if message.error is not None]
    if errors:
        return Message(error=min(errors))
    values = [message.value for message in messages if message.value is not None]
    result = Message()
    if values:
        result = attempt(partial(function, *values))
    return result._replace(lengths=result.lengths.union(*(message.lengths for message in messages)))


def as_batch(messages: dict[int, Message]) -> pyarrow.RecordBatch:
    """Return a row for each of these keys and its message."""
    contents = []
    for message in messages.values():
        content = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        if len(content) > _MOST_BYTES:
            error = "The counts take more than the 2 GB that Spark can move. Pass max_bytes."
            content = pickle.dumps(Message(error=error))
        contents.append(content)
    return pyarrow.record_batch([list(messages), contents], schema=_ARROW_SCHEMA)


def messages_in(rows: pyarrow.RecordBatch) -> list[Message]:
    """Return the messages that `as_batch` put in these rows."""
    return [pickle.loads(content.as_buffer()) for content in rows["content"]]


def grouped_by_key(batches: Iterable[pyarrow.RecordBatch]) -> Iterator[tuple[int, list[Message]]]:
    """Yield each key with all its messages, from batches that are sorted by key."""

    def keyed_messages() -> Iterator[tuple[int, Message]]:
        for batch in batches:
            yield from zip(batch["key"].to_pylist(), messages_in(batch), strict=True)

    for key, pairs in itertools.groupby(keyed_messages(), key=lambda pair: pair[0]):
        yield key, [message for _, message in pairs]


def collect(frame: DataFrame) -> Message:
    """Run the job, and return one message whose value is the list of the last tasks' values."""
    messages = [pickle.loads(row.content) for row in frame.collect()]
    return combine(lambda *values: list(values), messages)


def deliver(message: Message, names: dict[str, str]) -> Any:
    """On the driver: raise a message's refusal, or return its value."""
    if message.error is not None:
        raise ValueError(message.error)
    if len(message.lengths) > 1:
        raise ValueError(
            f"Column {names['y_score']!r} has rows of the lengths {sorted(message.lengths)}. Each "
            "row needs a value for each class."
        )
    return message.value


def add_up(
    source: Source, summarise: Callable[[pyarrow.Table], Any], add: Callable[..., Any]
) -> Any:
    """Summarise each block of rows, add the summaries up on the executors, and return the sum.

    `add` takes any number of summaries. The result is None if the frame has no rows. Each
    partition is read once, so the sum holds one version of it even if its rows can change.
    """
    add_partition = partial(_add_partition, summarise, add, source.names)
    add_messages = partial(_add_messages, add, source.names)
    frame = source.frame.mapInArrow(add_partition, SCHEMA)
    frame = frame.repartition("key").mapInArrow(add_messages, SCHEMA)
    frame = frame.repartition(1).mapInArrow(add_messages, SCHEMA)
    sums = deliver(collect(frame), source.names)
    if not sums:
        return None
    return sums[0]


def _add_partition(
    summarise: Callable[[pyarrow.Table], Any],
    add: Callable[..., Any],
    names: dict[str, str],
    batches: Iterable[pyarrow.RecordBatch],
) -> Iterator[pyarrow.RecordBatch]:
    """Send the sum of a partition's summaries to one of the tasks that add those up."""
    total = Message()
    for message in read_blocks(summarise, names, batches):
        total = combine(partial(_add_named, add, names), [total, message])
    key = _blocks.partition_number() % _tuning.SPARK_PARTIAL_SUMS
    yield as_batch({key: total})


def _add_messages(
    add: Callable[..., Any], names: dict[str, str], batches: Iterable[pyarrow.RecordBatch]
) -> Iterator[pyarrow.RecordBatch]:
    """Add up whatever messages Spark has put in this partition, one batch at a time."""
    total = Message()
    for batch in batches:
        total = combine(partial(_add_named, add, names), [total, *messages_in(batch)])
    yield as_batch({0: total})


def _add_named(add: Callable[..., Any], names: dict[str, str], *summaries: Any) -> Any:
    """Add up one summary or more. If they do not go together, the error names the column."""
    if len(summaries) == 1:
        return summaries[0]
    with naming_columns(names):
        return add(*summaries)
