"""One text that a user wrote, and places in it."""

import os
import re
from bisect import bisect_right
from functools import cached_property
from typing import Any, NamedTuple

import webencodings

from karplint.files.snapshot import MAX_BYTES, TOO_LARGE, Snapshot
from karplint.files.work_tree import WorkTree
from karplint.kube import KeyPath, dig
from karplint.kube.yaml.outline import Outline
from karplint.kube.yaml.reader import Document, read_documents
from karplint.system import NotText, ReadError

STDIN = "<stdin>"
SAVE_AS_UTF_8 = "save it as UTF-8; in Windows PowerShell, write `| Out-File -Encoding utf8 FILE` in place of `> FILE`"
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


def decode(content: bytes, errors: str = "strict") -> tuple[str, str]:
    """The text, and the name of its encoding. As for kubectl, it is UTF-8 unless a byte order mark says UTF-16."""
    text, encoding = webencodings.decode(content, webencodings.UTF8, errors)
    return text, encoding.name


class SourceText:
    def __init__(
        self,
        path: str,
        name: str = "",
        repository_name: str = "",
        given: str | bytes | None = None,
        snapshot: Snapshot | None = None,
        parsed: dict[str, list[Document]] | None = None,
    ) -> None:
        """The content is `given`, or else it is in the `snapshot`. `parsed` shares the documents of equal files."""
        self.path = path
        self.name = name or path
        """As shown to the user."""
        self.repository_name = repository_name or self.name
        self.given, self._snapshot, self._parsed = given, snapshot, {} if parsed is None else parsed
        self.error: ReadError | None = None

    @staticmethod
    def of_named_file(path: str) -> "SourceText":
        """For a file that belongs to no repository, such as one of karplint's own."""
        return SourceText(os.path.abspath(path), path, snapshot=WorkTree(path))

    def read(self) -> str:
        """The text, not kept: most files are never looked at again. Raises ReadError."""
        if isinstance(self.given, str):
            return self.given
        content = self.raw()
        if content.startswith(_LFS_POINTER):
            raise ReadError("it is a Git LFS pointer; run `git lfs pull`", over_limit=True)
        try:
            return decode(content)[0]
        except UnicodeDecodeError as error:
            offset = len(error.object[: error.start].decode(error.encoding, errors="replace"))
            raise NotText("it is not UTF-16 text" if self.is_utf_16 else "it is not UTF-8 text", offset) from None

    def read_utf_8(self, program: str) -> str:
        """For a file that goes to a program which reads no UTF-16. Raises ReadError."""
        if self.is_utf_16:
            raise NotText(f"it is UTF-16, which {program} does not read; {SAVE_AS_UTF_8}")
        return self.read()

    def raw(self) -> bytes:
        if self._snapshot:
            return self._snapshot.read(self.path)
        content = self.given.encode() if isinstance(self.given, str) else self.given or b""
        if len(content) > MAX_BYTES:
            raise ReadError(TOO_LARGE, over_limit=True)
        return content

    @cached_property
    def documents(self) -> list[Document]:
        """Empty, with `error` set, if the text cannot be read."""
        digest = self._snapshot.digest(self.path) if self._snapshot else ""
        try:
            if digest not in self._parsed:
                self._parsed[digest] = read_documents(self.read())
            return self._parsed[digest]
        except ReadError as error:
            self.error = error.with_traceback(None)
            return []

    @cached_property
    def text(self) -> str:
        """The text to show and to count lines in, even where it is damaged."""
        try:
            return decode(self.raw(), "replace")[0]
        except ReadError:
            return ""

    @property
    def is_utf_16(self) -> bool:
        try:
            return decode(self.raw()[:2], "replace")[1] != "utf-8"
        except ReadError:
            return False

    @property
    def is_piped(self) -> bool:
        return self.path.startswith("<")

    @property
    def is_skipped_by_argocd(self) -> bool:
        return "+argocd:skip-file-rendering" in self.text

    @property
    def is_encrypted(self) -> bool:
        """By git-crypt, as in a checkout without the key. Whoever applies the file has the key."""
        return self.text.startswith("\0GITCRYPT")

    @property
    def is_opaque(self) -> bool:
        """Whether nothing at all is known of what it holds."""
        return self.error is not None and self.error.over_limit

    @cached_property
    def searchable_text(self) -> str:
        """Without the zero bytes that UTF-16 without its mark puts between letters."""
        return self.text.replace("\0", "")

    @cached_property
    def mentions_secrets(self) -> bool:
        return re.search("secret|password|token", self.text, re.I) is not None

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.text)

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer(r"\r\n?|\n", self.text))]

    def line_and_column(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self.line_starts, offset)
        return line, offset - self.line_starts[line - 1] + 1

    def line(self, number: int) -> str:
        starts = self.line_starts
        return self.text[starts[number - 1] : starts[number] if number < len(starts) else None].rstrip("\r\n")

    def line_at(self, offset: int) -> str:
        return self.line(self.line_and_column(offset)[0])

    def locate(self, document: int, path: KeyPath, at_key: bool = False) -> "Position":
        """Marks a scalar's value, or the key of anything else. A missing path is marked at its nearest parent."""
        trail = self.outline.trail(document, path)
        node, found = trail[-1], len(trail) == len(path) + 1
        if node.key and (
            at_key or not found or node.children is not None or node.start == node.end or node.style in ("|", ">")
        ):
            node = node.key
        return Position(self, node.start, node.end)


class Position(NamedTuple):
    source: SourceText
    start: int = 0
    end: int = 0

    @property
    def line(self) -> int:
        return self.source.line_and_column(self.start)[0]

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line}"

    def is_on_the_line_of(self, other: "Position") -> bool:
        line_and_column = self.source.line_and_column
        return self.source is other.source and line_and_column(self.start)[0] == line_and_column(other.start)[0]


class Splice(NamedTuple):
    """New text for a region of a file."""

    region: Position
    text: str


class Address(NamedTuple):
    """A value in a file, by keys."""

    source: SourceText
    document: int
    path: KeyPath = ()

    @property
    def value(self) -> Any:
        return dig(self.source.documents[self.document].data, *self.path)

    def under(self, path: KeyPath) -> "Address":
        return self._replace(path=self.path + path)

    def locate(self, at_key: bool = False) -> Position:
        return self.source.locate(self.document, self.path, at_key)
