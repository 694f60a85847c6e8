"""Count large tensors where they are, with torch's own operations, so that only the result crosses to the host.

Only plain, clean input is taken. Anything else goes to the host, where the one gate accepts or explains it.
"""

import math
import sys
from typing import Any, NamedTuple

import numpy as np

from ._areas import Part, PrecisionArea, RocArea, auc_of_wins
from ._inputs.arrays import as_array, is_tensor
from ._kernels.areas import COARSE, FINE, unit_of
from ._kernels.compiling import Array
from ._tallies import Table

DEVICES = {"cuda"}
LARGE = 100_000  # Below this the host takes under a millisecond, about what launching the device's kernels should.
_MOST_ROWS = 2**31  # Up to here pair counts, and the sums of weights below, fit int64.
_DTYPES = "bool", "uint8", "int8", "int16", "int32", "int64", "float16", "bfloat16", "float32", "float64"


def suits(scores: Any) -> bool:
    return is_tensor(scores) and LARGE <= scores.numel() < _MOST_ROWS and scores.device.type in DEVICES


class DeviceRows(NamedTuple):
    """A table of counts on a device. `tp` and `fp` start with an extra row of zeros. An undefined area is nan."""

    thresholds: Any
    tp: Any
    fp: Any
    total: Array

    def table(self) -> Table:
        thresholds, tp, fp = (as_array(column, "y_score") for column in (self.thresholds, self.tp[1:], self.fp[1:]))
        return Table(thresholds + thresholds.dtype.type(0), tp, fp)  # Adding zero makes -0.0 into 0.0.

    def roc_auc(self, max_fpr: float) -> float:
        if not self.total.all():
            return math.nan
        area = RocArea(self.total, max_fpr)
        if area.in_pairs:
            return auc_of_wins((self.fp.diff() * (self.tp[1:] + self.tp[:-1])).sum().item(), *self.total.tolist())
        tp, fp = self.tp.double(), self.fp.double()
        width = fp.clamp(max=area.limit).diff()
        rise = tp.diff() * (width / fp.diff()).nan_to_num()
        return area.finish([_fixed_sum(width * unit_of(area.limit) * ((tp[:-1] + 0.5 * rise) / tp[-1]))])

    def average_precision(self) -> float:
        if not self.total[0]:
            return math.nan
        tp, fp = self.tp.double(), self.fp.double()
        terms = tp.diff() * unit_of(self.total[0]) * (tp[1:] / (tp[1:] + fp[1:]))
        return PrecisionArea(self.total).finish([_fixed_sum(terms)])


def _fixed_sum(terms: Any) -> Part:
    """The kernels' fixed-point sum, so that the device and the host agree to the last bit."""
    coarse = (terms + COARSE) - COARSE
    fine = ((terms - coarse) + FINE) - FINE
    return (coarse / math.ulp(COARSE)).long().sum().item(), (fine / math.ulp(FINE)).long().sum().item()


def _running_weight(weights: Any, ends: Any) -> Any:
    """A cumulative sum in 92-bit fixed point: one in floats does not repeat from run to run on CUDA."""
    unit = unit_of(weights.sum().item()) * 2.0**61
    whole = (weights * unit).floor()
    fraction = ((weights * unit - whole) * 2.0**31).round()
    return (whole.long().cumsum(0)[ends].double() + fraction.long().cumsum(0)[ends].double() * 2.0**-31) / unit


def order(labels: Any, scores: Any, weights: Any) -> DeviceRows | None:
    """Count tensors of 0/1 labels and finite scores, or return None to leave them to the host."""
    torch = sys.modules["torch"]
    given = [labels, scores] + ([] if weights is None else [weights])
    shapes = (scores.numel(),), (scores.numel(), 1)
    dtypes = [getattr(torch, name) for name in _DTYPES]
    if not all(is_tensor(each) and each.shape in shapes and each.dtype in dtypes for each in given):
        return None
    labels, scores, *rest = (each.detach().to(scores.device).reshape(-1) for each in given)
    positive = labels == 1
    if scores.dtype == torch.bool or not ((positive | (labels == 0)) & scores.isfinite()).all():
        return None
    if rest:
        weights = rest[0].double()
        counted = weights != 0
        positive, scores, weights = positive[counted], scores[counted], weights[counted]
        total = weights.sum().item()
        if not (1e-200 < total < 1e200 and weights.min().item() > total * 2.0**-60):
            return None  # Invalid, or too unequal for the fixed-point sum.

    scores, rows = scores.sort(descending=True)
    positive = positive[rows]
    ends = torch.cat([scores[1:] != scores[:-1], positive.new_ones(1)]).nonzero()[:, 0]
    if weights is None:
        tp = positive.cumsum(0)[ends]
        fp = ends + 1 - tp
    else:
        weights = weights[rows]
        tp, fp = (_running_weight(weights * side, ends) for side in (positive, ~positive))
    tp, fp = (torch.cat([column.new_zeros(1), column]) for column in (tp, fp))
    return DeviceRows(scores[ends], tp, fp, np.array(torch.stack([tp[-1], fp[-1]]).tolist()))
