"""What a change does, in words that a colleague knows."""

import re
from collections.abc import Iterable, Iterator

from karplint.capacity.values import some_of
from karplint.change.objects.fate import ObjectAction
from karplint.planning import render_cost
from karplint.planning.render_objects import is_shown
from karplint.planning.result import WHOLE_SOURCE, Action, ObjectPlan, Plan, PoolPlan
from karplint.report import verdict
from karplint.report.findings import Report
from karplint.report.verdict import Gravity, Statement
from karplint.report.words import counted, duration
from karplint.sources.argocd.registration import LOCAL_NAME
from karplint.system import grouped

_MOST_NAMED, _MOST_CLUSTERS_NAMED = 2, 3
# The plan says in its own words what these rules find.
_RULES_ON_LOSSES = ("drift/pool-deleted", "sync/application-deleted", "sync/deletes-data", "workload/stranded")
_VERBS = {
    ObjectAction.DELETED: ("Deletes", "May delete"),
    ObjectAction.RECREATED: ("Deletes and recreates", "May delete and recreate"),
}
_LOCAL = "Argo CD's own cluster"
_Pools = list[tuple[str, PoolPlan]]
"""Each with the name of its cluster."""


def of_a_plan(plan: Plan, report: Report | None = None) -> list[Statement]:
    """With the gravest of the findings, if a check gave the plan."""
    words = _Words(plan)
    found = [*words.losses(), *words.replacements(), *words.doubts(), *words.upgrades()]
    told = _RULES_ON_LOSSES if any(one.gravity is Gravity.LOSS for one in found) else ()
    findings = list(verdict.on_findings(report, told)) if report else []
    # Beside something grave, the counts below the verdict will do for warnings and for plain edits.
    is_grave = any(one.gravity <= Gravity.REPLACEMENT for one in found)
    found += [one for one in (*findings, *words.edits()) if one.gravity < Gravity.WARNING or not is_grave]
    found += [Statement(Gravity.COST, cost)] if (cost := render_cost.verdict(plan)) else []
    if not any(one.gravity in (Gravity.LOSS, Gravity.REPLACEMENT, Gravity.DOUBT) for one in found):
        found += words.calm()
    return verdict.worst_first(found)


def is_grave(plan: Plan) -> bool:
    """Whether it deletes or replaces something, or strands a workload."""
    words = _Words(plan)
    return any(one.gravity is Gravity.LOSS for one in words.losses()) or any(words.replacements())


