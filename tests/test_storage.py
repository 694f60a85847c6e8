import gzip
import io
import json
import os
import pickle
from pathlib import Path

import numpy as np
import pytest

import fastroc

from .samples import assert_same_counts

DATA = Path(__file__).parent / "data"
pytestmark = pytest.mark.filterwarnings("ignore:Each sample has one class")


def examples():
    """What the files in tests/data were made from. Those files are never written again."""
    y, score = np.where(np.arange(200) % 3, "ham", "spam"), np.arange(200) * 37 % 200 / 200
    capped = fastroc.Accumulator(pos_label="spam", ignore_label="pad", max_bytes=1024)
    capped.update(y, score)
    classes = fastroc.ClassAccumulator(labels=["spam", "ham"])
    classes.update(y[:6], np.c_[score, -score][:6], sample_weight=[1, 2, 3, 4, 5, 6])
    return [
        fastroc.threshold_counts([1, 0, 1], np.float32([0.75, 0.5, 0.25])),
        capped,
        classes,
        classes.compute(),
    ]


def assert_same_state(a, b):
    assert type(a) is type(b)
    assert a._state()[0] | {"labels_seen": None} == b._state()[0] | {
        "labels_seen": None
    }  # Old files name none.
    for first, second in zip(a._state()[1], b._state()[1], strict=True):
        assert_same_counts(first, second)


def test_round_trips(tmp_path):
    for state in [
        *examples(),
        fastroc.Accumulator(),
        fastroc.ClassAccumulator(),
        fastroc.Accumulator().compute(),
    ]:
        state.save(tmp_path / "state")
        assert_same_state(type(state).load(tmp_path / "state"), state)
        assert_same_state(pickle.loads(pickle.dumps(state)), state)
    assert [path.name for path in tmp_path.iterdir()] == ["state"]


def test_version_1_still_opens():
    for state, unpickled in zip(
        examples(), pickle.loads((DATA / "v1.pickle").read_bytes()), strict=True
    ):
        assert_same_state(type(state).load(DATA / f"v1_{type(state).__name__}.npz"), state)
        assert_same_state(unpickled, state)


def test_a_loaded_accumulator_goes_on():
    loaded, original = fastroc.Accumulator.load(DATA / "v1_Accumulator.npz"), examples()[1]
    for accumulator in (loaded, original):
        accumulator.update(["spam", "pad"], [7.0, 1.0])
    assert_same_state(loaded, original)


def test_damage_is_refused_or_harmless(tmp_path):
    whole, path, refused = (DATA / "v1_ThresholdCounts.npz").read_bytes(), tmp_path / "damaged", 0
    flipped = [
        whole[:i] + bytes([whole[i] ^ 0x11]) + whole[i + 1 :] for i in range(0, len(whole), 3)
    ]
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
        ({"fastroc": 0}, {}, "damaged"),
        ({"fastroc": "1"}, {}, "damaged"),
        ({"tables": 0}, {}, "damaged"),
        ({}, {"tp_0": np.array([1, 1, 2**62])}, "damaged"),
        ({"kind": "Accumulator"}, {}, "fastroc.Accumulator.load"),
        ({}, {"tp_0": np.array([2, 1, 2])}, "damaged"),
        ({}, {"fp_0": np.array([0, 1])}, "damaged"),
        ({}, {"tp_0": np.array([1, 1, 2], object)}, "damaged"),
    ],
)
def test_other_files_are_refused(tmp_path, header, arrays, message):
    with np.load(DATA / "v1_ThresholdCounts.npz") as archive:
        changed = json.dumps(json.loads(archive["header"].tobytes()) | header).encode()
        np.savez(
            tmp_path / "other.npz",
            **{**archive, **arrays, "header": np.frombuffer(changed, np.uint8)},
        )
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


def altered(state, path, value):
    """The settings and tables of a state, with one setting replaced."""
    settings, tables = state._state()
    inner = settings = json.loads(json.dumps(settings))
    for key in path[:-1]:
        inner = inner[key]
    inner[path[-1]] = value
    return settings, tables


@pytest.mark.parametrize(
    ("example", "path", "value"),
    [
        *((0, ["dropped_bits"], bits) for bits in (-5, 64, 1.5, True, "3", None, 52)),
        *((0, ["pos_label"], label) for label in (None, [1], float("nan"))),
        (1, ["counts", "dropped_bits"], -5),
        (1, ["counts", "dropped_bits"], 60),
        (1, ["counts", "pos_label"], "ham"),
        (1, ["options", "max_bytes"], -1),
        (1, ["options", "ignore_label"], "spam"),
        (1, ["options", "colour"], "red"),
        (1, ["labels_seen"], "ham"),
        (1, ["labels_seen"], [[1]]),
        (1, ["labels_seen"], [None]),
        (2, ["options", "labels"], ["ham", "spam"]),
        (2, ["options", "labels"], ["spam", "spam"]),
        (2, ["options", "max_bytes"], 1024),
        (2, ["counts", "classes", 0, "dropped_bits"], -5),
        (3, ["classes", 1, "pos_label"], "spam"),
        (3, ["classes"], []),
    ],
)
def test_nonsense_settings_are_refused_on_every_road(example, path, value, monkeypatch):
    state, file = examples()[example], io.BytesIO()
    with monkeypatch.context() as patch:
        nonsense = altered(state, path, value)
        patch.setattr(type(state), "_state", lambda self: nonsense)
        state.save(file)
        pickled, checkpoint = pickle.dumps(state), getattr(state, "state_dict", dict)()
    with pytest.raises(ValueError, match="file is damaged"):
        type(state).load(file)
    with pytest.raises(ValueError, match="pickle is damaged"):
        pickle.loads(pickled)
    if checkpoint:
        with pytest.raises(ValueError, match="state_dict is damaged"):
            type(state)().load_state_dict(checkpoint)


