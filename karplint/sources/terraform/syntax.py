"""Parses a Terraform file, in HCL or in JSON, into blocks and attributes."""

import json
import re
import time
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import tree_sitter_hcl
from tree_sitter import Language, Node, Parser

from karplint.kube import KeyPath
from karplint.model import Position, SourceText
from karplint.sources.programs import RenderError
from karplint.system import ReadError

_HCL = Language(tree_sitter_hcl.language())
_LABELS = {"resource": 2, "data": 2, "variable": 1, "module": 1, "output": 1, "locals": 0}
_TEMPLATE_START, _TEMPLATE_END = "x = <<KARPLINT_END\n", "\nKARPLINT_END\n"

_SPARE_SECONDS, _SECONDS_FOR_A_BYTE, _BYTES_AT_A_TIME = 2, 5e-6, 1024


class Unparsable(RenderError):
    def __init__(self, position: Position, why: str) -> None:
        super().__init__(f"{position}: {why}")
        self.position, self.why = position, why


class Code(NamedTuple):
    """A text that has been parsed."""

    text: str
    source: SourceText
    shift: int = 0
    """From an offset in the text to the one in the file."""
    inside: Position | None = None
    """The string that it stands in, where its offsets do not match the file's."""

    def position(self, start: int, end: int) -> Position:
        return self.inside or Position(self.source, max(start + self.shift, 0), end + self.shift)


class Expression:
    """A node of the syntax tree. A loop evaluates it many times, so it keeps what it has worked out."""

    def __init__(self, node: Node, code: Code) -> None:
        self.node, self.code, self.kind = node, code, node.type
        self._by_kind: dict[str, list[Expression]] = {}

    @cached_property
    def text(self) -> str:
        return self.code.text[self.node.start_byte : self.node.end_byte]

    @cached_property
    def position(self) -> Position:
        return self.code.position(self.node.start_byte, self.node.end_byte)

    @cached_property
    def children(self) -> list["Expression"]:
        return [Expression(child, self.code) for child in self.node.children if child.type != "comment"]

    def all(self, kind: str) -> list["Expression"]:
        if kind not in self._by_kind:
            self._by_kind[kind] = [child for child in self.children if child.kind == kind]
        return self._by_kind[kind]


class JsonExpression(NamedTuple):
    value: Any
    source: SourceText
    path: KeyPath

    @property
    def position(self) -> Position:
        return self.locate(False)

    def locate(self, at_key: bool) -> Position:
        return self.source.locate(0, self.path, at_key) if self.source.documents else Position(self.source)

    def under(self, key: str | int) -> "JsonExpression":
        return JsonExpression(self.value[key], self.source, (*self.path, key))


Attribute = Expression | JsonExpression


class Block(NamedTuple):
    kind: str
    labels: list[str]
    attributes: dict[str, Attribute]
    blocks: list["Block"]
    position: Position

    @property
    def text(self) -> str:
        """The block's labels, names and expressions, to search in."""
        written = (
            f"{name} {one.text if isinstance(one, Expression) else one.value}" for name, one in self.attributes.items()
        )
        return " ".join([*self.labels, *written, *(inner.text for inner in self.blocks)])

    def written(self, name: str) -> str:
        """The expression of one attribute. Empty if there is none, or it is in JSON."""
        attribute = self.attributes.get(name)
        return attribute.text if isinstance(attribute, Expression) else ""


def parse_file(source: SourceText) -> Block:
    """Raises Unparsable."""
    try:
        text = source.read_utf_8("Terraform")
    except ReadError as error:
        raise Unparsable(Position(source, error.offset), error.message) from None
    if source.path.endswith(".json"):
        return _json_file(text, source)
    root = _parsed(Code(text + "\n", source))
    return _block("", [], root, Position(source))


def parse_expression(text: str, position: Position) -> Expression:
    """Raises Unparsable."""
    return _first_value(_parsed(Code(f"x = {text}\n", position.source, inside=position)))


def parse_template(text: str, source: SourceText, inside: Position | None = None) -> Expression:
    """A template that stands by itself, as a heredoc with one more line break at its end. Raises Unparsable."""
    code = Code(_TEMPLATE_START + text + _TEMPLATE_END, source, -len(_TEMPLATE_START), inside)
    return _first_value(_parsed(code)).children[0].children[0]


def _first_value(root: Expression) -> Expression:
    return root.all("body")[0].all("attribute")[0].all("expression")[0]


class _Feed:
    """Hands a text to the parser, and ends it early once that has spent far more time than valid HCL needs.

    The parser's recovery from errors is quadratic, and only the first error is of interest.
    """

    def __init__(self, text: bytes) -> None:
        self._text, self._start, self._furthest, self.was_cut_off = text, time.thread_time(), 0, False

    def read(self, offset: int, _point: object) -> bytes:
        self._furthest = max(self._furthest, offset)
        self.was_cut_off |= time.thread_time() - self._start > _SPARE_SECONDS + self._furthest * _SECONDS_FOR_A_BYTE
        return b"" if self.was_cut_off else self._text[offset : offset + _BYTES_AT_A_TIME]


def _parsed(code: Code) -> Expression:
    # With one byte for each character, the parser's offsets are those of the text.
    feed = _Feed(re.sub(r"[^\x01-\x7f]", "x", code.text).encode())
    node = root = Parser(_HCL).parse(feed.read).root_node
    if not root.has_error and not feed.was_cut_off:
        return Expression(root, code)
    while faulty := [child for child in node.children if child.has_error]:
        node = faulty[0]
    start = min(node.start_byte, len(code.source.text) - code.shift)
    why = "it takes too long to parse, as invalid HCL does" if feed.was_cut_off else "it is not valid HCL"
    raise Unparsable(code.position(start, start), why)


def _block(kind: str, labels: list[str], holder: Expression, position: Position) -> Block:
    attributes: dict[str, Attribute] = {}
    blocks = []
    for body in holder.all("body"):
        attributes |= {part.children[0].text: part.all("expression")[0] for part in body.all("attribute")}
        for part in body.all("block"):
            head = [child for child in part.children if child.kind in ("identifier", "string_lit")]
            blocks.append(_block(head[0].text, [label.text.strip('"') for label in head[1:]], part, head[0].position))
    return Block(kind, labels, attributes, blocks, position)


def _json_file(text: str, source: SourceText) -> Block:
    try:
        top = JsonExpression(json.loads(text), source, ())
    except (ValueError, RecursionError) as error:
        raise Unparsable(Position(source, getattr(error, "pos", 0)), "it is not valid JSON") from None
    attributes = _json_attributes(top)
    blocks = [block for kind in _LABELS.keys() & attributes for block in _json_blocks(kind, [], top.under(kind))]
    return Block("", [], attributes, sorted(blocks, key=lambda block: block.position.start), Position(source))


def _json_attributes(holder: JsonExpression) -> dict[str, Attribute]:
    return {key: holder.under(key) for key in holder.value if key != "//"} if type(holder.value) is dict else {}


def _json_blocks(kind: str, labels: list[str], holder: JsonExpression) -> Iterator[Block]:
    if type(holder.value) is list:
        for index in range(len(holder.value)):
            yield from _json_blocks(kind, labels, holder.under(index))
    elif len(labels) == _LABELS[kind]:
        yield Block(kind, labels, _json_attributes(holder), [], holder.position)
    else:
        for label in _json_attributes(holder):
            yield from _json_blocks(kind, [*labels, label], holder.under(label))
