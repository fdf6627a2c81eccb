"""A controller that fits none of the nodes that are there without it."""

from collections.abc import Iterator

from karplint.checks.problem import Cited, Problem
from karplint.inventory import intent
from karplint.inventory.cluster import Cluster
from karplint.inventory.controller import Controller
from karplint.karpenter import labels
from karplint.karpenter.scheduling.pods import pod_of
from karplint.kube.objects import is_placeholder
from karplint.kube.taints import PREFER_NO_SCHEDULE, untolerated


def unschedulable(cluster: Cluster) -> Iterator[Problem]:
    groups = cluster.other_nodes or ()
    for controller in (Controller(install, cluster) for install in cluster.installs if groups):
        spec, at = controller.pod
        placement = [spec.get(key) for key in ("nodeSelector", "affinity", "tolerations")]
        if not controller.is_fully_read or is_placeholder(str(placement).replace("}}", "")):
            continue
        pod = pod_of(spec)
        avoids_its_own = all(
            any((term.key, term.operator) == (labels.NODEPOOL, "DoesNotExist") for term in terms)
            for terms in pod.alternatives
        )
        if not avoids_its_own or any(intent.may_run_on(pod, nodes, controller.manifest.namespace) for nodes in groups):
            continue
        selected = [
            nodes for nodes in groups if not nodes.namespace and intent.may_run_on(pod, nodes._replace(taints=()))
        ]
        nearest = (selected or groups)[0]
        taints = [taint for taint in untolerated(nearest.taints, pod.tolerations) if taint.effect != PREFER_NO_SCHEDULE]
        problem = Problem(
            controller.manifest, (*at, "nodeSelector"), "Karpenter's controller fits no node", at_key=True
        )
        problem.notes = ("It does not run on Karpenter's own nodes, so it stays Pending, and no pool gets a node.",)
        if selected:
            problem.path = (*at, "tolerations") if controller.sets("tolerations") else problem.path
            problem.label, problem.help = f"it does not tolerate {taints[0]}", "add that taint to its tolerations"
        else:
            problem.label = "no node group has the labels that it selects, and no Fargate profile takes it"
            problem.help = "select the labels of a node group"
        if nearest.at and cluster.infrastructure:
            problem.cites = (Cited(nearest.at, "the nearest node group", cluster.infrastructure.inputs),)
        yield problem
