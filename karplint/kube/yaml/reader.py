"""Reads YAML or JSON text into plain data, within limits on nesting and alias expansion."""

import json
import math
import re
from collections.abc import Iterator
from sys import intern
from typing import Any, NamedTuple

from yaml import events

from karplint.kube.yaml import dialect
from karplint.kube.yaml.faults import MAX_DEPTH, TOO_DEEP, Flaw, FlawKind
from karplint.kube.yaml.scalars import NUMBER_STARTS, WORDS, key_text, scalar_value, whole_if_possible
from karplint.system import ReadError

MAX_ALIASED_VALUES = 1_000_000

_JSON_START = re.compile(r"\s*\{")
_BLANK = re.compile(r"\s*")
_TEMPLATE_ACTION = re.compile(r"\{\{[^{}\n]*\}\}")
_Scalar = events.ScalarEvent


class Document(NamedTuple):
    data: Any
    flaws: tuple[Flaw, ...] = ()


def read_documents(text: str, yes_is_text: bool = False) -> list[Document]:
    """Like kubectl, takes text that starts with a brace for JSON, unless it proves to be YAML.

    With `yes_is_text`, only true and false are booleans, as in YAML 1.2.
    """
    if _JSON_START.match(text):
        try:
            return [document for document, _, _ in json_documents(text)]
        except ValueError:
            pass
    return list(_YamlReader(text, yes_is_text).documents())


def read_one(text: str) -> Any:
    """The first document that is not empty."""
    return next((document.data for document in read_documents(text) if document.data is not None), None)


