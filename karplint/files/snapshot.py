"""One state of a user's files. It follows links, and keeps every read inside what the user named."""

import os
from abc import ABC, abstractmethod
from enum import StrEnum
from hashlib import sha1

from karplint.system import ReadError, is_within

MAX_BYTES = 128 * 1024 * 1024
TOO_LARGE = f"it is larger than {MAX_BYTES >> 20} MiB"
# The folders and links on the way to one file. A loop of links ends here.
_MOST_STEPS = 250


class Kind(StrEnum):
    FILE = "file"
    FOLDER = "folder"
    LINK = "link"
    MISSING = "missing"
    OUTSIDE = "outside"
    """The path is not in the repository, and the user did not name it."""


def blob_id(content: bytes) -> str:
    """Git's name for a content, so that a file has the same digest in every snapshot."""
    return sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


class Snapshot(ABC):
    """Paths are absolute. A subclass supplies the `stored_` methods, which are given paths without links."""

    obeys_ignore_files = True

    def __init__(self, allowed: list[str]) -> None:
        self.allowed = allowed
        """The folders and files that may be read."""
        self._followed: dict[str, tuple[str, Kind]] = {}
        self._inside: set[str] = set()
        self._digests: dict[str, str] = {}

    def allow(self, path: str) -> None:
        """For a path that the user named."""
        if not self.contains(path):
            self.allowed.append(self.real(path))

    def borrow(self, path: str) -> None:  # noqa: B027
        """Takes a path from the work tree if this snapshot lacks it."""

    def real(self, path: str) -> str:
        return self._follow(path)[0]

    def names_of(self, file: str) -> list[str]:
        """The paths by which a file has been reached so far."""
        real = self.real(file)
        return [path for path, (target, _) in self._followed.items() if target == real]

    def is_link(self, path: str) -> bool:
        folder, name = os.path.split(path)
        return self.stored_kind(os.path.join(self.real(folder), name)) is Kind.LINK

    def exists(self, path: str) -> bool:
        """A link that leads nowhere exists too."""
        return self._follow(path)[1] is not Kind.MISSING or self.is_link(path)

    def contains(self, path: str) -> bool:
        return self.kind(path) is not Kind.OUTSIDE

    def kind(self, path: str) -> Kind:
        """The kind of what the path leads to, so never a link."""
        real, kind = self._followed.get(path) or self._follow(path)
        return kind if real in self._inside or self._is_allowed(real) else Kind.OUTSIDE

    def entries(self, folder: str) -> dict[str, Kind] | None:
        """What is in a folder, with links as links. None if it cannot be listed."""
        real = self.real(folder)
        entries = self.stored_entries(real) if self.kind(folder) is Kind.FOLDER else None
        # This saves a look at each file later.
        for name, kind in (entries or {}).items() if real != os.sep else ():
            if kind is not Kind.LINK and name != ".git":
                path = f"{real}{os.sep}{name}"
                self._followed[path] = path, kind
                self._inside.add(path)
        return entries

    def read(self, path: str, limit: int = MAX_BYTES) -> bytes:
        """Raises ReadError."""
        return self.stored_content(self._file(path), limit)

    def digest(self, path: str, limit: int = MAX_BYTES) -> str:
        """A text that changes when the content does. For a file that cannot be read, it is the reason."""
        try:
            return self._digests.get(path) or self._digests.setdefault(
                path, self.stored_digest(self._file(path), limit)
            )
        except ReadError as error:
            return error.message

    @abstractmethod
    def stored_kind(self, path: str) -> Kind: ...

    @abstractmethod
    def stored_target(self, link: str) -> str: ...

    @abstractmethod
    def stored_entries(self, folder: str) -> dict[str, Kind] | None: ...

    @abstractmethod
    def stored_content(self, file: str, limit: int) -> bytes: ...

    @abstractmethod
    def stored_digest(self, file: str, limit: int) -> str: ...

    def _file(self, path: str) -> str:
        kind = self.kind(path)
        if kind is Kind.FILE:
            return self._followed[path][0]
        reasons = {Kind.OUTSIDE: "it leads out of the repository", Kind.FOLDER: "it is a folder that cannot be listed"}
        raise ReadError(reasons.get(kind, "no such file or directory"), over_limit=True)

    def _follow(self, path: str, steps: int = 0) -> tuple[str, Kind]:
        if path not in self._followed:
            folder, name = os.path.split(path)
            if folder == path or steps > _MOST_STEPS:
                return path, Kind.FOLDER if path == os.sep else Kind.MISSING
            folder, folder_kind = self._follow(folder, steps + 1)
            real = os.path.normpath(os.path.join(folder, name))
            found = real, self.stored_kind(real) if folder_kind is Kind.FOLDER else Kind.MISSING
            if found[1] is Kind.LINK:
                found = self._follow(os.path.join(folder, self.stored_target(real)), steps + 1)
            self._followed[path] = found
        return self._followed[path]

    def _is_allowed(self, real: str) -> bool:
        """Git's own folder counts as outside: in CI, its configuration holds a token."""
        if any(is_within(real, top) and ".git" not in real[len(top) :].split(os.sep) for top in self.allowed):
            self._inside.add(real)
        return real in self._inside
