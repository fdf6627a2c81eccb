"""What a pod asks about the places of other pods: topology spread, pod affinity and pod anti-affinity."""

from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from karplint.capacity.values import Term
from karplint.kube import KeyPath, Object, entries, mapping, sequence, string
from karplint.kube.selectors import meets, selector_terms

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
Namespaces = Mapping[str, Object]
"""The labels of each namespace."""


class Relation(StrEnum):
    SPREAD = "topologySpreadConstraints"
    AFFINITY = "podAffinity"
    ANTI_AFFINITY = "podAntiAffinity"


class PodSelection(NamedTuple):
    """The pods that a constraint counts."""

    namespaces: frozenset[str] | None
    """None stands for all."""
    terms: tuple[Term, ...]

    def takes(self, namespace: str, labels: Mapping[str, str]) -> bool:
        if self.namespaces is not None and namespace not in self.namespaces:
            return False
        return all(_holds(term, labels.get(term.key)) for term in self.terms)


NO_PODS = PodSelection(frozenset(), ())


class Constraint(NamedTuple):
    relation: Relation
    key: str
    selection: PodSelection
    is_required: bool
    path: KeyPath
    """In the pod's spec."""
    max_skew: int = 0
    min_domains: int = 0
    honours_taints: bool = False
    honours_affinity: bool = True


def constraints_of(spec: Object, namespace: str, labels: Object, namespaces: Namespaces) -> Iterator[Constraint]:
    """A pod's constraints. The preferred ones come in the order in which Karpenter gives them up."""
    for relation in (one for one in (Relation.AFFINITY, Relation.ANTI_AFFINITY) if one in mapping(spec, "affinity")):
        required = list(entries(spec, "affinity", relation.value, REQUIRED))
        preferred = [(path, mapping(one, "podAffinityTerm")) for path, one in preferences_in(spec, relation.value)]
        for path, term in (*required, *preferred):
            selection = _selection(term, _namespaces(term, namespace, namespaces), labels)
            yield Constraint(relation, _key(term), selection, REQUIRED in path, path)
    for path, spread in entries(spec, Relation.SPREAD.value):
        yield Constraint(
            Relation.SPREAD,
            _key(spread),
            _selection(spread, frozenset([namespace]), labels),
            is_required=spread.get("whenUnsatisfiable") != "ScheduleAnyway",
            path=path,
            max_skew=max(_number(spread.get("maxSkew")), 1),
            min_domains=_number(spread.get("minDomains")),
            honours_taints=spread.get("nodeTaintsPolicy") == "Honor",
            honours_affinity=spread.get("nodeAffinityPolicy") != "Ignore",
        )


def preferences_in(spec: Object, affinity: str) -> list[tuple[KeyPath, Object]]:
    """The preferred terms of one kind of affinity, the heaviest first."""
    return sorted(entries(spec, "affinity", affinity, _PREFERRED), key=lambda pair: -_number(pair[1].get("weight")))


def _key(constraint: Object) -> str:
    return Term(string(constraint, "topologyKey"), "").label


def _selection(constraint: Object, namespaces: frozenset[str] | None, labels: Object) -> PodSelection:
    selector = constraint.get("labelSelector")
    if type(selector) is not dict:
        return NO_PODS
    terms = list(map(Term.of_expression, selector_terms(selector)))
    for field, operator in (("matchLabelKeys", "In"), ("mismatchLabelKeys", "NotIn")):
        keys = (key for key in sequence(constraint, field) if type(key) is str and key in labels)
        terms += [Term(key, operator, (labels[key],)) for key in keys]
    return PodSelection(namespaces, tuple(sorted(terms)))


def _namespaces(term: Object, own: str, known: Namespaces) -> frozenset[str] | None:
    listed = {name for name in sequence(term, "namespaces") if type(name) is str}
    if type(selector := term.get("namespaceSelector")) is not dict:
        return frozenset(listed or [own])
    if not (wanted := selector_terms(selector)):
        return None
    for name, labels in known.items():
        if all(meets(labels | {"kubernetes.io/metadata.name": name}, one) for one in wanted):
            listed.add(name)
    return frozenset(listed)


def _holds(term: Term, value: str | None) -> bool:
    if term.operator in ("In", "NotIn"):
        return (value in term.values) == (term.operator == "In")
    return (value is not None) == (term.operator == "Exists")


def _number(written: Any) -> int:
    return written if type(written) is int else 0
