"""Lists the files below a folder that may hold manifests."""

import os
from collections.abc import Callable, Iterable, Iterator

_EXTENSIONS = (".yaml", ".yml", ".json")
_USUALLY_IGNORED = (".git", "node_modules", ".terraform")
# Prose, left-overs, recorded output and binary files.
_NOT_CODE = (
    *(".md", ".mdx", ".markdown", ".rst", ".adoc", ".txt", ".html", ".htm", ".ipynb", ".tex", ".org", ".pdf"),
    *(".bak", ".orig", ".rej", ".old", ".disabled", ".swp", "~", ".patch", ".diff"),
    *(".log", ".out", ".snap", ".golden", ".lock", ".map", ".csv", ".tfstate", ".backup"),
    *(".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".ico", ".woff", ".woff2", ".ttf", ".mp4"),
    *(".zip", ".gz", ".tgz", ".jar", ".pyc", ".class", ".so"),
)
_PROSE_NAMES = ("readme", "changelog", "license", "notes")


def has_manifest_name(path: str) -> bool:
    return path.lower().endswith(_EXTENSIONS) or os.path.basename(path) == "Kustomization"


def has_manifest_or_code_name(name: str) -> bool:
    return not name.lower().endswith(_NOT_CODE) and name.lower() not in _PROSE_NAMES


class Patterns:
    """Patterns in .gitignore syntax, relative to a folder."""

    def __init__(self, folder: str, lines: Iterable[str]) -> None:
        self._prefix = os.path.join(folder, "")
        self._spec = None
        if lines := [line for line in lines if line.strip() and not line.startswith("#")]:
            from pathspec import GitIgnoreSpec

            self._spec = GitIgnoreSpec.from_lines(filter(_is_valid, lines))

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


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(os.path.join(folder, ""))


def ancestors(path: str) -> Iterator[str]:
    """A path, and each folder above it."""
    yield path
    while (parent := os.path.dirname(path)) != path:
        yield (path := parent)


def git_root(path: str) -> str | None:
    return next((folder for folder in ancestors(path) if os.path.exists(os.path.join(folder, ".git"))), None)


def files_below(
    top: str, recurse: bool = True, honour_gitignore: bool = True, wanted: Callable[[str], bool] = has_manifest_name
) -> Iterator[str]:
    """In a stable order. Links to folders are not followed; a folder that cannot be listed is yielded itself."""
    passed_over = _USUALLY_IGNORED if honour_gitignore else (".git",)
    tracked = _TrackedPaths()
    pending = [(top, _inherited_ignores(top) if honour_gitignore else [], False)]
    while pending:
        folder, ignores, is_in_ignored_folder = pending.pop()
        try:
            with os.scandir(folder) as scan:
                entries = {entry.name: entry for entry in scan}
        except OSError:
            yield folder
            continue
        if "pyvenv.cfg" in entries and honour_gitignore and folder != top:
            continue
        if ".git" in entries and folder != top and honour_gitignore:
            ignores, is_in_ignored_folder = [], False  # A submodule has ignore files of its own.
        if ".gitignore" in entries and honour_gitignore:
            ignores = [*_read_ignores(folder, ".gitignore"), *ignores]
        subfolders = []
        for name in sorted(entries):
            path, is_folder = entries[name].path, entries[name].is_dir(follow_symlinks=False)
            if not (recurse and name not in passed_over if is_folder else wanted(name)):
                continue
            is_ignored = is_in_ignored_folder or (bool(ignores) and _ignored(path, is_folder, ignores))
            if is_ignored and path not in tracked.ignored_near(folder):
                continue
            if is_folder:
                subfolders.append((path, ignores, is_ignored))
            else:
                yield path
        pending += reversed(subfolders)


class _TrackedPaths:
    """Asks git only once something is ignored, and only once for each repository."""

    def __init__(self) -> None:
        self._by_repository: dict[str | None, set[str]] = {None: set()}

    def ignored_near(self, folder: str) -> set[str]:
        """The files that Git tracks although they are ignored, and the folders that lead to them."""
        repository = git_root(folder)
        if repository and repository not in self._by_repository:
            from karplint.sources import git

            files = git.tracked_but_ignored(repository)
            self._by_repository[repository] = {path for file in files for path in ancestors(file)}
        return self._by_repository[repository]


def _ignored(path: str, is_folder: bool, nearest_first: list[Patterns]) -> bool:
    verdicts = (patterns.verdict(path, is_folder) for patterns in nearest_first)
    return next((verdict for verdict in verdicts if verdict is not None), False)


def _inherited_ignores(top: str) -> list[Patterns]:
    """Those of the repository around a folder, less any that would hide the folder that the user asked for."""
    root = git_root(top)
    if root is None:
        return []
    above = [folder for folder in ancestors(top) if folder != top and is_within(folder, root)]
    found = [patterns for folder in above for patterns in _read_ignores(folder, ".gitignore")]
    found += _read_ignores(root, os.path.join(".git", "info", "exclude"))
    return [patterns for patterns in found if not patterns.verdict(top, is_folder=True)]


def _read_ignores(folder: str, name: str) -> list[Patterns]:
    path = os.path.join(folder, name)
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return []
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
        return [Patterns(folder, file.read().splitlines())]
