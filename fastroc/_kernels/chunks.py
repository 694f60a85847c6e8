"""What one thread does with a chunk of buckets. Each bucket is finished while it is in the cache.

`items`, `blocks` and `buckets` are as `pack` or `list_buckets` left them. A bucket whose keys fit
the scratch space `histogram` is counted there, and any other is sorted. So with an empty histogram
every bucket is sorted. `workspace` has the `workspace_bytes` of the longest bucket.
"""

import numpy as np

from .._constants import LAST
from .blocks import sort_bucket
from .counting import tabulate, write_thresholds
from .decorators import (
    BlocksIn,
    BucketsIn,
    BucketsOut,
    BytesIn,
    BytesOut,
    FloatsOut,
    In,
    MaybeOut,
    Out,
    UInt64In,
    UInt64Out,
    dtypes,
    kernel,
)
from .dense import OVERFLOWED, TOO_SPARSE, count_dense, rank_dense
from .keys import KEYS, SCORES, SCORES_AND_KEYS
from .machine import add_product, take_space, viewed, window
from .ranks import rank_sorted
from .sort import ITEMS, MARKS, need_after


@kernel
@dtypes("items", KEYS)
def rank_buckets(
    items: In, blocks: BlocksIn, buckets: BucketsIn, histogram: BytesOut, workspace: BytesOut
) -> tuple[int, int, int]:
    """Do as `rank_sorted` does, for all the rows of some buckets."""
    total = (0, 0)
    all_rows = 0
    all_positives = 0
    need = MARKS
    has_long_ties = False
    for number in range(len(buckets)):
        n_rows = buckets[number].n_rows
        if n_rows == 0:
            continue

        # Try a histogram of bytes. Once a long tie has overflowed that, use wider cells.
        n_positives, high, low = TOO_SPARSE, 0, 0
        if len(histogram) > 0 and not has_long_ties:
            n_positives, high, low = rank_dense(items, blocks, buckets, number, histogram)
            has_long_ties = n_positives == OVERFLOWED
        if has_long_ties:
            wide_cells = viewed(histogram, np.uint32)
            n_positives, high, low = rank_dense(items, blocks, buckets, number, wide_cells)

        if n_positives < 0:
            sorted_items, rest = take_space(workspace, n_rows, items.dtype)
            marks, rest = take_space(rest, n_rows, np.uint8)
            n_ties = sort_bucket(
                items, blocks, buckets, number, need, rest, sorted_items, None, marks
            )
            need = need_after(need, n_ties)
            n_positives, high, low = rank_sorted(marks, n_ties > 0)

        # Add the bucket's sum. Its positives also lie below all the rows of earlier buckets.
        total = add_product((total[0] + high, total[1]), low, 1)
        total = add_product(total, n_positives, 2 * all_rows)
        all_rows += n_rows
        all_positives += n_positives
    return all_positives, total[0], total[1]


@kernel
@dtypes("thresholds, items", [*SCORES_AND_KEYS, *[(None, key) for key in KEYS]])
@dtypes("tp, fp", [np.int32, np.int64])
def count_buckets(
    items: In,
    blocks: BlocksIn,
    buckets: BucketsOut,
    only_gains: bool,
    histogram: BytesOut,
    workspace: BytesOut,
    thresholds: MaybeOut,
    tp: Out,
    fp: Out,
) -> int:
    """Write the table of some buckets, counting from zero, and return its number of rows.

    Its columns have room for all the buckets' rows. Without `thresholds` the sort is quicker, and
    `only_gains` may be set, as in `tabulate`. Each bucket's `table_stop` is filled in.
    """
    n_table_rows = 0
    tp_above = 0
    fp_above = 0
    need = MARKS if thresholds is None else ITEMS
    may_be_dense = len(histogram) > 0
    for number in range(len(buckets)):
        bucket = buckets[number]
        bucket.table_stop = n_table_rows
        if bucket.starts_segment:
            tp_above = 0
            fp_above = 0
        if bucket.n_rows == 0:
            continue
        bucket_tp = window(tp, n_table_rows, bucket.n_rows)
        bucket_fp = window(fp, n_table_rows, bucket.n_rows)
        sorted_items, rest = take_space(workspace, bucket.n_rows, items.dtype)
        marks, rest = take_space(rest, bucket.n_rows, np.uint8)

        # Try a histogram, until a long tie overflows it.
        n_new_rows = TOO_SPARSE
        if may_be_dense:
            n_new_rows = count_dense(
                items,
                blocks,
                buckets,
                number,
                tp_above,
                fp_above,
                only_gains,
                histogram,
                need == ITEMS,
                sorted_items,
                bucket_tp,
                bucket_fp,
            )
            may_be_dense = n_new_rows != OVERFLOWED

        if n_new_rows > 0:
            sorted_items = window(sorted_items, 0, n_new_rows)
        else:
            n_ties = sort_bucket(
                items, blocks, buckets, number, need, rest, sorted_items, None, marks
            )
            need = need_after(need, n_ties)
            n_new_rows = tabulate(marks, tp_above, fp_above, only_gains, bucket_tp, bucket_fp)
        if thresholds is not None:
            bucket_thresholds = window(thresholds, n_table_rows, n_new_rows)
            write_thresholds(sorted_items, marks, bucket.is_negative, bucket_thresholds)

        tp_above = np.int64(bucket_tp[n_new_rows - 1])
        fp_above = np.int64(bucket_fp[n_new_rows - 1])
        n_table_rows += n_new_rows
        bucket.table_stop = n_table_rows
    return n_table_rows


@kernel
def sort_buckets(
    items: UInt64In,
    blocks: BlocksIn,
    buckets: BucketsIn,
    workspace: BytesOut,
    sorted_items: UInt64Out,
    sorted_payload: FloatsOut,
    marks: BytesOut,
) -> None:
    """Sort and mark the rows of some buckets that have a payload, and write them end to end."""
    start = 0
    for number in range(len(buckets)):
        n_rows = buckets[number].n_rows
        if n_rows > 0:
            target = window(sorted_items, start, n_rows)
            payload = window(sorted_payload, start, n_rows)
            row_marks = window(marks, start, n_rows)
            sort_bucket(
                items, blocks, buckets, number, ITEMS, workspace, target, payload, row_marks
            )
        start += n_rows


@kernel
@dtypes("thresholds", SCORES)
def find_thresholds(
    sorted_items: UInt64In, marks: BytesIn, buckets: BucketsIn, thresholds: Out
) -> None:
    """Write the score of each row that `sort_buckets` sorted, and that is marked LAST."""
    start = 0
    n_table_rows = 0
    for number in range(len(buckets)):
        bucket = buckets[number]
        bucket_marks = window(marks, start, bucket.n_rows)
        n_scores = 0
        for i in range(len(bucket_marks)):
            n_scores += bucket_marks[i] >= LAST
        bucket_items = window(sorted_items, start, bucket.n_rows)
        bucket_thresholds = window(thresholds, n_table_rows, n_scores)
        write_thresholds(bucket_items, bucket_marks, bucket.is_negative, bucket_thresholds)
        start += bucket.n_rows
        n_table_rows += n_scores
