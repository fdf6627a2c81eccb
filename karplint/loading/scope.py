"""Decides which files to read for the paths that the user gave."""

import os
import stat
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import islice

from karplint.errors import KarplintError
from karplint.snapshot.listing import (
    ancestors,
    files_below,
    git_root,
    has_manifest_name,
    has_manifest_or_code_name,
    is_within,
)
from karplint.sources.render.tools import Tool, tool_for
from karplint.sources.source_text import MAX_BYTES, STDIN, SourceText, open_without_waiting
from karplint.yamlio.faults import ReadError

# Outside Git, a working directory with more files than this is not taken for a repository.
_MAX_CONTEXT_FILES = 3000


@dataclass(eq=False)
class Scope:
    root: str
    folders: list[str] = field(default_factory=list)
    """Those that were given, or searched for context."""
    files: list[str] = field(default_factory=list)
    code_files: list[str] = field(default_factory=list)
    """Files that are not manifests, and may still define a pool."""
    links: set[str] = field(default_factory=set)
    """Those of both lists that are links."""
    given: set[str] = field(default_factory=set)
    given_folders: list[str] = field(default_factory=list)
    untracked: set[str] = field(default_factory=set)
    """The manifest files that were left out because they are no part of the commit."""
    has_context: bool = False
    """More is read than was given, and only what was given is reported."""
    is_narrowed: bool = False
    """There is no repository, and too much around the files to read it all."""

    def is_given(self, path: str) -> bool:
        return path in self.given or any(is_within(path, folder) for folder in self.given_folders)


def is_a_pipe(path: str) -> bool:
    return path == "-" or (os.path.exists(path) and stat.S_ISFIFO(os.stat(path).st_mode))


def read_pipes(paths: tuple[str, ...]) -> dict[str, SourceText]:
    """Standard input and <(...) can be read only once, so they are read first."""
    pipes = {}
    for path in dict.fromkeys(paths):
        if path == "-":
            pipes[path] = SourceText(STDIN, given=sys.stdin.buffer.read(MAX_BYTES + 1) if sys.stdin else b"")
        elif is_a_pipe(path):
            with open_without_waiting(path) as pipe:
                os.set_blocking(pipe.fileno(), True)
                pipes[path] = SourceText(f"<{path}>", path, given=pipe.read(MAX_BYTES + 1))
    for source in pipes.values():
        if all(document.data is None for document in source.documents) and not source.error:
            source.error = ReadError("nothing was piped in; did the command before karplint fail?", over_limit=True)
    return pipes


def root_of(paths: list[str]) -> str:
    folders = [path if os.path.isdir(path) else os.path.dirname(path) for path in paths] or [os.getcwd()]
    common = os.path.commonpath(folders)
    return git_root(common) or common


class Reach(Enum):
    """How much to read besides what was given."""

    NOTHING = auto()
    REPOSITORY = auto()
    """For a file, the whole repository. A folder is read by itself."""
    EVERYTHING = auto()
    """The whole repository, for a folder too."""


def scope_of(paths: list[str], excluded: Callable[[str], bool], reach: Reach, root: str = "") -> Scope:
    """`root` is given for a copy of a repository, which has no .git of its own."""
    if missing := [path for path in paths if not os.path.lexists(path)]:
        raise KarplintError(f"{missing[0]} does not exist")
    given = [os.path.abspath(path) for path in paths]
    folders = list(filter(os.path.isdir, given))
    files = set(given) - set(folders)
    scope = Scope(root or root_of(given), given=set(given), given_folders=folders)
    needing_context = [os.path.dirname(file) for file in sorted(files)]
    if reach is Reach.EVERYTHING:
        needing_context += folders
    else:
        scope.folders += folders
    if reach is not Reach.NOTHING:
        for folder in dict.fromkeys(needing_context):
            files |= _add_context(scope, folder, root or git_root(folder))
    # The context may pass over a folder that was asked for by name, as .gitignore does.
    scope.folders = list(dict.fromkeys([*scope.folders, *folders]))
    _list_files(scope, files, excluded)
    return scope


def _add_context(scope: Scope, folder: str, repository: str | None) -> set[str]:
    """Widens the scope to the rest of a folder's cluster. Failing that, returns the files beside it."""
    if any(is_within(folder, searched) for searched in scope.folders):
        return set()
    scope.has_context = True
    top = _repository_around(folder, repository)
    above = [path for path in ancestors(folder) if is_within(path, top)] if top else list(islice(ancestors(folder), 4))
    rendered = next((path for path in above if tool_for(path) is not Tool.NONE), None)
    if top and not repository and _has_files(top, _MAX_CONTEXT_FILES):
        top, scope.is_narrowed = rendered or _cluster_folder(above), True
    top = top or rendered
    if not top:
        return set(files_below(folder, recurse=False))
    scope.folders.append(top)
    scope.root = top if is_within(scope.root, top) else scope.root
    return set()


def _repository_around(folder: str, repository: str | None) -> str | None:
    """Outside Git, the working directory stands for the repository."""
    cwd = os.getcwd()
    return repository or (cwd if is_within(folder, cwd) and cwd not in (os.sep, os.path.expanduser("~")) else None)


def _cluster_folder(above: list[str]) -> str | None:
    """The nearest folder with a rendered install, which is taken for a whole cluster."""
    return next((path for path in above if any(map(_is_rendered_install, files_below(path, recurse=False)))), None)


def _has_files(folder: str, count: int) -> bool:
    return len(list(islice(files_below(folder), count))) == count


def _list_files(scope: Scope, named: set[str], excluded: Callable[[str], bool]) -> None:
    files = set(named)
    code_files: set[str] = set()
    for folder in scope.folders:
        for path in files_below(folder, wanted=has_manifest_or_code_name, links=scope.links):
            # A folder is listed when it cannot be opened, and is then reported like a file that cannot be.
            is_manifest = has_manifest_name(path) or (os.path.isdir(path) and not os.path.islink(path))
            (files if is_manifest else code_files).add(path)
    scope.code_files = sorted(path for path in code_files - named if not excluded(path))
    # A link to a file that is read anyway would report everything twice.
    repeats = {link for link in scope.links - scope.given if _is_repeat(link, files)}
    scope.files = sorted(path for path in files - repeats if not excluded(path))


def leave_out_untracked(scope: Scope) -> None:
    from karplint.snapshot import git

    untracked = git.untracked(repository) - scope.given if (repository := git_root(scope.root)) else set()
    scope.untracked = {file for file in scope.files if untracked and not untracked.isdisjoint(ancestors(file))}
    scope.files = [file for file in scope.files if file not in scope.untracked]
    scope.code_files = [file for file in scope.code_files if not untracked or untracked.isdisjoint(ancestors(file))]


def _is_repeat(link: str, files: set[str]) -> bool:
    target = os.path.realpath(link)
    return os.path.dirname(target) == os.path.dirname(link) and target != link and target in files


def _is_rendered_install(file: str) -> bool:
    try:
        return b"name: KARPENTER_SERVICE" in SourceText(file).raw()
    except ReadError:
        return False
