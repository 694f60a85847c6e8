"""The buffer for plain batches, the rows that wait to be counted, and updates that fail."""

import copy
import inspect
import itertools
import pickle
import sys
import tracemalloc

import numpy as np
import pytest

import fastroc
from fastroc import _scratch, _tuning
from fastroc._sorting import columns, engines
from fastroc.streaming import binary

from ..samples import assert_same_counts, class_problem, labels_of, scores_of


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def validated(monkeypatch):
    """The batches that went through full validation."""
    calls = []
    checked_rows = binary.checked_rows

    def recording_checked_rows(*args, **options):
        calls.append(args)
        return checked_rows(*args, **options)

    monkeypatch.setattr(binary, "checked_rows", recording_checked_rows)
    monkeypatch.setattr(_tuning, "HISTOGRAM_ROWS", 100)
    return calls


@pytest.mark.parametrize(
    ("library", "labels", "scores"),
    [
        ("numpy", "int64", "float16"),
        ("numpy", "bool", "float32"),
        ("numpy", "int64", "float64"),
        ("torch", "int64", "bfloat16"),
        ("torch", "float32", "float32"),
    ],
)
def test_plain_batches_give_the_same_counts(validated, torch, library, labels, scores):
    y = torch.tensor(labels_of(3000)).to(getattr(torch, labels))
    score = torch.tensor(scores_of("logits", 6000, float)).to(getattr(torch, scores))[::2]
    score[:2] = torch.tensor([-0.0, 0.0])
    y, score = (y.numpy(), score.numpy()) if library == "numpy" else (y, score.requires_grad_())
    accumulator, cuts = fastroc.Accumulator(), [0, 20, 50, 51, 400, 420, 900, 2000, 2010, 3000]
    for start, stop in itertools.pairwise(cuts):
        accumulator.update(
            y[start:stop], score[start:stop, None] if start % 2 else score[start:stop]
        )
        if stop == 900:
            earlier = copy.copy(accumulator)
    assert not validated
    assert_same_counts(accumulator.compute(), fastroc.threshold_counts(y, score))
    assert_same_counts(earlier.compute(), fastroc.threshold_counts(y[:900], score[:900]))


@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
@pytest.mark.parametrize(
    ("label", "score"), [(1, np.nan), (0, -np.inf), (2, 0.5), (256, 0.5), (-1, 0.5)]
)
def test_a_bad_batch_among_plain_ones_changes_nothing(validated, torch, dtype, label, score):
    y, scores = torch.tensor(labels_of(40)), torch.linspace(0, 1, 40, dtype=getattr(torch, dtype))
    accumulator = fastroc.Accumulator()
    for _ in range(3):
        accumulator.update(y, scores)
    expected = fastroc.threshold_counts(y.tile(3), scores.tile(3))
    y[33], scores[33] = label, score
    with pytest.raises(ValueError, match="at row 33"):
        accumulator.update(y, scores)
    assert accumulator.compute() == expected


@pytest.mark.parametrize("padding", [-100, np.nan])
@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
def test_padding_is_dropped_from_plain_batches(validated, torch, padding, dtype):
    y, score = (
        torch.tensor(labels_of(600)).float(),
        torch.tensor(scores_of("logits", 600, float)).to(getattr(torch, dtype)),
    )
    y[::7], y[60:120], score[::14] = padding, padding, np.nan
    accumulator = fastroc.Accumulator(ignore_label=padding)
    for batch in zip(y.split(30), score.split(30), strict=True):
        accumulator.update(*batch)
    assert not validated
    for wrong in (y, score.roll(1)), (y.where(y != 1, np.nan if padding == -100 else -100), score):
        with pytest.raises(ValueError, match="at row"):
            accumulator.update(*wrong)
    assert accumulator.compute() == fastroc.threshold_counts(y, score, ignore_label=padding)


