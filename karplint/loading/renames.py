"""Finds where the given files and folders were in an earlier revision."""

import os
from collections import Counter

from karplint.files.listing import files_below
from karplint.files.snapshot import Snapshot
from karplint.kube import string
from karplint.model import SourceText, objects_in
from karplint.sources.workspace import Workspace
from karplint.system import grouped, is_within


def earlier_paths(wanted: list[str], now: Workspace, earlier: Snapshot) -> list[str]:
    paths = list(filter(earlier.exists, wanted))
    arrived = [] if now.root in paths else [file for file in now.files if not earlier.exists(file)]
    if not arrived:
        return paths
    vanished = [
        file
        for file in files_below(now.root, earlier)
        if not any(is_within(file, path) for path in paths) and not now.snapshot.exists(file)
    ]
    old_names = (_old_name(path, arrived, vanished, now.snapshot, earlier) for path in wanted if path not in paths)
    renamed = list(filter(None, old_names))
    # A single file may have moved in from anywhere.
    newcomers = _kinds_and_names(arrived if vanished else [], now.snapshot)
    newcomers -= _kinds_and_names([file for path in renamed for file in files_below(path, earlier)], earlier)
    return [*paths, *renamed, *(file for file in vanished if newcomers & _kinds_and_names([file], earlier))]


def _old_name(path: str, arrived: list[str], vanished: list[str], now: Snapshot, earlier: Snapshot) -> str | None:
    """The folder that has lost most of the files that the new folder `path` holds."""
    votes: Counter[str] = Counter()
    by_name = grouped((os.path.basename(old), old) for old in vanished)
    for file in (file for file in arrived if is_within(file, path) and file != path):
        ending = os.sep + os.path.relpath(file, path)
        for old in (old for old in by_name.get(os.path.basename(file), ()) if old.endswith(ending)):
            # Of several folders that were renamed at once, the one with the same content is meant.
            votes[old.removesuffix(ending)] += 2 if earlier.digest(old) == now.digest(file) else 1
    return max(votes, key=lambda folder: votes[folder], default=None)


def _kinds_and_names(files: list[str], snapshot: Snapshot) -> set[tuple[str, str]]:
    objects = (obj for file in files for obj, _ in objects_in(SourceText(file, snapshot=snapshot)))
    return {(obj["kind"], string(obj, "metadata", "name")) for obj in objects}
