import math
import os
import warnings

import pytest

import fastroc
from fastroc import _tuning
from fastroc._kernels import switch

os.environ["MPLBACKEND"] = "agg"


@pytest.fixture(autouse=True)
def _strict_warnings_and_defaults(monkeypatch):
    monkeypatch.setattr(_tuning, "PATIENCE_SECONDS", math.inf)  # So that no test compiles by chance.
    warnings.filterwarnings("error", category=fastroc.UndefinedMetricWarning)
    warnings.filterwarnings("error", category=RuntimeWarning, module="fastroc")
    yield
    fastroc.set_num_threads(None)


@pytest.fixture
def compiled(monkeypatch):
    """Send input of any size to the kernels."""
    monkeypatch.setattr(_tuning, "COMPILE_ROWS", 0)


@pytest.fixture
def portable(monkeypatch):
    """Send input of any size to the array operations, as NUMBA_DISABLE_JIT does."""
    monkeypatch.setattr(switch, "_DISABLED", True)


@pytest.fixture(params=["portable", "compiled"])
def both_engines(request):
    request.getfixturevalue(request.param)


@pytest.fixture
def miniature(monkeypatch, compiled):
    """Shrink every switch-over, so that a few hundred rows take the paths that millions would."""
    for module, name, value in [
        (_tuning, "ROWS_PER_THREAD", 8),
        (_tuning, "FEW_ROWS", 8),
        (_tuning, "SMALL", 16),
        (_tuning, "BUCKET_ROWS", 8),
        (_tuning, "CHUNK_ROWS", 32),
        (_tuning, "CALL_ROWS", 50),
        (_tuning, "DENSE_ROWS", 12),
        (_tuning, "WEIGHT_RUN", 7),
        (_tuning, "LONG_SEGMENT", 60),
        (_tuning, "SEGMENT_BATCH_ROWS", 40),
        (_tuning, "BAND_SCORES", 64),
        (_tuning, "POOLING_ROWS", 7),
        (_tuning, "PAIR_BLOCK_ROWS", 16),
        (_tuning, "LOSS_BLOCK_CELLS", 24),
        (_tuning, "BISECTION_PROBES", 3),
        (_tuning, "SEARCH_BLOCKS", 2),
        (_tuning, "SEARCH_FAN", 3),
        (_tuning, "BUFFER_BYTES", 2000),
        (_tuning, "HISTOGRAM_ROWS", 100),
        (_tuning, "HISTOGRAM_PART_ROWS", 120),
    ]:
        monkeypatch.setattr(module, name, value)
    fastroc.set_num_threads(3)


@pytest.fixture(params=["portable", "compiled", "miniature"])
def both_scales(request):
    request.getfixturevalue(request.param)


@pytest.fixture
def close_figures():
    yield
    from matplotlib import pyplot

    pyplot.close("all")
