"""Finds and replaces the calls of functions in the actions of a template."""

import re
from collections.abc import Iterator

_ACTION_START = re.compile(rb"\{\{(?!-? ?/\*)")
# A brace in a string does not end an action.
_ACTION = re.compile(rb"""(?>(?:"(?>(?:[^"\\\n]|\\.)*)"?|`[^`]*+`?|(?!\}\}).)*)""", re.S)
_STRING = re.compile(rb"""("(?>(?:[^"\\\n]|\\.)*)"|`[^`]*+`)""")


def calls(text: bytes, function: re.Pattern[bytes]) -> bool:
    """A name in a string counts too, as `tpl` can run that."""
    return any(function.search(text, start, end) for start, end in _actions(text))


def with_calls_replaced(text: bytes, function: re.Pattern[bytes], call: bytes) -> bytes:
    parts, done = [], 0
    for start, end in _actions(text):
        pieces = _STRING.split(text[start:end])
        pieces[::2] = [function.sub(lambda _match: call, code) for code in pieces[::2]]
        parts += [text[done:start], *pieces]
        done = end
    return b"".join([*parts, text[done:]])


def _actions(text: bytes) -> Iterator[tuple[int, int]]:
    offset = 0
    while start := _ACTION_START.search(text, offset):
        action = _ACTION.match(text, start.end())
        offset = action.end() if action else start.end()
        yield start.end(), offset
