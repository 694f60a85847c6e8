import copy
import gzip
import io
import json
import os
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest

import fastroc
from fastroc._tables.cells import Cells, Spacing

from ..samples import assert_same_counts

DATA = Path(__file__).parents[1] / "data"
# The limits on ROC AUC that the release which wrote v1_Accumulator.npz gave for it.
BOUNDS_OF_VERSION_1 = (0.5066771406127208, 0.5856806194591004)


def spam_rows():
    return np.where(np.arange(200) % 3, "ham", "spam"), np.arange(200) * 37 % 200 / 200


def results():
    """What the pickles of groups and of a point in tests/data were made from."""
    groups = fastroc.grouped_counts([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1], ["a", "a", "b", "b"])
    return [groups, groups["a"].at([0.5, 0.7])]


def examples():
    """What the files in tests/data were made from. Those files are never written again."""
    y, score = spam_rows()
    capped = fastroc.Accumulator(pos_label="spam", ignore_label="pad", max_bytes=1024)
    capped.update(y, score)
    classes = fastroc.ClassAccumulator(labels=["spam", "ham"], from_logits=False)
    classes.update(y[:6], np.c_[score, -score][:6], sample_weight=[1, 2, 3, 4, 5, 6])
    return [
        fastroc.threshold_counts([1, 0, 1], np.float32([0.75, 0.5, 0.25])),
        capped,
        classes,
        classes.compute(),
    ]


def assert_same_state(a, b):
    assert type(a) is type(b)
    lacking_in_old_files = {"labels_seen": None, "clues": None}
    assert a._state()[0] | lacking_in_old_files == b._state()[0] | lacking_in_old_files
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


def stored_examples(version):
    """Each example of a format version twice: from its file, and from its pickle."""
    unpickled = pickle.loads((DATA / f"v{version}.pickle").read_bytes())
    for state, from_pickle in zip(examples(), unpickled, strict=False):
        yield state, type(state).load(DATA / f"v{version}_{type(state).__name__}.npz")
        yield state, from_pickle


def test_version_1_still_opens():
    for state, stored in stored_examples(1):
        if isinstance(state, fastroc.ClassAccumulator):
            # It predates from_logits, and ranked each column as it is.
            assert_same_state(stored.compute(), state.compute())
            assert (stored + state).compute() == (state + state).compute()
            continue
        if not isinstance(state, fastroc.Accumulator):
            assert_same_state(stored, state)
            continue
        # Its cells are those of the scores' own bits, though the scores are probabilities.
        counts = stored.compute()
        exact = fastroc.threshold_counts(*spam_rows(), pos_label="spam")
        assert counts._cells == Cells(50, Spacing.PLAIN)
        assert counts.tp.tolist() == exact.at(counts.thresholds).tp.tolist()
        assert counts.roc_auc_bounds() == pytest.approx(BOUNDS_OF_VERSION_1, abs=1e-15)


def test_version_2_still_opens():
    for state, stored in stored_examples(2):
        assert_same_state(stored, state)
    assert pickle.loads((DATA / "v2.pickle").read_bytes())[-2:] == results()


def test_pickled_groups_and_points_from_before_checksums_still_open():
    assert pickle.loads((DATA / "v1_results.pickle").read_bytes()) == results()


@pytest.mark.parametrize("version", [1, 2])
def test_a_capped_file_goes_on_counting_and_adds_to_new_counts(version):
    y, score = spam_rows()
    later = 1 - score**8
    loaded = fastroc.Accumulator.load(DATA / f"v{version}_Accumulator.npz")
    loaded.update([*y, "pad"], [*later, 7.0])
    exact = fastroc.threshold_counts([*y, *y, *y], [*score, *later, *score], pos_label="spam")
    for total in (loaded + examples()[1], examples()[1] + loaded):
        counts = pickle.loads(pickle.dumps(total)).compute()
        assert counts.tp.tolist() == exact.at(counts.thresholds).tp.tolist()
        assert counts.fp.tolist() == exact.at(counts.thresholds).fp.tolist()
        low, high = counts.roc_auc_bounds()
        assert low < exact.roc_auc() < high


