"""Writes files so that none is ever half-written, and shows changes as a diff."""

import contextlib
import difflib
import os
import re
import stat
import tempfile

from karplint.edit.draft import FileChange
from karplint.errors import KarplintError
from karplint.report.escape import visible

_SECRET = re.compile(r"""\bkind["']?\s*:\s*["']?Secret\b""")


def write_all(changes: list[FileChange]) -> None:
    """All or none. A link stays a link, and its target is written."""
    by_target: dict[str, FileChange] = {}
    for change in changes:
        if by_target.setdefault(os.path.realpath(change.path), change).after != change.after:
            raise KarplintError(f"{change.name} is a link to a file that needs other edits too; nothing was written")
    staged: list[tuple[str, str, str]] = []
    replaced: list[tuple[str, str]] = []
    try:
        for target, change in by_target.items():
            with open(target, "rb") as file:
                if file.read() != change.before:
                    raise KarplintError(f"{change.name} changed while karplint ran; nothing was written")
            staged.append((target, _beside(target, change.before), ""))
            staged[-1] = (*staged[-1][:2], _beside(target, change.after))
        for target, old, new in staged:
            replaced.append((target, old))
            os.replace(new, target)
        replaced = []
    except OSError as error:
        raise KarplintError(
            f"cannot write {error.filename2 or error.filename}: {error.strerror}; nothing was written"
        ) from None
    finally:
        for target, old in replaced:
            with contextlib.suppress(OSError):
                os.replace(old, target)
        for _, *copies in staged:
            for copy in filter(os.path.exists, copies):
                os.unlink(copy)


def write_file(path: str, text: str) -> None:
    """For reports and baselines."""
    target, content = os.path.realpath(path), text.encode(errors="backslashreplace")
    try:
        if os.path.exists(path) and not os.path.isfile(target):
            with open(path, "wb") as device:
                device.write(content)
        else:
            os.makedirs(os.path.dirname(target), exist_ok=True)
            os.replace(_beside(target, content), target)
    except OSError as error:
        raise KarplintError(f"cannot write {path}: {error.strerror}") from None


def diff(change: FileChange) -> str:
    """A file that holds a Secret gets no context lines, and no diff at all if a changed line could hold its data."""
    before, after = (re.findall(r"[^\n]*\n|[^\n]+", each.decode()) for each in (change.before, change.after))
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
