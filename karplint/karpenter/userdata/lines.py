"""Finds the line of a setting in user data, and takes one out."""

import re
from collections.abc import Callable
from typing import Any

from karplint.kube import KeyPath, clone, dig

# A finding quotes its line, so it does not point at one of these.
_MAY_BE_SECRET = re.compile(r"token|secret|password|credential|certificate|manifest|command|user-data|auth", re.I)


def line_of(text: str, setting: KeyPath) -> str:
    """The first line that names the last key that can be found. Empty if it is not safe to show."""
    keys = [step for step in setting if type(step) is str]
    if any(map(_MAY_BE_SECRET.search, keys)):
        return ""
    lines = text.splitlines()
    start, found = 0, ""
    for key in keys:
        index = next((index for index in range(start, len(lines)) if _names(lines[index], key)), None)
        if index is not None:
            start, found = index, lines[index]
    return "" if _MAY_BE_SECRET.search(found) else found.strip()


def without(text: str, setting: KeyPath, read: Callable[[str], Any]) -> str | None:
    """The text less the line of a setting. None unless `read` shows that nothing else has changed."""
    lines, expected = text.splitlines(keepends=True), clone(read(text))
    dig(expected, *setting[:-1]).pop(setting[-1])
    start = next((index for index, line in enumerate(lines) if _names(line, str(setting[-1]))), None)
    if start is None:
        return None
    end = next((index for index in range(start + 1, len(lines)) if not lines[index].lstrip().startswith("- ")), None)
    for rest in (lines[start + 1 :], lines[end:] if end else []):
        shorter = "".join([*lines[:start], *rest])
        if _less_empties(read(shorter)) == _less_empties(expected):
            return shorter
    return None


def _names(line: str, key: str) -> bool:
    is_comment = line.lstrip().startswith("#")
    return not is_comment and key in line and bool(re.search(rf"""(?<![-\w]){re.escape(key)}["']?\s*[=:.\]]""", line))


def _less_empties(value: Any) -> Any:
    if type(value) is dict:
        return {key: kept for key, child in value.items() if (kept := _less_empties(child)) is not None} or None
    return list(map(_less_empties, value)) if type(value) is list else value
