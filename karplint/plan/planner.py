"""Gives each NodePool of each cluster its verdict."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from karplint.inventory.change import Change
from karplint.inventory.cluster import Cluster
from karplint.inventory.resource import Resource
from karplint.karpenter import budgets, releases, requirements, upgrades
from karplint.kube.metadata import annotation, label
from karplint.kube.objects import Object, mapping, spell
from karplint.plan import capacity, doubts, edits, pace
from karplint.plan.blockers import Blockers
from karplint.plan.capacity import Move, TypeChange
from karplint.plan.edits import Edit
from karplint.plan.effect import Effect
from karplint.report.words import counted


class Action(StrEnum):
    CREATED = "created"
    UNCHANGED = "unchanged"
    CHANGED = "changed"
    MAY_REPLACE = "may-replace"
    REPLACES_ALL = "replaces-all"
    DELETED = "deleted"
    ORPHANED = "orphaned"
    UNKNOWN = "unknown"


_Nodes = list[Object]
"""The labels of each of a pool's running nodes."""


@dataclass
class Cause:
    object: str
    field: str
    before: Any
    after: Any
    effect: Effect
    remark: str = ""
    file: str = ""
    line: int = 0


@dataclass
class PoolPlan:
    name: str
    action: Action
    causes: list[Cause] = field(default_factory=list)
    nodes: int | None = None
    """Known only from the live state."""
    nodes_replaced: int | None = None
    pace: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    instance_types: TypeChange | None = None
    """None unless they change."""
    blockers: list[str] = field(default_factory=list)
    """What keeps nodes from being replaced."""
    accepted: bool = False
    """The configuration says that its deletion is intended."""

    @property
    def disrupts(self) -> bool:
        return self.action in (Action.MAY_REPLACE, Action.REPLACES_ALL, Action.DELETED) and self.nodes != 0


@dataclass
class ClusterPlan:
    name: str
    karpenter_before: str | None
    karpenter_after: str | None
    pools: list[PoolPlan]
    notes: list[str] = field(default_factory=list)
    workloads: list[Move] = field(default_factory=list)
    """Those that get their nodes from another pool than before, or from none."""


def plan(changes: list[Change]) -> list[ClusterPlan]:
    return [cluster for cluster in map(_plan_cluster, changes) if cluster.pools or cluster.notes or cluster.workloads]


def _plan_cluster(change: Change) -> ClusterPlan:
    running = change.nodes_by_pool()

    def nodes_of(pool: Resource) -> _Nodes | None:
        return None if running is None else running.get(pool.name, [])

    blockers = Blockers(change)
    pools, notes = [_plan_pool(pool, change, nodes_of(pool), blockers) for pool in change.after.pools], []
    for pool in change.absent_pools():
        if verdict := _plan_absent_pool(pool, change, nodes_of(pool)):
            pools.append(verdict)
        else:
            notes.append(f"{pool} is in the cluster, but not in what was checked")
    notes += _unused_classes_that_change(change)
    pools.sort(key=lambda verdict: verdict.name)
    return ClusterPlan(
        change.after.name, _release(change.previous), _release(change.after), pools, notes, capacity.moves(change)
    )


def _release(cluster: Cluster | None) -> str | None:
    return str(cluster.evidence.release) if cluster and cluster.evidence else None


def _plan_absent_pool(pool: Resource, change: Change, nodes: _Nodes | None) -> PoolPlan | None:
    """None for a running pool that may never have been in Git."""
    if change.before:
        if change.may_have_lost_sight_of(pool.manifest, pool.name):
            return _unknown(pool, "it may be in a source that was not read")
    elif not _is_tracked(pool) or change.after.view.may_hide(pool.name):
        return None
    if why := change.pruning.why_kept(pool.manifest):
        return PoolPlan(pool.name, Action.ORPHANED, nodes=None if nodes is None else len(nodes), notes=[why])
    return _deleted(pool, change, nodes)


def _deleted(pool: Resource, change: Change, nodes: _Nodes | None, *notes: str) -> PoolPlan:
    count, speed = None if nodes is None else len(nodes), "all at once: budgets do not slow a deletion"
    is_accepted = pool.name in change.after.settings.accepted_deletions
    return PoolPlan(pool.name, Action.DELETED, [], count, count, [speed], list(notes), accepted=is_accepted)


def _is_tracked(pool: Resource) -> bool:
    obj = pool.manifest.obj
    return bool(annotation(obj, "argocd.argoproj.io/tracking-id") or label(obj, "app.kubernetes.io/instance"))


def _unused_classes_that_change(change: Change) -> Iterator[str]:
    used = {pool.class_name for pool in change.after.pools}
    for old, new in change.pairs_with(change.before):
        is_unused_class = new.kind == "EC2NodeClass" and new.name not in used
        if is_unused_class and mapping(old.stored, "spec") != mapping(new.stored, "spec"):
            yield f"{new} changes, and may replace the nodes of pools that were not checked"


