"""What a pod asks of a node, and the order in which Karpenter gives its preferences up."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from karplint.karpenter.scheduling.amounts import CPU, MEMORY, PODS, Amounts, added, amounts_in
from karplint.karpenter.scheduling.values import Term
from karplint.kube.objects import Object, dig, entries, mapping, sequence, string
from karplint.kube.taints import PREFER_NO_SCHEDULE, Toleration

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
REQUIRED_TERMS = ("affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms")
TOLERATES_PREFERENCES = Toleration(effect=PREFER_NO_SCHEDULE)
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


class Pod(NamedTuple):
    selector: Terms
    alternatives: tuple[Terms, ...]
    """The required terms of its node affinity, of which one must hold. Never empty."""
    preferences: tuple[Terms, ...]
    """The heaviest first."""
    tolerations: tuple[Toleration, ...]
    topology_keys: tuple[str, ...]
    preferred_topology_keys: tuple[str, ...]
    requests: tuple[tuple[str, int], ...]
    host_ports: tuple[HostPort, ...]
    selects_by_field: bool

    @property
    def required_terms(self) -> Terms:
        return (*self.selector, *(term for alternative in self.alternatives for term in alternative))

    def wishes(self, with_preferences: bool, may_tolerate_preferences: bool) -> Iterator[Wish]:
        """Each attempt that Karpenter makes. What it has once given up, it does not try again."""
        preferences = self.preferences if with_preferences else ()
        preferred_keys = self.preferred_topology_keys if with_preferences else ()
        keys = (*self.topology_keys, *preferred_keys)
        for alternative in self.alternatives:
            yield Wish((*self.selector, *alternative, *(preferences[0] if preferences else ())), self.tolerations, keys)
        required = (*self.selector, *self.alternatives[-1])
        for preference in (*preferences, ())[1:]:
            yield Wish((*required, *preference), self.tolerations, keys)
        for dropped in range(1, len(preferred_keys) + 1):
            yield Wish(required, self.tolerations, (*self.topology_keys, *preferred_keys[dropped:]))
        if may_tolerate_preferences:
            yield self.least_wish(self.alternatives[-1])

    def least_wish(self, alternative: Terms) -> Wish:
        return Wish((*self.selector, *alternative), (*self.tolerations, TOLERATES_PREFERENCES), self.topology_keys)


def pod_of(spec: Object) -> Pod:
    required = [term for _, term in entries(spec, *REQUIRED_TERMS)]
    preferred = sorted((term for _, term in entries(spec, "affinity", "nodeAffinity", PREFERRED)), key=_lightness)
    spreads = [spread for _, spread in entries(spec, "topologySpreadConstraints")]
    soft = [spread for spread in spreads if spread.get("whenUnsatisfiable") == "ScheduleAnyway"]
    hard = [spread for spread in spreads if spread.get("whenUnsatisfiable") != "ScheduleAnyway"]
    hard += [
        term for kind in ("podAffinity", "podAntiAffinity") for _, term in entries(spec, "affinity", kind, REQUIRED)
    ]
    return Pod(
        selector=tuple(Term.of_label(key, value) for key, value in mapping(spec, "nodeSelector").items()),
        alternatives=tuple(map(_expressions, required)) or ((),),
        preferences=tuple(_expressions(term.get("preference")) for term in preferred),
        tolerations=tuple(Toleration.of(toleration) for _, toleration in entries(spec, "tolerations")),
        topology_keys=_topology_keys(hard),
        preferred_topology_keys=_topology_keys(soft),
        requests=tuple(requests_of(spec).items()),
        host_ports=tuple(_host_ports(spec)),
        selects_by_field=any(term.get("matchFields") for term in required),
    )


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
        for_the_pod = (
            amounts_in(dig(spec, "resources", "limits")) | total | amounts_in(dig(spec, "resources", "requests"))
        )
        total |= {name: for_the_pod[name] for name in (CPU, MEMORY) if name in for_the_pod}
    total = added(total, amounts_in(spec.get("overhead"))) | {PODS: 1}
    return {name: amount for name, amount in total.items() if amount > 0}


def _requests(container: Any) -> Amounts:
    """The API server fills in a missing request with the limit."""
    resources = mapping(container, "resources")
    return amounts_in(mapping(resources, "limits") | mapping(resources, "requests"))


def _expressions(term: Any) -> Terms:
    return tuple(Term.of_expression(expression) for _, expression in entries(term, "matchExpressions"))


def _lightness(preference: Object) -> int:
    weight = preference.get("weight")
    return -weight if type(weight) is int else 0


def _topology_keys(constraints: list[Object]) -> tuple[str, ...]:
    return tuple(filter(None, (string(constraint, "topologyKey") for constraint in constraints)))


def _host_ports(spec: Object) -> Iterator[HostPort]:
    field = "containerPort" if spec.get("hostNetwork") is True else "hostPort"
    for container in sequence(spec, "containers"):
        for port in sequence(container, "ports"):
            if type(number := dig(port, field)) is int and number:
                yield HostPort(number, string(port, "protocol") or "TCP", string(port, "hostIP"))
