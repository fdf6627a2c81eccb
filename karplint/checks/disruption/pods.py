"""Pods that keep their nodes for ever, and pods that are not protected as their author thinks."""

from collections.abc import Iterator
from typing import Any

from karplint.change.change import Change
from karplint.checks.problem import NAME, Fix, Problem, Related
from karplint.clusters import Cluster, Resource, assumed
from karplint.clusters.pods import pod_budgets
from karplint.clusters.pods.pod_budgets import Blockage
from karplint.clusters.pods.workloads import Workload
from karplint.karpenter import releases
from karplint.karpenter.disruption import DO_NOT_DISRUPT, is_a_duration, protects_a_pod
from karplint.kube import KeyPath, contains, dig, is_placeholder, mapping, show
from karplint.kube.pod_budgets import allowed_evictions
from karplint.kube.yaml.patches import Put, remove_and_tidy
from karplint.model import Manifest

# Other controllers may copy their objects' annotations to the pods.
_COPY_NOTHING = ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "CronJob", "Rollout", "Pod")
_MAY_MOVE_ANNOTATIONS = ("ClusterPolicy", "Policy", "MutatingPolicy", "AssignMetadata", "MutatingAdmissionPolicy")
_POOL_TEMPLATE: KeyPath = ("spec", "template")


def blocked_by_pdb(change: Change) -> Iterator[Problem]:
    cluster = change.after
    if not cluster.of_kind(pod_budgets.KIND) or not (cluster.pools or cluster.view.neighbours.groups):
        return
    for blockage in pod_budgets.blockages_in(cluster):
        for workload in blockage.workloads:
            if fit := change.placements.of(workload).fit:
                yield _blocked(blockage, workload, change.placements.resources[fit.pool])
                break


def _blocked(blockage: Blockage, workload: Workload, pool: Resource) -> Problem:
    budget, other = blockage.budget, blockage.other_budget
    effect = f"A node of {pool} that has such a pod is never consolidated"
    if pool.grace_period:
        effect += ". Drift replaces it, but only by force, after the pool's terminationGracePeriod."
    else:
        effect += ", and drift does not replace it."
    if other:
        return Problem(
            budget,
            ("spec", "selector"),
            f"the pods of {workload} cannot be evicted, because two budgets select them",
            label="Kubernetes evicts no pod that has more than one budget",
            notes=(effect,),
            help="remove one of the budgets, or narrow its selector",
            related=(Related(other, ("spec", "selector"), f"{other} selects them too"),),
            at_key=True,
        )
    spec, pods = mapping(budget.obj, "spec"), blockage.pods
    field = [key for key in ("minAvailable", "maxUnavailable") if spec.get(key) is not None]
    counted = f"{pods} replica{'s' * (pods != 1)}" + (", its autoscaler's minimum" if workload.autoscaler else "")
    scaler = workload.autoscaler or workload.manifest
    is_stated = workload.autoscaler or dig(workload.manifest.obj, "spec", "replicas") is not None
    depends_on_replicas = allowed_evictions(spec, pods + 1000) != 0
    return Problem(
        budget,
        ("spec", *field),
        f"{budget} never lets a pod of {workload} be evicted",
        label=f"allows no eviction at {counted}" if field else "has neither minAvailable nor maxUnavailable",
        notes=(effect,),
        help="write maxUnavailable: 1 instead" + (", or run more replicas" if depends_on_replicas else ""),
        assumption="No replicas and no autoscaler were found, so 1 is assumed."
        * (depends_on_replicas and not is_stated),
        related=(Related(scaler, NAME, "decides the replicas"),),
    )


def ineffective_annotation(change: Change) -> Iterator[Problem]:
    cluster = change.after
    # An operator may copy annotations to its pods from other places than their template.
    for workload in (one for one in cluster.workloads if not one.template.part):
        yield from _misuse(workload.manifest, workload.template_path, cluster)
    for pool in cluster.pools:
        yield from _misuse(pool.manifest, _POOL_TEMPLATE, cluster)


def _misuse(manifest: Manifest, template: KeyPath, cluster: Cluster) -> Iterator[Problem]:
    """`template` leads to the metadata that pods or nodes get."""
    target: KeyPath = (*template, "metadata", "annotations", DO_NOT_DISRUPT)
    if (value := dig(manifest.obj, *target)) is not None:
        if is_placeholder(value) or _is_off(value):
            return
        if value != "true" and (manifest.kind == "NodePool" or not protects_a_pod(value, cluster.release)):
            yield _ignored_value(manifest, target, value, cluster)
        return
    for path in _wrong_places(manifest, template):
        value = dig(manifest.obj, *path)
        if value is None or _is_off(value):
            continue
        if not any(contains(policy.obj, DO_NOT_DISRUPT) for policy in cluster.of_kind(*_MAY_MOVE_ANNOTATIONS)):
            yield _misplaced(manifest, path, target, value)
        return


def _is_off(value: Any) -> bool:
    return str(value).lower() in ("false", "no", "off", "0", "")


def _wrong_places(manifest: Manifest, template: KeyPath) -> Iterator[KeyPath]:
    # The API server refuses such a label in a pool's template.
    if manifest.kind != "NodePool":
        yield (*template, "metadata", "labels", DO_NOT_DISRUPT)
    if manifest.kind in (*_COPY_NOTHING, "NodePool"):
        for holder in [(), ("spec", "jobTemplate")] if manifest.kind == "CronJob" else [()]:
            yield from ((*holder, "metadata", field, DO_NOT_DISRUPT) for field in ("annotations", "labels"))


def _misplaced(manifest: Manifest, path: KeyPath, target: KeyPath, value: Any) -> Problem:
    protected, is_a_label = "nodes" if manifest.kind == "NodePool" else "pods", path[-2] == "labels"
    added = Put(target, value if is_a_duration(value) else "true")
    # A label may be there for a selector too.
    patches = (added,) if is_a_label else (added, remove_and_tidy(manifest.obj, path))
    return Problem(
        manifest,
        path,
        f"do-not-disrupt does not protect the {protected} of {manifest}",
        label="Karpenter reads it only as an annotation" if is_a_label else f"the {protected} do not get this",
        help=f"put it in {'.'.join(map(str, target[:-1]))}",
        fix=None if is_placeholder(value) else Fix(patches, f"the {protected} are replaced, and then block disruption"),
        at_key=True,
    )


def _ignored_value(manifest: Manifest, path: KeyPath, value: Any, cluster: Cluster) -> Problem:
    problem = Problem(manifest, path, f"Karpenter ignores the value of do-not-disrupt in {manifest}")
    problem.label, problem.help = f'{show(value, 40)} is not "true"', 'write "true", in quotes'
    if value is True:
        problem.message = f"do-not-disrupt in {manifest} is not a string"
        problem.label, problem.fix = "an annotation must be in quotes", Fix((Put(path, "true"),))
    elif not is_a_duration(value):
        problem.fix = Fix((Put(path, "true"),), "the annotation starts to block disruption")
    elif manifest.kind == "NodePool":
        problem.label = "a duration works only on a pod"
    else:
        first = releases.PROTECTS_FOR_A_DURATION.releases()[0]
        problem.label = f"Karpenter {cluster.release} takes no duration"
        problem.help += f", or upgrade to {first} or later"
        problem.assumption = "" if cluster.evidence else assumed(cluster.release)
    return problem
