"""`Stored`: the base of every class that can be saved, loaded and pickled."""

from __future__ import annotations

import contextlib
import copy
import io
import json
import os
import zipfile
from collections.abc import Iterator
from typing import IO, Any, Self

import numpy as np

from .._inputs.categories import NO_SCALES, Scales
from .._inputs.totals import as_running_counts
from .._inputs.values import check_count
from .._tables.table import COLUMN_NAMES, Table
from .._types import Array
from .archives import open_archive, read_array
from .files import check_binary_file, is_replaceable, replacement_for
from .sealing import sealed, unsealed
from .settings import StoredSettings

# Version 2 added the spacing of cells, and the checksum of pickles.
VERSION = 2
# It is 64 on x86-64, 113 on Linux for ARM, and 53 on Windows and Apple silicon.
_LONG_DOUBLE_BITS = np.finfo(np.longdouble).nmant + 1

File = str | os.PathLike[str] | IO[bytes]


class Stored:
    """Something whose whole state is a few JSON settings and some tables of counts.

    A subclass defines `_state` and `_from_state`. It can then be pickled, saved and loaded.
    """

    __slots__ = ()

    # Any ordered categories whose ranks were the scores. Parts that differ in them cannot be added.
    _scales: Scales = NO_SCALES

    def _with_scales(self, scales: Scales) -> Self:
        """Record the scales of an object that was just made, and return it."""
        if scales:
            vars(self)["_scales"] = scales
        return self

    def _whole_state(self) -> tuple[StoredSettings, list[Table]]:
        settings, tables = self._state()
        if self._scales:
            settings["scales"] = sorted(self._scales)
        if any(table.thresholds.itemsize > 8 for table in tables):
            settings["long_double_bits"] = _LONG_DOUBLE_BITS
        return settings, tables

    @classmethod
    def _from_whole_state(cls, settings: StoredSettings, tables: list[Table]) -> Self:
        scales = frozenset(tuple(map(str, scale)) for scale in settings.get("scales", ()))
        return cls._from_state(settings, tables)._with_scales(scales)

    def _state(self) -> tuple[StoredSettings, list[Table]]:
        """Return everything that `_from_state` needs."""
        raise NotImplementedError

    @classmethod
    def _from_state(cls, settings: StoredSettings, tables: list[Table]) -> Self:
        """Rebuild an object from checked tables. Raise for settings that `_state` never gives."""
        raise NotImplementedError

    def __copy__(self) -> Self:
        """Counts are immutable, so they are their own copy. A class that changes overrides this."""
        return self

    def __deepcopy__(self, memo: object) -> Self:
        # A copy shares only what is never changed.
        return copy.copy(self)

    def __reduce__(self) -> tuple[Any, ...]:
        settings, tables = self._whole_state()
        columns = [column for table in tables for column in table.columns]
        return self._unpickle, (VERSION, *sealed(settings, columns))

    @classmethod
    def _unpickle(cls, version: int, *state: Any) -> Self:
        """Check a pickled state, and rebuild the object. Users' pickles name this method."""
        source = "This pickle"
        _check_version(version, source)
        if version == 1:
            # It has no checksum, so it gets the checks that a file's columns get.
            with _errors_as_damage(source):
                settings, tables = state
                return cls._from_columns(settings, tables)

        # The checksum shows that fastroc made these columns. They are copied, since the caller may
        # own their memory.
        settings, columns = unsealed(state)
        _check_long_doubles(settings.get("long_double_bits"), source)
        copies = [column.copy() for column in columns]
        with _errors_as_damage(source):
            tables = list(map(Table, copies[0::3], copies[1::3], copies[2::3]))
            return cls._from_whole_state(settings, tables)

    @classmethod
    def _from_columns(cls, settings: StoredSettings, tables: list[Any]) -> Self:
        """Check the three columns of each table, and rebuild the object."""
        checked = [Table(*as_running_counts(*columns)) for columns in tables]
        return cls._from_whole_state(settings, checked)

    def save(self, path: File) -> None:
        """Write to a file.

        A regular file is replaced in one step, so a crash leaves either the old file or the new
        one. A symbolic link is followed, and a pipe or a device is written to.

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
        if not isinstance(path, str | os.PathLike):
            # NumPy seeks back as it writes, which a pipe or an appending file cannot do.
            check_binary_file(path, "wb")
            archive = io.BytesIO()
            np.savez(archive, **self._as_arrays())
            path.write(archive.getbuffer())
        elif is_replaceable(path):
            with replacement_for(path) as file:
                np.savez(file, **self._as_arrays())
        else:
            with open(path, "wb") as file:
                self.save(file)

    def _as_arrays(self) -> dict[str, Any]:
        """Return the arrays of a saved file by name: a header of JSON, and each table's columns."""
        settings, tables = self._whole_state()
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
            If the file is damaged, holds another class, or comes from a newer fastroc. Also if
            it would inflate to over 100 times its size.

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

        check_binary_file(path, "rb")
        return cls._from_archive(path, "This file")

    @classmethod
    def _from_archive(cls, file: IO[bytes], source: str) -> Self:
        """Read a file from its current position. `source` is what errors call it."""
        if not file.seekable():
            # A zip archive is read from its end.
            file = io.BytesIO(file.read())
        with _errors_as_damage(source):
            archive = open_archive(file)
            header = json.loads(read_array(archive, "header").tobytes())
            version = header["fastroc"]
            kind = header["kind"]
            # A later version may be laid out otherwise. It is refused below, and not as damaged.
            if version <= VERSION:
                settings = header["settings"]
                long_double_bits = settings.get("long_double_bits")

        _check_version(version, source)
        _check_long_doubles(long_double_bits, source)
        if kind != cls._kind():
            raise ValueError(f"{source} holds a saved {kind}. Read it with fastroc.{kind}.load.")
        with _errors_as_damage(source), archive:
            tables = [_read_columns(archive, number) for number in range(header["tables"])]
            return cls._from_columns(settings, tables)

    @classmethod
    def _kind(cls) -> str:
        """Return the name of fastroc's own class, so that a user's subclass shares its files."""
        package = __name__.partition(".")[0]
        own_classes = [base for base in cls.__mro__ if base.__module__.startswith(f"{package}.")]
        return own_classes[0].__name__


def _read_columns(archive: zipfile.ZipFile, number: int) -> list[Array]:
    """Return the columns of one of an archive's tables."""
    return [read_array(archive, f"{name}_{number}") for name in COLUMN_NAMES]


def _check_version(version: int, source: str) -> None:
    with _errors_as_damage(source):
        check_count(version, 1, "The format version")
    if version > VERSION:
        raise ValueError(
            f"{source} has format version {version}, newer than the {VERSION} known here. "
            "Upgrade fastroc."
        )


def _check_long_doubles(bits: object, source: str) -> None:
    """Refuse another platform's long doubles, which NumPy could read as other numbers."""
    if bits not in (None, _LONG_DOUBLE_BITS):
        raise ValueError(
            f"{source} holds long doubles with {bits} bits of precision, but this platform's have "
            f"{_LONG_DOUBLE_BITS}. Open it on the kind of machine that wrote it, or count the "
            "scores as float64."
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
