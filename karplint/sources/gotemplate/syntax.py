"""Splits a Go template into text and actions, and an action into tokens."""

import re
from decimal import Decimal
from typing import Any, NamedTuple

from karplint.sources.programs import BrokenText

_QUOTED = r'"(?:[^"\\\n]|\\.)*"|`[^`]*`|\'(?:[^\'\\\n]|\\.)+\''
_ACTION = re.compile(rf"\{{\{{(-\s)?((?>\s*/\*.*?\*/)\s*?|(?!\s*/\*)(?>{_QUOTED}|[^\"`])*?)(\s-)?\}}\}}", re.S)
_TOKEN = re.compile(rf"{_QUOTED}|[-+]?\d[\w.]*|(?:\$\w*|\)|(?=\.\w))(?:\.\w+)*|\w+|:=|\S", re.S)


class TemplateAction(NamedTuple):
    """What stands between {{ and }}."""

    tokens: list[str]

    @property
    def keyword(self) -> str:
        return self.tokens[0] if self.tokens else ""

    def __str__(self) -> str:
        return "{{" + " ".join(self.tokens) + "}}"


Parts = list[str | TemplateAction]


def parse(template: str) -> Parts:
    """The blanks that {{- and -}} trim are gone from the text, and so are comments. Raises BrokenText."""
    parts: Parts = []
    position, trims_next = 0, False
    while (start := template.find("{{", position)) >= 0:
        match = _ACTION.match(template, start)
        if not match:
            raise BrokenText("a template has a {{ that is not closed")
        text = template[position:start].lstrip(" \t\r\n" if trims_next else "")
        parts.append(text.rstrip(" \t\r\n" if match[1] else ""))
        if not match[2].lstrip().startswith("/*"):
            if dashed := re.search(r"\.([A-Za-z_]\w*-[A-Za-z][\w-]*)", re.sub(_QUOTED, "", match[2])):
                raise BrokenText(f"a template fails: the key {dashed[1][:60]} has a dash, so it needs `index`")
            parts.append(TemplateAction(_TOKEN.findall(match[2])))
        position, trims_next = match.end(), bool(match[3])
    return [*parts, template[position:].lstrip(" \t\r\n" if trims_next else "")]


def reference(token: str) -> tuple[str, list[str]] | None:
    """For .a.b or $x.a.b: what it starts from, and its keys."""
    if not token.startswith((".", "$")):
        return None
    start, *keys = token.split(".")
    return start or ".", list(filter(None, keys))


def placeholder(expression: str) -> str:
    return "${" + re.sub(r"[^\w.]+", "-", expression).strip("-.") + "}"


def printed(value: Any) -> str:
    """A scalar from JSON as Go prints it. There, every number is a float."""
    if type(value) is bool:
        return str(value).lower()
    if type(value) not in (int, float):
        return str(value)
    number = Decimal(repr(value) if abs(value) > 1e300 else repr(float(value))).normalize()
    if -4 <= number.adjusted() < 6:
        return f"{number:f}"
    return f"{number.scaleb(-number.adjusted()):f}e{number.adjusted():+03d}"
