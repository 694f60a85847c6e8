"""A partition's Arrow batches, as blocks of rows that fastroc can read on an executor."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow
from pyspark import TaskContext

from ... import _tuning
from ..._errors import InputError
from ..._inputs.arrays import as_array
from ..._inputs.labels import as_labels, describe, find_classes, positive_label
from ..._inputs.probabilities import ROUNDED_SUM_TOLERANCE
from ..._inputs.values import check_finite
from ..._types import Array, Label

_PICK_AN_ENTRY = (
    "Add the positive class's entry to the frame as a column of its own, as "
    "pyspark.ml.functions.vector_to_array(vector)[1] or array[1] gives it."
)


def partition_number() -> int:
    """Return the number of the partition that the running task works on."""
    return int(TaskContext.get().partitionId())


def blocks_of(batches: Iterable[pyarrow.RecordBatch]) -> Iterator[pyarrow.Table]:
    """Join Spark's small batches into blocks of bounded size. No block is empty."""
    waiting = []
    waiting_bytes = 0
    for batch in batches:
        if batch.num_rows > 0:
            waiting.append(batch)
            waiting_bytes += batch.nbytes
        if waiting_bytes >= _tuning.SPARK_BLOCK_BYTES:
            yield pyarrow.Table.from_batches(waiting)
            waiting = []
            waiting_bytes = 0
    if waiting:
        yield pyarrow.Table.from_batches(waiting)


def blocks_with_places(
    batches: Iterable[pyarrow.RecordBatch],
) -> Iterator[tuple[pyarrow.Table, str]]:
    """Yield each block of the user's rows, and the words that place it in an error."""
    rows_before = 0
    for block in blocks_of(batches):
        place = f", partition {partition_number()}"
        if rows_before > 0:
            place += f", after its first {rows_before:,} rows"
        yield block, place
        rows_before += block.num_rows


def score_lengths(block: pyarrow.Table) -> frozenset[int]:
    """Return the one length of a validated block's arrays of scores, or none for plain numbers."""
    if "y_score" in block.column_names and pyarrow.types.is_nested(block["y_score"].type):
        return frozenset([len(block["y_score"][0])])
    return frozenset()


def columns_of(block: pyarrow.Table) -> tuple[Any, Any, Any]:
    """Return a block's labels, its scores, and its weights or None."""
    sample_weight = None
    if "sample_weight" in block.column_names:
        sample_weight = block["sample_weight"]
    return block["y_true"], block["y_score"], sample_weight


def binary_columns(block: pyarrow.Table, pos_label: Label | None) -> tuple[Any, Any, Any]:
    """Return a block's labels, the scores of its positive class, and its weights or None."""
    y_true, y_score, sample_weight = columns_of(block)
    if pyarrow.types.is_nested(y_score.type):
        y_score = _positive_scores(y_true, as_array(y_score, "y_score"), pos_label)
    return y_true, y_score, sample_weight


def _positive_scores(y_true: object, scores: Array, pos_label: Label | None) -> Array:
    """Pick the positive class's column from a matrix with a score for each class.

    As in Spark ML, a label is the position of its class's score.
    """
    n_classes = scores.shape[1]
    if n_classes == 1:
        return scores[:, 0]

    if pos_label is None and n_classes != 2:
        raise InputError(
            f"y_score has {n_classes} entries in each row, but a binary problem has 2. Name the "
            "positive class with pos_label, or use class_counts.",
            "y_score",
        )
    if pos_label is not None:
        labels = {pos_label, *find_classes(as_labels(y_true, "y_true")).tolist()}
        if not labels <= set(range(n_classes)):
            raise InputError(
                f"y_score has {n_classes} entries in each row, but the labels and pos_label are "
                f"{describe(sorted(labels, key=str))}, so they cannot be positions among those "
                f"entries. {_PICK_AN_ENTRY}",
                "y_score",
            )

    _check_entries_rank_alone(scores)
    return scores[:, int(positive_label(pos_label))]


def _check_entries_rank_alone(scores: Array) -> None:
    """Check that one entry of each row is enough to rank the rows.

    It is if the entries share out a whole number: 1 for probabilities, or a forest's votes. Two
    opposite margins, which share out 0, also do. Centred logits of more classes do not.
    """
    check_finite(scores, "y_score")
    with np.errstate(all="ignore"):
        sums = scores.sum(axis=1, dtype=np.float64)
        have_one_sum = (np.abs(sums - sums[0].round()) <= ROUNDED_SUM_TOLERANCE).all()
    may_be_logits = scores.shape[1] > 2 and scores.min() < 0
    if may_be_logits or not have_one_sum:
        raise InputError(
            "The scores of a row do not add up to 1. If they are logits, they compare only within "
            "a row: pass the model's probabilities, or the difference of two logits. If each entry "
            f"is a score in its own right, pick one. {_PICK_AN_ENTRY}",
            "y_score",
        )
