import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fastroc
from fastroc._sorting import portable
from fastroc._sorting.rows import Rows
from fastroc._tables import merging
from fastroc._tables.table import Tables

from .. import reference
from ..samples import SHAPES, assert_same_counts, class_problem, labels_of, problem, scores_of


def streamed(make, seed, *columns):
    """Deal shuffled rows, in batches of any size, to a few accumulators, and add those up."""
    rng = np.random.default_rng(seed)
    n, shards = len(columns[0]), [make() for _ in range(4)]
    for rows in np.split(rng.permutation(n), np.sort(rng.integers(0, n + 1, 15))):
        shard = shards[rng.integers(3)]
        shard.update(*(None if column is None else column[rows] for column in columns))
        if rng.random() < 0.2:
            shard.compute()
    return sum(
        pickle.loads(pickle.dumps(shards[i])) if i % 2 else shards[i] for i in rng.permutation(4)
    )


@pytest.mark.usefixtures("both_scales")
@pytest.mark.parametrize("weighted", [False, True])
def test_any_batching_and_merge_order(weighted):
    for seed in range(15):
        columns = problem(seed, 400, weighted=weighted)
        assert_same_counts(
            streamed(fastroc.Accumulator, seed, *columns).compute(),
            fastroc.threshold_counts(*columns),
        )


@pytest.mark.usefixtures("both_scales")
@pytest.mark.parametrize("multilabel", [False, True])
def test_class_batches(multilabel):
    y, scores = class_problem(0)
    y = np.eye(4, dtype=int)[y] | np.eye(4, dtype=int)[y[::-1]] if multilabel else y
    for weight in (None, np.arange(150) % 3 / 2):
        whole, merged = (
            fastroc.class_counts(y, scores, weight),
            streamed(fastroc.ClassAccumulator, 0, y, scores, weight),
        )
        for label in whole:
            assert_same_counts(merged.compute()[label], whole[label])
            assert_same_counts(sum([whole, whole])[label], whole[label] + whole[label])


@pytest.mark.parametrize("compute_between", [False, True])
def test_mixed_dtypes_lose_nothing(compute_between):
    batches = [
        np.float32([0.1, 3]),
        np.float64([0.1, 3]),
        np.int64([2**60, 2**60 + 1]),
        np.uint64([2**64 - 2, 2**64 - 1]),
    ]
    if np.finfo(np.longdouble).nmant < 63:
        pytest.skip("no dtype here holds both")
    accumulator = fastroc.Accumulator()
    for scores in batches:
        accumulator.update([0, 1], scores)
        if compute_between:
            accumulator.compute()
    assert accumulator.compute().tp.tolist() == [1, 1, 2, 2, 4, 4, 4]


def test_shapes_padding_and_reused_buffers():
    accumulator, buffer = (
        fastroc.Accumulator(ignore_label=-100),
        np.array([[[0.9, np.nan], [0.6, 0.2]]]),
    )
    accumulator.update([[1, -100], [0, 1]], buffer, [[1, -5], [1, 1]])
    buffer[:] = 0.7
    accumulator.update([[[0, 0], [0, 0]]], buffer)
    buffer[:] = 0
    accumulator.update([-100], [np.inf])
    accumulator.update(1, 0.65)
    expected = fastroc.threshold_counts(
        [1, 0, 1, 0, 1], [0.9, 0.6, 0.2, 0.7, 0.65], [1, 1, 1, 4, 1]
    )
    assert_same_counts(accumulator.compute(), expected)


def test_class_padding():
    y, scores = class_problem(0, 24)
    padded, by_row = (
        np.where(np.arange(24) < 4, -100, y),
        fastroc.ClassAccumulator(ignore_label=-100),
    )
    by_row.update(
        padded.reshape(4, 6), np.where(padded[:, None] < 0, np.nan, scores).reshape(4, 6, 4)
    )
    assert_same_counts(by_row.compute()[2], fastroc.threshold_counts(y[4:] == 2, scores[4:, 2]))
    marks, by_entry = np.eye(4, dtype=int)[y], fastroc.ClassAccumulator(ignore_label=-1)
    marks[:4, 2] = marks[:, 3] = -1
    by_entry.update(marks, scores)
    assert_same_counts(by_entry.compute()[2], by_row.compute()[2])
    assert [each.positives + each.negatives for each in by_entry.compute().values()] == [
        24,
        24,
        20,
        0,
    ]


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        (([9, 1, 0], [0.5, 0.5, np.nan]), "NaN at row 2"),
        (([9, 1, 2], [0.5, 0.5, 0.5]), "2 at row 2"),
        (([-1, 1], [0.5, 0.5]), "same two classes"),
        (([0, 1], [0.5, 0.5], [1, -1]), "negative"),
        (([0, 1], [0.5, 0.5], [6e299, 0]), "more than 1e300"),
        ((np.zeros((2, 3)), np.zeros((3, 2))), "shape"),
    ],
)
def test_a_refused_batch_changes_nothing(batch, message):
    accumulator = fastroc.Accumulator(ignore_label=9)
    accumulator.update([0, 1], [0.1, 0.2], [6e299, 1])
    before = pickle.dumps(copy.copy(accumulator))
    with pytest.raises(ValueError, match=message):
        accumulator.update(*batch)
    assert pickle.dumps(accumulator) == before


