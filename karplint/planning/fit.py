"""What each pool of a cluster can launch, and the node that each workload gets."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from karplint.capacity import catalogue
from karplint.capacity.catalogue import TypeSet, rows_of
from karplint.capacity.pools import Launcher
from karplint.change.change import Change
from karplint.clusters.pods.fleet import ClusterFleet
from karplint.clusters.pods.intent import Intent
from karplint.clusters.pods.placements import Placements, Where, WorkloadPlacement
from karplint.clusters.pods.workloads import Workload
from karplint.karpenter import node_setup
from karplint.karpenter.amounts import CPU, MEMORY, MI, PODS, STORAGE, UNBOUNDED, Amounts
from karplint.model import Manifest
from karplint.planning.bill.result import NodeReport, Suggestion, Total
from karplint.planning.bill.suggestions import for_a_packing
from karplint.planning.bill.totals import running_total
from karplint.planning.circumstances import release_of
from karplint.planning.cost import FleetCost, PricedFleet
from karplint.planning.scaling import Ceiling, ceilings
from karplint.planning.waiting import PendingPod, pending_pods


@dataclass
class NodeFit:
    name: str
    price: float | None
    """In US dollars an hour."""
    allocatable: Amounts


@dataclass
class PoolFit:
    name: str
    instance_types: int | None
    """None if they are not known."""
    cpu: list[int] | None = None
    """The least and the most, in cores."""
    memory: list[int] | None = None
    """The least and the most, in bytes."""
    cheapest: NodeFit | None = None
    notes: list[str] = field(default_factory=list)
    types: list[NodeFit] | None = None
    """Only for a pool that was asked for by name."""


@dataclass
class WorkloadFit:
    kind: str
    name: str
    namespace: str
    where: Where
    pool: str | None = None
    instance_types: int | None = None
    cheapest: NodeFit | None = None
    reason: str = ""
    """Why it has no pool."""
    requests: Amounts = field(default_factory=dict)
    types: list[NodeFit] | None = None
    """Only for a workload that was asked for by name, as are the reasons."""
    reasons: dict[str, str] | None = None
    part: str = ""
    """For an object with several pod templates, such as a Ray cluster: which one."""
    replicas: int | None = None


@dataclass
class ClusterFit:
    name: str
    karpenter: str | None
    prices: str
    """Where and when they held."""
    pools: list[PoolFit]
    workloads: list[WorkloadFit]
    pending_pods: list[PendingPod]
    fleet: FleetCost | None
    """None where no workload is in sight, or only some were asked for."""
    running: Total | None = None
    """Karpenter's nodes in the live export."""
    ceilings: list[Ceiling] | None = None
    """None unless they were asked for, as are the suggestions."""
    suggestions: list[Suggestion] | None = None


def fit(
    change: Change,
    pool_names: Collection[str],
    workload_names: Collection[str],
    at_most: bool = False,
    suggests: bool = False,
    progress: Callable[[str], None] = lambda _message: None,
) -> ClusterFit:
    """With no names, all pools and workloads. With names, those in detail; and a pool's workloads with it."""
    cluster, shows_all = change.after, not pool_names and not workload_names
    placements = change.placements.at_most() if at_most else change.placements
    pools = [
        _pool_fit(pool, in_detail=not shows_all)
        for pool in sorted(placements.resources, key=lambda pool: pool.name)
        if shows_all or pool.name in pool_names
    ]
    workloads = []
    for workload in (found for found in placements.replicas.workloads if not found.is_a_daemon):
        placement, is_named = placements.of(workload), not names_of(workload).isdisjoint(workload_names)
        if shows_all or is_named or (placement.fit and placement.fit.pool.name in pool_names):
            workloads.append(_workload_fit(placement, placements, in_detail=is_named))
    workloads.sort(key=lambda found: (found.namespace, found.name, found.kind))
    release = release_of(cluster)
    own = cluster.settings.prices
    priced = f"{own.source.name}, or else " if own else ""
    waiting = [pod for pod in pending_pods(change) if shows_all or not names_of_pod(pod).isdisjoint(workload_names)]
    found = ClusterFit(cluster.name, release, priced + catalogue.built_in().priced, pools, workloads, waiting, None)
    found.running = running_total(change.running_fleet) if shows_all and change.running_fleet else None
    if (shows_all or at_most or suggests) and (fleet := ClusterFleet(placements)).workload_of:
        packed = PricedFleet(fleet)
        found.fleet = packed.cost
        found.ceilings = ceilings(fleet, packed.packing) if at_most and packed.packing else None
        found.suggestions = for_a_packing(fleet, packed.packing, progress) if suggests and packed.packing else None
    return found


