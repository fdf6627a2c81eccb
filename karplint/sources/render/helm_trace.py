"""Traces a value in a chart's output back to the values file or the template that it came from."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from karplint.kube import KeyPath, Object, Violation, dig, has_placeholder, is_placeholder, mapping, walk
from karplint.model import Doubt, Manifest, Origin, Position, Reach, SourceText
from karplint.sources.render.helm_values import Layer, combined, locate_value

_VALUES_REFERENCE = re.compile(r"\.Values((?:\.\w+)+)")
_FIELD_NAME = re.compile(r"\.(\w+)\b(?!\.)")
_KEY_LINE = re.compile(r"""[ \t-]*["']?([^\s"':{}#]+)["']?:(?:[ \t]+|$)(.*)""")
_CONTROL_LINE = re.compile(r"\s*(#|$|\{\{-?\s*(if|with|range|else|end)\b[^{}]*\}\}\s*$)")
_MOST_LINES_OF_AN_EXPRESSION = 3
_EMPTY: tuple[Any, ...] = (None, "", [], {})


class _KeyLine(NamedTuple):
    """A line of a template that spells out a key."""

    start: int
    indent: int
    key: str
    value: str
    value_start: int
    starts_an_item: bool


_Section = tuple[list[_KeyLine], int]
"""Some lines of a template, and the offset at which their text ends."""


class _Spot(NamedTuple):
    """The deepest of a path's keys that a template spells out."""

    position: Position
    is_exact: bool = False
    """Whether that is the path's last key."""
    block: str = ""
    """The template's text from that key to the next one that is not nested in it."""
    expression: str = ""
    """The text that gives the key's value, unless that has keys of its own."""
    path: KeyPath = ()


