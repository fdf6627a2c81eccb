"""Traces a value in a chart's output back to the values file or the template that it came from."""

import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from karplint.kube.objects import KeyPath, dig, walk
from karplint.kube.violation import Violation
from karplint.sources.manifest import Manifest, Origin
from karplint.sources.render.helm_values import Layer, combined, locate_value
from karplint.sources.source_text import Position, SourceText

_VALUES_REFERENCE = re.compile(r"\.Values((?:\.\w+)+)")
_FIELD_NAME = re.compile(r"\.(\w+)\b(?!\.)")
_KEY_LINE = re.compile(r"""[ \t-]*["']?([^\s"':{}#]+)["']?:(?:[ \t]+|$)(.*)""")
_EMPTY: tuple[Any, ...] = (None, "", [], {})


class _KeyLine(NamedTuple):
    """A line of a template that spells out a key."""

    start: int
    indent: int
    key: str
    value: str
    value_start: int


class _Spot(NamedTuple):
    """The deepest of a path's keys that a template spells out."""

    position: Position
    is_exact: bool = False
    """Whether that is the path's last key."""
    block: str = ""
    """The template's text from that key to the next one that is not nested in it."""


class TemplateOrigin(Origin):
    is_templated = True

    def __init__(
        self,
        template: SourceText | Position,
        layers: list[Layer],
        under: KeyPath,
        files: set[str],
        assumption: str,
        has_only_defaults: bool = False,
    ) -> None:
        """`template` is a position where the template is in an archive. A subchart's values are `under` its name."""
        self._template, self._layers, self._under, self._files = template, layers, under, files
        self.assumption, self._has_only_defaults = assumption, has_only_defaults

    def inputs(self) -> Collection[str]:
        return self._files

    def locate(self, manifest: Manifest, path: KeyPath, at_key: bool) -> Position:
        spot, value = self._spot(manifest, path), dig(manifest.obj, *path)
        written = spot.position.source.text[spot.position.start : spot.position.end] if spot.is_exact else ""
        if spot.is_exact and (at_key or "{{" not in written):
            return spot.position
        references = list(self._references(written))
        # Of `.Values.a | default .Values.b`, the one that gave the value is wanted.
        references.sort(key=lambda reference: not _is_rendered_as(self._value(reference), value))
        for reference in references:
            if found := locate_value(self._layers, reference):
                return found
        return self._copied_value(manifest, path, _FIELD_NAME.findall(written)) or spot.position

    def declared_at(self, manifest: Manifest, path: KeyPath) -> Position | None:
        return self._spot(manifest, path).position

    def awaits_a_value(self, manifest: Manifest, violation: Violation) -> bool:
        if not self._has_only_defaults:
            return False
        spot, value = self._spot(manifest, violation.path), dig(manifest.obj, *violation.path)
        # Charts write 0 for "not set" where the real value has a unit.
        is_blank = value in _EMPTY or (value == 0 and violation.keyword == "type")
        if isinstance(self._template, Position):
            return is_blank
        if spot.is_exact and is_blank:
            # A key that is spelt out, and missing all the same, is inside a condition.
            return "{{" in spot.block or (value is None and not _is_written_empty(spot.block))
        if type(value) in (dict, list) or is_blank:
            # Only the lines that could have given the missing part count, not those of its siblings.
            block = spot.block if spot.is_exact or not is_blank else "\n".join(_lines_without_key(spot.block))
            has_blank_part = "{{" in block and any(part in (None, "") for _, part in walk(value) if value)
            return has_blank_part or self._uses_an_empty_value(block)
        line = spot.block.partition("\n")[0]
        return spot.is_exact and "default" not in line and self._uses_an_empty_value(line)

    def _uses_an_empty_value(self, template_text: str) -> bool:
        return any(self._value(reference) in _EMPTY for reference in self._references(template_text))

    def _references(self, template_text: str) -> Iterator[KeyPath]:
        for reference in _VALUES_REFERENCE.findall(template_text):
            yield (*self._under, *reference[1:].split("."))

    def _value(self, path: KeyPath) -> Any:
        return dig(combined(self._layers), *path)

    def _spot(self, manifest: Manifest, path: KeyPath) -> _Spot:
        if isinstance(self._template, Position):
            return _Spot(self._template)
        source = self._template
        lines, end = _document_of(manifest, list(_key_lines(source)), len(source.text))
        spot = _Spot(Position(source, lines[0].start if lines else 0))
        keys = [step for step in path or ("kind",) if type(step) is str]
        for depth, key in enumerate(keys, 1):
            value = dig(manifest.obj, *path) if depth == len(keys) else None
            candidates = [index for index, line in enumerate(lines) if line.key == key]
            if not candidates:
                return spot
            index = min(candidates, key=lambda index: _rank(lines[index], value))
            line, following = lines[index], lines[index + 1 :]
            count = next((count for count, other in enumerate(following) if other.indent <= line.indent), None)
            lines, end = following[:count], end if count is None else following[count].start
            start, marked = (line.value_start, line.value) if line.value else (line.start + line.indent, line.key)
            spot = _Spot(Position(source, start, start + len(marked)), False, source.text[line.start : end])
        ends_in_a_key = type(path[-1] if path else "") is str
        return spot._replace(is_exact=ends_in_a_key or "{{" in source.text[spot.position.start : spot.position.end])

    def _copied_value(self, manifest: Manifest, path: KeyPath, field_names: list[str]) -> Position | None:
        """For toYaml, range and variables: the equal value that is most likely the one.

        Its key must be one that the template names, or its path must end as the field's does.
        """
        value = dig(manifest.obj, *path)
        best, best_score = None, (False, 0)
        for layer in self._layers if value is not None else ():
            for candidate, found in walk(layer.data):
                if not layer.locate or not _is_rendered_as(found, value):
                    continue
                last_key = next((step for step in reversed(candidate) if type(step) is str), "")
                likeness = _shared_ending(path, candidate) + 2 * (last_key in field_names)
                score = (_belongs_to(manifest.name, layer.data, candidate), likeness)
                if likeness and score >= best_score:
                    best, best_score = layer.locate(candidate), score
        return best


