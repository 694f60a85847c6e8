"""Scratch memory is used again, stays within its bounds, and is never shared."""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fastroc
from fastroc import _scratch, _tuning

from .samples import labels_of, run_python, scores_of

LENGTH = 100_000


@pytest.fixture(autouse=True)
def _no_blocks(monkeypatch):
    monkeypatch.setattr(_scratch, "_leases", {})
    monkeypatch.setattr(_scratch, "_watched_until", 0.0)


def test_an_idle_block_serves_the_next_array_of_about_its_size():
    address = _scratch.empty(LENGTH).ctypes.data
    held = _scratch.held_bytes()
    for length, dtype in (LENGTH + 10, np.int64), (2 * LENGTH, np.float32):
        array = _scratch.empty(length, dtype)
        assert (array.shape, array.dtype, array.ctypes.data) == ((length,), dtype, address)
        del array
    assert _scratch.held_bytes() == held


@pytest.mark.parametrize(
    "view_of", [lambda array: array[5:][::2], lambda array: array.view(np.uint8), memoryview]
)
def test_a_block_is_not_handed_out_while_any_view_of_it_lives(view_of):
    view = view_of(_scratch.empty(LENGTH))
    assert not np.shares_memory(np.asarray(view), _scratch.empty(LENGTH))


def test_no_more_than_the_bound_is_kept(monkeypatch):
    monkeypatch.setattr(_tuning, "MOST_SCRATCH_BYTES", 20 * LENGTH)
    arrays = [_scratch.empty(LENGTH) for _ in range(5)]
    assert [len(array) for array in arrays] == [LENGTH] * 5
    assert 16 * LENGTH <= _scratch.held_bytes() <= 20 * LENGTH


def test_large_blocks_that_do_not_suit_a_call_are_freed_before_it_takes_more(monkeypatch):
    monkeypatch.setattr(_tuning, "LASTING_SCRATCH_BYTES", LENGTH)
    _scratch.empty(LENGTH)
    _scratch.empty(3 * LENGTH)
    assert _scratch.held_bytes() < 8 * 4 * LENGTH


def test_a_large_block_that_is_used_again_is_watched_again(monkeypatch):
    monkeypatch.setattr(_tuning, "LASTING_SCRATCH_BYTES", LENGTH)
    monkeypatch.setattr(_tuning, "WATCHED_SCRATCH_BYTES", LENGTH)
    starts = []
    monkeypatch.setattr(_scratch, "_start_watching", lambda: starts.append(True))
    addresses = [_scratch.empty(LENGTH).ctypes.data for _ in range(2)]
    assert addresses[0] == addresses[1]
    assert len(starts) == 2


def test_growing_arrays_leave_only_one_block_behind():
    for length in range(LENGTH, 4 * LENGTH, LENGTH // 2):
        _scratch.empty(length)
    assert _scratch.held_bytes() < 8 * 4 * LENGTH


def test_large_blocks_go_back_once_they_lie_idle(monkeypatch):
    monkeypatch.setattr(_tuning, "LASTING_SCRATCH_BYTES", 10 * LENGTH)
    monkeypatch.setattr(_tuning, "SCRATCH_IDLE_SECONDS", 0.01)
    arrays = [_scratch.empty(LENGTH), _scratch.empty(10 * LENGTH)]
    time.sleep(0.05)
    assert _scratch.held_bytes() > 80 * LENGTH

    arrays.clear()
    deadline = time.monotonic() + 30
    while _scratch.held_bytes() > 10 * LENGTH and time.monotonic() < deadline:
        time.sleep(0.01)
    assert 8 * LENGTH <= _scratch.held_bytes() <= 10 * LENGTH


def filled_accumulator(y, score, sample_weight):
    accumulator = fastroc.Accumulator()
    accumulator.update(y, score, sample_weight=sample_weight)
    return accumulator, accumulator.compute().thresholds


def with_table(y, score, sample_weight):
    counts = fastroc.threshold_counts(y, score, sample_weight=sample_weight)
    return counts, counts.thresholds


def by_group(y, score, sample_weight):
    return fastroc.grouped_counts(y, score, np.arange(len(y)) % 9, sample_weight=sample_weight)


def by_class(y, score, sample_weight):
    return fastroc.class_counts(y, np.c_[1 - score, score], sample_weight=sample_weight)


def two_models(y, score, sample_weight):
    scores = {"first": score, "second": np.roll(score, 1)}
    return fastroc.evaluate(y, scores, sample_weight=sample_weight)


@pytest.mark.parametrize("n", [10_000, 70_000, 400_000])
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(
    "call",
    [
        fastroc.roc_curve,
        fastroc.precision_recall_curve,
        fastroc.det_curve,
        fastroc.roc_auc_ci,
        fastroc.threshold_counts,
        with_table,
        by_group,
        by_class,
        filled_accumulator,
        two_models,
    ],
)
def test_no_result_holds_a_block(call, is_weighted, n):
    weight = np.linspace(1, 2, n) if is_weighted else None
    result = call(labels_of(n), scores_of("probabilities", n, float), sample_weight=weight)
    _scratch.release()
    assert _scratch.held_bytes() == 0
    del result


def test_a_repeated_call_soon_takes_no_new_block():
    y, score = labels_of(LENGTH), scores_of("probabilities", LENGTH, float)
    fastroc.set_num_threads(1)
    held = []
    for _ in range(10):
        fastroc.average_precision_score(y, score)
        held.append(_scratch.held_bytes())
    assert 8 * LENGTH < held[2] == held[-1]


def test_a_small_array_before_a_large_one_does_not_cost_it_its_block(monkeypatch):
    monkeypatch.setattr(_tuning, "LASTING_SCRATCH_BYTES", 20 * LENGTH)
    blocks = []
    for _ in range(4):
        _scratch.empty(LENGTH)
        blocks.append(_scratch.empty(10 * LENGTH).base.obj)
    assert all(block is blocks[0] for block in blocks)


def test_threads_never_share_a_block():
    def holds_its_own(value):
        array = _scratch.empty(LENGTH)
        array[:] = value
        time.sleep(0)
        return (array == value).all()

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(holds_its_own, range(500)))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_starts_with_no_blocks():
    code = """
        import os, numpy as np, fastroc
        from fastroc import _scratch
        score = np.arange(100_000.0)
        fastroc.roc_auc_score(score > 500, score)
        assert _scratch.held_bytes()
        if os.fork() == 0:
            print(_scratch.held_bytes(), fastroc.roc_auc_score(score > 500, score), flush=True)
            os._exit(0)
        os.wait()
    """
    assert run_python(code) == "0 1.0"


def test_an_interrupt_at_any_line_loses_no_block_and_shares_none():
    class Interrupt(BaseException):
        pass

    for n_lines in range(1, 40):
        lines_left = iter(range(n_lines))

        def interrupt(frame, event, argument, lines_left=lines_left):
            if next(lines_left, None) is None:
                raise Interrupt
            return interrupt

        kept = _scratch.empty(LENGTH)
        original_trace = sys.gettrace()
        try:
            sys.settrace(interrupt)
            _scratch.empty(LENGTH)
        except Interrupt:
            pass
        finally:
            sys.settrace(original_trace)
        assert not np.shares_memory(kept, _scratch.empty(LENGTH))
        del kept
        assert _scratch.held_bytes() < 8 * 3 * LENGTH
