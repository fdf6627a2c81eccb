"""`karplint.instance_types`, `karplint.schedule` and `karplint.fleet`, which take plain objects."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from karplint.capacity import capacity, overlays, zones
from karplint.capacity.catalogue import rows_of
from karplint.capacity.claims import Claim, Demand
from karplint.capacity.obstacles import miss_of
from karplint.capacity.overlays import NodeOverlay
from karplint.capacity.packing import Packing
from karplint.capacity.pods import Pod, pod_of, zones_of
from karplint.capacity.pools import CLAIM, Launcher
from karplint.capacity.scheduler import Scheduler
from karplint.capacity.settings import Settings
from karplint.capacity.values import NO_LABEL
from karplint.capacity.zones import Zones
from karplint.karpenter import Release, kubelet, labels, node_setup, providers, releases
from karplint.karpenter.amounts import UNBOUNDED
from karplint.kube import Object, api_of, dig, mapping, string, volumes, workloads
from karplint.system import KarplintError


@dataclass(frozen=True)
class InstanceType:
    name: str
    labels: dict[str, str]
    allocatable: dict[str, int]
    """In millicores, bytes and counts, without zeros."""


@dataclass(frozen=True)
class Placement:
    pool: str | None
    instance_types: list[str]
    """Empty for a provider whose instance types are not known."""
    reasons: dict[str, str]
    """For each pool that has no node for the pod, why not."""


@dataclass(frozen=True)
class FleetNode:
    pool: str
    type: str | None
    """None for a provider whose instance types are not known."""
    zone: str
    pods: dict[str, int]
    """A count for each workload's name."""
    price_per_hour: float | None


@dataclass(frozen=True)
class Fleet:
    nodes: list[FleetNode]
    pending: dict[str, int]
    """A count for each workload that has replicas with no node."""
    price_per_hour: float
    """In US dollars, of the nodes that have a price."""


def instance_types(
    obj: Object, node_class: Object | None, release: Release, settings: Mapping[str, Any] | None
) -> list[InstanceType]:
    pool = _pool(obj, node_class, release, Settings.of_chart_values(settings or {}))
    if pool.offer is None:
        raise KarplintError(f"only EC2's instance types are known, not those of {pool.provider.name}")
    return types_of(pool)


def types_of(pool: Launcher) -> list[InstanceType]:
    """The types that a pool can launch, by name."""
    if pool.offer is None:
        return []
    known, shared = pool.offer.catalogue, pool.offer.shared_labels
    keys = sorted(key for key in pool.offer.type_labels if pool.may_give(key))
    given = {key: shared.get(key, NO_LABEL).listed for key in (labels.OS, labels.WINDOWS_BUILD)}
    fixed = {key: min(values) for key, values in given.items() if values}
    found = []
    for row in rows_of(pool.launchable):
        own = fixed | known.labels_of(row, keys)
        if pool.setup.is_windows and own[labels.ARCH] == "arm64":
            del own[labels.OS]
        amounts = {resource: pool.allocatable(resource, row) for resource in (*capacity.RESOURCES, *pool.added)}
        allocatable = {resource: amount for resource, amount in amounts.items() if 0 < amount < UNBOUNDED}
        found.append(InstanceType(known.names[row], own, allocatable))
    return sorted(found, key=lambda instance_type: instance_type.name)


def schedule(
    workload: Object, objects: Iterable[Object], release: Release, settings: Mapping[str, Any] | None
) -> Placement:
    cluster = Objects((obj for obj in objects if obj != workload), release, Settings.of_chart_values(settings or {}))
    demand = next(cluster.demands_of(mapping(workload)), None)
    if demand is None:
        raise KarplintError(f"{string(workload, 'kind') or 'the workload'} has no pod template")
    scheduler, pod = cluster.scheduler, demand.pod
    reasons = {pool.name: "the pool is static, and launches no node for a pod" for pool in cluster.static.pools}
    fit, refusal = scheduler.schedule(pod), scheduler.refusal(pod)
    for pool in scheduler.pools:
        if why := refusal.why if refusal else miss_of(scheduler, pool, pod):
            reasons[pool.name] = str(why)
    names = fit.pool.offer.catalogue.names_of(fit.types) if fit and fit.pool.offer else []
    return Placement(fit.pool.name if fit else None, names, cluster.not_ready | reasons)


def fleet(
    objects: Iterable[Object], release: Release, zone_names: Iterable[str] | None, settings: Mapping[str, Any] | None
) -> Fleet:
    cluster = Objects(objects, release, Settings.of_chart_values(settings or {}))
    demands = [one for obj in cluster.all if obj.get("kind") != "DaemonSet" for one in cluster.demands_of(obj)]
    known = zones_for(zone_names, (*cluster.scheduler.pools, *cluster.static.pools), (one.pod for one in demands))
    packing = Packing(cluster.scheduler, demands, known, cluster.static)
    nodes = list(map(_node, packing.nodes))
    return Fleet(nodes, _by_name(packing.pending), math.fsum(node.price_per_hour or 0 for node in nodes))


