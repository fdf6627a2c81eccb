"""Decides which files to read for the paths that the user gave."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import islice

from karplint.files.listing import files_below, has_manifest_name, has_manifest_or_code_name
from karplint.files.snapshot import Kind, Snapshot
from karplint.sources.render.tools import CHART_FILE, KUSTOMIZATION_FILES
from karplint.system import ancestors, git_root, is_within


@dataclass(eq=False)
class Coverage:
    root: str
    folders: list[str] = field(default_factory=list)
    """The folders that were given, or searched for context."""
    files: list[str] = field(default_factory=list)
    code_files: list[str] = field(default_factory=list)
    """Files that are not manifests, and may still define a pool."""
    given: set[str] = field(default_factory=set)
    given_folders: list[str] = field(default_factory=list)
    has_context: bool = False
    """More is read than was given, and only what was given is reported."""

    def is_given(self, path: str) -> bool:
        return path in self.given or any(is_within(path, folder) for folder in self.given_folders)


class Breadth(Enum):
    """How much to read besides what was given."""

    NOTHING = auto()
    REPOSITORY = auto()
    """For a file, the whole repository. A folder is read by itself."""
    EVERYTHING = auto()
    """The whole repository, for a folder too."""


def folder_of(path: str) -> str:
    return path if os.path.isdir(path) else os.path.dirname(path)


def common_folder(paths: list[str]) -> str:
    return os.path.commonpath(list(map(folder_of, paths)) or [os.getcwd()])


def repository_around(folder: str) -> str | None:
    """Outside Git, the working directory stands for it, or else a chart or an overlay just above."""
    cwd = os.getcwd()
    if repository := git_root(folder):
        return repository
    if is_within(folder, cwd) and cwd not in (os.sep, os.path.expanduser("~")):
        return cwd
    files = (
        os.path.join(top, name) for top in islice(ancestors(folder), 4) for name in (CHART_FILE, *KUSTOMIZATION_FILES)
    )
    return next(map(os.path.dirname, filter(os.path.isfile, files)), None)


def top_for_config(start: str) -> str:
    """The highest folder in which a configuration is looked for."""
    return git_root(start) or (os.getcwd() if is_within(start, os.getcwd()) else start)


def coverage_of(
    paths: list[str], snapshot: Snapshot, excluded: Callable[[str], bool], reach: Breadth, root: str = ""
) -> Coverage:
    """`root` is given for an earlier state, whose repository is known."""
    folders = [path for path in paths if snapshot.kind(path) is Kind.FOLDER]
    named, common = set(paths) - set(folders), "" if root else common_folder(paths)
    coverage = Coverage(root or git_root(common) or common, given=set(paths), given_folders=folders)
    needing_context = [] if reach is Breadth.NOTHING else [os.path.dirname(file) for file in sorted(named)]
    if reach is Breadth.EVERYTHING:
        needing_context += folders
    else:
        coverage.folders += folders
    for folder in dict.fromkeys(needing_context):
        if not any(is_within(folder, searched) for searched in coverage.folders):
            coverage.has_context = True
            if top := root or repository_around(folder):
                coverage.folders.append(top)
                coverage.root = top if is_within(coverage.root, top) else coverage.root
            else:
                named.update(files_below(folder, snapshot, recurse=False))
    # The context may pass over a folder that was asked for by name, as .gitignore does.
    coverage.folders = list(dict.fromkeys([*coverage.folders, *folders]))
    _list_files(coverage, named, snapshot, excluded)
    return coverage


def _list_files(coverage: Coverage, named: set[str], snapshot: Snapshot, excluded: Callable[[str], bool]) -> None:
    files = set(named)
    code_files: set[str] = set()
    for folder in coverage.folders:
        for path in files_below(folder, snapshot, wanted=has_manifest_or_code_name):
            # A folder is listed when it cannot be opened, and is then reported like a file that cannot be.
            is_manifest = has_manifest_name(path) or (snapshot.kind(path) is Kind.FOLDER and not snapshot.is_link(path))
            (files if is_manifest else code_files).add(path)

    def is_repeat(link: str) -> bool:
        """A link to a file that is read anyway would report everything twice."""
        target = snapshot.real(link)
        return target != link and target in files and os.path.dirname(target) == os.path.dirname(link)

    coverage.code_files = sorted(path for path in code_files - named if not excluded(path))
    coverage.files = sorted(path for path in files if not excluded(path) and (path in named or not is_repeat(path)))