def _plan_pool(pool: Resource, change: Change, nodes: _Nodes | None, blockers: Blockers) -> PoolPlan:
    previous, node_class = change.previous, change.after.class_of(pool)
    if not pool.stored or (node_class and not node_class.stored):
        return _unknown(pool, f"the cluster refuses {node_class if pool.stored else pool}; run karplint check")
    if why := doubts.about(pool, change):
        return _unknown(pool, why)
    if not previous or not previous.has("NodePool", pool.name):
        if previous and previous.view.may_hide(pool.name):
            return _unknown(pool, "it may be in a part of the base that was not read")
        return PoolPlan(pool.name, Action.CREATED)
    if pool.manifest.origin.is_recreated:
        return _deleted(pool, change, nodes, "Terraform replaces it: it is deleted first, and then created again")
    found = edits.of_pool(pool, change)
    if found is None:
        return _unknown(pool, "its earlier state was refused or ambiguous, so what runs is not known; try --live alone")
    if not change.before:
        # Controllers add labels and annotations of their own to a live object.
        found = [edit for edit in found if edit.path[0] == "spec"]
    found = [*map(doubts.softened, found), *doubts.edited_placeholders(pool, change, found)]
    found, misfits = _against_running_nodes(found, pool.stored, nodes)
    verdict = _verdict(pool.name, [*map(_cause, found), *_upgrade_causes(pool, previous, change.after)], nodes, misfits)
    _add_pace(verdict, pool, previous.counterpart(pool), blockers)
    if pool.provider.has_release_facts and not node_class:
        verdict.notes.append(f"its class {pool.class_name} was not found")
    verdict.instance_types = capacity.type_change(pool, change)
    return verdict


def _add_pace(verdict: PoolPlan, pool: Resource, earlier: Resource | None, blockers: Blockers) -> None:
    fields = {cause.field for cause in verdict.causes if cause.effect is not Effect.KEEPS}
    has_budgets = pool.release in releases.HAS_BUDGETS
    if spell(edits.REPLICAS) in fields:
        verdict.pace.append("the surplus nodes go at once: budgets do not slow that")
    if pool.stored and fields - {spell(edits.REPLICAS)}:
        one_by_one = [f"one node at a time: Karpenter {pool.release} has no budgets"]
        verdict.pace += pace.describe(pool.stored, verdict.nodes) if has_budgets else one_by_one
        verdict.blockers = blockers.of(pool)
    is_edited = any(cause.field == spell(budgets.PATH) for cause in verdict.causes)
    if is_edited and earlier and earlier.budgets is not None and pool.budgets is not None:
        verdict.notes += filter(None, [pace.loosening(earlier.budgets, pool.budgets, verdict.nodes)])


def _unknown(pool: Resource, why: str) -> PoolPlan:
    return PoolPlan(pool.name, Action.UNKNOWN, notes=[why])


def _against_running_nodes(found: list[Edit], stored: Object, nodes: _Nodes | None) -> tuple[list[Edit], int | None]:
    """Settles what narrowed requirements do. Also returns how many nodes no longer fit them, if that is known."""
    is_narrowed = any(edit.path == edits.REQUIREMENTS and edit.effect is Effect.MAY_REPLACE for edit in found)
    if nodes is None or not is_narrowed:
        return found, None
    allowed = requirements.without_labels(stored)
    misfits = sum(not requirements.satisfied_by(labels, allowed) for labels in nodes)
    effect = Effect.KEEPS if not misfits else Effect.REPLACES if misfits == len(nodes) else Effect.MAY_REPLACE
    return [edit._replace(effect=effect) if edit.path == edits.REQUIREMENTS else edit for edit in found], misfits


def _upgrade_causes(pool: Resource, previous: Cluster, cluster: Cluster) -> list[Cause]:
    if not (pool.provider.has_release_facts and cluster.evidence and previous.evidence):
        return []
    why = upgrades.may_drift_all_nodes(previous.release, cluster.release)
    return (
        [Cause("Karpenter", "release", _release(previous), _release(cluster), Effect.MAY_REPLACE, why)] if why else []
    )


def _verdict(name: str, causes: list[Cause], nodes: _Nodes | None, misfits: int | None) -> PoolPlan:
    count = None if nodes is None else len(nodes)
    if any(cause.effect is Effect.REPLACES for cause in causes):
        return PoolPlan(name, Action.REPLACES_ALL, causes, count, count)
    if doubtful := {cause.field for cause in causes if cause.effect is Effect.MAY_REPLACE}:
        is_only_requirements = doubtful == {spell(edits.REQUIREMENTS)}
        return PoolPlan(name, Action.MAY_REPLACE, causes, count, misfits if is_only_requirements else None)
    return PoolPlan(name, Action.CHANGED if causes else Action.UNCHANGED, causes, count, None if nodes is None else 0)


def _cause(edit: Edit) -> Cause:
    position = edit.resource.manifest.locate(edit.path)
    line = position.source.line_and_column(position.start)[0]
    remark = f"only new nodes get it. {edit.unseen_because}" if edit.unseen_because else edit.remark
    before, after = edit.before, edit.after
    if edit.path[-1] == "userData":
        # It is long, and often holds credentials.
        before, after = (f"({counted(len(text.splitlines()), 'line')})" if text else text for text in (before, after))
    return Cause(str(edit.resource), spell(edit.path), before, after, edit.effect, remark, position.source.name, line)
