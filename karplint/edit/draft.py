"""Edits to a set of files, held in memory until they have been checked."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from karplint.edit import surgery
from karplint.kube.objects import KeyPath
from karplint.sources.text import Address, SourceText
from karplint.yamlio.patches import Patch

_BOM = "\ufeff"


@dataclass
class Draft:
    originals: dict[SourceText, bytes] = field(default_factory=dict)
    documents: dict[SourceText, dict[int, str]] = field(default_factory=dict)
    """The new text of each edited document. Editing one at a time keeps the work linear in the size of the file."""

    def text_at(self, address: Address) -> str:
        edited = self.documents.get(address.source, {}).get(address.document)
        return address.source.text[slice(*span_of(address.source, address.document))] if edited is None else edited

    def patched(self, address: Address, patches: list[Patch]) -> str:
        """The document's text with patches whose paths start at the address. Raises CannotEdit."""
        text = self.text_at(address)
        for patch in patches:
            text = surgery.apply(text, patch._replace(path=address.path + patch.path), newline_of(address.source))
        return text

    def put(self, address: Address, text: str) -> None:
        if address.source not in self.originals:
            self.originals[address.source] = address.source.raw()
        self.documents.setdefault(address.source, {})[address.document] = text

    def lines_at(self, address: Address, path: KeyPath) -> tuple[str, ...]:
        return surgery.entry_lines(self.text_at(address), address.path + path)

    def copy(self) -> "Draft":
        return Draft(dict(self.originals), {source: dict(texts) for source, texts in self.documents.items()})

    def texts(self) -> dict[str, str]:
        """The whole new text of each file, by path."""
        return {source.path: "".join(_pieces(source, texts)) for source, texts in self.documents.items()}


@dataclass
class FileChange:
    path: str
    name: str
    before: bytes
    after: bytes


def changes(originals: dict[SourceText, bytes], texts: dict[str, str]) -> list[FileChange]:
    found = []
    for source, before in sorted(originals.items(), key=lambda each: each[0].name):
        after = (_BOM * before.startswith(_BOM.encode()) + texts[source.path]).encode()
        found += [FileChange(source.path, source.name, before, after)] if after != before else []
    return found


def span_of(source: SourceText, document: int) -> tuple[int, int]:
    """A document's whole lines, without the markers around it."""
    root, text = source.outline.documents[document], source.text
    start = text.rfind("\n", 0, root.start) + 1
    if text[start : root.start].strip() or text[root.start] in "{[":
        return root.start, root.end
    return start, root.end if text[root.end - 1] == "\n" else text.find("\n", root.end) + 1 or len(text)


def newline_of(source: SourceText) -> str:
    first = re.search(r"\r?\n", source.text)
    return first[0] if first else "\n"


def _pieces(source: SourceText, texts: dict[int, str]) -> Iterator[str]:
    done = 0
    for document in sorted(texts):
        start, end = span_of(source, document)
        yield source.text[done:start]
        yield texts[document]
        done = end
    yield source.text[done:]
