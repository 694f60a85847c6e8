"""Versioned state, for files and for pickle. docs/streaming.md describes the format."""

import json
import os
import uuid
from pathlib import Path
from typing import Any, Self

import numpy as np

from .table import Table

VERSION = 1
Settings = dict[str, Any]


class Stored:
    """Something whose whole state is a few JSON settings and some tables of counts."""

    __slots__ = ()

    def _state(self) -> tuple[Settings, list[Table]]:
        raise NotImplementedError

    @classmethod
    def _from_state(cls, settings: Settings, tables: list[Table]) -> Self:
        raise NotImplementedError

    def __reduce__(self) -> tuple[Any, ...]:
        settings, tables = self._state()
        return self._unpickle, (VERSION, settings, [tuple(table) for table in tables])

    @classmethod
    def _unpickle(cls, version: int, settings: Settings, tables: list[Any]) -> Self:
        _check_version(version, "This pickle")
        return cls._from_state(settings, [Table(*table) for table in tables])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write to a file. It is replaced in one step, so a crash leaves the old file or the new one.

        Parameters
        ----------
        path : str or path-like
            Used as given: no extension is added.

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
        target = Path(path).resolve()
        draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
        if not target.parent.is_dir():
            raise FileNotFoundError(f"Cannot save to {path}: its folder does not exist.")
        try:
            with draft.open("xb") as file:
                np.savez(file, **arrays)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a file that `save` wrote. Nothing is unpickled, so the file cannot run code.

        Parameters
        ----------
        path : str or path-like

        Raises
        ------
        ValueError
            If the file is damaged, holds another class, or comes from a newer fastroc.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> import fastroc
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "counts.npz")
        ...     fastroc.threshold_counts([1, 0], [0.9, 0.1]).save(path)
        ...     fastroc.ThresholdCounts.load(path).roc_auc()
        1.0
        """
        with open(path, "rb") as file:
            try:
                archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
                if archive.zip is None or archive.zip.testzip():
                    raise ValueError("a checksum does not match")
                header = json.loads(archive["header"].tobytes())
                if header["fastroc"] <= VERSION and header["kind"] == cls._kind():
                    numbers = range(header["tables"])
                    tables = [Table(*(archive[f"{name}_{number}"] for name in Table._fields)) for number in numbers]
                    if not all(map(_is_sound, tables)):
                        raise ValueError("its counts are not in order")
                    return cls._from_state(header["settings"], tables)
            except MemoryError:
                raise
            except Exception as error:  # zipfile, json and NumPy each have many ways to refuse damaged bytes.
                raise ValueError(f"{path} is damaged, or was not saved by fastroc.") from error
        _check_version(header["fastroc"], str(path))
        raise ValueError(f"{path} holds a saved {header['kind']}. Read it with fastroc.{header['kind']}.load.")

    @classmethod
    def _kind(cls) -> str:
        """The name of our own class, so that a subclass reads and writes the same files."""
        return next(base.__name__ for base in cls.__mro__ if base.__module__.startswith("fastroc."))


def _check_version(version: int, source: str) -> None:
    if version > VERSION:
        raise ValueError(
            f"{source} has format version {version}, newer than the {VERSION} known here. Upgrade fastroc."
        )


def _is_sound(table: Table) -> bool:
    thresholds, tp, fp = table
    return bool(
        table.is_well_shaped()
        and all(np.isfinite(column).all() for column in table)
        and (thresholds[1:] < thresholds[:-1]).all()
        and all((np.diff(column, prepend=0) >= 0).all() for column in (tp, fp))
        and (tp + fp > 0).all()
    )