def test_many_tiny_batches():
    (y, score, _), accumulator = problem(0, 200), fastroc.Accumulator()
    for row in zip(y.tolist(), score.tolist(), strict=True):
        accumulator.update(*row)
    assert accumulator.compute() == fastroc.threshold_counts(y, score)


@pytest.mark.usefixtures("miniature")
def test_threads_join_uneven_batches():
    parts = [
        np.arange(n * 2, dtype=dtype).reshape(n, 2)
        for n, dtype in [(1, "f4"), (0, "f4"), (150, "i2"), (7, "f8")]
    ]
    for some in parts, parts[::-1], [np.arange(400.0).reshape(2, 200)]:
        np.testing.assert_array_equal(merging.join_scores(some), np.concatenate(some), strict=True)


def test_sums_leave_their_parts_alone():
    part = fastroc.Accumulator()
    part.update([0, 1], [0.1, 0.2])
    for total in (sum([part]), part + part):
        total.update([1], [0.3])
    assert part.compute().positives == 1
    part.reset()
    part.update([-1], [0.5])
    assert part.compute().negatives == 1


def test_an_absent_pos_label_names_the_labels_seen():
    first, second = fastroc.Accumulator("eggs", ignore_label="pad"), fastroc.Accumulator("eggs")
    first.update(["spam", "pad"], [0.9, 0.0])
    assert first.compute().negatives == 1
    second.update(["ham"], [0.1])
    total = pickle.loads(pickle.dumps(first)) + second
    with pytest.raises(ValueError, match=r"'eggs', but the labels are {'ham', 'spam'}"):
        total.compute()
    total.update([str(number) for number in range(1000)], np.zeros(1000))
    with pytest.raises(ValueError, match=r"'10', '100', .*\.\.\.}"):
        total.compute()
    total.update(["eggs"], [0.5], [0])
    assert total.compute().negatives == 1002


def test_disagreeing_labels_do_not_add():
    with pytest.raises(ValueError, match="pos_label 'a' and the other 1"):
        fastroc.Accumulator("a") + fastroc.Accumulator()
    with pytest.raises(ValueError, match="pos_label 0 and the other 1"):
        fastroc.threshold_counts([0], [0.5], pos_label=0) + fastroc.threshold_counts([0], [0.5])
    with pytest.raises(ValueError, match="same labels"):
        fastroc.ClassAccumulator(["a", "b"]) + fastroc.ClassAccumulator(["b", "a"])
    with pytest.raises(TypeError):
        fastroc.Accumulator() + fastroc.ClassAccumulator()


@pytest.mark.parametrize("kind", ["counts", "class counts", "accumulators"])
def test_long_sums_merge_each_row_a_few_times(kind, monkeypatch):
    def part(y, score):
        counts, accumulator = fastroc.threshold_counts(y, score), fastroc.Accumulator()
        accumulator.update(y, score)
        accumulator.compute()
        return {
            "counts": counts,
            "class counts": fastroc.ClassCounts([counts]),
            "accumulators": accumulator,
        }[kind]

    merged, add, n = [], merging.add, 8000
    y, score = labels_of(n), scores_of("logits", n, float)
    monkeypatch.setattr(
        merging, "add", lambda a, b: merged.append(len(a.tp) + len(b.tp)) or add(a, b)
    )
    total = sum(map(part, y.reshape(-1, 20), score.reshape(-1, 20)))
    total = (
        total.compute() if kind == "accumulators" else total[1] if kind == "class counts" else total
    )
    assert total == fastroc.threshold_counts(y, score)
    assert n < sum(merged) < 15 * n


