"""The values that each release of Karpenter's charts reads, from schemas/charts/."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from karplint.karpenter import schemas
from karplint.karpenter.releases import Release, Span
from karplint.kube import KeyPath, Object, is_placeholder
from karplint.system import closest

GATES: KeyPath = ("settings", "featureGates")


class UnknownValue(NamedTuple):
    """A value that a release of a chart does not read."""

    path: KeyPath
    meant: KeyPath | None = None
    """The value that it is probably a slip for."""
    releases: tuple[Release, ...] = ()
    """The other releases that do read it."""


def unknown_in(values: Object, chart: str, release: Release, at: KeyPath = ()) -> Iterator[UnknownValue]:
    known = _known(chart, release)
    for key, value in values.items():
        path = (*at, key)
        if path in known:
            if known[path] and type(value) is dict:
                yield from unknown_in(value, chart, release, path)
        elif value not in (None, "", {}, []) and not is_placeholder(key):
            others = _releases_reading(chart, path)
            yield UnknownValue(path, None if others else _meant(path, known), others)


def is_read(path: KeyPath, chart: str, release: Release) -> bool:
    return path in _known(chart, release)


def gates_of(release: Release) -> list[str]:
    """As the chart's values spell them."""
    return [str(path[-1]) for path in _known("karpenter", release) if path[:-1] == GATES]


def gates_without_default(release: Release) -> list[str]:
    gates = schemas.read_file("charts", "karpenter")["gates-without-default"]
    return [gate for gate, span in gates.items() if release in Span(span)]


def _meant(path: KeyPath, known: dict[KeyPath, bool]) -> KeyPath | None:
    """The one value of this name at another level, or else a neighbour with nearly this name."""
    key = str(path[-1])
    elsewhere = [other for other in known if key.lower() in (str(other[-1]).lower(), ".".join(map(str, other)).lower())]
    if len(elsewhere) == 1:
        return elsewhere[0]
    sibling = closest(key, [str(other[-1]) for other in known if other[:-1] == path[:-1]])
    return (*path[:-1], sibling) if sibling else None


def _releases_reading(chart: str, path: KeyPath) -> tuple[Release, ...]:
    spans = [span for other, span in _spans(chart).items() if other[: len(path)] == path]
    return tuple(sorted({release for span in spans for release in span.releases()}))


@cache
def _known(chart: str, release: Release) -> dict[KeyPath, bool]:
    """Each value and each mapping above one, with whether the keys below it are fixed."""
    paths = [path for path, span in _spans(chart).items() if release in span]
    return {path[:length]: length < len(path) for path in paths for length in range(1, len(path) + 1)}


@cache
def _spans(chart: str) -> dict[KeyPath, Span]:
    return {tuple(name.split(".")): Span(span) for name, span in schemas.read_file("charts", chart)["values"].items()}
