"""From a few thousand rows to a result in one call.

For so few rows, each step in Python would cost as much as the sort. These kernels take the same
steps as the radix engine. Each first returns the number of positives, or -1 as `pack` does.
`workspace` has the `few_rows_workspace_bytes` of the rows.
"""

import numpy as np

from .._constants import BLOCK, BLOCK_ROWS, BUCKET, PRECISION, ROC
from .areas import sum_area
from .chunks import count_buckets, find_thresholds, rank_buckets, sort_buckets
from .counting import tabulate_weights
from .curves import copy_thresholds, find_corners, write_rates
from .decorators import (
    BlocksOut,
    BucketsOut,
    BytesIn,
    BytesOut,
    FloatsIn,
    FloatsOut,
    In,
    IntsOut,
    MaybeIn,
    MaybeOut,
    Out,
    dtypes,
    helper,
    kernel,
)
from .keys import as_key
from .machine import stack_array, take_space, window
from .packing import pack

_FLOATS = [np.float32, np.float64]


@helper
def _pack_into(
    labels: BytesIn,
    width: int,
    one: int,
    scores: In,
    weights: MaybeIn,
    items: Out,
    workspace: BytesOut,
) -> tuple[int, BlocksOut, BucketsOut, BytesOut]:
    """Return what `pack` does, then the blocks and buckets, and the rest of the workspace."""
    n_rows = len(scores)
    blocks, workspace = take_space(workspace, n_rows // BLOCK_ROWS + 2, BLOCK)
    buckets, workspace = take_space(workspace, 2, BUCKET)
    marks = window(workspace, 0, n_rows)
    offsets = stack_array(2, np.int64)
    offsets[0] = 0
    offsets[1] = n_rows
    positives = pack(labels, width, one, scores, weights, offsets, marks, items, blocks, buckets)
    return positives, blocks, buckets, workspace


@helper
def _pack(
    labels: BytesIn, width: int, one: int, scores: In, workspace: BytesOut
) -> tuple[int, Out, BlocksOut, BucketsOut, BytesOut]:
    """Do as `_pack_into` does for unweighted rows, and return their items too."""
    items, workspace = take_space(workspace, len(scores), type(as_key(0, scores)))
    positives, blocks, buckets, workspace = _pack_into(
        labels, width, one, scores, None, items, workspace
    )
    return positives, items, blocks, buckets, workspace


@kernel
@dtypes("scores", _FLOATS)
def rank_rows(
    labels: BytesIn, width: int, one: int, scores: In, workspace: BytesOut
) -> tuple[int, int]:
    """Return the positives, and twice the sum of their positions."""
    positives, items, blocks, buckets, workspace = _pack(labels, width, one, scores, workspace)
    if positives < 0:
        return -1, 0
    no_histogram = window(workspace, 0, 0)
    _, _, twice_positions = rank_buckets(items, blocks, buckets, no_histogram, workspace)
    return positives, twice_positions


@kernel
@dtypes("scores", _FLOATS)
def sum_precisions(
    labels: BytesIn, width: int, one: int, scores: In, workspace: BytesOut
) -> tuple[int, int, int]:
    """Return the positives, and the two parts of the sum of their precisions."""
    positives, items, blocks, buckets, workspace = _pack(labels, width, one, scores, workspace)
    if positives <= 0:
        return positives, 0, 0
    tp, workspace = take_space(workspace, len(scores), np.int32)
    fp, workspace = take_space(workspace, len(scores), np.int32)
    no_histogram = window(workspace, 0, 0)
    size = count_buckets(items, blocks, buckets, True, no_histogram, workspace, None, tp, fp)
    tp = window(tp, 0, size)
    fp = window(fp, 0, size)
    coarse, fine = sum_area(PRECISION, tp, fp, 0.0, 0.0, np.float64(positives), 0.0)
    return positives, coarse, fine


@kernel
@dtypes("scores, thresholds", _FLOATS)
def count_rows(
    labels: BytesIn,
    width: int,
    one: int,
    scores: In,
    workspace: BytesOut,
    thresholds: Out,
    tp: IntsOut,
    fp: IntsOut,
) -> tuple[int, int]:
    """Write the table, to columns as long as the scores. Returns the positives, and its length."""
    positives, items, blocks, buckets, workspace = _pack(labels, width, one, scores, workspace)
    if positives < 0:
        return -1, 0
    no_histogram = window(workspace, 0, 0)
    size = count_buckets(items, blocks, buckets, False, no_histogram, workspace, thresholds, tp, fp)
    return positives, size


@kernel
@dtypes("scores, thresholds", [*_FLOATS, *[(dtype, None) for dtype in _FLOATS]])
def weigh_rows(
    labels: BytesIn,
    width: int,
    one: int,
    scores: In,
    workspace: BytesOut,
    weights: FloatsIn,
    run: int,
    thresholds: MaybeOut,
    tp: FloatsOut,
    fp: FloatsOut,
) -> tuple[int, int]:
    """Do as `count_rows` does, with weights that are summed `run` at a time."""
    n_rows = len(scores)
    items, workspace = take_space(workspace, 2 * n_rows, np.uint64)
    positives, blocks, buckets, workspace = _pack_into(
        labels, width, one, scores, weights, items, workspace
    )
    if positives < 0:
        return -1, 0
    sorted_items, workspace = take_space(workspace, n_rows, np.uint64)
    sorted_weights, workspace = take_space(workspace, n_rows, np.float64)
    marks, workspace = take_space(workspace, n_rows, np.uint8)
    sort_buckets(items, blocks, buckets, workspace, sorted_items, sorted_weights, marks)
    size = tabulate_weights(marks, sorted_weights, run, 0.0, 0.0, tp, fp)
    if thresholds is not None:
        find_thresholds(sorted_items, marks, buckets, thresholds)
    return positives, size


@kernel
@dtypes("scores, curve_thresholds", [*_FLOATS, (np.float32, np.float64)])
def draw_curve(
    labels: BytesIn,
    width: int,
    one: int,
    scores: In,
    workspace: BytesOut,
    curve: int,
    only_corners: bool,
    x: FloatsOut,
    y: FloatsOut,
    curve_thresholds: Out,
) -> tuple[int, int]:
    """Write the points of a curve. Returns the positives, and the number of points.

    The three columns are one longer than the scores, and the ROC curve leaves their first row free.
    """
    positives, items, blocks, buckets, workspace = _pack(labels, width, one, scores, workspace)
    if positives < 0:
        return -1, 0
    n_rows = len(scores)
    thresholds, workspace = take_space(workspace, n_rows, scores.dtype)
    tp, workspace = take_space(workspace, n_rows, np.int32)
    fp, workspace = take_space(workspace, n_rows, np.int32)
    no_histogram = window(workspace, 0, 0)
    size = count_buckets(items, blocks, buckets, False, no_histogram, workspace, thresholds, tp, fp)
    tp = window(tp, 0, size)
    fp = window(fp, 0, size)

    corners, _ = take_space(workspace, size, np.int64)
    n_points = size
    if only_corners:
        n_points = find_corners(tp, fp, True, corners)

    start = 1 if curve == ROC else 0
    x = window(x, start, n_points)
    y = window(y, start, n_points)
    curve_thresholds = window(curve_thresholds, start, n_points)
    negatives = n_rows - positives
    if only_corners:
        write_rates(curve, tp, fp, corners, 0.0, 0.0, positives, negatives, x, y)
        copy_thresholds(curve, thresholds, corners, curve_thresholds)
    else:
        write_rates(curve, tp, fp, None, 0.0, 0.0, positives, negatives, x, y)
        copy_thresholds(curve, thresholds, None, curve_thresholds)
    return positives, n_points
