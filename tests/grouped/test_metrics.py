import datetime
import decimal
import itertools
import pickle
import threading
import tracemalloc
import uuid
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn.metrics as sk

import fastroc
from fastroc._inputs.labels import encode
from fastroc._tables.catalog import METRICS

from .. import oracle

RNG = np.random.default_rng(0)
GROUP = RNG.zipf(1.4, 300) % 40
Y, SCORE, WEIGHT = RNG.integers(0, 2, 300), RNG.integers(1, 12, 300) / 12, RNG.integers(0, 4, 300)
ROWS = {key: key == GROUP for key in np.unique(GROUP).tolist()}


def shares(weighting, weight):
    return [
        {"size": weight[r].sum(), "uniform": 1, "positives": (weight * Y)[r].sum()}[weighting]
        for r in ROWS.values()
    ]


@pytest.mark.parametrize("weighted", [False, True])
def test_areas_and_means_against_the_oracle(both_scales, weighted):
    weight, given = (WEIGHT, WEIGHT) if weighted else (np.ones(300, int), None)
    both = [(weight * Y)[r].any() and (weight * (1 - Y))[r].any() for r in ROWS.values()]
    expected = np.array(
        [
            float(oracle.roc_auc(Y[r], SCORE[r], weight[r])) if ok else np.nan
            for r, ok in zip(ROWS.values(), both, strict=True)
        ]
    )
    groups = fastroc.grouped_counts(1 - Y, SCORE, GROUP, sample_weight=given, pos_label=0)
    np.testing.assert_allclose(groups.metric("roc_auc"), expected, rtol=1e-14)
    for weighting in ("size", "uniform", "positives"):
        mean = np.average(expected[both], weights=np.array(shares(weighting, weight))[both])
        result = fastroc.grouped_roc_auc(
            1 - Y, SCORE, GROUP, weighting, sample_weight=given, pos_label=0
        )
        assert (result.mean, groups.mean("roc_auc", weighting)) == pytest.approx((mean, mean))
    np.testing.assert_allclose(result.values, expected, rtol=1e-14)
    assert (list(result.groups), result.n_skipped) == (list(ROWS), both.count(False))
    assert (groups.sizes.tolist(), groups.positives.tolist()) == (
        shares("size", weight),
        shares("positives", weight),
    )


@pytest.mark.parametrize("weight", [None, WEIGHT / 4])
def test_each_group_is_as_if_counted_alone(weight):
    groups = fastroc.grouped_counts(Y, SCORE, GROUP, sample_weight=weight)
    table = groups.table(METRICS)
    assert list(table) == ["group", "rows", "positives", *METRICS]
    warnings.simplefilter("ignore", fastroc.UndefinedMetricWarning)
    for number, (key, rows) in enumerate(ROWS.items()):
        if weight is not None and not weight[rows].any():
            assert len(groups[key].tp) == 0
            assert all(np.isnan(table[name][number]) for name in METRICS)
            continue
        alone = fastroc.threshold_counts(
            Y[rows], SCORE[rows], None if weight is None else weight[rows]
        )
        assert groups[key] == alone
        assert [table[name][number] for name in METRICS] == pytest.approx(
            list(map(alone.metric, METRICS)), nan_ok=True
        )


@pytest.mark.parametrize("k", [1, 2, 3, 9])
def test_top_k_is_the_mean_over_every_way_to_break_ties(k):
    group, y, score = np.arange(60) // 5, Y[:60], SCORE[:60] // 0.3
    hits = [
        np.mean(
            [
                y[sorted(rows, key=lambda row: -score[row])[:k]].sum()
                for rows in itertools.permutations(five)
            ]
        )
        for five in np.arange(60).reshape(-1, 5)
    ]
    groups = fastroc.grouped_counts(y, score, group)
    assert groups.precision_at_k(k) == pytest.approx(np.divide(hits, k))
    recall = [
        hit / total if total else np.nan
        for hit, total in zip(hits, np.bincount(group, y), strict=True)
    ]
    assert groups.recall_at_k(k) == pytest.approx(recall, nan_ok=True)
    assert groups.mean(groups.recall_at_k(k), "uniform") == pytest.approx(np.nanmean(recall))