def test_weights_in_plain_batches(validated):
    y, score, weight = labels_of(300), scores_of("logits", 300, float), np.arange(300) % 4
    accumulator = fastroc.Accumulator(ignore_label=9)
    for number, rows in enumerate(np.arange(300).reshape(10, 30)):
        weight[rows] = weight[rows] if number % 4 else 1
        accumulator.update(y[rows], score[rows], weight[rows] if number % 4 else None)
    assert not validated
    for wrong in [1, -1], [1, np.nan], [np.inf, 1], [1, 1, 1], [9e299, 9e299]:
        accumulator.update(y[:2], score[:2], np.zeros(2))
        with pytest.raises(ValueError, match="sample_weight"):
            accumulator.update(y[:2], score[:2], np.array(wrong))
    accumulator.update(np.array([9, 1]), score[:2], np.array([5, 0]))
    assert accumulator.compute() == fastroc.threshold_counts(y, score, weight)


def test_what_a_buffer_cannot_read_is_validated_in_full(validated, torch):
    y, score = torch.tensor([1.0, 0, 0, 1]), torch.tensor([0.1, 0.2, 0.3, 0.4])
    negated = torch.complex(score, score).conj().imag[:1]
    for batch in [
        (y[:1], negated),
        (y.double(), score.numpy()),
        (y.numpy(), score.numpy().astype(">f4")),
    ]:
        accumulator = fastroc.Accumulator()
        for each in [(y, score), (y, score), batch]:
            accumulator.update(*each)
        assert accumulator.compute() == sum(
            fastroc.threshold_counts(*each) for each in [(y, score), (y, score), batch]
        )
    for wrong in (y[:3], y.reshape(2, 2)):
        for library in (torch.as_tensor, np.asarray):
            accumulator = fastroc.Accumulator()
            for _ in range(2):
                accumulator.update(library(y == 1), library(score))
            with pytest.raises(ValueError, match="They must"):
                accumulator.update(library(wrong == 1), library(score))


def test_settings_hold_for_plain_batches(validated):
    y, score = np.array([1, 0, 0]), np.array([0.1, 0.2, 0.3])
    for options, totals in [
        ({"pos_label": 0}, (2, 1)),
        ({"ignore_label": 0}, (1, 0)),
        ({"ignore_label": 9}, (1, 2)),
    ]:
        accumulator = fastroc.Accumulator(**options)
        accumulator.update(y, score)
        assert (accumulator.compute().positives, accumulator.compute().negatives) == totals
    for first, second in [(y, 2 * y - 1), (2 * y - 1, y)]:
        accumulator = fastroc.Accumulator()
        accumulator.update(first, score)
        with pytest.raises(ValueError, match="same two classes"):
            accumulator.update(second, score)


@pytest.mark.parametrize(
    ("scores", "max_bytes", "most"),
    [
        (lambda rng, n: rng.random(n), None, 15 * 400_000),  # A table would take 24 bytes a row.
        (
            lambda rng, n: np.arange(n) // 100 / 7,
            None,
            400_000,
        ),  # Sorted ties, which a strided sample would miss.
        (lambda rng, n: rng.random(n).astype(np.float16), None, 700_000),
        (lambda rng, n: rng.random(n), 1 << 19, (1 << 19) + 60_000),  # Python keeps spare tuples.
    ],
)
def test_the_state_is_the_smaller_of_rows_and_table(scores, max_bytes, most, monkeypatch):
    def state_bytes():
        accumulator, before, sizes = (
            fastroc.Accumulator(max_bytes=max_bytes),
            tracemalloc.get_traced_memory()[0],
            [],
        )
        for batch in zip(y.reshape(-1, 4000), score.reshape(-1, 4000), strict=True):
            accumulator.update(*batch)
            _scratch.release()
            sizes.append(tracemalloc.get_traced_memory()[0] - before)
        return max(sizes)

    monkeypatch.setattr(_tuning, "PENDING_BYTES", 1 << 17)
    y, score = labels_of(400_000), scores(np.random.default_rng(0), 400_000)
    state_bytes()  # Compiling allocates too.
    tracemalloc.start()
    try:
        assert state_bytes() < most
    finally:
        tracemalloc.stop()


