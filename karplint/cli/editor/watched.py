"""A work tree that can tell when what was read of it is out of date.

Not every editor reports changes on disk: Neovim on Linux does not by default. So the server looks for itself.
"""

import os

from karplint.files.snapshot import Kind
from karplint.files.work_tree import WorkTree

_Stamp = tuple[int, int, int, int] | None


class WatchedTree(WorkTree):
    def __init__(self) -> None:
        super().__init__()
        self._stamps: dict[str, _Stamp] = {}
        self._kinds: dict[str, Kind] = {}

    def stored_kind(self, path: str) -> Kind:
        return self._kinds.setdefault(path, super().stored_kind(path))

    def stored_target(self, link: str) -> str:
        self._stamps.setdefault(link, _stamp(link))
        return super().stored_target(link)

    def stored_entries(self, folder: str) -> dict[str, Kind] | None:
        self._stamps.setdefault(folder, _stamp(folder))
        return super().stored_entries(folder)

    def stored_content(self, file: str, limit: int) -> bytes:
        self._stamps.setdefault(file, _stamp(file))
        return super().stored_content(file, limit)

    def has_changed(self) -> bool:
        return any(_stamp(path) != stamp for path, stamp in self._stamps.items()) or any(
            WorkTree.stored_kind(self, path) is not kind for path, kind in self._kinds.items()
        )


def _stamp(path: str) -> _Stamp:
    try:
        status = os.lstat(path)
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
