"""Pools whose nodes stay nearly empty, because their pods keep apart."""

from collections.abc import Iterator

from karplint.capacity import catalogue, widening
from karplint.capacity.claims import Claim, Demand, price_per_month
from karplint.capacity.constraints import Constraint, Relation
from karplint.capacity.packing import Packing
from karplint.capacity.planning import TooLargeError
from karplint.capacity.pods import Pod
from karplint.capacity.pools import Launcher
from karplint.capacity.values import some_of
from karplint.checks.problem import Problem, Related
from karplint.checks.workload import pending
from karplint.clusters.pods.fleet import ClusterFleet
from karplint.clusters.pods.placements import Placements
from karplint.karpenter import labels, releases
from karplint.karpenter.amounts import CPU, MEMORY, PODS
from karplint.report.words import counted, dollars

# Workloads that are out of sight may well fill fewer nodes than this.
_LEAST_NODES = 5
_MOST_USE = 0.25
_LARGE_FROM_CORES = 8
_LEAST_SAVING = 200


def idle_capacity(placements: Placements) -> Iterator[Problem]:
    suspects = {
        one.fit.pool: None
        for one, _ in placements.meant_for_karpenter
        if one.fit and one.pod and not one.workload.runs_to_completion and _may_leave_idle(one.pod, one.fit.pool)
        if (placements.replicas.count(one.workload) or 0) >= _LEAST_NODES
    }
    if not suspects:
        return
    fleet = ClusterFleet(placements)
    try:
        packing = fleet.pack()
        yield from filter(None, (_of_pool(pool, fleet, packing) for pool in suspects))
    except TooLargeError:
        return  # `karplint fit` says that the fleet is past the limit.


def _apart_by_node(pod: Pod) -> list[Constraint]:
    return [one for one in pod.constraints if one.key == labels.HOSTNAME and one.relation is not Relation.AFFINITY]


def _least_cores(pool: Launcher) -> int:
    assert pool.offer
    return min(map(int, pool.offer.catalogue.values_among(catalogue.CPU, pool.launchable)), default=0)


def _may_leave_idle(pod: Pod, pool: Launcher) -> bool:
    if not (apart := _apart_by_node(pod)) or not pool.offer or not pool.is_settled or pool.is_static:
        return False
    return not all(one.is_required for one in apart) or _least_cores(pool) >= _LARGE_FROM_CORES


def _of_pool(pool: Launcher, fleet: ClusterFleet, packing: Packing) -> Problem | None:
    nodes = [node for node in packing.nodes if node.pool is pool]
    demands = dict.fromkeys(demand for node in nodes for demand in node.pods)
    resources = {resource for demand in demands for resource, _ in demand.pod.requests}
    # What a pod without requests takes is not known.
    is_known = all(node.price for node in nodes) and all(
        dict(one.pod.requests).keys() & {CPU, MEMORY} for one in demands
    )
    is_left_out = any((fit := fleet.placements.of(one).fit) is None or fit.pool is pool for one in fleet.unknown)
    if len(nodes) < _LEAST_NODES or not is_known or is_left_out:
        return None
    use = max(packing.use_of(nodes, resource) for resource in resources - {PODS})
    price = price_per_month(nodes)
    if use >= _MOST_USE or packing.use_of(nodes, PODS) > 2 * _MOST_USE:
        return None
    widest = max((one for one in demands if _apart_by_node(one.pod)), key=lambda one: one.count, default=None)
    remedies = [*_smaller(pool, fleet, packing), *_without_preferences(widest, fleet, packing)] if widest else []
    remedies = [(saving, problem) for saving, problem in remedies if saving >= max(_LEAST_SAVING, price / 2)]
    if not remedies or widest is None:
        return None
    # The pool's sizes come first, as that remedy keeps the replicas apart.
    (saving, problem), *others = remedies
    state = f"NodePool {pool.name} keeps {counted(len(nodes), 'node')} at {use:.0%} use, for {dollars(price)} a month"
    problem.message = f"{state}: {problem.message}"
    problem.help += f"; that saves {dollars(saving)} a month"
    problem.notes = (f"These are the nodes for the workloads in sight: {_types(nodes)}. `karplint fit` lists them.",)
    problem.related = tuple(
        Related(other.manifest, other.path, f"or {other.help}, which saves {dollars(saved)}") for saved, other in others
    )
    return (
        problem if problem.manifest.kind == "NodePool" else pending.moved_into_git(problem, fleet.workload_of[widest])
    )


def _smaller(pool: Launcher, fleet: ClusterFleet, packing: Packing) -> Iterator[tuple[float, Problem]]:
    for edit in (edit for edit in widening.widenings(pool) if edit.kind == widening.SMALLER):
        pools = (edit.applied() if one is pool else one for one in fleet.placements.scheduler.pools)
        message = f"its pods keep apart, and its least size has {_least_cores(pool)} CPUs"
        manifest, path = fleet.placements.resources[pool].manifest, next(iter(edit.changes))
        yield _saving(packing, fleet.pack_like(packing, pools)), Problem(manifest, path, message, help=edit.title)


def _without_preferences(widest: Demand, fleet: ClusterFleet, packing: Packing) -> Iterator[tuple[float, Problem]]:
    if preference := next((one for one in _apart_by_node(widest.pod) if not one.is_required), None):
        eased = (Demand(one.name, one.pod.without_preferences(), one.count) for one in fleet.workload_of)
        listed = [new if _apart_by_node(old.pod) else old for old, new in zip(fleet.workload_of, eased, strict=True)]
        workload = fleet.workload_of[widest]
        message = f"{workload} prefers a node for each replica, and Karpenter keeps to that"
        advice = "spread over zones instead of nodes"
        has_the_setting = fleet.placements.cluster.release in releases.HAS_PREFERENCE_POLICY
        advice += ", or give Karpenter the setting preferencePolicy: Ignore" if has_the_setting else ""
        other = fleet.pack_like(packing, fleet.placements.scheduler.pools, listed)
        yield (
            _saving(packing, other),
            Problem(workload.manifest, (*workload.spec_path, *preference.path), message, help=advice),
        )


def _saving(packing: Packing, other: Packing) -> float:
    return packing.per_month - other.per_month if sum(other.pending.values()) <= sum(packing.pending.values()) else 0


def _types(nodes: list[Claim]) -> str:
    return some_of(sorted({node.instance_type or "" for node in nodes}), "and")
