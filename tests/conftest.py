import os
import warnings

import pytest

import fastroc
from fastroc import _tuning

from . import local_spark

os.environ["MPLBACKEND"] = "agg"


@pytest.fixture(autouse=True)
def _strict_warnings_and_defaults():
    warnings.filterwarnings("error", category=fastroc.UndefinedMetricWarning)
    warnings.filterwarnings("error", category=RuntimeWarning, module="fastroc")
    yield
    fastroc.set_num_threads(None)


@pytest.fixture
def miniature(monkeypatch):
    """Shrink every switch-over, so that a few hundred rows take the paths that millions would."""
    for module, name, value in [
        (_tuning, "ROWS_PER_THREAD", 8),
        (_tuning, "FEW_ROWS", 8),
        (_tuning, "CURVE_ROWS_PER_THREAD", 8),
        (_tuning, "PAYLOAD_ROWS_PER_THREAD", 8),
        (_tuning, "PARTITION_ROWS", 16),
        (_tuning, "BUCKET_ROWS", 8),
        (_tuning, "CHUNK_ROWS", 16),
        (_tuning, "COUNTED_CHUNK_ROWS", 32),
        (_tuning, "RANKED_CHUNK_ROWS", 48),
        (_tuning, "CALL_ROWS", 70),
        (_tuning, "COPIED_ROWS", 50),
        (_tuning, "DENSE_ROWS", 12),
        (_tuning, "WEIGHT_RUN", 7),
        (_tuning, "LONG_SEGMENT", 60),
        (_tuning, "LONE_SEGMENT", 200),
        (_tuning, "SEGMENT_BATCH_ROWS", 40),
        (_tuning, "BAND_SCORES", 64),
        (_tuning, "RANKING_BAND_SCORES", 64),
        (_tuning, "COMPARISONS_PER_SCORE", 2),
        (_tuning, "NARROWED_RELEVANT", 2),
        (_tuning, "POOLING_ROWS", 7),
        (_tuning, "PAIR_BLOCK_ROWS", 16),
        (_tuning, "LOSS_BLOCK_CELLS", 24),
        (_tuning, "BISECTION_PROBES", 3),
        (_tuning, "SEARCH_BLOCKS", 2),
        (_tuning, "SEARCH_FAN", 3),
        (_tuning, "PENDING_BYTES", 2000),
        (_tuning, "HISTOGRAM_ROWS", 100),
        (_tuning, "HISTOGRAM_PART_ROWS", 120),
        (_tuning, "LEAST_SCRATCH_BYTES", 64),
        (_tuning, "LEAST_SCRATCH_ROWS", 4),
        (_tuning, "CODED_TEXT_ROWS", 4),
        (_tuning, "LIBRARY_TEXT_ROWS", 8),
        (_tuning, "PLAIN_LIST_ITEMS", 4),
    ]:
        monkeypatch.setattr(module, name, value)
    fastroc.set_num_threads(3)


@pytest.fixture(params=["full size", "miniature"])
def both_scales(request):
    if request.param == "miniature":
        request.getfixturevalue("miniature")


@pytest.fixture
def dask_without_threads():
    import dask

    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture
def close_figures():
    yield
    from matplotlib import pyplot

    pyplot.close("all")


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """Give a local Spark session, or skip the test if Spark cannot run here."""
    local_spark.skip_unless_installed()
    with local_spark.session("local[2]", tmp_path_factory.mktemp("spark")) as session:
        yield session
