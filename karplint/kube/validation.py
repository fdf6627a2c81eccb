"""Validates with jsonschema, in the API server's dialect, and words the errors plainly."""

import re
from collections.abc import Iterator
from datetime import date
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators

from karplint.kube.objects import Object, show
from karplint.kube.structural import go_pattern
from karplint.kube.violation import Violation

_TIMESTAMP = re.compile(r"(\d{4}-\d\d-\d\d)t([01]\d|2[0-3]):[0-5]\d:[0-5]\d(.\d+)?(z|[+-]\d\d:\d\d)", re.I | re.ASCII)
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


def _pattern(_validator: Any, pattern: str, value: Any, _schema: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and not go_pattern(pattern).search(value):
        yield ValidationError("pattern")


def _format(_validator: Any, name: str, value: Any, _schema: Any) -> Iterator[ValidationError]:
    if name == "date-time" and isinstance(value, str):
        match = _TIMESTAMP.fullmatch(value)
        try:
            date.fromisoformat(match[1] if match else "")
        except ValueError:
            yield ValidationError("format")


def _required(_validator: Any, keys: list[str], value: Any, _schema: Any) -> Iterator[ValidationError]:
    if isinstance(value, dict):
        yield from (ValidationError("required", path=[key]) for key in keys if key not in value)


def _is_integer(_checker: Any, value: Any) -> bool:
    return type(value) is int and -(2**63) <= value < 2**63


_Validator = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator,
    {"pattern": _pattern, "format": _format, "required": _required},
    type_checker=Draft202012Validator.TYPE_CHECKER.redefine("integer", _is_integer),
)


def violations(value: Any, schema: Object) -> list[Violation]:
    """The first complaint about each field; a wrong type comes before what follows from it."""
    found: dict[Any, Violation] = {}
    for error in sorted(_Validator(schema).iter_errors(value), key=lambda error: error.validator != "type"):
        if error.validator == "type" and "format" in error.schema and type(error.instance) is list:
            continue  # The API server lets a list through wherever a schema names a format.
        path = tuple(error.absolute_path)
        evidence = () if error.validator == "required" else (error.instance,)
        found.setdefault(path, Violation(path, _in_words(error), evidence, error.validator, error.schema))
    return list(found.values())


def _in_words(error: Any) -> str:
    keyword, wanted, value = error.validator, error.validator_value, error.instance
    if keyword == "required":
        return "is required"
    if keyword == "type":
        names = [wanted] if isinstance(wanted, str) else wanted
        actual = "a mapping" if type(value) is dict else "a list" if type(value) is list else show(value)
        return f"must be {' or '.join(_TYPE_WORDS[name] for name in names)}, not {actual}"
    if keyword == "enum":
        return f"must be one of {', '.join(map(str, wanted))}, not {show(value)}"
    if keyword in ("pattern", "format"):
        return f"must be {error.schema['x-expects']}, not {show(value)}"
    return _BOUND_WORDS.get(keyword, "is not valid here").format(wanted)
