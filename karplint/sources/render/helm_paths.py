"""Reads the argument of `helm --set`, and applies it to values, as Helm's package strvals does."""

import re
from collections.abc import Iterator
from typing import Any

from karplint.kube import KeyPath

Assignment = tuple[KeyPath, Any]

_ASSIGNMENT = re.compile(r"((?>(?:\\.|[^\\=,])*))=(\{(?>(?:\\.|[^\\}])*)\}|(?>(?:\\.|[^\\,])*))", re.S)
_STEP = re.compile(r"\[([0-9]{1,3})\]|((?>(?:\\.|[^\\.\[])+))", re.S)
_ITEM = re.compile(r"(?:^|,)((?>(?:\\.|[^\\,])*))", re.S)
_MOST_STEPS = 50


def path_of(name: str) -> KeyPath:
    """A name has keys and indexes, and a backslash keeps the next character from parting them."""
    steps = _STEP.findall(name)[:_MOST_STEPS]
    return tuple(_unescaped(key) if key else int(index) for index, key in steps)


def assignments_in(argument: str, as_string: bool) -> Iterator[Assignment]:
    at = 0
    while match := _ASSIGNMENT.match(argument, at):
        name, written, at = match[1], match[2], match.end() + 1
        is_a_list = written.startswith("{") and written.endswith("}")
        items = [_typed(one, as_string) for one in (_ITEM.findall(written[1:-1]) if is_a_list else [written])]
        if (path := path_of(name)) and type(path[0]) is str:
            yield path, items if is_a_list else items[0]


def assigned(holder: Any, path: KeyPath, value: Any) -> Any:
    """A copy of `holder` with the value at the path. A list grows as far as it must."""
    if not path:
        return value
    step = path[0]
    if type(step) is int:
        items = list(holder) if type(holder) is list else []
        items += [None] * (step + 1 - len(items))
        items[step] = assigned(items[step], path[1:], value)
        return items
    fields = holder if type(holder) is dict else {}
    return fields | {step: assigned(fields.get(step), path[1:], value)}


def _typed(written: str, as_string: bool) -> Any:
    text = _unescaped(written)
    if as_string:
        return text
    is_a_number = re.fullmatch(r"-?[1-9][0-9]{0,17}|0", text)
    return int(text) if is_a_number else {"true": True, "false": False, "null": None}.get(text.lower(), text)


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text, flags=re.S)
