"""Builds the plain JSON Schema of one kind on one release from schemas/karpenter/."""

import os
from functools import cache

from karplint.karpenter import releases
from karplint.karpenter.releases import Release, Span
from karplint.kube import KeyPath, Object
from karplint.kube.yaml.reader import read_one
from karplint.system import bundled

KINDS_WITH_SCHEMAS = ("NodePool", "NodeClaim", "EC2NodeClass", "NodeOverlay")


@cache
def schema_for(kind: str, version: str, release: Release) -> Object:
    """A class of another provider than AWS has one file for all of its versions, with that provider's releases."""
    name = f"{kind.lower()}-{version}" if kind in KINDS_WITH_SCHEMAS else kind.lower()
    return _build(read_file("karpenter", name), release)


def schema_at(schema: Object, path: KeyPath) -> Object | None:
    found: Object | None = schema
    for step in path:
        if found is not None and type(step) is int:
            found = found.get("items")
        elif found is not None:
            found = found.get("properties", {}).get(step, found.get("additionalProperties"))
    return found


@cache
def read_file(folder: str, name: str) -> Object:
    with open(os.path.join(bundled.SCHEMAS, folder, name + ".yaml"), encoding="utf-8") as file:
        return read_one(file.read())


@cache
def _span(written: str) -> Span:
    return getattr(releases, written) if written[0].isalpha() else Span(written)


def _flatten(source: Object, release: Release) -> Object:
    """One level of a schema, with its reference and its release's overrides folded in."""
    layers = [_flatten(read_file("karpenter", "common")["$defs"][source["$ref"]], release)] if "$ref" in source else []
    layers += [source, *(part for part in source.get("x-by-release", ()) if release in _span(part["releases"]))]
    flat: Object = {}
    for layer in layers:
        properties = {**flat.get("properties", {}), **layer.get("properties", {})}
        flat |= layer | ({"properties": properties} if properties else {})
    return {key: value for key, value in flat.items() if key not in ("$ref", "x-by-release", "releases")}


def _build(source: Object, release: Release) -> Object:
    schema = _flatten(source, release)
    schema.pop("x-releases", None)
    if "properties" in schema:
        schema["properties"] = {
            name: _build(field, release)
            for name, field in schema["properties"].items()
            if release in _span(field.get("x-releases", ".."))
        }
    for keyword in ("items", "additionalProperties"):
        if keyword in schema:
            schema[keyword] = _build(schema[keyword], release)
    return schema
