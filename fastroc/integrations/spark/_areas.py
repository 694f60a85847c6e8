"""The jobs for an exact area: a sample that chooses score ranges, and then a single shuffle.

A range's share of the area depends on the counts above that range. Finding those in a job of its
own would read the frame twice, and its rows can change in between. So each block sends its own
counts above a range along with its piece of that range, and the range's task adds them up.
"""

from __future__ import annotations

import itertools
import math
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow
from pyspark.sql import Column, functions

from ... import _tuning
from ..._inputs.labels import as_label, positive_label
from ..._inputs.positives import check_all_labels
from ..._inputs.values import check_total
from ..._tables.table import ZERO_TOTALS, Table, Totals
from ..._types import Array, Label
from .. import _ranges
from .._ranges import AreaMetric, PartialCounts
from . import _blocks, _messages
from ._columns import Source, naming_columns
from ._messages import Message

# The key of messages that hold no counts, such as a refusal. Other keys are numbers of ranges.
_NO_RANGE = -1
# The shuffle is run at most this often, if a lost executor leaves it inconsistent.
_ATTEMPTS = 3
# With the seed of a user's own `rand(0)` or `rand(42)`, a sample would pick that column's lowest.
_SAMPLE_SEED = 7_305_811_249


class _Piece(NamedTuple):
    """One block's counts within a range, its counts above that range, and its totals.

    `origin` has the numbers of its partition and block. `checksum` is of all the block's counts.
    """

    origin: tuple[int, int]
    checksum: int
    counts: PartialCounts
    above: Totals
    totals: Totals


class _Share(NamedTuple):
    """All that the driver learns about one range. `checksum` and `totals` are of all blocks."""

    checksum: int
    share: int
    totals: Totals
    labels: frozenset[Label]


def exact_area(source: Source, metric: AreaMetric, pos_label: Label | None) -> float:
    """Run the jobs for an area, and return it."""
    pos_label = as_label(pos_label, "pos_label")
    cuts = _choose_cuts(source, pos_label)
    shares = _find_shares(source, metric, pos_label, cuts)

    _ranges.check_not_empty(bool(shares) and any(shares[0].totals))
    with naming_columns(source.names):
        check_all_labels(_ranges.join_labels(each.labels for each in shares), pos_label)
    return metric.value([each.share for each in shares], shares[0].totals)


