"""The glob dialects of Argo CD."""

import re
from functools import lru_cache

from karplint.sources import wildcards
from karplint.sources.programs import PastALimit

_LONGEST_EXPANSION = 20_000


def is_pattern(text: str) -> bool:
    return re.search(r"[*?\[]", text) is not None


def split(pattern: str) -> tuple[str, str]:
    """The folders that a pattern starts with, and the rest. Without a wildcard, the rest is empty."""
    fixed = re.split(r"(?<![^/])[^/]*[*?\[{]", pattern, maxsplit=1)[0] if is_pattern(pattern) else pattern
    return fixed, pattern[len(fixed) :]


def matches_anywhere(path: str, pattern: str) -> bool:
    """For directory.include and exclude: `*` crosses folders, and {a,b} gives alternatives."""
    return any(wildcards.matches(path, alternative) for alternative in _alternatives(pattern))


def may_match(text: str, pattern: str, by_folder: bool = False) -> bool:
    """For projects and ignoreDifferences, where a pattern that cannot be judged must raise no alarm."""
    if not re.search(r"[*?\[{]", pattern):
        return text == pattern
    try:
        return matches_by_folder(text, pattern) if by_folder else matches_anywhere(text, pattern)
    except PastALimit:
        return True


def matches_by_folder(path: str, pattern: str) -> bool:
    """For values files: `*` stays within a folder, and `**` stands for any number of them."""
    return any(_matches_parts(path.split("/"), alternative.split("/")) for alternative in _alternatives(pattern))


def matches_at_its_depth(path: str, pattern: str) -> bool:
    """For the directories of a Git generator: no wildcard crosses a folder, not even `**`."""
    names, parts = path.split("/"), pattern.split("/")
    return len(names) == len(parts) and all(map(_matches_name, names, parts))


def matches_as_git_does(path: str, pattern: str) -> bool:
    """For the files of a Git generator: `*` crosses folders, and a folder stands for all that is in it."""
    pattern = pattern.removeprefix("./")
    return _matches_name(path, pattern) or path.startswith(pattern.rstrip("/") + "/")


def _matches_name(name: str, pattern: str) -> bool:
    return wildcards.matches(name, pattern.replace("[^", "[!"))


def _matches_parts(names: list[str], parts: list[str]) -> bool:
    reached = {0}
    for part in parts:
        if part == "**":
            reached = set(range(min(reached, default=len(names) + 1), len(names) + 1))
        else:
            reached = {index + 1 for index in reached if index < len(names) and _matches_name(names[index], part)}
    return len(names) in reached


@lru_cache(maxsize=256)
def _alternatives(pattern: str) -> tuple[str, ...]:
    """Raises PastALimit."""
    found, pending, size = [], [pattern], len(pattern)
    while pending:
        if size > _LONGEST_EXPANSION:
            raise PastALimit(f"the braces of a pattern expand to more than {_LONGEST_EXPANSION:,} characters")
        before, *rest = re.split(r"\{([^{}]*)\}", pending.pop(), maxsplit=1)
        choices = [before + choice + rest[1] for choice in rest[0].split(",")] if rest else []
        found += [] if rest else [before]
        pending += choices
        size += sum(map(len, choices)) + len(choices)
    return tuple(found)
