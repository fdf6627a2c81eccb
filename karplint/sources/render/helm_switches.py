"""Finds the values that turn an object of a chart on, from the conditions around its template."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from karplint.kube import KeyPath, Object, dig
from karplint.sources.gotemplate import syntax
from karplint.sources.gotemplate.syntax import TemplateAction
from karplint.sources.programs import RenderError

_Scope = dict[str, list[KeyPath]]
"""The values that the dot, or a variable, may stand for. In a range there are several."""
_Reader = Callable[[list[str], _Scope, Object], Iterator[tuple[KeyPath, Any]]]
"""Takes values from the words of a condition."""
_QUOTED = re.compile(r'"([^"\\]*)"')
_PASS_A_TRUTH_ON = ("and", "or", "(", ")", "|", "default", "eq", "toString", "true", "false")


def switches_before(template: str, offset: int, values: Object) -> dict[KeyPath, Any]:
    """The values to set, so that the text at an offset is rendered."""
    return _of_the_conditions(_making_true, template, offset, values)


def tested_before(template: str, offset: int, values: Object) -> dict[KeyPath, Any]:
    """The values that decide whether the text at an offset is rendered."""
    return _of_the_conditions(_tested, template, offset, values)


def _of_the_conditions(read: _Reader, template: str, offset: int, values: Object) -> dict[KeyPath, Any]:
    try:
        actions = [part for part in syntax.parse(template[:offset]) if isinstance(part, TemplateAction)]
    except RenderError:
        return {}
    root = {"Values": values}
    blocks: list[tuple[_Scope, dict[KeyPath, Any]]] = [({".": [()], "$": [()]}, {})]
    for action in actions:
        scope, (keyword, *words) = blocks[-1][0], _with_indexes_as_references(action.tokens) or [""]
        if keyword == "if":
            blocks.append((dict(scope), dict(read(words, scope, root))))
        elif keyword in ("range", "with", "define", "block"):
            blocks.append((_inside(keyword, words, scope, root), {}))
        elif keyword == "else" and len(blocks) > 1:
            blocks[-1] = blocks[-2][0], dict(read(words[1:], blocks[-2][0], root))
        elif keyword == "end" and len(blocks) > 1:
            blocks.pop()
        elif words[:1] == [":="]:
            scope[keyword] = _paths(words[1], scope) if words[1:] else []
    return {path[1:]: value for _, wanted in blocks for path, value in wanted.items() if path[:1] == ("Values",)}


def _with_indexes_as_references(tokens: list[str]) -> list[str]:
    """`index .a "b-c"` becomes .a.b-c."""
    result: list[str] = []
    is_in_an_index = False
    for token in tokens:
        if is_in_an_index and (key := _QUOTED.fullmatch(token)) and "." not in key[1]:
            result[-1] += f".{key[1]}"
        elif result[-1:] == ["index"] and syntax.reference(token):
            result[-1], is_in_an_index = token, True
        else:
            result.append(token)
            is_in_an_index = False
    return result


def _paths(token: str, scope: _Scope) -> list[KeyPath]:
    start, keys = syntax.reference(token) or ("", [])
    return [(*path, *keys) for path in scope.get(start, ())]


def _inside(keyword: str, words: list[str], scope: _Scope, root: Object) -> _Scope:
    split = words.index(":=") if ":=" in words else -1
    paths = _paths(words[split + 1], scope) if words[split + 1 :] else []
    if keyword == "range":
        # An item of a list cannot be set by itself.
        paths = [(*path, key) for path in paths if type(dig(root, *path)) is dict for key in dig(root, *path)]
    return scope | dict.fromkeys([".", *words[:split][-1:]] if split > 0 else ["."], paths)


def _tested(words: list[str], scope: _Scope, root: Object) -> Iterator[tuple[KeyPath, Any]]:
    return ((path, dig(root, *path)) for word in words for path in _paths(word, scope))


def _making_true(words: list[str], scope: _Scope, root: Object) -> Iterator[tuple[KeyPath, Any]]:
    """Only for conditions that are plain: a switch, several of them, or a comparison with a text."""
    references = [word for word in words if syntax.reference(word)]
    texts = [match[1] for match in map(_QUOTED.fullmatch, words) if match]
    if any(word.isidentifier() and word not in _PASS_A_TRUTH_ON for word in words):
        return
    if "eq" in words:
        is_plain = len(references) == len(texts) == 1
        paths = _paths(references[0], scope) if is_plain else []
        yield from ((path, texts[0]) for path in paths if dig(root, *path) != texts[0])
        return
    paths = [path for word in references for path in _paths(word, scope)]
    for path in paths:
        holds_another = any(other != path and other[: len(path)] == path for other in paths)
        if (dig(root, *path) is False or (dig(root, *path) is None and _is_a_switch(path))) and not holds_another:
            yield path, True


def _is_a_switch(path: KeyPath) -> bool:
    return bool(path) and re.search(r"enable|^create|^install|^deploy", str(path[-1]), re.I) is not None
