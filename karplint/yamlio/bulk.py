"""A faster reader for plain YAML, on rapidyaml. For anything on which it could differ from the reference, it declines."""

import json
import re

import ryml
from _ruamel_yaml import CParser
from ruamel.yaml.error import YAMLError

from karplint.yamlio.reader import Document, unique_keys
from karplint.yamlio.scalars import resolve

_LARGEST = 1_000_000
# The reference parser takes quadratic time on open brackets when nothing stops it early.
_MOST_BRACKETS = 3000
_PLAIN_BYTES = bytes(range(32, 127)).replace(b"\\", b"") + b"\n"
# Anchors, aliases, tags, explicit keys, merges, directives, end markers, and block scalars other than | and |-.
_ADVANCED = re.compile(
    r"[&*](?<![^\s\[{,:][&*])[\w-]|[!?>](?<![^\s\[{,:][!?>])|<<|%(?<![^\n]%)|\.\.\.|\|(?<![^\s]\|)(?!-?\n)|---(?<![^\n]---)(?!\n)"
)
# In flow style, the two parsers part over a colon that has no space after it, and over a pair inside a list.
_ODD_FLOW = re.compile(r"""[\[{](?:[^\[\]{}"'\n]|"[^"\n]*"|'[^'\n]*')*?(?:\n|:\S|[\[{])|\[[^\]\n"']*:""")
_SHORT_STRING = re.compile(r'"([-+.0-9~yYnNtTfFoO][-+.\w]*)"(:?)')
_LEFT_BARE = re.compile(r"true|false|null|0|-?[1-9][0-9]{0,17}|(0|[1-9][0-9]{0,8})\.[0-9]{1,9}")


def read_plain(text: str) -> list[Document] | None:
    """None leaves the text to the reference reader, which also words any error. rapidyaml may write to stderr."""
    content = text.encode()
    if len(text) > _LARGEST or not text.endswith("\n") or content.translate(None, _PLAIN_BYTES):
        return None
    if text.count("[") + text.count("{") > _MOST_BRACKETS or _ADVANCED.search(text) or _ODD_FLOW.search(text):
        return None
    try:
        # rapidyaml lets some errors through, so the reference parser checks the syntax, without building events.
        CParser(content).raw_parse()
        tree = ryml.parse_in_arena(content)
        roots = ryml.children(tree) if tree.is_stream(tree.root_id()) else [tree.root_id()]
        emitted = f"[{','.join(ryml.emit_json(tree, root) for root in roots)}]"
        if any(_is_ambiguous(*found) for found in set(_SHORT_STRING.findall(emitted))):
            return None
        documents = json.loads(
            emitted, object_pairs_hook=unique_keys, parse_float=int, parse_int=_small, parse_constant=int
        )
    except (YAMLError, ryml.ExceptionBasic, ryml.ExceptionParse, ryml.ExceptionVisit, ValueError, TypeError):
        return None
    return (
        list(map(Document, documents))
        if all(type(each) is dict or each is None for each in documents) and '"":' not in emitted
        else None
    )


def _is_ambiguous(string: str, colon: str) -> bool:
    """JSON shows `yes` and "yes" alike. What rapidyaml would have left bare must have been quoted, unless it is a key."""
    return resolve(string) != string and (bool(colon) or not _LEFT_BARE.fullmatch(string))


def _small(written: str) -> int:
    if len(written) > 18:
        raise ValueError("too large to be sure of")
    return int(written)
