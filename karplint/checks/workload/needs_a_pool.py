"""Workloads that no pool can launch a node for."""

from collections.abc import Iterator

from karplint.change.change import Change
from karplint.checks.problem import Problem
from karplint.clusters import Cluster
from karplint.karpenter import labels
from karplint.kube import mapping
from karplint.model import Manifest
from karplint.sources.installs import install_in


def unschedulable(change: Change) -> Iterator[Problem]:
    if may_need_a_pool(change):
        from karplint.checks.workload import pending

        yield from pending.unschedulable(change)
    if any(_may_lack_a_node(install.manifest, change.after) for install in change.after.installs):
        from karplint.checks.workload import controller_placement

        yield from controller_placement.unschedulable(change.after)


def _may_lack_a_node(controller: Manifest, cluster: Cluster) -> bool:
    selector = mapping(controller.obj, "spec", "template", "spec", "nodeSelector")
    return labels.NODEPOOL in selector or cluster.other_nodes is not None or cluster.infrastructure is not None


def stranded(change: Change) -> Iterator[Problem]:
    if may_need_a_pool(change):
        from karplint.checks.workload import pending

        yield from pending.stranded(change)


def cannot_spread(change: Change) -> Iterator[Problem]:
    if may_need_a_pool(change):
        from karplint.checks.workload import spread

        yield from spread.cannot_spread(change)


def volume_zone(change: Change) -> Iterator[Problem]:
    if may_need_a_pool(change):
        from karplint.checks.workload import volume_zones

        yield from volume_zones.may_differ(change)


def may_need_a_pool(change: Change) -> bool:
    """False if no workload could show that it is meant for Karpenter, so that the scheduler need not be loaded."""
    cluster = change.after
    if (change.live and change.live.of_kind("Pod")) or (cluster.workloads and cluster.other_nodes is not None):
        return True
    return any(workload.selects_nodes and not install_in(workload.manifest) for workload in cluster.workloads)
