"""Lets a chart render with only its defaults, although it insists on some values."""

import os
import re

from karplint.sources.source_text import SourceText

_ACTION = re.compile(r"\{\{.*?\}\}", re.S)
# `required` and its message: a string, a variable, or a call in brackets.
_STRING = r'"(?:[^"\\]|\\.)*"|`[^`]*`'
_REQUIRED_CALL = re.compile(
    rf'{_STRING}|(?<![\w.$])(required)\s+(?:{_STRING}|[$.][\w.]*|\((?:{_STRING}|\([^()]*\)|[^()"`])*\))'
)


def require_nothing(copy: str) -> bool:
    """Edits a chart's scratch copy, so that each required value gets a placeholder. Returns whether it had any."""
    changed = [_make_optional(os.path.join(top, name)) for top, _, names in os.walk(copy) for name in names]
    return any(changed)


def _make_optional(staged_file: str) -> bool:
    if staged_file.endswith("values.schema.json"):
        os.unlink(staged_file)
        return True
    if f"{os.sep}templates{os.sep}" not in staged_file:
        return False

    def optional(action: re.Match[str]) -> str:
        # `default` takes its arguments in the same order. The line breaks stay, for the numbers in helm's errors.
        replacement = 'default "__REQUIRED__"'
        return _REQUIRED_CALL.sub(
            lambda call: replacement + "\n" * call[0].count("\n") if call[1] else call[0], action[0]
        )

    before = SourceText(staged_file).text
    after = _ACTION.sub(optional, before) if "required" in before else before
    if after != before:
        with open(staged_file, "w", encoding="utf-8", newline="") as file:
            file.write(after)
    return after != before
