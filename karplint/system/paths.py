"""Absolute paths, and the repository around one."""

import os
from collections.abc import Iterator


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.removesuffix(os.sep) + os.sep)


def ancestors(path: str) -> Iterator[str]:
    """A path, and each folder above it."""
    yield path
    while (parent := os.path.dirname(path)) != path:
        yield (path := parent)


def git_root(path: str) -> str | None:
    return next((folder for folder in ancestors(path) if os.path.exists(os.path.join(folder, ".git"))), None)


def git_setting(repository: str, *names: str) -> str:
    """The text of a file in Git's own folder. Empty if there is none."""
    path = os.path.join(repository, ".git", *names)
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return ""
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
        return file.read()
