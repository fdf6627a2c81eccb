"""Converts the value of a variable to its declared type, and fills in the defaults of optional attributes."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from karplint.sources.terraform.syntax import Expression
from karplint.sources.terraform.values import Fields, Invalid, Items, as_bool, as_number, as_set, as_text, is_known

_PRIMITIVES: dict[str, Callable[[Any], Any]] = {"string": as_text, "number": as_number, "bool": as_bool}


def convert(value: Any, declared: Expression, evaluate: Callable[[Expression], Any]) -> Any:
    """A value that does not fit stays as it is."""
    name, arguments = _name_and_arguments(declared)
    if name in _PRIMITIVES and value is not None and is_known(value):
        with suppress(Invalid):
            return _PRIMITIVES[name](value)
    if not arguments:
        return value
    if name == "optional":
        return convert(evaluate(arguments[1]) if value is None and arguments[1:] else value, arguments[0], evaluate)
    if name in ("list", "set") and isinstance(value, Items):
        items = Items((convert(item, arguments[0], evaluate) for item in value), value.places, value.is_open)
        return as_set(items) if name == "set" else items
    if name == "map" and isinstance(value, Fields):
        return Fields(
            {key: convert(item, arguments[0], evaluate) for key, item in value.items()}, value.places, value.is_open
        )
    if name == "object" and isinstance(value, Fields) and not value.is_open:
        holders = [holder for collection in arguments[0].all("collection_value") for holder in collection.all("object")]
        pairs = [element.all("expression") for holder in holders for element in holder.all("object_elem")]
        types = {key.text.strip('"'): inner for key, inner in pairs}
        return Fields({key: convert(value.get(key), inner, evaluate) for key, inner in types.items()}, value.places)
    return value


def _name_and_arguments(declared: Expression) -> tuple[str, list[Expression]]:
    for call in declared.all("function_call"):
        return call.children[0].text, [
            inner for listed in call.all("function_arguments") for inner in listed.all("expression")
        ]
    return declared.text, []