class _Words:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._named = plan, set(plan.named_clusters)

    def losses(self) -> Iterator[Statement]:
        lost = self._objects(ObjectAction.DELETED, ObjectAction.RECREATED)
        for is_certain, verb in ((True, "Deletes"), (False, "May delete")):
            if data := [one for one in lost if one.lost_data is not None and one.certain is is_certain]:
                yield self._of_objects(Gravity.LOSS, f"{verb} {_volumes(data)}", data)
        if pools := self._pools(Action.DELETED):
            count = sum(pool.nodes or 0 for _, pool in pools)
            whose = "its" if len(pools) == 1 else "their"
            is_counted = all(pool.nodes is not None for _, pool in pools)
            nodes = (
                f" with {whose} {counted(count, 'node') if is_counted else 'nodes'}" if count or not is_counted else ""
            )
            yield Statement(Gravity.LOSS, f"Deletes {_pool_names(pools)}{nodes}{self._where(one for one, _ in pools)}.")
        noun = "object" if all(one.lost_data is None for one in lost) else "other object"
        for action, verbs in _VERBS.items():
            for is_certain, verb in zip((True, False), verbs, strict=True):
                rest = [
                    one for one in lost if one.lost_data is None and (one.action, one.certain) == (action, is_certain)
                ]
                yield from [self._of_objects(Gravity.LOSS, f"{verb} {_names(rest, noun)}", rest)] if rest else ()
        moves = [(one.name, move) for one in self._plan.clusters for move in one.workloads if move.stranded]
        if moves:
            names = _few(dict.fromkeys(move.workload for _, move in moves), "workload")
            yield Statement(Gravity.LOSS, f"Leaves {names} with no node{self._where(one for one, _ in moves)}.")
        if held := self._objects(ObjectAction.NOT_APPLIED):
            yield self._of_objects(Gravity.FAULT, f"Fails to apply {_names(held)}", held)

    def replacements(self) -> Iterator[Statement]:
        going = [pair for pair in self._pools(Action.REPLACES_ALL, Action.MAY_REPLACE) if pair[1].disrupts]
        certain = [pair for pair in going if pair[1].action is Action.REPLACES_ALL or pair[1].nodes_replaced]
        if certain:
            where = self._where(name for name, _ in certain)
            yield Statement(Gravity.REPLACEMENT, f"Replaces {_nodes(certain)}{where}{_pace(certain)}.")
        if others := [
            (name, pool) for name, pool in going if pool.action is Action.MAY_REPLACE and not pool.nodes_replaced
        ]:
            where = self._where(name for name, _ in others)
            yield Statement(Gravity.REPLACEMENT, f"May replace nodes of {_pool_names(others)}{where}.")

    def doubts(self) -> Iterator[Statement]:
        if pools := self._pools(Action.UNKNOWN):
            where = self._where(name for name, _ in pools)
            yield Statement(Gravity.DOUBT, f"What happens to {_pool_names(pools)}{where} is not known.")
        elif files := self._plan.unknown_files:
            names = _few([one.file for one in files], "changed file")
            yield Statement(Gravity.DOUBT, f"The effect of {names} is not known.")
        if sources := self._unread_sources():
            yield Statement(Gravity.DOUBT, f"Changes {_few(sources, 'source')}, whose objects were not read.")
        if unknown := [one for one in self._objects(ObjectAction.UNKNOWN) if one.kind != WHOLE_SOURCE]:
            yield Statement(Gravity.DOUBT, f"What happens to {_names(unknown)} is not known.")

    def upgrades(self) -> Iterator[Statement]:
        upgraded = (one for one in self._plan.clusters if one.is_upgraded)
        for release, clusters in grouped((one.karpenter_after, one.name) for one in upgraded).items():
            yield Statement(Gravity.EDIT, f"Moves Karpenter to {release}{self._where(clusters)}.")

    def edits(self) -> Iterator[Statement]:
        orphans, left = self._pools(Action.ORPHANED), self._objects(ObjectAction.LEFT)
        if orphans:
            where = self._where(name for name, _ in orphans)
            yield Statement(Gravity.DOUBT, f"Leaves {_pool_names(orphans)} running{where}, outside Git.")
        if left:
            yield self._of_objects(Gravity.WARNING, f"Leaves {_names(left)} behind", left)
        if not any(self.upgrades()) and (
            own := [one for one in self._plan.objects if one.modelled and not is_shown(one)]
        ):
            is_new = all(one.action is ObjectAction.CREATED for one in own)
            yield self._of_objects(Gravity.EDIT, "Installs Karpenter" if is_new else "Edits Karpenter's install", own)
        unread = set(self._unread_sources())
        for verb, of_pools, of_objects in (
            ("Updates", Action.CHANGED, ObjectAction.UPDATED),
            ("Creates", Action.CREATED, ObjectAction.CREATED),
        ):
            pools = self._pools(of_pools)
            objects = [one for one in self._objects(of_objects) if f"{one.kind} {one.name}" not in unread]
            if parts := [*([_pool_names(pools)] if pools else ()), *([_names(objects)] if objects else ())]:
                where = self._where([*(name for name, _ in pools), *(one.cluster for one in objects)])
                yield Statement(Gravity.EDIT, f"{verb} {', and '.join(parts)}{where}.")

    def calm(self) -> list[Statement]:
        plan = self._plan
        is_edited = (
            any(one.is_upgraded for one in plan.clusters)
            or bool(plan.objects)
            or any(pool.action is not Action.UNCHANGED for pool in plan.pools)
        )
        text = "Deletes nothing" if is_edited else "Changes no object"
        text = text + ", and replaces no node" * bool(plan.pools) if plan.has_a_base else "Replaces no node"
        return [Statement(Gravity.CALM, text + (", as far as it was read." if plan.unread else "."))]

    def _unread_sources(self) -> list[str]:
        whole = (one for one in self._objects(ObjectAction.UNKNOWN) if one.kind == WHOLE_SOURCE)
        return list(
            dict.fromkeys(
                f"Application {one.application}" if one.application else one.source or "a file" for one in whole
            )
        )

    def _pools(self, *actions: Action) -> _Pools:
        return [(one.name, pool) for one in self._plan.clusters for pool in one.pools if pool.action in actions]

    def _objects(self, *actions: ObjectAction) -> list[ObjectPlan]:
        return [one for one in self._plan.objects if one.action in actions and is_shown(one)]

    def _of_objects(self, gravity: Gravity, text: str, objects: list[ObjectPlan]) -> Statement:
        return Statement(gravity, f"{text}{self._where(one.cluster for one in objects)}.")

    def _where(self, clusters: Iterable[str]) -> str:
        names = sorted(set(clusters))
        named = [_LOCAL if name == LOCAL_NAME else name for name in names if name in self._named]
        is_listed = len(names) == len(named) <= _MOST_CLUSTERS_NAMED
        return f" in {some_of(named, 'and') if is_listed else counted(len(names), 'cluster')}" if named else ""


