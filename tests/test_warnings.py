"""Who can filter fastroc's warnings, and that collecting them affects no other thread."""

import pickle
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn import exceptions

import fastroc


@pytest.mark.parametrize(
    "category", [fastroc.UndefinedMetricWarning, exceptions.UndefinedMetricWarning]
)
def test_either_librarys_filter_catches_an_undefined_metric(category):
    with warnings.catch_warnings(action="ignore"):
        warnings.simplefilter("error", category)
        with pytest.raises(category) as caught:
            fastroc.precision_score([0, 1], [0, 0])

    # A worker of a grid search sends such an error back in a pickle.
    restored = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(restored, fastroc.UndefinedMetricWarning)
    assert str(restored) == str(caught.value)


def test_reports_on_threads_leave_the_filters_as_they_were():
    y = np.arange(400) % 2
    score = np.random.default_rng(0).random(400)
    filters = list(warnings.filters)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _: str(fastroc.evaluate(y, score)), range(200)))
    finally:
        sys.setswitchinterval(interval)
    assert warnings.filters == filters
    with pytest.raises(fastroc.UndefinedMetricWarning):
        fastroc.roc_auc_score([1, 1], [0.1, 0.2])
