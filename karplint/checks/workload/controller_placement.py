"""A controller that fits none of the nodes that are there without it."""

from collections.abc import Iterator

from karplint.capacity.pods import Pod, pod_of
from karplint.checks.problem import Cited, Problem
from karplint.clusters import Cluster, Controller, OtherNodes
from karplint.clusters.pods import intent
from karplint.karpenter import labels
from karplint.kube import PREFER_NO_SCHEDULE, has_placeholder, untolerated

_FARGATE = ("eks.amazonaws.com/compute-type", "fargate")


def unschedulable(cluster: Cluster) -> Iterator[Problem]:
    for controller in (Controller(install, cluster) for install in cluster.installs):
        spec, at = controller.pod
        placement = [spec.get(key) for key in ("nodeSelector", "affinity", "tolerations")]
        if not controller.is_fully_read or has_placeholder(placement):
            continue
        if not _avoids_its_own(pod := pod_of({"spec": spec})):
            continue
        message = "Karpenter's controller fits no node"
        problem = Problem(controller.manifest, (*at, "nodeSelector"), message, at_key=True)
        problem.notes = ("It does not run on Karpenter's own nodes, so it stays Pending, and no pool gets a node.",)
        groups, namespace = cluster.other_nodes, controller.manifest.namespace
        if any(term.key == labels.NODEPOOL for term in pod.selector):
            problem.label, problem.help = "it selects a pool, which its affinity rules out", "select a node group"
            yield problem
        elif groups is not None and not any(_takes(nodes, pod, namespace) for nodes in groups):
            yield _explained(problem, controller, pod, groups, cluster)


def _avoids_its_own(pod: Pod) -> bool:
    wanted = (labels.NODEPOOL, "DoesNotExist")
    return all(any((term.key, term.operator) == wanted for term in terms) for terms in pod.alternatives)


def _takes(nodes: OtherNodes, pod: Pod, namespace: str) -> bool:
    """Fargate gives the pods of its profiles the toleration for its taint."""
    return _FARGATE in nodes.labels.items() or intent.may_run_on(pod, nodes, namespace)


def _explained(
    problem: Problem, controller: Controller, pod: Pod, groups: tuple[OtherNodes, ...], cluster: Cluster
) -> Problem:
    if not groups:
        problem.label = "other-nodes says that the cluster has only Karpenter's"
        problem.help = "add a node group or a Fargate profile for it, and list that under other-nodes"
        return problem
    selected = [one for one in groups if not one.namespace and intent.may_run_on(pod, one._replace(taints=()))]
    nearest = (selected or groups)[0]
    if selected:
        taint = next(one for one in untolerated(nearest.taints, pod.tolerations) if one.effect != PREFER_NO_SCHEDULE)
        problem.path = (*problem.path[:-1], "tolerations") if controller.sets("tolerations") else problem.path
        problem.label, problem.help = f"it does not tolerate {taint}", "add that taint to its tolerations"
    else:
        problem.label = "no node group has the labels that it selects, and no Fargate profile takes it"
        problem.help = "select the labels of a node group"
    if nearest.at and cluster.infrastructure:
        problem.cites = (Cited(nearest.at, "the nearest node group", cluster.infrastructure.inputs),)
    return problem
