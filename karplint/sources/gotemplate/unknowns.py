"""Puts a placeholder in place of each part of a template that depends on what karplint cannot know."""

import json
from collections.abc import Container, Iterator

from karplint.kube import Object, dig, has_placeholder
from karplint.sources.gotemplate.syntax import Parts, TemplateAction, placeholder, reference

_OPENS_A_BLOCK = ("if", "range", "with", "define", "block")
_MOVES_THE_DOT = ("range", "with", "define", "block")
_CHANGE_WITH_EACH_RUN = ("now", "ago", "uuidv4", "shuffle", "bcrypt", "htpasswd", "encryptAES")
# A placeholder that passes through these is still one afterwards.
_KEEP_A_PLACEHOLDER = (
    *("quote", "squote", "default", "required", "toYaml", "toJson", "toString", "indent", "nindent", "trim"),
    *("print", "printf", "index", "get", "getOrNil", "dig", "range", "with", "nil", "true", "false", "dict", "list"),
)
_MAY_HAVE_MORE_KEYS: tuple[list[str], ...] = ([], ["metadata"], ["metadata", "labels"], ["metadata", "annotations"])


class Masking:
    def __init__(self, data: Object, is_open: bool, unknown_functions: Container[str]) -> None:
        """With `is_open`, a key that the data lacks is unknown rather than missing."""
        self._data, self._is_open, self._unknown_functions = data, is_open, unknown_functions
        self._unknown_variables: set[str] = set()
        self.left_out_a_block = False

    def apply(self, parts: Parts) -> Parts:
        masked: Parts = []
        # For each open block: where it starts in `masked`, and its keyword.
        blocks: list[tuple[int, str]] = []
        remaining = iter(parts)
        for part in remaining:
            if isinstance(part, str):
                masked.append(part)
                continue
            is_at_the_top = not any(keyword in _MOVES_THE_DOT for _, keyword in blocks)
            if part.keyword in _OPENS_A_BLOCK:
                blocks.append((len(masked), part.keyword))
            elif part.keyword == "end" and blocks:
                blocks.pop()
            if not self._is_unknown(part, is_at_the_top):
                masked.append(part)
            elif part.keyword in (*_OPENS_A_BLOCK, "else") and blocks:
                start = blocks.pop()[0]
                body = [*masked[start:], *_rest_of_the_block(remaining)]
                is_on_one_line = not any("\n" in text for text in body if isinstance(text, str))
                masked[start:] = [placeholder(" ".join(part.tokens[1:])) if is_on_one_line else ""]
                self.left_out_a_block = True
            elif part.tokens[1:2] in ([":="], ["="]):
                self._unknown_variables.add(part.keyword)
            else:
                masked.append(placeholder(" ".join(part.tokens)))
        return masked

    def _is_unknown(self, action: TemplateAction, is_at_the_top: bool) -> bool:
        words = [token for token in action.tokens if token.isidentifier()]
        if any(word in self._unknown_functions or _changes_with_each_run(word) for word in words):
            return True
        keeps_placeholders = all(word in _KEEP_A_PLACEHOLDER for word in words)
        for index, token in enumerate(action.tokens):
            start, keys = reference(token) or ("", [])
            if start in self._unknown_variables:
                return True
            if start == "$" or (start == "." and is_at_the_top):
                keys += _indexed_keys(action.tokens, index)
                if self._is_open and (keys in _MAY_HAVE_MORE_KEYS or dig(self._data, *keys) is None):
                    return True
                if not keeps_placeholders and has_placeholder(dig(self._data, *keys)):
                    return True
        return False


def _changes_with_each_run(function: str) -> bool:
    return function in _CHANGE_WITH_EACH_RUN or function.startswith(("rand", "gen"))


def _indexed_keys(tokens: list[str], position: int) -> list[str]:
    """In `index .a "b"` or `get .a "b"`, the "b"."""
    if tokens[position - 1 : position] not in (["index"], ["get"]) or not tokens[position + 1 :]:
        return []
    key = tokens[position + 1]
    return [json.loads(key)] if key.startswith('"') and key.isprintable() and "\\" not in key and len(key) > 1 else []


def _rest_of_the_block(remaining: Iterator[str | TemplateAction]) -> Parts:
    body: Parts = []
    depth = 1
    for part in remaining:
        if isinstance(part, TemplateAction):
            depth += (part.keyword in _OPENS_A_BLOCK) - (part.keyword == "end")
        if depth == 0:
            break
        body.append(part)
    return body
