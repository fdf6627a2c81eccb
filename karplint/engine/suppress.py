"""Suppression by comment and by annotation, and which of those went unused."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from karplint.kube import KeyPath, annotation
from karplint.loading.config import selectors
from karplint.model import Manifest, Position, SourceText
from karplint.system import ReadError, deferred, grouped

ANNOTATION = "karplint/ignore"
_COMMENT = deferred(r"(?:^|(?<=\s))(#|//)\s*karplint:\s*ignore\b(?:\[([^\[\]\n]*)\])?", re.M)
_DOCUMENT_START = deferred(r"---(\s|$)")
_TYPE_LINE = deferred(r"(apiVersion|kind):")
_TYPE_IN_TERRAFORM = deferred(r"""\s*"?(apiVersion|kind)"?\s*[:=]\s*"?(karpenter|NodePool|EC2NodeClass|NodeOverlay)""")
_BLOCK_START = deferred(r"(resource|module|locals|variable|data)\b.*\{")


@dataclass(eq=False)
class Suppression:
    selector: str
    position: Position
    first_line: int = 0
    last_line: int = 0
    used: bool = False


class _Together:
    """Suppressions that cover the same text. They are tried once for each rule, however many findings it has."""

    def __init__(self, suppressions: list[Suppression]) -> None:
        self._suppressions = suppressions
        self._first: dict[str, Suppression | None] = {}

    def first_for(self, rule_id: str) -> Suppression | None:
        if rule_id not in self._first:
            matching = [one for one in self._suppressions if selectors.matches(rule_id, [one.selector])]
            for suppression in matching:
                suppression.used = True
            self._first[rule_id] = next(iter(matching), None)
        return self._first[rule_id]


class Site(NamedTuple):
    """Where a finding is, as far as that decides which suppressions cover it."""

    positions: list[Position]
    manifest: Manifest | None = None
    path: KeyPath | None = None
    """The field of the object, if the positions are those of that field."""


class Suppressions:
    def __init__(self) -> None:
        self._comments: dict[SourceText, list[Suppression]] = {}
        self._by_line: dict[SourceText, dict[int, list[_Together]]] = {}
        self._annotations: dict[tuple[Position, str], Suppression] = {}

    def covering(self, rule_id: str, site: Site) -> list[Suppression]:
        """The suppressions that silence a rule at a site. Each counts as used from now on."""
        candidates = [_Together(self.on_object(site.manifest))] if site.manifest else []
        for position in site.positions:
            if self.in_file(position.source):
                line = position.line
                candidates += self._by_line[position.source].get(line, ())
        return [found for together in candidates if (found := together.first_for(rule_id))]

    def in_file(self, source: SourceText) -> list[Suppression]:
        if source not in self._comments:
            self._comments[source], self._by_line[source] = list(_comments(source)), {}
            by_range = grouped((range(one.first_line, one.last_line + 1), one) for one in self._comments[source])
            for lines, alike in by_range.items():
                together = _Together(alike)
                for line in lines:
                    self._by_line[source].setdefault(line, []).append(together)
        return self._comments[source]

    def on_object(self, manifest: Manifest) -> list[Suppression]:
        """A remote chart's objects cannot be annotated, so they take the annotation of their Application."""
        holder = manifest.bundle.declared_by if manifest.origin.is_sketch and manifest.bundle.declared_by else manifest
        written = annotation(holder.obj, ANNOTATION)
        if type(written) is not str:
            return []
        position = holder.locate(("metadata", "annotations", ANNOTATION))
        return [
            self._annotations.setdefault((position, selector), Suppression(selector, position))
            for selector in _selectors(written)
        ]

    def seen(self) -> list[Suppression]:
        comments = [suppression for listed in self._comments.values() for suppression in listed]
        return [*comments, *self._annotations.values()]


class NoSuppressions(Suppressions):
    """For rules that a repository cannot turn off."""

    def in_file(self, source: SourceText) -> list[Suppression]:
        return []

    def on_object(self, manifest: Manifest) -> list[Suppression]:
        return []


