"""Multiclass and multilabel scores."""

import numpy as np

from .. import data
from ..timing import sized
from .binary import drop_in


def multilabel():
    return tuple(column.reshape(-1, sized(1000, 4)) for column in data.standard(10**7, np.float32, 0.05))


WORKLOADS = [
    drop_in("one-vs-rest AUC, 1M x 10 float64", lambda: data.multiclass(10**6, 10), "roc_auc_score", multi_class="ovr"),
    drop_in("multilabel AUC, 10,000 x 1,000 float32", multilabel, "roc_auc_score"),
]
