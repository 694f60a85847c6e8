"""Every function for Spark gives what one call in memory gives, however the rows are split."""

import datetime
import decimal
import typing
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from sklearn import metrics as sklearn_metrics

import fastroc
from fastroc import _tuning
from fastroc._types import MetricName

from .. import local_spark
from ..samples import assert_same_counts, class_problem, labels_of, problem, run_python, scores_of

pytest.importorskip("pyspark")

from pyspark.ml.classification import LogisticRegression, RandomForestClassifier
from pyspark.ml.linalg import Vectors
from pyspark.sql import functions
from pyspark.sql.pandas.types import from_arrow_schema

from fastroc.integrations import spark as on_spark
from fastroc.integrations.spark import _groups, _messages

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def _several_ranges(monkeypatch):
    """Give even a few rows several score ranges."""
    monkeypatch.setattr(_tuning, "SPARK_LEAST_RANGE_ROWS", 1)
    monkeypatch.setattr(_tuning, "SPARK_RANGES", 5)


@pytest.fixture
def frame_of(spark):
    """Give a function that makes a frame of some columns, with the rows in order in partitions."""

    def make(n_partitions=3, /, **columns):
        for name, column in columns.items():
            if isinstance(column, np.ndarray) and column.ndim == 2:
                columns[name] = column.tolist()
        table = pa.table(columns)
        parts = []
        for rows in np.array_split(np.arange(len(table)), n_partitions):
            parts.append(from_arrow(spark, table.take(rows)).coalesce(1))
        frame = parts[0]
        for part in parts[1:]:
            frame = frame.union(part)
        assert frame.rdd.getNumPartitions() == n_partitions
        return frame

    return make


@pytest.fixture
def shuffled(monkeypatch, spark):
    """Give a list that receives the frame that each of fastroc's steps starts from."""
    frames = []
    frame_class = type(spark.range(1))
    map_in_arrow = frame_class.mapInArrow

    def recording_map_in_arrow(frame, function, schema):
        frames.append(frame)
        return map_in_arrow(frame, function, schema)

    monkeypatch.setattr(frame_class, "mapInArrow", recording_map_in_arrow)
    return frames


def from_arrow(spark, table):
    if spark.version.startswith("3."):
        return spark.createDataFrame(table.to_pylist(), from_arrow_schema(table.schema))
    return spark.createDataFrame(table)


def as_arrow(frame):
    """Stand in for `toArrow`, which Spark 3.5 lacks."""
    return pa.Table.from_pylist([row.asDict() for row in frame.collect()])


def grouped_by_key(frame, y_true, y_score, **options):
    """Call `grouped_table` as the other binary functions are called."""
    keyed = frame.withColumn("key", functions.lit(0))
    return on_spark.grouped_table(keyed, y_true, y_score, "key", **options)


BINARY_FUNCTIONS = [on_spark.roc_auc_score, on_spark.threshold_counts, grouped_by_key]


# One binary problem


@pytest.mark.parametrize(
    ("shape", "dtype"), [("logits", np.float32), ("sorted", float), ("few values", float)]
)
def test_results_have_the_bits_of_one_call(frame_of, shape, dtype):
    y = labels_of(500)
    score = scores_of(shape, 500, dtype)
    frame = frame_of(y=y, s=score)
    exact = fastroc.threshold_counts(y, score)

    assert_same_counts(on_spark.threshold_counts(frame, "y", "s"), exact)
    assert on_spark.roc_auc_score(frame, "y", "s") == exact.roc_auc()
    assert on_spark.average_precision_score(frame, "y", "s") == exact.average_precision()


def test_weights_string_labels_and_a_partial_area(frame_of):
    y, score, _ = problem(0, 600)
    # The first partition weighs nothing.
    weight = np.random.default_rng(0).random(600) * (np.arange(600) >= 200)
    frame = frame_of(y=np.where(y, "spam", "ham"), s=score, w=weight)
    options = {"sample_weight": "w", "pos_label": "spam"}

    auc = sklearn_metrics.roc_auc_score(y, score, sample_weight=weight, max_fpr=0.3)
    assert on_spark.roc_auc_score(frame, "y", "s", max_fpr=0.3, **options) == pytest.approx(auc)
    area = sklearn_metrics.average_precision_score(y, score, sample_weight=weight)
    expected = pytest.approx(area, abs=1e-14)
    assert on_spark.average_precision_score(frame, "y", "s", **options) == expected
    assert on_spark.threshold_counts(frame, "y", "s", **options).average_precision() == expected