def _key_lines(source: SourceText) -> Iterator[_KeyLine]:
    for number, start in enumerate(source.line_starts, 1):
        if match := _KEY_LINE.match(source.line(number)):
            yield _KeyLine(start, match.start(1), match[1], match[2], start + match.start(2))


def _document_of(manifest: Manifest, lines: list[_KeyLine], end: int) -> tuple[list[_KeyLine], int]:
    """Of a template that holds several objects, the one with this kind, and at best this name; and where it ends."""
    starts = [index for index, line in enumerate(lines) if line.key == "apiVersion" and line.indent == 0] or [0]

    def likeness(span: tuple[int, int]) -> tuple[bool, bool]:
        pairs = [(line.key, line.value.strip("\"' ")) for line in lines[slice(*span)]]
        return ("kind", manifest.kind) in pairs, ("name", manifest.name) in pairs[:6]

    first, last = max(zip(starts, [*starts[1:], len(lines)], strict=True), key=likeness)
    return lines[first:last], lines[last].start if last < len(lines) else end


def _rank(line: _KeyLine, value: Any) -> tuple[int, bool, bool]:
    return line.indent, value is None or str(value) not in line.value, "{{" not in line.value


def _is_written_empty(block: str) -> bool:
    return not re.sub(r"(?m)^[^:\n]*:|#.*", "", block).strip()


def _lines_without_key(block: str) -> list[str]:
    """The first line, and the later ones that insert text, such as a toYaml."""
    first, *rest = block.splitlines() or [""]
    return [first, *(line for line in rest if not _KEY_LINE.match(line))]


def _is_rendered_as(given: Any, rendered: Any) -> bool:
    """A template may add quotes to a number, or drop them."""
    is_scalar = type(given) in (int, str) and type(rendered) in (int, str)
    return str(given) == str(rendered) if is_scalar else given == rendered


def _shared_ending(one: KeyPath, other: KeyPath) -> int:
    pairs = zip(reversed(one), reversed(other), strict=False)
    return next((count for count, (left, right) in enumerate(pairs) if left != right), len(other))


def _belongs_to(object_name: str, values: Any, path: KeyPath) -> bool:
    """Whether a value is in the entry that an object is named after, by its key or by its `name`."""
    names = [*path[:-1], *(dig(values, *path[:length], "name") for length in range(1, len(path)))]
    return any(type(name) is str and f"-{object_name}".endswith(f"-{name}") for name in names)
