"""Words the finding on replicas that spread or affinity leaves without a node."""

from collections.abc import Iterator

from karplint.capacity.obstacles import path_of
from karplint.capacity.values import some_of
from karplint.change.change import Change
from karplint.checks.problem import Problem, Related
from karplint.checks.workload import pending
from karplint.clusters.pods.obstruction import describe
from karplint.clusters.pods.placements import Placements, pools_named_by
from karplint.clusters.pods.spreading import Shortfall, Spreading
from karplint.karpenter import labels
from karplint.report.findings import Severity

_MOST_RELATED = 3


def cannot_spread(change: Change) -> Iterator[Problem]:
    placements = change.placements
    spreading = Spreading(placements)
    for shortfall in spreading.shortfalls() if placements.resources else ():
        problem = _problem(placements, shortfall)
        if shortfall.obstruction.key == labels.ZONE and spreading.zoning.source:
            problem.notes += (f"The zones are {some_of(spreading.zoning.names, 'and')}, by {spreading.zoning.source}.",)
        if pool := shortfall.needs_a_node_of:
            problem.assumption = f"{problem.assumption} NodePool {pool} is assumed to have a node.".lstrip()
        yield pending.moved_into_git(problem, shortfall.workload)
    for workload, error in spreading.too_large:
        message = f"the spread of {workload} was not checked: {error}"
        yield Problem(workload.manifest, workload.spec_path, message, severity=Severity.INFO, help="nothing to change")


def _problem(placements: Placements, shortfall: Shortfall) -> Problem:
    workload, group = shortfall.workload, shortfall.obstruction
    why = describe(placements.scheduler, shortfall.zones, shortfall.demand, group)
    share = f"{shortfall.pending} of the {shortfall.replicas} replicas" if shortfall.replicas > 1 else "the one replica"
    title = f"{share} of {workload} {'gets' if shortfall.pending == 1 else 'get'} no node: {why.text}"
    own = next((one for one in shortfall.demand.pod.constraints if one[:3] == group.constraint[:3]), None)
    problem = Problem(workload.manifest, (*workload.spec_path, *(own.path if own else ())), title, help=why.advice)
    problem.related = tuple(
        Related(placements.resources[pool].manifest, path_of(pool, group.key), f"NodePool {pool.name} {why.role}")
        for pool in why.pools[:_MOST_RELATED]
    )
    named = pools_named_by(shortfall.demand.pod)
    sees_its_pools = bool(named and named <= placements.pool_names)
    assumed = list(pending.assumptions(placements, workload, shortfall.intent, None, sees_its_pools))
    if why.rests_on_other_pools and not placements.cluster.view.is_one_cluster:
        files = {placements.resources[pool].manifest.bundle for pool in placements.scheduler.pools}
        assumed += ["These pools are assumed to go to one cluster."] if len(files) > 1 else []
    if shortfall.may_find_room:
        assumed.append("It is assumed that no running node has room for them; kube-scheduler would use one that had.")
    if shortfall.others:
        others = some_of(map(str, shortfall.others), "and")
        assumed.append(f"The pods of {others} count too, and which of them waits can depend on their order.")
    problem.assumption = " ".join(assumed)
    return problem
