"""Temporary folders and files. What a killed run leaves behind, the next run clears away."""

import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_FOLDER_PREFIX, _FILE_PREFIX = "karplint-scratch-", ".karplint-copy-"


@contextmanager
def folder() -> Iterator[str]:
    """A new folder. It is locked while in use, and the system drops the lock however the process ends."""
    while True:
        path = os.path.realpath(tempfile.mkdtemp(prefix=_FOLDER_PREFIX))
        with _locked(path) as is_ours:
            # Another run may have cleared the folder away before the lock was taken.
            if is_ours is not False and os.path.isdir(path):
                try:
                    yield path
                finally:
                    _remove(path)
                return


def name_beside(target: str, record: str) -> str:
    """A name for a temporary file in the folder of `target`. The file goes with the scratch folder `record`."""
    name = _FILE_PREFIX + os.urandom(6).hex()
    path = os.path.join(os.path.dirname(target), name)
    with open(os.path.join(record, name), "wb") as file:
        file.write(os.fsencode(path))
    return path


def clear_abandoned() -> None:
    with suppress(OSError), os.scandir(tempfile.gettempdir()) as entries:
        for entry in (entry for entry in entries if entry.name.startswith(_FOLDER_PREFIX)):
            with suppress(OSError):
                status = entry.stat(follow_symlinks=False)
                if stat.S_ISDIR(status.st_mode) and sys.platform != "win32" and status.st_uid == os.geteuid():
                    with _locked(entry.path) as is_abandoned:
                        if is_abandoned:
                            _remove(entry.path)


def _remove(path: str) -> None:
    for name in (name for name in os.listdir(path) if name.startswith(_FILE_PREFIX)):
        with suppress(OSError), open(os.path.join(path, name), "rb") as file:
            if os.path.basename(copy := os.fsdecode(file.read())) == name:
                os.unlink(copy)
    shutil.rmtree(path, ignore_errors=True)


@contextmanager
def _locked(path: str) -> Iterator[bool | None]:
    """Yields False if another process holds the folder, and None where the system has no such locks."""
    if sys.platform == "win32":
        yield None
        return
    import fcntl

    descriptor, outcome = None, None
    try:
        descriptor = os.open(path, os.O_RDONLY)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        outcome = True
    except OSError as error:
        outcome = False if isinstance(error, BlockingIOError | FileNotFoundError) else None
    try:
        yield outcome
    finally:
        if descriptor is not None:
            os.close(descriptor)