def test_areas_make_no_table_and_agree_with_it(monkeypatch):
    def figures(counts):
        return np.r_[
            counts.positives, counts.negatives, counts.roc_auc(), counts.average_precision()
        ].tolist()

    y, scores = class_problem(0)
    gaps = np.where(np.arange(600).reshape(150, 4) % 7, np.eye(4)[y], np.nan)
    cases = [
        (
            fastroc.Accumulator(),
            fastroc.threshold_counts(y == 1, scores[:, 1]),
            (y == 1, scores[:, 1]),
        ),
        (fastroc.ClassAccumulator(), fastroc.class_counts(y, scores), (y, scores)),
        (
            fastroc.ClassAccumulator(None, np.nan),
            fastroc.class_counts(gaps, scores, ignore_label=np.nan),
            (gaps, scores),
        ),
    ]
    for accumulator, whole, batch in cases:
        for rows in slice(70), slice(70, None):
            accumulator.update(*(column[rows] for column in batch))
        counts = accumulator.compute()
        accumulator.update(*batch)
        with monkeypatch.context() as patch:
            patch.delattr(engines, "table")
            patch.delattr(columns, "tables")
            assert figures(counts) == figures(whole)
        assert counts.roc_auc(max_fpr=0.3) == whole.roc_auc(max_fpr=0.3)
        assert pickle.loads(pickle.dumps(counts)) == counts == whole
        assert accumulator.compute() == whole + whole


def test_late_columns_are_frozen_too():
    total = sum(
        [fastroc.threshold_counts(labels_of(n), scores_of("logits", n, float)) for n in (50, 3)]
    )
    assert not any(column.flags.writeable for column in (total.fp, total.tp, total.thresholds))
    assert not hasattr(total, "threshold")


def update_failing_at(accumulator, batch, call_number, error):
    """Update, with an error at the start of one of fastroc's calls. Return whether it came."""
    calls = itertools.count()

    def fail_once(frame, event, argument):
        # Python swallows an error that comes while it closes a generator.
        if frame.f_code.co_flags & inspect.CO_GENERATOR:
            return
        if frame.f_globals["__name__"].startswith("fastroc.") and next(calls) == call_number:
            raise error

    earlier_tracer = sys.gettrace()
    sys.settrace(fail_once)
    try:
        accumulator.update(*batch)
    except error:
        return True
    finally:
        sys.settrace(earlier_tracer)
    return False


def update_interrupted_at(accumulator, batch, event_number):
    """Update, with Ctrl-C as a call starts or ends. Return whether it came."""
    events = itertools.count()

    def interrupt_once(frame, event, argument):
        is_ours = frame.f_globals["__name__"].startswith("fastroc.")
        is_generator = frame.f_code.co_flags & inspect.CO_GENERATOR
        # Python looks for signals after a call to C, and not before it.
        can_come = is_ours and not is_generator and event != "c_call"
        if can_come and next(events) == event_number:
            raise KeyboardInterrupt

    sys.setprofile(interrupt_once)
    try:
        accumulator.update(*batch)
    except KeyboardInterrupt:
        return True
    finally:
        sys.setprofile(None)
    return False


@pytest.mark.parametrize("max_bytes", [None, 8192])
@pytest.mark.parametrize("kind", ["float32", "float16", "lists", "classes"])
@pytest.mark.parametrize("n_rows", [10, 900])
def test_after_ctrl_c_a_batch_has_counted_whole_or_not_at_all(kind, max_bytes, n_rows):
    fastroc.set_num_threads(1)
    y = labels_of(n_rows)
    score = scores_of("logits", n_rows, float)
    if kind == "classes":
        start = fastroc.ClassAccumulator(max_bytes=max_bytes, from_logits=True)
        batch = [y, np.column_stack([score, -score])]
    else:
        start = fastroc.Accumulator(max_bytes=max_bytes)
        batch = [y.tolist(), score.tolist()] if kind == "lists" else [y, score.astype(kind)]

    def after_batches(n_batches):
        accumulator = copy.copy(start)
        for _ in range(n_batches):
            accumulator.update(*batch)
        return accumulator

    expected = [after_batches(n_batches).compute() for n_batches in (2, 3, 4)]
    outcomes = set()
    for event_number in itertools.count():
        accumulator = after_batches(2)
        if not update_interrupted_at(accumulator, batch, event_number):
            break
        n_counted = expected.index(accumulator.compute())
        outcomes.add(n_counted)
        accumulator.update(*batch)
        assert accumulator.compute() == expected[n_counted + 1]
    assert outcomes == {0, 1}


