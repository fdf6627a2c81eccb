"""What a pod asks of a node, and the order in which Karpenter gives its preferences up."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from karplint.capacity.constraints import REQUIRED, Constraint, Namespaces, Relation, constraints_of, preferences_in
from karplint.capacity.values import Requirements, Term, combined
from karplint.karpenter import Release, releases
from karplint.karpenter.amounts import CPU, MEMORY, PODS, Amounts, added, amounts_in
from karplint.karpenter.labels import ZONE
from karplint.kube import PREFER_NO_SCHEDULE, Object, Toleration, as_text, dig, entries, mapping, sequence, string
from karplint.kube.volumes import Volume

REQUIRED_TERMS = ("affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms")
TOLERATES_PREFERENCES = Toleration(effect=PREFER_NO_SCHEDULE)
# Controllers add these, and matchLabelKeys often names them.
_REVISION_LABELS = ("pod-template-hash", "controller-revision-hash", "rollouts-pod-template-hash")
_ALL_ADDRESSES = ("", "0.0.0.0", "::")

Terms = tuple[Term, ...]


class HostPort(NamedTuple):
    number: int
    protocol: str
    address: str

    def clashes_with(self, other: "HostPort") -> bool:
        overlaps = self.address in (other.address, *_ALL_ADDRESSES) or other.address in _ALL_ADDRESSES
        return (self.number, self.protocol) == (other.number, other.protocol) and overlaps


class Wish(NamedTuple):
    """What one attempt asks of a pool, apart from room."""

    terms: Terms
    tolerations: tuple[Toleration, ...]
    topology_keys: tuple[str, ...] = ()


class Attempt(NamedTuple):
    wish: Wish
    required: Terms
    """The terms of the wish, less those of preferences and volumes."""
    constraints: tuple[Constraint, ...]


class Pod(NamedTuple):
    selector: Terms
    alternatives: tuple[Terms, ...]
    """The required terms of its node affinity, of which one must hold. Never empty."""
    preferences: tuple[Terms, ...]
    """The heaviest first."""
    tolerations: tuple[Toleration, ...]
    requests: tuple[tuple[str, int], ...]
    host_ports: tuple[HostPort, ...]
    selects_by_field: bool
    namespace: str
    labels: tuple[tuple[str, str], ...]
    constraints: tuple[Constraint, ...]
    volume_terms: Terms = ()
    """The zones of each volume that cannot be in all of them."""

    @property
    def required_terms(self) -> Terms:
        return (*self.selector, *(term for alternative in self.alternatives for term in alternative))

    def attempts(self, with_preferences: bool, may_tolerate_preferences: bool) -> Iterator[Attempt]:
        """Each that Karpenter makes. What it has once given up, it does not try again."""
        preferences = self.preferences if with_preferences else ()
        constraints = [one for one in self.constraints if one.is_required or with_preferences]
        heaviest, last = preferences[0] if preferences else (), self.alternatives[-1]
        for alternative in self.alternatives:
            yield self._attempt(alternative, heaviest, constraints)
        for given_up in [one for one in constraints if not one.is_required and one.relation is not Relation.SPREAD]:
            constraints.remove(given_up)
            yield self._attempt(last, heaviest, constraints)
        for preference in (*preferences, ())[1:]:
            yield self._attempt(last, preference, constraints)
        for given_up in [one for one in constraints if not one.is_required]:
            constraints.remove(given_up)
            yield self._attempt(last, (), constraints)
        if may_tolerate_preferences:
            yield list(self.least_attempts())[-1]

    def least_attempts(self) -> Iterator[Attempt]:
        """One for each required term, with no preference."""
        required = [one for one in self.constraints if one.is_required]
        for alternative in self.alternatives:
            attempt = self._attempt(alternative, (), required)
            yield attempt._replace(wish=attempt.wish._replace(tolerations=(*self.tolerations, TOLERATES_PREFERENCES)))

    def without_preferences(self) -> "Pod":
        return self._replace(preferences=(), constraints=tuple(one for one in self.constraints if one.is_required))

    def required_in(self, attempt: Attempt, release: Release) -> Requirements:
        """The labels that bound the domains of the pod's constraints."""
        counts_volumes = release in releases.SPREADS_OVER_ZONES_OF_VOLUMES
        return combined((*attempt.required, *(self.volume_terms if counts_volumes else ())))

    def _attempt(self, alternative: Terms, preference: Terms, constraints: list[Constraint]) -> Attempt:
        required, keys = (*self.selector, *alternative), tuple(one.key for one in constraints)
        wish = Wish((*required, *preference, *self.volume_terms), self.tolerations, keys)
        return Attempt(wish, required, tuple(constraints))


