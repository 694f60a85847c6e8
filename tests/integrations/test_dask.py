"""Every function for Dask gives what one call in memory gives, however the rows are split."""

import itertools
import os
from unittest import mock

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from sklearn import metrics as sklearn_metrics

import fastroc
from fastroc._tables import merging
from fastroc.integrations import dask as on_dask

from ..samples import assert_same_counts, class_problem, labels_of, problem, scores_of


def as_arrays(*columns):
    """Return Dask arrays whose blocks do not line up with each other."""
    block_sizes = itertools.cycle([70, 45, 200])
    return [da.from_array(column, next(block_sizes)) for column in columns]


def as_columns(*columns):
    """Return the columns of one Dask dataframe."""
    named = {str(number): column for number, column in enumerate(columns)}
    frame = dd.from_pandas(pd.DataFrame(named), npartitions=7)
    return [frame[name] for name in named]


def count_tasks(call):
    """Return the size of the first graph that a call computes, without running it."""

    def refuse_to_run(graph, keys, **options):
        raise InterruptedError(len(graph.__dask_graph__()))

    with dask.config.set(scheduler=refuse_to_run), pytest.raises(InterruptedError) as stopped:
        call()
    return stopped.value.args[0]


# One binary problem


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("spread", [as_arrays, as_columns])
@pytest.mark.parametrize("shape", ["logits", "sorted", "few values", "all tied"])
def test_results_equal_those_of_one_call(shape, spread, is_weighted):
    y = labels_of(500)
    score = scores_of(shape, 500, np.float32)
    # Sums of these weights are exact, and whole blocks weigh nothing.
    weight = (np.arange(500) // 100) / 2
    labels, scores, weights = spread(y, score, weight)
    if not is_weighted:
        weight = weights = None
    exact = fastroc.threshold_counts(y, score, weight)

    assert_same_counts(on_dask.threshold_counts(labels, scores, weights), exact)
    assert on_dask.roc_auc_score(labels, scores, sample_weight=weights) == exact.roc_auc()
    partial = on_dask.roc_auc_score(labels, scores, sample_weight=weights, max_fpr=0.3, n_ranges=3)
    assert partial == exact.roc_auc(0.3)
    precision = on_dask.average_precision_score(labels, scores, sample_weight=weights)
    assert precision == exact.average_precision()


def test_filtered_frames_string_labels_and_a_cap():
    y = np.where(labels_of(900), "spam", "ham")
    score = scores_of("sorted", 900, float)
    exact = fastroc.threshold_counts(y[score > 0], score[score > 0], pos_label="spam")

    # The scores are sorted, so the filter empties the first partitions.
    frame = dd.from_pandas(pd.DataFrame({"y": y, "score": score}), npartitions=9)
    frame = frame[frame.score > 0]
    assert on_dask.roc_auc_score(frame.y, frame.score, pos_label="spam") == exact.roc_auc()

    capped = on_dask.threshold_counts(frame.y, frame.score, pos_label="spam", max_bytes=1024)
    low, high = capped.roc_auc_bounds()
    assert low < exact.roc_auc() < high


def test_rows_stay_together_through_shuffles_and_projections(tmp_path):
    y, score, _ = problem(0, 3000)
    table = pd.DataFrame({"y": y, "score": score, "key": np.arange(3000) % 97, "one": 1.0})
    dd.from_pandas(table, npartitions=12).to_parquet(tmp_path)
    stored = dd.read_parquet(tmp_path)
    keys = dd.from_pandas(pd.DataFrame({"key": range(97)}), npartitions=12)
    shuffled = stored.shuffle("key")

    expected = sklearn_metrics.roc_auc_score(y, score)
    for frame in (stored, shuffled, stored.merge(keys, on="key"), stored.sort_values("key")):
        auc = on_dask.roc_auc_score(frame.y, frame.score * frame.one)
        assert auc == pytest.approx(expected, abs=1e-15)
    with pytest.raises(ValueError, match=r"separate shuffles.*persist"):
        on_dask.roc_auc_score(shuffled.y.to_dask_array(), shuffled.score.to_dask_array())
    fixed = shuffled.persist()
    auc = on_dask.roc_auc_score(fixed.y.to_dask_array(), fixed.score.to_dask_array())
    assert auc == pytest.approx(expected, abs=1e-15)


def test_no_task_holds_all_distinct_scores(monkeypatch):
    merged_sizes = []
    add_all = merging.add_all

    def recording_add_all(tables):
        merged_sizes.append(sum(len(table.tp) for table in tables))
        return add_all(tables)

    monkeypatch.setattr(merging, "add_all", recording_add_all)
    y = da.from_array(labels_of(8000), 1000)
    score = da.from_array(scores_of("logits", 8000, float), 1000)
    on_dask.roc_auc_score(y, score)
    assert 800 < max(merged_sizes) < 1300


@pytest.mark.parametrize(
    ("n_blocks", "n_ranges"), [(1, 1), (1, 70), (3, 9), (40, 1), (40, 8), (40, 13), (20, None)]
)
def test_any_number_of_blocks_and_ranges(n_blocks, n_ranges):
    y, score, weight = problem(n_blocks, 720, weighted=True)
    labels, scores, weights = [da.from_array(each, 720 // n_blocks) for each in (y, score, weight)]

    auc = on_dask.roc_auc_score(labels, scores, n_ranges=n_ranges)
    assert auc == fastroc.roc_auc_score(y, score)
    area = on_dask.average_precision_score(labels, scores, sample_weight=weights, n_ranges=n_ranges)
    expected = sklearn_metrics.average_precision_score(y, score, sample_weight=weight)
    assert area == pytest.approx(expected, abs=1e-14)


def test_the_graph_does_not_grow_as_blocks_times_ranges():
    def tasks(n_blocks, n_ranges):
        column = da.zeros(n_blocks, chunks=1)
        return count_tasks(lambda: on_dask.roc_auc_score(column, column, n_ranges=n_ranges))

    assert tasks(2000, None) < 10 * tasks(200, None)
    assert tasks(50, 2) < tasks(50, 50) < tasks(500, 500) < 20 * tasks(50, 50)


@pytest.mark.parametrize("function", [on_dask.threshold_counts, on_dask.average_precision_score])
def test_a_pos_label_that_never_occurs(function):
    y = da.from_array(np.array(["no", "yes"]), 1)
    score = da.from_array([0.1, 0.2], 1)
    with pytest.raises(ValueError, match=r"pos_label is 'maybe'.*{'no', 'yes'}"):
        function(y, score, pos_label="maybe")
    assert on_dask.average_precision_score(y, score, pos_label="no") == 0.5


@pytest.mark.parametrize("function", [on_dask.threshold_counts, on_dask.roc_auc_score])
def test_refusals(function):
    y = da.from_array([0, 1, -1, 1], 2)
    score = da.from_array([0.1, 0.2, 0.3, 0.4], 2)
    with pytest.raises(ValueError, match="same two classes"):
        function(y, score)
    with pytest.raises(ValueError, match="same length"):
        function(y[:3], score)
    with pytest.raises(ValueError, match="y_score has 2 dimensions"):
        function(y, da.stack([score, score], axis=1))
    with pytest.raises(TypeError, match="a mix"):
        function(as_columns([0, 1, 0, 1])[0], score)
    with pytest.raises(TypeError, match="Dask arrays"):
        function([0, 1], [0.1, 0.2])
    with pytest.raises(TypeError, match="Dask arrays"):
        function(dask.delayed([0, 1]), dask.delayed([0.1, 0.2]))
    with pytest.raises(ValueError, match=r"In block 1.*NaN at row 0"):
        function(abs(y), da.from_array([0.1, 0.2, np.nan, 0.4], 2))


def test_one_class_gives_nan_and_a_warning():
    with pytest.warns(fastroc.UndefinedMetricWarning):
        auc = on_dask.roc_auc_score(da.ones(4, chunks=2), da.arange(4, chunks=2))
    assert np.isnan(auc)


# Classes


@pytest.mark.parametrize("names", [[0, 1, 2, 3], [1, 2, 3, 4], ["ant", "bee", "cat", "dog"]])
def test_classes_when_each_block_lacks_some(names):
    codes, scores = class_problem(0)
    y = np.array(names)[np.sort(codes)]
    expected = fastroc.class_counts(y, scores)

    # The classes of one row are in different blocks of this array.
    counts = on_dask.class_counts(da.from_array(y, 20), da.from_array(scores, (35, 3)))
    assert counts == expected
    assert list(counts) == names
    oracle = sklearn_metrics.roc_auc_score(y, scores, multi_class="ovr")
    assert counts.roc_auc() == pytest.approx(oracle, abs=1e-15)

    frame = dd.from_pandas(pd.DataFrame(scores, columns=list("abcd")).assign(y=y), npartitions=6)
    assert on_dask.class_counts(frame.y, frame[list("abcd")]) == expected


@pytest.mark.parametrize(
    "options",
    [
        {"labels": [3, 2, 1, 0, 7], "from_logits": False},
        {"ignore_label": 3, "from_logits": True},
    ],
)
def test_options_for_classes(options):
    y, _ = class_problem(1)
    logits = np.random.default_rng(1).normal(size=(150, 5))
    weight = np.arange(150) % 4 / 2
    labels, scores, weights = as_arrays(y, logits, weight)
    counts = on_dask.class_counts(labels, scores, sample_weight=weights, **options)
    assert counts == fastroc.class_counts(y, logits, weight, **options)


def test_multilabel_rows_under_a_cap():
    rng = np.random.default_rng(2)
    y = rng.integers(0, 2, (600, 3))
    scores = rng.random((600, 3)) + y / 4
    exact = fastroc.class_counts(y, scores)
    assert on_dask.class_counts(*as_arrays(y, scores)) == exact

    capped = on_dask.class_counts(*as_arrays(y, scores), max_bytes=3 * 1024)
    for label in exact:
        low, high = capped[label].roc_auc_bounds()
        assert low < exact[label].roc_auc() < high


def test_logits_and_labels_that_may_start_at_one_are_refused():
    y, scores = class_problem(3)
    with pytest.raises(ValueError, match="from_logits=True"):
        on_dask.class_counts(*as_arrays(y, np.log(scores)))
    with pytest.raises(ValueError, match="label 0 never occurs"):
        on_dask.class_counts(*as_arrays(y.clip(min=1), scores))


def test_refusals_of_classes():
    y, scores = class_problem(4)
    with pytest.raises(ValueError, match="5 classes"):
        on_dask.class_counts(*as_arrays(np.append(y[1:], 9), scores))
    with pytest.raises(ValueError, match=r"In block 2.*y_true holds 0.5 at row 9"):
        on_dask.class_counts(*as_arrays(np.append(y[1:], 0.5), scores))
    with pytest.raises(ValueError, match="two or more classes"):
        on_dask.class_counts(*as_arrays(y, scores[:, 0]))
    with pytest.raises(ValueError, match="3 dimensions"):
        on_dask.class_counts(*as_arrays(y, scores[:, :, None]))
    with pytest.raises(ValueError, match="all padding"):
        on_dask.class_counts(*as_arrays(y * 0, scores), ignore_label=0)


# Groups


@pytest.fixture
def visits():
    """Rows with keys of several types. User 0 weighs nothing, and user 1 has one class."""
    y, score, weight = problem(5, 700, weighted=True)
    rng = np.random.default_rng(5)
    user = rng.integers(0, 30, 700)
    return pd.DataFrame(
        {
            "y": np.where(user == 1, 0, y),
            "score": score,
            "weight": np.where(user == 0, 0, weight),
            "user": user,
            "site": pd.Categorical(rng.choice(["fr", "jp"], 700), ["fr", "jp", "unused"]),
            "name": rng.choice(["ann", "bo", "cy"], 700),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 3, 700), "D"),
            "level": rng.choice([-0.0, 0.0, 1.5], 700),
        }
    )


def assert_same_table(lazy, expected):
    """Compare a lazy table, in any order, with what `GroupedCounts.table` gives."""
    table = lazy.compute()
    assert table.dtypes.to_dict() == lazy.dtypes.to_dict()
    assert list(table) == list(expected)
    keys = list(expected)[: list(expected).index("rows")]
    table = table.sort_values(keys)
    for name, column in expected.items():
        np.testing.assert_array_equal(table[name].to_numpy(), column, err_msg=name)


@pytest.mark.parametrize("keys", ["user", "level", ["site", "name", "day"]])
@pytest.mark.parametrize("method", ["tasks", "disk"])
def test_groups_equal_those_of_one_call(visits, keys, method):
    frame = dd.from_pandas(visits, npartitions=9)
    expected = fastroc.grouped_counts(visits.y, visits.score, visits[keys]).table()
    with dask.config.set({"dataframe.shuffle.method": method}):
        assert_same_table(on_dask.grouped_table(frame.y, frame.score, frame[keys]), expected)


@pytest.mark.parametrize("spread", [as_arrays, as_columns])
def test_options_for_groups(visits, spread):
    y, score, user, weight = [visits[name].to_numpy() for name in ("y", "score", "user", "weight")]
    options = {"pos_label": 0, "sample_weight": weight}
    expected = fastroc.grouped_counts(y, score, {"id": user}, **options).table("ks")

    labels, scores, users, options["sample_weight"] = spread(y, score, user, weight)
    table = on_dask.grouped_table(labels, scores, {"id": users}, "ks", **options)
    assert_same_table(table, expected)


def test_an_array_of_keys_is_called_group():
    y, score, key = as_arrays(np.array([1, 0]), np.array([0.9, 0.1]), np.array([7, 7]))
    table = on_dask.grouped_table(y, score, key, "roc_auc").compute()
    assert table.to_dict("list") == {"group": [7], "rows": [2], "positives": [1], "roc_auc": [1.0]}


def test_refusals_of_groups():
    def table(y, score, key, metrics="ks", **options):
        frame = dd.from_dict({"y": y, "score": score, "key": key}, npartitions=2)
        return on_dask.grouped_table(frame.y, frame.score, frame.key, metrics, **options)

    y = [0, 1, 0, 1]
    score = [0.1, 0.2, 0.3, 1.5]
    key = [1, 1, 2, 2]
    with pytest.raises(ValueError, match="must be one of"):
        table(y, score, key, "auc")
    with pytest.raises(ValueError, match="same two classes"):
        table([0, 1, -1, 1], score, key).compute()
    with pytest.raises(ValueError, match="pos_label is 2"):
        table(y, score, key, pos_label=2).compute()
    with pytest.raises(ValueError, match=r"In block 1.*groups holds NaN at row 1"):
        table(y, score, [1, 1, 2, np.nan]).compute()
    with pytest.raises(ValueError, match=r"In block 1.*need probabilities"):
        table(y, score, key, "brier").compute()


def test_classes_and_groups_with_empty_partitions():
    y, scores = class_problem(5)
    table = pd.DataFrame(scores, columns=list("abcd")).assign(y=y, row=range(150))
    frame = dd.from_pandas(table, npartitions=6)
    frame = frame[frame.row > 60]
    table = table[table.row > 60]

    counts = on_dask.class_counts(frame.y, frame[list("abcd")])
    assert counts == fastroc.class_counts(y[61:], scores[61:])
    expected = fastroc.grouped_counts(table.y == 0, table.a, table.row % 3).table()
    assert_same_table(on_dask.grouped_table(frame.y == 0, frame.a, frame.row % 3), expected)


def test_graphs_for_classes_and_groups_grow_linearly():
    def class_tasks(n_blocks):
        scores = da.zeros((n_blocks, 2), chunks=1)
        return count_tasks(lambda: on_dask.class_counts(scores[:, 0], scores, labels=[0, 1]))

    def group_tasks(n_blocks):
        column = da.zeros(n_blocks, chunks=1)
        return len(on_dask.grouped_table(column, column, column).optimize().dask)

    assert class_tasks(1000) < 11 * class_tasks(100)
    assert group_tasks(1000) < 11 * group_tasks(100)


# A real cluster


def test_a_worker_is_killed_mid_run(tmp_path):
    y, score, _ = problem(0, 24_000)
    user = np.arange(24_000) % 50
    exact = fastroc.threshold_counts(y, score)

    def die_on_the_sixth_call(block, folder):
        # Each call claims the next number by creating a file, which works across processes.
        for number in itertools.count():
            try:
                (folder / str(number)).touch(exist_ok=False)
            except FileExistsError:
                continue
            if number == 5:
                os._exit(1)
            return block

    def fatal_scores(name):
        folder = tmp_path / name
        folder.mkdir()
        return da.from_array(score, 2000).map_blocks(die_on_the_sixth_call, folder, meta=score[:0])

    labels = da.from_array(y, 2000)
    loopback = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    # Dask would leave OMP_NUM_THREADS=1 set in this process, and later tests would get one thread.
    with (
        mock.patch.dict(os.environ),
        LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        Client(cluster),
    ):
        assert on_dask.roc_auc_score(labels, fatal_scores("auc")) == exact.roc_auc()
        assert_same_counts(on_dask.threshold_counts(labels, fatal_scores("counts")), exact)
        table = on_dask.grouped_table(labels, fatal_scores("groups"), da.from_array(user, 2000))
        assert_same_table(table, fastroc.grouped_counts(y, score, user).table())

    # There are 12 blocks, so more calls than that show that work was repeated.
    for folder in tmp_path.iterdir():
        assert len(list(folder.iterdir())) > 12
