"""Words the finding on a workload whose pods stay Pending, and finds the line to change."""

from collections.abc import Iterator

from karplint.capacity.obstacles import Miss, Obstacle, ObstacleKind
from karplint.capacity.pods import REQUIRED_TERMS, Pod, zones_of
from karplint.capacity.values import Term, some_of
from karplint.change.change import Change
from karplint.checks.problem import NAME, Problem, Related
from karplint.clusters.pods.intent import Intent, own_labels
from karplint.clusters.pods.placements import Placements, Where, pools_named_by
from karplint.clusters.pods.workloads import Workload
from karplint.karpenter import amounts, labels
from karplint.karpenter.amounts import MEMORY
from karplint.kube import KeyPath, dig, entries, mapping
from karplint.model import Reach
from karplint.system import closest

# Real nodes have up to about this much more memory than Karpenter first estimates.
_MEMORY_MARGIN = 1.06
_MOST_NAMES_TO_SUGGEST_FROM = 200
_NO_PLUGIN = (
    "It is assumed that nothing adds the toleration. On EKS, the plugin ExtendedResourceToleration does, "
    "but nothing here shows that this cluster is EKS."
)
_FIELDS = {ObstacleKind.TOPOLOGY: "topologySpreadConstraints", ObstacleKind.ORDER_OF_TERMS: "affinity"}
_ADVICE = {
    ObstacleKind.LABEL: "correct what the pod selects, or give a pool that label",
    ObstacleKind.ORDER_OF_TERMS: "put the term that fits last, or remove the preference",
    ObstacleKind.NO_TYPES: "correct the pool",
    ObstacleKind.TYPE_LABEL: "correct what the pod selects, or let the pool launch such a type",
    ObstacleKind.VOLUME: "let the pool launch in the zone of the volumes",
    ObstacleKind.TOPOLOGY: "list the label's values in a pool's requirements, or spread over another label",
    ObstacleKind.LIMIT: "raise the pool's limit",
    ObstacleKind.HOST_PORT: "use another host port, or keep the DaemonSet off this pool",
    ObstacleKind.MIN_VALUES: "lower minValues, or let the pool launch more types",
    ObstacleKind.RESOURCE: "request less, or let the pool launch a larger type",
}


def unschedulable(change: Change) -> Iterator[Problem]:
    placements = change.placements
    for placement, intent in placements.meant_for_karpenter if placements.resources else ():
        workload = placement.workload
        title = f"no pool can launch a node for {workload}"
        if workload.owner and not _runs_on_a_pool(placements, workload):
            continue
        if placement.where is Where.NO_POOL and placement.pod:
            yield _problem(placements, workload, placement.pod, intent, title)
        elif as_written := placements.pod_without_device_tolerations(placement):
            problem = _problem(placements, workload, as_written, intent, title)
            problem.assumption = _NO_PLUGIN
            yield problem


def _runs_on_a_pool(placements: Placements, workload: Workload) -> bool:
    """A workload that is not in Git counts only for a node that it would not get again."""
    running = placements.running
    return running is not None and any(map(running.pool_of, running.pods_of(workload)))


def stranded(change: Change) -> Iterator[Problem]:
    placements, before = change.placements, change.previous_placements
    if not before or not before.resources:
        return
    for placement, intent in placements.meant_for_karpenter:
        if placement.where is Where.NO_POOL and placement.pod and (had := before.fit_of(placement.workload)):
            old = before.resources[had.pool]
            if change.may_have_lost_sight_of(old.manifest, old.name) and old.name not in placements.pool_names:
                continue
            title = f"{placement.workload} loses its pool {old.name}, and no pool can launch a node for it"
            problem = _problem(placements, placement.workload, placement.pod, intent, title, old.name)
            if old.name not in placements.pool_names:
                problem.related += (Related(old.manifest, NAME, "this change deletes the pool"),)
                problem = moved_into_git(problem, placement.workload) if problem.manifest.kind == "Pod" else problem
            problem.notes += ("Its pods keep their nodes until those are replaced, and then stay Pending.",)
            yield problem


def _problem(
    placements: Placements, workload: Workload, pod: Pod, intent: Intent, title: str, former_pool: str = ""
) -> Problem:
    why, miss = placements.explain(pod, former_pool)
    problem = Problem(workload.manifest, workload.spec_path, title, why)
    named, refusal = pools_named_by(pod), placements.scheduler.refusal(pod)
    sees_its_pools = bool(former_pool or refusal or (named and named <= placements.pool_names))
    if miss:
        _point_at(problem, workload, miss.obstacles[0])
        pool = placements.resources[miss.pool]
        problem.related = (Related(pool.manifest, miss.obstacles[0].pool_path, str(pool)),)
        problem.caused_by = pool.manifest if not miss.pool.launchable and miss.pool.offer else None
        if miss.obstacles[0].kind is ObstacleKind.VOLUME:
            _point_at_a_volume(problem, placements, workload, pod)
    elif refusal:
        problem.path = _path_of_label(workload, refusal.term.label if refusal.term else "")
        problem.help = "remove that label from what the pod selects, or correct it"
    elif named:
        names = placements.pool_names if len(placements.pool_names) < _MOST_NAMES_TO_SUGGEST_FROM else set()
        meant = closest(min(named), names, 0.75)
        problem.path, sees_its_pools = _path_of_label(workload, labels.NODEPOOL), sees_its_pools or bool(meant)
        problem.help = f"did you mean {meant}?" if meant else "select a pool that exists, or add this one"
        problem.notes = (f"The pools are {some_of(sorted(placements.pool_names), 'and')}.",) if names else ()
    _point_at_a_misplaced_label(problem, placements, pod)
    problem.assumption = " ".join(assumptions(placements, workload, intent, miss, sees_its_pools))
    return moved_into_git(problem, workload)


