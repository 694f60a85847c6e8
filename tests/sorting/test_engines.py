"""Sorting and counting, on both sides of every switch-over. CI repeats this for other targets."""

import itertools
import math
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest

import fastroc
from fastroc import _constants, _scratch, _threads, _tuning
from fastroc._kernels import flags, network, prefixes, ranks, sort
from fastroc._sorting import engines, portable, radix
from fastroc._sorting.radix import partitioning
from fastroc._sorting.rows import Rows
from fastroc._tables.areas import PRECISION_AREA, RecallArea

from .. import oracle, reference
from ..samples import SHAPES, Guarded, assert_same_counts, labels_of, problem, scores_of

FLOATS = [np.float32, np.float64]
SWITCHES = [
    network.INSERTION_ROWS,
    network.GROUP,
    flags.BATCH,
    5 * network.GROUP,
    ranks.BATCH,
    sort.POSITION_ROWS,
    _constants.NETWORK_ROWS,
]


def check_against_numpy(y, score, weight=None):
    kept = slice(None) if weight is None else weight > 0
    thresholds, rows = np.unique(score[kept], return_inverse=True)
    mass = np.ones(len(y)) if weight is None else weight
    gained, lost = (np.bincount(rows, (mass * side)[kept])[::-1] for side in (y, 1 - y))
    tp, fp = gained.cumsum(), lost.cumsum()
    counts = fastroc.threshold_counts(y, score, weight)
    np.testing.assert_array_equal(counts.thresholds, thresholds[::-1], strict=True)
    np.testing.assert_array_equal([counts.tp, counts.fp], [tp, fp])
    auc = (lost * (tp - gained / 2)).sum() / (tp[-1] * fp[-1])
    ours = fastroc.roc_auc_score(y, score, sample_weight=weight)
    assert ours == counts.roc_auc() == pytest.approx(auc, abs=0 if weight is None else 1e-14)
    ours = fastroc.average_precision_score(y, score, sample_weight=weight)
    assert (
        ours
        == counts.average_precision()
        == pytest.approx((gained * tp / (tp + fp)).sum() / tp[-1], abs=1e-14)
    )


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_at_every_switch_over(shape, dtype):
    for n in [2, 3, *(size + step for size in SWITCHES for step in (-1, 0, 1))]:
        y, score = labels_of(n), scores_of(shape, n, dtype)
        check_against_numpy(y, score)
        check_against_numpy(y, score, (np.arange(n) + 1) % 5 / 2)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_with_and_without_a_first_pass(shape, dtype):
    for n in (_tuning.PARTITION_ROWS, _tuning.PARTITION_ROWS + 1):
        check_against_numpy(labels_of(n), scores_of(shape, n, dtype))
        check_against_numpy(labels_of(n), scores_of(shape, n, dtype), (np.arange(n) + 1) % 5 / 2)


