"""Finds the pool that launches a node for a pod, and the instance types that the node may have."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from karplint.capacity import daemons, overlays
from karplint.capacity.catalogue import TypeSet
from karplint.capacity.daemons import Overhead, clashing_label
from karplint.capacity.pods import Attempt, Pod, Wish
from karplint.capacity.pools import Launcher
from karplint.capacity.values import ANY_VALUE, NO_LABEL, Requirements, Term, combined, values_of
from karplint.karpenter import Release, labels, releases
from karplint.karpenter.amounts import Amounts
from karplint.kube import PREFER_NO_SCHEDULE, Toleration, untolerated


class Fit(NamedTuple):
    pool: Launcher
    types: TypeSet
    """Empty if they are not known: those of another provider, or those that the catalogue lacks."""


class Match(NamedTuple):
    """A pool whose labels and taints suit a pod."""

    pool: Launcher
    types: TypeSet
    may_use_unknown_types: bool
    narrowed: Requirements


class Refusal(NamedTuple):
    term: Term | None
    why: str


class Scheduler:
    def __init__(self, pools: Iterable[Launcher], daemon_pods: Sequence[Pod] = ()) -> None:
        self.pools = sorted(pools, key=lambda pool: overlays.precedence(pool.obj), reverse=True)
        self.daemon_pods = daemon_pods
        self._has_soft_taints = any(taint.effect == PREFER_NO_SCHEDULE for pool in self.pools for taint in pool.taints)
        self._matches: dict[Wish, list[Match]] = {}
        self._tolerated: dict[tuple[Toleration, ...], list[Launcher]] = {}

    def schedule(self, pod: Pod) -> Fit | None:
        return next((fit for attempt in self.attempts(pod) for fit in self.fits(pod, attempt.wish)), None)

    def refusal(self, pod: Pod) -> Refusal | None:
        """Why Karpenter does not even try."""
        return _refusal(pod, self.pools[0].release) if self.pools else None

    def every_fit(self, pod: Pod) -> Iterator[Fit]:
        """Each pool that has a node for the pod if its preferences are set aside, once for each required term."""
        for wish, *_ in pod.least_attempts():
            # Equal wishes are matched only once.
            yield from self.fits(pod, wish if self._has_soft_taints else wish._replace(tolerations=pod.tolerations))

    def attempts(self, pod: Pod) -> Iterator[Attempt]:
        """Karpenter makes none for a pod that it refuses."""
        if self.refusal(pod):
            return iter(())
        with_preferences = not (self.pools and self.pools[0].settings.ignores_preferences)
        return pod.attempts(with_preferences, self._has_soft_taints)

    def matches(self, wish: Wish) -> list[Match]:
        if (found := self._matches.get(wish)) is None:
            wanted, pools = combined(wish.terms), self._tolerated_by(wish.tolerations)
            found = self._matches[wish] = list(filter(None, (self._match(pool, wish, wanted) for pool in pools)))
        return found

    def fits(self, pod: Pod, wish: Wish) -> Iterator[Fit]:
        for pool, types, may_use_unknown_types, _ in self.matches(wish):
            types = types and self.with_room(pool, types, pod)
            if types and not (pool.min_values and pool.lacking_values(types)):
                yield Fit(pool, types)
            elif may_use_unknown_types and not self.taken_port(pool, pod):
                yield Fit(pool, 0)

    def with_room(self, pool: Launcher, types: TypeSet, pod: Pod, beside: Amounts | None = None) -> TypeSet:
        """The types that hold the pod beside the daemons, and beside what other pods request."""
        found = 0
        for overhead in self.overheads[pool]:
            left = 0 if _clashing_port(pod, overhead) else types & overhead.types
            for resource, amount in pod.requests:
                taken = overhead.requests.get(resource, 0) + (beside.get(resource, 0) if beside else 0)
                left = left and left & pool.having(resource, amount + taken)
            for resource, amount in () if beside else overhead.requests.items():
                left = left and left & pool.having(resource, amount)
            found |= left
        return found

    def taken_port(self, pool: Launcher, pod: Pod) -> int:
        """A host port of the pod that a daemon has on every node of a pool. Zero if there is none."""
        ports = [_clashing_port(pod, overhead) for overhead in self.overheads[pool]]
        return ports[0] if all(ports) else 0

    def lacking_domain(self, pool: Launcher, wish: Wish, narrowed: Requirements) -> str:
        """A topology key of the pod for which no value of the pool's nodes is known. Empty if there is none."""
        for key in wish.topology_keys:
            values = narrowed.get(key) or pool.requirements.get(key)
            if key == labels.HOSTNAME or key in pool.open_labels or (pool.may_give(key) and values != NO_LABEL):
                continue
            if values is None or not any(map(values.has, self._domains.get(key, ()))):
                return key
        return ""

    @cached_property
    def overheads(self) -> dict[Launcher, list[Overhead]]:
        return daemons.overheads(self.pools, self.daemon_pods)

    def _tolerated_by(self, tolerations: tuple[Toleration, ...]) -> list[Launcher]:
        if tolerations not in self._tolerated:
            self._tolerated[tolerations] = [pool for pool in self.pools if not untolerated(pool.taints, tolerations)]
        return self._tolerated[tolerations]

    def _match(self, pool: Launcher, wish: Wish, wanted: Requirements) -> Match | None:
        if clashing_label(pool, wanted):
            return None
        narrowed = narrow(pool, wanted)
        if wish.topology_keys and self.lacking_domain(pool, wish, narrowed):
            return None
        types = pool.launchable & pool.matching(narrowed)
        may_use_unknown_types = (
            pool.may_launch_unknown_types or pool.wants_unknown_types(narrowed)
        ) and not pool.zero_limit
        return Match(pool, types, may_use_unknown_types, narrowed) if types or may_use_unknown_types else None

    @cached_property
    def _domains(self) -> dict[str, set[str]]:
        """The values of each label that any pool names."""
        domains: dict[str, set[str]] = {}
        for pool in self.pools:
            for key, values in pool.requirements.items():
                domains.setdefault(key, set()).update(values.listed)
        return domains


def _refusal(pod: Pod, release: Release) -> Refusal | None:
    if pod.selects_by_field:
        return Refusal(None, "Karpenter ignores a pod that selects nodes with matchFields")
    for term in pod.required_terms:
        if release > releases.NEWEST and term.key.startswith(f"{labels.AWS_DOMAIN}/"):
            continue  # The label may have been added since.
        if why := labels.restriction(term.label, "NodeClaim", releases.stored_version(release), release, False):
            return Refusal(term, f"Karpenter ignores a pod that selects {term.key}, {why}")
    for term in (*pod.selector, *pod.alternatives[0]):
        if term.key == labels.NODEPOOL and values_of(term) == NO_LABEL:
            return Refusal(term, "it asks for a node that is not Karpenter's")
    return None


def narrow(pool: Launcher, wanted: Requirements) -> Requirements:
    """What is left of a pool's requirements on the labels that a pod selects."""
    own = pool.requirements
    return {
        key: own[key].common(values) if own.get(key, ANY_VALUE) != ANY_VALUE else values
        for key, values in wanted.items()
    }


def _clashing_port(pod: Pod, overhead: Overhead) -> int:
    return next((port.number for port in pod.host_ports if any(map(port.clashes_with, overhead.host_ports))), 0)
