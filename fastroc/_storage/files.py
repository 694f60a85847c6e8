"""Opening the files that state is saved to."""

from __future__ import annotations

import contextlib
import functools
import io
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import IO


def check_binary_file(file: IO[bytes], mode: str) -> None:
    """Check that something is a binary file that can be written ("wb") or read ("rb")."""
    method = "write" if mode == "wb" else "read"
    if isinstance(file, io.TextIOBase) or not hasattr(file, method):
        raise TypeError(
            f"path is a {type(file).__name__}. Pass a path, or a file that was opened with "
            f"{mode!r}."
        )


def is_replaceable(path: str | os.PathLike[str]) -> bool:
    """Return whether a path leads to a regular file or to nothing, unlike a pipe or a device."""
    return os.path.isfile(path) or not os.path.exists(path)


@contextlib.contextmanager
def replacement_for(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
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