def test_top_k_counts_weight_as_rows():
    weighted = fastroc.grouped_counts(Y, SCORE, GROUP, sample_weight=WEIGHT)
    repeated = fastroc.grouped_counts(*(column.repeat(WEIGHT) for column in (Y, SCORE, GROUP)))
    assert weighted.precision_at_k(3)[weighted.sizes > 0] == pytest.approx(
        repeated.precision_at_k(3)
    )
    assert np.isnan(weighted.precision_at_k(3)[weighted.sizes == 0]).tolist() == [True] * (
        len(weighted) - len(repeated)
    )
    assert len(weighted) > len(repeated)


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_several_keys(frame):
    columns = {
        "site": np.array(["jp", "fr"])[np.arange(300) % 2].tolist(),
        "day": np.arange(300) % 4,
        "old": SCORE > 0.5,
    }
    groups, slices = (
        fastroc.grouped_counts(Y, SCORE, frame(columns)),
        pd.DataFrame(columns).groupby(list(columns)),
    )
    table = pd.DataFrame(groups.table("average_precision"))
    assert (
        list(groups)
        == list(slices.groups)
        == list(table[list(columns)].itertuples(index=False, name=None))
    )
    assert list(groups) == fastroc.grouped_roc_auc(Y, SCORE, frame(columns)).groups.tolist()
    expected = [sk.average_precision_score(Y[rows], SCORE[rows]) for rows in slices.groups.values()]
    assert table.average_precision.tolist() == pytest.approx(expected)
    assert [groups[key].average_precision() for key in groups] == pytest.approx(expected)
    assert not any(
        key in groups
        for key in [("fr", 0, True), ("fr", 1), "fr", (1, "fr", True), ("fr", np.nan, True)]
    )


DAYS = pd.Series(pd.to_datetime("2026-01-01") + pd.to_timedelta(GROUP * 40, "D"))
NAMES = [f"é{key:02}" for key in GROUP]
# Each keeps the order of GROUP.
KEYS = {
    "dates": DAYS.dt.date.tolist(),
    "date column": DAYS.dt.date,
    "datetimes": list(DAYS.dt.to_pydatetime()),
    "nanoseconds": DAYS.astype("M8[ns]") + pd.Timedelta(1, "ns"),
    "durations": DAYS - DAYS[0],
    "periods": DAYS.dt.to_period("M"),
    "period index": pd.PeriodIndex(DAYS, freq="M"),
    "zoned": DAYS.dt.tz_localize("Asia/Tokyo"),
    "bins": pd.cut(GROUP, np.arange(-1, 50)),
    "intervals": pd.arrays.IntervalArray.from_arrays(GROUP, GROUP + 1),
    "uuids": [uuid.UUID(int=key << 70) for key in GROUP.tolist()],
    "long integers": [2**100 + key for key in GROUP.tolist()],
    "hashes": GROUP.astype(np.uint64) + np.uint64(2**63 - 5),
    "negative": GROUP.astype(np.int8) - 30,
    "decimals": [decimal.Decimal(key) / 4 for key in GROUP.tolist()],
    "bytes": [name.encode() for name in NAMES],
    "tuples": pd.MultiIndex.from_arrays([GROUP // 7, GROUP % 7]),
    "list": NAMES,
    "numpy text": np.array(NAMES),
    "pandas text": pd.Series(NAMES),
    "pandas objects": pd.Series(NAMES, dtype=object),
    "pandas objects with NUL": pd.Series([f"\0{name}" for name in NAMES], dtype=object),
    "pandas categories": pd.Series(pd.Categorical(NAMES, ["unused", *dict.fromkeys(NAMES)])),
    "polars text": pl.Series(NAMES),
    "polars categories": pl.Series(NAMES, dtype=pl.Categorical),
    "polars long integers": pl.Series([2**100 + key for key in GROUP.tolist()], dtype=pl.Int128),
    "polars dates": pl.Series(DAYS.dt.date.tolist()),
    "polars zoned": pl.from_pandas(DAYS).dt.replace_time_zone("Asia/Tokyo"),
    "polars times": pl.Series([datetime.time(0, key) for key in GROUP]),
    "arrow text": pa.chunked_array([NAMES[:9], NAMES[9:]]),
    "arrow dictionaries": pa.chunked_array(
        [pa.array(part).dictionary_encode() for part in (NAMES[:9], NAMES[9:])]
    ),
    "arrow repeats": pa.DictionaryArray.from_arrays(np.arange(300), NAMES),
    "arrow uuids": pa.array([uuid.UUID(int=key).bytes for key in GROUP.tolist()], pa.binary(16)),
}


@pytest.mark.parametrize("kind", KEYS)
def test_every_kind_of_key(kind):
    groups, plain = (fastroc.grouped_counts(Y, SCORE, keys) for keys in (KEYS[kind], GROUP))
    assert list(groups.values()) == list(plain.values())
    own = KEYS[kind][5]
    if "zoned" not in kind or isinstance(own, pd.Timestamp):
        assert groups[own.as_py() if isinstance(own, pa.Scalar) else own] == plain[GROUP[5]]
    assert fastroc.roc_auc_ci(Y, SCORE, cluster=KEYS[kind], method="score") == fastroc.roc_auc_ci(
        Y, SCORE, cluster=GROUP, method="score"
    )


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ([1, np.nan], "groups holds NaN at row 1"),
        ([1, np.inf], "groups holds inf at row 1"),
        (["a", None], "groups holds None at row 1"),
        (["a", np.nan], "groups holds NaN at row 1"),
        ([datetime.date.today(), pd.NaT], "groups holds NaT at row 1"),
        (pd.Series(["a", pd.NA], dtype=object), "groups holds <NA> at row 1"),
        (pd.Series([(1, 2), (1, np.nan)]), "groups holds .* at row 1"),
        (np.array(["2026-01-01", "NaT"], "M8[D]"), "groups holds a missing value at row 1"),
        (pd.PeriodIndex(["2026-01", None], freq="M"), "groups holds a missing value at row 1"),
        (pd.cut([1, 9], [0, 2]), "groups holds a missing value at row 1"),
        (
            {"a": [1, 1], "b": pl.Series(["x", None])},
            r"groups\['b'\] holds a missing value at row 1",
        ),
        ({"a": [1, 1], "b": [1]}, r"2 rows but groups\['b'\] has 1"),
        ([1, "a"], "cannot be sorted"),
        (pd.Series([[1], [2]]), "cannot be sorted"),
        ([[1, 2], [1, 2]], "dict of columns"),
        (pd.DataFrame([[1, 2]] * 2, columns=["a", "a"]), "a different name"),
        ({}, "one or more"),
        (None, "groups is None"),
        ("user", "single str"),
    ],
)
def test_bad_keys(keys, message):
    for function in (fastroc.grouped_counts, fastroc.grouped_roc_auc):
        with pytest.raises(ValueError, match=message):
            function([0, 1], [0.1, 0.2], keys)


