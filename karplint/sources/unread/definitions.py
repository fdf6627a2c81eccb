"""Finds where a text that is not a manifest defines a NodePool or a node class: in code, a script or a template."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

from karplint.kube import dig
from karplint.system import deferred

POOL = "NodePool"
CLASS_KINDS = ("EC2NodeClass", "AKSNodeClass", "NodeClass")
KINDS = (POOL, *CLASS_KINDS)

# A key and its value, in YAML, JSON, HCL, TypeScript, Python, Go or Ruby, with quotes that may be escaped.
_IS = r"""\\?["']?\]?\s*(?:=>|[:=])\s*(?:\w+\.\w+\()?\\?["'`]?"""
_KIND = deferred(rf"""(?<![A-Za-z])[kK]ind{_IS}({"|".join(KINDS)})\b""")
_API_VERSION = deferred(rf"(?i:api_?version){_IS}([^\n,]*)")
_OUR_API = deferred(r"karpenter\.|eks\.amazonaws\.com/")
_COMPUTED = deferred(r"[{$<%(]|^[A-Za-z_][\w.]*\s*$")
_SPEC = deferred(r"""(?<![A-Za-z])[sS]pec(?:\\?["']?\]?[ \t]*(?:=>|[:=])|(?=\s*[,}]))""")
_NAME_FIRST = deferred(rf"""\\?["'`]?\)?,?\s*(?:\\n\s*)?\\?["']?(?:[nN]ame|uid|group){_IS}""")
_REFERENCE = deferred(r"(?i)node_?Class_?Ref|owner_?References|involvedObject|\btarget\W{0,3}[:=]")
_END = deferred(r"^\s*(?:---\s*$|EO[FT]\b)", re.M)
_SPEC_IS_COMPUTED = deferred(r"[ \t]*[\w$<(]|\s*[,}]|[ \t]*\{?\s*(?:\{[{%]|\$\{|%\{|<%|\.\.\.|\*\*)|[ \t]*\{\{")
_REQUIRED_KEYS = deferred(r"(?i)node_?Class_?Ref|requirements|Selector_?Terms|imageFamily")
# cdk8s, Pulumi and Go clients have a class or a struct for each kind.
_CONSTRUCTOR = deferred(r"(?<![A-Za-z0-9_])(NodePool|E[cC]2NodeClass)(?:V1\w*)?[({]")
_DECLARATION = deferred(r"\b(?:class|def|func|function|fn|type|struct|interface|impl)\b[^=\n]*$")
_COMMENT = deferred(r"""[ \t]*(?:#|//)[\s#/"'-]*""")
_NEAR = 300
_LONGEST_DEFINITION = 8000


class Definition(NamedTuple):
    kind: str
    start: int
    end: int


def in_text(text: str) -> Iterator[Definition]:
    for match in _KIND.finditer(text):
        if not _is_commented_out(text, match.start()) and _is_whole_object(text, match):
            yield Definition(match[1], *match.span(1))
    if "karpenter" in text.lower():
        for match in _CONSTRUCTOR.finditer(text):
            before = text[max(0, match.start() - _NEAR) : match.start()].rpartition("\n")[2]
            if not _DECLARATION.search(before) and _SPEC.search(text, match.end(), match.end() + 2 * _NEAR):
                yield Definition(POOL if match[1] == POOL else "EC2NodeClass", *match.span(1))


def kind_in_data(data: Any) -> str | None:
    """The kind, if this is a whole pool or class. A patch of one lacks its required fields."""
    if type(data) is not dict or data.get("kind") not in KINDS or not _OUR_API.match(str(data.get("apiVersion"))):
        return None
    spec = data.get("spec")
    is_whole = dig(spec, "template", "spec", "nodeClassRef") or dig(spec, "subnetSelectorTerms")
    return data["kind"] if is_whole or type(spec) is str else None


def _is_commented_out(text: str, offset: int) -> bool:
    _, newline, line = text[max(0, offset - _NEAR) : offset].rpartition("\n")
    return bool(newline) and _COMMENT.fullmatch(line) is not None


def _is_whole_object(text: str, kind: re.Match[str]) -> bool:
    if _is_in_a_reference(text, kind.start()) or _NAME_FIRST.match(text, kind.end()) or not _has_our_api(text, kind):
        return False
    body = _END.split(text[kind.end() : kind.end() + _LONGEST_DEFINITION], maxsplit=1)[0]
    spec = _SPEC.search(body)
    if spec is None or _API_VERSION.search(body, _NEAR // 3, spec.start()):
        return False
    # A closing brace shows that the spec belongs to something else, as in generated bindings.
    if min(accumulate((character == "{") - (character == "}") for character in body[: spec.start()]), default=0) < 0:
        return False
    return bool(_SPEC_IS_COMPUTED.match(body, spec.end()) or _REQUIRED_KEYS.search(body))


def _is_in_a_reference(text: str, offset: int) -> bool:
    *earlier, since = _REFERENCE.split(text[max(0, offset - _NEAR) : offset])
    return bool(earlier) and not re.search(r"---|[}\]]|EO[FT]|\n\s*\n", since) and since.count("\n") <= 3


def _has_our_api(text: str, kind: re.Match[str]) -> bool:
    """Other projects have a NodePool too, so the apiVersion nearest to the kind decides."""
    nearby = _API_VERSION.finditer(text, max(0, kind.start() - _NEAR), kind.end() + _NEAR)
    nearest = min(nearby, key=lambda match: abs(match.start() - kind.start()), default=None)
    if nearest is None:
        return False
    return bool(_OUR_API.match(nearest[1]) or (_COMPUTED.search(nearest[1]) and "karpenter" in text.lower()))
