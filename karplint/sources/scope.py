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
from karplint.sources.walk import (
    ancestors,
    files_below,
    git_root,
    has_manifest_name,
    has_manifest_or_code_name,
    is_within,
)
from karplint.yamlio.faults import ReadError

# Outside Git, a working directory with more files than this is not taken for a repository.
_MAX_CONTEXT_FILES = 3000
_SMALL_REPOSITORY = 200


@dataclass(eq=False)
class Scope:
    root: str
    folders: list[str] = field(default_factory=list)
    """Those that were given, or searched for context."""
    files: list[str] = field(default_factory=list)
    code_files: list[str] = field(default_factory=list)
    """Files that are not manifests, and may still define a pool."""
    given: set[str] = field(default_factory=set)
    given_folders: list[str] = field(default_factory=list)
    untracked: set[str] = field(default_factory=set)
    """The manifest files that were left out because they are no part of the commit."""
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
    for source in pipes.values():
        if all(document.data is None for document in source.documents) and not source.error:
            source.error = ReadError("nothing was piped in; did the command before karplint fail?", over_limit=True)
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
    context_for_folders: bool = False,
) -> Scope:
    """`root` is given for a copy of a repository, which has no .git of its own."""
    if missing := [path for path in paths if not os.path.lexists(path)]:
        raise KarplintError(f"{missing[0]} does not exist")
    given = [os.path.abspath(path) for path in paths]
    folders = [path for path in given if os.path.isdir(path)]
    files = {path for path in given if path not in folders}
    scope = Scope(root or root_of(given), list(folders), given=set(given), given_folders=folders)
    needing_context = [*map(os.path.dirname, sorted(files))]
    if context_for_folders:
        needing_context += folders
        scope.folders = [] if with_context else scope.folders
    for folder in dict.fromkeys(needing_context) if with_context else ():
        if not any(is_within(folder, searched) for searched in scope.folders):
            scope.has_context = True
            if top := _context_of(folder, root or git_root(folder), may_narrow):
                scope.folders.append(top)
                scope.root = top if is_within(scope.root, top) else scope.root
            else:
                files.update(files_below(folder, recurse=False))
    # The context may pass over a folder that was asked for by name, as .gitignore does.
    scope.folders += [folder for folder in folders if folder not in scope.folders]
    found = {file for folder in scope.folders for file in files_below(folder, wanted=has_manifest_or_code_name)}
    code_files = {file for file in found if not has_manifest_name(file) and not os.path.isdir(file)} - files
    files |= found - code_files - {file for file in found if not has_manifest_name(file) and os.path.islink(file)}
    scope.code_files = sorted(file for file in code_files if not excluded(file))
    # A link to a file that is read anyway would report everything twice.
    scope.files = sorted(
        file for file in files if not excluded(file) and (file in scope.given or not _is_repeat(file, files))
    )
    return scope


def leave_out_untracked(scope: Scope) -> None:
    from karplint.sources import git

    untracked = git.untracked(repository) - scope.given if (repository := git_root(scope.root)) else set()
    scope.untracked = {file for file in scope.files if untracked and not untracked.isdisjoint(ancestors(file))}
    scope.files = [file for file in scope.files if file not in scope.untracked]
    scope.code_files = [file for file in scope.code_files if not untracked or untracked.isdisjoint(ancestors(file))]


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
