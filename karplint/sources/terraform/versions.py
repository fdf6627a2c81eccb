"""The version of a remote module that `terraform init` takes: the newest that its constraint allows."""

import re
from typing import Any

Version = tuple[int, ...]
LAST = 999
"""In a version, it stands for the last minor release or patch, whichever that is."""
_TERM = re.compile(r"\s*(~>|>=|<=|!=|[=<>]?)\s*v?(\d{1,3}(?:\.\d{1,3}){0,2})\s*")


def newest_allowed(constraint: Any) -> Version | None:
    """None if it is not known, or has no upper bound."""
    matches = [_TERM.fullmatch(part) for part in str(constraint)[:200].split(",")]
    terms = [(match[1], tuple(map(int, match[2].split(".")))) for match in matches if match]
    bounds = [bound for term in terms if (bound := _upper_bound(*term))]
    return min(bounds) if bounds and len(terms) == len(matches) else None


def _upper_bound(sign: str, given: Version) -> Version | None:
    whole = (*given, 0, 0)[:3]
    if sign == "~>":
        return (*given[: max(len(given) - 1, 1)], LAST, LAST)[:3]
    if sign == "<" and any(whole):
        last = max(index for index, number in enumerate(whole) if number)
        return (*whole[:last], whole[last] - 1, LAST, LAST)[:3]
    return whole if sign in ("", "=", "<=") else None
