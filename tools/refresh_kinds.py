"""Writes schemas/kinds.tsv: the fields of Kubernetes' own kinds, and of Argo CD's and the Gateway API's.

python tools/refresh_kinds.py CHECKOUTS

A real kube-apiserver gives the types, the list keys and what is atomic. CHECKOUTS is a folder with the repositories
api, apimachinery, apiextensions-apiserver and kube-aggregator of Kubernetes, and with argo-cd and gateway-api. Their Go
types tell what OpenAPI does not: which zero values are dropped, and which fields are newer than the server.
"""

import hashlib
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import yaml
from real.kubernetes import api_server

from karplint.kube import Object
from karplint.kube.shapes import TABLE

_KEPT = ("type", "nullable", "x-kubernetes-list-map-keys", "x-kubernetes-preserve-unknown-fields")
_SCALARS = {"Quantity": "quantity", "IntOrString": "int-or-string", "Time": "string", "MicroTime": "string"}
_FREE_FORM = ("RawExtension", "FieldsV1", "JSON", "JSONSchemaPropsOrArray", "JSONSchemaPropsOrStringArray")
# What the server writes into an atomic value, and the defaults of Argo CD's client do not.
_FILLED_IN = {
    ("core.v1.ResourceFieldSelector", "divisor"): "0",
    ("core.v1.HTTPHeader", "value"): "",
    ("core.v1.PersistentVolumeClaim", "apiVersion"): "v1",
    ("core.v1.PersistentVolumeClaim", "kind"): "PersistentVolumeClaim",
}
_STRUCT = re.compile(r"^type (\w+) struct \{\n(.*?)^\}", re.M | re.S)
_FIELD = re.compile(r'^\t(?:\w+ +)?(\S+) +`[^`]*?json:"([^",]*)([^"]*)"', re.M)


class GoField(NamedTuple):
    type: str
    omits_zero: bool


Structs = dict[str, dict[str, GoField]]


def go_structs(files: list[Path]) -> Structs:
    """By the last two folders and the name, as in core.v1.PodSpec."""
    bodies = {
        f"{file.parent.parent.name}.{file.parent.name}.{name}": body
        for file in files
        for name, body in _STRUCT.findall(file.read_text())
    }

    def fields_of(name: str) -> Iterator[tuple[str, GoField]]:
        for written, key, options in _FIELD.findall(bodies[name]):
            if key and key != "-":
                yield key, GoField(written, "omitempty" in options and not written.startswith("*"))
            elif not key:
                bare = written.rpartition(".")[2]
                places = (f"{package}.{bare}" for package in (name.rpartition(".")[0], "meta.v1", "core.v1"))
                yield from fields_of(inline) if (inline := next(filter(bodies.__contains__, places), "")) else ()

    return {name: dict(fields_of(name)) for name in bodies}