def _choose_cuts(source: Source, pos_label: Label | None) -> Array:
    """Return descending scores that cut the rows into ranges of about equal size.

    Any cuts give the right area, so the sample need not see the rows that the shuffle will.
    """
    n_rows = source.frame.count()
    to_keep_cores_busy = min(n_rows // _tuning.SPARK_LEAST_RANGE_ROWS, _tuning.SPARK_RANGES)
    to_fit_in_memory = math.ceil(n_rows / _tuning.SPARK_MOST_RANGE_ROWS)
    n_ranges = max(to_keep_cores_busy, to_fit_in_memory)
    if n_ranges <= 1:
        return np.empty(0, np.int64)

    # The executors find the sample's quantiles, so only the cuts reach the driver.
    sample_size = _tuning.SPARK_SAMPLES * n_ranges
    sample = source.frame.sample(fraction=min(sample_size / n_rows, 1.0), seed=_SAMPLE_SEED)
    levels = (np.arange(1, n_ranges) / n_ranges).tolist()
    quantiles = functions.percentile_approx(_score_to_rank(source, pos_label), levels, sample_size)
    # Spark 3.5 fails to make up a name for this column.
    cuts = np.array(sample.agg(quantiles.alias("cuts")).first().cuts or [])

    # A long tie gives one cut many times. Scores that are not finite are refused later.
    return np.unique(cuts[np.isfinite(cuts)])[::-1]


def _score_to_rank(source: Source, pos_label: Label | None) -> Column:
    """Return the positive class's score as an expression, which never fails on a bad row."""
    score = functions.col("y_score")
    if source.holds_arrays("y_score"):
        # An array of one entry holds the score whatever the label. `get` gives null past the end.
        entries = [functions.get(score, 0)]
        label = positive_label(pos_label)
        if not isinstance(label, str) and 0 < label < 2**31:
            entries.insert(0, functions.get(score, int(label)))
        score = functions.coalesce(*entries)
    return score.cast(source.exact_score_type)


def _find_shares(
    source: Source, metric: AreaMetric, pos_label: Label | None, cuts: Array
) -> list[_Share]:
    """Shuffle the counts, and return the share of each range."""
    send_pieces = partial(_send_pieces, source.names, pos_label, cuts)
    measure_ranges = partial(_measure_ranges, source.names, metric)

    for _ in range(_ATTEMPTS):
        pieces = source.frame.mapInArrow(send_pieces, _messages.SCHEMA)
        # Sorting lets a task take one range at a time, however many its partition has.
        by_range = pieces.repartition("key").sortWithinPartitions("key")
        measured = by_range.mapInArrow(measure_ranges, _messages.SCHEMA)
        message = _messages.collect(measured)
        shares = message.value or []
        if _are_of_the_same_rows(shares, n_ranges=len(cuts) + 1):
            _messages.deliver(message, source.names)
            return shares
    raise RuntimeError(
        f"In each of {_ATTEMPTS} attempts, Spark computed part of the frame again and got other "
        "rows. Fix its rows first, with frame.checkpoint() or by writing it out."
    )


def _are_of_the_same_rows(shares: list[_Share], n_ranges: int) -> bool:
    """Return whether all ranges saw the same blocks, which may be none.

    If an executor is lost during the shuffle, Spark computes its partitions again. Those of a
    random frame can then have other rows than the ones that some ranges have already read.
    """
    if not shares:
        return True
    checksums = {each.checksum for each in shares}
    return len(shares) == n_ranges and len(checksums) == 1


def _send_pieces(
    names: dict[str, str],
    pos_label: Label | None,
    cuts: Array,
    batches: Iterable[pyarrow.RecordBatch],
) -> Iterator[pyarrow.RecordBatch]:
    """On an executor: count each block of a partition, and send each range its piece."""

    def count(block: pyarrow.Table) -> PartialCounts:
        return _ranges.count_block(pos_label, *_blocks.binary_columns(block, pos_label))

    for number, message in enumerate(_messages.read_blocks(count, names, batches)):
        messages = {_NO_RANGE: message._replace(value=None)}
        if message.error is None:
            origin = (_blocks.partition_number(), number)
            for key, piece in enumerate(_cut(message.value, cuts, origin)):
                messages[key] = Message(piece)
        yield _messages.as_batch(messages)


def _cut(counts: PartialCounts, cuts: Array, origin: tuple[int, int]) -> Iterator[_Piece]:
    """Yield a block's piece of every range. Even an empty piece tells what lies above it."""
    table = counts.table
    checksum = _checksum(table)
    for start, stop in itertools.pairwise(_ranges.range_bounds(table, cuts)):
        within = _ranges.piece_of(counts, start, stop)
        yield _Piece(origin, checksum, within, _ranges.totals_above(table, start), table.totals)


def _checksum(table: Table) -> int:
    checksum = 0
    for column in (table.thresholds, table.tp, table.fp):
        checksum = zlib.crc32(np.ascontiguousarray(column).data, checksum)
    return checksum


def _measure_ranges(
    names: dict[str, str], metric: AreaMetric, batches: Iterable[pyarrow.RecordBatch]
) -> Iterator[pyarrow.RecordBatch]:
    """On an executor: turn the sorted messages of each range into one message for the driver."""
    share_of_range = partial(_share_of_range, names, metric)
    for key, messages in _messages.grouped_by_key(batches):
        yield _messages.as_batch({key: _messages.combine(share_of_range, messages)})


def _share_of_range(names: dict[str, str], metric: AreaMetric, *pieces: _Piece) -> _Share:
    """Merge the pieces of one range, and return its share of the area."""
    # Pieces arrive in any order. Adding weights in one order gives every range the same totals.
    ordered = sorted(pieces, key=lambda piece: piece.origin)
    above = ZERO_TOTALS
    totals = ZERO_TOTALS
    for piece in ordered:
        above = above.plus(piece.above)
        totals = totals.plus(piece.totals)
    with naming_columns(names):
        check_total(totals.positives + totals.negatives)

    counts = _ranges.merge(*[piece.counts for piece in ordered])
    checksum = sum(piece.checksum for piece in pieces)
    return _Share(checksum, metric.share(counts.table, above, totals), totals, counts.labels)
