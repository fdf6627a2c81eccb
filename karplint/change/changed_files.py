"""Lists the files that differ between two states of a repository."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from karplint.files.listing import files_below, has_manifest_or_code_name
from karplint.files.snapshot import MAX_BYTES, Kind
from karplint.sources.index.discovery import Index
from karplint.sources.workspace import Workspace
from karplint.system import ReadError, is_within

# Prose and binary files above this size are not compared, unless a source reads them.
_LARGEST_OTHER_FILE = 2_000_000


@dataclass(frozen=True, eq=False)
class Side:
    workspace: Workspace
    index: Index
    top: str
    """The folder or file that stands for the other side's `top`."""
    is_input: Callable[[str], bool]
    """False for the other side, a live export, and the like."""
    is_excluded: Callable[[str], bool]
    is_own: Callable[[str], bool]
    """True for karplint's configuration, baseline and rules."""

    def name_of(self, path: str) -> str:
        name = path.removeprefix(self.top + os.sep)
        return os.path.relpath(path, self.top) if os.path.isabs(name) else name

    def path_of(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.top, name))


class ChangedFile(NamedTuple):
    name: str
    """From the top of either side."""
    earlier_path: str
    path: str


def changed_files(before: Side, after: Side) -> list[ChangedFile]:
    """A pipe and a saved plan count as changed."""
    sides = before, after
    given = {entry.home for side in sides for entry in side.index.entries if not entry.lineage()[0].version}
    read = {
        side.name_of(path)
        for side in sides
        for path in {path for entry in side.index.entries for path in (entry.home, *entry.read)} - given
        if is_within(path, side.top) or before.top == after.top
    }
    listed = {side.name_of(path) for side in sides for path in _listing(side) if path not in given}
    files = (ChangedFile(name, before.path_of(name), after.path_of(name)) for name in read | listed)
    changed = [file for file in files if _differs(file, before, after, is_read=file.name in read)]
    return sorted([*changed, *(ChangedFile(os.path.basename(path), path, path) for path in given)])


def _listing(side: Side) -> Iterable[str]:
    workspace = side.workspace
    folders = [side.top if is_within(side.top, folder) else folder for folder in workspace.folders]
    below = (path for top in set(folders) for path in files_below(top, workspace.snapshot, wanted=lambda _name: True))
    return (path for path in (*workspace.files, *below) if is_within(path, side.top) and side.is_input(path))


def _differs(file: ChangedFile, before: Side, after: Side, is_read: bool) -> bool:
    limit = MAX_BYTES if is_read or has_manifest_or_code_name(os.path.basename(file.path)) else _LARGEST_OTHER_FILE
    ends = [(before.workspace.snapshot, file.earlier_path), (after.workspace.snapshot, file.path)]
    are_files = [snapshot.kind(path) in (Kind.FILE, Kind.OUTSIDE) for snapshot, path in ends]
    if not all(are_files):
        return any(are_files)
    if len({snapshot.digest(path, limit) for snapshot, path in ends}) == 1:
        return False
    try:
        # Git may store it with other line endings, or through a filter.
        return len({snapshot.read(path, limit) for snapshot, path in ends}) > 1
    except ReadError:
        return limit == MAX_BYTES
