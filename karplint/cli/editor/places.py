"""Turns karplint's places, which count characters from 1, into the protocol's and back."""

import os
from collections.abc import Mapping

from lsprotocol import types
from pygls import uris
from pygls.workspace import PositionCodec

from karplint.model import SourceText


class Places:
    def __init__(self, codec: PositionCodec, open_uris: Mapping[str, str], texts: Mapping[str, str]) -> None:
        self._codec, self._uris = codec, open_uris
        # An editor may send half of a surrogate pair.
        self._sources = {path: SourceText(path, given=text.encode(errors="replace")) for path, text in texts.items()}

    def uri(self, file: str) -> str:
        """An open file keeps the editor's own spelling."""
        path = os.path.abspath(file)
        return self._uris.get(path) or uris.from_fs_path(path) or ""

    def source(self, file: str) -> SourceText:
        path = os.path.abspath(file)
        if path not in self._sources:
            self._sources[path] = SourceText.of_named_file(path)
        return self._sources[path]

    def range(self, file: str, line: int, column: int, width: int = 0) -> types.Range:
        source = self.source(file)
        line = min(line, len(source.line_starts))
        return types.Range(self._position(source, line, column), self._position(source, line, column + width))

    def between(self, source: SourceText, start: int, end: int) -> types.Range:
        return types.Range(*(self._position(source, *source.line_and_column(offset)) for offset in (start, end)))

    def offset(self, source: SourceText, position: types.Position) -> int:
        if position.line >= len(source.line_starts):
            return len(source.text)
        offset, units = source.line_starts[position.line], 0
        for character in source.line(position.line + 1):
            units += self._codec.client_num_units(character)
            offset += units <= position.character
        return offset

    def _position(self, source: SourceText, line: int, column: int) -> types.Position:
        return types.Position(line - 1, self._codec.client_num_units(source.line(line)[: column - 1]))
