"""A faster reader for plain YAML, on rapidyaml. It declines whatever it could read unlike the reference."""

import json
import re
from functools import lru_cache
from importlib import import_module
from importlib.util import find_spec

from yaml import YAMLError
from yaml.cyaml import CParser

from karplint.kube.yaml.reader import Document
from karplint.kube.yaml.scalars import resolve

# Installed only where it has a wheel.
_ryml = import_module("ryml") if find_spec("ryml") else None

_LARGEST = 1_000_000
# The reference parser takes quadratic time on open brackets when nothing stops it early.
_MOST_BRACKETS = 3000
_PLAIN_BYTES = bytes(range(32, 127)).replace(b"\\", b"") + b"\n"
# Anchors, aliases, tags, explicit keys, merges, directives, end markers, and block scalars other than | and |-.
# Each pattern starts with a literal, which makes it many times faster than one pattern with alternatives.
_ADVANCED = [
    *(re.compile(rf"\{sign}(?<![^\s\[{{,:].)[\w-]") for sign in "&*"),
    *(re.compile(rf"\{sign}(?<![^\s\[{{,:].)") for sign in "!?>"),
    *map(re.compile, ("<<", r"%(?<![^\n]%)", r"\.\.\.", r"\|(?<!\S\|)(?!-?\n)", r"---(?<![^\n]---)(?!\n)")),
]
# In flow style, the two parsers part over a colon with no space after it, a question mark, and a pair in a list.
_ODD_FLOW = [
    *(re.compile(rf"""\{opening}(?:[^\[\]{{}}"'\n]|"[^"\n]*"|'[^'\n]*')*?(?:\n|:\S|[\[{{?])""") for opening in "[{"),
    re.compile(r"""\[[^\]\n"']*:"""),
]
_SHORT_STRING = re.compile(r'"([-+.0-9~yYnNtTfFoO][-+.\w]*)"(:?)')
_LEFT_BARE = re.compile(r"true|false|null|0|-?[1-9][0-9]{0,17}|(0|[1-9][0-9]{0,8})\.[0-9]{1,9}")


def read_plain(text: str) -> list[Document] | None:
    """None leaves the text to the reference reader, which also words any error. rapidyaml may write to stderr."""
    content = text.encode()
    if not _ryml or len(text) > _LARGEST or not text.endswith("\n") or content.translate(None, _PLAIN_BYTES):
        return None
    if text.count("[") + text.count("{") > _MOST_BRACKETS or any(
        pattern.search(text) for pattern in _ADVANCED + _ODD_FLOW
    ):
        return None
    try:
        # rapidyaml lets some errors through, so the reference parser checks the syntax, without building events.
        CParser(content).raw_parse()
        tree = _ryml.parse_in_arena(content)
        roots = _ryml.children(tree) if tree.is_stream(tree.root_id()) else [tree.root_id()]
        emitted = f"[{','.join(_ryml.emit_json(tree, root) for root in roots)}]"
        documents = _DECODER.decode(emitted)
    except (YAMLError, _ryml.ExceptionBasic, _ryml.ExceptionParse, _ryml.ExceptionVisit, ValueError, TypeError):
        return None
    if '"":' in emitted or any(_is_ambiguous(*found) for found in set(_SHORT_STRING.findall(emitted))):
        return None
    # A repeated key is one that the data has fewer of than the text.
    has_every_key = json.dumps(documents, check_circular=False).count('": ') == emitted.count('": ')
    return (
        list(map(Document, documents))
        if has_every_key and all(data is None or type(data) is dict for data in documents)
        else None
    )


@lru_cache(maxsize=4096)
def _is_ambiguous(string: str, colon: str) -> bool:
    """JSON shows `yes` and "yes" alike. What rapidyaml would leave bare was quoted, unless it is a key."""
    return resolve(string) != string and (bool(colon) or not _LEFT_BARE.fullmatch(string))


def _small(written: str) -> int:
    if len(written) > 18:
        raise ValueError("too large to be sure of")
    return int(written)


# int() refuses what looks like a float, which the two parsers spell differently.
_DECODER = json.JSONDecoder(parse_float=int, parse_int=_small, parse_constant=int)
