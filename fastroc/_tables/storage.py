"""Versioned state, for files, checkpoints and pickle. docs/streaming.md describes the format."""

import contextlib
import functools
import io
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, Self

import numpy as np

from .._inputs.labels import as_label
from .._inputs.totals import as_running_counts
from .._inputs.values import check_count
from .merging import is_coarse
from .table import Table

VERSION = 1
Settings = dict[str, Any]
File = str | os.PathLike[str] | IO[bytes]


class Stored:
    """Something whose whole state is a few JSON settings and some tables of counts."""

    __slots__ = ()

    def _state(self) -> tuple[Settings, list[Table]]:
        raise NotImplementedError

    @classmethod
    def _from_state(cls, settings: Settings, tables: list[Table]) -> Self:
        """The tables have been checked. Raise if the settings are not ones that `_state` could have given."""
        raise NotImplementedError

    def __reduce__(self) -> tuple[Any, ...]:
        settings, tables = self._state()
        return self._unpickle, (VERSION, settings, [tuple(table) for table in tables])

    @classmethod
    def _unpickle(cls, version: int, settings: Settings, tables: list[Any], source: str = "This pickle") -> Self:
        _check_version(version, source)
        with _as_damage(source):
            return cls._from_state(settings, [Table(*as_running_counts(*table)) for table in tables])

    def save(self, path: File) -> None:
        """Write to a file. A path is replaced in one step, so a crash leaves the old file or the new one.

        Parameters
        ----------
        path : str, path-like or binary file
            No extension is added to a path, and a file that is there keeps its permissions. An open file is
            written from its current position and left open. It can hold only one archive, at its end.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> import fastroc
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     fastroc.threshold_counts([1, 0], [0.9, 0.1]).save(pathlib.Path(folder, "counts.npz"))
        """
        settings, tables = self._state()
        header = {"fastroc": VERSION, "kind": self._kind(), "tables": len(tables), "settings": settings}
        arrays: dict[str, Any] = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
        for number, table in enumerate(tables):
            arrays |= {f"{name}_{number}": column for name, column in table._asdict().items()}
        if isinstance(path, str | os.PathLike):
            with _replacing(path) as file:
                np.savez(file, **arrays)
        else:
            np.savez(archive := io.BytesIO(), **arrays)  # It seeks back, which a gzip or appending file cannot.
            _binary(path, "wb").write(archive.getbuffer())

    @classmethod
    def load(cls, path: File) -> Self:
        """Read a file that `save` wrote. Nothing is unpickled, so the file cannot run code.

        Parameters
        ----------
        path : str, path-like or binary file
            An open file is left open.

        Raises
        ------
        ValueError
            If the file is damaged, holds another class, or comes from a newer fastroc.

        Examples
        --------
        >>> import io
        >>> import fastroc
        >>> file = io.BytesIO()
        >>> fastroc.threshold_counts([1, 0], [0.9, 0.1]).save(file)
        >>> fastroc.ThresholdCounts.load(file).roc_auc()
        1.0
        """
        if isinstance(path, str | bytes | os.PathLike):
            with open(path, "rb") as file:
                return cls._from_archive(file, str(path))
        return cls._from_archive(path if _binary(path, "rb").seekable() else io.BytesIO(path.read()), "This file")

    @classmethod
    def _from_archive(cls, file: IO[bytes], source: str) -> Self:
        start = file.tell()
        with _as_damage(source), np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            if archive.zip is None or archive.zip.testzip():
                raise ValueError("A checksum does not match.")
            if archive.zip.infolist()[0].header_offset > start:  # Only the last archive of a file can be found.
                raise ValueError("If several were saved to it, give each a file of its own.")
            header = json.loads(archive["header"].tobytes())
            version, kind = header["fastroc"], header["kind"]
            if version == VERSION:
                settings, numbers = header["settings"], range(header["tables"])
                tables = [[archive[f"{name}_{number}"] for name in Table._fields] for number in numbers]
        _check_version(version, source)
        if kind != cls._kind():
            raise ValueError(f"{source} holds a saved {kind}. Read it with fastroc.{kind}.load.")
        return cls._unpickle(version, settings, tables, source)

    @classmethod
    def _kind(cls) -> str:
        """The name of our own class, so that a subclass reads and writes the same files."""
        return next(base.__name__ for base in cls.__mro__ if base.__module__.startswith("fastroc."))


def counts_settings(settings: Settings, table: Table) -> tuple[Any, int]:
    """The checked `pos_label` and `dropped_bits` of a stored table."""
    label, bits = as_label(settings["pos_label"], "pos_label"), settings["dropped_bits"]
    if label is None:
        raise ValueError("pos_label is None.")
    if type(bits) is not int or not 0 <= bits < 64 or (bits and not is_coarse(table, bits)):
        raise ValueError(f"dropped_bits is {bits!r}, which cannot have given these thresholds.")
    return label, bits


def _check_version(version: int, source: str) -> None:
    with _as_damage(source):
        check_count(version, 1, "The format version")
    if version > VERSION:
        raise ValueError(
            f"{source} has format version {version}, newer than the {VERSION} known here. Upgrade fastroc."
        )


@contextlib.contextmanager
def _as_damage(source: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # zipfile, json and NumPy each have many ways to refuse damaged bytes.
        why = f" {error}" if isinstance(error, ValueError) else ""
        raise ValueError(f"{source} is damaged, or was not saved by fastroc.{why}") from error


def _binary(file: IO[bytes], mode: str) -> IO[bytes]:
    if isinstance(file, io.TextIOBase) or not hasattr(file, "write" if mode == "wb" else "read"):
        raise TypeError(f"path is a {type(file).__name__}. Pass a path, or a file that was opened with {mode!r}.")
    return file


@contextlib.contextmanager
def _replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """A new file beside the path, which takes its place once it is whole."""
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot save to {path}: its folder does not exist.")
    old = target.stat() if target.exists() else None
    try:
        # Private from the start, or someone could open the draft of a file that they may not read.
        with open(draft, "xb", opener=functools.partial(os.open, mode=0o600 if old else 0o666)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if old:
            with contextlib.suppress(OSError, AttributeError):  # Not everyone may give a file away, nor can Windows.
                os.chown(draft, -1, old.st_gid)
                os.chown(draft, old.st_uid, -1)
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
