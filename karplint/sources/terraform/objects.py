"""Turns a Terraform value into Kubernetes objects, each of which leads back to where it was written."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from karplint.karpenter import providers, releases
from karplint.karpenter.schemas import KINDS_WITH_SCHEMAS, schema_for
from karplint.kube import KeyPath, Object, Violation, api_of, dig, mapping, walk
from karplint.model import Bundle, Installation, Manifest, Origin, Position, Reach, TemplateResult, is_object, unwrap
from karplint.sources.terraform import literals, values
from karplint.sources.terraform.values import Fields, Invalid, Unknown, plain

_CONVERSIONS: dict[str, Any] = {"string": values.as_text, "integer": values.as_number, "boolean": values.as_bool}
_REFERS = re.compile(r"\$\{|\b(var|local|each)\.")
_TEXT = {"type": "string"}
_TEXTS = {"additionalProperties": _TEXT}
_TYPES_OF_METADATA = {
    "properties": {"metadata": {"properties": {"name": _TEXT, "labels": _TEXTS, "annotations": _TEXTS}}}
}


def position_in(value: Any, path: KeyPath, at_key: bool, fallback: Position) -> Position:
    """The position of the deepest part of the path that is written anywhere."""
    position = fallback
    for depth, step in enumerate(path, 1):
        if not _has(value, step):
            break
        if place := getattr(value, "places", {}).get(step):
            position = place(at_key or depth < len(path)) or position
        value = value[step]
    return position


def _has(holder: Any, step: str | int) -> bool:
    return step in holder if isinstance(holder, dict) else isinstance(holder, list) and step in range(len(holder))


class TerraformOrigin(Origin):
    is_templated = True

    def __init__(self, value: Any, start: KeyPath, position: Position, files: Collection[str]) -> None:
        self._value, self._start, self._position, self._files = value, start, position, files

    def inputs(self) -> Collection[str]:
        return self._files

    def locate(self, manifest: Manifest, path: KeyPath, at_key: bool) -> Position:
        return position_in(self._value, self._start + (path or ("kind",)), at_key, self._position)

    def template_result(self) -> TemplateResult | None:
        if not isinstance(self._value, Fields) or not self._value.decoded_from:
            return None
        text, document = self._value.decoded_from
        return TemplateResult(document.under(self._start), partial(literals.splice_in, text))

    def awaits_a_value(self, manifest: Manifest, violation: Violation) -> bool:
        if not self.doubt_on(Reach.BLANKS):
            return False
        holder = dig(plain(self._value), *self._start, *violation.path)
        blanks = (violation.path + path for path, value in walk(holder) if value in (None, "") and len(path) < 3)
        positions = (self.locate(manifest, path, False) for path in blanks)
        return any(_REFERS.search(at.source.line(at.line)) for at in positions)

    def is_unsettled(self, path: KeyPath) -> bool:
        holder, value = None, self._value
        for step in self._start + path:
            if not _has(value, step):
                return values.may_have_more(value)
            holder, value = value, value[step]
        children = value.values() if isinstance(value, dict) else ()
        is_optional = any(map(values.may_be_absent, [value, *children]))
        is_a_stand_in = getattr(holder, "is_open", False) and (isinstance(value, Unknown) or "<<" in str(path[-1:]))
        return is_optional or is_a_stand_in or (bool(path) and getattr(value, "is_open", False))


def add_objects(value: Any, position: Position, files: Collection[str], bundle: Bundle, is_typed: bool = False) -> bool:
    """Returns whether the value was objects. With `is_typed`, they are converted as the kubernetes provider does."""
    for obj, path in unwrap(plain(value)):
        if not is_object(obj) or "<<" in obj["apiVersion"] + obj["kind"]:
            return False
        bundle.add(_as_the_provider_sends(obj) if is_typed else obj, TerraformOrigin(value, path, position, files))
    return True


def installation_of(bundle: Bundle, force_new: Any, apply_only: Any) -> Installation:
    """For a manifest resource. Neither provider can change its apiVersion in place."""
    identity = {"apiVersion": bundle.manifests[0].obj["apiVersion"]} if bundle.manifests else {}
    return Installation(identity, False, force_new is True, "has apply_only" if apply_only is True else "")


def _schemas_of(obj: Object) -> Iterator[Object]:
    group, version = api_of(obj)
    served = releases.SERVED.get((group, obj["kind"], version))
    if served and obj["kind"] in KINDS_WITH_SCHEMAS and (release := max(r for r in releases.KNOWN if r in served)):
        yield schema_for(obj["kind"], version, release) or {}
    elif (owner := providers.BY_CLASS_KIND.get((group, obj["kind"]))) and version in dict(owner.class_versions):
        yield schema_for(obj["kind"], version, owner.newest)


def _as_the_provider_sends(obj: Object) -> Object:
    """The provider types `metadata` as Kubernetes does, whatever the CRD says of it."""
    return _as_its_schema_says(_as_its_schema_says(obj, next(_schemas_of(obj), {})), _TYPES_OF_METADATA)


def _as_its_schema_says(value: Any, schema: Object) -> Any:
    if type(value) is dict:
        fields, others = mapping(schema, "properties"), mapping(schema, "additionalProperties")
        return {
            key: _as_its_schema_says(child, fields.get(key, others))
            for key, child in value.items()
            if child is not None
        }
    if type(value) is list:
        return [_as_its_schema_says(item, mapping(schema, "items")) for item in value]
    with suppress(Invalid, KeyError):
        return _CONVERSIONS[str(schema.get("type"))](value)
    return value
