"""What is wrong with a file as text."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from karplint.files.listing import has_manifest_name
from karplint.karpenter.schemas import KINDS_WITH_SCHEMAS
from karplint.kube import is_placeholder, show, string
from karplint.kube.yaml.faults import Flaw, FlawKind
from karplint.kube.yaml.reader import Document
from karplint.model import (
    SAVE_AS_UTF_8,
    Cause,
    Doubt,
    Hidden,
    Position,
    Reach,
    Relevance,
    SourceText,
    is_object,
    unwrap,
)
from karplint.sources import subject
from karplint.sources.subject import Concern
from karplint.sources.unread import pools
from karplint.system import NotText, ReadError, deferred

_CONFLICT = deferred(r"^<{7}( |$)", re.M)
_TEMPLATE_SIGN = deferred(r"\{\{([-/]|[^{]{0,500}\}\})|\{[A-Z_]+\}|\$\{|\{%|%\{|<%")
_TEMPLATE_LINE = deferred(r"^[ \t]*(\{\{([-/]|.*\}\})|\{%|%\{|<%|\$\{[^{}\n]*\}[ \t\r]*$)", re.M)
_QUOTED_EXPRESSION = deferred(r"""(["'])(?>(?:[^"'{}\n]|\{\{[^"'{}\n]*+\}\})*)\1""")
_JSON_COMMENT = deferred(r"(^|\s)(//|/\*)")


class Usage(NamedTuple):
    """What the repository does with a file."""

    is_delivered: bool = False
    """An Application or a Flux object delivers it."""
    feeds_karpenter: bool = False
    """What reads it concerns Karpenter, or it was piped in."""
    is_rendered: bool = False
    """helm or kustomize reads it, not kubectl."""
    shares_a_sync: bool = False
    """The file is delivered together with Karpenter's objects, or with deployers that may lead to them."""
    is_a_resource: bool = False
    """A kustomization lists it under `resources`."""


def is_flawed(source: SourceText) -> bool:
    """False if `damage_of` finds nothing, whatever the file is called and used for."""
    parts = [data for document in source.documents for data, _ in unwrap(document.data)]
    has_flaws = any(document.flaws for document in source.documents)
    return bool(source.error) or has_flaws or _is_cut_short_by_kustomize(source) or any(map(_type_fault, parts))


def damage_of(source: SourceText, usage: Usage) -> list[Doubt]:
    gaps = list(_faults(source, usage))
    # Argo CD passes over a file with its marker before it parses it.
    if not gaps or (usage.is_delivered and not usage.is_rendered and source.is_skipped_by_argocd):
        return []
    concern = subject.concern_of(source.searchable_text)
    return [gap if gap.may_hide_pools else _weighed(gap, usage, concern) for gap in gaps]


def _weighed(gap: Doubt, usage: Usage, concern: Concern) -> Doubt:
    loses_objects, may_deliver = gap.reaches(Reach.OBJECTS), concern >= Concern.DELIVERY
    # A broken Application fails its sync, but a template of one is some other tool's input.
    fails_a_sync = loses_objects and (usage.shares_a_sync or (may_deliver and gap.is_shown))
    is_used = usage.feeds_karpenter or (may_deliver and usage.is_delivered)
    return gap._replace(
        hidden=Hidden.of(loses_objects and may_deliver),
        relevance=Relevance.of(concern is Concern.KARPENTER or fails_a_sync or is_used),
    )


def _faults(source: SourceText, usage: Usage) -> Iterator[Doubt]:
    documents = source.documents
    if source.error:
        yield from _unreadable(source, source.error)
    if usage.is_a_resource and _is_cut_short_by_kustomize(source):
        message = "kustomize reads only the first document of a UTF-16 file, so the others are never applied"
        yield Doubt(Cause.SYNTAX, source.locate(1, ()), message, SAVE_AS_UTF_8)
    for index, document in enumerate(documents):
        for data, path in unwrap(document.data):
            if fault := _type_fault(data):
                key, help = fault
                position = source.locate(index, (*path, _spelling_of(key, data)), at_key=True)
                yield Doubt(Cause.SYNTAX, position, f"this object has no {key}, so nothing can apply it", help)
    flawed = [document for document in documents if document.flaws]
    if flawed and any(map(_objects_of, documents)):
        yield from _flaws(source, flawed, usage)


def _is_cut_short_by_kustomize(source: SourceText) -> bool:
    return any(document.data for document in source.documents[1:]) and source.is_utf_16


def _objects_of(document: Document) -> list[Any]:
    return [data for data, _ in unwrap(document.data) if is_object(data)]