def test_open_files(tmp_path):
    for state in examples():
        with open(tmp_path / "state", "wb") as file:
            state.save(file)
            assert not file.closed
        with open(tmp_path / "state", "rb") as file:
            assert_same_state(type(state).load(file), state)
            assert not file.closed
        assert_same_state(type(state).load(tmp_path / "state"), state)
    for call in (state.save, state.load):
        with pytest.raises(TypeError, match=r"opened with '.b'"):
            call(io.StringIO())


@pytest.mark.parametrize(("opener", "mode"), [(gzip.open, "wb"), (open, "ab")])
def test_files_that_cannot_seek_back_to_write(tmp_path, opener, mode):
    counts = examples()[0]
    with opener(tmp_path / "state", mode) as file:
        counts.save(file)
    with opener(tmp_path / "state", "rb") as file:
        assert fastroc.ThresholdCounts.load(file) == counts


def test_a_later_archive_is_never_read_in_place_of_an_earlier():
    counts, file = examples()[0], io.BytesIO()
    (counts + counts).save(file)
    second = file.tell()
    counts.save(file)
    file.seek(0)
    with pytest.raises(ValueError, match="a file of its own"):
        fastroc.ThresholdCounts.load(file)
    file.seek(second)
    assert fastroc.ThresholdCounts.load(file) == counts


@pytest.mark.parametrize("label", [None, np.int64(1)])
def test_counts_made_from_columns_can_be_saved(label):
    fastroc.ThresholdCounts([0.9, 0.1], [1, 1], [0, 1], label).save(file := io.BytesIO())
    assert fastroc.ThresholdCounts.load(file) == fastroc.threshold_counts([1, 0], [0.9, 0.1])


def test_files_that_cannot_seek():
    counts, (reading, writing) = examples()[0], os.pipe()
    with open(writing, "wb") as file:
        counts.save(file)
    with open(reading, "rb") as file:
        assert fastroc.ThresholdCounts.load(file) == counts


@pytest.mark.skipif(os.name != "posix", reason="modes are POSIX's")
@pytest.mark.parametrize("mode", [0o600, 0o664, None])
def test_save_keeps_the_mode(tmp_path, mode):
    path = tmp_path / "state"
    path.touch()
    if mode:
        path.chmod(mode)
    expected = path.stat().st_mode
    if not mode:
        path.unlink()
    examples()[0].save(path)
    assert path.stat().st_mode == expected


def test_checkpoints_open_in_torch_by_default(monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.setattr(fastroc.streaming.base, "_PIECE_BYTES", 500)
    scalars = (
        fastroc.Accumulator(np.int64(3), np.float32(9)),
        fastroc.ClassAccumulator([np.str_("a"), np.str_("b")]),
    )
    scalars[0].update([3, 4], np.float16([1, 2]))
    for state in [*examples()[1:3], *scalars, fastroc.Accumulator(), fastroc.ClassAccumulator()]:
        file, restored = io.BytesIO(), type(state)()
        torch.save({"epoch": 1, "metrics": [state.state_dict()]}, file)
        file.seek(0)
        restored.load_state_dict(torch.load(file)["metrics"][0])
        assert_same_state(restored, state)


def test_a_state_dict_replaces_rows_or_changes_nothing():
    source, target = fastroc.Accumulator("a"), fastroc.Accumulator("a", ignore_label="pad")
    source.update(["a", "b"], [2, 1])
    state = source.state_dict()
    for accumulator in (source, target):
        accumulator.update(["a"], [0])
    for wrong, message in [
        (fastroc.Accumulator("b").state_dict(), "pos_label 'a' and the other 'b'"),
        (fastroc.ClassAccumulator().state_dict(), "holds a saved ClassAccumulator"),
        ({"auc": state}, "keys {'auc'}"),
        (source, "not a dict"),
    ]:
        with pytest.raises(ValueError, match=message):
            target.load_state_dict(wrong)
    assert target.compute().thresholds.tolist() == [0]
    target.load_state_dict(state)
    target.update(["pad"], [5])
    assert target.compute().thresholds.tolist() == [2, 1]


def test_damage_that_leaves_the_end_of_an_array_unread():
    """zipfile checks a member only at its end, and this header would shift the thresholds."""
    fastroc.threshold_counts(np.arange(5000) % 2, np.arange(5000)).save(file := io.BytesIO())
    damaged = bytearray(file.getvalue())
    damaged[damaged.index(b"\x93NUMPY", damaged.index(b"thresholds_0")) + 8] -= 8
    with pytest.raises(ValueError, match="checksum"):
        fastroc.ThresholdCounts.load(io.BytesIO(damaged))
