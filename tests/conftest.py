import os
import warnings

import pytest

import fastroc
from fastroc import _buffering, _confusion, _ordering, _segments, _threads, points

os.environ["MPLBACKEND"] = "agg"


@pytest.fixture(autouse=True)
def _strict_warnings_and_default_threads():
    warnings.filterwarnings("error", category=fastroc.UndefinedMetricWarning)
    warnings.filterwarnings("error", category=RuntimeWarning, module="fastroc")
    yield
    fastroc.set_num_threads(None)


@pytest.fixture
def miniature(monkeypatch):
    """Shrink every switch-over, so that a few hundred rows take the paths that millions would."""
    for module, name, value in [
        (_threads, "ROWS_PER_THREAD", 8),
        (_ordering, "SMALL", 16),
        (_ordering, "BUCKET_ROWS", 8),
        (_ordering, "CHUNK_ROWS", 32),
        (_ordering, "BLOCK_ROWS", 50),
        (_ordering, "SLICE_ROWS", 120),
        (_segments, "LONG", 60),
        (_segments, "BATCH_ROWS", 40),
        (_confusion, "BLOCK_ROWS", 16),
        (points, "BLOCK_ROWS", 3),
        (_buffering, "BUFFER_BYTES", 2000),
    ]:
        monkeypatch.setattr(module, name, value)
    fastroc.set_num_threads(3)


@pytest.fixture(params=["as shipped", "miniature"])
def both_scales(request):
    if request.param == "miniature":
        request.getfixturevalue("miniature")


@pytest.fixture
def close_figures():
    yield
    from matplotlib import pyplot

    pyplot.close("all")