@pytest.mark.parametrize(("max_bytes", "error"), [(None, KeyboardInterrupt), (8192, MemoryError)])
@pytest.mark.parametrize("kind", ["float32", "float16", "weighted", "lists", "classes"])
def test_an_update_that_fails_at_any_step_changes_nothing(kind, max_bytes, error, monkeypatch):
    monkeypatch.setattr(_tuning, "PENDING_BYTES", 2000)
    fastroc.set_num_threads(1)
    y = labels_of(900)
    score = scores_of("logits", 900, float)
    batch = {
        "float32": [y, score.astype(np.float32)],
        "float16": [y, score.round(1).astype(np.float16)],
        "weighted": [y, score, np.arange(900) % 3],
        "lists": [y.tolist(), score.tolist()],
        "classes": [y, np.column_stack([score, -score])],
    }[kind]
    first_batch = [column[:10] for column in batch]

    def started():
        accumulator = fastroc.Accumulator(max_bytes=max_bytes)
        if kind == "classes":
            accumulator = fastroc.ClassAccumulator(max_bytes=max_bytes, from_logits=True)
        accumulator.update(*first_batch)
        return accumulator

    before = started().compute()
    undisturbed = started()
    undisturbed.update(*batch)
    after = undisturbed.compute()

    for call_number in itertools.count():
        accumulator = started()
        if not update_failing_at(accumulator, batch, call_number, error):
            break
        assert accumulator.compute() == before
        accumulator.update(*batch)
        assert accumulator.compute() == after
    assert call_number > 10
    assert accumulator.compute() == after


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.int64])
@pytest.mark.parametrize("n_batches", [1, 3])
def test_pending_logits_get_their_softmax_once(dtype, n_batches):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 4, 90)
    logits = rng.normal(scale=3, size=(90, 4)).astype(dtype)
    accumulator = fastroc.ClassAccumulator(from_logits=True)
    for batch in zip(np.split(y, n_batches), np.split(logits, n_batches), strict=True):
        accumulator.update(*batch)

    # The copies share the pending batches, and each counts them.
    expected = fastroc.class_counts(y, logits, from_logits=True)
    assert copy.copy(accumulator).compute() == expected
    assert (fastroc.ClassAccumulator() + accumulator).compute() == expected
    assert accumulator.compute() == expected


def test_tied_logits_with_distinct_probabilities_stay_pending(monkeypatch):
    monkeypatch.setattr(_tuning, "PENDING_BYTES", 20_000)
    monkeypatch.delattr(columns, "tables")
    rng = np.random.default_rng(0)
    accumulator = fastroc.ClassAccumulator(from_logits=True)
    for _ in range(20):
        logits = rng.normal(size=(200, 20)).round(1).astype(np.float32)
        accumulator.update(np.arange(200) % 20, logits)
    assert accumulator.compute().roc_auc() == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("one_hot", [False, True])
@pytest.mark.parametrize(("gap", "is_refused"), [(36.0, False), (38.0, True), (np.inf, True)])
def test_update_refuses_a_wrong_class_that_rounds_to_one(gap, is_refused, one_hot):
    y = np.array([0, 1, 0])
    if one_hot:
        y = np.eye(2)[y]
    # The first row rounds to 1 as well, but for the right class.
    logits = [[100.0, 0.0], [0.0, 1.0], [-gap, 0.0]]
    accumulator = fastroc.ClassAccumulator(from_logits=True)
    if is_refused:
        with pytest.raises(ValueError, match="rounds to 1"):
            accumulator.update(y, logits)
    else:
        accumulator.update(y, logits)
    assert accumulator.compute().positives.sum() == (0 if is_refused else 3)
