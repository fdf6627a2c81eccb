"""Puts back into a plan what the change hides from it by editing karplint's own configuration."""

from collections import Counter
from dataclasses import replace

from karplint.planning.result import Action, ClusterPlan, ObjectPlan, Plan, PoolPlan

_FROM_THE_MILDEST = (
    Action.UNCHANGED,
    Action.CREATED,
    Action.CHANGED,
    Action.ORPHANED,
    Action.UNKNOWN,
    Action.MAY_REPLACE,
    Action.REPLACES_ALL,
    Action.DELETED,
)
_NOTE = "the configuration of this change hides that; it was planned under the base's"


def with_what_is_hidden(plan: Plan, under_the_base: Plan) -> Plan:
    clusters = {cluster.name: cluster for cluster in plan.clusters}
    # A configuration may give a cluster another name, so an equal verdict under a new name hides nothing.
    names = {cluster.name for cluster in under_the_base.clusters}
    renamed = [(pool.name, pool.action) for one in plan.clusters if one.name not in names for pool in one.pools]
    stranded = [move for cluster in plan.clusters for move in cluster.workloads if move.stranded]
    for strict in under_the_base.clusters:
        shown = clusters.get(strict.name) or replace(strict, pools=[], workloads=[], notes=[], fleet=None)
        pools = {pool.name: pool for pool in shown.pools}
        hidden = [pool for pool in strict.pools if _is_graver(pool, pools.get(pool.name), strict, shown)]
        hidden = [pool for pool in hidden if pool.name in pools or not _take((pool.name, pool.action), renamed)]
        pools |= {pool.name: replace(pool, notes=[*pool.notes, _NOTE]) for pool in hidden}
        moves = [move for move in strict.workloads if move.stranded and move not in stranded]
        if hidden or moves:
            listed = sorted(pools.values(), key=lambda pool: pool.name)
            clusters[strict.name] = replace(shown, pools=listed, workloads=[*shown.workloads, *moves])
    files = {account.file: account for account in (*plan.files, *under_the_base.unknown_files)}
    return replace(
        plan, clusters=list(clusters.values()), files=list(files.values()), objects=_objects(plan, under_the_base)
    )


def _objects(plan: Plan, under_the_base: Plan) -> list[ObjectPlan]:
    """A configuration may give a cluster another name, so that does not count."""
    shown = Counter((one.kind, one.namespace, one.name, one.action) for one in plan.objects)
    hidden = []
    for one in under_the_base.objects:
        shown[key := (one.kind, one.namespace, one.name, one.action)] -= 1
        hidden += [replace(one, why=f"{one.why}; {_NOTE}")] if shown[key] < 0 else []
    return [*plan.objects, *hidden]


def _is_graver(pool: PoolPlan, shown: PoolPlan | None, strict: ClusterPlan, cluster: ClusterPlan) -> bool:
    if shown and pool.action is Action.UNKNOWN and strict.karpenter_after != cluster.karpenter_after:
        return False  # The change states a new release, and the old one refuses what is written for the new.
    return _FROM_THE_MILDEST.index(pool.action) > _FROM_THE_MILDEST.index(shown.action if shown else Action.UNCHANGED)


def _take(verdict: tuple[str, Action], verdicts: list[tuple[str, Action]]) -> bool:
    if is_there := verdict in verdicts:
        verdicts.remove(verdict)
    return is_there
