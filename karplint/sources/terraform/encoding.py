"""yamlencode, jsonencode and their inverses. A decoded value still knows where it was written."""

import json
import re
from functools import partial
from typing import Any

from karplint.kube import KeyPath, string
from karplint.model import Address, Position, SourceText
from karplint.sources.terraform.values import Fields, Invalid, Items, Text, Unknown, is_known, plain, traced, unknown

_ONLY_A_PLACEHOLDER = re.compile(r"<<([\w.-]+)>>")
_SEPARATOR = re.compile(r"^---[ \t]*(#.*)?\r?\n", re.M)
_CONTENT = re.compile(r"^[ \t]*[^#\s]", re.M)
_LINE_OF_A_PLACEHOLDER = re.compile(r"^([ \t]*)(<<[\w.-]+>>)[ \t]*\r?$", re.M)


def to_yaml(value: Any) -> Any:
    if isinstance(value, Unknown):
        return value
    ending = "\n" if isinstance(value, str | list | dict) else "\n...\n"
    return _encoded("\n".join(_yaml_lines(plain(value))) + ending, value)


def to_json(value: Any) -> Any:
    if isinstance(value, Unknown):
        return value
    text = json.dumps(plain(value), separators=(",", ":"), ensure_ascii=False)
    escaped = re.sub("[<>&]", lambda match: f"\\u{ord(match[0]):04x}", text)
    return _encoded(escaped if is_known(value) else text, value)


def _encoded(text: str, value: Any) -> Text:
    result = Text.of(text, is_known=is_known(value))
    result.encodes = value
    return result


def _yaml_lines(value: Any) -> list[str]:
    if not value or type(value) not in (dict, list):
        return [json.dumps(value, ensure_ascii=False)]
    if type(value) is list:
        return [("  " if index else "- ") + line for item in value for index, line in enumerate(_yaml_lines(item))]
    lines = []
    for key, child in value.items():
        name, inner = json.dumps(key, ensure_ascii=False), _yaml_lines(child)
        if child and type(child) in (dict, list):
            lines += [f"{name}:", *(("  " if type(child) is dict else "") + line for line in inner)]
        else:
            lines.append(f"{name}: {inner[0]}")
    return lines


def documents_in(text: str) -> list[Any]:
    """Raises Invalid."""
    if isinstance(text, Text) and text.encodes is not None:
        return [text.encodes]
    source = SourceText("", given=str(text))
    if not source.documents and source.error and not is_known(text):
        # An unknown on a line of its own stands for any number of keys. The offsets must stay as they are.
        source = SourceText(
            "", given=_LINE_OF_A_PLACEHOLDER.sub(lambda line: line[0].replace(line[2], _as_a_key(line[2])), text)
        )
    found = [_Decoder(text, source, index).value(document.data, ()) for index, document in enumerate(source.documents)]
    if source.error:
        raise Invalid
    for index, document in enumerate(found):
        if isinstance(document, Fields) and isinstance(text, Text):
            document.decoded_from = text, Address(source, index)
    return [document for document in found if document is not None]


def _as_a_key(placeholder: str) -> str:
    return placeholder[:2] + placeholder[3:] + ":"


def decode(text: Any) -> Any:
    if isinstance(text, Unknown):
        return text
    if not isinstance(text, str) or len(found := documents_in(text)) > 1:
        raise Invalid
    return found[0] if found else None


def decoded_if_text(value: Any) -> Any:
    """A text that does not parse gives an unknown."""
    try:
        return decode(value) if isinstance(value, str) else value
    except Invalid:
        return unknown("values", value)


class _Decoder:
    def __init__(self, text: str, source: SourceText, document: int) -> None:
        self._text, self._source, self._document = text, source, document

    def value(self, data: Any, path: KeyPath) -> Any:
        if type(data) is dict:
            is_open = not is_known(self._text) and any(map(_ONLY_A_PLACEHOLDER.search, data))
            fields = {key: self.value(child, (*path, key)) for key, child in data.items()}
            return Fields(fields, self._places(data, path), is_open)
        if type(data) is list:
            items = [self.value(item, (*path, index)) for index, item in enumerate(data)]
            return Items(items, self._places(range(len(data)), path))
        if type(data) is str and not is_known(self._text) and _ONLY_A_PLACEHOLDER.search(data):
            whole = _ONLY_A_PLACEHOLDER.fullmatch(data)
            return Unknown(whole[1]) if whole else Text.of(data, is_known=False)
        return traced(data)

    def _places(self, keys: Any, path: KeyPath) -> dict[Any, Any]:
        has_a_source = isinstance(self._text, Text) and self._text.segments
        return {key: partial(self._locate, (*path, key)) for key in keys} if has_a_source else {}

    def _locate(self, path: KeyPath, at_key: bool) -> Position | None:
        found = self._source.locate(self._document, path, at_key)
        return self._text.written_at(found.start, found.end) if isinstance(self._text, Text) else None


def split(text: Any) -> list[Any]:
    """The text of each YAML document that is not empty."""
    if not isinstance(text, str):
        return [text]
    whole = text if isinstance(text, Text) else Text.of(text)
    cuts = [0, *(offset for line in _SEPARATOR.finditer(text) for offset in line.span()), len(text)]
    parts = [whole.part(start, end) for start, end in zip(cuts[::2], cuts[1::2], strict=True)]
    return [whole] if len(parts) == 1 else [part for part in parts if _CONTENT.search(part)]


def self_link(document: Any) -> str:
    """The key by which the kubectl provider knows a manifest. Empty if it is none."""
    try:
        obj = plain(decode(document))
    except Invalid:
        return ""
    version, kind, namespace = string(obj, "apiVersion"), string(obj, "kind"), string(obj, "metadata", "namespace")
    start = f"/{'apis' if '/' in version else 'api'}/{version}{f'/namespaces/{namespace}' if namespace else ''}"
    return kind and f"{start}/{kind.lower()}{'es' if kind.endswith('s') else 's'}/{string(obj, 'metadata', 'name')}"
