"""Decides whether a fleet is worth packing, so that most runs need not load the scheduler."""

from collections.abc import Iterator

from karplint.change.change import Change
from karplint.checks.problem import Problem
from karplint.checks.workload.needs_a_pool import may_need_a_pool
from karplint.kube import dig


def idle_capacity(change: Change) -> Iterator[Problem]:
    specs = (workload.pod_spec for workload in change.after.workloads)
    keep_apart = (dig(spec, "affinity", "podAntiAffinity") or spec.get("topologySpreadConstraints") for spec in specs)
    if (change.live or any(keep_apart)) and may_need_a_pool(change):
        from karplint.checks.fleet import idle_nodes

        yield from idle_nodes.idle_capacity(change.placements)
