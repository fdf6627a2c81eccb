"""Prunes, defaults and validates an object by the schema of a CRD, all but its rules in CEL."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from karplint.kube.crd.definition import matches
from karplint.kube.keywords import faults_of, is_a_timestamp
from karplint.kube.objects import KeyPath, Object, clone, show
from karplint.kube.violation import Violation

MOST_STEPS = 500_000
_COMMON = (
    *("type", "enum", "required", "minimum", "maximum"),
    *("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"),
)
_OF_EVERY_OBJECT = ("apiVersion", "kind", "metadata")
_ANYTHING: Object = {"x-kubernetes-preserve-unknown-fields": True, "nullable": True}


class TooManyStepsError(Exception):
    """Defaults that hold lists of further defaults can grow without bound."""


class RuleSite(NamedTuple):
    path: KeyPath
    value: Any
    schema: Object


class Structure:
    def __init__(self, obj: Object, schema: Object) -> None:
        self.unknown: list[KeyPath] = []
        self.violations: list[Violation] = []
        self.rule_sites: list[RuleSite] = []
        self._steps = 0
        self.value: Object = self._prune(obj, schema | {"x-kubernetes-embedded-resource": True}, ())

    def _prune(self, value: Any, schema: Object, path: KeyPath) -> Any:
        keeps_unknown = schema.get("x-kubernetes-preserve-unknown-fields") is True
        if type(value) is dict and schema.get("type", "object") == "object":
            value = self._prune_mapping(value, schema, path, keeps_unknown)
        elif type(value) is list and schema.get("type", "array") == "array":
            item = schema.get("items", _ANYTHING)
            is_defaulted = "default" in item and not item.get("nullable")
            filled = (item["default"] if one is None and is_defaulted else one for one in value)
            value = [self._prune(one, item, (*path, index)) for index, one in enumerate(filled)]
        elif type(value) is float and value.is_integer():
            value = int(value)
        if value is not None or not schema.get("nullable"):
            self.violations += self._faults(value, schema, path)
            self.rule_sites += [RuleSite(path, value, schema)] if "x-kubernetes-validations" in schema else []
        return value

    def _prune_mapping(self, value: Object, schema: Object, path: KeyPath, keeps_unknown: bool) -> Object:
        known = schema.get("properties", {})
        result: Object = {}
        other = schema.get("additionalProperties", _ANYTHING if keeps_unknown else None)
        for key, child in value.items():
            field = known.get(key, other)
            if key in _OF_EVERY_OBJECT and schema.get("x-kubernetes-embedded-resource"):
                result |= {} if child is None else {key: clone(child)}
                self.violations += () if child is None else self._faults_within(child, known.get(key, {}), (*path, key))
            elif field is None:
                self.unknown.append((*path, key))
            elif child is not None or field.get("nullable"):
                result[key] = self._prune(child, field, (*path, key))
            elif "default" in field:
                result[key] = self._prune(field["default"], field, (*path, key))
        for key, field in known.items():
            if "default" in field and key not in result and (*path, key) != ("status",):
                result[key] = self._prune(field["default"], field, (*path, key))
        self._spend(len(known))
        return result

    def _faults(self, value: Any, schema: Object, path: KeyPath) -> list[Violation]:
        """The faults of a value against its schema, and against the schemas that are combined with that."""
        self._spend(1 + len(schema.get("enum", ())) + len(schema.get("required", ())))
        common = {key: schema[key] for key in _COMMON if key in schema}
        found = list(
            faults_of(
                value, common | ({"format": ""} if "format" in schema and schema.get("type") == "string" else {}), path
            )
        )
        if any(fault.path == path for fault in found):
            return found
        found += list(_further_faults(value, schema, path))[:1]
        for part in schema.get("allOf", ()):
            found += self._faults_within(value, part, path)
        if not self._meets_its_alternatives(value, schema, path):
            found.append(Violation(path, "has none of the forms that the CRD allows", (value,), "anyOf", schema))
        return found

    def _meets_its_alternatives(self, value: Any, schema: Object, path: KeyPath) -> bool:
        def met(parts: list[Object]) -> int:
            return sum(not self._faults_within(value, part, path) for part in parts)

        if "not" in schema and met([schema["not"]]):
            return False
        return ("anyOf" not in schema or met(schema["anyOf"]) > 0) and (
            "oneOf" not in schema or met(schema["oneOf"]) == 1
        )

    def _faults_within(self, value: Any, schema: Object, path: KeyPath) -> list[Violation]:
        """For a schema that only validates."""
        found = self._faults(value, schema, path)
        for key, field in schema.get("properties", {}).items() if type(value) is dict else ():
            found += self._faults_within(value[key], field, (*path, key)) if key in value else []
        for index, item in enumerate(value if type(value) is list and "items" in schema else ()):
            found += self._faults_within(item, schema["items"], (*path, index))
        return found

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MOST_STEPS:
            raise TooManyStepsError


def _further_faults(value: Any, schema: Object, path: KeyPath) -> Iterator[Violation]:
    def fault(keyword: str, message: str) -> Violation:
        return Violation(path, message, (value,), keyword, schema)

    if type(value) is str and "pattern" in schema and not matches(schema["pattern"], value):
        yield fault("pattern", f"must match the pattern {schema['pattern']}, and is {show(value)}")
    if type(value) is str and schema.get("format") == "date-time" and not is_a_timestamp(value):
        yield fault("format", f"must be a time such as 2025-01-31T09:00:00Z, not {show(value)}")
    if type(value) in (int, float):
        for bound, word in (("minimum", "above"), ("maximum", "below")):
            if schema.get(f"exclusive{bound.title()}") is True and value == schema.get(bound):
                yield fault(bound, f"must be {word} {value}")
        if type(value) is int and type(factor := schema.get("multipleOf")) is int and factor and value % factor:
            yield fault("multipleOf", f"must be a multiple of {factor}")
    if type(value) is list and (kind := schema.get("x-kubernetes-list-type")) in ("set", "map"):
        keys = schema.get("x-kubernetes-list-map-keys", ()) if kind == "map" else ()
        told_by = [repr([one.get(key) for key in keys] if keys and type(one) is dict else one) for one in value]
        if len(set(told_by)) < len(told_by):
            yield fault("uniqueItems", f"must not name {'the same ' + ' and '.join(keys) if keys else 'a value'} twice")
