"""Changes to a document, named by keys."""

from typing import Any, NamedTuple

from karplint.kube.objects import KeyPath, clone, dig


class Put(NamedTuple):
    """Sets a value, adding the key and its parents if need be."""

    path: KeyPath
    value: Any
    after: str = ""
    """The sibling that a new key follows; by default it comes last."""
    lines: tuple[str, ...] = ()
    """The new entry as it was written elsewhere, comments and all, without its indentation."""


class Remove(NamedTuple):
    path: KeyPath
    keep_comments: bool = True


class Rename(NamedTuple):
    path: KeyPath
    key: str


class Append(NamedTuple):
    """Adds an item to a list that lacks it, adding the list and its parents if need be."""

    path: KeyPath
    value: Any


Patch = Put | Remove | Rename | Append


def remove_and_tidy(data: Any, path: KeyPath) -> Remove:
    """Removes a key, or the whole mapping if that was all there is in it."""
    return Remove(path[:-1] if len(dig(data, *path[:-1])) == 1 else path)


def patched(data: Any, patch: Patch) -> Any:
    """What a patch should make of a document's data. Raises LookupError if it does not fit."""
    if isinstance(patch, Append):
        if type(items := dig(data, *patch.path) or []) is not list:
            raise LookupError(patch.path)
        patch = Put(patch.path, items if patch.value in items else [*items, patch.value])
    data = parent = clone(data)
    *steps, last = patch.path
    for step in steps:
        if isinstance(patch, Put) and type(parent) is dict and parent.get(step) is None:
            parent[step] = {}
        parent = dig(parent, step)
    if not _can_hold(parent, last):
        raise LookupError(patch.path)
    if isinstance(patch, Put):
        parent[last] = clone(patch.value)
    elif isinstance(patch, Remove):
        del parent[last]
    elif patch.key in parent:
        raise LookupError(patch.key)
    else:
        parent[patch.key] = parent.pop(last)
    return data


def _can_hold(parent: Any, step: str | int) -> bool:
    return type(parent) is (list if type(step) is int else dict)