class TemplateOrigin(Origin):
    is_templated = True

    def __init__(
        self,
        template: SourceText | Position,
        layers: list[Layer],
        under: KeyPath,
        files: set[str],
        doubts: tuple[Doubt, ...],
    ) -> None:
        """`template` is a position where the template is in an archive. A subchart's values are `under` its name."""
        self._template, self._layers, self._under, self._files = template, layers, under, files
        self.doubts = doubts
        self.template_file = template.path if isinstance(template, SourceText) else ""

    def inputs(self) -> Collection[str]:
        return self._files

    def locate(self, manifest: Manifest, path: KeyPath, at_key: bool) -> Position:
        among_the_values = self._value_behind(manifest, path, at_key)
        found = locate_value(self._layers, among_the_values) if among_the_values else None
        return found or self._spot(manifest, path).position

    def nearness(self, manifest: Manifest, path: KeyPath) -> int:
        among_the_values = self._value_behind(manifest, path, at_key=False)
        return self._strength(among_the_values) if among_the_values else 0

    def drops_quotes(self, manifest: Manifest, path: KeyPath) -> bool:
        is_unquoted = type(dig(manifest.obj, *path)) in (int, float, bool)
        given = self._value_behind(manifest, path, at_key=False) if is_unquoted else None
        return given is not None and type(self._value(given)) is str

    def _value_behind(self, manifest: Manifest, path: KeyPath, at_key: bool) -> KeyPath | None:
        """The path among the chart's values that gave a field. None if the template spells it out."""
        spot, value = self._spot(manifest, path), dig(manifest.obj, *path)
        written = spot.expression if spot.is_exact else ""
        if spot.is_exact and (at_key or "{{" not in written):
            return None
        # Of a long text with a few insertions, it is not known which gave the part at fault.
        written = written if len(written.splitlines()) <= _MOST_LINES_OF_AN_EXPRESSION else ""
        references = [reference for reference in self._references(written) if self._strength(reference)]
        if references:
            # Of `.Values.a | default .Values.b`, the one that gave the value is wanted.
            given = min(references, key=lambda reference: not _is_rendered_as(self._value(reference), value))
            inner = path[len(spot.path) :]
            return given + inner if inner and _is_rendered_as(self._value(given + inner), value) else given
        copied = self._copied_value(manifest, path, _FIELD_NAME.findall(written), bool(written))
        if copied or not path or type(path[-1]) is not int or type(value) is not dict:
            return copied
        # The template spells out the item, as for a requirement, and fills in some of its fields.
        parts = filter(None, (self._value_behind(manifest, (*path, key), at_key=False) for key in value))
        return max(parts, key=self._strength, default=None)

    def _strength(self, path: KeyPath) -> int:
        """The number of the strongest layer that sets a value, from 1."""
        numbered = enumerate(self._layers, 1)
        return max((number for number, layer in numbered if dig(layer.data, *path) is not None), default=0)

    def declared_at(self, manifest: Manifest, path: KeyPath) -> Position | None:
        return self._spot(manifest, path).position

    def is_optional(self, manifest: Manifest) -> bool:
        """To helm, a placeholder is true. So it renders the objects of two switches that exclude each other."""
        if self.has_an_unknown_count:
            return True
        if isinstance(self._template, Position) or not self._has_placeholders:
            return False
        from karplint.sources.render.helm_switches import tested_before

        start, own_values = self._spot(manifest, ("kind",)).position.start, mapping(self._values, *self._under)
        return any(map(is_placeholder, tested_before(self._template.text, start, own_values).values()))

    @cached_property
    def _has_placeholders(self) -> bool:
        return has_placeholder(self._values)

    def awaits_a_value(self, manifest: Manifest, violation: Violation) -> bool:
        if not self.doubt_on(Reach.BLANKS):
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
        return dig(self._values, *path)

    @cached_property
    def _values(self) -> Object:
        return combined(self._layers)

    def _spot(self, manifest: Manifest, path: KeyPath) -> _Spot:
        if isinstance(self._template, Position):
            return _Spot(self._template)
        source, path = self._template, path or ("kind",)
        lines, end = _document_of(manifest, list(_key_lines(source)), len(source.text))
        spot = _Spot(Position(source, lines[0].start if lines else 0))
        for depth, key in enumerate(path, 1):
            value = dig(manifest.obj, *path[:depth])
            if type(key) is int:
                lines, end = _item_like(value, lines, end)
                continue
            candidates = [index for index, line in enumerate(lines) if line.key == key]
            if not candidates:
                return spot
            index = min(candidates, key=lambda index: _rank(lines[index], None if type(value) is dict else value))
            line, following = lines[index], lines[index + 1 :]
            count = next((count for count, other in enumerate(following) if other.indent <= line.indent), None)
            lines, end = following[:count], end if count is None else following[count].start
            start, marked = (line.value_start, line.value) if line.value else (line.start + line.indent, line.key)
            block = source.text[line.start : end]
            is_below = line.value.startswith(("|", ">")) or not (line.value or lines)
            expression = _without_trailing_controls(block) if is_below else line.value
            spot = _Spot(Position(source, start, start + len(marked)), False, block, expression, path[:depth])
        return spot._replace(is_exact=type(path[-1]) is str or "{{" in spot.expression)

    def _copied_value(
        self, manifest: Manifest, path: KeyPath, field_names: list[str], is_filled_in: bool
    ) -> KeyPath | None:
        """For toYaml, range and variables: the equal value that is most likely the one.

        Its key must be one that the template names, or its path must end as the field's does. Where the template is
        seen to fill the field in, it is enough that no other value is equal.
        """
        value = dig(manifest.obj, *path)
        scores: dict[KeyPath, tuple[bool, bool, int, int]] = {}
        for candidate, found in walk(self._values) if value is not None else ():
            is_named = next((step for step in reversed(candidate) if type(step) is str), "") in field_names
            is_a_part = is_named and type(value) is str and type(found) in (int, str) and str(found) in value
            if (is_equal := _is_rendered_as(found, value)) or (is_a_part and found != ""):
                likeness = _shared_ending(path, candidate) + 2 * is_named
                belongs = _belongs_to(manifest.name, self._values, candidate)
                scores[candidate] = belongs, is_equal, likeness, self._strength(candidate)
        alike = [candidate for candidate, score in scores.items() if score[2]]
        own = [candidate for candidate, score in scores.items() if score[0]] or list(scores)
        is_the_only_one = is_filled_in and len(own) == 1 and type(value) is not bool
        return max(reversed([*alike, *own] if is_the_only_one else alike), key=scores.__getitem__, default=None)


