"""Resolves a chart's version, or a range in Helm's syntax, to a release."""

import re

from karplint.karpenter import releases
from karplint.karpenter.releases import Release

_EXACT = re.compile(r"=?\s*(v?\d+\.\d+\.\d+([-+][\w.+-]+)?)")
_TERM = re.compile(
    r"[\s,]*(>=|<=|!=|~>|[=<>~^]?)\s*v?((?:\d{1,4}|[xX*])(?:\.(?:\d{1,4}|[xX*])){0,2})(?:-[\w.]+)?[\s,]*"
)


def is_exact(written: str) -> bool:
    return _EXACT.fullmatch(written.strip()) is not None


def resolve(written: str) -> Release | None:
    """A range means the newest known release in it."""
    if exact := _EXACT.fullmatch(written.strip()):
        return releases.find_release(exact[1])
    ranges = _ranges(written)
    return next((release for release in reversed(releases.KNOWN) if _is_in(ranges, release)), None)


def allows(written: str, version: str) -> bool:
    """Whether a version of any chart is the one that is asked for, or is in its range."""
    if exact := _EXACT.fullmatch(written.strip()):
        return exact[1].removeprefix("v") == version.removeprefix("v")
    numbers = re.fullmatch(r"v?(\d{1,9})\.(\d{1,9})\.(\d{1,9})", version)
    return numbers is not None and _is_in(_ranges(written), Release(*map(int, numbers.groups())))


def _ranges(written: str) -> list[list[tuple[str, str]]]:
    """The terms of each alternative. Empty if the text is no range."""
    alternatives = [re.sub(r"(\S+) - (\S+)", r">=\1 <=\2", part) for part in (written[:200].strip() or "*").split("||")]
    is_valid = all(part.strip() and not _TERM.sub("", part) for part in alternatives)
    return list(map(_TERM.findall, alternatives)) if is_valid else []


def _is_in(ranges: list[list[tuple[str, str]]], release: Release) -> bool:
    return any(all(_satisfies(release, *term) for term in terms) for terms in ranges)


def _satisfies(release: Release, operator: str, version: str) -> bool:
    given = tuple(int(number) for number in re.split(r"\.?[xX*]", version)[0].split(".") if number)
    same_length = release[: len(given)]
    if operator in ("~", "~>", "^"):
        fixed = 1 if operator == "^" and given[:1] != (0,) else 2
        return same_length >= given and same_length[:fixed] == given[:fixed]
    return {
        ">": same_length > given,
        ">=": same_length >= given,
        "<": same_length < given,
        "<=": same_length <= given,
        "!=": same_length != given,
    }.get(operator, same_length == given)
