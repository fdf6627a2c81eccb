"""Says why a pod of the live export is Pending."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from karplint.capacity.claims import Demand, RunningNode
from karplint.capacity.packing import Packing
from karplint.capacity.planning import TooLargeError
from karplint.capacity.pods import Pod
from karplint.capacity.scheduler import Fit
from karplint.capacity.values import some_of
from karplint.capacity.zones import LEAST_ASSUMED
from karplint.change.change import Change
from karplint.clusters import health
from karplint.clusters.pods import obstruction, running
from karplint.clusters.pods.admitted_pods import AdmittedPods
from karplint.clusters.pods.placements import Placements, Where
from karplint.clusters.pods.workloads import Workload
from karplint.clusters.pods.zoning import zoning_of
from karplint.karpenter import labels
from karplint.kube import entries, label, string
from karplint.kube.live import WorkloadId, labels_of, node_name, owner_of, taints_of
from karplint.model import Manifest

_MOST_EXPLAINED = 50


@dataclass
class PendingPod:
    name: str
    namespace: str
    reason: str
    alike: int = 0
    """How many more pods of the same workload are Pending."""


def pending_pods(change: Change) -> list[PendingPod]:
    if change.running_now is None:
        return []
    by_owner: dict[WorkloadId, list[Manifest]] = {}
    for pod in change.running_now.pending_pods:
        # The replicas of a StatefulSet have volumes of their own, and so reasons of their own.
        owner = owner_of(pod.obj)
        by_owner.setdefault(owner._replace(part=pod.name) if owner.kind == "StatefulSet" else owner, []).append(pod)
    reasons, found = _Reasons(change, change.running_now), []
    for number, (pod, *others) in enumerate(by_owner.values()):
        why = reasons.of(pod) if number < _MOST_EXPLAINED else f"only the first {_MOST_EXPLAINED} are explained"
        found.append(PendingPod(pod.name, pod.namespace, why, len(others)))
    return found


class _Reasons:
    def __init__(self, change: Change, now: running.Running) -> None:
        self._change, self._now = change, now
        # The pod waits for the pools that are running. Where the export lacks them, those in Git stand in.
        self._placements = Placements(now.live, running=now) if now.live.pools else change.placements

    def of(self, manifest: Manifest) -> str:
        workload = running.as_workload(manifest, WorkloadId(manifest.namespace, "Pod", manifest.name))
        if gates := [string(gate, "name") for _, gate in entries(manifest.obj, "spec", "schedulingGates")]:
            return f"it is held by the scheduling gate {some_of(gates, 'and')}"
        if owner_of(manifest.obj).kind == "DaemonSet":
            return "it is a DaemonSet's, and waits for room on its own node; Karpenter launches nothing for it"
        if why := next(self._volume_faults(workload), ""):
            return why
        placement = self._placements.of(workload)
        if placement.pod is None or placement.where is Where.UNKNOWN:
            return f"not known: {placement.doubt}"
        if placement.where is Where.POOL:
            return self._despite_a_pool(str(workload), placement.pod)
        if placement.fit:
            return f"only the static pool {placement.fit.pool.name} takes it, and that launches no node for a pod"
        in_git = self._change.placements.of(workload).fit
        later = f"; once Git is applied, {in_git.pool.name} does" if in_git else ""
        return f"no pool takes it: {self._placements.explain(placement.pod)[0]}{later}"

    def _volume_faults(self, workload: Workload) -> Iterator[str]:
        """Karpenter passes over a pod with such a claim."""
        claims = {(one.namespace, one.name) for one in self._now.live.of_kind("PersistentVolumeClaim")}
        for volume in self._placements.replicas.batches(workload)[0].volumes if claims else ():
            if (workload.manifest.namespace, volume.name) not in claims:
                yield f"its claim {volume.name} is not in the export, and Karpenter launches nothing until it exists"
            elif volume.binds_at_once:
                yield f"its claim {volume.name} should bind at once, and has not; look at that claim's events"

    def _despite_a_pool(self, name: str, pod: Pod) -> str:
        scheduler = self._placements.scheduler
        fits = {fit.pool: fit for fit in (scheduler.schedule(pod), *scheduler.every_fit(pod)) if fit}
        hindrances = {pool: self._hindrance(fit) for pool, fit in fits.items()}
        if all(hindrances.values()):
            return "; ".join(f"the pool {pool.name} would take it, but {why}" for pool, why in hindrances.items())
        if why := self._obstruction(Demand(name, pod, 1)):
            return why
        pool = next(pool for pool, why in hindrances.items() if not why)
        claims = [one for one in self._now.live.of_kind("NodeClaim") if label(one.obj, labels.NODEPOOL) == pool.name]
        for claim in claims:
            steps = (health.conditions_of(claim).get(step) for step in ("Launched", "Registered", "Initialized"))
            if step := next((step for step in steps if step and step.status != "True"), None):
                return f"the pool {pool.name} takes it, and its claim {claim.name} is not {step.type.lower()}: {step}"
        return f"the pool {pool.name} can launch a node for it, and the export shows no reason why it has not"

    def _hindrance(self, fit: Fit) -> str:
        live, pool = self._now.live, self._placements.resources[fit.pool]
        for node_class in (one for one in live.every_class if one.name == pool.class_name):
            for failure in health.failures_of_class(node_class.manifest):
                return f"its class {node_class.name} is not ready: {failure}"
        for same in (one for one in live.pools if one.name == pool.name):
            if (ready := health.conditions_of(same.manifest).get("Ready")) and ready.status == "False":
                return f"it is not ready: {ready}"
            for exhausted in health.exhausted_limits(fit.pool, same.manifest, fit.types):
                return f"it is at its limit: {exhausted}"
        return ""

    def _obstruction(self, demand: Demand) -> str:
        """Asks for one more pod, beside those that run."""
        scheduler, zoning = self._placements.scheduler, zoning_of(self._placements, [demand.pod])
        zones = zoning.with_at_least(1 if zoning.names else LEAST_ASSUMED)
        try:
            packing = Packing(scheduler, [demand], zones, running=self._nodes, has_limits=False)
        except TooLargeError as error:
            return f"not known: {error}"
        if demand not in packing.pending or demand not in packing.obstructions or not self._nodes:
            return ""
        why = obstruction.describe(scheduler, zones, demand, packing.obstructions[demand])
        return f"its pods cannot spread: {why.text}"

    @cached_property
    def _nodes(self) -> list[RunningNode]:
        pods, alike = AdmittedPods(self._now.live), {}
        on_node: dict[str, Counter[Demand]] = {name: Counter() for name in self._now.nodes}
        for manifest in self._now.pods:
            owner = owner_of(manifest.obj)
            if owner not in alike and (pod := pods.of(running.as_workload(manifest, owner))):
                alike[owner] = Demand(owner.name, pod, 0)
            if owner in alike and node_name(manifest.obj) in on_node:
                on_node[node_name(manifest.obj)][alike[owner]] += 1
        return [
            RunningNode({labels.HOSTNAME: name} | labels_of(node.obj), taints_of(node.obj), on_node[name])
            for name, node in self._now.nodes.items()
        ]
