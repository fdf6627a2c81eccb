"""The glob dialects of Argo CD."""

import re
from fnmatch import fnmatchcase


def matches_anywhere(path: str, pattern: str) -> bool:
    """For directory.include and exclude: `*` crosses folders, and {a,b} gives alternatives."""
    return any(fnmatchcase(path, alternative) for alternative in _alternatives(pattern))


def matches_by_folder(path: str, pattern: str) -> bool:
    """For Git generators: `*` stays within a folder, and `**` stands for any number of them."""
    names = path.split("/")
    reached = {0}
    for part in pattern.strip("/").removeprefix("./").split("/"):
        if part == "**":
            reached = set(range(min(reached, default=len(names) + 1), len(names) + 1))
        else:
            reached = {index + 1 for index in reached if index < len(names) and fnmatchcase(names[index], part)}
    return len(names) in reached


def _alternatives(pattern: str) -> list[str]:
    found = [pattern]
    while (
        len(found) < 1000
        and (index := next((i for i, choice in enumerate(found) if re.search(r"\{[^{}]*\}", choice)), -1)) >= 0
    ):
        before, group, after = re.split(r"\{([^{}]*)\}", found.pop(index), maxsplit=1)
        found += [before + choice + after for choice in group.split(",")]
    return found
