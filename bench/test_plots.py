"""Time drawing and saving the plots of 10M thresholds."""

import io

import pytest
from matplotlib.figure import Figure

import fastroc

from . import data

# Each format's files start with these bytes.
SIGNATURES = {"PNG": b"\x89PNG", "SVG": b"<?xml"}

pytestmark = [
    pytest.mark.benchmark(max_time=0.2),
    pytest.mark.parametrize("plot", ["roc", "precision_recall", "det", "thresholds"]),
]


@pytest.fixture(scope="module")
def counts():
    sample = data.binary(10**7)
    return fastroc.threshold_counts(sample.y, sample.score)


def draw(plot, counts):
    return getattr(fastroc.plot, plot)(counts, Figure().subplots())


def test_draw(cell, measure, counts, plot):
    cell("plots", plot, "draw")

    ax = measure(lambda: draw(plot, counts))

    assert max(len(line.get_xdata()) for line in ax.lines) > 100


@pytest.mark.parametrize("file_format", SIGNATURES)
def test_save(cell, measure, counts, plot, file_format):
    cell("plots", plot, f"save as {file_format}")
    figure = draw(plot, counts).figure

    def save():
        file = io.BytesIO()
        figure.savefig(file, format=file_format.lower())
        return file.getvalue()

    assert measure(save).startswith(SIGNATURES[file_format])
