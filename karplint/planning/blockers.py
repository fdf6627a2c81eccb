"""What keeps Karpenter from replacing the nodes of a pool, although they have drifted."""

from collections.abc import Iterator
from functools import cached_property

from karplint.capacity import daemons
from karplint.capacity.consolidation.obstacles import Obstacle
from karplint.change.change import Change
from karplint.clusters import Resource
from karplint.clusters.pods.admitted_pods import AdmittedPods
from karplint.clusters.pods.launchers import launchers_of
from karplint.clusters.pods.pod_budgets import blockages_in
from karplint.clusters.pods.workloads import Workload
from karplint.karpenter import labels
from karplint.karpenter.disruption import DO_NOT_DISRUPT, protects_a_pod
from karplint.kube import annotation, dig, label, parse_quantity

_MOST_NAMED = 10


class Blockers:
    def __init__(self, change: Change) -> None:
        self._change = change

    def of(self, pool: Resource) -> list[str]:
        """The running nodes were made from the pool as it was, so its earlier state counts."""
        earlier = (self._change.previous and self._change.previous.counterpart(pool)) or pool
        template = dig(earlier.manifest.obj, "spec", "template")
        if dig(template, "metadata", "annotations", DO_NOT_DISRUPT) == "true":
            return [f"its nodes have the annotation {DO_NOT_DISRUPT}"]
        found = [*self._daemons_on(pool), *self._by_pool.get(pool.name, [])]
        if grace_period := earlier.grace_period:
            found = [f"{blocker}, until the terminationGracePeriod of {grace_period} ends" for blocker in found]
        found = [*_without_room(pool), *self._protected_nodes(pool), *found]
        return found if len(found) <= _MOST_NAMED else [*found[:_MOST_NAMED], f"and {len(found) - _MOST_NAMED} more"]

    def _daemons_on(self, pool: Resource) -> Iterator[str]:
        cluster = self._change.after
        for workload in cluster.workloads:
            if workload.is_a_daemon and (protection := self._protection_of(workload)):
                pod = AdmittedPods(cluster).of(workload)
                if pod and daemons.runs_on(pod, launchers_of(cluster)[pool]):
                    yield f"{protection}, and run on every node"

    def _protected_nodes(self, pool: Resource) -> Iterator[str]:
        running = self._change.live.of_kind("NodeClaim", "Node") if self._change.live else []
        for node in running:
            if label(node.obj, labels.NODEPOOL) == pool.name and annotation(node.obj, DO_NOT_DISRUPT) == "true":
                yield f"{node} has the annotation {DO_NOT_DISRUPT}"

    def _protection_of(self, workload: Workload) -> str:
        value = dig(workload.template.pod, "metadata", "annotations", DO_NOT_DISRUPT)
        if not protects_a_pod(value, self._change.after.release) or workload.is_parked:
            return ""
        return f"the pods of {workload} have do-not-disrupt{'' if value == 'true' else f' for their first {value}'}"

    @cached_property
    def _by_pool(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for workload, why in self._held_workloads():
            earlier = self._change.previous_placements
            if fit := (earlier and earlier.fit_of(workload)) or self._change.placements.fit_of(workload):
                found.setdefault(fit.pool.name, []).append(why)
        for pool, obstacle in self._running_pods():
            found.setdefault(pool, []).append(obstacle.text)
        return found

    def _running_pods(self) -> Iterator[tuple[str, Obstacle]]:
        """What protects running pods, where Git does not show that."""
        if (running := self._change.running_fleet) is None:
            return
        cluster = self._change.after
        shown = {(one.identity.kind, one.identity.name) for one in cluster.workloads if self._protection_of(one)}
        shown |= {
            (budget.kind, budget.name)
            for one in blockages_in(cluster)
            for budget in filter(None, (one.budget, one.other_budget))
        }
        nodes = running.export.nodes.values()
        held = dict.fromkeys((node.pool, obstacle) for node in nodes for one in node.pods for obstacle in one.obstacles)
        yield from ((pool, one) for pool, one in held if one.subject and one.subject[1:3] not in shown)

    def _held_workloads(self) -> Iterator[tuple[Workload, str]]:
        cluster = self._change.after
        for blockage in blockages_in(cluster):
            for workload in blockage.workloads:
                if blockage.other_budget:
                    yield workload, f"{blockage.budget} and {blockage.other_budget} both select the pods of {workload}"
                else:
                    yield workload, f"{blockage.budget} allows no eviction of {workload}"
        for workload in cluster.workloads:
            if protection := self._protection_of(workload):
                yield workload, protection


def _without_room(pool: Resource) -> Iterator[str]:
    """A static pool launches a node's replacement before it removes the node."""
    replicas, limit = dig(pool.stored, "spec", "replicas"), parse_quantity(dig(pool.stored, "spec", "limits", "nodes"))
    if type(replicas) is int and replicas and limit and limit.amount <= replicas:
        yield f"limits.nodes leaves no room for a replacement beside its {replicas} replicas"
