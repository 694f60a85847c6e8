"""From a stretch of a table to the points of a curve.

The ROC curve goes by descending threshold, as a table does. The other two go the opposite way.
Only the ROC curve can be given `rows`, which picks the rows of the stretch that become points.
"""

import numpy as np

from .._constants import PRECISION_RECALL, ROC
from .decorators import FloatsOut, In, IntsOut, MaybeIn, Out, dtypes, helper, kernel
from .flags import BATCH, list_set_flags
from .machine import stack_array, viewed, window


@kernel
@dtypes("tp, fp", [np.int32, np.int64, np.float64])
def find_corners(tp: In, fp: In, keep_first: bool, rows: IntsOut) -> int:
    """List the rows at which the step before differs from the step after, and then the last row.

    Returns their number.
    """
    count = tp.dtype.type
    n_corners = 0
    if len(tp) > 1 and (keep_first or tp[0] != tp[1] - tp[0] or fp[0] != fp[1] - fp[0]):
        rows[0] = 0
        n_corners = 1

    is_corner = stack_array(BATCH, np.uint8)
    positions = stack_array(BATCH, np.uint8)
    for start in range(0, len(tp) - 2, BATCH):
        # Flag the corners among the rows from `start + 1` on.
        size = min(BATCH, len(tp) - 2 - start)
        near_tp = window(tp, start, size + 2)
        near_fp = window(fp, start, size + 2)
        for i in range(BATCH):
            is_corner[i] = 0
        for i in range(size):
            tp_bends = count(near_tp[i + 1] - near_tp[i]) != count(near_tp[i + 2] - near_tp[i + 1])
            fp_bends = count(near_fp[i + 1] - near_fp[i]) != count(near_fp[i + 2] - near_fp[i + 1])
            is_corner[i] = tp_bends | fp_bends

        n_found = list_set_flags(viewed(is_corner, np.uint64), 0, positions)
        found = window(rows, n_corners, n_found)
        for i in range(n_found):
            found[i] = start + 1 + positions[i]
        n_corners += n_found

    rows[n_corners] = len(tp) - 1
    return n_corners + 1


@helper
def _row_of_point(point: int, rows: MaybeIn) -> int:
    if rows is None:
        return np.uint64(point)
    return np.uint64(rows[point])


@kernel
@dtypes("tp, fp", [np.int32, np.int64, np.float64])
@dtypes("rows", [None, np.int64])
def write_rates(
    curve: int,
    tp: In,
    fp: In,
    rows: MaybeIn,
    tp_above: float,
    fp_above: float,
    positives: float,
    negatives: float,
    x: FloatsOut,
    y: FloatsOut,
) -> None:
    """Fill `x` and `y` with the two rates of each point, in the curve's own order."""
    if curve == ROC or rows is not None:
        for point in range(len(x)):
            row = _row_of_point(point, rows)
            x[point] = (fp_above + fp[row]) / negatives
            y[point] = (tp_above + tp[row]) / positives
    elif curve == PRECISION_RECALL:
        for point in range(len(x)):
            row = np.uint64(len(x) - 1 - point)
            true_positives = tp_above + tp[row]
            x[point] = true_positives / (true_positives + (fp_above + fp[row]))
            y[point] = true_positives / positives
    else:
        for point in range(len(x)):
            row = np.uint64(len(x) - 1 - point)
            x[point] = (fp_above + fp[row]) / negatives
            y[point] = (positives - (tp_above + tp[row])) / positives


@kernel
@dtypes("thresholds, target", [np.float32, np.float64, (np.float32, np.float64)])
@dtypes("rows", [None, np.int64])
def copy_thresholds(curve: int, thresholds: In, rows: MaybeIn, target: Out) -> None:
    """Fill `target` with the threshold of each point."""
    if curve == ROC or rows is not None:
        for point in range(len(target)):
            target[point] = thresholds[_row_of_point(point, rows)]
    else:
        for point in range(len(target)):
            target[point] = thresholds[np.uint64(len(target) - 1 - point)]
