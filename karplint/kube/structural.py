"""What the API server does with a custom resource and its schema: prune, default, validate."""

from typing import Any

from karplint.kube.keywords import faults_of
from karplint.kube.objects import KeyPath, Object, clone
from karplint.kube.violation import Violation


class Pruned:
    """An object pruned and defaulted by its schema, and what was seen on the way."""

    def __init__(self, obj: Object, schema: Object, defaults: bool = True) -> None:
        self._defaults = defaults
        self.unknown: list[KeyPath] = []
        """The fields that were pruned."""
        self.rule_sites: list[tuple[str, KeyPath, Any]] = []
        """Each cross-field rule that the schema attaches, with the value to run it on."""
        self.violations: list[Violation] = []
        self.value: Object = self._prune(obj, schema, ())

    def _prune(self, value: Any, schema: Object, path: KeyPath) -> Any:
        shape = schema["type"]
        if type(value) is str and shape == "string" and len(schema) == 1:
            return value
        if shape == "object" and isinstance(value, dict):
            value = self._prune_mapping(value, schema, path)
        elif shape == "array" and isinstance(value, list):
            value = [self._prune(item, schema["items"], (*path, index)) for index, item in enumerate(value)]
        elif type(value) is float and value.is_integer():
            value = int(value)
        self.violations += faults_of(value, schema, path)
        if "x-rules" in schema:
            self.rule_sites += [(rule, path, value) for rule in schema["x-rules"]]
        return value

    def _prune_mapping(self, value: Object, schema: Object, path: KeyPath) -> Object:
        if schema.get("x-opaque"):
            return clone(value)
        known, other = schema.get("properties", {}), schema.get("additionalProperties")
        result = {}
        for key, child in value.items():
            child_schema = known.get(key, other)
            if child_schema is None:
                self.unknown.append((*path, key))
            elif child is not None:
                result[key] = self._prune(child, child_schema, (*path, key))
        for key, child_schema in known.items() if self._defaults and len(result) < len(known) else ():
            if "default" in child_schema and key not in result:
                result[key] = self._prune(child_schema["default"], child_schema, (*path, key))
        return result
