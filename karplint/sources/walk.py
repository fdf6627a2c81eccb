"""Lists the files below a folder that may hold manifests."""

import os
from collections.abc import Iterable, Iterator

EXTENSIONS = (".yaml", ".yml", ".json")
_OTHER_NAMES = ("Kustomization",)
_USUALLY_IGNORED = (".git", "node_modules", ".terraform")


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


def files_below(top: str, recurse: bool = True, honour_gitignore: bool = True) -> Iterator[str]:
    """In a stable order. Links to folders are not followed; a folder that cannot be listed is yielded itself."""
    passed_over = _USUALLY_IGNORED if honour_gitignore else (".git",)
    pending = [(top, _inherited_ignores(top) if honour_gitignore else [])]
    while pending:
        folder, ignores = pending.pop()
        try:
            with os.scandir(folder) as scan:
                entries = {entry.name: entry for entry in scan}
        except OSError:
            yield folder
            continue
        if "pyvenv.cfg" in entries and honour_gitignore and folder != top:
            continue
        if ".gitignore" in entries and honour_gitignore:
            ignores = [*_read_ignores(folder, ".gitignore"), *ignores]
        subfolders = []
        for name in sorted(entries):
            path, is_folder = entries[name].path, entries[name].is_dir(follow_symlinks=False)
            wanted = (
                recurse and name not in passed_over if is_folder else name.endswith(EXTENSIONS) or name in _OTHER_NAMES
            )
            if not wanted or (ignores and _ignored(path, is_folder, ignores)):
                continue
            if is_folder:
                subfolders.append((path, ignores))
            else:
                yield path
        pending += reversed(subfolders)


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
