"""Gives each NodePool of each cluster its verdict."""

import math
from collections.abc import Iterator, Sequence

from karplint.change import edits
from karplint.change.change import Change
from karplint.change.difference import Difference
from karplint.change.edits import Edit
from karplint.change.effect import Effect
from karplint.change.left_over import LeftOver, starting_to_prune
from karplint.change.objects.fate import ObjectAction
from karplint.clusters import Resource
from karplint.karpenter import budgets, charts, releases, requirements
from karplint.kube import annotation, label, mapping, spell, string
from karplint.model import Manifest
from karplint.planning import accounting, capacity, circumstances, doubts, pace
from karplint.planning.blockers import Blockers
from karplint.planning.capacity import TypeChange
from karplint.planning.cost import change_in_cost
from karplint.planning.edited_lines import EditedLines
from karplint.planning.objects import planned_objects
from karplint.planning.result import INSTALLER, Action, ClusterPlan, Plan, PlannedEdit, PoolPlan
from karplint.planning.running_cost import running_change
from karplint.report.words import counted
from karplint.sources.argocd.registration import LOCAL_NAME
from karplint.sources.deployers.deployer import Loss

_Nodes = list[Manifest]
"""The claims, or else the Nodes, of running nodes."""


def plan(
    changes: list[Change], difference: Difference | None = None, unread: Sequence[str] = (), with_cost: bool = True
) -> Plan:
    lines = EditedLines(difference or next((change.difference for change in changes), None))
    clusters = {change: _plan_cluster(change, lines, with_cost) for change in changes}
    files = accounting.account_for_files(clusters, difference) if difference else []
    objects = [one for change in changes if change.difference for one in planned_objects(change, lines)]
    listed = [one for one in clusters.values() if one.pools or one.notes or one.workloads]
    names = [one.after.name for one in changes if one.after.is_named or (one.after.view.environment and changes[1:])]
    found = Plan(listed, files, list(unread), objects, [] if names == [LOCAL_NAME] else names, difference is not None)
    found.is_complete = not found.unknown_files and all(pool.action is not Action.UNKNOWN for pool in found.pools)
    return found


def _plan_cluster(change: Change, lines: EditedLines, with_cost: bool) -> ClusterPlan:
    running = change.nodes_by_pool()

    def nodes_of(pool: Resource) -> _Nodes | None:
        return None if running is None else running.get(pool.name, [])

    blockers = Blockers(change)
    pools, notes = [_plan_pool(pool, change, nodes_of(pool), blockers, lines) for pool in change.after.pools], []
    pools += [_plan_left_over(one, change, nodes_of(one.pool)) for one in change.left_over.values()]
    for pool in (pool for pool in change.absent_pools() if pool.name not in change.left_over):
        if verdict := _plan_absent_pool(pool, change, nodes_of(pool)):
            pools.append(verdict)
        else:
            notes.append(f"{pool} is in the cluster, but not in what was checked")
    notes += _on_pools_that_git_does_not_show(change)
    notes += (*_unused_classes_that_change(change), *capacity.volumes_at_risk(change))
    if change.before and change.before.installs and change.after.pools and not change.after.install:
        notes.append("Karpenter's controller is no longer installed, so nothing launches or removes nodes")
    pools.sort(key=lambda verdict: verdict.name)
    before, after = (circumstances.release_of(state) for state in (change.previous, change.after))
    if fleet := change_in_cost(change) if with_cost else None:
        fleet.running = running_change(change, pools)
    packed = {one.name: one.nodes for one in fleet.before.pools} if fleet and running is None else {}
    by_name = {pool.name: pool for pool in change.after.pools}
    for verdict in (one for one in pools if one.disrupts):
        verdict.estimated_nodes = packed.get(verdict.name)
        if verdict.action is not Action.DELETED and _is_paced(verdict) and verdict.name in by_name:
            _add_duration(verdict, by_name[verdict.name])
    return ClusterPlan(change.after.name, before, after, pools, notes, capacity.moves(change), fleet)


def _plan_left_over(left_over: LeftOver, change: Change, nodes: _Nodes | None) -> PoolPlan:
    pool, why = left_over.pool, left_over.why_kept
    if why:
        return PoolPlan(pool.name, Action.ORPHANED, nodes=None if nodes is None else len(nodes), notes=[why])
    return _deleted(pool, change, nodes, f"it is not in Git, and {left_over.application} tracks it")


