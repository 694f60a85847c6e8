"""The figures that read the scores of a table as probabilities."""

import numpy as np

from .decorators import FloatsIn, FloatsOut, In, IntsIn, MatrixIn, dtypes, helper, kernel
from .floats import N_PARTS, add_up_parts, clear_parts, count_as_float, exp
from .machine import stack_array, window

_N_DERIVATIVE_PARTS = 5 * N_PARTS
# The exponential of a log-odds within this range is a finite float.
_MAX_LOG_ODDS = 700.0


@kernel
@dtypes("tp, fp, depths", [np.int64, np.float64])
def sum_bin_errors(
    scores: FloatsIn, tp: In, fp: In, offsets: IntsIn, depths: MatrixIn, errors: FloatsOut
) -> None:
    """For each table, add up how far each bin's expected positives are from those that it has.

    `depths[table]` ascends, and has the weight of the rows above each edge between two bins. A row
    that leaves a bin empty takes that bin for itself.
    """
    n_edges = depths.shape[1]
    zero = tp.dtype.type(0)
    for table in range(len(errors)):
        error = 0.0
        bin_excess = 0.0
        edge = 0
        tp_above = zero
        flagged_above = zero
        for row in range(offsets[table], offsets[table + 1]):
            flagged = tp[row] + fp[row]
            row_excess = scores[row] * (flagged - flagged_above) - (tp[row] - tp_above)

            # Close each bin that this row does not fit in. All but the first are empty, and so is
            # the first if no row came before.
            n_empty = 0 if row == offsets[table] else -1
            while edge < n_edges and flagged > depths[table, edge]:
                error += abs(bin_excess)
                bin_excess = 0.0
                edge += 1
                n_empty += 1

            if n_empty > 0:
                error += abs(row_excess)
            else:
                bin_excess += row_excess
            tp_above = tp[row]
            flagged_above = flagged
        errors[table] = error + abs(bin_excess)


@helper
def _write_gains(running: In, start: int, offsets: IntsIn, gains: FloatsOut) -> None:
    """Write what each row from `start` on adds to one column of running counts."""
    # Row 0 has no row above it.
    n_skipped = 1 if start == 0 else 0
    size = max(len(gains) - n_skipped, 0)
    above = window(running, start + n_skipped - 1, size)
    here = window(running, start + n_skipped, size)
    target = window(gains, n_skipped, size)
    for i in range(size):
        target[i] = count_as_float(here[i] - above[i])

    # Each table counts from zero, so its first row adds all that it holds. Find the first table
    # that starts among these rows by bisection.
    table = 0
    beyond = len(offsets) - 1
    while table < beyond:
        middle = (table + beyond) >> 1
        if offsets[middle] < start:
            table = middle + 1
        else:
            beyond = middle
    while offsets[table] < start + len(gains):
        gains[offsets[table] - start] = running[offsets[table]]
        table += 1


@kernel
@dtypes("tp, fp", [np.int64, np.float64])
def write_own_counts(
    tp: In, fp: In, offsets: IntsIn, start: int, positives: FloatsOut, negatives: FloatsOut
) -> None:
    """Write the positives and the negatives that have exactly each score, from row `start` on."""
    _write_gains(tp, start, offsets, positives)
    _write_gains(fp, start, offsets, negatives)


@kernel
def write_squared_misses(
    scores: FloatsIn, positives: FloatsIn, negatives: FloatsIn, losses: FloatsOut
) -> None:
    """Write each row's part of the Brier score."""
    for i in range(len(losses)):
        chance_negative = 1 - scores[i]
        positive_loss = positives[i] * (1 - scores[i]) ** 2
        losses[i] = positive_loss + negatives[i] * (1 - chance_negative) ** 2


@kernel
def list_chances(
    scores: FloatsIn, positives: FloatsIn, negatives: FloatsIn, eps: float, chances: FloatsOut
) -> int:
    """List the chances that the scores give to the classes that have them, and return how many.

    First comes one for each row: that of its positives, or of its negatives if it has no others.
    Then come those of the negatives in the rows that hold both. All are clipped by `eps`.
    """
    n_mixed = 0
    for i in range(len(scores)):
        chance = scores[i] if positives[i] > 0 else 1 - scores[i]
        chances[i] = min(max(chance, eps), 1 - eps)
        n_mixed += (positives[i] > 0) & (negatives[i] > 0)

    position = len(scores)
    for i in range(len(scores) if n_mixed else 0):
        if (positives[i] > 0) & (negatives[i] > 0):
            chances[position] = min(max(1 - scores[i], eps), 1 - eps)
            position += 1
    return position


@kernel
def write_log_losses(
    logarithms: FloatsIn, positives: FloatsIn, negatives: FloatsIn, losses: FloatsOut
) -> None:
    """Write each row's log loss, given the logarithms of what `list_chances` listed."""
    for i in range(len(losses)):
        negative_weight = negatives[i]
        weight = positives[i] if positives[i] > 0 else negative_weight
        losses[i] = weight * -logarithms[i]

    position = len(losses)
    for i in range(len(losses) if len(logarithms) > len(losses) else 0):
        if (positives[i] > 0) & (negatives[i] > 0):
            losses[i] += negatives[i] * -logarithms[position]
            position += 1


@kernel
def sum_derivatives(
    logits: FloatsIn,
    positives: FloatsIn,
    negatives: FloatsIn,
    scale: float,
    centre: float,
    height: float,
    slope: float,
    sums: FloatsOut,
) -> None:
    """Write the sums of `calibration_line._Derivatives`, in the order of its fields.

    The weights are multiplied by `scale`. The line is `height + slope * (logit - centre)`.
    """
    parts = stack_array(_N_DERIVATIVE_PARTS, np.float64)
    clear_parts(parts)

    for start in range(0, len(logits), N_PARTS):
        for part in range(min(N_PARTS, len(logits) - start)):
            row = np.uint64(start + part)
            distance = logits[row] - centre
            odds = exp(min(max(height + slope * distance, -_MAX_LOG_ODDS), _MAX_LOG_ODDS))
            chance_negative = 1 / (1 + odds)
            chance_positive = odds * chance_negative

            positive_weight = positives[row] * scale
            negative_weight = negatives[row] * scale
            residual = positive_weight * chance_negative - negative_weight * chance_positive
            variance = (positive_weight + negative_weight) * chance_positive * chance_negative
            parts[part] += residual
            parts[N_PARTS + part] += residual * distance
            parts[2 * N_PARTS + part] += variance
            parts[3 * N_PARTS + part] += variance * distance
            parts[4 * N_PARTS + part] += variance * distance * distance

    add_up_parts(parts, sums)