def test_empty_partitions_and_a_cap(frame_of):
    y = labels_of(900)
    score = scores_of("sorted", 900, float)
    exact = fastroc.threshold_counts(y[score > 0], score[score > 0])
    frame = frame_of(y=y == 1, s=score).where("s > 0")

    assert on_spark.roc_auc_score(frame, "y", "s") == exact.roc_auc()
    low, high = on_spark.threshold_counts(frame, "y", "s", max_bytes=1024).roc_auc_bounds()
    assert low < exact.roc_auc() < high


@pytest.mark.parametrize(
    "scores",
    [
        [2**60 + step for step in (0, 1, 1, 2)],
        [decimal.Decimal(text) for text in ("0.1", "0.2", "0.2", "0.3")],
        np.array([-3, 0, 0, 5], np.int8),
    ],
    ids=["beyond a double", "decimal", "byte"],
)
def test_other_types_of_score(frame_of, scores):
    frame = frame_of(2, y=[0, 1, 0, 1], s=scores)
    assert on_spark.roc_auc_score(frame, "y", "s") == 0.875
    assert grouped_by_key(frame, "y", "s").first().roc_auc == 0.875


def test_no_task_receives_the_rows_of_a_long_tie(frame_of, shuffled):
    y = labels_of(6000)
    score = np.where(np.arange(6000) % 2, 0.0, scores_of("logits", 6000, float))
    frame = frame_of(y=y, s=score)

    assert on_spark.roc_auc_score(frame, "y", "s") == fastroc.roc_auc_score(y, score)
    received = _messages.grouped_by_key(as_arrow(shuffled[-1].orderBy("key")).to_batches())
    sizes = []
    for _, messages in received:
        pieces = [message.value for message in messages if message.value is not None]
        sizes.append(sum(len(piece.counts.table.tp) for piece in pieces))
    # Each of the three partitions sends the tie as one row.
    assert sum(sizes) == 3003
    assert max(sizes) < 1500

    grouped_by_key(frame, "y", "s")
    assert shuffled[-1].count() == 3006


def test_a_seed_of_the_users_does_not_skew_the_ranges(spark, shuffled, monkeypatch):
    monkeypatch.setattr(_tuning, "SPARK_LEAST_RANGE_ROWS", 10**6)
    monkeypatch.setattr(_tuning, "SPARK_MOST_RANGE_ROWS", 10_000)
    frame = spark.range(40_000, numPartitions=2).selectExpr("id % 2 as y", "rand(0) as s")
    on_spark.roc_auc_score(frame, "y", "s")

    sizes = shuffled[-1].where("key >= 0").groupBy("key").agg(functions.expr("sum(len(content))"))
    rows_of_ranges = [size / 24 for _, size in sizes.collect()]
    assert rows_of_ranges == pytest.approx([10_000] * 4, rel=0.25)