def _few(names: Iterable[str], noun: str) -> str:
    listed = list(names)
    return some_of(listed, "and") if len(listed) <= _MOST_NAMED else counted(len(listed), noun)


def _names(objects: list[ObjectPlan], noun: str = "object") -> str:
    if len({(one.kind, one.namespace, one.name) for one in objects}) > _MOST_NAMED:
        return counted(len(objects), noun)
    return some_of(dict.fromkeys(f"{one.kind} {one.name}" for one in objects), "and")


def _volumes(objects: list[ObjectPlan]) -> str:
    sets = [one for one in objects if one.kind == "StatefulSet"]
    # A claim and the volume that it is bound to are one disk.
    claims = [one for one in objects if one.kind == "PersistentVolumeClaim"]
    sizes = [one.lost_data or "" for one in claims or (one for one in objects if one.kind == "PersistentVolume")]
    parts = [f"the volumes of {_names(sets)}"] if sets else []
    if len(sizes) == 1:
        article = "an" if re.match(r"8|1[18](?!\d)", sizes[0]) else "a"
        parts.insert(0, " ".join(filter(None, (article, sizes[0], "volume"))))
    elif sizes:
        parts.insert(
            0, counted(len(sizes), "volume") + (f" of {sizes[0]}" if len(set(sizes)) == 1 and sizes[0] else "")
        )
    return " and ".join(parts)


def _pool_names(pools: _Pools) -> str:
    names = list(dict.fromkeys(pool.name for _, pool in pools))
    if len(names) > _MOST_NAMED:
        return counted(len(pools), "pool")
    return f"the {'pool' if len(names) == 1 else 'pools'} {some_of(names, 'and')}"


def _nodes(pools: _Pools) -> str:
    if all(pool.nodes_replaced for _, pool in pools):
        return counted(sum(pool.nodes_replaced or 0 for _, pool in pools), "node")
    estimates = [pool.estimated_nodes or 0 for _, pool in pools]
    return f"every node of {_pool_names(pools)}" + (f" (about {sum(estimates)})" if all(estimates) else "")


def _pace(pools: _Pools) -> str:
    """Pools replace their nodes side by side."""
    if held := sum(pool.is_held_up for _, pool in pools):
        return ", but that is held up" + (f" in {counted(held, 'pool')}" if held < len(pools) else "")
    minutes = [pool.estimated_minutes or 0 for _, pool in pools]
    has_pauses = any(not window.share for _, pool in pools for window in pool.week)
    return f" over {duration(max(minutes))}{', when budgets allow' * has_pauses}" if all(minutes) else ""
