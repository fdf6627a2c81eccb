"""Validates with jsonschema, in the API server's dialect, as the oracle for kube/keywords.py."""

from collections.abc import Iterator
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators

from karplint.kube.keywords import go_pattern, is_a_timestamp, is_integer, violation
from karplint.kube.objects import Object
from karplint.kube.violation import Violation


def _pattern(_validator: Any, pattern: str, value: Any, _schema: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and not go_pattern(pattern).search(value):
        yield ValidationError("pattern")


def _format(_validator: Any, name: str, value: Any, _schema: Any) -> Iterator[ValidationError]:
    if name == "date-time" and isinstance(value, str) and not is_a_timestamp(value):
        yield ValidationError("format")


def _required(_validator: Any, keys: list[str], value: Any, _schema: Any) -> Iterator[ValidationError]:
    if isinstance(value, dict):
        yield from (ValidationError("required", path=[key]) for key in keys if key not in value)


_Validator = validators.extend(
    Draft202012Validator,
    {"pattern": _pattern, "format": _format, "required": _required},
    type_checker=Draft202012Validator.TYPE_CHECKER.redefine("integer", lambda _checker, value: is_integer(value)),
)


def violations(value: Any, schema: Object) -> list[Violation]:
    """The first complaint about each field; a wrong type comes before what follows from it."""
    found: dict[Any, Violation] = {}
    for error in sorted(_Validator(schema).iter_errors(value), key=lambda error: error.validator != "type"):
        if error.validator == "type" and "format" in error.schema and type(error.instance) is list:
            continue  # The API server lets a list through wherever a schema names a format.
        path = tuple(error.absolute_path)
        found.setdefault(path, violation(path, error.validator, error.instance, error.schema))
    return list(found.values())