def pod_of(template: Object, namespace: str = "", name: str = "", namespaces: Namespaces | None = None) -> Pod:
    """`template` has the pod's metadata and spec. `name` tells its workload apart from the others."""
    spec = mapping(template, "spec")
    required = [term for _, term in entries(spec, *REQUIRED_TERMS)]
    labels = {key: as_text(value) for key, value in mapping(template, "metadata", "labels").items()}
    labels = dict.fromkeys(_REVISION_LABELS, name) | labels
    return Pod(
        selector=tuple(Term.of_label(key, value) for key, value in mapping(spec, "nodeSelector").items()),
        alternatives=tuple(map(_expressions, required)) or ((),),
        preferences=tuple(_expressions(term.get("preference")) for _, term in preferences_in(spec, "nodeAffinity")),
        tolerations=tuple(Toleration.of(toleration) for _, toleration in entries(spec, "tolerations")),
        requests=tuple(requests_of(spec).items()),
        host_ports=tuple(_host_ports(spec)),
        selects_by_field=any(term.get("matchFields") for term in required),
        namespace=namespace,
        labels=tuple(labels.items()),
        constraints=tuple(one for one in constraints_of(spec, namespace, labels, namespaces or {}) if one.key),
    )


def zones_of(volumes: Iterable[Volume]) -> Terms:
    return tuple({Term(ZONE, "In", volume.zones): None for volume in volumes if volume.zones})


def requests_of(spec: Object) -> Amounts:
    """Init containers run one at a time, before the others. A sidecar is one that goes on running."""
    running: Amounts = {}
    peak: Amounts = {}
    for container in sequence(spec, "initContainers"):
        at_this_step = added(running, _requests(container))
        peak |= {name: max(amount, peak.get(name, 0)) for name, amount in at_this_step.items()}
        if string(container, "restartPolicy") == "Always":
            running = at_this_step
    for container in sequence(spec, "containers"):
        running = added(running, _requests(container))
    total = running | {name: max(amount, running.get(name, 0)) for name, amount in peak.items()}
    if "resources" in spec:
        for_the_pod = amounts_in(dig(spec, "resources", "limits")) | total
        for_the_pod |= amounts_in(dig(spec, "resources", "requests"))
        total |= {name: for_the_pod[name] for name in (CPU, MEMORY) if name in for_the_pod}
    total = added(total, amounts_in(spec.get("overhead"))) | {PODS: 1}
    return {name: amount for name, amount in total.items() if amount > 0}


def _requests(container: Any) -> Amounts:
    """The API server fills in a missing request with the limit."""
    resources = mapping(container, "resources")
    return amounts_in(mapping(resources, "limits") | mapping(resources, "requests"))


def _expressions(term: Any) -> Terms:
    return tuple(Term.of_expression(expression) for _, expression in entries(term, "matchExpressions"))


def _host_ports(spec: Object) -> Iterator[HostPort]:
    field = "containerPort" if spec.get("hostNetwork") is True else "hostPort"
    for container in sequence(spec, "containers"):
        for port in sequence(container, "ports"):
            if type(number := dig(port, field)) is int and number:
                yield HostPort(number, string(port, "protocol") or "TCP", string(port, "hostIP"))
