"""Evaluates the JMESPath conditions of rules."""

import json
import re
from collections.abc import Iterator
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions, signature

from karplint.change.change import Change
from karplint.checks.problem import ConditionError, Problem
from karplint.clusters import Extent
from karplint.engine.bounded import Interpreter, PastTheLimit, Searches
from karplint.karpenter.releases import find_release
from karplint.kube import SECOND, KeyPath, Object, parse_duration, parse_quantity, secrets
from karplint.loading.config.own_file import OwnFile
from karplint.model import Manifest
from karplint.report.findings import Severity
from karplint.system import did_you_mean

_INTERPOLATION = re.compile(r"\{\{(.+?)\}\}", re.S)
_PATH_STEP = re.compile(r'"([^"]*)"|\[(\d{1,6})\]|([^."\[]+)')
_ANY: Any = {"types": []}
_COMPARISONS = {"gt": 1, "gte": 1, "lt": -1, "lte": -1}
_ONE_APPLICATION = "Only one Application was seen. Another may deliver what seems to be missing."


class _ClusterFunctions(Functions):
    interpreter: Interpreter

    def __init__(self, change: Change, searches: Searches) -> None:
        self._searches = searches
        self.cluster, self._earlier = change.after, change.previous
        self.manifest: Manifest | None = None
        self.current: Object = {}
        self._objects: dict[str, list[Object]] = {}

    def call_function(self, function_name: str, resolved_args: Any) -> Any:
        self.interpreter.weigh_the_text_of(function_name, resolved_args)
        return super().call_function(function_name, resolved_args)

    @signature({"types": ["string"]})
    def _func_objects(self, kind: str) -> list[Object]:
        if kind not in self._objects:
            self._objects[kind] = [_as_a_rule_sees_it(manifest) for manifest in self.cluster.of_kind(kind)]
        return self._objects[kind]

    @signature()
    def _func_this(self) -> Object:
        return self.current

    @signature()
    def _func_previous(self) -> Object | None:
        copies = self._earlier.by_identity.get(self.manifest.identity, []) if self._earlier and self.manifest else []
        # Files that only share a folder may each define the object.
        own = [copy for copy in copies if self.manifest and copy.bundle.label == self.manifest.bundle.label]
        return _as_a_rule_sees_it((own or copies)[-1]) if copies else None

    @signature()
    def _func_cluster_name(self) -> str:
        return self.cluster.name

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
        return value is not None and self._searches.is_found(pattern, value)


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


class Conditions:
    """Evaluates the conditions of one run. A rule that has gone past a limit is not tried again."""

    def __init__(self, is_trusted: bool = False) -> None:
        self._searches = Searches(is_trusted)
        self._hopeless: dict[OwnFile, ConditionError] = {}

    def evaluate(self, rule: OwnFile, manifests: list[Manifest], change: Change) -> Iterator[Problem]:
        if rule not in self._hopeless:
            functions = _ClusterFunctions(change, self._searches)
            try:
                yield from _evaluate(rule, manifests, change, functions)
                return
            except PastTheLimit as error:
                self._hopeless[rule] = ConditionError(f"fails on {functions.manifest}: {error}")
        raise self._hopeless[rule]


def _evaluate(
    rule: OwnFile, manifests: list[Manifest], change: Change, functions: _ClusterFunctions
) -> Iterator[Problem]:
    options = jmespath.Options(custom_functions=functions)
    condition = jmespath.compile(rule.data["condition"])
    path: KeyPath = tuple(
        int(index) if index else quoted or plain
        for quoted, index, plain in _PATH_STEP.findall(rule.data.get("path", ""))
    )

    def fill(match: re.Match[str]) -> str:
        interpreter = functions.interpreter
        value = interpreter.weighed(interpreter.visit(jmespath.compile(match[1]).parsed, functions.current))
        return value if type(value) is str else json.dumps(value)

    is_unknown = change.after.view.extent is Extent.ONE_SOURCE and _rests_on_absence(condition.parsed)
    failure = None
    for manifest in manifests:
        functions.manifest, functions.current = manifest, _as_a_rule_sees_it(manifest)
        functions.interpreter = Interpreter(options)
        try:
            result = functions.interpreter.visit(condition.parsed, functions.current)
            # As in JMESPath itself, zero is true.
            if result or type(result) in (int, float):
                message = (
                    _INTERPOLATION.sub(fill, rule.data["message"])
                    if "message" in rule.data
                    else f"{manifest}: {rule.data['summary']}"
                )
                severity, assumption = (Severity.INFO, _ONE_APPLICATION) if is_unknown else (None, "")
                yield Problem(manifest, path, message.strip(), severity=severity, assumption=assumption)
        except (JMESPathError, TypeError, ValueError, OverflowError, RecursionError) as error:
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


def _rests_on_absence(node: Any, direction: int = 1) -> bool:
    """Whether more objects could make a true condition false.

    `direction` is 1 where more objects only bring the condition nearer to true, -1 for the reverse, and 0 for neither.
    """
    kind, name, children = node["type"], node.get("value"), [child for child in node["children"] if type(child) is dict]
    if kind == "function_expression" and name == "objects":
        return direction != 1
    directions = [direction] * len(children)
    if kind == "not_expression":
        directions = [-direction]
    elif kind == "comparator":
        left = _COMPARISONS.get(name, 0) * direction
        directions = [left, -left]
    elif kind == "function_expression" and name not in ("length", "contains"):
        directions = [0] * len(children)
    elif kind == "pipe" and children[1]["type"] != "index_expression":
        directions[0] = direction * _COMPARISONS.get(str(children[1].get("value")), 0)
    return any(map(_rests_on_absence, children, directions))


def _as_a_rule_sees_it(manifest: Manifest) -> Any:
    """A rule sees a Secret's keys, but has no value to print."""
    return secrets.blanked(manifest.obj) if manifest.kind == "Secret" else manifest.obj