@pytest.mark.usefixtures("miniature")
def test_threads_may_share_an_accumulator():
    (y, score, _), accumulator = problem(0, 4000), fastroc.Accumulator()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(accumulator.update, y.reshape(-1, 20), score.reshape(-1, 20)))
    assert_same_counts(accumulator.compute(), fastroc.threshold_counts(y, score))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_cap_keeps_its_guarantees(shape, dtype):
    y, score, cap = labels_of(3000), scores_of(shape, 3000, dtype), 4096
    first, second = (
        streamed(lambda: fastroc.Accumulator(max_bytes=cap), seed, y, score) for seed in (0, 1)
    )
    counts, exact = first.compute(), fastroc.threshold_counts(y, score)
    assert_same_counts(counts, second.compute())
    low, high = counts.roc_auc_bounds()
    assert low <= exact.roc_auc() <= high
    assert len(pickle.dumps(first)) < cap
    assert counts.is_exact == (len(exact.tp) <= cap // 32) == ("coarsened" not in repr(counts))
    assert (
        counts.is_exact or len(counts.tp) > cap // 64
    )  # One more bit would at most double the cells.
    np.testing.assert_array_equal(exact.at(counts.thresholds).tp, counts.tp)


def test_capped_integers_and_extremes_round_down():
    for score in (
        2**62 + np.arange(-500, 500) * 333,
        np.finfo(float).max * np.linspace(-1, 1, 1000),
    ):
        accumulator = fastroc.Accumulator(max_bytes=1024)
        accumulator.update(np.ones(1000), score)
        counts = accumulator.compute()
        assert counts.tp.tolist() == [
            sum(each >= cut for each in score.tolist()) for cut in counts.thresholds.tolist()
        ]


def test_exact_and_capped_add_to_capped():
    y, score = labels_of(2000), scores_of("logits", 2000, float)
    capped, exact, whole = (
        fastroc.Accumulator(max_bytes=2048),
        fastroc.Accumulator(),
        fastroc.Accumulator(max_bytes=2048),
    )
    for accumulator, rows in (
        (capped, slice(1000)),
        (exact, slice(1000, None)),
        (whole, slice(None)),
    ):
        accumulator.update(y[rows], score[rows])
    assert_same_counts((exact + capped).compute(), whole.compute())
    low, high = (exact.compute() + capped.compute()).roc_auc_bounds()
    assert low < fastroc.roc_auc_score(y, score) < high


def test_classes_share_a_cap():
    y, scores = class_problem(0, 4000)
    scores = scores + np.random.default_rng(0).random(scores.shape)
    accumulator = streamed(
        lambda: fastroc.ClassAccumulator(max_bytes=1 << 14, from_logits=False), 0, y, scores
    )
    assert len(pickle.dumps(accumulator)) < 1 << 14
    assert not accumulator.compute().is_exact
    low, high = accumulator.compute()[1].roc_auc_bounds()
    assert low < fastroc.roc_auc_score(y == 1, scores[:, 1]) < high
    with pytest.raises(ValueError, match="4 classes need at least 4096"):
        fastroc.ClassAccumulator(max_bytes=2048, from_logits=False).update(y, scores)


def test_empty_class_accumulators_keep_their_classes():
    make = fastroc.ClassAccumulator
    assert list((make() + make(max_bytes=4096) + make(labels=[0, 1])).compute()) == [0, 1]


def test_capped_classes_match_capped_columns():
    y, scores = class_problem(0, 600)
    scores = np.c_[
        scores_of("logits", 600, float),
        scores[:, 0].round(1),
        scores_of("nested", 600, float),
        0 * y,
    ]
    marks = np.where([True, True, True, False], np.eye(4)[y], np.nan)
    columns = marks, scores.astype(np.float32)
    counts = streamed(lambda: fastroc.ClassAccumulator(None, np.nan, 4096), 0, *columns).compute()
    assert [each.is_exact for each in counts.values()] == [False, True, False, True]
    for number in range(3):
        alone = fastroc.Accumulator(max_bytes=1024)
        alone.update(*(column[:, number] for column in columns))
        assert_same_counts(counts[number], alone.compute())
        assert_same_counts((counts + counts)[number], alone.compute() + alone.compute())
    pooled = sum(fastroc.ThresholdCounts._of(each._table, 1) for each in counts.values())
    assert_same_counts(counts._pooled_cells(), pooled)


def test_nan_as_padding_survives_storage():
    accumulator = pickle.loads(pickle.dumps(fastroc.Accumulator(ignore_label=np.float32("nan"))))
    accumulator.load_state_dict(accumulator.state_dict())
    accumulator.update([1, np.nan, 0, None], [0.9, np.nan, 0.2, 0.5])
    assert accumulator.compute() == fastroc.threshold_counts([1, 0], [0.9, 0.2])


def test_class_options_reach_every_batch():
    rng = np.random.default_rng(0)
    y, logits = rng.integers(0, 3, (40, 3, 3)), rng.normal(size=(40, 3, 3, 3))
    options = {"labels": [0, 1, 2], "class_axis": np.int64(1), "from_logits": np.True_}
    merged = streamed(lambda: fastroc.ClassAccumulator(**options), 0, y, logits)
    resumed = fastroc.ClassAccumulator()
    resumed.load_state_dict(merged.state_dict())
    resumed.update(y, logits)
    whole = fastroc.class_counts(y, logits, **options)
    assert resumed.compute() == whole + whole
    assert whole != fastroc.class_counts(y, logits, from_logits=True, class_axis=-1)
    raw = fastroc.ClassAccumulator()
    raw.update([0], [[0.2, 0.3, 0.5]])
    for other in (raw, fastroc.ClassAccumulator(from_logits=False)):
        with pytest.raises(ValueError, match="from_logits=True and the other"):
            merged + other


@pytest.mark.usefixtures("both_scales")
def test_a_weight_for_each_row_and_task():
    (y, scores), weight = class_problem(0), np.arange(600).reshape(150, 4) % 5 / 4
    counts = streamed(fastroc.ClassAccumulator, 0, np.eye(4)[y], scores, weight).compute()
    for task in range(4):
        assert_same_counts(
            counts[task], fastroc.threshold_counts(y == task, scores[:, task], weight[:, task])
        )


@pytest.mark.parametrize(
    ("y", "scores", "message"),
    [
        ([0, 1, 2], np.eye(3) * 5 - 1, "from_logits"),
        ([0, 1, -100], np.eye(3), "ignore_label"),
        ([1, 2, 2], np.eye(3), "label 0 never occurs"),
        (np.arange(48).reshape(2, 2, 3, 4) % 3 > 0, np.zeros((2, 2, 3, 4)), "class_axis"),
    ],
)
def test_a_stream_refuses_what_one_call_does(y, scores, message):
    def stream():
        accumulator = fastroc.ClassAccumulator()
        accumulator.update(y, scores)
        pickle.loads(pickle.dumps(accumulator)).compute()

    with pytest.raises(ValueError, match=message) as whole:
        fastroc.class_counts(y, scores)
    with pytest.raises(ValueError, match=message) as streamed:
        stream()
    assert str(streamed.value) == str(whole.value)


def test_merging_and_coarsening_agree_with_the_reference():
    def joined(rng):
        scores = [
            scores_of(rng.choice(list(SHAPES)), n, float, rng.integers(99))
            for n in rng.choice([2, 40, 300], 4)
        ]
        scores[0] = np.clip(rng.beta(0.1, 0.1, 300) * 1.001 - 0.0005, 0, 1)
        parts = [portable.table(Rows(labels_of(len(each)), each)) for each in scores]
        parts[rng.integers(4)] = merging.EMPTY
        return Tables.join([part.as_tables() for part in parts])

    for rng in map(np.random.default_rng, range(40)):
        a = joined(rng)
        b = joined(rng)
        least_bits = rng.choice([0, 0, 1, 30, 55, 63], 4)
        total = merging.add(a, b)
        coarse, bits, _ = merging.coarsen(total, least_bits, np.zeros(4, int), 32)
        for number in range(4):
            expected = reference.added(a.table(number), b.table(number))
            assert_same_counts(total.table(number), expected)
            expected, expected_bits = reference.coarsened(expected, least_bits[number], 32)
            assert_same_counts(coarse.table(number), expected)
            assert bits[number] == expected_bits
        assert coarse.sizes.max() <= 32
        assert coarse.positives.tolist() == (a.positives + b.positives).tolist()


def test_a_default_accumulator_adds_to_one_that_names_1_among_other_labels():
    plain, named = fastroc.Accumulator(), fastroc.Accumulator(pos_label=1)
    plain.update([1, 0], [0.3, 0.2])
    named.update([1, 2], [0.9, 0.4])
    assert (plain + named).compute().roc_auc() == (named + plain).compute().roc_auc() == 0.75
    with pytest.raises(ValueError, match="pos_label"):
        plain.update([1, 2], [0.9, 0.4])


def test_changing_a_result_leaves_the_next_one_as_it_was():
    accumulator = fastroc.ClassAccumulator()
    accumulator.update([[1, 0], [0, 1], [1, 0]], [[0.9, 0.2], [0.1, 0.1], [0.8, 0.0]])
    counts = accumulator.compute()
    counts.roc_auc(None)[:] = 0
    assert counts.roc_auc(None).tolist() == [1, 0.5]
