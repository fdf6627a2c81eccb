"""Decides which files to read for the paths that the user gave."""

import os
import stat
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice

from karplint.errors import KarplintError
from karplint.sources import kustomization
from karplint.sources.text import MAX_BYTES, STDIN, SourceText, open_without_waiting
from karplint.sources.walk import ancestors, files_below, git_root, is_within
from karplint.yamlio.reader import ReadError

# Outside Git, a working directory with more files than this is not taken for a repository.
_MAX_CONTEXT_FILES = 3000
_SMALL_REPOSITORY = 200


@dataclass(eq=False)
class Scope:
    root: str
    folders: list[str] = field(default_factory=list)
    """Those that were given, or searched for context."""
    files: list[str] = field(default_factory=list)
    given: set[str] = field(default_factory=set)
    given_folders: list[str] = field(default_factory=list)
    has_context: bool = False
    """More is read than was given, and only what was given is reported."""


def read_pipes(paths: tuple[str, ...]) -> dict[str, SourceText]:
    """Standard input and <(...) can be read only once, so they are read first."""
    pipes = {}
    for path in dict.fromkeys(paths):
        if path == "-":
            pipes[path] = SourceText(STDIN, given=sys.stdin.buffer.read(MAX_BYTES + 1) if sys.stdin else b"")
        elif os.path.exists(path) and stat.S_ISFIFO(os.stat(path).st_mode):
            with open_without_waiting(path) as pipe:
                os.set_blocking(pipe.fileno(), True)
                pipes[path] = SourceText(f"<{path}>", path, given=pipe.read(MAX_BYTES + 1))
            if not pipes[path].given:
                pipes[path].error = ReadError("it is a pipe that nothing writes to", over_limit=True)
    return pipes


def root_of(paths: list[str]) -> str:
    folders = [path if os.path.isdir(path) else os.path.dirname(path) for path in paths] or [os.getcwd()]
    common = os.path.commonpath(folders)
    return git_root(common) or common


def survey_paths(
    paths: list[str],
    excluded: Callable[[str], bool],
    root: str = "",
    with_context: bool = True,
    may_narrow: bool = True,
) -> Scope:
    """`root` is given for a copy of a repository, which has no .git of its own."""
    if missing := [path for path in paths if not os.path.lexists(path)]:
        raise KarplintError(f"{missing[0]} does not exist")
    given = [os.path.abspath(path) for path in paths]
    folders = [path for path in given if os.path.isdir(path)]
    files = {path for path in given if path not in folders}
    scope = Scope(root or root_of(given), list(folders), given=set(given), given_folders=folders)
    for folder in dict.fromkeys(map(os.path.dirname, sorted(files))) if with_context else ():
        if not any(is_within(folder, searched) for searched in scope.folders):
            scope.has_context = True
            if top := _context_of(folder, root or git_root(folder), may_narrow):
                scope.folders.append(top)
                scope.root = top if is_within(scope.root, top) else scope.root
            else:
                files.update(files_below(folder, recurse=False))
    for folder in scope.folders:
        files.update(files_below(folder))
    # A link to a file that is read anyway would report everything twice.
    scope.files = sorted(
        file for file in files if not excluded(file) and (file in scope.given or not _is_repeat(file, files))
    )
    return scope


def _is_repeat(file: str, files: set[str]) -> bool:
    return (
        os.path.islink(file)
        and os.path.dirname(target := os.path.realpath(file)) == os.path.dirname(file)
        and target != file
        and target in files
    )


def _context_of(folder: str, repository: str | None, may_narrow: bool) -> str | None:
    """The folder that holds the rest of a file's cluster, or None for just the files beside it."""
    cwd = os.getcwd()
    limit = repository or (cwd if is_within(folder, cwd) and cwd not in (os.sep, os.path.expanduser("~")) else None)
    above = [each for each in ancestors(folder) if is_within(each, limit or "")][: None if limit else 4]
    rendered = [
        each for each in above if os.path.isfile(os.path.join(each, "Chart.yaml")) or kustomization.file_in(each)
    ]
    size = len(list(islice(files_below(limit), _SMALL_REPOSITORY))) if limit else 0
    # Reading all of a large repository for one file is slow, and a folder with a rendered install is a whole cluster.
    for candidate in above if size >= _SMALL_REPOSITORY and not rendered and may_narrow else ():
        if any(map(_is_rendered_install, files_below(candidate, recurse=False))):
            return candidate
    if limit and (repository or len(list(islice(files_below(limit), _MAX_CONTEXT_FILES))) < _MAX_CONTEXT_FILES):
        return limit
    return rendered[0] if rendered else None


def _is_rendered_install(file: str) -> bool:
    try:
        return b"name: KARPENTER_SERVICE" in SourceText(file).raw()
    except ReadError:
        return False