def _on_pools_that_git_does_not_show(change: Change) -> Iterator[str]:
    if change.before and change.live:
        known = {*change.left_over, *(pool.name for state in (change.before, change.after) for pool in state.pools)}
        unseen = (pool for pool in change.live.pools if pool.name not in known)
        yield from (f"{pool} is in the cluster, but not in what was checked" for pool in unseen)
    elif change.before:
        for application in starting_to_prune(change.before, change.after):
            yield f"{application} starts to prune, which deletes each pool that left Git earlier; --live shows those"


def _plan_absent_pool(pool: Resource, change: Change, nodes: _Nodes | None) -> PoolPlan | None:
    """None for a running pool that may never have been in Git."""
    if change.before:
        if change.may_have_lost_sight_of(pool.manifest, pool.name):
            return _unknown(pool, "it may be in a source that was not read")
    elif not _is_tracked(pool) or change.after.view.may_hide(pool.name):
        return None
    if (why := change.why_kept(pool.manifest)) and not _deleted_crd(change):
        return PoolPlan(pool.name, Action.ORPHANED, nodes=None if nodes is None else len(nodes), notes=[why])
    return _deleted(pool, change, nodes)


def _deleted(pool: Resource, change: Change, nodes: _Nodes | None, *notes: str) -> PoolPlan:
    count, speed = None if nodes is None else len(nodes), "all at once: budgets do not slow a deletion"
    is_accepted = pool.name in change.after.settings.accepted_deletions
    verdict = PoolPlan(pool.name, Action.DELETED, [], count, count, [speed], list(notes), accepted=is_accepted)
    verdict.nodes_that_go = _names(nodes)
    return verdict


def _names(nodes: _Nodes | None) -> list[str] | None:
    return None if nodes is None else sorted(string(node.obj, "status", "nodeName") or node.name for node in nodes)


def _deleted_crd(change: Change) -> str:
    return next((crd.name for crd in change.deleted_definitions if crd.name in charts.CRDS_THAT_HOLD_NODES), "")


def _is_tracked(pool: Resource) -> bool:
    obj = pool.manifest.obj
    return bool(annotation(obj, "argocd.argoproj.io/tracking-id") or label(obj, "app.kubernetes.io/instance"))


def _unused_classes_that_change(change: Change) -> Iterator[str]:
    used = {pool.class_name for pool in change.after.pools}
    for old, new in change.pairs_with(change.before):
        is_unused_class = new.kind == new.provider.class_kind.kind and new.name not in used
        if is_unused_class and mapping(old.stored, "spec") != mapping(new.stored, "spec"):
            yield f"{new} changes, and may replace the nodes of pools that were not checked"


def _plan_pool(
    pool: Resource, change: Change, nodes: _Nodes | None, blockers: Blockers, lines: EditedLines
) -> PoolPlan:
    if change.is_untouched and not doubts.about(pool, change):
        return PoolPlan(pool.name, Action.UNCHANGED, notes=_notes_on_its_class(pool, change))
    previous, loss = change.previous, change.loss_of_pool(pool)
    if previous and previous.has("NodePool", pool.name) and (crd := _deleted_crd(change)):
        return _deleted(pool, change, nodes, f"the CRD {crd} is deleted, and every pool goes with it")
    if loss and loss.is_certain:
        return _deleted(pool, change, nodes, f"it stays in Git, but {loss.why}; to keep it, {loss.help}")
    doubt = doubts.about(pool, change)
    if doubt and not doubts.is_untouched(pool, change):
        return _unknown(pool, doubt)
    if not previous or not previous.has("NodePool", pool.name):
        if previous and change.may_hide(previous, pool.name):
            return _unknown(pool, "it may be in a part of the base that was not read")
        return PoolPlan(pool.name, Action.CREATED, notes=_notes_on_a_failing_sync(pool, change))
    found = [] if doubt else edits.of_pool(pool, change)
    if found is None:
        return _unknown(pool, "its earlier state was refused or ambiguous, so what runs is not known; try --live alone")
    verdict = _plan_edits(pool, change, found, nodes, loss, lines)
    _add_pace(verdict, pool, previous.counterpart(pool), blockers)
    verdict.notes += (*_notes_on_a_failing_sync(pool, change), *capacity.daemons_left_behind(pool, change))
    verdict.notes += [f"the change does not touch it, but {doubt}"] if doubt else _notes_on_its_class(pool, change)
    return verdict