def moved_into_git(problem: Problem, workload: Workload) -> Problem:
    """For a workload that only the live export has, the line to change is that of the pool."""
    pool = next((one for one in problem.related if one.manifest.kind == "NodePool"), None)
    if workload.owner and pool:
        running = Related(workload.manifest, NAME, f"a running pod of {workload}")
        problem.related = (*(one for one in problem.related if one is not pool), running)
        problem.manifest, problem.path, problem.at_key = pool.manifest, pool.path, False
    return problem


def _point_at_a_volume(problem: Problem, placements: Placements, workload: Workload, pod: Pod) -> None:
    batches = placements.replicas.batches(workload)
    volumes = next(batch.volumes for batch in batches if zones_of(batch.volumes) == pod.volume_terms)
    for volume in (one for one in volumes if one.zones):
        problem.path, problem.at_key = volume.path, False
        if source := placements.replicas.source_of(volume):
            path = ("spec", "nodeAffinity") if volume.exists else ("allowedTopologies",)
            problem.related += (Related(source, path, f"{source} confines {volume.name}"),)


def _point_at_a_misplaced_label(problem: Problem, placements: Placements, pod: Pod) -> None:
    wanted = {(term.key, value) for term in pod.required_terms if term.operator == "In" for value in term.values}
    for launcher, pool in placements.resources.items():
        for term in own_labels(launcher):
            if (term.key, term.values[0]) in wanted and term.label not in launcher.requirements:
                problem.related = (
                    Related(pool.manifest, ("metadata", "labels", term.key), "its nodes do not get this"),
                )
                problem.help = f"move the label {term.key} of {pool} to spec.template.metadata.labels"


def assumptions(
    placements: Placements, workload: Workload, intent: Intent, miss: Miss | None, sees_its_pools: bool
) -> Iterator[str]:
    cluster = placements.cluster
    if placements.source is not cluster:
        yield "It is assumed to go to the same cluster as the pools that share its install."
    elif not (sees_its_pools or cluster.view.is_complete or cluster.settings.other_nodes is not None):
        yield "The pools that were found are assumed to be all that the cluster has."
    if intent is Intent.LIKELY and not workload.selects_nodes:
        yield "It runs on Karpenter's nodes, and no other node is assumed to take it; other-nodes can say otherwise."
    elif intent is Intent.LIKELY:
        yield "Only Karpenter's nodes are assumed to have the label that it selects; other-nodes can say otherwise."
    short = miss.obstacles[0] if miss and len(miss.obstacles) == 1 else None
    if short and short.subject == MEMORY and 0 < short.needed <= short.available * _MEMORY_MARGIN:
        yield "That is Karpenter's estimate. Once such a node has run, Karpenter goes by its real memory."
    pool = placements.resources[miss.pool].manifest if miss else workload.manifest
    unread = (manifest.origin.doubt_on(Reach.VALUES) for manifest in (workload.manifest, pool))
    yield from dict.fromkeys(doubt.message for doubt in unread if doubt)


def _point_at(problem: Problem, workload: Workload, obstacle: Obstacle) -> None:
    spec, at = workload.pod_spec, workload.spec_path
    problem.help = f"did you mean {obstacle.meant}?" if obstacle.meant else _ADVICE.get(obstacle.kind, "")
    if obstacle.taint:
        taint = obstacle.taint
        match = f"value: {taint.value!r}" if taint.value else "operator: Exists"
        problem.help = f"add the toleration {{key: {taint.key}, {match}, effect: {taint.effect}}} to the pod"
        problem.path, problem.at_key = (*at, "tolerations") if spec.get("tolerations") else at, True
    elif obstacle.kind in (ObstacleKind.LABEL, ObstacleKind.TYPE_LABEL):
        problem.path = _path_of_label(workload, obstacle.subject)
    elif obstacle.kind is ObstacleKind.RESOURCE:
        problem.path = _path_of_request(workload, obstacle.subject)
        if obstacle.subject == amounts.STORAGE:
            problem.help = "request less, or give the class a larger disk"
        elif not obstacle.available:
            problem.help = "let the pool launch a type that has it, or declare it in a NodeOverlay"
    else:
        field = _FIELDS.get(obstacle.kind, "")
        problem.path, problem.at_key = (*at, field) if field in spec else at, True


def _path_of_label(workload: Workload, label: str) -> KeyPath:
    spec = workload.pod_spec
    paths: list[KeyPath] = [
        ("nodeSelector", key) for key in mapping(spec, "nodeSelector") if Term(key, "").label == label
    ]
    for term_path, _ in entries(spec, *REQUIRED_TERMS):
        expressions = entries(spec, *term_path, "matchExpressions")
        paths += [path for path, expression in expressions if Term.of_expression(expression).label == label]
    return (*workload.spec_path, *(paths[0] if paths else ()))


def _path_of_request(workload: Workload, resource: str) -> KeyPath:
    """The path to the largest request."""
    spec, sizes = workload.pod_spec, {}
    for holder in ((), *(path for field in ("containers", "initContainers") for path, _ in entries(spec, field))):
        for field in ("requests", "limits"):
            path = (*holder, "resources", field, resource)
            if (amount := amounts.amount_of(resource, dig(spec, *path))) is not None:
                sizes[path] = amount
                break
    return (*workload.spec_path, *max(sizes, key=lambda path: sizes[path], default=()))