class Table:
    def __init__(self, structs: Structs) -> None:
        self._structs = structs
        self.rows: Object = {name: {"type": name} for name in ("string", "integer", "number", "boolean")}
        self.rows |= {name: {"type": name} for name in _SCALARS.values()}
        self.rows["any"] = {"x-kubernetes-preserve-unknown-fields": True, "nullable": True}

    def add_built_in(self, full_name: str, schema: Object) -> None:
        name = _short(full_name)
        if "properties" not in schema or self._named(name) != name:
            return
        row = self.rows[name] = self._shape(schema, name, has_defaults=False)
        row["properties"] |= dict.fromkeys(self._structs.get(name, {}).keys() - row["properties"].keys(), "any")
        for key, field in schema["properties"].items():
            # Of the defaults that OpenAPI lists, only that of a port's protocol matters, as it is part of a key.
            default = field.get("default") or None if key == "protocol" else _FILLED_IN.get((name, key))
            if default is not None:
                row["properties"][key] = self.rows[row["properties"][key]] | {"default": default}
        for kind in schema.get("x-kubernetes-group-version-kind", ()) if "metadata" in row["properties"] else ():
            if not kind["kind"].endswith("List"):
                self.rows[f"{kind['group']}/{kind['version']}/{kind['kind']}".lstrip("/")] = name

    def add_custom(self, crd: Object, package: str = "") -> None:
        group, kind = crd["spec"]["group"], crd["spec"]["names"]["kind"]
        for version in crd["spec"]["versions"]:
            schema = version["schema"]["openAPIV3Schema"]
            schema["properties"].pop("status", None)
            self.rows[f"{group}/{version['name']}/{kind}"] = self._shared(schema, f"{package}.{kind}", True)

    def _shared(self, schema: Object, struct: str, has_defaults: bool) -> str | Object:
        """A shape, or its name if it has a row. Equal parts of CRDs share one."""
        if reference := schema.get("$ref") or schema.get("allOf", [{}])[0].get("$ref"):
            return self._named(_short(reference))
        shape = self._shape(schema, struct, has_defaults)
        if shape.keys() == {"type"} and shape["type"] in self.rows:
            return shape["type"]
        if "properties" not in shape or "default" in shape:
            return shape
        name = hashlib.sha256(json.dumps(shape, sort_keys=True).encode()).hexdigest()[:8]
        self.rows[name] = shape
        return name

    def _shape(self, schema: Object, struct: str, has_defaults: bool) -> Object:
        shape = {key: schema[key] for key in (*_KEPT, *["default"] * has_defaults) if key in schema} | _atomicity(
            schema
        )
        shape |= {"type": "int-or-string"} if schema.get("x-kubernetes-int-or-string") else {}
        for key in ("items", "additionalProperties"):
            shape |= {key: self._shared(schema[key], struct, has_defaults)} if key in schema else {}
        if "properties" not in schema:
            return shape
        fields, package = self._structs.get(struct, {}), struct.rpartition(".")[0]
        # Argo CD names a list of sources after its items.
        inner = {key: re.sub(r"^.*[]*]|(?<=ApplicationSource)s$", "", field.type) for key, field in fields.items()}
        shape["properties"] = {
            key: self._shared(field, f"{package}.{inner.get(key)}", has_defaults)
            for key, field in schema["properties"].items()
        }
        plain = (key for key, field in schema["properties"].items() if "type" in field and "properties" not in field)
        omitted = sorted(key for key in plain if key in fields and fields[key].omits_zero)
        return shape | ({"x-omits-zero": omitted} if omitted else {})

    @staticmethod
    def _named(name: str) -> str:
        bare = name.rpartition(".")[2]
        if bare == "JSONSchemaPropsOrBool" or bare in _FREE_FORM:
            return name.removesuffix("OrArray") if bare == "JSONSchemaPropsOrArray" else "any"
        return _SCALARS.get(bare, name)

    def text(self) -> str:
        """Only the rows that a kind leads to."""
        written = {name: json.dumps(row, sort_keys=True, separators=(",", ":")) for name, row in self.rows.items()}
        used, pending = set(), [name for name in written if "/" in name]
        while pending:
            if (name := pending.pop()) not in used:
                used.add(name)
                pending += [word for word in re.findall(r'"([\w.-]+)"', written[name]) if word in written]
        return "".join(f"{name}\t{written[name]}\n" for name in sorted(used))


def _atomicity(schema: Object) -> Object:
    is_usual = {"x-kubernetes-list-type": ("atomic", "map", None), "x-kubernetes-map-type": (None,)}
    return {key: schema[key] for key, usual in is_usual.items() if schema.get(key) not in usual}


def _short(name: str) -> str:
    return ".".join(name.split(".")[-3:])


def served_schemas() -> Object:
    with api_server() as server:
        server.wait_for("/readyz", 200)
        server.wait_for("/openapi/v3/apis/apiregistration.k8s.io/v1", 200)
        served = (one for group in server.call("GET", "/apis")[1]["groups"] for one in group["versions"])
        paths = ["api/v1", *(f"apis/{one['groupVersion']}" for one in served)]
        groups = [server.call("GET", f"/openapi/v3/{path}")[1] for path in paths]
    return {name: schema for group in groups for name, schema in group["components"]["schemas"].items()}


def main() -> None:
    checkouts = Path(sys.argv[1])
    table = Table(go_structs(sorted(checkouts.glob("**/v*/*types*.go"))))
    for name, schema in served_schemas().items():
        table.add_built_in(name, schema)
    # Of these kinds, Argo CD's controller writes only an Application back through its Go type.
    for file in sorted(checkouts.glob("argo-cd/manifests/crds/*-crd.yaml")):
        table.add_custom(yaml.safe_load(file.read_text()), "application.v1alpha1" * (file.stem == "application-crd"))
    # The experimental channel has every field of the standard one.
    for file in sorted(checkouts.glob("gateway-api/config/crd/experimental/gateway.networking.k8s.io_*.yaml")):
        for crd in yaml.safe_load_all(file.read_text()):
            if crd and crd["kind"] == "CustomResourceDefinition":
                table.add_custom(crd)
    Path(TABLE).write_text(table.text())


if __name__ == "__main__":
    main()
