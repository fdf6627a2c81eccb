"""The shape of a kind: its fields, their defaults, and how its lists merge.

A shape is read from OpenAPI only as far as an object leads into it. A CRD is user input, so whatever is malformed
in one allows anything.
"""

import json
import os
from functools import cache
from typing import Any

from karplint.kube.objects import Object, entries, mapping, sequence, string
from karplint.system import bundled

TABLE = os.path.join(bundled.SCHEMAS, "kinds.tsv")
NEWEST_KUBERNETES = 36
"""The last minor version whose fields the table is sure to have."""

_NUMBER = (int, float)
_PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "object": (dict,),
    "array": (list,),
    "string": (str,),
    "boolean": (bool,),
    "integer": _NUMBER,
    "number": _NUMBER,
    "int-or-string": (str, *_NUMBER),
    "quantity": (str, *_NUMBER),
}
_KEEPS_UNKNOWN = "x-kubernetes-preserve-unknown-fields"


class Shape:
    def __init__(self, schema: Object) -> None:
        self._schema, self._children = schema, dict[str | None, Shape]()
        self.type = "int-or-string" if schema.get("x-kubernetes-int-or-string") else string(schema, "type")
        self.python_types = _PYTHON_TYPES.get(self.type, ())
        """Empty if any value will do."""
        self.fields = mapping(schema, "properties")
        self.is_a_map = type(schema.get("additionalProperties")) in (dict, str) or schema.get("additionalProperties")
        self.keeps_unknown = bool(schema.get(_KEEPS_UNKNOWN) or schema.get("x-opaque") or not self.type)
        self.is_embedded = schema.get("x-kubernetes-embedded-resource") is True
        self.default, self.is_nullable = schema.get("default"), schema.get("nullable") is True
        self.keys = tuple(map(str, sequence(schema, "x-kubernetes-list-map-keys")))
        """The fields that tell the items of a list apart."""
        self.is_a_set = schema.get("x-kubernetes-list-type") == "set"
        self.is_atomic = (
            not self.keys and not self.is_a_set
            if self.type == "array"
            else schema.get("x-kubernetes-map-type") == "atomic"
        )
        """Server-side apply takes the value as a whole."""
        self.omits_zero = frozenset(map(str, sequence(schema, "x-omits-zero")))
        """The fields whose false, 0 or empty value a Go type does not write out."""
        self.defaults = {
            name: field["default"]
            for name, field in self.fields.items()
            if type(field) is dict and field.get("default") is not None
        }

    def field(self, name: str) -> "Shape | None":
        """None if the field is unknown."""
        if name in self._children:
            return self._children[name]
        if name in self.fields:
            return self._children.setdefault(name, _shape_of(self.fields[name]))
        if self.is_a_map:
            return self._only_child("additionalProperties")
        return ANYTHING if self.keeps_unknown or (self.is_embedded and name in _OF_EVERY_OBJECT) else None

    @property
    def item(self) -> "Shape":
        return self._only_child("items")

    def _only_child(self, keyword: str) -> "Shape":
        if None not in self._children:
            self._children[None] = _shape_of(self._schema.get(keyword))
        return self._children[None]


class KindShape(Shape):
    """The shape of a whole object."""

    def __init__(self, schema: Object, is_built_in: bool = False) -> None:
        own = {"apiVersion": "any", "kind": "any", "metadata": "meta.v1.ObjectMeta", "status": "any"}
        super().__init__(schema | {"properties": mapping(schema, "properties") | own})
        self.defaults = {name: value for name, value in self.defaults.items() if name not in own}
        self.is_built_in = is_built_in


ANYTHING = Shape({_KEEPS_UNKNOWN: True, "nullable": True})
_OF_EVERY_OBJECT = ("apiVersion", "kind", "metadata")


def shipped(api_version: str, kind: str) -> KindShape | None:
    """The shape of one of Kubernetes' own kinds, or of Argo CD's or the Gateway API's."""
    return _kind(name) if (name := f"{api_version}/{kind}") in _rows() else None


def in_crd(crd: Object, version: str) -> KindShape | None:
    versions = (one for _, one in entries(crd, "spec", "versions") if one.get("name") == version)
    schema = mapping(next(versions, None), "schema", "openAPIV3Schema")
    # With that old setting, the API server prunes nothing.
    return KindShape(schema) if schema and not mapping(crd, "spec").get("preserveUnknownFields") else None


def kind_defined_by(crd: Object) -> tuple[str, str]:
    """The group and the kind."""
    return string(crd, "spec", "group"), string(crd, "spec", "names", "kind")


@cache
def _rows() -> dict[str, str]:
    with open(TABLE, encoding="utf-8") as file:
        return dict(line.split("\t") for line in file)


@cache
def _kind(name: str) -> KindShape:
    row = json.loads(_rows()[name])
    # A Go type has its package in its name.
    return KindShape(json.loads(_rows()[row]), is_built_in="." in row)


@cache
def _named(name: str) -> Shape:
    return Shape(json.loads(_rows()[name]))


def _shape_of(schema: Any) -> Shape:
    if type(schema) is str:
        return _named(schema) if schema in _rows() and "/" not in schema else ANYTHING
    return Shape(schema) if type(schema) is dict else ANYTHING
