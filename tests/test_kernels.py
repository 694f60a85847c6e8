"""The ordering and the tallies, on both sides of every switch-over. CI repeats this for other processors."""

import math
import re
from fractions import Fraction

import llvmlite.binding as llvm
import numba
import numpy as np
import pytest

import fastroc
from fastroc import _tuning
from fastroc._kernels import network, ranks, sort

from . import oracle
from .samples import SHAPES, labels_of, problem, scores_of

pytestmark = pytest.mark.usefixtures("compiled")
FLOATS = [np.float32, np.float64]
SWITCHES = [
    sort.TINY,
    network.BLOCK,
    5 * network.BLOCK,
    sort.LEAF,
    _tuning.SMALL,
    _tuning.CHUNK_ROWS,
    2 * _tuning.CHUNK_ROWS,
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
    assert ours == counts.average_precision() == pytest.approx((gained * tp / (tp + fp)).sum() / tp[-1], abs=1e-14)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_at_every_switch_over(shape, dtype):
    for n in [2, 3, *(size + step for size in SWITCHES for step in (-1, 0, 1))]:
        y, score = labels_of(n), scores_of(shape, n, dtype)
        check_against_numpy(y, score)
        check_against_numpy(y, score, (np.arange(n) + 1) % 5 / 2)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", SHAPES)
def test_threaded_sizes_give_one_answer_on_any_number_of_threads(shape, dtype):
    n = 4 * _tuning.ROWS_PER_THREAD + 7
    y, score, weight = labels_of(n, prevalence=0.2), scores_of(shape, n, dtype), np.random.default_rng(0).random(n)
    check_against_numpy(y, score)
    results = set()
    for threads in (1, 2, 4):
        fastroc.set_num_threads(threads)
        metrics = fastroc.roc_auc_score, fastroc.average_precision_score
        results.add(tuple(metric(y, score, sample_weight=each) for metric in metrics for each in (None, weight)))
    assert len(results) == 1


@pytest.mark.usefixtures("miniature")
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", SHAPES)
def test_many_slices_chunks_and_blocks(shape, dtype):
    for seed, n in enumerate([17, 40, 333, 2500]):
        y, score = labels_of(n, seed), scores_of(shape, n, dtype, seed)
        check_against_numpy(y, score)
        check_against_numpy(y, score, (np.arange(n) // 50 + 1) % 2 * 0.5)


@pytest.mark.parametrize("dtype", [np.uint32, np.uint64])
@pytest.mark.parametrize("bits", [1, 2, 9, 20, 31, 32, 33, 64])
def test_the_sort_alone_with_nested_splits(dtype, bits):
    rng = np.random.default_rng(bits)
    items = rng.integers(0, 2 ** min(bits, 8 * dtype().itemsize), 150_000, dtype)
    items >>= rng.choice([0, 9, 18, 27], len(items)).astype(dtype)
    for payload in (None, np.arange(len(items), dtype=np.float64)):
        result = items.copy()
        sort.sort_buckets(result, payload, np.array([0, len(items)]), True)
        np.testing.assert_array_equal(result >> 1, np.sort(items >> 1))
        np.testing.assert_array_equal(np.sort(result), np.sort(items))
        if payload is not None:
            np.testing.assert_array_equal(items[payload.astype(int)], result)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("length", [2, ranks.LONG_TIE, ranks.LONG_TIE + 1, 2 * ranks.LONG_TIE, 3000])
def test_one_tie_of_any_length_anywhere(dtype, length):
    for start in (0, 1, 5, 2040, 4100):
        score = np.arange(7200, dtype=dtype)
        score[start : start + length] = start
        check_against_numpy(labels_of(len(score), start), score)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("span", [2, 64, 65, 5000, 2**16, 2**16 + 1, 2**17, 2**17 + 1])
def test_both_sides_of_the_histograms_limits(dtype, span):
    for n in (sort.LEAF + 1, 2**17 // ranks.KEYS_PER_ROW - 9, 2**17 // ranks.KEYS_PER_ROW, _tuning.SMALL):
        steps = np.random.default_rng(n).integers(0, span, n)
        steps[:2] = 0, span - 1
        y, score = labels_of(n), (1 + steps * np.finfo(dtype).eps).astype(dtype)
        # Labels of -1 and 1 go past the lean path, which has no histogram.
        assert fastroc.roc_auc_score(2 * y - 1, score) == fastroc.threshold_counts(y, score).roc_auc()


def test_keys_that_32_bits_cannot_tell_apart():
    score = np.random.default_rng(0).random(3000)
    for y in ([1, 0], [0, 1]):
        score[1] = np.nextafter(score[0], 1)
        check_against_numpy(np.r_[y, labels_of(2998)], score)


@pytest.mark.parametrize(
    ("triple", "processor", "vector_minimum"),
    [("aarch64-unknown-linux-gnu", "", r"umin\tv"), ("x86_64-unknown-linux-gnu", "x86-64-v4", r"vpminud\t%zmm")],
)
def test_the_network_compiles_for_other_processors(triple, processor, vector_minimum):
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    try:
        machine = llvm.Target.from_triple(triple).create_target_machine(processor, codemodel="small")
    except RuntimeError:
        pytest.skip(f"this LLVM cannot target {triple}")
    compiled = numba.njit("void(uint32[::1], int64)", _nrt=False)(network.sort_words)
    module = llvm.parse_assembly(compiled.inspect_llvm(compiled.signatures[0]))
    module.triple, module.data_layout = triple, str(machine.target_data)
    assert len(re.findall(vector_minimum, machine.emit_assembly(module))) > 50


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.uint32, np.int64, np.uint64, np.float16])
def test_other_dtypes_over_their_whole_range(dtype):
    for n in (300, 3 * _tuning.SMALL):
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
        assert list(zip(counts.thresholds, counts.tp, counts.fp, strict=True)) == oracle.table(y, score, weight)
        auc, ap = float(oracle.roc_auc(y, score, weight)), float(oracle.average_precision(y, score, weight))
        assert fastroc.roc_auc_score(y, score, sample_weight=weight) == pytest.approx(auc, abs=1e-15 * weighted)
        assert fastroc.average_precision_score(y, score, sample_weight=weight) == pytest.approx(ap, abs=1e-15)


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