def test_a_partition_of_several_blocks(spark):
    n_rows = _tuning.SPARK_BLOCK_BYTES // 16 + 100_000
    rows = np.arange(n_rows)
    exact = fastroc.threshold_counts(rows % 7 // 6, rows // 1000)
    frame = spark.range(n_rows, numPartitions=1)
    frame = frame.selectExpr("id % 7 div 6 as y", "id div 1000 as s")

    assert on_spark.roc_auc_score(frame, "y", "s") == exact.roc_auc()
    assert_same_counts(on_spark.threshold_counts(frame, "y", "s"), exact)
    with_null = frame.withColumn("s", functions.expr(f"nullif(s, {n_rows // 1000})"))
    with pytest.raises(ValueError, match=r"partition 0, after its first 4,\d+,000 rows"):
        on_spark.threshold_counts(with_null, "y", "s")


def test_one_class_and_a_pos_label_that_never_occurs(frame_of):
    frame = frame_of(2, y=["no", "yes"], s=[0.1, 0.2])
    with pytest.raises(ValueError, match=r"pos_label is 'maybe'.*{'no', 'yes'}"):
        on_spark.roc_auc_score(frame, "y", "s", pos_label="maybe")
    with pytest.warns(fastroc.UndefinedMetricWarning) as caught:
        auc = on_spark.roc_auc_score(frame.where("y = 'no'"), "y", "s", pos_label="yes")
    assert np.isnan(auc)
    assert caught[-1].filename == __file__


# Frames whose rows change


def test_a_frame_that_changes_each_time_it_is_read(spark):
    """The scale and the number of the scores change, but the area is always that of the pattern."""

    def draw(batches):
        rng = np.random.default_rng()
        copies = rng.integers(1, 50)
        score = np.array([1, 2, 3, 4]) * rng.uniform(1, 1000) + rng.uniform(-1000, 1000)
        yield pa.record_batch({"y": np.tile([0, 1, 0, 1], copies), "s": np.tile(score, copies)})

    frame = spark.range(1, numPartitions=1).mapInArrow(draw, "y long, s double")
    assert on_spark.roc_auc_score(frame, "y", "s") == 0.75
    assert on_spark.threshold_counts(frame, "y", "s").roc_auc() == 0.75
    assert grouped_by_key(frame, "y", "s").first().roc_auc == 0.75


def test_ranges_that_saw_different_rows_are_not_added_up(frame_of, monkeypatch):
    """Stand in for a lost executor, whose partition comes back with other rows for some ranges."""
    y = labels_of(300)
    score = scores_of("logits", 300, float)
    # These rows have the same counts in every range, so only their checksum tells them apart.
    other_frame = frame_of(y=y, s=score + 1e-12)
    frame = frame_of(y=y, s=score)
    collect = _messages.collect
    runs = []

    def recording_collect(measured):
        runs.append(collect(measured))
        return runs[-1]

    monkeypatch.setattr(_messages, "collect", recording_collect)
    on_spark.roc_auc_score(other_frame, "y", "s")
    on_spark.roc_auc_score(frame, "y", "s")
    other, own = runs
    mixed = own._replace(value=[other.value[0]._replace(share=0), *own.value[1:]])
    incomplete = own._replace(value=own.value[1:])

    outcomes = [mixed, incomplete, own]
    monkeypatch.setattr(_messages, "collect", lambda measured: outcomes.pop(0))
    assert on_spark.roc_auc_score(frame, "y", "s") == fastroc.roc_auc_score(y, score)
    assert not outcomes

    outcomes = [mixed] * 3
    with pytest.raises(RuntimeError, match="checkpoint"):
        on_spark.roc_auc_score(frame, "y", "s")


# Arrays and vectors


@pytest.mark.parametrize("model", [LogisticRegression, RandomForestClassifier])
def test_a_models_output(spark, model):
    y, score, _ = problem(1, 200)
    rows = [(float(label), Vectors.dense(x)) for label, x in zip(y, score, strict=True)]
    frame = spark.createDataFrame(rows, ["label", "features"])
    predictions = model().fit(frame).transform(frame)

    collected = predictions.collect()
    for column in ("probability", "rawPrediction"):
        expected = fastroc.roc_auc_score(y, [row[column][1] for row in collected])
        assert on_spark.roc_auc_score(predictions, "label", column) == expected


def test_sparse_and_null_vectors(spark):
    rows = [(0, Vectors.sparse(2, {0: 1.0})), (1, Vectors.dense(0.4, 0.6)), (1, None)]
    frame = spark.createDataFrame(rows, ["y", "vector"])
    assert on_spark.class_counts(frame.dropna(), "y", "vector").roc_auc() == 1
    with pytest.raises(ValueError, match=r"column 'vector'.*missing value"):
        on_spark.roc_auc_score(frame, "y", "vector")


def test_pos_label_picks_the_entry_of_an_array(frame_of):
    y, scores = class_problem(0)
    frame = frame_of(y=y, s=scores, single=scores[:, 2:3], word=y.astype(str))
    expected = fastroc.roc_auc_score(y == 2, scores[:, 2])

    assert on_spark.roc_auc_score(frame, "y", "s", pos_label=2) == expected
    assert on_spark.roc_auc_score(frame, "word", "single", pos_label="2") == expected
    assert grouped_by_key(frame, "y", "s", pos_label=2).first().roc_auc == expected
    with pytest.raises(ValueError, match="4 entries in each row, but a binary problem has 2"):
        on_spark.roc_auc_score(frame, "y", "s")
    with pytest.raises(ValueError, match="cannot be positions"):
        on_spark.roc_auc_score(frame, "word", "s", pos_label="2")


@pytest.mark.parametrize(
    ("function", "logits"),
    [
        (on_spark.roc_auc_score, [[0.3, 0.1], [2.0, 2.5]]),
        (on_spark.threshold_counts, [[1.0, -1.0, 0.0], [-2.0, 1.5, 0.5]]),
        (grouped_by_key, [[0.3, 0.1], [2.0, 2.5]]),
    ],
)
def test_logits_are_refused(frame_of, function, logits):
    with pytest.raises(ValueError, match=r"column 's'.*difference of two logits"):
        function(frame_of(2, y=[0, 1], s=logits), "y", "s", pos_label=1)


def indexed(spark, labels, make_scores=None):
    """Return a perfect model's vectors, in the order of an indexer: the most frequent first."""
    from pyspark.ml.feature import StringIndexer
    from pyspark.ml.linalg import Vectors

    make_scores = make_scores or Vectors.dense
    rows = []
    for position, label in enumerate(labels):
        chances = [0.9 * (each == label) + 0.1 / len(labels) for each in labels]
        rows += [(label, make_scores(chances))] * (len(labels) - position)
    frame = spark.createDataFrame(rows, ["y", "s"])
    return StringIndexer(inputCol="y", outputCol="index").fit(frame).transform(frame)


def test_vectors_follow_a_string_indexer(spark):
    modes = ["walk", "car", "bike"]
    frame = indexed(spark, modes)
    counts = on_spark.class_counts(frame, "y", "s")
    assert (list(counts), counts.roc_auc()) == (modes, 1)
    without_first = on_spark.class_counts(frame.where("index > 0"), "index", "s")
    assert without_first.roc_auc(undefined="skip") == 1

    # Without the indexer's column, or in plain arrays, the order could be either.
    for unclear in frame.drop("index"), indexed(spark, modes, list):
        with pytest.raises(ValueError, match=r"StringIndexer.*labels"):
            on_spark.class_counts(unclear, "y", "s")
        assert on_spark.class_counts(unclear, "y", "s", labels=modes).roc_auc() == 1


def test_numbers_that_an_indexer_moved_are_refused(spark):
    frame = indexed(spark, [1, 0])
    for function in on_spark.roc_auc_score, on_spark.class_counts:
        with pytest.raises(ValueError, match="trained on 'index'"):
            function(frame, "y", "s")
    assert on_spark.roc_auc_score(frame, "index", "s") == 1

    # An indexed feature says nothing of the labels.
    other_labels = frame.withColumn("truth", 1 - frame.y)
    assert on_spark.roc_auc_score(other_labels, "truth", "s") == 1


# Refusals


@pytest.mark.parametrize("function", BINARY_FUNCTIONS)
@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"truth": [0, 1, 0, None]}, r"column 'truth', partition 1.*missing value at row 1"),
        ({"truth": [0, 1, -1, 1]}, r"column 'truth'.*same two classes"),
        ({"risk": [0.1, 0.2, np.nan, 0.4]}, r"column 'risk', partition 1.*NaN at row 0"),
        ({"risk": [[0.5, 0.5], [0.5, 0.5], [0.5], [0.5]]}, r"'risk' has rows of the lengths"),
        ({"mass": [1, -1, 1, 1]}, r"column 'mass', partition 0.*-1.* at row 1"),
    ],
    ids=["null", "labels that differ by partition", "NaN", "lengths", "weight"],
)
def test_bad_values_name_their_column(frame_of, function, columns, message):
    good = {"truth": [0, 1, 0, 1], "risk": [0.1, 0.2, 0.3, 0.4], "mass": [1, 1, 1, 1]}
    with pytest.raises(ValueError, match=message):
        function(frame_of(2, **good | columns), "truth", "risk", sample_weight="mass")