def packed_nodes(change: Change, at_most: bool) -> list[NodeReport]:
    """None of them runs, so none has an action."""
    fleet = ClusterFleet(change.placements.at_most() if at_most else change.placements)
    return PricedFleet(fleet).node_reports() if fleet.workload_of else []


def pools_named(name: str, change: Change) -> list[PoolFit]:
    return [_pool_fit(pool, in_detail=False) for pool in change.placements.resources if pool.name == name]


def workloads_in(manifest: Manifest, change: Change) -> list[WorkloadFit]:
    placements = change.placements
    workloads = (workload for workload in placements.replicas.workloads if workload.manifest is manifest)
    return [_workload_fit(placements.of(workload), placements, in_detail=True) for workload in workloads]


def names_of(workload: Workload) -> set[str]:
    """Each way in which the command line may name it."""
    return _spellings(*workload.identity[:3])


def names_of_pod(pod: PendingPod | Manifest) -> set[str]:
    return _spellings(pod.namespace, "Pod", pod.name)


def _spellings(namespace: str, kind: str, name: str) -> set[str]:
    return {name, *(f"{prefix}/{name}" for prefix in (namespace, kind, kind.lower()) if prefix)}


def _pool_fit(pool: Launcher, in_detail: bool) -> PoolFit:
    if pool.offer is None:
        return PoolFit(pool.name, None, notes=[f"the instance types of {pool.provider.name} are not known"])
    if "spec" not in pool.obj:
        return PoolFit(pool.name, None, notes=["it is refused, or was not fully read; run karplint check"])
    notes = {
        "it is static: it keeps its replicas, and launches no node for a pod": pool.is_static,
        f"its limit on {pool.zero_limit} is zero": bool(pool.zero_limit),
        "it also asks for types that the catalogue lacks": pool.may_launch_unknown_types,
        "some of it is filled in later, and may leave fewer types": not pool.is_settled,
        "its class is not known, so nothing is taken off for the system": pool.setup == node_setup.UNKNOWN,
    }
    types, known = pool.launchable, pool.offer.catalogue
    found = PoolFit(pool.name, types.bit_count(), notes=[note for note, holds in notes.items() if holds])
    if types:
        cores, sizes = (list(map(int, known.values_among(key, types))) for key in (catalogue.CPU, catalogue.MEMORY))
        found.cpu, found.memory = [min(cores), max(cores)], [min(sizes) * MI, max(sizes) * MI]
    found.cheapest, found.types = _cheapest(pool, types), _nodes(pool, types) if in_detail else None
    return found


def _workload_fit(placement: WorkloadPlacement, placements: Placements, in_detail: bool) -> WorkloadFit:
    (namespace, kind, name, part), pod = placement.workload.identity, placement.pod
    found = WorkloadFit(kind, name, namespace, placement.where, reason=placement.doubt, part=part)
    found.replicas = placements.replicas.count(placement.workload)
    found.requests = {name: amount for name, amount in pod.requests if name != PODS} if pod else {}
    if placement.fit:
        pool, types = placement.fit
        found.pool = pool.name
        if types and "spec" in pool.obj:
            found.instance_types, found.cheapest = types.bit_count(), _cheapest(pool, types)
            found.types = _nodes(pool, types) if in_detail else None
    elif pod and placement.where is not Where.UNKNOWN:
        found.reason = placements.explain(pod)[0]
        is_open = placements.cluster.other_nodes is None
        if is_open and placements.intent_of(placement.workload) is Intent.NOT_SHOWN:
            found.reason += "; it may run on nodes that are not Karpenter's"
    if pod and in_detail:
        found.reasons = {miss.pool.name: str(miss) for miss in placements.misses(pod)}
    return found


def _cheapest(pool: Launcher, types: TypeSet) -> NodeFit | None:
    row = pool.list_prices.cheapest(types) if pool.offer else None
    return None if row is None else _node(pool, row)


def _nodes(pool: Launcher, types: TypeSet) -> list[NodeFit]:
    """The cheapest first."""
    nodes = (_node(pool, row) for row in rows_of(types))
    return sorted(nodes, key=lambda node: (node.price is None, node.price or 0, node.name))


def _node(pool: Launcher, row: int) -> NodeFit:
    assert pool.offer
    resources = (CPU, MEMORY, STORAGE, PODS, *catalogue.DEVICES, *pool.added)
    amounts = {resource: pool.allocatable(resource, row) for resource in resources}
    known = {resource: amount for resource, amount in amounts.items() if 0 < amount < UNBOUNDED}
    price = pool.list_prices.of(row)
    return NodeFit(pool.offer.catalogue.names[row], price.per_hour if price else None, known)
