"""Workloads that no pool can launch a node for."""

from collections.abc import Iterator

from karplint.checks.problem import Problem
from karplint.inventory.change import Change
from karplint.inventory.cluster import Cluster
from karplint.sources.installs import install_in


def unschedulable(change: Change) -> Iterator[Problem]:
    if may_need_a_pool(change.after):
        from karplint.checks import pending

        yield from pending.unschedulable(change)
    if change.after.installs and change.after.other_nodes:
        from karplint.checks import controller_placement

        yield from controller_placement.unschedulable(change.after)


def stranded(change: Change) -> Iterator[Problem]:
    if may_need_a_pool(change.after):
        from karplint.checks import pending

        yield from pending.stranded(change)


def may_need_a_pool(cluster: Cluster) -> bool:
    """False if no workload could show that it is meant for Karpenter, so that the scheduler need not be loaded."""
    if cluster.workloads and cluster.other_nodes is not None:
        return True
    return any(workload.selects_nodes and not install_in(workload.manifest) for workload in cluster.workloads)