def test_bad_options():
    groups = fastroc.grouped_counts(Y, SCORE, {"ks": GROUP})
    for call, message in [
        (lambda: groups.table("ks"), "called 'ks'"),
        (lambda: groups.table(["auc"]), "'auc', but must be one of"),
        (lambda: groups.mean("ks", "rows"), "weighting is 'rows'"),
        (lambda: groups.mean([1, 2]), "2 values"),
        (lambda: groups.precision_at_k(0), "k is 0"),
        (lambda: groups.recall_at_k(0.5), "k is 0.5"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_a_mean_over_no_group_warns():
    with pytest.warns(fastroc.UndefinedMetricWarning, match="no group"):
        assert np.isnan(fastroc.grouped_roc_auc([0, 1], [0.1, 0.2], [1, 2]).mean)
    with pytest.warns(fastroc.UndefinedMetricWarning, match="no group"):
        assert np.isnan(fastroc.grouped_counts([0, 1], [0.1, 0.2], [1, 2]).mean())


@pytest.mark.parametrize("function", [fastroc.grouped_counts, fastroc.grouped_roc_auc])
def test_results_compare_by_value(function):
    result = function(Y, SCORE, NAMES)
    assert pickle.loads(pickle.dumps(result)) in {result}
    assert function(Y, -SCORE, NAMES) != result != function(Y, SCORE, GROUP)


def test_counts_share_nothing_that_can_be_written():
    keys = GROUP.copy()
    groups = fastroc.grouped_counts(Y, SCORE, pd.Series(keys, name="user", copy=False))
    for column in (keys, *groups.table().values()):
        column[:] = 0
    assert groups == fastroc.grouped_counts(Y, SCORE, {"user": GROUP})
    assert not groups[1].tp.flags.writeable


@pytest.mark.parametrize(
    "container",
    [
        list,
        lambda ids: [[each] for each in ids],
        pd.Series,
        pa.array,
        pl.Series,
        lambda ids: pl.DataFrame({"id": ids}),
    ],
)
def test_one_long_id_costs_only_its_own_length(container):
    ids = container(["x" * 1000] + [f"u{row % 100}" for row in range(1, 10_000)])
    y, score = np.arange(10_000) // 100 % 2, np.arange(10_000.0)
    fastroc.grouped_roc_auc(y, score, ids)
    tracemalloc.start()
    count = len(fastroc.grouped_roc_auc(y, score, ids).groups)
    assert fastroc.threshold_counts(ids, score, pos_label="u1").positives == 100
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (count, peak < 4e6) == (101, True)  # Padding every id would take 40 MB.


def test_codes_stay_in_range_while_another_thread_rewrites_the_keys():
    keys, done = np.arange(50_000) % 7, threading.Event()

    def rewrite():
        while not done.is_set():
            np.negative(keys, out=keys)

    writer = threading.Thread(target=rewrite)
    writer.start()
    try:
        for distinct, codes in (encode(keys) for _ in range(50)):
            assert np.array_equal(np.unique(codes), np.arange(len(distinct)))
    finally:
        done.set()
        writer.join()