def json_documents(text: str) -> Iterator[tuple[Document, int, int]]:
    """Each value of a JSON stream, with its start and end. Raises ValueError for anything else."""
    decoder = json.JSONDecoder(object_pairs_hook=_unique_keys, parse_float=_json_number, parse_constant=_json_number)
    start = _skip_blanks(text, 0)
    while start < len(text):
        try:
            data, end = decoder.raw_decode(text, start)
            too_deep = _deeper_than(data, MAX_DEPTH)
        except RecursionError:
            too_deep = True
        if too_deep:
            raise ReadError(TOO_DEEP, start, over_limit=True)
        yield Document(data), start, end
        start = _skip_blanks(text, end)


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A hook for the json module that leaves a repeated key to the YAML reader, which knows its position."""
    result = dict(pairs)
    if len(result) < len(pairs):
        raise ValueError("repeated key")
    return result


def _json_number(written: str) -> int | float:
    if not math.isfinite(number := float(written)):
        raise ValueError("not a finite number")
    return whole_if_possible(number)


def _skip_blanks(text: str, offset: int) -> int:
    match = _BLANK.match(text, offset)
    return match.end() if match else offset


def _deeper_than(data: Any, limit: int) -> bool:
    level = [data]
    for _ in range(limit + 1):
        containers = [
            value.values() if type(value) is dict else value for value in level if type(value) in (dict, list)
        ]
        if not containers:
            return False
        level = [child for container in containers for child in container]
    return True


class _YamlReader:
    """Builds plain data straight from the parser's events, which is several times faster than a loader."""

    def __init__(self, text: str, yes_is_text: bool) -> None:
        self.text, self.yes_is_text = text, yes_is_text
        self.anchors: dict[str, Any] = {}
        self.flaws: list[Flaw] = []
        self.aliased_values = 0
        self.measured: dict[int, tuple[int, int, Any]] = {}

    def documents(self) -> Iterator[Document]:
        with dialect.parse(self.text, self.flaws) as parsed:
            for event in parsed:
                if type(event) is events.DocumentStartEvent:
                    data = self._value(next(parsed), parsed, 0)
                    yield Document(data, tuple(self.flaws))
                    self.anchors, self.measured = {}, {}
                    self.flaws.clear()

    def _value(self, event: Any, parsed: Iterator[Any], depth: int) -> Any:
        """The value that starts with this event. The events of its children are taken from `parsed`."""
        kind = type(event)
        if kind is _Scalar:
            value = event.value
            # Most scalars are text, which their first character shows.
            if not event.implicit[1] and (value in WORDS or value[0] in NUMBER_STARTS or event.tag):
                value = self._typed(event)
        elif kind is events.AliasEvent:
            return self._follow(event, depth)
        elif depth >= MAX_DEPTH:
            raise ReadError(TOO_DEEP, event.start_mark.index, over_limit=True)
        elif kind is events.MappingStartEvent:
            value = self._mapping(event, parsed, depth + 1)
        else:
            value = self._sequence(parsed, depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = value
        return value

    def _sequence(self, parsed: Iterator[Any], depth: int) -> list[Any]:
        items = []
        for event in parsed:
            if type(event) is events.SequenceEndEvent:
                break
            items.append(self._value(event, parsed, depth))
        return items

    def _mapping(self, opening: Any, parsed: Iterator[Any], depth: int) -> Any:
        result: dict[str, Any] = {}
        merged_keys: set[str] = set()
        for event in parsed:
            if type(event) is events.MappingEndEvent:
                break
            key = self._value(event, parsed, depth)
            if key == "<<" and type(event) is _Scalar and event.implicit[0]:
                merged_keys |= self._merge(result, self._value(next(parsed), parsed, depth), event)
                continue
            key = intern(key) if type(key) is str else self._odd_key(key, event)
            if key in result:
                if key not in merged_keys:
                    self.flaws.append(Flaw(FlawKind.REPEATED_KEY, event.start_mark.index, key=key))
                merged_keys.discard(key)
            result[key] = self._value(next(parsed), parsed, depth)
        if opening.flow_style and self.flaws:
            return self._unless_template(result, opening.start_mark.index, event.end_mark.index)
        return result

    def _not_json(self, event: Any, message: str) -> None:
        self.flaws.append(Flaw(FlawKind.NOT_JSON, event.start_mark.index, message))

    def _unless_template(self, value: Any, start: int, end: int) -> Any:
        """To YAML, {{ name }} is a mapping whose key is a mapping. Its text is more use: that is a placeholder."""
        if not _TEMPLATE_ACTION.fullmatch(self.text, start, end):
            return value
        while self.flaws and start <= self.flaws[-1].offset < end:
            self.flaws.pop()
        self.flaws.append(Flaw(FlawKind.TEMPLATE, start, "a template expression stands where YAML needs a value"))
        return self.text[start:end]

    def _typed(self, event: Any) -> Any:
        value = scalar_value(event)
        if type(value) is float and not math.isfinite(value):
            self._not_json(event, "JSON has no infinity or NaN; quote the value")
            return event.value
        is_yes_or_no = self.yes_is_text and type(value) is bool and event.value.lower() not in ("true", "false")
        return event.value if is_yes_or_no else value

    def _odd_key(self, value: Any, event: Any) -> str:
        if value is None or type(value) in (dict, list):
            self._not_json(event, "a key must be text, not null, a list or a mapping")
            return f"?{event.start_mark.index}"
        return key_text(value)

    def _merge(self, container: dict[str, Any], value: Any, event: Any) -> set[str]:
        """As in go-yaml v2, a merge also replaces the keys that stand before it."""
        sources = value if type(value) is list else [value]
        if any(type(source) is not dict for source in sources):
            self._not_json(event, "<< merges only mappings")
            return set()
        for source in reversed(sources):
            container.update(source)
        return {key for source in sources for key in source}

    def _follow(self, event: Any, depth: int) -> Any:
        offset = event.start_mark.index
        if event.anchor not in self.anchors:
            raise ReadError("an alias refers to itself, or to an anchor that its document has not defined", offset)
        value = self.anchors[event.anchor]
        size, height = self._measure(value)
        self.aliased_values += size
        if self.aliased_values > MAX_ALIASED_VALUES:
            raise ReadError(f"its aliases expand to more than {MAX_ALIASED_VALUES:,} values", offset, over_limit=True)
        if depth + height > MAX_DEPTH:
            raise ReadError(TOO_DEEP, offset, over_limit=True)
        return value

    def _measure(self, value: Any) -> tuple[int, int]:
        """The size and height of a value once expanded. Long text counts as many values."""
        if type(value) not in (dict, list):
            return 1 + (len(value) // 100 if type(value) is str else 0), 0
        if id(value) not in self.measured:
            parts = [self._measure(child) for child in ((*value, *value.values()) if type(value) is dict else value)]
            size, height = sum(part[0] for part in parts), max((part[1] for part in parts), default=0)
            self.measured[id(value)] = (size + 1, height + 1, value)
        return self.measured[id(value)][:2]
