"""Tells whether a chart may ask for the time, so that an earlier render does not stand for today's."""

import re
from collections.abc import Iterable, Mapping

from karplint.sources import subject
from karplint.sources.render.helm_archives import unpacked

# Sprig's functions for dates take the present for any argument that is no time.
_FUNCTION = re.compile(rb"(?<![\w.$/'-])(now|ago|date|dateInZone|date_in_zone|htmlDate|htmlDateInZone|durationRound)\b")
_ACTION_START = re.compile(rb"\{\{(?!-? ?/\*)")
# A brace in a string does not end an action.
_ACTION = re.compile(rb"""(?:"(?:[^"\\\n]|\\.)*+"?|`[^`]*+`?|(?!\}\}).)*+""", re.S)


def may_be_read(files: Mapping[str, bytes], arguments: Iterable[str]) -> bool:
    """Values count too, as a chart can run them with `tpl`. Raises RenderError."""
    return any(map(_calls_one, _texts(files, arguments)))


def may_reach_karpenter(files: Mapping[str, bytes], arguments: Iterable[str]) -> bool:
    texts = [text.decode(errors="replace") for text in _texts(files, arguments)]
    return any(map(subject.mentions_pools, texts)) or subject.concern_of(*texts) >= subject.Concern.DELIVERY


def _texts(files: Mapping[str, bytes], arguments: Iterable[str]) -> list[bytes]:
    return [*unpacked(dict(files)).values(), *(argument.encode(errors="replace") for argument in arguments)]


def _calls_one(text: bytes) -> bool:
    offset = 0
    while start := _ACTION_START.search(text, offset):
        action = _ACTION.match(text, start.end())
        offset = action.end() if action else start.end()
        if _FUNCTION.search(text, start.end(), offset):
            return True
    return False