def zones_for(
    names: Iterable[str] | None, pools: Iterable[Launcher], pods: Iterable[Pod], seen: Iterable[str] = ()
) -> Zones:
    """Without `names`, those that were seen or are named, and at least three."""
    if isinstance(names, str):
        raise KarplintError(f"zones must be a list of names, such as [{names!r}]")
    if names is None:
        return Zones(zones.at_least(zones.LEAST_ASSUMED, sorted({*seen, *zones.named_by(pools, pods)})))
    return Zones(sorted(set(names)))


def _node(claim: Claim) -> FleetNode:
    return FleetNode(
        claim.pool.name,
        claim.instance_type,
        claim.zone,
        _by_name(claim.pods),
        claim.price.per_hour if claim.price else None,
    )


def _by_name(counts: Mapping[Demand, int]) -> dict[str, int]:
    totals: dict[str, int] = {}
    for demand, count in counts.items():
        totals[demand.name] = totals.get(demand.name, 0) + count
    return totals


class Objects:
    """The objects of one cluster, as the scheduler needs them."""

    def __init__(
        self, objects: Iterable[Object], release: Release, settings: Settings, needs_classes: bool = True
    ) -> None:
        self.all = [obj for obj in objects if type(obj) is dict]
        stored = self._of_kind(*volumes.KINDS)
        self._storage = volumes.Storage(stored, map(_namespace, stored))
        self._namespaces = {_name(obj): mapping(obj, "metadata", "labels") for obj in self._of_kind("Namespace")}
        scalers = self._of_kind(*workloads.AUTOSCALERS)
        self._autoscalers = {(_namespace(obj), *workloads.scaled_by(obj)): obj for obj in scalers}
        self.not_ready: dict[str, str] = {}
        pools = list(self._ready_pools(release, settings, needs_classes))
        daemons = [one.pod for obj in self._of_kind("DaemonSet") for one in self.demands_of(obj)]
        self.scheduler = Scheduler((pool for pool in pools if not pool.is_static), daemons)
        self.static = Scheduler((pool for pool in pools if pool.is_static), daemons)

    def demands_of(self, obj: Object) -> Iterator[Demand]:
        namespace, name, kind = _namespace(obj), _name(obj), string(obj, "kind")
        for template in workloads.templates_in(obj):
            pod = pod_of(template.pod, namespace, f"{kind} {name}", self._namespaces)
            count = workloads.least_replicas(template, self._autoscalers.get((namespace, kind, name))) or 0
            for found, alike in self._storage.by_replica(obj, template, namespace, count):
                yield Demand(name, pod._replace(volume_terms=zones_of(found)), alike)

    def _ready_pools(self, release: Release, settings: Settings, needs_classes: bool) -> Iterator[Launcher]:
        classes = {
            (obj["kind"], _name(obj)): obj for obj in self._of_kind(*(kind for _, kind in providers.BY_CLASS_KIND))
        }
        added = overlays.strongest_first(self._of_kind("NodeOverlay") if release in releases.SERVES_OVERLAYS else ())
        for obj in self._of_kind("NodePool"):
            provider, class_name = _provider(obj), string(obj, *CLAIM, "nodeClassRef", "name")
            node_class = classes.get((provider.class_kind.kind, class_name))
            pool = _pool(obj, node_class, release, settings, added)
            pool.is_static &= release in releases.HAS_STATIC_POOLS
            if needs_classes and provider.has_modelled_class and node_class is None:
                self.not_ready[pool.name] = f"the pool is not ready: its class {class_name} is not among the objects"
            else:
                yield pool

    def _of_kind(self, *kinds: str) -> list[Object]:
        return [obj for obj in self.all if obj.get("kind") in kinds]


def _provider(pool: Object) -> providers.Provider:
    return providers.provider_of(providers.class_kind(mapping(pool, *CLAIM, "nodeClassRef")))


def _name(obj: Object) -> str:
    return string(obj, "metadata", "name")


def _namespace(obj: Object) -> str:
    return string(obj, "metadata", "namespace") or "default"


def _pool(
    obj: Object, node_class: Object | None, release: Release, settings: Settings, added: Sequence[NodeOverlay] = ()
) -> Launcher:
    if string(obj, "kind") != "NodePool":
        raise KarplintError(f"the pool must be a NodePool, not {string(obj, 'kind') or 'an object without a kind'}")
    provider = _provider(obj)
    converting = min(release, releases.LAST_CONVERTING)
    reading = converting if api_of(obj)[1] == "v1beta1" else release
    block = kubelet.effective(kubelet.carried_by(obj, converting), dig(node_class, "spec", "kubelet"), reading)
    setup = (provider.node_setup or node_setup.of_class)(dig(node_class, "spec"), block)
    return Launcher(obj, setup, provider, release, settings, added)
