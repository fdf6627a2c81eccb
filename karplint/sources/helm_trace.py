"""Traces a value in a chart's output back to the values file or the template that it came from."""

import re
from collections.abc import Collection
from typing import Any

from karplint.kube.objects import KeyPath, dig, walk
from karplint.sources.manifest import Manifest, Origin
from karplint.sources.text import Position, SourceText
from karplint.sources.values import Layer, locate_value

_VALUES_REFERENCE = re.compile(r"\.Values((?:\.\w+)+)")
_KEY_LINE = re.compile(r"""[ \t-]*["']?([^\s"':{}#]+)["']?:(?:[ \t]+|$)(.*)""")


class TemplateOrigin(Origin):
    def __init__(
        self, template: SourceText | Position, layers: list[Layer], under: KeyPath, files: set[str], assumption: str
    ) -> None:
        """`template` is a position where the template is in an archive. A subchart's values are `under` its name."""
        self._template, self._layers, self._under, self._files = template, layers, under, files
        self.assumption = assumption

    def inputs(self) -> Collection[str]:
        return self._files

    def locate(self, manifest: Manifest, path: KeyPath, at_key: bool) -> Position:
        line, exact = self._template_line(manifest, path)
        written = line.source.text[line.start : line.end] if exact else ""
        if exact and (at_key or "{{" not in written):
            return line
        for reference in _VALUES_REFERENCE.findall(written):
            if found := locate_value(self._layers, (*self._under, *reference[1:].split("."))):
                return found
        return self._copied_value(path, dig(manifest.obj, *path)) or line

    def declared_at(self, manifest: Manifest, path: KeyPath) -> Position | None:
        return self._template_line(manifest, path)[0]

    def _template_line(self, manifest: Manifest, path: KeyPath) -> tuple[Position, bool]:
        """The deepest of the path's keys that the template spells out, and whether that is the last one."""
        if isinstance(self._template, Position):
            return self._template, False
        source = self._template
        lines = [(start, _KEY_LINE.match(source.line(number))) for number, start in enumerate(source.line_starts, 1)]
        keyed = [(start, match) for start, match in lines if match]
        keyed = _document_of(manifest, keyed)
        best, keys = (
            Position(source, keyed[0][0] if keyed else 0),
            [step for step in path or ("kind",) if type(step) is str],
        )
        value = dig(manifest.obj, *path)
        for depth, key in enumerate(keys, 1):
            candidates = [index for index, (_, match) in enumerate(keyed) if match[1] == key]
            if not candidates:
                return best, False
            index = min(candidates, key=lambda index: _rank(keyed[index][1], value if depth == len(keys) else None))
            start, match = keyed[index]
            best = Position(source, start + match.start(2 if match[2] else 1), start + match.end(2 if match[2] else 1))
            keyed = _nested(keyed[index + 1 :], match.start(1))
        is_literal_block = type(path[-1] if path else "") is str
        return best, is_literal_block or "{{" in source.text[best.start : best.end]

    def _copied_value(self, path: KeyPath, value: Any) -> Position | None:
        """For toYaml and range: the equal value whose own path ends most like this one."""
        best, best_score = None, 0
        for layer in self._layers if value is not None else ():
            for candidate, found in walk(layer.data):
                if layer.locate and (found == value or (type(found) is int and str(found) == value)):
                    score = next(
                        (n for n, (a, b) in enumerate(zip(path[::-1], candidate[::-1], strict=False)) if a != b),
                        len(candidate),
                    )
                    if score >= max(best_score, 1):
                        best, best_score = layer.locate(candidate), score
        return best


_Keyed = list[tuple[int, re.Match[str]]]


def _document_of(manifest: Manifest, keyed: _Keyed) -> _Keyed:
    """Of a template that holds several objects, the lines of the one with this kind, and at best this name."""
    starts = [index for index, (_, match) in enumerate(keyed) if match[1] == "apiVersion" and match.start(1) == 0] or [
        0
    ]
    parts = [keyed[start:end] for start, end in zip(starts, [*starts[1:], len(keyed)], strict=True)]

    def likeness(part: _Keyed) -> tuple[bool, bool]:
        pairs = [(match[1], match[2].strip("\"' ")) for _, match in part]
        return ("kind", manifest.kind) in pairs, ("name", manifest.name) in pairs[:6]

    return max(parts, key=likeness)


def _rank(match: re.Match[str], value: Any) -> tuple[int, bool, bool]:
    return match.start(1), value is None or str(value) not in match[2], "{{" not in match[2]


def _nested(following: _Keyed, indent: int) -> _Keyed:
    end = next((index for index, (_, match) in enumerate(following) if match.start(1) <= indent), len(following))
    return following[:end]
