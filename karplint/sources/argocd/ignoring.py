"""`ignoreDifferences`: which fields an entry covers, and which it was plainly meant to cover."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from karplint.kube import KeyPath, Object, is_placeholder, sequence, string
from karplint.model import Manifest
from karplint.sources.argocd import globs
from karplint.system import deferred

_Steps = list[str | None]
"""None stands for any key or item."""
_JQ_STEP = deferred(r"""\.?\[\s*"([^"]*)"\s*\]|\."([^"]*)"|\.?\[(\d{1,6})?\]|\.([A-Za-z_]\w*)|[?|\s]""")
_SELECT = deferred(r"\|?\s*select\s*\((?>(?:[^()]|\((?>(?:[^()]|\([^()]*+\))*)\))*)\)")
_WORD = deferred(r"[^\W\d][\w-]*")


class Entry(NamedTuple):
    written: Object
    path: KeyPath = ()
    """Where it is in its Application. Empty for an entry of Argo CD's own settings."""

    def selects(self, manifest: Manifest) -> bool:
        return not self.mismatches(manifest)

    def mismatches(self, manifest: Manifest) -> list[str]:
        """The keys by which the entry passes an object over."""
        patterns = {key: string(self.written, key) for key in ("group", "kind", "name", "namespace")}
        return [key for key, text in patterns.items() if not _allows(key, text, getattr(manifest, key))]

    def names(self, path: KeyPath, surely: bool = False) -> bool:
        """Whether a pointer or an expression covers a field. A `select` is taken to hold, unless `surely`."""
        if any(_leads_to(_pointer_steps(str(one)), path) for one in sequence(self.written, "jsonPointers")):
            return True
        for expression in map(str, sequence(self.written, "jqPathExpressions")):
            plain = expression if surely else _SELECT.sub("", expression[:2000])
            if (steps := _jq_steps(plain)) is not None:
                is_named = _leads_to(steps, path)
            else:
                is_named = (
                    not surely and expression[:1] != "/" and not set(_WORD.findall(plain)).isdisjoint(path[1:] or path)
                )
            if is_named:
                return True
        return False

    @property
    def managers(self) -> list[str]:
        return list(map(str, sequence(self.written, "managedFieldsManagers")))


class Slip(NamedTuple):
    """An entry that misses a field by one mistake."""

    entry: Entry
    key: str
    why: str
    mended: Object
    """The fields of the entry that would have to be so."""


def covered(entries: Iterable[Entry], manifest: Manifest, path: KeyPath, surely: bool = False) -> bool:
    return any(entry.selects(manifest) and entry.names(path, surely) for entry in entries)


def slip_among(entries: Iterable[Entry], manifest: Manifest, path: KeyPath) -> Slip | None:
    return next((slip for entry in entries if entry.path for slip in _slips(entry, manifest, path)), None)


def _slips(entry: Entry, manifest: Manifest, path: KeyPath) -> Iterator[Slip]:
    wrong, written = entry.mismatches(manifest), entry.written
    if len(wrong) == 1 and entry.names(path):
        key, text = wrong[0], string(written, wrong[0])
        if key == "group":
            why = f"its group is {text!r}" if text else "without a group it means the core group"
            yield Slip(entry, key, f"{why}, and a {manifest.kind} is in {manifest.group!r}", {key: manifest.group})
        elif key == "kind" and text.lower().removesuffix("s") == manifest.kind.lower().removesuffix("s"):
            yield Slip(entry, key, f"its kind is {text!r}, not {manifest.kind}", {key: manifest.kind})
        elif key != "kind" and globs.is_pattern(text) and globs.may_match(getattr(manifest, key), text):
            yield Slip(entry, key, f"its {key} is compared as it is, and is no pattern", {})
    for key, right in (("jsonPointers", pointer_to(path)), ("jqPathExpressions", jq_path_to(path))):
        for index, one in enumerate(() if wrong else sequence(written, key)):
            if (words := _words(str(one))) and words == _words(pointer_to(path))[: len(words)]:
                is_for_any_item = key == "jsonPointers" and re.search(r"/[*-](/|$)|\[\]", str(one))
                why = "a JSON pointer has no wildcard" if is_for_any_item else f"{one!r} is not written as {right!r}"
                items = [*written[key][:index], right, *written[key][index + 1 :]]
                is_the_same_field = words == _words(right) and not is_for_any_item
                yield Slip(entry, key, why, {key: items} if is_the_same_field else {})


def narrowest(manifest: Manifest, paths: Iterable[KeyPath], with_namespace: bool) -> Object:
    """An entry for these fields of one object."""
    entry = {"group": manifest.group, "kind": manifest.kind, "name": manifest.name}
    entry["namespace"] = manifest.namespace if with_namespace else ""
    pointers = [pointer_to(path) for path in paths if int not in map(type, path)]
    expressions = list(dict.fromkeys(jq_path_to(path) for path in paths if int in map(type, path)))
    whole = entry | {"jsonPointers": pointers, "jqPathExpressions": expressions}
    return {key: value for key, value in whole.items() if value}


def pointer_to(path: KeyPath) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)


def jq_path_to(path: KeyPath) -> str:
    """For that field of every item, as the order of a list may change."""

    def written(step: str | int) -> str:
        return "[]?" if type(step) is int else f".{step}" if str(step).isidentifier() else f'."{step}"'

    return "".join(map(written, path))


def _allows(key: str, pattern: str, value: str) -> bool:
    if is_placeholder(pattern) or is_placeholder(value):
        return True
    if key in ("group", "kind"):
        return globs.may_match(value, pattern)
    return pattern in ("", value)


def _words(text: str) -> list[str]:
    return _WORD.findall(text.replace("~1", "/").lower())


def _pointer_steps(pointer: str) -> _Steps:
    steps = pointer.split("/")[1:] if pointer.startswith("/") else []
    return [step.replace("~1", "/").replace("~0", "~") for step in steps]


def _jq_steps(expression: str) -> _Steps | None:
    """None if it is more than a plain path."""
    steps: _Steps = []
    offset = 0
    while match := _JQ_STEP.match(expression, offset):
        offset = match.end()
        steps += [next(filter(None, match.groups()), None)] if match[0][0] in ".[" else []
    return steps if offset == len(expression) else None


def _leads_to(steps: _Steps, path: KeyPath) -> bool:
    return 0 < len(steps) <= len(path) and all(one in (None, str(key)) for one, key in zip(steps, path, strict=False))
