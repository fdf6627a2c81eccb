"""Pools that launch a node with a GPU for a pod that asks for none."""

from collections.abc import Iterator

from karplint.capacity.pods import pod_of
from karplint.capacity.pools import CLAIM, Launcher
from karplint.capacity.prices import HOURS_A_MONTH
from karplint.change.change import Change
from karplint.checks.problem import Problem, Related
from karplint.clusters.pods.launchers import launchers_of
from karplint.kube import dig
from karplint.report.words import dollars

_ORDINARY = {"spec": {"containers": [{"resources": {"requests": {"cpu": "100m", "memory": "128Mi"}}}]}}


def untainted(change: Change) -> Iterator[Problem]:
    for pool in filter(_is_open_and_accelerated, launchers_of(change.after).values()):
        yield from _if_ordinary_pods_get_it(pool, change)


def _is_open_and_accelerated(pool: Launcher) -> bool:
    if not pool.offer or not pool.launchable or not pool.is_settled or pool.is_static or pool.may_launch_unknown_types:
        return False
    return not pool.launchable & ~pool.offer.catalogue.with_accelerators and not pool.taints


def _if_ordinary_pods_get_it(pool: Launcher, change: Change) -> Iterator[Problem]:
    placements, view = change.placements, change.after.view
    fits = list(placements.scheduler.every_fit(pod_of(_ORDINARY)))
    manifest = placements.resources[pool].manifest
    # Files that only share a folder may be alternatives.
    beside = [
        one.pool
        for one in fits[1:]
        if view.is_one_cluster or placements.resources[one.pool].manifest.bundle is manifest.bundle
    ]
    general = next((one for one in beside if not _is_open_and_accelerated(one)), None)
    has_weight = dig(pool.obj, "spec", "weight") is not None
    if not fits or fits[0].pool is not pool or (view.may_hide_any_pool and not has_weight):
        return
    ordinary = [
        one.workload
        for one, _ in placements.meant_for_karpenter
        if one.fit and one.pod and one.fit.pool is pool and not any("/" in name for name, _ in one.pod.requests)
        if not one.workload.selects_nodes
        or any(not _is_open_and_accelerated(fit.pool) for fit in placements.scheduler.every_fit(one.pod))
    ]
    row = pool.list_prices.cheapest(fits[0].types)
    if not (general or ordinary) or row is None or not pool.offer or not (price := pool.list_prices.of(row)):
        return
    who = str(ordinary[0]) if ordinary else "a pod that asks for no GPU"
    node = f"{pool.offer.catalogue.names[row]} at {dollars(price.per_hour * HOURS_A_MONTH)} a month"
    problem = Problem(
        manifest,
        ("spec", "weight") if has_weight else (*CLAIM, "requirements"),
        f"NodePool {pool.name} has only accelerated types and no taint, so {who} gets at least a {node}",
        related=tuple(Related(one.manifest, one.spec_path, f"{one} asks for no GPU") for one in ordinary[:3]),
    )
    if general:
        why = "its weight" if dig(general.obj, "spec", "weight") != dig(pool.obj, "spec", "weight") else "its name"
        problem.notes = (f"By {why}, Karpenter tries it before NodePool {general.name}.",)
    yield problem