@pytest.mark.parametrize("function", [on_spark.roc_auc_score, on_spark.threshold_counts])
def test_nothing_to_count(frame_of, function):
    frame = frame_of(1, y=[0, 1], s=[0.1, 0.2], w=[0, 0])
    if function is on_spark.threshold_counts:
        assert function(frame.where("s > 1"), "y", "s") == fastroc.threshold_counts([], [])
    else:
        with pytest.raises(ValueError, match="nothing to count"):
            function(frame.where("s > 1"), "y", "s")
    with pytest.raises(ValueError, match="nothing to count"):
        function(frame, "y", "s", sample_weight="w")


def test_bad_arguments_are_refused(spark, frame_of):
    frame = frame_of(1, y=[0, 1], s=[0.1, 0.2], text=["a", "b"])
    with pytest.raises(TypeError, match=r"must be a pyspark\.sql\.DataFrame"):
        on_spark.roc_auc_score({"y": [0, 1]}, "y", "s")
    with pytest.raises(TypeError, match="y_score is of type Column"):
        on_spark.roc_auc_score(frame, "y", frame.s)
    with pytest.raises(ValueError, match="groups is 'Text', but the frame's columns are"):
        on_spark.grouped_table(frame, "y", "s", "Text")
    with pytest.raises(ValueError, match="several columns called 's'"):
        on_spark.roc_auc_score(frame.toDF("y", "s", "s"), "y", "s")
    with pytest.raises(ValueError, match="'text' has the type string"):
        on_spark.roc_auc_score(frame, "y", "text")
    with pytest.raises(ValueError, match=r"'s' holds decimal\(16,15\).*Cast them to double"):
        on_spark.roc_auc_score(frame.withColumn("s", frame.s.cast("decimal(16,15)")), "y", "s")
    with pytest.raises(ValueError, match="'s' has one score in each row"):
        on_spark.class_counts(frame, "y", "s")
    with pytest.raises(ValueError, match="must be one of"):
        on_spark.grouped_table(frame, "y", "s", "text", "auc")
    with pytest.raises(ValueError, match="foreachBatch"):
        on_spark.roc_auc_score(spark.readStream.format("rate").load(), "value", "value")
    with pytest.raises(TypeError, match=r"fastroc\.integrations\.spark"):
        fastroc.roc_auc_score(frame.y, frame.s)


