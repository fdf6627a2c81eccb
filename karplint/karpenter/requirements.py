"""Node requirements as sets of label values."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from karplint.karpenter import labels
from karplint.kube import KeyPath, Object, entries, is_placeholder, mapping, sequence, string

_AWS = labels.AWS_DOMAIN + "/instance-"
FAMILY, CATEGORY, GENERATION, SIZE = (_AWS + part for part in ("family", "category", "generation", "size"))
_FAMILY_PARTS = re.compile(r"([a-z]+)(?:-[0-9]+tb)?([0-9]+)")
_CLAIM: KeyPath = ("spec", "template", "spec")


@dataclass(eq=False)
class Allowed:
    """What all the requirements on one key leave."""

    values: set[str] | None = None
    """None stands for any value."""
    excluded: set[str] = field(default_factory=set)
    low: int | None = None
    high: int | None = None
    needs_label: bool = False
    min_values: int = 0
    paths: list[KeyPath] = field(default_factory=list)

    def narrow(self, operator: str, values: list[str]) -> None:
        if is_placeholder(operator) or any(map(is_placeholder, values)):
            return
        self.needs_label |= operator not in ("NotIn", "DoesNotExist")
        bound = whole_number(values[0]) if values else None
        if operator in ("In", "DoesNotExist"):
            listed = set(values) if operator == "In" else set()
            self.values = listed if self.values is None else self.values & listed
        elif operator == "NotIn":
            self.excluded |= set(values)
        elif operator in ("Gt", "Gte") and bound is not None:
            self.low = max(bound + (operator == "Gt"), self.low or 0)
        elif operator in ("Lt", "Lte") and bound is not None:
            bound -= operator == "Lt"
            self.high = bound if self.high is None else min(bound, self.high)

    def admits(self, value: str | None) -> bool:
        """None stands for a node without the label."""
        if value is None:
            return not self.needs_label
        if value in self.excluded or (self.values is not None and value not in self.values):
            return False
        return (self.low is None and self.high is None) or is_between(value, self.low, self.high)

    def listed(self) -> set[str] | None:
        """Every value that is left, where they are few enough to list."""
        if self.values is None and self.high is not None and self.high - (self.low or 0) < 1000:
            return set(filter(self.admits, map(str, range(self.low or 0, self.high + 1))))
        return None if self.values is None else set(filter(self.admits, self.values))


def of_pool(pool: Object, only: Collection[KeyPath] | None = None) -> dict[str, Allowed]:
    """The template's labels count as requirements too. `only` has the paths of those to count, if not all."""
    allowed: dict[str, Allowed] = {}
    terms = [
        (("spec", "template", "metadata", "labels", key), {"key": key, "operator": "In", "values": [value]})
        for key, value in mapping(pool, "spec", "template", "metadata", "labels").items()
    ]
    for path, term in [*terms, *entries(pool, *_CLAIM, "requirements")]:
        key = string(term, "key")
        if key and not is_placeholder(key) and (only is None or path in only):
            entry = allowed.setdefault(labels.SUCCESSORS.get(key, key), Allowed())
            if "values" in term or term.get("operator") != "In":
                entry.narrow(string(term, "operator"), [str(value) for value in sequence(term, "values")])
            entry.min_values = max(entry.min_values, term.get("minValues", 0))
            entry.paths.append(path)
    return allowed


def without_labels(pool: Object) -> dict[str, Allowed]:
    return of_pool({"spec": {"template": {"spec": mapping(pool, *_CLAIM)}}})


def narrowed_keys(before: dict[str, Allowed], after: dict[str, Allowed]) -> Iterator[str]:
    """The keys on which a node that was allowed may no longer be."""
    for key, new in after.items():
        old = before.get(key, Allowed())
        mentioned = {value for entry in (old, new) for value in (*(entry.values or ()), *entry.excluded)}
        bounds = [bound for entry in (old, new) for bound in (entry.low, entry.high) if bound is not None]
        edges = {str(bound + step) for bound in (0, 10**12, *bounds) for step in (-1, 0, 1) if bound + step >= 0}
        if any(old.admits(value) and not new.admits(value) for value in (None, "\0other", *mentioned, *edges)):
            yield key


def disjoint_keys(before: dict[str, Allowed], after: dict[str, Allowed]) -> Iterator[str]:
    """The keys on which no node that was allowed still is."""
    for key in sorted(before.keys() & after.keys()):
        if before[key].needs_label and (values := before[key].listed()) and not any(map(after[key].admits, values)):
            yield key


def satisfied_by(node_labels: Object, allowed: dict[str, Allowed]) -> bool:
    present = {labels.SUCCESSORS.get(key, key): str(value) for key, value in node_labels.items()}
    return all(entry.admits(present.get(key)) for key, entry in allowed.items())


def implied_by_name(key: str, value: str) -> dict[str, str]:
    """The labels that the AWS provider reads out of the name of an instance type or a family."""
    family, dot, size = value.partition(".")
    implied = {key: value} | ({FAMILY: family, SIZE: size} if key == labels.INSTANCE_TYPE and dot else {})
    if parts := _FAMILY_PARTS.match(family):
        implied |= {CATEGORY: parts[1], GENERATION: parts[2]}
    return implied


def is_between(value: str, low: int | None, high: int | None) -> bool:
    """Whether a label's value is a number within the bounds that are given."""
    number = whole_number(value)
    return number is not None and (low is None or number >= low) and (high is None or number <= high)


def whole_number(value: str) -> int | None:
    return int(value) if re.fullmatch(r"[-+]?[0-9]{1,19}", value) else None
