"""Reads karplint's own files, with errors that name the file and the line."""

import json
import os
from typing import Any

from karplint.kube import KeyPath, Object, dig, spell
from karplint.kube.keywords import faults_within
from karplint.kube.yaml.faults import FlawKind
from karplint.model import Position, SourceText
from karplint.system import KarplintError, bundled, did_you_mean


class OwnFile:
    """A configuration, rule or baseline file."""

    def __init__(self, source: SourceText) -> None:
        self.source = source
        filled = [(index, document) for index, document in enumerate(source.documents) if document.data is not None]
        if source.error:
            raise KarplintError(f"{Position(source, source.error.offset)}: {source.error.message}")
        if len(filled) > 1:
            raise KarplintError(f"{source.locate(filled[1][0], ())}: the file must hold one document")
        for flaw in filled[0][1].flaws if filled else ():
            if flaw.kind is not FlawKind.KUBECTL_REFUSES:
                raise KarplintError(f"{Position(source, flaw.offset)}: {flaw.message or f'{flaw.key} is given twice'}")
        self._document = filled[0][0] if filled else None
        data = filled[0][1].data if filled else {}
        # A key with nothing after it, as when its list is commented out, says nothing.
        self.data: Any = (
            {key: value for key, value in data.items() if value is not None} if type(data) is dict else data
        )

    def locate(self, path: KeyPath, at_key: bool = False) -> Position:
        return Position(self.source) if self._document is None else self.source.locate(self._document, path, at_key)

    def error(self, path: KeyPath, message: str, at_key: bool = False) -> KarplintError:
        return KarplintError(f"{self.locate(path, at_key)}: {message}")

    def as_written(self, path: KeyPath) -> str:
        """A version as its author wrote it: to YAML, 1.30 is the number 1.3."""
        value = dig(self.data, *path)
        if type(value) in (int, float):
            position = self.locate(path)
            return self.source.text[position.start : position.end]
        return value or ""

    def validate(self, schema_name: str) -> None:
        faults = faults_within(self.data, load_schema(schema_name))
        for violation in sorted(faults, key=lambda fault: fault.keyword != "type"):
            if violation.keyword == "additionalProperties":
                known = violation.schema["properties"]
                key = next(key for key in dig(self.data, *violation.path) if key not in known)
                hint = did_you_mean(key, known) or f"; the keys are {', '.join(known)}"
                raise self.error((*violation.path, key), f"unknown key {key!r}{hint}", at_key=True)
            raise self.error(violation.path, f"{spell(violation.path) or 'the file'} {violation.message}")


def load_schema(name: str) -> Object:
    with open(os.path.join(bundled.SCHEMAS, f"{name}.schema.json"), encoding="utf-8") as file:
        return json.load(file)
