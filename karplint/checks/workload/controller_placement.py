"""A controller that fits none of the nodes that are there without it."""

from collections.abc import Iterator

from karplint.capacity.pods import Pod, pod_of
from karplint.checks.problem import Cited, Problem
from karplint.clusters import Cluster, Controller, OtherNodes
from karplint.clusters.pods import intent
from karplint.karpenter import labels
from karplint.kube import PREFER_NO_SCHEDULE, has_placeholder, untolerated

_FARGATE = ("eks.amazonaws.com/compute-type", "fargate")
_USUAL_REPLICAS = 2
_ONLY_WHAT_IS_SEEN = "It is assumed that nothing outside this repository adds nodes; other-nodes can say otherwise."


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
        elif groups is not None:
            yield from _too_few_nodes(controller, [one for one in groups if _takes(one, pod, namespace)], cluster)
        elif (built := cluster.infrastructure) and built.cluster and built.has_no_other_nodes:
            problem.label = "the cluster is created with no node group and no Fargate profile"
            problem.help, problem.assumption = "add a node group for it", _ONLY_WHAT_IS_SEEN
            problem.edit_at = Cited(built.cluster.at, "Karpenter is installed here", built.inputs)
            yield problem


def _too_few_nodes(controller: Controller, groups: list[OtherNodes], cluster: Cluster) -> Iterator[Problem]:
    """The chart keeps each replica on a node of its own."""
    values, built = controller.manifest.origin.values, cluster.infrastructure
    if values is None or not built or "affinity" in values:
        return
    replicas, sizes = values.get("replicas", _USUAL_REPLICAS), [one.size for one in groups]
    nodes = sum(filter(None, sizes))
    # A cluster with no node at all is parked on purpose.
    if type(replicas) is int and None not in sizes and 0 < nodes < replicas and groups[0].at:
        yield Problem(
            controller.manifest,
            ("values", "replicas"),
            f"Karpenter's {replicas} replicas need a node each, and its node groups start with {nodes}",
            notes=("The others stay Pending, as Karpenter launches no node for itself.",),
            help=f"set replicas to {nodes}, or raise desired_size",
            assumption="It is assumed that nothing has scaled the groups up since.",
            cites=(Cited(groups[0].at, "the node group", built.inputs),),
        )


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
