"""Runs the rules that a CRD states in CEL."""

import os
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from karplint.kube.crd.structure import RuleSite
from karplint.kube.objects import KeyPath, Object, dig, is_placeholder, string, walk
from karplint.kube.violation import Violation
from karplint.system.workers import Worker

SECONDS_FOR_A_RULE, SECONDS_FOR_SLOW_RULES = 2.0, 10.0
_SCRIPT = os.path.join(os.path.dirname(__file__), "cel_worker.py")
_OLD_SELF = re.compile(r"\boldSelf\b")
_RESERVED = (
    *("true", "false", "null", "in", "as", "break", "const", "continue", "else", "for", "function", "if", "import"),
    *("let", "loop", "package", "namespace", "return", "var", "void", "while"),
)
_ESCAPES = (("__", "__underscores__"), (".", "__dot__"), ("-", "__dash__"), ("/", "__slash__"))


class Verdicts(NamedTuple):
    violations: list[Violation]
    unchecked: list[Violation]
    """The rules that could not be evaluated, each with the reason."""


class Rules:
    """The rules of one CRD."""

    def __init__(self) -> None:
        self._worker = Worker(_SCRIPT, SECONDS_FOR_A_RULE, SECONDS_FOR_SLOW_RULES)
        self._hopeless: set[str] = set()

    def judge(self, sites: Iterable[RuleSite], old: Object | None = None) -> Verdicts:
        """With `old`, only the rules on what an update may change. Without it, only the others."""
        verdicts = Verdicts([], [])
        for site in sites:
            # Items of lists are not matched with their earlier selves.
            earlier = dig(old, *site.path) if all(type(step) is str for step in site.path) else None
            for rule in site.schema["x-kubernetes-validations"]:
                is_on_updates = bool(_OLD_SELF.search(rule["rule"]))
                if old is None and rule.get("optionalOldSelf") is True:
                    verdicts.unchecked.append(_unchecked(site, rule, "it uses optionalOldSelf"))
                elif is_on_updates == (old is not None) and (earlier is not None or not is_on_updates):
                    given = {"self": site.value} | ({"oldSelf": earlier} if is_on_updates else {})
                    self._judge(site, rule, given, verdicts)
        return verdicts

    def _judge(self, site: RuleSite, rule: Object, given: Object, verdicts: Verdicts) -> None:
        variables = {name: _as_cel_sees_it(value, site.schema) for name, value in given.items()}
        outcome, value = self._evaluate(rule["rule"], variables)
        if (outcome, value) == ("value", True):
            return
        if outcome != "error" and (outcome, value) != ("value", False):
            why = "it gives no true or false" if outcome == "value" else value
            verdicts.unchecked.append(_unchecked(site, rule, why))
            return
        message = string(rule, "message") or f"failed rule: {rule['rule']}"
        if outcome == "error":
            message += f" ({value})"
        elif expression := string(rule, "messageExpression"):
            outcome, worded = self._evaluate(expression, variables)
            message = worded if outcome == "value" and worded and type(worded) is str else message
        field = re.findall(r"\.([\w-]+)", string(rule, "fieldPath")) if "[" not in string(rule, "fieldPath") else []
        open_values = (part for path, one in walk(list(given.values())) for part in (one, *path[-1:]))
        evidence = tuple(filter(is_placeholder, open_values))
        verdicts.violations.append(Violation((*site.path, *field), f"breaks a rule: {message}", evidence, "cel"))

    def _evaluate(self, expression: str, variables: Object) -> tuple[str, Any]:
        if expression not in self._hopeless and (outcome := self._worker.ask(expression, variables)):
            return outcome[0], outcome[1]
        self._hopeless.add(expression)
        return "unsupported", "it takes too much time or memory"


def _unchecked(site: RuleSite, rule: Object, why: str) -> Violation:
    return Violation(site.path, f'the rule "{(string(rule, "message") or rule["rule"])[:200]}": {why}')


def _as_cel_sees_it(value: Any, schema: Object) -> Any:
    if type(value) is list:
        return [_as_cel_sees_it(item, schema.get("items", {})) for item in value]
    if type(value) is not dict:
        return float(value) if type(value) is int and schema.get("type") == "number" and abs(value) < 2**63 else value
    fields, other = schema.get("properties", {}), schema.get("additionalProperties", {})
    seen = {key: _as_cel_sees_it(child, fields.get(key, other)) for key, child in value.items() if child is not None}
    escaped = {_escaped(key): child for key, child in seen.items() if key in fields}
    return seen | escaped


def _escaped(name: str) -> str:
    for plain, escape in _ESCAPES:
        name = name.replace(plain, escape)
    return f"__{name}__" if name in _RESERVED else name


def readable(sites: Iterable[RuleSite], mistyped: Iterable[KeyPath]) -> list[RuleSite]:
    """A rule can read only values of the right type."""
    unreadable = {path[:length] for path in mistyped for length in range(len(path) + 1)}
    return [site for site in sites if site.path not in unreadable]