def _key_lines(source: SourceText) -> Iterator[_KeyLine]:
    for number, start in enumerate(source.line_starts, 1):
        if match := _KEY_LINE.match(source.line(number)):
            starts_an_item = "-" in match[0][: match.start(1)]
            yield _KeyLine(start, match.start(1), match[1], match[2], start + match.start(2), starts_an_item)


def _sections(lines: list[_KeyLine], starts: list[int], end: int) -> Iterator[_Section]:
    """The lines, cut before each of these indexes."""
    for first, last in pairwise([*starts, len(lines)]):
        yield lines[first:last], lines[last].start if last < len(lines) else end


def _document_of(manifest: Manifest, lines: list[_KeyLine], end: int) -> _Section:
    """The document of a template that has this kind, and at best this name."""
    starts = [index for index, line in enumerate(lines) if line.key == "apiVersion" and line.indent == 0] or [0]

    def likeness(section: _Section) -> tuple[bool, bool]:
        kinds = [line.value.strip("\"' ") for line in section[0] if line.key == "kind" and not line.indent]
        names = [line.value.strip("\"' ") for line in section[0][:6] if line.key == "name"]
        return manifest.kind in kinds, manifest.name in names

    return max(_sections(lines, starts, end), key=likeness)


def _item_like(item: Any, lines: list[_KeyLine], end: int) -> _Section:
    """The item of a template that may have given this one."""
    indent = min((line.indent for line in lines), default=0)
    starts = [index for index, line in enumerate(lines) if line.starts_an_item and line.indent == indent]
    if not starts or type(item) is not dict:
        return lines, end

    def agreement(section: _Section) -> int:
        own = (line for line in section[0] if line.indent == indent and type(item.get(line.key)) is str)
        literal = [(line.value.strip("\"' "), item[line.key]) for line in own if line.value and "{{" not in line.value]
        return sum(1 if written.startswith(given) else -len(item) for written, given in literal)

    best = max(_sections(lines, starts, end), key=agreement)
    # If none agrees, a toYaml beside them gave it.
    return best if agreement(best) >= 0 else ([], end)


def _without_trailing_controls(block: str) -> str:
    """An `if` or a `with` at the end of a key's block belongs to the next key."""
    lines = block.rstrip().splitlines()
    while lines and _CONTROL_LINE.match(lines[-1]):
        lines.pop()
    return "\n".join(lines)


def _rank(line: _KeyLine, value: Any) -> tuple[int, bool, bool]:
    return line.indent, value is None or str(value) not in line.value, "{{" not in line.value


def _is_written_empty(block: str) -> bool:
    return not re.sub(r"(?m)^[^:\n]*:|#.*", "", block).strip()


def _lines_without_key(block: str) -> list[str]:
    """The first line, and the later ones that insert text, such as a toYaml."""
    first, *rest = block.splitlines() or [""]
    return [first, *(line for line in rest if not _KEY_LINE.match(line))]


def _is_rendered_as(given: Any, rendered: Any) -> bool:
    """A template may add quotes to a number or drop them, and a line break to a text."""
    is_scalar = type(given) in (int, str) and type(rendered) in (int, str)
    return str(given).strip() == str(rendered).strip() if is_scalar else given == rendered


def _shared_ending(one: KeyPath, other: KeyPath) -> int:
    pairs = zip(reversed(one), reversed(other), strict=False)
    return next((count for count, (left, right) in enumerate(pairs) if left != right), len(other))


def _belongs_to(object_name: str, values: Any, path: KeyPath) -> bool:
    """Whether a value is in the entry that an object is named after, by its key or by its `name`."""
    names = [*path[:-1], *(dig(values, *path[:length], "name") for length in range(1, len(path)))]
    return any(type(name) is str and f"-{object_name}".endswith(f"-{name}") for name in names)
