"""Lists the files below a folder that may hold manifests."""

import os
from collections.abc import Callable, Container, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from karplint.files import git
from karplint.files.snapshot import Kind, Snapshot
from karplint.system import ReadError, ancestors, git_root, git_setting, is_within

_EXTENSIONS = (".yaml", ".yml", ".json")
_USUALLY_IGNORED = (".git", "node_modules", ".terraform")
# Prose, left-overs, recorded output and binary files.
_NOT_CODE = (
    *(".md", ".mdx", ".markdown", ".rst", ".adoc", ".txt", ".html", ".htm", ".ipynb", ".tex", ".org", ".pdf"),
    *(".bak", ".orig", ".rej", ".old", ".disabled", ".swp", "~", ".patch", ".diff"),
    *(".log", ".out", ".snap", ".golden", ".lock", ".map", ".csv", ".tfstate", ".backup"),
    *(".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".ico", ".woff", ".woff2", ".ttf", ".mp4"),
    *(".drawio", ".excalidraw", ".mmd"),
    *(".zip", ".gz", ".tgz", ".jar", ".pyc", ".class", ".so"),
)
_PROSE_NAMES = ("readme", "changelog", "license", "notes")


def has_manifest_name(path: str) -> bool:
    return path.lower().endswith(_EXTENSIONS) or path.rpartition(os.sep)[2] == "Kustomization"


def has_manifest_or_code_name(name: str) -> bool:
    lower = name.lower()
    return lower.endswith(_EXTENSIONS) or not (lower.endswith(_NOT_CODE) or lower in _PROSE_NAMES)


class Patterns:
    """Patterns in .gitignore syntax, relative to a folder."""

    def __init__(self, folder: str, lines: Iterable[str]) -> None:
        self._prefix = os.path.join(folder, "")
        self._spec = None
        if lines := [line for line in lines if line.strip() and not line.startswith("#")]:
            from pathspec import GitIgnoreSpec

            self._spec = GitIgnoreSpec.from_lines(filter(_is_valid, lines))

    @property
    def is_empty(self) -> bool:
        return self._spec is None

    def verdict(self, path: str, is_folder: bool = False) -> bool | None:
        """True if matched, False if matched by a negation, else None."""
        path += os.sep if is_folder else ""
        if self._spec is None or not path.startswith(self._prefix):
            return None
        return self._spec.check_file(path[len(self._prefix) :]).include


def _is_valid(line: str) -> bool:
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([line])
    except ValueError:
        return False  # Git passes over such a line too.
    return True


def files_below(
    top: str,
    snapshot: Snapshot,
    recurse: bool = True,
    honour_gitignore: bool = True,
    wanted: Callable[[str], bool] = has_manifest_name,
) -> Iterator[str]:
    """In a stable order. Links to folders are not followed; a folder that cannot be listed is yielded itself."""
    passed_over = _USUALLY_IGNORED if honour_gitignore else (".git",)
    obeys_ignores = honour_gitignore and snapshot.obeys_ignore_files
    pending = [(top, _Ignores(_inherited_ignores(top, snapshot), _TrackedPaths()) if obeys_ignores else None)]
    while pending:
        folder, ignores = pending.pop()
        entries = snapshot.entries(folder)
        if entries is None:
            yield folder
            continue
        if honour_gitignore and folder != top and "pyvenv.cfg" in entries:
            continue
        ignores = ignores and ignores.inside(folder, entries, snapshot, is_top=folder == top)
        hides = ignores.hide if ignores and (ignores.nearest_first or ignores.is_all_ignored) else None
        subfolders, prefix = [], os.path.join(folder, "")
        for name, kind in sorted(entries.items()):
            if kind is not Kind.FOLDER:
                if wanted(name) and not (hides and hides(prefix + name, is_folder=False)):
                    yield prefix + name
            elif recurse and name not in passed_over and not (hides and hides(prefix + name, is_folder=True)):
                subfolders.append((prefix + name, ignores))
        pending += reversed(subfolders)


class _Ignores(NamedTuple):
    """The ignore files that hold in one folder."""

    nearest_first: list[Patterns]
    tracked: "_TrackedPaths"
    is_all_ignored: bool = False
    """The folder is ignored, and was entered only for the tracked files in it."""

    def inside(self, folder: str, names: Container[str], snapshot: Snapshot, is_top: bool) -> "_Ignores":
        own = _gitignore_in(folder, snapshot) if ".gitignore" in names else []
        if ".git" in names and not is_top:
            return _Ignores(own, self.tracked)  # A submodule has ignore files of its own.
        return _Ignores([*own, *self.nearest_first], self.tracked, not is_top and self._match(folder, is_folder=True))

    def hide(self, path: str, is_folder: bool) -> bool:
        return self._match(path, is_folder) and path not in self.tracked.ignored_near(os.path.dirname(path))

    def _match(self, path: str, is_folder: bool) -> bool:
        if self.is_all_ignored:
            return True
        verdicts = (patterns.verdict(path, is_folder) for patterns in self.nearest_first)
        return next((verdict for verdict in verdicts if verdict is not None), False)


class _TrackedPaths:
    """Asks git only once something is ignored, and only once for each repository."""

    def __init__(self) -> None:
        self._by_repository: dict[str | None, set[str]] = {None: set()}

    def ignored_near(self, folder: str) -> set[str]:
        """The files that Git tracks although they are ignored, and the folders that lead to them."""
        repository = git_root(folder)
        if repository and repository not in self._by_repository:
            files = git.tracked_but_ignored(repository)
            self._by_repository[repository] = {path for file in files for path in ancestors(file)}
        return self._by_repository[repository]


def _inherited_ignores(top: str, snapshot: Snapshot) -> list[Patterns]:
    """The ignore files above a folder, less any that would hide the folder that the user asked for."""
    root = git_root(top)
    if root is None:
        return []
    above = [folder for folder in ancestors(top) if folder != top and is_within(folder, root)]
    found = [patterns for folder in above for patterns in _gitignore_in(folder, snapshot)]
    found += _read_ignores(root, git_setting(root, "info", "exclude"))
    return [patterns for patterns in found if not patterns.verdict(top, is_folder=True)]


@lru_cache(maxsize=256)
def _read_ignores(folder: str, text: str) -> list[Patterns]:
    patterns = Patterns(folder, text.splitlines())
    return [] if patterns.is_empty else [patterns]


def _gitignore_in(folder: str, snapshot: Snapshot) -> list[Patterns]:
    try:
        return _read_ignores(
            folder, snapshot.read(os.path.join(folder, ".gitignore")).decode("utf-8-sig", "surrogateescape")
        )
    except ReadError:
        return []
