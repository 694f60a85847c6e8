import os

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import fastroc
from fastroc._tables import merging
from fastroc.integrations import dask as on_dask

from .samples import assert_same_counts, labels_of, problem, scores_of


def as_arrays(*columns):
    return [da.from_array(column, size) for column, size in zip(columns, (70, 45, 200), strict=False)]


def as_columns(*columns):
    frame = dd.from_pandas(pd.DataFrame({str(number): each for number, each in enumerate(columns)}), 7)
    return [frame[name] for name in frame.columns]


@pytest.mark.parametrize("spread", [as_arrays, as_columns])
@pytest.mark.parametrize("shape", ["logits", "sorted", "few values", "all tied"])
def test_results_equal_those_of_one_call(spread, shape):
    y, score, weight = labels_of(500), scores_of(shape, 500, np.float32), (np.arange(500) // 100) / 2
    for columns in ((y, score), (y, score, weight)):
        exact, (labels, scores, *weights) = fastroc.threshold_counts(*columns), spread(*columns)
        options = {"sample_weight": weights[0] if weights else None}
        assert_same_counts(on_dask.threshold_counts(labels, scores, **options), exact)
        assert on_dask.roc_auc_score(labels, scores, **options) == exact.roc_auc()
        assert on_dask.roc_auc_score(labels, scores, max_fpr=0.3, n_ranges=3, **options) == exact.roc_auc(0.3)
        assert on_dask.average_precision_score(labels, scores, **options) == exact.average_precision()


def test_filtered_frames_string_labels_and_a_cap():
    y, score = np.where(labels_of(900), "spam", "ham"), scores_of("sorted", 900, float)
    frame = dd.from_pandas(pd.DataFrame({"y": y, "score": score}), 9)
    frame, exact = frame[frame.score > 0], fastroc.threshold_counts(y[score > 0], score[score > 0], pos_label="spam")
    assert on_dask.roc_auc_score(frame.y, frame.score, pos_label="spam") == exact.roc_auc()
    low, high = on_dask.threshold_counts(frame.y, frame.score, pos_label="spam", max_bytes=1024).roc_auc_bounds()
    assert low < exact.roc_auc() < high


def test_rows_stay_together_through_shuffles_and_projections(tmp_path):
    y, score, _ = problem(0, 3000)
    table = pd.DataFrame({"y": y, "score": score, "key": np.arange(3000) % 97, "one": 1.0})
    dd.from_pandas(table, 12).to_parquet(tmp_path)
    stored, keys = dd.read_parquet(tmp_path), dd.from_pandas(pd.DataFrame({"key": range(97)}), 12)
    for frame in (stored, stored.shuffle("key"), stored.merge(keys, on="key"), stored.sort_values("key")):
        assert on_dask.roc_auc_score(frame.y, frame.score * frame.one) == fastroc.roc_auc_score(y, score)
    shuffled = stored.shuffle("key")
    with pytest.warns(UserWarning, match="separate shuffles"):
        on_dask.roc_auc_score(shuffled.y.to_dask_array(), shuffled.score.to_dask_array())


def test_no_task_holds_all_distinct_scores(monkeypatch):
    sizes, add = [], merging.add
    monkeypatch.setattr(merging, "add", lambda a, b: sizes.append(len(a.tp) + len(b.tp)) or add(a, b))
    on_dask.roc_auc_score(da.from_array(labels_of(8000), 1000), da.from_array(scores_of("logits", 8000, float), 1000))
    assert 800 < max(sizes) < 1300


@pytest.mark.parametrize(("blocks", "ranges"), [(1, 1), (1, 70), (3, 9), (40, 1), (40, 8), (40, 13), (20, None)])
def test_any_number_of_blocks_and_ranges(blocks, ranges):
    y, score, weight = problem(blocks, 720, weighted=True)
    columns = [da.from_array(column, 720 // blocks) for column in (y, score, weight)]
    assert on_dask.roc_auc_score(*columns[:2], n_ranges=ranges) == fastroc.roc_auc_score(y, score)
    area = on_dask.average_precision_score(*columns[:2], sample_weight=columns[2], n_ranges=ranges)
    assert area == pytest.approx(fastroc.average_precision_score(y, score, sample_weight=weight), abs=1e-14)


def test_the_graph_does_not_grow_as_blocks_times_ranges():
    def count_tasks(graph, keys, **_):
        raise InterruptedError(len(graph.__dask_graph__()))

    def tasks(blocks, ranges):
        column = da.zeros(blocks, chunks=1)
        with dask.config.set(scheduler=count_tasks), pytest.raises(InterruptedError) as stopped:
            on_dask.roc_auc_score(column, column, n_ranges=ranges)
        return stopped.value.args[0]

    assert tasks(2000, None) < 10 * tasks(200, None)
    assert tasks(50, 2) < tasks(50, 50) < tasks(500, 500) < 20 * tasks(50, 50)


def test_a_pos_label_that_never_occurs():
    y, score = da.from_array(np.array(["no", "yes"]), 1), da.from_array([0.1, 0.2], 1)
    for function in (on_dask.threshold_counts, on_dask.average_precision_score):
        with pytest.warns(UserWarning) as caught:  # noqa: PT030
            function(y, score, pos_label="Yes")
        assert "{'no', 'yes'}" in str(caught[0].message)
    assert on_dask.average_precision_score(y, score, pos_label="no") == 0.5


def test_refusals():
    y, score = da.from_array([0, 1, -1, 1], 2), da.from_array([0.1, 0.2, 0.3, 0.4], 2)
    for function in (on_dask.threshold_counts, on_dask.roc_auc_score):
        with pytest.raises(ValueError, match="same two classes"):
            function(y, score)
        with pytest.raises(ValueError, match="same length"):
            function(y[:3], score)
        with pytest.raises(TypeError, match="a mix"):
            function(*as_columns([0, 1, 0, 1]), score)
        with pytest.raises(TypeError, match="Dask arrays"):
            function([0, 1], [0.1, 0.2])
        with pytest.raises(TypeError, match="Dask arrays"):
            function(dask.delayed([0, 1]), dask.delayed([0.1, 0.2]))
        with pytest.raises(ValueError, match=r"In block 1.*NaN at row 0"):
            function(abs(y), da.from_array([0.1, 0.2, np.nan, 0.4], 2))
    with pytest.warns(fastroc.UndefinedMetricWarning):
        assert np.isnan(on_dask.roc_auc_score(y * 0 + 1, score))


def test_a_worker_is_killed_mid_run(tmp_path):
    y, score, _ = problem(0, 24_000)
    exact = fastroc.threshold_counts(y, score)

    def die_on_the_sixth_block(block, folder):
        for number in range(1000):
            try:
                (folder / str(number)).touch(exist_ok=False)
            except FileExistsError:
                continue
            if number == 5:
                os._exit(1)
            return block

    def fatal(name):
        (tmp_path / name).mkdir()
        scores = da.from_array(score, 2000).map_blocks(die_on_the_sixth_block, tmp_path / name, meta=score[:0])
        return da.from_array(y, 2000), scores

    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(scheduler_port=0, **settings) as cluster, Client(cluster):
        assert on_dask.roc_auc_score(*fatal("auc")) == exact.roc_auc()
        assert_same_counts(on_dask.threshold_counts(*fatal("counts")), exact)
    assert all(len(list(folder.iterdir())) > 12 for folder in tmp_path.iterdir())