def is_terraform(source: SourceText) -> bool:
    return source.path.endswith((".tf", ".tofu", ".tfvars"))


def _selectors(written: str) -> list[str]:
    return re.findall(r"[^\s,]+", written) or [""]


def _comments(source: SourceText) -> Iterator[Suppression]:
    matches = list(_COMMENT.finditer(source.text)) if "karplint:" in source.text else []
    in_terraform = is_terraform(source)
    matches = [match for match in matches if in_terraform or match[1] == "#"]
    quoted = _quoted_lines(source) if matches and not in_terraform else {}
    # Many comments may be about one line. Its reach is worked out once, so that the time stays linear.
    covered, reach = 0, (0, 0)
    for match in matches:
        line, column = source.line_and_column(match.start())
        if any(start <= match.start() < end for start, end in quoted.get(line, ())):
            continue
        if line > covered:
            stands_alone = not source.line(line)[: column - 1].strip(" \t-")
            covered = _next_with_content(source, line) if stands_alone else line
            reach = _reach_in_terraform(source, covered) if in_terraform else _reach(source, covered)
        for selector in _selectors(match[2] or ""):
            yield Suppression(selector, Position(source, *match.span()), *reach)


def _next_with_content(source: SourceText, line: int) -> int:
    """The last line, if none follows."""
    for number in range(line + 1, len(source.line_starts) + 1):
        if _indent(source.line(number)) is not None and not _DOCUMENT_START.match(source.line(number)):
            return number
    return len(source.line_starts)


def _quoted_lines(source: SourceText) -> dict[int, list[tuple[int, int]]]:
    """The spans of quoted and block scalars, by line: a `#` in one is text."""
    spans: dict[int, list[tuple[int, int]]] = {}
    try:
        for node in source.outline.scalars():
            if node.style and "karplint:" in source.text[node.start : node.end]:
                first, last = (source.line_and_column(offset)[0] for offset in (node.start, node.end))
                # A comment may follow a block scalar's `|`.
                for line in range(first + (node.style in "|>"), last + 1):
                    spans.setdefault(line, []).append((node.start, node.end))
    except ReadError:
        pass  # A template has no outline.
    return spans


def _reach(source: SourceText, line: int) -> tuple[int, int]:
    """A comment covers its line and all that is nested in it; on apiVersion or kind, the whole object."""
    count, text = len(source.line_starts), source.line(line)
    if _TYPE_LINE.match(text):
        first = next((number for number in range(line, 0, -1) if _DOCUMENT_START.match(source.line(number))), 1)
        return first, next(
            (number for number in range(line, count + 1) if _DOCUMENT_START.match(source.line(number))), count
        )
    return _nested_lines(source, line)


def _reach_in_terraform(source: SourceText, line: int) -> tuple[int, int]:
    """On the first line of a block, or on apiVersion or kind, a comment covers the whole block."""
    if not _BLOCK_START.match(source.line(line)) and not _TYPE_IN_TERRAFORM.match(source.line(line)):
        return _nested_lines(source, line)
    # A heredoc need not be indented, so only a brace in the first column ends a block.
    count = len(source.line_starts)
    first = next((number for number in range(line, 0, -1) if _BLOCK_START.match(source.line(number))), 1)
    return first, next((number for number in range(line, count + 1) if source.line(number).startswith("}")), count)


def _nested_lines(source: SourceText, line: int) -> tuple[int, int]:
    count, depth = len(source.line_starts), _indent(source.line(line)) or 0
    ends = (
        number
        for number in range(line + 1, count + 1)
        if (indent := _indent(source.line(number))) is not None and indent <= depth
    )
    return line, next(ends, count + 1) - 1


def _indent(line: str) -> float | None:
    """None for a line without content. A list item is inside a key at its own column."""
    content = line.lstrip()
    if not content or content.startswith(("#", "//", "{{", "%{")):
        return None
    return len(line) - len(content) + (0.5 if content.startswith("- ") else 0)
