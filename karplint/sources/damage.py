"""What is wrong with a file as text."""

import re
from collections.abc import Iterator
from typing import Any

from karplint.karpenter.schemas import MODELLED_KINDS
from karplint.kube.objects import show, text
from karplint.sources.manifest import Gap, is_object, unwrap
from karplint.sources.text import Position, SourceText
from karplint.yamlio.reader import ReadError

_CONFLICT = re.compile(r"^<{7}( |$)", re.M)
_TEMPLATE = re.compile(r"\{\{|\{[A-Z_]+\}|\$\{|\{%|%\{|<%")
_JSON_COMMENT = re.compile(r"(^|\s)(//|/\*)")


def damage_of(source: SourceText) -> Iterator[Gap]:
    documents = source.documents
    if source.error:
        yield from _unreadable(source, source.error)
    for index, document in enumerate(documents):
        parts = list(unwrap(document.data))
        for data, path in parts:
            if missing := _missing_type(data):
                message = f"this object has no {missing}, so nothing can apply it"
                yield Gap("input/syntax", source.locate(index, path), message, f"add {missing}")
        if not document.flaws or not any(is_object(data) for data, _ in parts):
            continue
        has_secret = any(text(data, "kind") == "Secret" for data, _ in parts)
        for flaw in document.flaws:
            position = Position(source, flaw.offset, flaw.offset + len(flaw.repeated_key or ""))
            if flaw.repeated_key is not None:
                key = "a key" if has_secret else f"the key {show(flaw.repeated_key)}"
                yield Gap("input/duplicate-key", position, f"{key} is repeated; only the last value is applied")
            elif "{{" in source.line(source.line_and_column(flaw.offset)[0]):
                yield _template(position)
                break
            else:
                yield Gap("input/syntax", position, flaw.message)


def _unreadable(source: SourceText, error: ReadError) -> Iterator[Gap]:
    position = Position(source, error.offset)
    if error.over_limit:
        yield Gap("input/unreadable", position, f"this file was not read: {error.message}")
    elif conflict := _CONFLICT.search(source.text):
        yield Gap(
            "input/syntax", Position(source, conflict.start()), "this file holds a merge conflict", "finish the merge"
        )
    elif "UTF-8" in error.message or "\0" in source.text:
        yield Gap("input/syntax", position, "this file is not UTF-8 text", "save it as UTF-8")
    elif source.path.endswith(".json") and "apiVersion" not in source.text and _JSON_COMMENT.search(source.text):
        return  # Editors and compilers allow comments in their own JSON.
    elif _TEMPLATE.search(source.line(source.line_and_column(error.offset)[0])) or re.search(
        r"^\s*\{[{%]", source.text, re.M
    ):
        yield _template(position)
    else:
        yield Gap("input/syntax", position, f"this file does not parse: {error.message}")


def _template(position: Position) -> Gap:
    help = "check its rendered output, and list the file under excludes in .karplint.yaml"
    return Gap(
        "input/syntax", position, "this file looks like a template, and is not YAML as it stands", help, "warning"
    )


def _missing_type(data: Any) -> str:
    if is_object(data) or type(data) is not dict or "metadata" not in data:
        return ""
    if text(data, "apiVersion").startswith("karpenter."):
        return "kind"
    return "apiVersion" if text(data, "kind") in MODELLED_KINDS else ""
