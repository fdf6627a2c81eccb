"""The files on disk, and the same with texts that are not saved."""

import os
import stat
from collections.abc import Mapping

from karplint.files.snapshot import TOO_LARGE, Kind, Snapshot, blob_id
from karplint.system import ChangedMeanwhile, ReadError, ancestors

# A plain open of a FIFO waits for a writer, perhaps for ever.
_WITHOUT_SURPRISES = os.O_RDONLY | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


class WorkTree(Snapshot):
    """A digest comes from the bytes, never from a size or a time."""

    def __init__(self, *allowed: str) -> None:
        super().__init__(list(map(os.path.realpath, allowed)))
        self._first_seen: dict[str, str] = {}

    def stored_kind(self, path: str) -> Kind:
        try:
            mode = os.lstat(path).st_mode
        except (OSError, ValueError):
            return Kind.MISSING
        return Kind.LINK if stat.S_ISLNK(mode) else Kind.FOLDER if stat.S_ISDIR(mode) else Kind.FILE

    def stored_target(self, link: str) -> str:
        return os.readlink(link)

    def stored_entries(self, folder: str) -> dict[str, Kind] | None:
        try:
            with os.scandir(folder) as scan:
                return {
                    entry.name: Kind.LINK if entry.is_symlink() else Kind.FOLDER if entry.is_dir() else Kind.FILE
                    for entry in scan
                }
        except OSError:
            return None

    def stored_content(self, file: str, limit: int) -> bytes:
        try:
            content = _content_of(file, limit)
        except OSError as error:
            raise ReadError((error.strerror or "it cannot be opened").lower(), over_limit=True) from None
        # Otherwise the cache would keep what one content gave under the digest of another.
        if self._first_seen.setdefault(file, digest := blob_id(content)) != digest:
            raise ChangedMeanwhile(f"{file} changed while karplint ran; run it again")
        return content

    def stored_digest(self, file: str, limit: int) -> str:
        if file not in self._first_seen:
            self.stored_content(file, limit)
        return self._first_seen[file]


def _content_of(file: str, limit: int) -> bytes:
    # This runs on every file of a repository. Python's own open() would take twice as long.
    descriptor = os.open(file, _WITHOUT_SURPRISES)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode) or status.st_size > limit:
            raise ReadError(TOO_LARGE if status.st_size > limit else "it is not a regular file", over_limit=True)
        content = os.read(descriptor, status.st_size)
        while len(content) < status.st_size and (more := os.read(descriptor, status.st_size - len(content))):
            content += more
        return content
    finally:
        os.close(descriptor)


class Edited(Snapshot):
    """Another snapshot, with texts in place of some files. A file need not exist yet."""

    def __init__(self, saved: Snapshot, texts: Mapping[str, str | bytes]) -> None:
        super().__init__(saved.allowed)
        self._saved, self.obeys_ignore_files = saved, saved.obeys_ignore_files
        self._contents = {saved.real(path): _as_bytes(text) for path, text in texts.items()}
        self._added: dict[str, dict[str, Kind]] = {}
        for file in self._contents:
            for path in list(ancestors(file))[:-1]:
                folder, name = os.path.split(path)
                self._added.setdefault(folder, {})[name] = Kind.FILE if path == file else Kind.FOLDER

    def put(self, path: str, text: str) -> None:
        """For a file that exists already."""
        self._contents[self._saved.real(path)] = _as_bytes(text)
        self._digests.clear()

    def stored_kind(self, path: str) -> Kind:
        folder, name = os.path.split(path)
        return self._added.get(folder, {}).get(name) or self._saved.stored_kind(path)

    def stored_target(self, link: str) -> str:
        return self._saved.stored_target(link)

    def stored_entries(self, folder: str) -> dict[str, Kind] | None:
        saved = self._saved.stored_entries(folder)
        return (saved or {}) | self._added[folder] if folder in self._added else saved

    def stored_content(self, file: str, limit: int) -> bytes:
        if file not in self._contents:
            return self._saved.stored_content(file, limit)
        if len(self._contents[file]) > limit:
            raise ReadError(TOO_LARGE, over_limit=True)
        return self._contents[file]

    def stored_digest(self, file: str, limit: int) -> str:
        return blob_id(self._contents[file]) if file in self._contents else self._saved.stored_digest(file, limit)

    def borrow(self, path: str) -> None:
        self._saved.borrow(path)
        self._followed.clear()


def _as_bytes(text: str | bytes) -> bytes:
    return text if isinstance(text, bytes) else text.encode(errors="surrogatepass")
