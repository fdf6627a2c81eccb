"""The ${...} expressions that Flux substitutes: a subset of the shell's, with quirks of its own."""

import re
from collections.abc import Mapping

from karplint.sources import wildcards
from karplint.sources.programs import RenderError

# An argument may hold plain variables, and those may have a default.
_EXPRESSION = re.compile(r"\$\$|\$\{(#?)(\w*)((?>(?:\$\{(?>(?:\$\{[^{}]*\}|[^{}])*)\}|[^}])*))(\}?)")
_OPERATION = re.compile(r"(:[-=?+]|=|\^\^?|,,?|##?|%%?|/[/#%]?|:|$)(.*)", re.S)
_DEFAULTS = (":-", ":=", ":?", ":+", "=")
_LONGEST_TO_TRIM = 4096


def expand(text: str, values: Mapping[str, str], are_all_known: bool) -> str:
    """Unless `are_all_known`, an expression on a missing variable stays as a placeholder. Raises RenderError."""

    def value_of(use: re.Match[str]) -> str:
        if use[0] == "$$":
            return "$"
        wants_length, name, operation = use[1], use[2], _OPERATION.match(use[3])
        if not name or not operation or not use[4]:
            raise RenderError("Flux cannot substitute an expression; write $${ for a ${ that is meant as text")
        if name not in values and not are_all_known:
            return use[0]
        value = values.get(name, "")
        if wants_length:
            return str(len(value.encode()))
        operator, argument = operation.groups()
        if "${" in argument and argument.count("${") < 20:
            argument = expand(argument, values, are_all_known)
        return _apply(operator, value, argument)

    return _EXPRESSION.sub(value_of, text)


def _apply(operator: str, value: str, argument: str) -> str:
    if operator in _DEFAULTS:
        return value or argument
    if operator == ":":
        return _substring(value, argument)
    if operator.startswith("/"):
        return _replaced(operator, value, argument)
    if operator.startswith(("#", "%")):
        return _trimmed(operator, value, argument)
    if operator.startswith(("^", ",")):
        change = str.upper if operator[0] == "^" else str.lower
        return change(value) if len(operator) == 2 else change(value[:1]) + value[1:]
    return value


def _substring(value: str, argument: str) -> str:
    numbers = re.fullmatch(r"(-?\d{1,9})(?::(\d{1,9}))?", argument)
    return value[int(numbers[1]) :][: int(numbers[2]) if numbers[2] else None] if numbers else value


def _replaced(operator: str, value: str, argument: str) -> str:
    old, _, new = argument.replace("\\/", "\0").partition("/")
    old, new = old.replace("\0", "/"), new.replace("\0", "/")
    if operator == "/#":
        return new + value.removeprefix(old) if value.startswith(old) and new else value
    if operator == "/%":
        return value.removesuffix(old) + new if value.endswith(old) and new else value
    return value.replace(old, new, -1 if operator == "//" else 1)


def _trimmed(operator: str, value: str, pattern: str) -> str:
    lengths = list(range(1, min(len(value), _LONGEST_TO_TRIM) + 1))
    for length in reversed(lengths) if len(operator) == 2 else lengths:
        cut, rest = (value[:length], value[length:]) if operator[0] == "#" else (value[-length:], value[:-length])
        if wildcards.matches(cut, pattern):
            return rest
    return value
