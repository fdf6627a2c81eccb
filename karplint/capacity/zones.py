"""The zones in which each pool can launch, and the values that Karpenter knows of a topology key."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from karplint.capacity.pods import Pod
from karplint.capacity.pools import Launcher
from karplint.capacity.values import ANY_VALUE
from karplint.karpenter import labels

LEAST_ASSUMED, MOST_IN_A_REGION = 3, 6
_ASSUMED = "assumed zone "


class Zones:
    def __init__(self, names: Sequence[str], by_pool: Mapping[str, Sequence[str]] | None = None) -> None:
        """`by_pool` has the zones of a pool's subnets, where those are known."""
        self.names, self.by_pool = tuple(names), by_pool or {}
        self._domains: dict[tuple[Launcher, str], list[str]] = {}

    def of(self, pool: Launcher) -> list[str]:
        return self.domains(pool, labels.ZONE)

    def domains(self, pool: Launcher, key: str) -> list[str]:
        if (pool, key) not in self._domains:
            allowed = pool.requirements.get(key, ANY_VALUE)
            self._domains[pool, key] = list(filter(allowed.has, self._offered(pool, key)))
        return self._domains[pool, key]

    def _offered(self, pool: Launcher, key: str) -> Iterable[str]:
        if key == labels.ZONE:
            return self.by_pool.get(pool.name, self.names)
        if pool.offer and key in pool.offer.type_labels:
            return pool.offer.catalogue.values_among(key, pool.offer.types)
        known = (pool.offer and pool.offer.shared_labels.get(key), pool.requirements.get(key))
        return next((sorted(values.listed) for values in known if values and not values.is_complement), ())


def named_by(pools: Iterable[Launcher], pods: Iterable[Pod]) -> list[str]:
    of_pods = (term for pod in pods for term in (*pod.required_terms, *pod.volume_terms))
    terms = chain((term for pool in pools for term in pool.terms.values()), of_pods)
    return sorted({zone for term in terms if term.label == labels.ZONE for zone in term.values if zone})


def at_least(count: int, named: Sequence[str]) -> list[str]:
    return [*named, *(f"{_ASSUMED}{number}" for number in range(len(named) + 1, count + 1))]


def is_assumed(zone: str) -> bool:
    return zone.startswith(_ASSUMED)