def test_awkward_names_stay_names(frame_of):
    names = ["is.fraud", "model `b` score", "y_true", "the.`key`", "Y_TRUE"]
    frame = frame_of(2, y=[0, 1, 0, 1], s=[1, 2, 3, 4], w=[1, 1, 1, 1], k=[7] * 4, z=[0] * 4)
    frame = frame.toDF(*names)

    assert on_spark.roc_auc_score(frame, *names[:2], sample_weight="y_true") == 0.75
    table = on_spark.grouped_table(frame, *names[:2], "the.`key`", "roc_auc")
    assert table.first().asDict() == {"the.`key`": 7, "rows": 4, "positives": 2, "roc_auc": 0.75}


# Classes


@pytest.mark.parametrize("names", [[0.0, 1.0, 2.0, 3.0], ["ant", "bee", "cat", "dog"]])
def test_classes_when_each_partition_lacks_some(frame_of, names):
    codes, scores = class_problem(0)
    y = np.array(names)[np.sort(codes)]
    counts = on_spark.class_counts(frame_of(y=y, s=scores), "y", "s")

    assert counts == fastroc.class_counts(y, scores)
    assert list(counts) == names
    oracle = sklearn_metrics.roc_auc_score(y, scores, multi_class="ovr")
    assert counts.roc_auc() == pytest.approx(oracle, abs=1e-15)


@pytest.mark.parametrize(
    "options",
    [{"labels": [3, 2, 1, 0, 7], "from_logits": False}, {"ignore_label": 3, "from_logits": True}],
)
def test_options_for_classes(frame_of, options):
    y, _ = class_problem(1)
    logits = np.random.default_rng(1).normal(size=(150, 5))
    weight = np.arange(150) % 4 / 2
    frame = frame_of(y=y, s=logits, w=weight)
    counts = on_spark.class_counts(frame, "y", "s", sample_weight="w", **options)
    assert counts == fastroc.class_counts(y, logits, weight, **options)


def test_multilabel_rows_under_a_cap(frame_of):
    rng = np.random.default_rng(2)
    y = rng.integers(0, 2, (600, 3))
    scores = rng.random((600, 3)) + y / 4
    exact = fastroc.class_counts(y, scores)

    capped = on_spark.class_counts(frame_of(y=y, s=scores), "y", "s", max_bytes=3 * 1024)
    for label in exact:
        low, high = capped[label].roc_auc_bounds()
        assert low < exact[label].roc_auc() < high


def test_refusals_of_classes(frame_of):
    y, scores = class_problem(4)
    with pytest.raises(ValueError, match=r"column 'y'.*5 classes"):
        on_spark.class_counts(frame_of(y=np.append(y[1:], 9), s=scores), "y", "s")
    scores[-1, 2] = np.nan
    with pytest.raises(ValueError, match=r"column 's', partition 2.*NaN"):
        on_spark.class_counts(frame_of(y=y, s=scores), "y", "s")


# Groups


