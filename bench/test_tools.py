"""Test the scripts and the checks of answers. Nothing here is a benchmark."""

import json
import math
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn import metrics

import fastroc

from . import data, demo, gpu, revision, tables
from .answers import assert_close, largest_difference, numpy_areas
from .studies import coverage, thresholds
from .workloads import TOPICS


@pytest.fixture(autouse=True)
def _tiny(monkeypatch):
    monkeypatch.setattr(data, "TINY", True)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (0.5 + 1e-8, 0.5),
        (math.nan, 0.5),
        (math.nan, math.nan),
        (math.inf, 1.0),
        ([0.5], [0.5, 0.5]),
        ((0.5,), (0.5, 0.5)),
        ((0.5, [0.1, 0.2]), (0.5, [0.1, 0.3])),
        ({"auc": 0.5, "ks": 0.1}, {"auc": 0.6}),
        ("0.50", "0.51"),
    ],
)
def test_a_wrong_answer_is_refused(answer, expected):
    with pytest.raises(AssertionError, match="off by"):
        assert_close(answer, expected)


def test_equal_infinities_match():
    assert largest_difference([math.inf, 0.5], [math.inf, 0.25]) == 0.25


def test_numpy_areas_agree_with_scikit_learn():
    y, score, weight = data.weighted(500)
    score = score.round(1)
    auc = metrics.roc_auc_score(y, score, sample_weight=weight)
    average_precision = metrics.average_precision_score(y, score, sample_weight=weight)

    np.testing.assert_allclose(numpy_areas(data.Sample(y, score, weight)), (auc, average_precision))


def test_a_revision_with_another_answer_is_noticed():
    (workload,) = revision.select(["binary AUC, 100 float32"])
    other = SimpleNamespace(roc_auc_score=lambda y, score: fastroc.roc_auc_score(y, score) + 0.01)

    _, _, difference = revision.compare(workload, other, seconds_each=0)

    assert difference == pytest.approx(0.01)


def test_the_page_has_markers_for_every_table():
    page = tables.PAGE.read_text(encoding="utf-8")
    for name in ["machine", "start", "command", *TOPICS, *tables.LAYOUTS]:
        assert "| new |" in tables.insert_table(page, name, "| new |")


@pytest.fixture
def page(tmp_path, monkeypatch):
    """Give a page that `bench.tables` then writes to."""
    path = tmp_path / "page.md"
    path.write_text(
        "<!-- table: machine -->\n<!-- end -->\nprose\n<!-- table: loops -->\nold\n<!-- end -->\n"
    )
    monkeypatch.setattr(tables, "PAGE", path)
    return path


def save_run(path, publishable):
    """Save a run in which the one peer is twice as fast as fastroc, and give the file's name."""
    benchmarks = []
    for column, seconds in {"peer": 1.0, "fastroc": 2.0}.items():
        place = {"table": "loops", "row": "epoch", "column": column}
        benchmarks.append({"stats": {"min": seconds, "median": 1.1 * seconds}, "extra_info": place})
    cpu = {"brand_raw": "Xeon", "count": 2}
    run = {
        "publishable": publishable,
        "benchmarks": benchmarks,
        "machine_info": {"cpu": cpu, "system": "Linux", "python_version": "3.11"},
        "versions": {},
        "threads": 2,
    }
    path.write_text(json.dumps(run))
    return str(path)


def test_a_loss_is_written_to_the_page(page, tmp_path):
    tables.main([save_run(tmp_path / "run.json", publishable=True)])

    text = page.read_text()
    assert "| epoch | 2 s | +10% | peer 0.50x |" in text
    assert "prose" in text
    assert "old" not in text


def test_a_partial_run_is_not_published(page, tmp_path):
    with pytest.raises(SystemExit, match="partial"):
        tables.main([save_run(tmp_path / "run.json", publishable=False)])

    assert "old" in page.read_text()


def test_the_demo_runs(capsys):
    demo.main()

    assert "| 10M float32 | average_precision_score | 0." in capsys.readouterr().out


def test_the_gpu_script_runs_on_the_host():
    assert gpu.compare(1000, device="cpu")[0] == "1,000"


@pytest.mark.usefixtures("set_threads")
@pytest.mark.parametrize(
    ("study", "last_row"), [(coverage, "`roc_band` at an FPR"), (thresholds, "precision 0.8999")]
)
def test_a_study_runs(capsys, study, last_row):
    study.main(["--trials", "2"])

    assert last_row in capsys.readouterr().out.splitlines()[-1]