@pytest.mark.parametrize("protocol", [2, 4, 5])
@pytest.mark.parametrize("number", range(6))
def test_a_flipped_bit_in_a_pickle_is_refused(number, protocol):
    state = [*examples(), *results()][number]
    assert type(pickle.loads(pickle.dumps(state, protocol))) is type(state)

    # Flip bits before they are written, since one in pickle's own opcodes gives pickle's errors.
    rebuild, arguments, *rest = state.__reduce_ex__(protocol)
    details, columns, checksum = rest[0] if rest else arguments[1:]

    def unpickle(*sealed):
        if rest:
            return object.__new__(type(state)).__setstate__((*sealed, checksum))
        return rebuild(arguments[0], *sealed, checksum)

    unpickle(details, columns)
    for position in range(len(details)):
        damaged = bytearray(details)
        damaged[position] ^= 1
        with pytest.raises(ValueError, match="checksum"):
            unpickle(bytes(damaged), columns)
    for position in range(len(columns)):
        damaged = [column.copy() for column in columns]
        damaged[position].view(np.uint8)[0] ^= 1
        with pytest.raises(ValueError, match="checksum"):
            unpickle(details, damaged)


def test_unpickled_counts_do_not_share_the_callers_memory():
    buffers = []
    pickled = pickle.dumps(examples()[0], 5, buffer_callback=buffers.append)
    memory = [bytearray(buffer) for buffer in buffers]
    counts = pickle.loads(pickled, buffers=memory)
    memory[0][:] = bytes(len(memory[0]))
    assert counts == examples()[0]


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_copies_share_counts_and_are_independent(duplicate):
    counts, capped, _, classes = examples()
    groups, point = results()
    assert all(duplicate(each) is each for each in (counts, classes, groups))
    assert duplicate(point) == point
    duplicate(capped).update(["spam"], [0.5])
    assert_same_state(capped, examples()[1])


@pytest.mark.skipif(os.name != "posix", reason="named pipes are POSIX's")
def test_save_writes_into_a_pipe(tmp_path):
    counts, pipe = examples()[0], tmp_path / "pipe"
    os.mkfifo(pipe)
    (tmp_path / "link").symlink_to(pipe)
    for path in (pipe, tmp_path / "link"):
        with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            counts.save(path)
            assert fastroc.ThresholdCounts.load(file) == counts
        assert pipe.is_fifo()


@pytest.mark.skipif(os.name != "posix", reason="links need a privilege on Windows")
def test_save_follows_a_link(tmp_path):
    link = tmp_path / "latest"
    link.symlink_to("state")
    for counts in (examples()[0], examples()[0] + examples()[0]):
        counts.save(link)
        assert link.is_symlink()
        assert fastroc.ThresholdCounts.load(tmp_path / "state") == counts


def rewritten(counts, compression, **members):
    """A saved file with another compression, and with some members replaced."""
    saved, changed = io.BytesIO(), io.BytesIO()
    counts.save(saved)
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(changed, "w", compression) as new:
        for name in old.namelist():
            new.writestr(name, members.get(name.removesuffix(".npy"), old.read(name)))
    changed.seek(0)
    return changed


@pytest.mark.parametrize("dtype", ["<f8", "<U0"])
def test_a_file_cannot_claim_more_than_it_holds(dtype):
    header = {"descr": dtype, "fortran_order": False, "shape": (10**12,)}
    np.lib.format.write_array_header_1_0(member := io.BytesIO(), header)
    file = rewritten(examples()[0], zipfile.ZIP_STORED, tp_0=member.getvalue())
    with pytest.raises(ValueError, match="claims the shape"):
        fastroc.ThresholdCounts.load(file)


def test_a_compressed_file_may_inflate_only_so_far():
    regular = fastroc.threshold_counts(np.ones(100_000), np.arange(100_000))
    assert fastroc.ThresholdCounts.load(rewritten(regular, zipfile.ZIP_DEFLATED)) == regular
    with pytest.raises(ValueError, match="limit of 100 times"):
        fastroc.ThresholdCounts.load(
            rewritten(examples()[0], zipfile.ZIP_DEFLATED, tp_0=bytes(10**7))
        )
    with pytest.raises(ValueError, match="compressed by a method"):
        fastroc.ThresholdCounts.load(rewritten(examples()[0], zipfile.ZIP_BZIP2))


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
        ({"fastroc": 3}, {}, "version 3.*Upgrade"),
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
        (1, ["counts", "spacing"], "plain"),
        (1, ["counts", "spacing"], "even"),
        (1, ["counts", "score_dtype"], "object"),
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
    monkeypatch.setattr("fastroc.streaming.base._PIECE_BYTES", 500)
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


def test_an_interval_opens_from_either_module_that_a_pickle_may_name():
    interval = fastroc.Interval(0.75, 0.5, 1.0, 0.125)
    stored = b"cfastroc.uncertainty.results\nInterval\n(F0.75\nF0.5\nF1.0\nF0.125\ntR."
    for opened in pickle.loads(stored), pickle.loads(pickle.dumps(interval)):
        assert (type(opened), opened) == (fastroc.Interval, interval)
