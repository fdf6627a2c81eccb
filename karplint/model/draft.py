"""Edits to a set of files, held in memory until they have been checked.

A file is edited piece by piece, so that the work stays linear in its size. A piece is a document, or an item of a List.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from karplint.kube import KeyPath
from karplint.kube.yaml import surgery
from karplint.kube.yaml.patches import Patch
from karplint.model.manifest import is_list
from karplint.model.source_text import Address, Position, SourceText, decode

_BOM = "\ufeff"
_FIRST_LINE_AT_MOST = 10_000


class Bounds(NamedTuple):
    start: int
    end: int
    padding: int = 0
    """The spaces that stand for the dash before an item of a List, so that the item can be read by itself."""


@dataclass
class Draft:
    originals: dict[SourceText, bytes] = field(default_factory=dict)
    pieces: dict[SourceText, dict[Address | Position, str]] = field(default_factory=dict)
    """The new text of each edited piece."""

    def text_at(self, address: Address) -> str:
        """The text of the piece that holds an address."""
        piece = piece_of(address)
        if (edited := self.pieces.get(address.source, {}).get(piece)) is not None:
            return edited
        start, end, padding = bounds_of(piece)
        return " " * padding + address.source.text[start:end]

    def patched(self, address: Address, patches: list[Patch]) -> str:
        """The piece's text with patches whose paths start at the address. Raises CannotEdit."""
        text, inside = self.text_at(address), _inside_its_piece(address)
        for patch in patches:
            text = surgery.apply(text, patch._replace(path=inside + patch.path), newline_of(address.source))
        return text

    def put(self, address: Address, text: str) -> None:
        self.put_piece(piece_of(address), text)

    def put_piece(self, piece: Address | Position, text: str) -> None:
        if piece.source not in self.originals:
            self.originals[piece.source] = piece.source.raw()
        self.pieces.setdefault(piece.source, {})[piece] = text

    def lines_at(self, address: Address, path: KeyPath) -> tuple[str, ...]:
        return surgery.entry_lines(self.text_at(address), _inside_its_piece(address) + path)

    def copy(self) -> "Draft":
        return Draft(dict(self.originals), {source: dict(texts) for source, texts in self.pieces.items()})

    def texts(self) -> dict[str, str]:
        """The whole new text of each file, by path."""
        return {source.path: "".join(_joined(source, texts)) for source, texts in self.pieces.items()}


@dataclass
class FileChange:
    path: str
    name: str
    before: bytes
    after: bytes


def changes(originals: dict[SourceText, bytes], texts: dict[str, str]) -> list[FileChange]:
    found = []
    for source in sorted(originals, key=lambda source: source.name):
        before = originals[source]
        encoding = decode(before)[1]
        after = ((_BOM if before.startswith(_BOM.encode(encoding)) else "") + texts[source.path]).encode(encoding)
        if after != before:
            found.append(FileChange(source.path, source.name, before, after))
    return found


def piece_of(address: Address) -> Address:
    """The item of a List that holds an address, or else its document.

    An alias can tie one item to another, so a document that has any is edited whole.
    """
    document = address._replace(path=())
    length = 1 if type(document.value) is list else 2 if address.path[:1] == ("items",) else 0
    item = address._replace(path=address.path[:length])
    if not length or len(address.path) < length or address.source.outline.root(address.document).has_aliases:
        return document
    return item if type(item.value) is dict and (length == 1 or is_list(document.value)) else document


def bounds_of(piece: Address | Position) -> Bounds:
    """A piece in flow style is just its brackets and what is between them. Any other runs to the end of its line."""
    if isinstance(piece, Position):
        return Bounds(piece.start, piece.end)
    node, text = piece.source.outline.trail(piece.document, piece.path)[-1], piece.source.text
    if text[node.start] in "{[":
        return Bounds(node.start, node.end)
    line_start = text.rfind("\n", 0, node.start) + 1
    end = node.end if text[node.end - 1] == "\n" else text.find("\n", node.end) + 1 or len(text)
    if piece.path:
        return Bounds(node.start, end, padding=node.start - line_start)
    return Bounds(node.start, node.end) if text[line_start : node.start].strip() else Bounds(line_start, end)


def newline_of(source: SourceText) -> str:
    first = re.search(r"\r?\n", source.text[:_FIRST_LINE_AT_MOST])
    return first[0] if first else "\n"


def _inside_its_piece(address: Address) -> KeyPath:
    return address.path[len(piece_of(address).path) :]


def _joined(source: SourceText, texts: dict[Address | Position, str]) -> Iterator[str]:
    done = 0
    for (start, end, padding), text in sorted((bounds_of(piece), text) for piece, text in texts.items()):
        if start < done:
            continue  # Two edits of a template overlap. The next round of fixes finds this one again.
        yield source.text[done:start]
        yield text[padding:]
        done = end
    yield source.text[done:]
