"""The engine for scores of 16 bits or fewer: a count for each possible score, and no sort.

bfloat16 and float8 arrive widened to float32, where the last 16 bits of every score are zero.
"""

import math

import numpy as np

from .. import _kernels, _tuning
from .._kernels.dtypes import readable
from .._tables.areas import Area
from .._tables.table import Stretches, Table
from .._threads import blocks, even_slices, run_tasks, threads_for
from .._types import Array
from . import radix
from .rows import Rows, Unclean

_SAMPLE = 16


def suits(rows: Rows) -> bool:
    """Weighted rows do not: their weights must add up in the order of a sort."""
    scores = rows.scores
    if len(scores) < _tuning.HISTOGRAM_ROWS or rows.weights is not None or not scores.dtype.isnative:
        return False
    if scores.dtype != np.float32:
        return scores.itemsize <= 2 and scores.dtype != bool  # Any byte but 0 is true.
    return not any(word & 0xFFFF for word in scores[:: len(scores) // _SAMPLE + 1].view(np.uint32).tolist())


def _count(rows: Rows) -> Table | None:
    """The table, or None if a row is unclean or a score has more bits than the sample showed."""
    labels, scores, _ = rows
    words, threads = scores.view(f"u{scores.itemsize}"), threads_for(len(scores))
    parts = even_slices(len(words), max(threads, -(-len(words) // _tuning.HISTOGRAM_PART_ROWS)))
    histograms = np.empty((len(parts), 2 << min(8 * scores.itemsize, 16)), np.uint32)
    block = len(words) if labels.flags.c_contiguous and words.flags.c_contiguous else _tuning.CALL_ROWS

    def count(number: int) -> bool:
        cells = histograms[number]
        cells.fill(0)
        return all(
            _kernels.histogram.count_words(readable(labels[some]), readable(words[some]), cells)
            for some in blocks(parts[number].start, parts[number].stop, block)
        )

    return tabulate(histograms, scores.dtype) if all(run_tasks(count, range(len(parts)), threads)) else None


def tabulate(histograms: Array, dtype: np.dtype[np.generic]) -> Table:
    """The table of one or more histograms that `count_words` filled."""
    cells, sign = histograms.reshape(len(histograms), -1, 2), histograms.shape[1] // 4
    if dtype.kind == "f":  # -0.0 is 0.0.
        cells[:, 0], cells[:, sign] = cells[:, 0] + cells[:, sign], 0
    bits = np.flatnonzero(histograms.any(axis=0).view(np.uint16) != 0)[::-1]
    if dtype.kind != "u":  # Negative scores have the greatest bits, and negative floats fall as their bits rise.
        negative = np.count_nonzero(bits >= sign)
        bits = np.concatenate([bits[negative:], bits[:negative][:: -1 if dtype.kind == "f" else 1]])
    thresholds = (bits << max(8 * dtype.itemsize - 16, 0)).astype(f"u{dtype.itemsize}").view(dtype)
    if len(bits) and not (math.isfinite(thresholds[0]) and math.isfinite(thresholds[-1])):
        raise Unclean
    fp, tp = cells.take(bits, axis=1).sum(axis=0, dtype=np.int64).T
    return Table(thresholds, tp.cumsum(), fp.cumsum())


def table(rows: Rows) -> Table:
    return _count(rows) or radix.table(rows)


def stretches(rows: Rows) -> Stretches:
    return counted.stretches() if (counted := _count(rows)) else radix.stretches(rows)


def area(rows: Rows, area: Area) -> float:
    return area.of_table(counted) if (counted := _count(rows)) else radix.area(rows, area)
