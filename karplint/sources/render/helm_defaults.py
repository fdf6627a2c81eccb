"""Lets a chart render with only its defaults, although it insists on some values."""

import re

_ACTION = re.compile(r"\{\{.*?\}\}", re.S)
# `required` and its message: a string, a variable, or a call in brackets.
_STRING = r'"(?:[^"\\]|\\.)*"|`[^`]*`'
_REQUIRED_CALL = re.compile(
    rf'{_STRING}|(?<![\w.$])(required)\s+(?:{_STRING}|[$.][\w.]*|\((?:{_STRING}|\([^()]*\)|[^()"`])*\))'
)


def requiring_nothing(copy: dict[str, bytes]) -> dict[str, bytes]:
    """A chart's files, with a placeholder for each required value, and with no schema."""
    return {
        path: _ACTION.sub(_optional, content.decode(errors="replace")).encode()
        if "/templates/" in path and b"required" in content
        else content
        for path, content in copy.items()
        if not path.endswith("values.schema.json")
    }


def _optional(action: re.Match[str]) -> str:
    # `default` takes its arguments in the same order. The line breaks stay, for the numbers in helm's errors.
    replacement = 'default "__REQUIRED__"'
    return _REQUIRED_CALL.sub(lambda call: replacement + "\n" * call[0].count("\n") if call[1] else call[0], action[0])
