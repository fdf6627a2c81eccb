"""The pods and nodes of a live export, and the workloads that they belong to."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from karplint.clusters.cluster import Cluster
from karplint.clusters.pods.workloads import Workload
from karplint.clusters.settings import OtherNodes
from karplint.karpenter import labels
from karplint.kube import Object, label, mapping, sequence, string
from karplint.kube.live import WorkloadId, has_ended, is_deleting, labels_of, node_name, owner_of, taints_of
from karplint.kube.templates import Template
from karplint.model import Manifest

# What KubeRay adds to the name of a RayService or a RayJob.
_RAY_SUFFIX = re.compile(r"(-raycluster)?-[a-z0-9]{5}$")


class Running:
    def __init__(self, live: Cluster) -> None:
        self.live = live
        self._by_owner: dict[WorkloadId, list[Manifest]] = {}
        for pod in live.of_kind("Pod"):
            if not has_ended(pod.obj) and not is_deleting(pod.obj) and mapping(pod.obj, "spec"):
                self._by_owner.setdefault(owner_of(pod.obj), []).append(pod)
        self._by_name: dict[tuple[str, str], list[WorkloadId]] = {}
        for owner in self._by_owner:
            shorter = _RAY_SUFFIX.sub("", owner.name) if owner.kind == "RayCluster" else owner.name
            for name in dict.fromkeys((owner.name, shorter)):
                self._by_name.setdefault((name, owner.part), []).append(owner)

    def pods_of(self, workload: Workload) -> list[Manifest]:
        return [pod for owner in self._owners(workload) for pod in self._by_owner[owner]]

    def namespace_of(self, workload: Workload) -> str:
        """A manifest that names none gets it when it is applied."""
        return workload.identity.namespace or next((owner.namespace for owner in self._owners(workload)), "")

    def workloads_beside(self, known: Iterable[Workload]) -> Iterator[Workload]:
        """One for the pods of each other owner, unless they all run on nodes that are not Karpenter's."""
        taken = {owner for workload in known for owner in self._owners(workload)}
        for owner, pods in self._by_owner.items():
            if owner not in taken and owner.kind not in ("DaemonSet", "Node") and not self.are_elsewhere(pods):
                yield as_workload(pods[-1], owner, len(pods))

    def are_elsewhere(self, pods: list[Manifest]) -> bool:
        """An export that has nodes or claims is taken to have all of Karpenter's."""
        return bool(pods and self.nodes) and all(node_name(pod.obj) and not self.pool_of(pod) for pod in pods)

    def pool_of(self, pod: Manifest) -> str:
        node = self.nodes.get(node_name(pod.obj))
        return label(node.obj, labels.NODEPOOL) if node else ""

    @cached_property
    def pods(self) -> list[Manifest]:
        """Less those that have ended, or are being deleted."""
        return [pod for pods in self._by_owner.values() for pod in pods]

    @property
    def pending_pods(self) -> list[Manifest]:
        """The pods that wait for a node. A pod that pulls its image is Pending too, and is left out."""
        return [
            pod for pod in self.pods if not node_name(pod.obj) and string(pod.obj, "status", "phase") in ("Pending", "")
        ]

    @cached_property
    def nodes(self) -> dict[str, Manifest]:
        """By name. A NodeClaim stands in for a Node that the export lacks."""
        claims = {
            string(claim.obj, "status", "nodeName") or claim.name: claim for claim in self.live.of_kind("NodeClaim")
        }
        return claims | {node.name: node for node in self.live.of_kind("Node")}

    @cached_property
    def other_nodes(self) -> list[OtherNodes]:
        """Each sort of node that is not Karpenter's, once."""
        found = {}
        for node in self.nodes.values():
            own = {key: value for key, value in labels_of(node.obj).items() if key != labels.HOSTNAME}
            if labels.NODEPOOL not in own:
                found[tuple(own.items()), taints_of(node.obj)] = OtherNodes(own, taints_of(node.obj))
        return list(found.values())

    def zones_of_class(self, name: str) -> list[str]:
        """The zones of the subnets that Karpenter found for a class."""
        classes = (one for one in self.live.every_class if one.name == name)
        subnets = (subnet for one in classes for subnet in sequence(one.manifest.obj, "status", "subnets"))
        return sorted({string(subnet, "zone") for subnet in subnets} - {""})

    def _owners(self, workload: Workload) -> list[WorkloadId]:
        wanted = workload.identity
        if workload.owner:
            return [wanted] if wanted in self._by_owner else []
        named = self._by_name.get((wanted.name, wanted.part), [])
        alike = [one for one in named if wanted.part or one.kind == wanted.kind.replace("Rollout", "Deployment")]
        here = [one for one in alike if one.namespace == (wanted.namespace or "default")]
        return here or (alike if not wanted.namespace and len(alike) == 1 else [])


def as_workload(pod: Manifest, owner: WorkloadId, replicas: int = 1) -> Workload:
    """A running pod as a workload. The pod's replacement would not be bound to the same node."""
    spec: Object = {key: value for key, value in mapping(pod.obj, "spec").items() if key != "nodeName"}
    return Workload(pod, Template((), pod.obj | {"spec": spec}, replicas), owner=owner)