def assert_same_table(frame, expected):
    """Compare a distributed table, in any order, with what `GroupedCounts.table` gives."""
    assert frame.columns == list(expected)
    table = as_arrow(frame.orderBy(frame.columns[: frame.columns.index("rows")]))
    assert table["rows"].to_numpy().dtype == expected["rows"].dtype
    for name, column in expected.items():
        np.testing.assert_array_equal(table[name].to_numpy(), column, err_msg=name)


@pytest.fixture
def visits():
    """Columns with keys of several types. User 0 weighs nothing, and user 1 has one class."""
    y, score, weight = problem(5, 700, weighted=True)
    rng = np.random.default_rng(5)
    user = rng.integers(0, 30, 700)
    return {
        "y": np.where(user == 1, 0, y),
        "s": (1 / (1 + np.exp(-score))).round(2),
        "w": np.where(user == 0, 0, weight),
        "user": user,
        "name": rng.choice(["ann", "Ann", "bo"], 700),
        "day": np.datetime64(datetime.date(2020, 1, 1)) + rng.integers(0, 3, 700),
        "level": rng.choice([-0.0, 0.0, 1.5], 700),
    }


@pytest.mark.parametrize("keys", [["user"], ["level", "name", "day"]])
def test_groups_equal_those_of_one_call(frame_of, visits, keys):
    metrics = typing.get_args(MetricName)
    counts = fastroc.grouped_counts(visits["y"], visits["s"], {key: visits[key] for key in keys})
    frame = frame_of(**visits)
    if hasattr(functions, "collate"):  # Spark 3.5 has no collations.
        frame = frame.withColumn("name", functions.collate("name", "UTF8_LCASE"))
    assert_same_table(on_spark.grouped_table(frame, "y", "s", keys, metrics), counts.table(metrics))


def test_options_for_groups(frame_of, visits):
    keys = {"user": visits["user"]}
    counts = fastroc.grouped_counts(
        visits["y"], visits["s"], keys, sample_weight=visits["w"], pos_label=0
    )
    frame = frame_of(**visits)
    table = on_spark.grouped_table(frame, "y", "s", "user", sample_weight="w", pos_label=0)
    assert_same_table(table, counts.table())


def test_refusals_of_groups(frame_of):
    frame = frame_of(2, y=[0, 1, 0, 1], s=[0.1, 0.2, 0.3, 1.5], key=[1, 1, 2, 2], gap=[1, None] * 2)
    with pytest.raises(ValueError, match=r"groups\['gap'\] holds a missing value"):
        on_spark.grouped_table(frame, "y", "s", "gap")
    with pytest.raises(ValueError, match=r"column 's', partition 1.*need probabilities"):
        on_spark.grouped_table(frame, "y", "s", "key", "brier")
    with pytest.raises(ValueError, match="pos_label is 2"):
        on_spark.grouped_table(frame, "y", "s", "key", pos_label=2)
    with pytest.raises(ValueError, match="nothing to count"):
        on_spark.grouped_table(frame.where("s > 2"), "y", "s", "key")


@pytest.mark.parametrize("seed", range(10))
def test_a_group_is_never_split_between_blocks(monkeypatch, seed):
    monkeypatch.setattr(_tuning, "SPARK_BLOCK_BYTES", 40)
    rng = np.random.default_rng(seed)
    keys = np.repeat(np.arange(30), rng.integers(1, 15, 30))
    batches = pa.table({"key": keys}).to_batches(max_chunksize=3)

    blocks = [block["key"].to_numpy() for block in _groups._complete_groups(["key"], batches)]
    np.testing.assert_array_equal(np.concatenate(blocks), keys)
    assert sum(len(set(block)) for block in blocks) == 30
    assert len(blocks) > 10


# Other kinds of session. A process has only one, so each of these runs in a process of its own.


def test_an_executor_is_killed_mid_run(tmp_path):
    local_spark.skip_unless_installed()
    code = (
        f"from tests.integrations import spark_runs; spark_runs.lose_executors({str(tmp_path)!r})"
    )
    run_python(code, cwd=ROOT)


def test_spark_connect(tmp_path):
    local_spark.skip_unless_installed()
    pytest.importorskip("pyspark", minversion="4.0", reason="needs the server")
    pytest.importorskip("grpc", reason="needs pyspark[connect]")
    code = f"from tests.integrations import spark_runs; spark_runs.serve_connect({str(tmp_path)!r})"
    run_python(code, cwd=ROOT)
