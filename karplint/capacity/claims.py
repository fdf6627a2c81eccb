"""The replicas that need nodes, and a node from the moment that Karpenter plans it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol

from karplint.capacity.catalogue import TypeSet
from karplint.capacity.pods import HostPort, Pod
from karplint.capacity.pools import Launcher
from karplint.capacity.prices import HOURS_A_MONTH, Price
from karplint.capacity.values import NO_LABEL, Requirements, Values, one_of
from karplint.karpenter import labels
from karplint.karpenter.amounts import CPU, MEMORY, UNBOUNDED, Amounts
from karplint.kube import Taint


@dataclass(frozen=True, eq=False)
class Demand:
    """Replicas that are all alike."""

    name: str
    pod: Pod
    count: int

    def largest_first(self) -> tuple[int, int]:
        requests = dict(self.pod.requests)
        return -requests.get(CPU, 0), -requests.get(MEMORY, 0)


class NodeSite(Protocol):
    """A node, as constraints see it."""

    @property
    def taints(self) -> tuple[Taint, ...]: ...

    @property
    def pods(self) -> Counter[Any]: ...

    def values(self, key: str) -> Values | None:
        """What a label is, or may still become. None if nothing has narrowed it."""


@dataclass(eq=False)
class RunningNode:
    """One of the live cluster. Its pods count for constraints. A packing gives it no more of them."""

    labels: dict[str, str]
    taints: tuple[Taint, ...]
    pods: Counter[Demand] = field(default_factory=Counter)

    def values(self, key: str) -> Values:
        return one_of(self.labels[key]) if key in self.labels else NO_LABEL


@dataclass(eq=False)
class Claim:
    pool: Launcher
    number: int
    types: TypeSet
    """The types that the claim may still become. Empty if unknown; the claim then has room for anything."""
    narrowed: Requirements = field(default_factory=dict)
    requests: Amounts = field(default_factory=dict)
    """What the claim's pods request, without the daemons."""
    host_ports: tuple[HostPort, ...] = ()
    pods: Counter[Demand] = field(default_factory=Counter)
    size: int = 0
    turn: int = 0
    """The claim's place among the planned nodes of its size."""
    is_launched: bool = False
    price: Price | None = None
    most_cpu: int = UNBOUNDED
    """No pod that asks for more than this, or than `most_memory`, need be tried."""
    most_memory: int = UNBOUNDED

    @property
    def taints(self) -> tuple[Taint, ...]:
        return tuple(self.pool.taints)

    @property
    def row(self) -> int | None:
        """The claim's instance type, once launched."""
        return self.types.bit_length() - 1 if self.types and self.is_launched else None

    @property
    def instance_type(self) -> str | None:
        return self.pool.offer.catalogue.names[self.row] if self.pool.offer and self.row is not None else None

    @property
    def zone(self) -> str:
        return min(self.narrowed[labels.ZONE].listed, default="")

    def values(self, key: str) -> Values | None:
        if key == labels.HOSTNAME:
            return one_of(f"node {self.number}")
        if self.is_launched and self.types and self.pool.offer and key in self.pool.offer.type_labels:
            return one_of(*self.pool.offer.catalogue.values_among(key, self.types))
        return self.narrowed.get(key) or self.pool.requirements.get(key)

    def note_how_full(self) -> None:
        self.most_cpu, self.most_memory = (
            self.pool.most_allocatable(resource, self.types) - self.requests.get(resource, 0)
            for resource in (CPU, MEMORY)
        )


def price_per_month(nodes: Iterable[Claim]) -> float:
    """Of those that have a price."""
    return sum(node.price.per_hour for node in nodes if node.price) * HOURS_A_MONTH
