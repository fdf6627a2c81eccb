"""What keeps Karpenter from replacing the nodes of a pool, although they have drifted."""

from collections.abc import Iterator
from functools import cached_property

from karplint.inventory.change import Change
from karplint.inventory.pod_budgets import blockages_in
from karplint.inventory.resource import Resource
from karplint.inventory.workloads import Workload
from karplint.karpenter.disruption import DO_NOT_DISRUPT, protects_a_pod
from karplint.kube.objects import dig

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
        found = self._by_pool.get(pool.name, [])
        if grace_period := dig(template, "spec", "terminationGracePeriod"):
            found = [f"{blocker}, until the terminationGracePeriod of {grace_period} ends" for blocker in found]
        return found if len(found) <= _MOST_NAMED else [*found[:_MOST_NAMED], f"and {len(found) - _MOST_NAMED} more"]

    @cached_property
    def _by_pool(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for workload, why in self._held_workloads():
            earlier = self._change.previous_placements
            if fit := (earlier and earlier.fit_of(workload)) or self._change.placements.fit_of(workload):
                found.setdefault(fit.pool.name, []).append(why)
        return found

    def _held_workloads(self) -> Iterator[tuple[Workload, str]]:
        cluster = self._change.after
        for blockage in blockages_in(cluster):
            for workload in blockage.workloads:
                if blockage.other_budget:
                    yield workload, f"{blockage.budget} and {blockage.other_budget} both select the pods of {workload}"
                else:
                    yield workload, f"{blockage.budget} allows no eviction of {workload}"
        for workload in cluster.workloads:
            value = dig(workload.manifest.obj, *workload.template_path, "metadata", "annotations", DO_NOT_DISRUPT)
            if protects_a_pod(value, cluster.release) and not workload.is_parked:
                lasting = "" if value == "true" else f" for their first {value}"
                yield workload, f"the pods of {workload} have do-not-disrupt{lasting}"
