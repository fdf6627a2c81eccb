"""Writes files so that none is ever half-written, and shows changes as a diff."""

import contextlib
import difflib
import os
import re
import stat
import tempfile
from dataclasses import dataclass

from karplint.edit.draft import FileChange
from karplint.errors import KarplintError
from karplint.report.escape import visible

_SECRET = re.compile(r"""\bkind["']?\s*:\s*["']?Secret\b""")


def write_all(changes: list[FileChange]) -> None:
    """All or none. A link stays a link, and its target is written."""
    staged: list[_Staged] = []
    written: list[_Staged] = []
    try:
        for change in _one_for_each_file(changes):
            staged.append(_Staged(os.path.realpath(change.path)))
            staged[-1].prepare(change)
        for file in staged:
            written.append(file)
            _put_in_place(file.new_copy, file.target)
        written = []
    except OSError as error:
        name = error.filename2 or error.filename or "a file"
        raise KarplintError(f"cannot write {name}: {error.strerror}; nothing was written") from None
    finally:
        for file in written:
            file.restore()
        for file in staged:
            file.clean_up()


def write_file(path: str, text: str) -> None:
    """For reports and baselines."""
    target, content = os.path.realpath(path), text.encode(errors="backslashreplace")
    try:
        if os.path.exists(path) and not os.path.isfile(target):
            with open(path, "wb") as device:
                device.write(content)
        elif is_read_only(target):
            raise KarplintError(f"cannot write {path}: it is read-only")
        else:
            os.makedirs(os.path.dirname(target), exist_ok=True)
            _put_in_place(_beside(target, content), target)
    except OSError as error:
        raise KarplintError(f"cannot write {path}: {error.strerror}") from None


def is_read_only(path: str) -> bool:
    """Replacing a file takes only the folder's permission, and root may write anything, so the mode is asked too."""
    return os.path.exists(path) and not (os.stat(path).st_mode & 0o222 and os.access(path, os.W_OK))


@dataclass
class _Staged:
    """A file that is about to be written, with complete copies of its old and new content beside it."""

    target: str
    old_copy: str = ""
    new_copy: str = ""

    def prepare(self, change: FileChange) -> None:
        if is_read_only(self.target):
            raise KarplintError(f"{change.name} is read-only; nothing was written")
        with open(self.target, "rb") as file:
            if file.read() != change.before:
                raise KarplintError(f"{change.name} changed while karplint ran; nothing was written")
        self.old_copy = _beside(self.target, change.before)
        self.new_copy = _beside(self.target, change.after)

    def restore(self) -> None:
        try:
            _put_in_place(self.old_copy, self.target)
        except OSError:
            self.old_copy = ""  # It may be all that is left of the file, so it stays.

    def clean_up(self) -> None:
        for copy in filter(os.path.exists, (self.old_copy, self.new_copy)):
            os.unlink(copy)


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


def diff(change: FileChange) -> str:
    """A file that holds a Secret gets no context lines, and no diff at all if a changed line could hold its data."""
    before, after = (re.findall(r"[^\n]*\n|[^\n]+", content.decode()) for content in (change.before, change.after))
    has_secret, name = any(map(_SECRET.search, before)), visible(change.name.lstrip("/"))
    lines = list(difflib.unified_diff(before, after, f"a/{name}", f"b/{name}", n=0 if has_secret else 3))
    if has_secret and any(re.search(r"""[dD]ata["']?\s*:|Secret""", line) for line in lines[2:]):
        return f"# {name} changes on a line that it shares with a Secret, so its diff is not shown\n"
    return "".join(line if line.endswith("\n") else line + "\n\\ No newline at end of file\n" for line in lines)


def _beside(target: str, content: bytes) -> str:
    """A complete copy in the target's folder, with its mode and owner."""
    descriptor, path = tempfile.mkstemp(dir=os.path.dirname(target), prefix=".karplint-")
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        if os.path.exists(target):
            status = os.stat(target)
            with contextlib.suppress(PermissionError, AttributeError):
                os.chown(path, status.st_uid, status.st_gid)
            os.chmod(path, stat.S_IMODE(status.st_mode))
        else:
            os.umask(mask := os.umask(0))
            os.chmod(path, 0o666 & ~mask)
    except BaseException:
        os.unlink(path)
        raise
    return path
