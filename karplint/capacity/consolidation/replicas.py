"""Reads running pods: what each asks of a node, and what protects it from eviction."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from karplint.capacity.consolidation.nodes import Replica
from karplint.capacity.consolidation.obstacles import Obstacle, Reason, full_name
from karplint.capacity.pods import Pod, Terms, pod_of, zones_of
from karplint.capacity.values import Term
from karplint.karpenter import Release, labels, releases
from karplint.karpenter.disruption import DO_NOT_DISRUPT, draining_taint, protects_a_pod
from karplint.kube import SECOND, Object, annotation, dig, mapping, parse_duration, sequence, string, volumes
from karplint.kube.live import WorkloadId, condition, owner_of, time_in
from karplint.kube.selectors import selects
from karplint.kube.templates import Template
from karplint.system import grouped

_DELETION_COST = "controller.kubernetes.io/pod-deletion-cost"
_PLACING = ("nodeSelector", "affinity", "tolerations", "topologySpreadConstraints", "resources", "overhead")
_MOST_EVICTION_COST = 10


class ReplicaReader:
    def __init__(self, by_kind: Mapping[str, Sequence[Object]], release: Release, now: datetime) -> None:
        self._release, self._now = release, now
        stored = [obj for kind in volumes.KINDS for obj in by_kind.get(kind, ())]
        self._storage = volumes.Storage(stored, map(namespace_of, stored))
        self._namespaces = {name_of(obj): mapping(obj, "metadata", "labels") for obj in by_kind.get("Namespace", ())}
        budgets = (one for one in by_kind.get("PodDisruptionBudget", ()) if type(dig(one, "spec", "selector")) is dict)
        self._budgets = grouped(((namespace_of(one), *_first_label(one)), one) for one in budgets)
        self._latest: dict[WorkloadId, tuple[list[Any], Pod, list[Object]]] = {}
        self._known: dict[tuple[Any, ...], Replica] = {}
        self.has_unseen_volumes = False

    def of(self, obj: Object, zone: str) -> Replica:
        """`zone` is that of the pod's node."""
        owner = owner_of(obj)._replace(namespace=namespace_of(obj))
        essence = _essence(obj)
        if owner not in self._latest or self._latest[owner][0] != essence:
            pod = pod_of(obj, owner.namespace, owner.name, self._namespaces)
            self._latest[owner] = essence, pod, self._budgets_over(pod)
        _, pod, budgets = self._latest[owner]
        obstacles = (*self._by_annotation(obj, owner), *(self._by_budgets(obj, owner, pod, budgets) if budgets else ()))
        if terms := self._volume_terms(obj, owner.namespace, zone):
            pod = pod._replace(volume_terms=terms)
        key = owner, pod, _eviction_cost(obj), obstacles
        if (replica := self._known.get(key)) is None:
            replica = self._known[key] = Replica(full_name(owner), pod, 0, owner, *key[2:])
        return replica

    def _volume_terms(self, obj: Object, namespace: str, zone: str) -> Terms:
        if not any(dig(one, "persistentVolumeClaim") for one in sequence(obj, "spec", "volumes")):
            return ()
        [(found, _)] = self._storage.by_replica(obj, Template((), obj, 1), namespace, 1)
        if zone and any(not volume.exists and not volume.is_ephemeral for volume in found):
            # Most volumes are EBS, which keeps its pod in the zone where that runs.
            self.has_unseen_volumes = True
            return (Term(labels.ZONE, "In", (zone,)),)
        return zones_of(found)

    def _by_annotation(self, obj: Object, owner: WorkloadId) -> Iterator[Obstacle]:
        if not protects_a_pod(value := annotation(obj, DO_NOT_DISRUPT), self._release):
            return
        started = time_in(dig(obj, "status", "startTime")) if value != "true" else None
        if started and self._now - started >= timedelta(seconds=(parse_duration(value) or 0) / SECOND):
            return
        who = f"{full_name(owner)} has" if owner.kind == "Pod" else f"the pods of {full_name(owner)} have"
        text = f"{who} do-not-disrupt{'' if value == 'true' else f' for the first {value}'}"
        path = ("metadata", "annotations", DO_NOT_DISRUPT)
        yield Obstacle(Reason.POD_DO_NOT_DISRUPT, text, owner, path, passes=value != "true")

    def _budgets_over(self, pod: Pod) -> list[Object]:
        if not self._budgets or any(one.matches(draining_taint(self._release)) for one in pod.tolerations):
            return []
        listed = (one for key in ((), *pod.labels) for one in self._budgets.get((pod.namespace, *key), ()))
        return [one for one in listed if selects(one["spec"]["selector"], dict(pod.labels))]

    def _by_budgets(self, obj: Object, owner: WorkloadId, pod: Pod, budgets: list[Object]) -> Iterator[Obstacle]:
        if owner.kind == "Node":
            return
        names = [WorkloadId(pod.namespace, "PodDisruptionBudget", name_of(one)) for one in budgets]
        if len(budgets) > 1 and self._release in releases.TWO_POD_BUDGETS_BLOCK:
            text = f"{full_name(names[0])} and {names[1].name} select the same pods, so none can be evicted"
            yield Obstacle(Reason.PDB, text, names[1], ("spec", "selector"))
            return
        for name, budget in zip(names, budgets, strict=True):
            lets_go = string(budget, "spec", "unhealthyPodEvictionPolicy") == "AlwaysAllow"
            is_exempt = lets_go and condition(obj, "Ready").get("status") == "False"
            if dig(budget, "status", "disruptionsAllowed") == 0 and not is_exempt:
                field = "minAvailable" if "minAvailable" in budget["spec"] else "maxUnavailable"
                yield Obstacle(Reason.PDB, f"{full_name(name)} allows no eviction{_why(budget)}", name, ("spec", field))


def name_of(obj: Object) -> str:
    return string(obj, "metadata", "name")


def namespace_of(obj: Object) -> str:
    return string(obj, "metadata", "namespace") or "default"


def _why(budget: Object) -> str:
    healthy, expected = (dig(budget, "status", key) for key in ("currentHealthy", "expectedPods"))
    is_ailing = type(healthy) is int and type(expected) is int and healthy < expected
    return f", with {healthy} of {expected} pods healthy" if is_ailing else ""


def _first_label(budget: Object) -> tuple[str, ...]:
    """Keeps the search for a pod's budgets from growing with its namespace."""
    pairs = mapping(budget, "spec", "selector", "matchLabels").items()
    return next(((key, value) for key, value in pairs if type(value) is str), ())


def _essence(pod: Object) -> list[Any]:
    """All that `pod_of` reads. It is quicker to compare than to read."""
    spec = mapping(pod, "spec")
    containers = (*sequence(spec, "containers"), *sequence(spec, "initContainers"))
    own = [
        (one.get("resources"), one.get("ports"), one.get("restartPolicy")) for one in containers if type(one) is dict
    ]
    return [dig(pod, "metadata", "labels"), own, spec.get("hostNetwork"), *map(spec.get, _PLACING)]


def _eviction_cost(pod: Object) -> float:
    written, priority = str(annotation(pod, _DELETION_COST) or 0), dig(pod, "spec", "priority")
    is_a_number = written.isascii() and written.removeprefix("-").isdigit() and len(written) < 20
    cost = 1 + (int(written) if is_a_number else 0) / 2**27 + (priority if type(priority) is int else 0) / 2**25
    return max(-_MOST_EVICTION_COST, min(cost, _MOST_EVICTION_COST))