@pytest.mark.parametrize("scale", ["full size", "miniature"])
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", SHAPES)
def test_curves_orders_and_segments_agree_with_the_portable_engine(request, scale, shape, dtype):
    if scale == "miniature":
        request.getfixturevalue("miniature")
    for n, prevalence in [(2, 0.5), (45, 0.5), (700, 0.05), (700, 0.5)] + [(20_000, 0.5)] * (
        scale == "full size"
    ):
        y, score, weight = (
            labels_of(n, 1, prevalence),
            scores_of(shape, n, dtype),
            (np.arange(n) // 40 + 1) % 3 / 2,
        )
        curves = fastroc.roc_curve, fastroc.precision_recall_curve, fastroc.det_curve
        for curve, drop, each in itertools.product(curves, (False, True), (None, weight)):
            with reference.without_the_sorting_kernels():
                expected = curve(y, score, sample_weight=each, drop_intermediate=drop)
            for ours, theirs in zip(
                curve(y, score, sample_weight=each, drop_intermediate=drop), expected, strict=True
            ):
                np.testing.assert_array_equal(ours, theirs, strict=True)
                assert ours.flags.c_contiguous
        rows, offsets = (
            Rows(y, score),
            np.sort(np.r_[0, 0, n, n, np.random.default_rng(n).integers(0, n, n // 12)]),
        )
        np.testing.assert_array_equal(radix.placements(rows), reference.placements(rows))
        order, marks, thresholds = engines.order(rows)
        last = marks >= 2
        np.testing.assert_array_equal(marks & 1, rows.labels[order])
        expected, expected_last = portable.order(rows)
        np.testing.assert_array_equal(thresholds, score[expected[expected_last]], strict=True)
        np.testing.assert_array_equal(
            [score[order], last, np.sort(order)], [score[expected], expected_last, range(n)]
        )
        for each in (rows, Rows(y, score, weight)):
            for ours, theirs in zip(
                engines.tables(each, offsets), reference.tables(each, offsets), strict=True
            ):
                np.testing.assert_array_equal(ours, theirs, strict=True)


@pytest.mark.parametrize(
    "weights", [lambda rng, n: np.full(n, 0.1), lambda rng, n: rng.lognormal(0, 3, n)]
)
@pytest.mark.parametrize("shape", ["logits", "few values"])
def test_weighted_areas_agree_on_every_engine_to_1e_14(shape, weights):
    for n in (3000, 100_000, 400_000):
        given, weight = (
            (labels_of(n), scores_of(shape, n, float)),
            weights(np.random.default_rng(0), n),
        )
        for metric in (fastroc.roc_auc_score, fastroc.average_precision_score):
            with reference.without_the_sorting_kernels():
                expected = metric(*given, sample_weight=weight)
            assert metric(*given, sample_weight=weight) == pytest.approx(expected, abs=1e-14)


@pytest.mark.parametrize("dtype", FLOATS)
def test_the_most_buckets_and_chunks_with_buckets_that_need_a_split(dtype):
    n = _tuning.MOST_BUCKETS * _constants.NETWORK_ROWS + 77
    assert n > 2 * _tuning.MOST_CHUNKS_PER_THREAD * _tuning.COUNTED_CHUNK_ROWS
    y, score = labels_of(n), scores_of("probabilities", n, dtype)
    positives, negatives = np.sort(score[y == 1]), np.sort(score[y == 0])
    wins = sum(int(negatives.searchsorted(positives, side).sum()) for side in ("left", "right"))
    auc = wins / (2 * len(positives) * len(negatives))
    counts = fastroc.threshold_counts(y, score)
    assert fastroc.roc_auc_score(y, score) == counts.roc_auc() == auc
    assert fastroc.average_precision_score(y, score) == counts.average_precision()
    np.testing.assert_array_equal(counts.thresholds, np.unique(score)[::-1])


@pytest.mark.parametrize("dtype", FLOATS)
def test_a_tie_of_most_rows_with_and_without_a_neighbour_that_no_sample_shows(dtype):
    n = 3 * _tuning.CHUNK_ROWS
    y = labels_of(n)
    weight = (np.arange(n) + 1) % 5 / 2
    for tie in (0.5, 0, -2):
        score = np.where(np.arange(n) % 10, tie, scores_of("logits", n, dtype)).astype(dtype)
        check_against_numpy(y, score)
        check_against_numpy(y, score, weight)
        check_against_numpy(y, score, weight * (score != tie))
    score[:] = 0.5
    for row, towards in ((n - 2, 0), (1, 1)):
        score[row] = np.nextafter(score[row], dtype(towards))
        check_against_numpy(y, score)
        check_against_numpy(y, score, weight)


@pytest.mark.parametrize("job", [fastroc.roc_auc_score, fastroc.average_precision_score])
def test_a_weighted_tie_of_most_rows_takes_no_more_memory_than_distinct_scores(job):
    n = 1_000_000
    y = labels_of(n)
    weight = np.random.default_rng(0).random(n)
    distinct = scores_of("probabilities", n, float)
    fastroc.set_num_threads(1)
    peaks = []
    for score in (distinct, np.where(np.arange(n) % 100, 0, distinct)):
        _scratch.release()
        tracemalloc.start()
        job(y, score, sample_weight=weight)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] <= peaks[0]


def test_large_input_is_shared_among_threads(monkeypatch):
    asked, submit = [], _threads._pool.submit
    monkeypatch.setattr(_threads._pool, "submit", lambda jobs: asked.extend(jobs) or submit(jobs))
    for threads, n, helpers in [
        (3, 400_000, 4),
        (3, 2 * _tuning.ROWS_PER_THREAD - 1, 0),
        (1, 400_000, 0),
    ]:
        fastroc.set_num_threads(threads)
        asked.clear()
        fastroc.roc_auc_score(labels_of(n), scores_of("logits", n, float))
        assert len(asked) == helpers


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", SHAPES)
def test_few_weighted_rows_get_the_radix_engines_bits(shape, dtype):
    for n in (2, 1000, _tuning.FEW_ROWS):
        weight = np.random.default_rng(n).random(n) * (np.arange(n) % 7 < 6)
        rows = Rows(labels_of(n), scores_of(shape, n, dtype), weight)
        assert_same_counts(engines.few.table(rows), radix.table(rows))
        for area in (RecallArea(1.0), RecallArea(0.3), PRECISION_AREA):
            assert engines.few.area(rows, area) == radix.area(rows, area)


def test_the_chooser():
    labels = labels_of(_tuning.HISTOGRAM_ROWS)
    half = scores_of("logits", _tuning.HISTOGRAM_ROWS, np.float16)
    rows = Rows(labels, half.astype(float))
    few = rows.cut(slice(_tuning.FEW_ROWS))
    assert engines.choose(Rows(labels, half)) is engines.histogram
    assert engines.choose(few) is engines.few
    assert engines.choose(rows.cut(slice(_tuning.FEW_ROWS + 1))) is radix
    assert engines.choose(few._replace(weights=few.scores)) is engines.few


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", SHAPES)
def test_threaded_sizes_give_one_answer_on_any_number_of_threads(shape, dtype):
    n = 4 * _tuning.ROWS_PER_THREAD + 7
    y, score, weight = (
        labels_of(n, prevalence=0.2),
        scores_of(shape, n, dtype),
        np.random.default_rng(0).random(n),
    )
    check_against_numpy(y, score)
    results = set()
    for threads in (1, 2, 4):
        fastroc.set_num_threads(threads)
        metrics = fastroc.roc_auc_score, fastroc.average_precision_score
        results.add(
            tuple(
                metric(y, score, sample_weight=each)
                for metric in metrics
                for each in (None, weight)
            )
        )
    assert len(results) == 1


@pytest.mark.usefixtures("miniature")
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", SHAPES)
def test_many_slices_chunks_and_blocks(shape, dtype):
    for seed, n in enumerate([17, 40, 333, 2500]):
        y, score = labels_of(n, seed), scores_of(shape, n, dtype, seed)
        check_against_numpy(y, score)
        check_against_numpy(y, score, (np.arange(n) // 50 + 1) % 2 * 0.5)


@pytest.mark.parametrize("dtype", [np.uint32, np.uint64, np.int64])
@pytest.mark.parametrize("bits", [1, 2, 9, 20, 31, 32, 33, 63])
def test_nested_splits_and_keys_near_either_end(dtype, bits):
    rng, n = np.random.default_rng(bits), 60_000
    score = rng.integers(0, 2 ** min(bits, 8 * dtype().itemsize), n, dtype) >> rng.choice(
        [0, 9, 18, 27], n
    ).astype(dtype)
    for each in (
        score,
        ~score,
        np.where(np.arange(n) % 2, score, np.iinfo(dtype).max - score)[:3000],
    ):
        check_against_numpy(labels_of(len(each)), each)
        check_against_numpy(labels_of(len(each)), each, (np.arange(len(each)) + 1) % 3 / 2)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    "length", [2, ranks.LONG_TIE, ranks.LONG_TIE + 1, 2 * ranks.LONG_TIE, 3000]
)
def test_one_tie_of_any_length_anywhere(dtype, length):
    for start in (0, 1, 5, 2040, 4100):
        score = np.arange(7200, dtype=dtype)
        score[start : start + length] = start
        check_against_numpy(labels_of(len(score), start), score)


@pytest.fixture
def one_bucket(monkeypatch):
    """Partition all scores that are not negative into one bucket."""
    plan = partitioning.BucketPlan(np.zeros(3, np.uint64), np.uint16([0, 1, 2]), 1)
    monkeypatch.setattr(partitioning, "plan_buckets", lambda scores: plan)


@pytest.mark.usefixtures("one_bucket")
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    ("n_keys", "is_ranked_densely", "is_counted_densely"),
    [
        (2, True, False),  # Here ties overflow a byte, and only ranking has wider cells.
        (200, True, False),
        (4096, True, True),
        (2**19 - 1, True, True),
        (2**19 + 1, False, False),
        (2**22, False, False),
    ],
)
def test_both_sides_of_the_histograms_limits(
    monkeypatch, dtype, n_keys, is_ranked_densely, is_counted_densely
):
    n = _tuning.PARTITION_ROWS + 1
    steps = np.random.default_rng(n).integers(0, n_keys, n)
    steps[:2] = 0, n_keys - 1
    y = labels_of(n)
    score = (1 + steps * np.finfo(dtype).eps).astype(dtype)
    check_against_numpy(y, score)

    # A sort writes over most of its workspace, and a histogram does not.
    workspace = np.empty(_constants.workspace_bytes(n), np.uint8)
    monkeypatch.setattr(radix.chunks.Chunk, "_workspace", lambda chunk: workspace)
    for metric, is_dense in [
        (fastroc.roc_auc_score, is_ranked_densely),
        (fastroc.average_precision_score, is_counted_densely),
    ]:
        workspace[:] = 0
        metric(y, score)
        assert workspace.any() != is_dense


@pytest.mark.usefixtures("one_bucket")
@pytest.mark.parametrize(("dtype", "bytes_a_row"), [(np.float32, 9), (np.float64, 17)])
def test_a_long_bucket_is_sorted_within_a_workspace_that_suits_its_scores(
    monkeypatch, dtype, bytes_a_row
):
    n = _tuning.PARTITION_ROWS + 1
    make_workspace = radix.chunks.Chunk._workspace
    spaces = []

    def guarded_workspace(chunk):
        n_bytes = len(make_workspace(chunk))
        assert n_bytes <= _constants.SORT_SCRATCH_BYTES + bytes_a_row * n
        space = Guarded(np.full(n_bytes, 0xA5, np.uint8), sentinel=0xA5, margin=4096)
        spaces.append(space)
        return space.array

    monkeypatch.setattr(radix.chunks.Chunk, "_workspace", guarded_workspace)
    check_against_numpy(labels_of(n), scores_of("probabilities", n, dtype))
    assert spaces
    assert all(space.is_intact() for space in spaces)


@pytest.mark.usefixtures("one_bucket")
def test_a_histogram_of_bytes_gives_way_before_its_sums_overflow():
    for n in (250_000, 270_000, 600_000):  # Each of 16 lanes may hold 16,384 rows.
        score = (1 + np.random.default_rng(n).integers(0, 2**16, n) * 2.0**-23).astype(np.float32)
        check_against_numpy(labels_of(n), score)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("n", [100, _tuning.FEW_ROWS + 1, 2 * _tuning.PARTITION_ROWS + 3])
def test_one_bad_value_is_found_wherever_no_sample_looks(n, dtype):
    for row, weight in itertools.product((1, n // 2 + 1, n - 1), (None, np.ones(n))):
        for column, bad in [(1, np.nan), (1, np.inf), (1, -np.inf), (0, 2)]:
            given = [labels_of(n), scores_of("logits", n, dtype)]
            given[column][row] = bad
            for metric in (
                fastroc.roc_auc_score,
                fastroc.average_precision_score,
                fastroc.roc_curve,
            ):
                with pytest.raises(ValueError, match=f"at row {row}" if column else "y_true"):
                    metric(*given, sample_weight=weight)


@pytest.mark.parametrize("n", [700, _tuning.FEW_ROWS + 700])
def test_a_tie_that_ends_at_any_place_of_a_batch_among_rare_positives(n):
    for end, tied in itertools.product(range(254, 260), ((1, 0, 0), (0, 0, 1))):
        y, score = labels_of(n, end, 0.02), np.geomspace(1e9, 1e-9, n)
        y[end - 2 : end + 1], score[end - 2 : end + 1] = tied, score[end]
        check_against_numpy(y, score)
        with reference.without_the_sorting_kernels():
            expected = fastroc.average_precision_score(y, score)
        assert fastroc.average_precision_score(y, score) == expected


@pytest.mark.parametrize("n", [3000, sort.POSITION_ROWS + 3000])
@pytest.mark.parametrize("n_close", [1, 2, prefixes.FEW_TIES, prefixes.FEW_TIES + 1, 40])
def test_keys_that_32_bits_cannot_tell_apart(n, n_close):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        score = rng.random(n)
        # Some rows get a true tie with one of two others, and some a score just above theirs.
        rows = rng.choice(n, n_close + 2, replace=False)
        near = score[rng.choice(rows[:2], n_close)]
        score[rows[2:]] = near + rng.integers(0, 3, n_close) * np.spacing(near)
        check_against_numpy(labels_of(n, seed), score)


@pytest.mark.parametrize("n", [50, 3000, sort.POSITION_ROWS + 3000, 100_000])
@pytest.mark.parametrize("shape", SHAPES)
def test_float32_scores_that_were_widened(shape, n):
    check_against_numpy(labels_of(n), scores_of(shape, n, np.float32).astype(np.float64))


@pytest.mark.parametrize(
    "dtype", [np.int8, np.uint8, np.int32, np.uint32, np.int64, np.uint64, np.float16]
)
def test_other_dtypes_over_their_whole_range(dtype):
    for n in (300, _tuning.PARTITION_ROWS + 1):
        score = scores_of("any bits", n, dtype)
        limits = np.finfo(dtype) if dtype is np.float16 else np.iinfo(dtype)
        score[:4] = limits.min, limits.max, limits.max, limits.min
        check_against_numpy(labels_of(n), score)


@pytest.mark.parametrize("dtype", FLOATS)
def test_keys_that_differ_only_in_their_top_bit_do_not_tie(dtype):
    high = np.array([0.75], dtype)
    word = f"u{high.itemsize}"
    low = (-high.view(word)).view(dtype)
    check_against_numpy(np.array([1, 0, 0, 1]), np.concatenate([high, low, high, low]))


@pytest.mark.usefixtures("both_scales")
@pytest.mark.parametrize("weighted", [False, True])
def test_against_the_exact_oracle(weighted):
    for seed in range(25):
        y, score, weight = problem(seed, weighted=weighted)
        counts = fastroc.threshold_counts(y, score, weight)
        assert list(zip(counts.thresholds, counts.tp, counts.fp, strict=True)) == oracle.table(
            y, score, weight
        )
        auc, ap = (
            float(oracle.roc_auc(y, score, weight)),
            float(oracle.average_precision(y, score, weight)),
        )
        assert fastroc.roc_auc_score(y, score, sample_weight=weight) == pytest.approx(
            auc, abs=1e-15 * weighted
        )
        assert fastroc.average_precision_score(y, score, sample_weight=weight) == pytest.approx(
            ap, abs=1e-15
        )


def test_a_perfect_model_scores_exactly_one():
    for n in range(2, 60):
        score, weight = np.arange(n) / n, np.random.default_rng(n).random(n)
        y = score >= 0.5
        assert fastroc.roc_auc_score(y, score) == fastroc.average_precision_score(y, score) == 1
        assert 1 - 1e-15 < fastroc.roc_auc_score(y, score, sample_weight=weight) <= 1
        assert fastroc.roc_auc_score(y, -score, sample_weight=weight) == 0


def test_pair_counts_past_64_bits():
    y, score, _ = problem(0, 50)
    small = huge = fastroc.threshold_counts(y, score)
    for _ in range(50):
        huge = huge + huge
    assert huge.positives * huge.negatives > 2**100
    assert huge.roc_auc() == small.roc_auc() == float(Fraction(oracle.roc_auc(y, score)))
    for name in ("average_precision", "ks", "pr_auc", "break_even"):
        assert math.isclose(getattr(huge, name)(), getattr(small, name)(), abs_tol=1e-15)
    np.testing.assert_allclose(huge.mcc, small.mcc, atol=1e-15)
    for _ in range(6):
        huge = huge + huge
    with pytest.raises(OverflowError):
        huge + huge