def _plan_edits(
    pool: Resource, change: Change, found: list[Edit], nodes: _Nodes | None, loss: Loss | None, lines: EditedLines
) -> PoolPlan:
    if not change.before:
        # Controllers add labels and annotations of their own to a live object.
        found = [edit for edit in found if edit.path[0] == "spec"]
    types = capacity.type_change(pool, change)
    found = [*map(doubts.softened, found), *doubts.edited_placeholders(pool, change, found)]
    found, misfits = _against_running_nodes([_against_types(edit, types) for edit in found], pool, nodes)
    causes = [
        *(_cause(edit, change, lines) for edit in found),
        *circumstances.causes(pool, change),
        *_loss_of_its_class(pool, change),
    ]
    causes += [PlannedEdit(str(pool), INSTALLER, None, None, Effect.MAY_REPLACE, loss.why)] if loss else []
    counted_fields = {spell(edits.REQUIREMENTS): misfits}
    if drifted := circumstances.released_claims(pool, change):
        effect = Effect.REPLACES if len(drifted) == len(nodes or ()) else Effect.MAY_REPLACE
        remark = f"it releases {counted(len(drifted), 'node')} that had already drifted"
        for cause in (cause for cause in causes if cause.field == spell(budgets.PATH)):
            cause.effect, cause.remark, counted_fields[cause.field] = effect, remark, drifted
    verdict = _verdict(pool.name, causes, nodes, counted_fields)
    verdict.instance_types = types
    return verdict


def _notes_on_a_failing_sync(pool: Resource, change: Change) -> list[str]:
    """The verdict stands, as the change that mends the sync will not show it again."""
    parts = filter(None, (pool, change.after.likely_class_of(pool))) if change.difference else ()
    fates = filter(None, (change.fates.of(part.manifest) for part in parts))
    return [f"{one.manifest} is not applied yet: {one.why}" for one in fates if one.action is ObjectAction.NOT_APPLIED]


def _notes_on_its_class(pool: Resource, change: Change) -> list[str]:
    is_missing = pool.provider.has_modelled_class and not change.after.likely_class_of(pool)
    return [f"its class {pool.class_name} was not found"] if is_missing else []


def _loss_of_its_class(pool: Resource, change: Change) -> list[PlannedEdit]:
    earlier = change.in_base(pool)
    old = change.before.likely_class_of(earlier) if change.before and earlier else None
    new = change.after.likely_class_of(pool)
    if old and new and old.name == new.name and (loss := change.loss_of(new.manifest)):
        remark = f"{loss.why}; a deleted class launches nothing, and waits for its nodes to go"
        return [PlannedEdit(str(new), INSTALLER, None, None, Effect.KEEPS, remark)]
    return []


def _against_types(edit: Edit, types: TypeChange | None) -> Edit:
    is_narrowed = edit.path == edits.REQUIREMENTS and edit.effect is Effect.MAY_REPLACE
    if is_narrowed and types and 0 < types.before == len(types.removed):
        return edit._replace(effect=Effect.REPLACES, remark="none of the earlier instance types is left")
    return edit


def _add_pace(verdict: PoolPlan, pool: Resource, earlier: Resource | None, blockers: Blockers) -> None:
    fields = {cause.field for cause in verdict.causes if cause.effect is not Effect.KEEPS}
    has_budgets = pool.release in releases.HAS_BUDGETS
    if spell(edits.REPLICAS) in fields:
        verdict.pace.append("the surplus nodes go at once: budgets do not slow that")
    if pool.stored and _is_paced(verdict):
        one_by_one = [f"one node at a time: Karpenter {pool.release} has no budgets"]
        verdict.pace += pace.describe(pool.stored, verdict.nodes) if has_budgets else one_by_one
        verdict.blockers = blockers.of(pool)
    is_edited = any(cause.field == spell(budgets.PATH) for cause in verdict.causes)
    if is_edited and earlier and earlier.budgets is not None and pool.budgets is not None:
        verdict.notes += filter(None, [pace.loosening(earlier.budgets, pool.budgets, verdict.nodes)])


