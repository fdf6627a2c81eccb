"""Writes files so that none is ever half-written."""

import os
import stat
from contextlib import suppress
from typing import NamedTuple

from karplint.files import git
from karplint.model.draft import FileChange
from karplint.system import KarplintError, scratch


class _Staged(NamedTuple):
    """A file that is about to be written, with complete copies of its old and new content beside it."""

    target: str
    old_copy: str
    new_copy: str


def write_all(changes: list[FileChange]) -> None:
    """All or none. A link stays a link, and its target is written."""
    written: list[_Staged] = []
    with scratch.folder() as record:
        try:
            for file in [_stage(change, record) for change in _one_for_each_file(changes)]:
                written.append(file)
                _put_in_place(file.new_copy, file.target)
            written = []
        except OSError as error:
            name = error.filename2 or error.filename or "a file"
            raise KarplintError(f"cannot write {name}: {error.strerror}; nothing was written") from None
        finally:
            for file in written:
                _restore(file)


def write_file(path: str, text: str) -> None:
    """For reports, baselines and a first configuration."""
    target, content = os.path.realpath(path), text.encode(errors="backslashreplace")
    if git.leads_out_by_a_tracked_link(os.path.abspath(path)):
        raise KarplintError(f"cannot write {path}: a link in the repository leads it out of the repository")
    try:
        if os.path.exists(path) and not os.path.isfile(target):
            with open(path, "wb") as device:
                device.write(content)
        elif is_read_only(target):
            raise KarplintError(f"cannot write {path}: it is read-only")
        else:
            os.makedirs(os.path.dirname(target), exist_ok=True)
            with scratch.folder() as record:
                _put_in_place(_beside(target, content, record), target)
    except OSError as error:
        raise KarplintError(f"cannot write {path}: {error.strerror}") from None


def is_read_only(path: str) -> bool:
    """Replacing a file takes only the folder's permission, and root may write anything, so the mode is asked too."""
    return os.path.exists(path) and not (os.stat(path).st_mode & 0o222 and os.access(path, os.W_OK))


def _stage(change: FileChange, record: str) -> _Staged:
    target = os.path.realpath(change.path)
    if is_read_only(target):
        raise KarplintError(f"{change.name} is read-only; nothing was written")
    with open(target, "rb") as file:
        if file.read() != change.before:
            raise KarplintError(f"{change.name} changed while karplint ran; nothing was written")
    return _Staged(target, _beside(target, change.before, record), _beside(target, change.after, record))


def _restore(file: _Staged) -> None:
    try:
        _put_in_place(file.old_copy, file.target)
    except OSError:
        with suppress(OSError):  # The copy may be all that is left of the file, so it gets a name that stays.
            os.rename(file.old_copy, f"{file.target}.{os.urandom(3).hex()}.orig")


def _one_for_each_file(changes: list[FileChange]) -> list[FileChange]:
    by_file: dict[tuple[int, int], FileChange] = {}
    for change in changes:
        status = os.stat(change.path)
        if by_file.setdefault((status.st_dev, status.st_ino), change).after != change.after:
            raise KarplintError(f"{change.name} is a link to a file that needs other edits too; nothing was written")
    return list(by_file.values())


def _put_in_place(copy: str, target: str) -> None:
    """Renaming is atomic, but would part a file from its hard links, so a file that has some is overwritten."""
    if not os.path.exists(target) or os.stat(target).st_nlink == 1:
        os.replace(copy, target)
        return
    with open(copy, "rb") as source, open(target, "r+b") as file:
        file.write(source.read())
        file.truncate()
        file.flush()
        os.fsync(file.fileno())
    os.unlink(copy)


def _beside(target: str, content: bytes, record: str) -> str:
    """A complete copy in the target's folder, with its mode and owner. It goes with the scratch folder `record`."""
    path = scratch.name_beside(target, record)
    status = os.stat(target) if os.path.exists(target) else None
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if status else 0o666)) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    if status:
        with suppress(PermissionError, AttributeError):
            os.chown(path, status.st_uid, status.st_gid)
        os.chmod(path, stat.S_IMODE(status.st_mode))
    return path
