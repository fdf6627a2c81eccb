"""The PodDisruptionBudgets of a cluster under which a pod can never be evicted."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from karplint.clusters.cluster import Cluster
from karplint.clusters.pods.workloads import Workload
from karplint.karpenter.disruption import draining_taint
from karplint.kube import Toleration, dig, entries, has_placeholder, mapping, sequence, string
from karplint.kube.pod_budgets import allowed_evictions
from karplint.kube.selectors import meets, selector_terms
from karplint.model import Manifest

KIND = "PodDisruptionBudget"


class Blockage(NamedTuple):
    budget: Manifest
    workloads: list[Workload]
    pods: int = 0
    """How many the budget selects."""
    other_budget: Manifest | None = None
    """Set if the fault is that this one selects the same pods."""


def blockages_in(cluster: Cluster) -> Iterator[Blockage]:
    index, taint = _WorkloadIndex(cluster.workloads), draining_taint(cluster.release)
    first_budget: dict[Workload, Manifest] = {}
    for budget in cluster.of_kind(KIND):
        selected = index.selected_by(budget)
        evicted = [
            workload
            for workload in selected
            if not (workload.is_a_daemon or workload.runs_to_completion or workload.is_parked)
            and not any(Toleration.of(one).matches(taint) for _, one in entries(workload.pod_spec, "tolerations"))
        ]
        pods = _pods_of(selected)
        if evicted and pods and allowed_evictions(mapping(budget.obj, "spec"), pods) == 0:
            yield Blockage(budget, evicted, pods)
        shared: dict[Manifest, list[Workload]] = {}
        for workload in evicted:
            other = first_budget.setdefault(workload, budget)
            # Files that only share a folder may be alternatives.
            if other.name != budget.name and (other.bundle is budget.bundle or cluster.view.is_one_cluster):
                shared.setdefault(other, []).append(workload)
        yield from (Blockage(budget, workloads, other_budget=other) for other, workloads in shared.items())


def _pods_of(workloads: list[Workload]) -> int | None:
    """The fewest that run while all of them are in use. None if that is not known."""
    total = 0
    for workload in workloads:
        replicas = workload.least_replicas
        if replicas is None or workload.is_a_daemon or workload.runs_to_completion or workload.manifest.kind == "Pod":
            return None
        if workload.template.part:
            # Its operator gives the pods further labels, and makes more of them.
            return None
        total += 0 if workload.is_parked else max(replicas, 1)
    return total


class _WorkloadIndex:
    """Keeps the search for a budget's pods from growing with the whole namespace."""

    def __init__(self, workloads: Iterable[Workload]) -> None:
        self._by_label: dict[tuple[str, ...], list[Workload]] = {}
        for workload in workloads:
            namespace = workload.manifest.namespace
            labels = [(namespace, key, value) for key, value in workload.pod_labels.items() if type(value) is str]
            for key in ((namespace,), *labels):
                self._by_label.setdefault(key, []).append(workload)

    def selected_by(self, budget: Manifest) -> list[Workload]:
        selector = dig(budget.obj, "spec", "selector")
        if budget.group != "policy" or type(selector) is not dict or budget.is_unsettled(("spec", "selector")):
            return []
        terms = selector_terms(selector)
        # Only in policy/v1 does an empty selector take every pod.
        if not terms and (budget.version != "v1" or has_placeholder(selector) or any(selector.values())):
            return []
        choices = [
            [self._by_label.get((budget.namespace, string(term, "key"), str(value)), []) for value in values]
            for term in terms
            if term.get("operator") == "In" and (values := sequence(term, "values"))
        ]
        everything = [self._by_label.get((budget.namespace,), [])]
        fewest = min(choices, key=lambda lists: sum(map(len, lists)), default=everything)
        found = {one: None for listed in fewest for one in listed if all(meets(one.pod_labels, term) for term in terms)}
        return list(found)