def _is_paced(verdict: PoolPlan) -> bool:
    """Whether nodes go by drift, which budgets slow."""
    unpaced = (spell(edits.REPLICAS), INSTALLER)
    return any(cause.effect is not Effect.KEEPS and cause.field not in unpaced for cause in verdict.causes)


def _add_duration(verdict: PoolPlan, pool: Resource) -> None:
    verdict.is_held_up = bool(verdict.blockers)
    if not pool.stored or pool.budgets is None:
        return
    nodes, has_budgets = verdict.nodes or verdict.estimated_nodes, pool.release in releases.HAS_BUDGETS
    at_once = budgets.most_at_once(pool.budgets, "Drifted", nodes or pace.USUAL_NODES) if has_budgets else 1
    if has_budgets and (not at_once or pace.has_an_invalid_schedule(pool.stored)):
        verdict.is_held_up = True
        return
    verdict.week = pace.week_of(pool.budgets, nodes) if has_budgets else []
    if going := verdict.nodes_replaced or (nodes if verdict.action is Action.REPLACES_ALL else None):
        rounds = math.ceil(going / at_once)
        verdict.least_rounds = rounds if verdict.nodes else None
        verdict.estimated_minutes = rounds * pace.MINUTES_A_ROUND


def _unknown(pool: Resource, why: str) -> PoolPlan:
    return doubts.verdict_in_doubt(PoolPlan(pool.name, Action.UNCHANGED), why)


def _against_running_nodes(found: list[Edit], pool: Resource, nodes: _Nodes | None) -> tuple[list[Edit], _Nodes | None]:
    """Settles what narrowed requirements do. Also returns the nodes that no longer fit them, if that is known."""
    is_narrowed = any(edit.path == edits.REQUIREMENTS and edit.effect is not Effect.KEEPS for edit in found)
    if nodes is None or not is_narrowed or not pool.stored:
        return found, None
    allowed = requirements.without_labels(pool.stored)
    misfits = [one for one in nodes if not requirements.satisfied_by(mapping(one.obj, "metadata", "labels"), allowed)]
    effect = Effect.KEEPS if not misfits else Effect.REPLACES if misfits == nodes else Effect.MAY_REPLACE
    return [edit._replace(effect=effect) if edit.path == edits.REQUIREMENTS else edit for edit in found], misfits


def _verdict(
    name: str, causes: list[PlannedEdit], nodes: _Nodes | None, counted_fields: dict[str, _Nodes | None]
) -> PoolPlan:
    """`counted_fields` has the nodes that a field replaces, where that is known."""
    if any(cause.effect is Effect.REPLACES for cause in causes):
        action, going = Action.REPLACES_ALL, nodes
    elif doubtful := {cause.field for cause in causes if cause.effect is Effect.MAY_REPLACE}:
        action, going = Action.MAY_REPLACE, counted_fields.get(doubtful.pop()) if len(doubtful) == 1 else None
    else:
        action, going = Action.CHANGED if causes else Action.UNCHANGED, None if nodes is None else []
    count, replaced = (None if listed is None else len(listed) for listed in (nodes, going))
    return PoolPlan(name, action, causes, count, replaced, nodes_that_go=_names(going))


def _cause(edit: Edit, change: Change, lines: EditedLines) -> PlannedEdit:
    earlier = change.in_base(edit.resource)
    place = lines.place_of(earlier.manifest if earlier else None, edit.resource.manifest, edit.path)
    remark = f"only new nodes get it. {edit.unseen_because}" if edit.unseen_because else edit.remark
    before, after = edit.before, edit.after
    if edit.path[-1] == "userData":
        # It is long, and often holds credentials.
        before, after = (f"({counted(len(text.splitlines()), 'line')})" if text else text for text in (before, after))
    elif edit.resource.manifest.origin.is_sensitive:
        before, after = (None if value is None else "(sensitive)" for value in (before, after))
    return PlannedEdit(str(edit.resource), spell(edit.path), before, after, edit.effect, remark, *place)
