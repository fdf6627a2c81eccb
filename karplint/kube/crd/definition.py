"""Reads a CustomResourceDefinition. It is user input, so nothing about its shape is taken for granted."""

from functools import cached_property, lru_cache
from typing import Any

import re2

from karplint.kube.objects import KeyPath, Object, entries, mapping, spell, string
from karplint.system import KarplintError

_TYPES = ("object", "array", "string", "integer", "number", "boolean")
_SIZES = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
_SHAPES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(_SIZES, (int,)),
    **dict.fromkeys(("minimum", "maximum", "multipleOf"), (int, float)),
    **dict.fromkeys(("enum", "required", "allOf", "anyOf", "oneOf"), (list,)),
    **dict.fromkeys(("x-kubernetes-validations", "x-kubernetes-list-map-keys"), (list,)),
    **dict.fromkeys(("properties", "items", "not"), (dict,)),
    **dict.fromkeys(("type", "pattern", "format"), (str,)),
    "additionalProperties": (dict, bool),
}


class DefinitionError(KarplintError):
    """The API server would not take the definition itself."""

    def __init__(self, path: KeyPath, fault: str) -> None:
        super().__init__(f"the CRD is not valid: {spell(path)} {fault}")
        self.path = path


class CrdDefinition:
    def __init__(self, obj: Object) -> None:
        self.obj = obj
        self.group, self.kind = string(obj, "spec", "group"), string(obj, "spec", "names", "kind")

    def check(self) -> None:
        """Raises DefinitionError."""
        if not self.schemas:
            raise DefinitionError(("spec", "versions"), "has no version that is served")

    @cached_property
    def schemas(self) -> dict[str, Object]:
        """The schema of each served version. Raises DefinitionError."""
        found = {}
        for path, version in entries(self.obj, "spec", "versions"):
            at = (*path, "schema", "openAPIV3Schema")
            if not (schema := mapping(self.obj, *at)):
                raise DefinitionError(at, "is missing")
            if version.get("served") is not False:
                found[string(version, "name")] = _checked(schema, at)
        return found


@lru_cache(maxsize=1024)
def pattern_of(written: str) -> Any:
    """RE2 has Go's syntax, and takes time in proportion to the text. Raises re2.error."""
    options = re2.Options()
    options.log_errors = False
    return re2.compile(written.encode(errors="replace"), options)


def matches(pattern: str, text: str) -> bool:
    return pattern_of(pattern).search(text.encode(errors="replace")) is not None


def _checked(written: Any, path: KeyPath) -> Object:
    """A copy in which each keyword has the shape that it should have."""
    if type(written) is not dict:
        raise DefinitionError(path, "must be a mapping")
    schema = {key: value for key, value in written.items() if value is not None and key != "description"}
    for key in (key for key in schema if key in _SHAPES and type(schema[key]) not in _SHAPES[key]):
        raise DefinitionError((*path, key), "has a value of the wrong type")
    if schema.get("type", "object") not in _TYPES:
        raise DefinitionError((*path, "type"), f"must be one of {', '.join(_TYPES)}")
    for key in ("required", "x-kubernetes-list-map-keys"):
        if not all(type(name) is str for name in schema.get(key, ())):
            raise DefinitionError((*path, key), "must be a list of names")
    if not all(string(rule, "rule") for rule in schema.get("x-kubernetes-validations", ())):
        raise DefinitionError((*path, "x-kubernetes-validations"), "must each have a rule")
    try:
        pattern_of(schema.get("pattern", ""))
    except re2.error:
        raise DefinitionError((*path, "pattern"), "is no regular expression of Go's, or is too large") from None
    if schema.get("x-kubernetes-int-or-string") is True:
        schema["type"] = ["integer", "string"]
    if "properties" in schema:
        fields = schema["properties"].items()
        schema["properties"] = {name: _checked(field, (*path, "properties", name)) for name, field in fields}
    if type(other := schema.pop("additionalProperties", False)) is dict:
        schema["additionalProperties"] = _checked(other, (*path, "additionalProperties"))
    elif other:
        schema["x-kubernetes-preserve-unknown-fields"] = True
    schema |= {key: _checked(schema[key], (*path, key)) for key in ("items", "not") if key in schema}
    for key in (key for key in ("allOf", "anyOf", "oneOf") if key in schema):
        schema[key] = [_checked(part, (*path, key, index)) for index, part in enumerate(schema[key])]
    return schema
