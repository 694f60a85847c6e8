import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import fastroc

from .samples import assert_same_counts

DATA = Path(__file__).parent / "data"


def examples():
    """What the files in tests/data were made from. Those files are never written again."""
    y, score = np.where(np.arange(200) % 3, "ham", "spam"), np.arange(200) * 37 % 200 / 200
    capped = fastroc.Accumulator(pos_label="spam", ignore_label="pad", max_bytes=1024)
    capped.update(y, score)
    classes = fastroc.ClassAccumulator(labels=["spam", "ham"])
    classes.update(y[:6], np.c_[score, -score][:6], sample_weight=[1, 2, 3, 4, 5, 6])
    return [fastroc.threshold_counts([1, 0, 1], np.float32([0.75, 0.5, 0.25])), capped, classes, classes.compute()]


def assert_same_state(a, b):
    assert type(a) is type(b)
    assert a._state()[0] == b._state()[0]
    for first, second in zip(a._state()[1], b._state()[1], strict=True):
        assert_same_counts(first, second)


def test_round_trips(tmp_path):
    for state in [*examples(), fastroc.Accumulator(), fastroc.ClassAccumulator(), fastroc.Accumulator().compute()]:
        state.save(tmp_path / "state")
        assert_same_state(type(state).load(tmp_path / "state"), state)
        assert_same_state(pickle.loads(pickle.dumps(state)), state)
    assert [path.name for path in tmp_path.iterdir()] == ["state"]


def test_version_1_still_opens():
    for state, unpickled in zip(examples(), pickle.loads((DATA / "v1.pickle").read_bytes()), strict=True):
        assert_same_state(type(state).load(DATA / f"v1_{type(state).__name__}.npz"), state)
        assert_same_state(unpickled, state)


def test_a_loaded_accumulator_goes_on():
    loaded, original = fastroc.Accumulator.load(DATA / "v1_Accumulator.npz"), examples()[1]
    for accumulator in (loaded, original):
        accumulator.update(["spam", "pad"], [7.0, 1.0])
    assert_same_state(loaded, original)


def test_damage_is_refused_or_harmless(tmp_path):
    whole, path, refused = (DATA / "v1_ThresholdCounts.npz").read_bytes(), tmp_path / "damaged", 0
    flipped = [whole[:i] + bytes([whole[i] ^ 0x11]) + whole[i + 1 :] for i in range(0, len(whole), 3)]
    for damaged in [b"", b"y,score\n", pickle.dumps(examples()[0]), whole[:-30], *flipped]:
        path.write_bytes(damaged)
        try:
            assert_same_state(fastroc.ThresholdCounts.load(path), examples()[0])
        except ValueError as error:
            refused += "is damaged" in str(error)
    assert refused > len(flipped) / 2


@pytest.mark.parametrize(
    ("header", "arrays", "message"),
    [
        ({"fastroc": 2}, {}, "version 2.*Upgrade"),
        ({"kind": "Accumulator"}, {}, "fastroc.Accumulator.load"),
        ({}, {"tp_0": np.array([2, 1, 2])}, "damaged"),
        ({}, {"fp_0": np.array([0, 1])}, "damaged"),
        ({}, {"tp_0": np.array([1, 1, 2], object)}, "damaged"),
    ],
)
def test_other_files_are_refused(tmp_path, header, arrays, message):
    with np.load(DATA / "v1_ThresholdCounts.npz") as archive:
        changed = json.dumps(json.loads(archive["header"].tobytes()) | header).encode()
        np.savez(tmp_path / "other.npz", **{**archive, **arrays, "header": np.frombuffer(changed, np.uint8)})
    with pytest.raises(ValueError, match=message):
        fastroc.ThresholdCounts.load(tmp_path / "other.npz")


def test_a_failed_save_keeps_the_old_file(tmp_path, monkeypatch):
    def full_disk(file, **arrays):
        file.write(b"half")
        raise OSError("no space")

    counts, capped, *_ = examples()
    counts.save(tmp_path / "state")
    monkeypatch.setattr(np, "savez", full_disk)
    with pytest.raises(OSError, match="no space"):
        capped.save(tmp_path / "state")
    assert_same_state(fastroc.ThresholdCounts.load(tmp_path / "state"), counts)
    assert len(list(tmp_path.iterdir())) == 1
