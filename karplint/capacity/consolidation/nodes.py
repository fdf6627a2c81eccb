"""A running node and its pods, as consolidation sees them."""

from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime

from karplint.capacity.claims import Demand
from karplint.capacity.consolidation.obstacles import Obstacle
from karplint.capacity.pods import HostPort
from karplint.capacity.prices import HOURS_A_MONTH, Price
from karplint.capacity.values import NO_LABEL, Values, one_of
from karplint.karpenter import labels
from karplint.karpenter.amounts import Amounts
from karplint.kube import Object, Taint
from karplint.kube.live import WorkloadId


@dataclass(frozen=True, eq=False)
class Replica(Demand):
    """Stands for all the pods of one owner that are alike."""

    owner: WorkloadId
    eviction_cost: float = 1
    obstacles: tuple[Obstacle, ...] = ()

    @property
    def moves(self) -> bool:
        """A DaemonSet's pod and a static pod go with their node."""
        return self.owner.kind not in ("DaemonSet", "Node")

    @property
    def has_preferences(self) -> bool:
        return bool(self.pod.preferences) or not all(one.is_required for one in self.pod.constraints)


@dataclass(eq=False)
class LiveNode:
    name: str
    labels: dict[str, str]
    taints: tuple[Taint, ...]
    allocatable: Amounts
    capacity: Amounts
    price: Price | None
    pods: Counter[Replica] = field(default_factory=Counter)
    free: Amounts = field(default_factory=dict)
    host_ports: list[HostPort] = field(default_factory=list)
    obstacles: tuple[Obstacle, ...] = ()
    """Its own, without those of its pods and its pool."""
    is_karpenters: bool = True
    is_initialized: bool = True
    is_ready: bool = True
    is_deleting: bool = False
    last_pod_event: datetime | None = None
    """None if Karpenter has marked the node as consolidatable, or if the export does not say."""
    cron_jobs: tuple[Object, ...] = ()
    """Those whose recent pods all ran here."""
    lifetime_left: float = 1
    """As a share of expireAfter."""
    disruption: float = 1
    """1, and the positive eviction costs of the pods that would move."""
    pods_to_move: int = 0
    eviction_cost: float = 0
    """Of all its pods."""

    @property
    def pool(self) -> str:
        return self.labels.get(labels.NODEPOOL, "")

    @property
    def instance_type(self) -> str:
        return self.labels.get(labels.INSTANCE_TYPE, "")

    @property
    def capacity_type(self) -> str:
        return capacity_type_in(self.labels)

    @property
    def per_hour(self) -> float:
        return self.price.per_hour if self.price else 0

    @property
    def per_month(self) -> float:
        return self.per_hour * HOURS_A_MONTH

    def values(self, key: str) -> Values:
        return one_of(self.labels[key]) if key in self.labels else NO_LABEL

    def use(self, resource: str) -> float:
        """The share of what the node leaves to pods that they request."""
        whole = self.allocatable.get(resource, 0)
        return 1 - self.free.get(resource, 0) / whole if whole > 0 else 0

    def take(self, replica: Replica, count: int) -> None:
        """A negative count takes pods off."""
        self.pods[replica] += count
        if not self.pods[replica]:
            del self.pods[replica]
        for resource, amount in replica.pod.requests:
            self.free[resource] = self.free.get(resource, 0) - amount * count
        self.host_ports += replica.pod.host_ports * count
        for port in replica.pod.host_ports * -count:
            self.host_ports.remove(port)
        self.eviction_cost += replica.eviction_cost * count
        if replica.moves:
            self.pods_to_move += count
            self.disruption += max(replica.eviction_cost, 0) * count

    def copy(self) -> "LiveNode":
        return replace(self, pods=self.pods.copy(), free=dict(self.free), host_ports=list(self.host_ports))


def capacity_type_in(node_labels: dict[str, str]) -> str:
    """A managed node group has a label of its own, with SPOT or ON_DEMAND."""
    of_a_group = node_labels.get("eks.amazonaws.com/capacityType", "on-demand").lower().replace("_", "-")
    return node_labels.get(labels.CAPACITY_TYPE, of_a_group)
