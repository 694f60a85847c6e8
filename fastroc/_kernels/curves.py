"""From a stretch of running counts to the points of a curve."""

import numpy as np

from . import formulas
from .compiling import FloatsOut, In, IntsOut, Out, helper, kernel
from .formulas import ROC
from .machine import stack_array, window

_BATCH = 256
_curve_point = helper(formulas.curve_point)


@kernel
def find_corners(tp: In, fp: In, keep_first: bool, rows: IntsOut, kept_tp: Out, kept_fp: Out) -> int:
    """Write the rows where the step to them differs from the step after them, and the last. Returns their number."""
    count, size, bends = tp.dtype.type, np.uint64(0), stack_array(_BATCH, tp.dtype)
    if len(tp) > 1:
        rows[0], kept_tp[0], kept_fp[0] = 0, tp[0], fp[0]
        size += np.uint64(keep_first or tp[0] != tp[1] - tp[0] or fp[0] != fp[1] - fp[0])
    for start in range(0, len(tp) - 2, _BATCH):
        length = min(_BATCH, len(tp) - 2 - start)
        a, b = window(tp, start, length + 2), window(fp, start, length + 2)
        for i in range(length):
            tp_bends = count(a[i + 1] - a[i]) != count(a[i + 2] - a[i + 1])
            bends[i] = tp_bends | (count(b[i + 1] - b[i]) != count(b[i + 2] - b[i + 1]))
        first = size
        for i in range(length):
            rows[size] = start + 1 + i
            size += np.uint64(np.int64(bends[i]))
        for i in range(first, size):
            kept_tp[i], kept_fp[i] = tp[np.uint64(rows[i])], fp[np.uint64(rows[i])]
    rows[size], kept_tp[size], kept_fp[size] = len(tp) - 1, tp[-1], fp[-1]
    return np.int64(size) + 1


@kernel
def write_points(
    curve: int,
    tp: In,
    fp: In,
    tp_above: float,
    fp_above: float,
    positives: float,
    negatives: float,
    x: FloatsOut,
    y: FloatsOut,
) -> None:
    """Write each row's point. Only the ROC curve goes by descending threshold."""
    for i in range(len(tp) if curve == ROC else 0):
        x[i], y[i] = _curve_point(ROC, tp_above + tp[i], fp_above + fp[i], positives, negatives)
    for i in range(0 if curve == ROC else len(tp)):
        row = np.uint64(len(tp) - 1 - i)
        x[i], y[i] = _curve_point(curve, tp_above + tp[row], fp_above + fp[row], positives, negatives)
