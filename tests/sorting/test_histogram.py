import numpy as np
import pytest

import fastroc
from fastroc import _tuning
from fastroc._sorting import engines, histogram, portable, radix
from fastroc._sorting.rows import Rows
from fastroc._tables.areas import PAIR_AREA, PRECISION_AREA, RecallArea

from ..samples import assert_same_counts, assert_same_result, labels_of

pytestmark = pytest.mark.usefixtures("miniature")


def narrow(kind, n, seed=0):
    """Any finite bits, both zeros and the extremes among them. Odd seeds have many ties."""
    rng = np.random.default_rng([seed, n])
    bits = rng.choice(
        np.r_[
            0, 0x8000, 0x7F7F, 0xFF7F, 0x7BFF, 0xFBFF, 1, rng.integers(1 << 16, size=seed % 2 or n)
        ],
        n,
    )
    if kind == "bfloat16":
        scores = (bits << 16).astype(np.uint32).view(np.float32)
    else:
        scores = bits.astype(f"u{np.dtype(kind).itemsize}").view(kind)
    return np.where(np.isfinite(scores), scores, scores.dtype.type(0))


@pytest.mark.parametrize("kind", ["float16", "bfloat16", "int8", "uint8", "int16", "uint16"])
def test_the_same_bits_on_both_sides_of_the_switch_over(kind):
    for seed, n in enumerate([_tuning.HISTOGRAM_ROWS - 1, _tuning.HISTOGRAM_ROWS, 101, 700, 1500]):
        rows = Rows(labels_of(n, seed), narrow(kind, n, seed))
        assert (engines.choose(rows) is histogram) == (seed > 0)
        engine = (
            histogram if seed == 0 else engines
        )  # The sort of every dtype would take long to compile.
        columns = zip(engine.table(rows).columns, portable.table(rows).columns, strict=True)
        for ours, expected in columns:
            assert (ours.dtype, ours.tobytes()) == (expected.dtype, expected.tobytes())
        for area in (PAIR_AREA, PRECISION_AREA, RecallArea(0.3)):
            assert engine.area(rows, area) == portable.area(rows, area)


def test_long_parts_strides_and_one_score(monkeypatch):
    monkeypatch.setattr(_tuning, "HISTOGRAM_PART_ROWS", 10_000)
    y, score = labels_of(9000), narrow("float16", 9000)
    for rows in Rows(y, score), Rows(y[::-2], score[::2]), Rows(y, np.full(9000, -0.0, np.float16)):
        assert_same_counts(histogram.table(rows), portable.table(rows))


@pytest.mark.parametrize("row", [1, 598])
def test_a_score_that_the_sample_missed_goes_to_the_sort(row):
    rows = Rows(labels_of(600), np.ones(600, np.float32))
    rows.scores[row] = np.nextafter(np.float32(1), 2)
    assert engines.choose(rows) is histogram
    assert_same_counts(engines.table(rows), portable.table(rows))
    assert engines.area(rows, PAIR_AREA) == portable.area(rows, PAIR_AREA) != 0.5


def test_other_rows_are_sorted():
    y, score = labels_of(600), narrow("float16", 600)
    for rows in (
        Rows(y, score, np.ones(600)),
        Rows(y, score.astype(">f2")),
        Rows(y, np.float32(score)),
    ):
        assert engines.choose(rows) is radix


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize(
    ("label", "score"), [(1, np.nan), (0, -np.nan), (1, np.inf), (0, -np.inf), (2, 0.5)]
)
def test_bad_rows_are_named(dtype, label, score):
    y, scores = labels_of(600), np.ones(600, dtype)
    y[433], scores[433] = label, score
    with pytest.raises(ValueError, match="at row 433"):
        fastroc.threshold_counts(y, scores)


def as_bfloat16(scores, library):
    if library == "torch":
        return pytest.importorskip("torch").tensor(scores, requires_grad=True).bfloat16()
    return scores.astype(pytest.importorskip("ml_dtypes").bfloat16)


@pytest.mark.parametrize("step", [1, 2])
@pytest.mark.parametrize("library", ["torch", "ml_dtypes"])
def test_bfloat16_is_counted_by_its_bits_and_reads_as_float32(monkeypatch, library, step):
    y, score = labels_of(1400)[::step], narrow("bfloat16", 1400)
    given, score = as_bfloat16(score, library)[::step], score[::step]
    expected_counts, expected_curve = (
        fastroc.threshold_counts(y, score),
        fastroc.roc_curve(y, score),
    )

    counted, count = [], histogram._count
    monkeypatch.setattr(histogram, "_count", lambda rows: counted.append(rows) or count(rows))
    assert_same_counts(fastroc.threshold_counts(y, given), expected_counts)
    assert_same_result(fastroc.roc_curve(y, given), expected_curve)
    assert fastroc.roc_auc_score(y, given) == expected_counts.roc_auc()
    assert [rows.scores.itemsize for rows in counted] == [2, 2, 2]


@pytest.mark.parametrize("library", ["torch", "ml_dtypes"])
def test_bfloat16_beside_input_that_needs_validation(library):
    y, score = labels_of(600), narrow("bfloat16", 600)
    given, weight = as_bfloat16(score, library), np.arange(600.0)
    for labels, options in [
        (2 * y - 1, {}),
        (y.tolist(), {}),
        (y, {"pos_label": 0}),
        (y, {"sample_weight": weight}),
        (np.where(weight < 9, -1, y), {"ignore_label": -1}),
    ]:
        ours = fastroc.threshold_counts(labels, given, **options)
        assert_same_counts(ours, fastroc.threshold_counts(labels, score, **options))

    with pytest.raises(ValueError, match="599 rows"):
        fastroc.roc_auc_score(y[1:], given)
    score[433] = np.nan
    with pytest.raises(ValueError, match="at row 433"):
        fastroc.roc_auc_score(y, as_bfloat16(score, library))
