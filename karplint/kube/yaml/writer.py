"""Writes plain data as YAML that every reader, of YAML 1.1 or 1.2, takes back unchanged."""

import json
import re
from typing import Any

from karplint.kube.yaml.scalars import resolve
from karplint.system import deferred

# Starts with a digit only where a unit follows, so no dialect can see a number or a date in it.
_PLAIN = deferred(r"([A-Za-z/]|[0-9]+(?![bxoeE])[A-Za-z%])[-\w./@%]*", re.ASCII)
_UNPRINTABLE = deferred("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_LONE_SURROGATE = deferred("[\ud800-\udfff]")
_MAX_SIMPLE_KEY = 1000


def scalar(value: Any, quote: str = "") -> str:
    """One scalar, in the given quotes if it can be, and in none if it needs none."""
    if type(value) is float:
        return re.sub(r"^(-?\d+)e", r"\1.0e", repr(value))
    if type(value) is not str:
        return json.dumps(value)
    if quote == "'" and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    if not quote and _PLAIN.fullmatch(value) and resolve(value) == value:
        return value
    quoted = json.dumps(_LONE_SURROGATE.sub("\ufffd", value), ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", quoted)


def flow(value: Any, quote: str = "") -> str:
    """A value on one line. With double quotes it is JSON too."""
    if type(value) is dict:
        return "{" + ", ".join(f"{scalar(key, quote)}: {flow(child, quote)}" for key, child in value.items()) + "}"
    if type(value) is list:
        return "[" + ", ".join(flow(child, quote) for child in value) + "]"
    return scalar(value, quote)


def block(value: Any, step: int = 2, list_indent: int = 2) -> list[str]:
    """The lines of a value in block style."""
    if type(value) not in (dict, list) or not value:
        return [flow(value)]
    lines = []
    if type(value) is list:
        for item in value:
            first, *rest = block(item, step, list_indent)
            lines += ["- " + first, *("  " + line for line in rest)]
        return lines
    for key, child in value.items():
        name = scalar(key)
        if len(name) > _MAX_SIMPLE_KEY:
            lines.append(f"? {name}")
            name = ""
        if type(child) in (dict, list) and child:
            indent = " " * (step if type(child) is dict else list_indent)
            lines += [f"{name}:", *(indent + line for line in block(child, step, list_indent))]
        else:
            lines.append(f"{name}: {flow(child)}")
    return lines


def stream(documents: list[Any]) -> str:
    return "".join("\n".join(["---", *block(document), ""]) for document in documents)
