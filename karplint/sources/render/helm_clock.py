"""Tells whether a chart may ask for the time, so that an earlier render does not stand for today's."""

import re
from collections.abc import Iterable, Mapping

from karplint.sources import subject
from karplint.sources.render import helm_actions
from karplint.sources.render.helm_archives import unpacked

# Sprig's functions for dates take the present for any argument that is no time.
_FUNCTION = re.compile(rb"(?<![\w.$/'-])(now|ago|date|dateInZone|date_in_zone|htmlDate|htmlDateInZone|durationRound)\b")


def may_be_read(files: Mapping[str, bytes], arguments: Iterable[str]) -> bool:
    """Values count too, as a chart can run them with `tpl`. Raises RenderError."""
    return any(helm_actions.calls(text, _FUNCTION) for text in _texts(files, arguments))


def may_reach_karpenter(files: Mapping[str, bytes], arguments: Iterable[str]) -> bool:
    texts = [text.decode(errors="replace") for text in _texts(files, arguments)]
    return any(map(subject.mentions_pools, texts)) or subject.concern_of(*texts) >= subject.Concern.DELIVERY


def _texts(files: Mapping[str, bytes], arguments: Iterable[str]) -> list[bytes]:
    return [*unpacked(dict(files)).values(), *(argument.encode(errors="replace") for argument in arguments)]
