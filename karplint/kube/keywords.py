"""The schema keywords that Karpenter's CRDs and karplint's own schemas use, and the words for each fault.

Importing jsonschema takes longer than checking a file. Tests hold this module to the same verdicts.
"""

import re
from collections.abc import Iterator
from datetime import date
from functools import cache
from typing import Any

from karplint.kube.objects import KeyPath, Object, show
from karplint.kube.violation import Violation

TYPE_NAMES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "integer"}
_TIMESTAMP = r"(\d{4}-\d\d-\d\d)t([01]\d|2[0-3]):[0-5]\d:[0-5]\d(.\d+)?(z|[+-]\d\d:\d\d)"
_LEAST_SIZE: dict[type, str] = {str: "minLength", list: "minItems", dict: "minProperties"}
_GREATEST_SIZE: dict[type, str] = {str: "maxLength", list: "maxItems", dict: "maxProperties"}
_TYPE_WORDS = {
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "null": "empty",
    "number": "a number",
    "object": "a mapping",
    "string": "a string",
}
_BOUND_WORDS = {
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "minLength": "must not be empty",
    "maxLength": "must be at most {} characters long",
    "minItems": "must not be empty",
    "maxItems": "must have at most {} items",
    "minProperties": "must not be empty",
    "maxProperties": "must have at most {} entries",
    "uniqueItems": "must not name a value twice",
}
_CONSTRAINTS = {*_BOUND_WORDS, "additionalProperties", "pattern", "format", "enum"}


@cache
def go_pattern(pattern: str) -> re.Pattern[str]:
    """In Go, `$` does not match before a final line break."""
    return re.compile(pattern.replace("$", r"\Z"), re.ASCII)


def is_integer(value: Any) -> bool:
    return type(value) is int and -(2**63) <= value < 2**63


def is_a_timestamp(text: str) -> bool:
    match = re.fullmatch(_TIMESTAMP, text, re.I | re.ASCII)
    try:
        return bool(date.fromisoformat(match[1] if match else ""))
    except ValueError:
        return False


def faults_of(value: Any, schema: Object, path: KeyPath) -> Iterator[Violation]:
    """The first fault of a value itself, and each field that it lacks. Its children are not looked at."""
    if "type" in schema and not _has_type(value, schema["type"]):
        # The API server lets a list through wherever a schema names a format.
        yield from [] if "format" in schema and type(value) is list else [violation(path, "type", value, schema)]
        return
    if keyword := next((word for word in schema if word in _CONSTRAINTS and _breaks(value, word, schema)), None):
        yield violation(path, keyword, value, schema)
    for key in schema.get("required", ()) if type(value) is dict else ():
        if key not in value:
            yield violation((*path, key), "required", None, schema)


def faults_within(value: Any, schema: Object, path: KeyPath = ()) -> Iterator[Violation]:
    """The faults of a value and of everything in it."""
    yield from faults_of(value, schema, path)
    for key, child in value.items() if type(value) is dict else ():
        if inner := schema.get("properties", {}).get(key) or schema.get("additionalProperties"):
            yield from faults_within(child, inner, (*path, key))
    for index, item in enumerate(value if type(value) is list and "items" in schema else ()):
        yield from faults_within(item, schema["items"], (*path, index))


def _has_type(value: Any, wanted: str | list[str]) -> bool:
    actual = None if type(value) is int and not is_integer(value) else TYPE_NAMES.get(type(value))
    names = [wanted] if isinstance(wanted, str) else wanted
    return actual in names or ("number" in names and type(value) in (int, float))


def _breaks(value: Any, keyword: str, schema: Object) -> bool:
    kind, wanted = type(value), schema[keyword]
    if keyword == _LEAST_SIZE.get(kind):
        return bool(len(value) < wanted)
    if keyword == _GREATEST_SIZE.get(kind):
        return bool(len(value) > wanted)
    if keyword == "additionalProperties":
        return wanted is False and kind is dict and not value.keys() <= schema["properties"].keys()
    if kind in (int, float) and keyword in ("minimum", "maximum"):
        return bool(value < wanted if keyword == "minimum" else value > wanted)
    if kind is str and keyword == "pattern":
        return not go_pattern(wanted).search(value)
    if kind is str and keyword == "format":
        return wanted == "date-time" and not is_a_timestamp(value)
    if kind is list and keyword == "uniqueItems":
        return bool(wanted) and len(set(map(repr, value))) < len(value)
    return keyword == "enum" and (kind is bool or value not in wanted)


def violation(path: KeyPath, keyword: str, value: Any, schema: Object) -> Violation:
    evidence = () if keyword == "required" else (value,)
    return Violation(path, _in_words(keyword, value, schema), evidence, keyword, schema)


def _in_words(keyword: str, value: Any, schema: Object) -> str:
    wanted = schema[keyword]
    if keyword == "required":
        return "is required"
    if keyword == "type":
        names = [wanted] if isinstance(wanted, str) else wanted
        actual = "a mapping" if type(value) is dict else "a list" if type(value) is list else show(value)
        return f"must be {' or '.join(_TYPE_WORDS[name] for name in names)}, not {actual}"
    if keyword == "enum":
        return f"must be one of {', '.join(map(str, wanted))}, not {show(value)}"
    if keyword in ("pattern", "format"):
        return f"must be {schema['x-expects']}, not {show(value)}"
    return _BOUND_WORDS.get(keyword, "is not valid here").format(wanted)
