"""Reads YAML or JSON text into plain data, within limits on nesting and alias expansion."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from _ruamel_yaml import CParser
from ruamel.yaml import events
from ruamel.yaml.error import YAMLError

from karplint.yamlio.scalars import NUMBER_STARTS, WORDS, key_text, scalar_value, whole_if_possible

MAX_DEPTH = 200
MAX_ALIASED_VALUES = 1_000_000

_TOO_DEEP = f"it nests more than {MAX_DEPTH} levels deep"
_JSON_START = re.compile(r"\s*\{")
_BLANK = re.compile(r"\s*")
_USUAL_CAUSES = {
    r" *\t": "a line is indented with a tab, which YAML forbids",
    r"[^#]*:\xa0|[ -]*\xa0": "there is a no-break space where YAML needs a plain one",
    "```": "it has a Markdown code fence",
}
_NO_KEY, _IN_LIST, _MERGE = object(), object(), object()


class ReadError(Exception):
    """The text cannot be read. The message never quotes it, as it may be a Secret."""

    def __init__(self, message: str, offset: int = 0, over_limit: bool = False) -> None:
        super().__init__(message)
        self.message, self.offset, self.over_limit = message, offset, over_limit


class Flaw(NamedTuple):
    """Valid YAML that is wrong in a Kubernetes object."""

    offset: int
    message: str = ""
    repeated_key: str | None = None


class Document(NamedTuple):
    data: Any
    flaws: tuple[Flaw, ...] = ()


def read_documents(text: str) -> list[Document]:
    """Like kubectl, takes text that starts with a brace for JSON, unless it proves to be YAML."""
    if _JSON_START.match(text):
        try:
            return [document for document, _, _ in json_documents(text)]
        except ValueError:
            pass
    return list(_YamlReader(text).documents())


def read_one(text: str) -> Any:
    """The first document that is not empty."""
    return next((document.data for document in read_documents(text) if document.data is not None), None)


def yaml_events(text: str) -> Iterator[Any]:
    try:
        yield from iter(CParser(text.encode(errors="surrogatepass")).get_event, None)
    except YAMLError as error:
        raise _syntax_error(error, text) from None
    except UnicodeDecodeError:
        raise ReadError("a tag holds an invalid escape") from None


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
            raise ReadError(_TOO_DEEP, start, over_limit=True)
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


def _syntax_error(error: Any, text: str) -> ReadError:
    if mark := getattr(error, "problem_mark", None):
        nearby = text[max(0, mark.index - 300) : mark.index + 3].split("\n")[-3:]
        cause = next(
            (words for sign, words in _USUAL_CAUSES.items() if any(re.match(sign, line) for line in nearby)), ""
        )
        return ReadError(cause or " ".join(filter(None, (error.problem, error.context))), mark.index)
    offset = len(text.encode(errors="surrogatepass")[: error.position].decode(errors="ignore"))
    return ReadError(str(error.reason), offset)


class _YamlReader:
    """Builds plain data straight from the parser's events, which is several times faster than a loader."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.anchors: dict[str, Any] = {}
        self.flaws: list[Flaw] = []
        self.aliased_values = 0
        self.measured: dict[int, tuple[int, int, Any]] = {}

    def documents(self) -> Iterator[Document]:
        scalar, alias = events.ScalarEvent, events.AliasEvent
        mapping_start, mapping_end = events.MappingStartEvent, events.MappingEndEvent
        sequence_start, sequence_end = events.SequenceStartEvent, events.SequenceEndEvent
        shared_keys: dict[str, str] = {}
        stack: list[tuple[Any, Any, Any, Any]] = []
        container: Any = []
        key: Any = _IN_LIST
        inherited: Any = ()
        for event in yaml_events(self.text):
            kind = type(event)
            if kind is scalar:
                value = event.value
                if not event.implicit[1] and (value in WORDS or value[0] in NUMBER_STARTS or not event.implicit[0]):
                    value = self._typed(event)
                elif value == "<<" and key is _NO_KEY and event.implicit[0]:
                    key = _MERGE
                    continue
                if event.anchor:
                    self.anchors[event.anchor] = value
            elif kind is mapping_start or kind is sequence_start:
                stack.append((container, key, inherited, event.anchor))
                if len(stack) > MAX_DEPTH:
                    raise ReadError(_TOO_DEEP, event.start_mark.index, over_limit=True)
                container, key, inherited = ({}, _NO_KEY, ()) if kind is mapping_start else ([], _IN_LIST, ())
                continue
            elif kind is mapping_end or kind is sequence_end:
                value = container
                container, key, inherited, anchor = stack.pop()
                if anchor:
                    self.anchors[anchor] = value
            elif kind is alias:
                value = self._follow(event, len(stack))
            else:
                if kind is events.DocumentEndEvent:
                    yield Document(container.pop(), tuple(self.flaws))
                    self.anchors, self.flaws, self.measured = {}, [], {}
                continue

            if key is _IN_LIST:
                container.append(value)
            elif key is _NO_KEY:
                key = shared_keys.setdefault(value, value) if type(value) is str else self._odd_key(value, event)
                if key in container:
                    if key in inherited:
                        inherited.remove(key)
                    else:
                        self.flaws.append(Flaw(event.start_mark.index, repeated_key=key))
            elif key is _MERGE:
                inherited = {*inherited, *self._merge(container, value, event)}
                key = _NO_KEY
            else:
                container[key] = value
                key = _NO_KEY

    def _typed(self, event: Any) -> Any:
        value = scalar_value(event)
        if type(value) is float and not math.isfinite(value):
            self.flaws.append(Flaw(event.start_mark.index, "JSON has no infinity or NaN; quote the value"))
            return event.value
        return value

    def _odd_key(self, value: Any, event: Any) -> str:
        if value is None or type(value) in (dict, list):
            self.flaws.append(Flaw(event.start_mark.index, "a key must be text, not null, a list or a mapping"))
            return f"?{event.start_mark.index}"
        return key_text(value)

    def _merge(self, container: dict[str, Any], value: Any, event: Any) -> set[str]:
        """As in go-yaml v2, a merge also replaces the keys that stand before it."""
        sources = value if type(value) is list else [value]
        if any(type(source) is not dict for source in sources):
            self.flaws.append(Flaw(event.start_mark.index, "<< merges only mappings"))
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
            raise ReadError(_TOO_DEEP, offset, over_limit=True)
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
