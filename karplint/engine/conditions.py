"""Evaluates the JMESPath conditions of rules."""

import json
import re
from collections.abc import Iterator
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions, signature

from karplint.checks.problem import ConditionError, Problem
from karplint.engine.documents import OwnFile
from karplint.errors import did_you_mean
from karplint.inventory.change import Change
from karplint.inventory.cluster import Cluster
from karplint.karpenter.releases import find_release
from karplint.kube.duration import SECOND, parse_duration
from karplint.kube.objects import KeyPath, Object, mapping
from karplint.kube.quantity import parse_quantity
from karplint.sources.manifest import Manifest

_INTERPOLATION = re.compile(r"\{\{(.+?)\}\}", re.S)
_PATH_STEP = re.compile(r'"([^"]*)"|\[(\d{1,6})\]|([^."\[]+)')
_ANY: Any = {"types": []}


class _ClusterFunctions(Functions):
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.current: Object = {}
        self._objects: dict[str, list[Object]] = {}

    @signature({"types": ["string"]})
    def _func_objects(self, kind: str) -> list[Object]:
        if kind not in self._objects:
            self._objects[kind] = [_without_secrets(manifest) for manifest in self.cluster.of_kind(kind)]
        return self._objects[kind]

    @signature()
    def _func_this(self) -> Object:
        return self.current

    @signature(_ANY)
    def _func_quantity(self, value: Any) -> float | None:
        quantity = parse_quantity(value)
        return float(quantity.amount) if quantity else None

    @signature(_ANY)
    def _func_duration(self, value: Any) -> float | None:
        duration = parse_duration(value)
        return float("inf") if value == "Never" else None if duration is None else duration / SECOND

    @signature(_ANY)
    def _func_version(self, value: Any) -> int | None:
        written = value if type(value) is str else ""
        release = find_release(written + ".0" if written.count(".") == 1 else written)
        return None if release is None else release.major * 10**8 + release.minor * 10**4 + release.patch

    @signature()
    def _func_karpenter_version(self) -> str | None:
        return str(self.cluster.evidence.release) if self.cluster.evidence else None

    @signature({"types": ["string", "null"]}, {"types": ["string"]})
    def _func_matches(self, value: str | None, pattern: str) -> bool:
        return value is not None and re.search(pattern, value) is not None


def verify(rule: OwnFile) -> None:
    """Raises, naming the line, if an expression cannot work."""
    expressions = [("condition", rule.data["condition"])]
    expressions += [("message", part) for part in _INTERPOLATION.findall(rule.data.get("message", ""))]
    for key, expression in expressions:
        try:
            pending: list[Any] = [jmespath.compile(expression).parsed]
        except (JMESPathError, RecursionError) as error:
            raise rule.error(
                (key,), f"the {key} is not valid JMESPath: {str(error).splitlines()[0].rstrip(':')}"
            ) from None
        while pending:
            node = pending.pop()
            pending += [child for child in node["children"] if type(child) is dict]
            if node["type"] == "function_expression" and (fault := _call_fault(node["value"], len(node["children"]))):
                raise rule.error((key,), fault)


def evaluate(rule: OwnFile, manifests: list[Manifest], change: Change) -> Iterator[Problem]:
    functions = _ClusterFunctions(change.after)
    options = jmespath.Options(custom_functions=functions)
    condition = jmespath.compile(rule.data["condition"])
    path: KeyPath = tuple(
        int(index) if index else quoted or plain
        for quoted, index, plain in _PATH_STEP.findall(rule.data.get("path", ""))
    )

    def fill(match: re.Match[str]) -> str:
        value = jmespath.search(match[1], functions.current, options)
        return value if type(value) is str else json.dumps(value)

    failure = None
    for manifest in manifests:
        functions.current = _without_secrets(manifest)
        try:
            result = condition.search(functions.current, options)
            # As in JMESPath itself, zero is true.
            if result or type(result) in (int, float):
                message = (
                    _INTERPOLATION.sub(fill, rule.data["message"])
                    if "message" in rule.data
                    else f"{manifest}: {rule.data['summary']}"
                )
                yield Problem(manifest, path, message.strip())
        except (JMESPathError, TypeError, ValueError, OverflowError, RecursionError, re.error) as error:
            function = getattr(error, "function_name", None)
            cause = f"{function}() got a value of the wrong type" if function else "its values cannot be compared"
            failure = failure or ConditionError(f"fails on {manifest} ({manifest.locate()}): {cause}")
    if failure:
        raise failure


def _call_fault(name: str, arguments: int) -> str | None:
    table = _ClusterFunctions.FUNCTION_TABLE
    if name not in table:
        return f"there is no function {name}(){did_you_mean(name, table)}"
    wanted = table[name]["signature"]
    fits = arguments >= len(wanted) if wanted and wanted[-1].get("variadic") else arguments == len(wanted)
    return None if fits else f"{name}() takes {len(wanted)} argument(s), not {arguments}"


def _without_secrets(manifest: Manifest) -> Object:
    """A rule sees a Secret's keys, but has no value to print."""
    if manifest.kind != "Secret":
        return manifest.obj
    blanked = {
        field: dict.fromkeys(mapping(manifest.obj, field), "")
        for field in ("data", "stringData")
        if field in manifest.obj
    }
    metadata = mapping(manifest.obj, "metadata")
    annotations = {key: value for key, value in mapping(metadata, "annotations").items() if "last-applied" not in key}
    return manifest.obj | blanked | {"metadata": metadata | {"annotations": annotations}}
