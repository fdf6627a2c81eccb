"""Pools whose limits leave no room for a node, or for the pods that have no other pool."""

from collections.abc import Iterable, Iterator

from karplint.capacity.catalogue import TypeSet, rows_of
from karplint.capacity.pools import Launcher
from karplint.capacity.values import some_of
from karplint.change.change import Change
from karplint.checks.nodepool.fewest import fewest
from karplint.checks.problem import Fix, Problem, Related
from karplint.checks.workload.needs_a_pool import may_need_a_pool
from karplint.clusters import Resource
from karplint.clusters.pods.launchers import launchers_of
from karplint.clusters.pods.workloads import Workload
from karplint.karpenter import amounts
from karplint.karpenter.amounts import CPU, GI, MEMORY, MI, STORAGE, UNBOUNDED, Amounts
from karplint.kube import dig
from karplint.kube.yaml.patches import Put

# No cloud has a smaller node.
_LEAST_OF_ANY_NODE = {CPU: 1000, MEMORY: 256 * MI}
_MOST_RELATED = 3


def limit_too_low(change: Change) -> Iterator[Problem]:
    limited = {}
    for pool, launcher in launchers_of(change.after).items():
        if not launcher.limits or launcher.zero_limit or launcher.is_static:
            continue
        if problem := _no_type_fits(pool, launcher):
            yield problem
        else:
            limited[launcher] = pool
    if limited and may_need_a_pool(change):
        for launcher, demands in _demands_on_one_pool(change).items():
            # Asking about pools elsewhere can mean reading the whole repository, so it comes last.
            if launcher in limited and any(_exceeded(limited[launcher], launcher, demands)):
                certain = {workload: demand for workload, demand in demands.items() if _has_no_other(workload, change)}
                yield from _exceeded(limited[launcher], launcher, certain)


def _has_no_other(workload: Workload, change: Change) -> bool:
    pod = change.placements.of(workload).pod
    return pod is not None and not change.placements.doubt(pod)


def _no_type_fits(pool: Resource, launcher: Launcher) -> Problem | None:
    if launcher.offer is None or launcher.may_launch_unknown_types:
        too_low = [name for name, least in _LEAST_OF_ANY_NODE.items() if launcher.limits.get(name, least) < least]
        return _too_low(pool, launcher, too_low[0], "no node is that small") if too_low else None
    types = launcher.allowed & launcher.offer.with_room
    if launcher.launchable or not types or launcher.lacking_values(types):
        return None

    def left(resources: Iterable[str]) -> TypeSet:
        within = types
        for resource in resources:
            within &= launcher.within_limit(resource)
        return within

    def is_too_few(types: TypeSet) -> bool:
        return not types or bool(launcher.lacking_values(types))

    if is_too_few(left([resource for resource, limit in launcher.limits.items() if limit == 0])):
        return None
    zeros_first = sorted(launcher.limits, key=lambda name: launcher.limits[name] > 0)
    *others, resource = fewest(zeros_first, lambda resources: is_too_few(left(resources)))
    if (remaining := left([*others, resource])) and (key := launcher.lacking_values(remaining)):
        return _too_low(pool, launcher, resource, f"the types within it are too few for minValues on {key}")
    capacity = launcher.offer.capacity(resource).amounts
    smallest = min(rows_of(left(others)), key=lambda row: capacity[row] if capacity[row] < UNBOUNDED else 0)
    among = f" within the limit on {some_of(others, 'and')}" if others else ""
    has = amounts.show(resource, max(capacity[smallest], launcher.allocatable(resource, smallest)))
    name = launcher.offer.catalogue.names[smallest]
    return _too_low(pool, launcher, resource, f"its smallest type{among}, {name}, has {has}")


def _too_low(pool: Resource, launcher: Launcher, resource: str, why: str) -> Problem:
    path, limit = ("spec", "limits", resource), launcher.limits[resource]
    message = f"{pool} can launch no node: its limit on {resource} is {amounts.show(resource, limit)}, and {why}"
    problem = Problem(pool.manifest, path, message)
    if resource in (MEMORY, STORAGE) and limit < MI and str(dig(pool.manifest.obj, *path)).isdigit():
        problem.help = f"add a unit, as in {limit}Gi"
        problem.fix = Fix((Put(path, f"{limit}Gi"),), f"assumes that {amounts.show(resource, limit * GI)} was meant")
    return problem


def _demands_on_one_pool(change: Change) -> dict[Launcher, dict[Workload, Amounts]]:
    """What all the replicas request, of each workload that runs all the time and that only one pool can take."""
    placements = change.placements
    demands: dict[Launcher, dict[Workload, Amounts]] = {}
    for (workload, pod, *_), _intent in placements.meant_for_karpenter:
        replicas, is_a_copy = placements.replicas.count(workload), placements.workloads[workload.identity] != workload
        if not pod or not replicas or workload.runs_to_completion or is_a_copy:
            continue
        if pool := placements.only_pool(pod):
            demands.setdefault(pool, {})[workload] = {name: amount * replicas for name, amount in pod.requests}
    return demands


def _exceeded(pool: Resource, launcher: Launcher, demands: dict[Workload, Amounts]) -> Iterator[Problem]:
    for resource, limit in launcher.limits.items():
        total = sum(demand.get(resource, 0) for demand in demands.values())
        if total > limit > 0:
            asked, allowed = amounts.show_apart(resource, total, limit)
            largest = sorted(demands, key=lambda workload: -demands[workload].get(resource, 0))[:_MOST_RELATED]
            yield Problem(
                pool.manifest,
                ("spec", "limits", resource),
                f"{pool} is limited to {allowed} {resource}, and the pods that only it can take request {asked}",
                assumption="All of these workloads are assumed to run at once, with the replicas that they have here.",
                related=tuple(
                    Related(workload.manifest, (), f"{workload} requests {amounts.show(resource, amount)}")
                    for workload in largest
                    if (amount := demands[workload].get(resource))
                ),
            )