def _flaws(source: SourceText, documents: list[Document], usage: Usage) -> Iterator[Doubt]:
    is_template = False
    for document in documents:
        objects = _objects_of(document)
        owner = (objects[0]["kind"], string(objects[0], "metadata", "name")) if len(objects) == 1 else None
        has_secret = any(obj["kind"] == "Secret" for obj in objects)
        for flaw in document.flaws:
            position = Position(source, flaw.offset, flaw.offset + len(flaw.key))
            if not _matters(flaw, bool(objects), usage):
                continue
            if flaw.kind is FlawKind.REPEATED_KEY:
                key = "a key" if has_secret else f"the key {show(flaw.key)}"
                message = f"{key} is repeated; only the last value is applied"
                yield Doubt(Cause.DUPLICATE_KEY, position, message, subject=owner)
            elif flaw.kind is FlawKind.KUBECTL_REFUSES or "{{" not in source.line_at(flaw.offset):
                yield Doubt(Cause.SYNTAX, position, flaw.message, subject=owner)
            elif not is_template:
                is_template = True
                yield _template(position)


def _matters(flaw: Flaw, is_in_an_object: bool, usage: Usage) -> bool:
    if flaw.kind is FlawKind.KUBECTL_REFUSES:
        return not usage.is_rendered
    if flaw.kind is FlawKind.PLACEHOLDER:
        return usage.is_delivered and is_in_an_object
    return is_in_an_object


def _unreadable(source: SourceText, error: ReadError) -> Iterator[Doubt]:
    position = Position(source, error.offset)
    if error.over_limit:
        yield Doubt(Cause.UNREADABLE, position, f"this file was not read: {error.message}", hidden=Hidden.MAYBE_POOLS)
    elif conflict := _CONFLICT.search(source.text):
        position = Position(source, conflict.start())
        yield Doubt(Cause.SYNTAX, position, "this file holds a merge conflict", "finish the merge")
    elif isinstance(error, NotText) or "\0" in source.text:
        encoding = "UTF-16" if source.is_utf_16 else "UTF-8"
        yield Doubt(Cause.SYNTAX, position, f"this file is not {encoding} text", "save it as UTF-8")
    elif source.path.endswith(".json") and "apiVersion" not in source.text and _JSON_COMMENT.search(source.text):
        return  # Editors and compilers allow comments in their own JSON.
    elif looks_like_a_template(source, error.offset):
        yield pools.in_text(source, "template") or _template(position)
    else:
        is_code = source.given is None and not has_manifest_name(source.path)
        unread_pool = pools.in_text(source) if is_code else None
        yield unread_pool or Doubt(Cause.SYNTAX, position, f"this file does not parse: {error.message}")


def looks_like_a_template(source: SourceText, offset: int) -> bool:
    """An expression inside quotes is valid YAML, as in every ApplicationSet, so the fault lies elsewhere."""
    line = _QUOTED_EXPRESSION.sub("", source.line_at(offset))
    return bool(_TEMPLATE_SIGN.search(line) or is_placeholder(line) or _TEMPLATE_LINE.search(source.text))


def _template(position: Position) -> Doubt:
    help = "check its rendered output, and list the file under excludes in .karplint.yaml"
    message = "this file looks like a template, and is not YAML as it stands"
    return Doubt(Cause.TEMPLATE_FOR_ANOTHER_TOOL, position, message, help, is_shown=False)


def _type_fault(data: Any) -> tuple[str, str] | None:
    """For what was meant as an object: which of `apiVersion` and `kind` it lacks, and what to do."""
    if type(data) is not dict or is_object(data):
        return None
    meant = {key: data.get(_spelling_of(key, data)) for key in ("apiVersion", "kind", "metadata", "spec")}
    is_karpenters = string(meant, "apiVersion").startswith("karpenter.") or meant["kind"] in KINDS_WITH_SCHEMAS
    if is_karpenters:
        is_meant = meant["metadata"] is not None or meant["spec"] is not None
    else:
        is_meant = bool(string(meant, "apiVersion") and string(meant, "metadata", "name"))
    if not is_meant:
        return None
    key = "kind" if string(data, "apiVersion") else "apiVersion"
    written = _spelling_of(key, data)
    return key, f"write {key} in place of {written}" if written != key else f"give it {key}"


def _spelling_of(key: str, data: dict[str, Any]) -> str:
    """The key as the mapping spells it, which may be in the wrong case."""
    return key if key in data else next((other for other in data if other.lower() == key.lower()), key)
