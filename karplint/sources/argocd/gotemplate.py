"""The part of Go's templates that ApplicationSets use. What it cannot work out becomes a placeholder."""

import json
import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Any

from karplint.kube.objects import Object, is_placeholder

_ACTION = re.compile(r"(?:\s*\{\{-\s|\{\{)(.*?)(?:\s-\}\}\s*|\}\})", re.S)
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|`[^`]*`|[()|]|[^\s()|]+')
_BLOCKS = ("if", "range", "with")


class _Unknown(Exception):
    pass


def normalize(name: str) -> str:
    return re.sub(r"[^-a-z0-9.]", "-", name.lower())[:253].strip("-.")


def _text(value: Any) -> str:
    if type(value) in (dict, list):
        raise _Unknown
    return "<no value>" if value is None else str(value).lower() if type(value) is bool else str(value)


def _index(value: Any, *keys: Any) -> Any:
    for key in keys:
        value = value.get(key) if type(value) is dict else value[key]
    return value


def _printf(form: str, *values: Any) -> str:
    remaining = iter(values)
    return re.sub("%[svd]", lambda _match: _text(next(remaining)), form)


def _replace(old: str, new: str, whole: str) -> str:
    if len(whole) * len(new) > 10**6:
        raise _Unknown
    return whole.replace(old, new)


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "and": lambda *values: next((value for value in values if not value), values[-1]),
    "base": posixpath.basename,
    "contains": lambda part, whole: part in whole,
    "default": lambda fallback, value=None: value or fallback,
    "dig": lambda *arguments: _index(arguments[-1], *arguments[:-2]) or arguments[-2],
    "dir": posixpath.dirname,
    "eq": lambda first, *others: first in others,
    "hasKey": lambda values, key: key in values,
    "hasPrefix": lambda prefix, whole: whole.startswith(prefix),
    "index": _index,
    "lower": str.lower,
    "ne": lambda first, second: first != second,
    "normalize": normalize,
    "not": lambda value: not value,
    "or": lambda *values: next((value for value in values if value), values[-1]),
    "printf": _printf,
    "quote": lambda value: json.dumps(_text(value)),
    "replace": _replace,
    "ternary": lambda yes, no, test: yes if test else no,
    "toJson": json.dumps,
    "toString": _text,
    "trim": str.strip,
    "trimPrefix": lambda prefix, whole: whole.removeprefix(prefix),
    "trimSuffix": lambda suffix, whole: whole.removesuffix(suffix),
    "trunc": lambda length, whole: whole[:length] if length >= 0 else whole[length:],
    "upper": str.upper,
}


def placeholder(expression: str) -> str:
    return "${" + re.sub(r"[^\w.]+", "-", expression).strip("-.") + "}"


def expand(template: str, parameters: Object, partial: bool) -> str:
    """With `partial`, a parameter that is not given is unknown rather than empty."""
    return _Expansion(parameters, partial).block(iter(_ACTION.split(template)))[0]


class _Expansion:
    def __init__(self, parameters: Object, partial: bool) -> None:
        self.parameters, self.partial = parameters, partial

    def block(self, parts: Iterator[str], depth: int = 0) -> tuple[str, str]:
        """The text up to the next `else` or `end`, and that action."""
        output = next(parts, "")
        for action in parts:
            keyword, _, rest = action.strip().partition(" ")
            if keyword in ("else", "end"):
                return output, action.strip()
            if keyword in _BLOCKS and depth < 50:
                output += self._branches(keyword, rest, parts, depth + 1)
            elif not keyword.startswith("/*"):
                try:
                    output += _text(self._evaluate(action))
                except _Unknown:
                    output += placeholder(action)
            output += next(parts, "")
        return output, "end"

    def _branches(self, keyword: str, condition: str, parts: Iterator[str], depth: int) -> str:
        chosen = None
        while True:
            body, closing = self.block(parts, depth)
            if chosen is None:
                try:
                    if not condition or self._evaluate(condition):
                        chosen = body if keyword == "if" or not condition else placeholder(condition)
                except _Unknown:
                    chosen = placeholder(condition)
            if not closing.startswith("else"):
                return chosen or ""
            condition = closing.removeprefix("else").strip().removeprefix("if")

    def _evaluate(self, action: str) -> Any:
        try:
            return self._pipeline(iter(_TOKEN.findall(action)))
        except (TypeError, ValueError, LookupError, AttributeError, StopIteration, RecursionError):
            raise _Unknown from None

    def _pipeline(self, tokens: Iterator[str]) -> Any:
        command: list[Any] = []
        piped: list[Any] = []
        for token in tokens:
            if token == ")":
                break
            if token == "|":
                command, piped = [], [self._call(command + piped)]
            else:
                command.append(self._pipeline(tokens) if token == "(" else self._operand(token))
        return self._call(command + piped)

    def _call(self, command: list[Any]) -> Any:
        if not callable(command[0]):
            [value] = command
            return value
        if any(map(is_placeholder, command)):
            raise _Unknown
        result = command[0](*command[1:])
        if self.partial and (result is None or self.parameters in command):
            raise _Unknown
        return result

    def _operand(self, token: str) -> Any:
        if token[0] in '"`':
            return token[1:-1] if token[0] == "`" else json.loads(token)
        if token.startswith((".", "$.")):
            value = self.parameters
            for key in filter(None, token.removeprefix("$").split(".")):
                if self.partial and key not in value:
                    raise _Unknown
                value = (value or {}).get(key)  # type: ignore[assignment]
            return value
        return _FUNCTIONS[token] if token in _FUNCTIONS else json.loads(token)
