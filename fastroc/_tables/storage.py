"""Versioned state, for files, checkpoints and pickle. docs/streaming.md describes the format."""

from __future__ import annotations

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
from numpy.lib.npyio import NpzFile

from .._inputs.labels import as_label
from .._inputs.totals import as_running_counts
from .._inputs.values import check_count
from .._types import Array
from .merging import is_coarse
from .table import COLUMN_NAMES, Table

VERSION = 1
StoredSettings = dict[str, Any]
File = str | os.PathLike[str] | IO[bytes]


class Stored:
    """Something whose whole state is a few JSON settings and some tables of counts.

    A subclass defines `_state` and `_from_state`. It can then be pickled, saved and loaded.
    """

    __slots__ = ()

    def _state(self) -> tuple[StoredSettings, list[Table]]:
        """Return everything that `_from_state` needs."""
        raise NotImplementedError

    @classmethod
    def _from_state(cls, settings: StoredSettings, tables: list[Table]) -> Self:
        """Rebuild an object from checked tables. Raise for settings that `_state` never gives."""
        raise NotImplementedError

    def __reduce__(self) -> tuple[Any, ...]:
        # The tables go as plain tuples, so that a pickle names no private class.
        settings, tables = self._state()
        return self._unpickle, (VERSION, settings, [table.columns for table in tables])

    @classmethod
    def _unpickle(
        cls, version: int, settings: StoredSettings, tables: list[Any], source: str = "This pickle"
    ) -> Self:
        """Check a stored state, and rebuild the object. Users' pickles name this method."""
        _check_version(version, source)
        with _errors_as_damage(source):
            checked = [Table(*as_running_counts(*columns)) for columns in tables]
            return cls._from_state(settings, checked)

    def save(self, path: File) -> None:
        """Write to a file.

        A path is replaced in one step, so a crash leaves either the old file or the new one.

        Parameters
        ----------
        path : str, path-like or binary file
            No extension is added to a path, and a file that is already there keeps its permissions.
            An open file is written from its current position and left open. Only the last thing
            saved to it can be loaded.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> import fastroc
        >>> counts = fastroc.threshold_counts([1, 0], [0.9, 0.1])
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     counts.save(pathlib.Path(folder, "counts.npz"))
        """
        arrays = self._as_arrays()
        if isinstance(path, str | os.PathLike):
            with _replacement_for(path) as file:
                np.savez(file, **arrays)
            return

        # NumPy seeks back as it writes, which a gzip file or an appending one cannot do.
        _check_binary_file(path, "wb")
        archive = io.BytesIO()
        np.savez(archive, **arrays)
        path.write(archive.getbuffer())

    def _as_arrays(self) -> dict[str, Any]:
        """Return the arrays of a saved file by name: a header of JSON, and each table's columns."""
        settings, tables = self._state()
        header = {
            "fastroc": VERSION,
            "kind": self._kind(),
            "tables": len(tables),
            "settings": settings,
        }
        arrays = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
        for number, table in enumerate(tables):
            for name, column in zip(COLUMN_NAMES, table.columns, strict=True):
                arrays[f"{name}_{number}"] = column
        return arrays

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

        _check_binary_file(path, "rb")
        if not path.seekable():
            # A zip archive is read from its end.
            path = io.BytesIO(path.read())
        return cls._from_archive(path, "This file")

    @classmethod
    def _from_archive(cls, file: IO[bytes], source: str) -> Self:
        """Read a file from its current position. `source` is what errors call it."""
        start = file.tell()
        with _errors_as_damage(source), NpzFile(file, allow_pickle=False) as archive:
            _check_archive(archive, start)
            header = json.loads(archive["header"].tobytes())
            version = header["fastroc"]
            kind = header["kind"]
            # Another version may be laid out otherwise. It is refused below, and not as damaged.
            if version == VERSION:
                settings = header["settings"]
                tables = [_read_columns(archive, number) for number in range(header["tables"])]

        _check_version(version, source)
        if kind != cls._kind():
            raise ValueError(f"{source} holds a saved {kind}. Read it with fastroc.{kind}.load.")
        return cls._unpickle(version, settings, tables, source)

    @classmethod
    def _kind(cls) -> str:
        """Return the name of fastroc's own class, so that a user's subclass shares its files."""
        package = __name__.partition(".")[0]
        own_classes = [base for base in cls.__mro__ if base.__module__.startswith(f"{package}.")]
        return own_classes[0].__name__


def counts_settings(settings: StoredSettings, table: Table) -> tuple[Any, int]:
    """Check and return the `pos_label` and the `dropped_bits` of a stored table."""
    pos_label = as_label(settings["pos_label"], "pos_label")
    if pos_label is None:
        raise ValueError("pos_label is None.")

    bits = settings["dropped_bits"]
    is_in_range = type(bits) is int and 0 <= bits < 64
    if not is_in_range or (bits > 0 and not is_coarse(table, bits)):
        raise ValueError(f"dropped_bits is {bits!r}, which cannot have given these thresholds.")
    return pos_label, bits


def _check_archive(archive: NpzFile, start: int) -> None:
    """Check that an archive is intact, and is the one that begins at `start` in its file."""
    if archive.zip is None or archive.zip.testzip():
        raise ValueError("A checksum does not match.")
    # Of several archives in a file, zipfile finds only the last.
    if archive.zip.infolist()[0].header_offset > start:
        raise ValueError("If several were saved to it, give each a file of its own.")


def _read_columns(archive: NpzFile, number: int) -> list[Array]:
    """Return the columns of one of an archive's tables."""
    return [archive[f"{name}_{number}"] for name in COLUMN_NAMES]


def _check_version(version: int, source: str) -> None:
    with _errors_as_damage(source):
        check_count(version, 1, "The format version")
    if version > VERSION:
        raise ValueError(
            f"{source} has format version {version}, newer than the {VERSION} known here. "
            "Upgrade fastroc."
        )


@contextlib.contextmanager
def _errors_as_damage(source: str) -> Iterator[None]:
    """Turn any error into a ValueError which says that the source is damaged.

    zipfile, json and NumPy each have many ways to refuse damaged bytes.
    """
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        message = f"{source} is damaged, or was not saved by fastroc."
        if isinstance(error, ValueError):
            message += f" {error}"
        raise ValueError(message) from error


def _check_binary_file(file: IO[bytes], mode: str) -> None:
    """Check that something is a binary file that can be written ("wb") or read ("rb")."""
    method = "write" if mode == "wb" else "read"
    if isinstance(file, io.TextIOBase) or not hasattr(file, method):
        raise TypeError(
            f"path is a {type(file).__name__}. Pass a path, or a file that was opened with "
            f"{mode!r}."
        )


@contextlib.contextmanager
def _replacement_for(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Open a temporary file beside a path. It takes the path's place once it is whole."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot save to {path}: its folder does not exist.")
    temporary = target.with_name(f".{uuid.uuid4().hex}.tmp")

    # A replacement starts out private. Otherwise someone who may not read the old file could open
    # the new one while it is being written.
    old_status = target.stat() if target.exists() else None
    opener = functools.partial(os.open, mode=0o600 if old_status else 0o666)
    try:
        with open(temporary, "xb", opener=opener) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if old_status:
            _copy_owner(old_status, temporary)
            shutil.copymode(target, temporary)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def _copy_owner(status: os.stat_result, path: Path) -> None:
    """Give a file the group and the owner in `status`, as far as that is allowed."""
    # Most users may change only the group, so that comes first. Windows has no chown.
    with contextlib.suppress(OSError, AttributeError):
        os.chown(path, -1, status.st_gid)
        os.chown(path, status.st_uid, -1)
