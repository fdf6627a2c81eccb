"""Gives each NodePool of each cluster its verdict."""

from dataclasses import dataclass, field
from typing import Any

from karplint.inventory import history
from karplint.inventory.cluster import Cluster
from karplint.inventory.resource import Resource
from karplint.karpenter import requirements, upgrades
from karplint.kube.metadata import annotation, label
from karplint.kube.objects import Object, mapping, spell
from karplint.plan import edits, pace
from karplint.plan.edits import Edit

WORDS = {
    "created": "created",
    "unchanged": "unchanged",
    "changed": "changed without replacing nodes",
    "may-replace": "may replace nodes",
    "replaces-all": "replaces all nodes",
    "deleted": "deleted",
    "unknown": "not planned",
}


@dataclass
class Cause:
    object: str
    field: str
    before: Any
    after: Any
    effect: str
    remark: str = ""
    file: str = ""
    line: int = 0


@dataclass
class PoolPlan:
    name: str
    action: str
    causes: list[Cause] = field(default_factory=list)
    nodes: int | None = None
    """Known only from the live state."""
    nodes_replaced: int | None = None
    pace: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def disrupts(self) -> bool:
        return self.action in ("may-replace", "replaces-all", "deleted") and self.nodes != 0


@dataclass
class ClusterPlan:
    name: str
    karpenter_before: str | None
    karpenter_after: str | None
    pools: list[PoolPlan]
    notes: list[str] = field(default_factory=list)


def plan(clusters: list[Cluster]) -> list[ClusterPlan]:
    return [each for each in map(_plan_cluster, clusters) if each.pools or each.notes]


def _plan_cluster(cluster: Cluster) -> ClusterPlan:
    previous = cluster.previous
    nodes = history.nodes_by_pool(cluster)
    pools = [_plan_pool(pool, cluster, None if nodes is None else nodes.get(pool.name, [])) for pool in cluster.pools]
    deleted = {pool.name for pool in history.deleted_pools(cluster)}
    notes = []
    for pool in previous.pools if previous else ():
        if cluster.has("NodePool", pool.name) or pool.manifest in cluster.moved_out:
            continue
        count = None if nodes is None else len(nodes.get(pool.name, []))
        is_tracked = annotation(pool.manifest.obj, "argocd.argoproj.io/tracking-id") or label(
            pool.manifest.obj, "app.kubernetes.io/instance"
        )
        if pool.name in deleted or (not cluster.before and is_tracked and not cluster.may_hide(pool.name)):
            pools.append(
                PoolPlan(pool.name, "deleted", [], count, count, ["all at once: budgets do not slow a deletion"])
            )
        elif cluster.before:
            pools.append(PoolPlan(pool.name, "unknown", notes=["it may be in a source that was not read"]))
        else:
            notes.append(f"{pool} is in the cluster, but not in what was checked")
    used = {pool.class_name for pool in cluster.pools}
    for old, new in history.changed(cluster, cluster.before):
        if (
            new.kind == "EC2NodeClass"
            and new.name not in used
            and mapping(old.stored, "spec") != mapping(new.stored, "spec")
        ):
            notes.append(f"{new} changes, and may replace the nodes of pools that are not in sight")
    before, after = (str(each.evidence.release) if each and each.evidence else None for each in (previous, cluster))
    return ClusterPlan(cluster.name, before, after, sorted(pools, key=lambda each: each.name), notes)


def _plan_pool(pool: Resource, cluster: Cluster, nodes: list[Object] | None) -> PoolPlan:
    previous, node_class = cluster.previous, cluster.class_of(pool)
    result = PoolPlan(pool.name, "unchanged", nodes=None if nodes is None else len(nodes))
    if refused := next((each for each in (pool, node_class) if each and not each.stored), None):
        return PoolPlan(pool.name, "unknown", notes=[f"the cluster refuses {refused}; run karplint check"])
    if not previous or not previous.has("NodePool", pool.name):
        is_hidden = previous is not None and previous.may_hide(pool.name)
        return (
            PoolPlan(pool.name, "unknown", notes=["it may be in a part of the base that was not read"])
            if is_hidden
            else PoolPlan(pool.name, "created")
        )
    found = edits.of_pool(pool, cluster)
    if found is None or pool.stored is None:
        return PoolPlan(
            pool.name,
            "unknown",
            notes=["its earlier state was refused or ambiguous, so what runs is not known; try --live alone"],
        )
    if not cluster.before:
        # Controllers add labels and annotations of their own to a live object.
        found = [edit for edit in found if edit.path[0] == "spec"]

    if nodes is not None and any(
        edit.path == edits.REQUIREMENTS and edit.effect == edits.MAY_REPLACE for edit in found
    ):
        allowed = requirements.without_labels(pool.stored)
        result.nodes_replaced = sum(not requirements.satisfied_by(each, allowed) for each in nodes)
        settled = (
            edits.KEEPS
            if not result.nodes_replaced
            else edits.REPLACES
            if result.nodes_replaced == len(nodes)
            else edits.MAY_REPLACE
        )
        found = [edit._replace(effect=settled) if edit.path == edits.REQUIREMENTS else edit for edit in found]
    result.causes = list(map(_cause, found))
    if (
        pool.is_aws
        and cluster.evidence
        and previous.evidence
        and (why := upgrades.may_drift_all_nodes(previous.release, cluster.release))
    ):
        result.causes.append(
            Cause("Karpenter", "release", str(previous.release), str(cluster.release), edits.MAY_REPLACE, why)
        )

    effects = {cause.effect for cause in result.causes}
    if edits.REPLACES in effects:
        result.action, result.nodes_replaced = "replaces-all", result.nodes
    elif edits.MAY_REPLACE in effects:
        result.action = "may-replace"
        if any(
            cause.effect == edits.MAY_REPLACE and cause.field != spell(edits.REQUIREMENTS) for cause in result.causes
        ):
            result.nodes_replaced = None
    else:
        result.action, result.nodes_replaced = "changed" if effects else "unchanged", None if nodes is None else 0
    if result.action in ("replaces-all", "may-replace"):
        result.pace = pace.describe(pool.stored, result.nodes)
    if pool.is_aws and not node_class:
        result.notes.append(f"its class {pool.class_name} is not in sight")
    return result


def _cause(edit: Edit) -> Cause:
    position = edit.resource.manifest.locate(edit.path)
    line = position.source.line_and_column(position.start)[0]
    remark = f"only new nodes get it. {edit.unseen_because}" if edit.unseen_because else edit.remark
    # User data is long, and often holds credentials.
    values = [
        each and f"({len(each.splitlines())} lines)" if edit.path[-1] == "userData" and type(each) is str else each
        for each in (edit.before, edit.after)
    ]
    return Cause(
        str(edit.resource), spell(edit.path), values[0], values[1], edit.effect, remark, position.source.name, line
    )
