"""Tries edits to each pool, and says what each would save and risk."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from karplint.capacity import daemons
from karplint.capacity.claims import Demand, NodeSite, price_per_month
from karplint.capacity.consolidation.fleet import LiveFleet
from karplint.capacity.consolidation.obstacles import full_name, pool_id
from karplint.capacity.consolidation.policy import POLICY, TIMER
from karplint.capacity.consolidation.settling import Settling
from karplint.capacity.consolidation.simulation import Simulator
from karplint.capacity.packing import Packing
from karplint.capacity.planning import TooLargeError
from karplint.capacity.pods import Pod
from karplint.capacity.pools import Launcher
from karplint.capacity.prices import HOURS_A_MONTH, SPOT
from karplint.capacity.values import one_of, some_of
from karplint.capacity.widening import FAMILIES, GRAVITON, PoolEdit, widenings
from karplint.clusters import Cluster
from karplint.clusters.controller import Controller
from karplint.clusters.pods.fleet import ClusterFleet
from karplint.clusters.pods.running_fleet import RunningFleet
from karplint.karpenter import amis, labels
from karplint.kube import KeyPath, Object, api_of, dig, mapping, sequence, string
from karplint.kube.live import WorkloadId, owner_of
from karplint.model import Position
from karplint.planning.bill.result import Suggestion
from karplint.report.words import counted

# A smaller difference may be no more than another way to pack the same pods.
_LEAST_SHARE_OF_THE_POOL = 0.03


class _Trial(NamedTuple):
    edit: PoolEdit
    saving: float
    new_nodes: Sequence[NodeSite]
    replaced: list[str] | None
    stranded: list[str]
    position: Position | None


class _Setting(NamedTuple):
    """What the risks of an edit depend on."""

    cluster: Cluster
    daemons: Mapping[WorkloadId, Pod]
    spec_of: Callable[[Demand], Object]


def for_running_nodes(running: RunningFleet, settled: LiveFleet, progress: Callable[[str], None]) -> list[Suggestion]:
    """Each saving comes on top of what consolidation brings by itself."""
    trials = []
    for pool in (pool for pool in running.pools if pool.name in settled.totals):
        for edit in (*_policies(pool), *widenings(pool)):
            progress(f"trying to {edit.title} in {pool.name}")
            fleet = LiveFleet(running.controller([edit.applied()]), settled.in_order)
            own = [node for node in fleet.karpenters if node.pool == pool.name]
            Settling(Simulator(fleet), own, lambda obstacle: obstacle.passes)
            saving = (settled.per_hour - fleet.per_hour) * HOURS_A_MONTH
            if saving > _LEAST_SHARE_OF_THE_POOL * settled.totals[pool.name].per_hour * HOURS_A_MONTH > 0:
                kept = fleet.room.nodes[: len(settled.nodes)]
                new, gone = (
                    [one for one in fleet.room.nodes[len(kept) :] if fleet.has(one)],
                    [one.name for one in kept if not fleet.has(one)],
                )
                position = running.locate(pool_id(pool.name), next(iter(edit.changes)))
                trials.append(_Trial(edit, saving, new, gone, [], position))
    specs = {full_name(owner_of(pod.obj)): mapping(pod.obj, "spec") for pod in running.live.of_kind("Pod")}
    cluster = running.live if running.live.classes else running.in_git
    return _described(trials, _Setting(cluster, running.export.daemons, lambda demand: specs.get(demand.name, {})))


def for_a_packing(fleet: ClusterFleet, packing: Packing, progress: Callable[[str], None]) -> list[Suggestion]:
    placements, trials = fleet.placements, []
    for pool in placements.scheduler.pools:
        price = price_per_month(node for node in packing.nodes if node.pool is pool)
        for edit in widenings(pool) if price else ():
            progress(f"trying to {edit.title} in {pool.name}")
            edited = edit.applied()
            try:
                other = fleet.pack_like(packing, (edited if one is pool else one for one in placements.scheduler.pools))
            except TooLargeError:
                continue
            if (saving := packing.per_month - other.per_month) > _LEAST_SHARE_OF_THE_POOL * price:
                stranded = list(dict.fromkeys(one.name for one in Counter(other.pending) - Counter(packing.pending)))
                position = placements.resources[pool].manifest.locate(next(iter(edit.changes)))
                trials.append(
                    _Trial(edit, saving, [one for one in other.nodes if one.pool is edited], None, stranded, position)
                )
    return _described(
        trials, _Setting(placements.source, placements.daemons, lambda one: fleet.workload_of[one].pod_spec)
    )


def file_and_line(position: Position | None) -> tuple[str, int]:
    return (position.source.name, position.line) if position else ("", 0)


def _policies(pool: Launcher) -> Iterator[PoolEdit]:
    changes: dict[KeyPath, str] = {}
    if string(pool.obj, *POLICY) in ("WhenEmpty", "Balanced"):
        changes[POLICY] = "WhenEmptyOrUnderutilized" if api_of(pool.obj)[1] == "v1" else "WhenUnderutilized"
    if dig(pool.obj, *TIMER) == "Never":
        changes[TIMER] = "15m"
    if changes and not pool.is_static:
        yield PoolEdit("policy", "consolidate underutilized nodes", pool, changes)


def _described(trials: list[_Trial], setting: _Setting) -> list[Suggestion]:
    return [_suggestion(trial, setting) for trial in sorted(trials, key=lambda trial: -trial.saving)]


def _suggestion(trial: _Trial, setting: _Setting) -> Suggestion:
    edit = trial.edit
    lost = [full_name(one) for one in daemons.left_behind(setting.daemons, edit.pool, setting.daemons, edit.applied())]
    on_arm = _tenants(trial.new_nodes, labels.ARCH, "arm64") if edit.kind == GRAVITON else []
    images = sorted({image for demand in on_arm for image in _images(setting.spec_of(demand))})
    risks = ["no node drifts; consolidation replaces those for which it finds something cheaper"]
    if trial.replaced is not None:
        risks = [f"consolidation replaces {counted(len(trial.replaced), 'node')}, and evicts their pods"]
    risks += [f"it leaves replicas of {some_of(trial.stranded, 'and')} with no node"] if trial.stranded else []
    risks += [f"{some_of(lost, 'and')} would not run on each new node"] if lost else []
    risks += (
        [f"these images must run on arm64, and so must those of the DaemonSets: {some_of(images)}"] if images else []
    )
    risks += _further_risks(trial, setting.cluster)
    file, line = file_and_line(trial.position)
    return Suggestion(
        *(edit.pool.name, edit.kind, edit.title, round(trial.saving, 2), list(_diff(edit)), file, line),
        *(trial.replaced, trial.stranded, lost, images, risks),
    )


def _further_risks(trial: _Trial, cluster: Cluster) -> Iterator[str]:
    pool = trial.edit.pool
    if trial.edit.kind == SPOT:
        names = dict.fromkeys(one.name for one in _tenants(trial.new_nodes, labels.CAPACITY_TYPE, SPOT))
        yield f"EC2 takes spot nodes back at two minutes' notice, with the pods of {some_of(names, 'and')}"
        controller = Controller(cluster.install, cluster) if cluster.install else None
        if controller and controller.is_fully_read and not controller.queue.value:
            yield "Karpenter has no interruption queue, so it would not get that notice"
    class_name = string(pool.obj, "spec", "template", "spec", "nodeClassRef", "name")
    specs = [mapping(one.manifest.obj, "spec") for one in cluster.classes if one.name == class_name]
    if trial.edit.kind == GRAVITON and any(spec.get("amiSelectorTerms") and not amis.alias_of(spec) for spec in specs):
        yield f"EC2NodeClass {class_name} names its AMIs, and needs one for arm64"
    if trial.edit.kind in (FAMILIES, GRAVITON) and pool.setup.uses_instance_store:
        yield "the added families have no local disks"


def _tenants(nodes: Iterable[NodeSite], key: str, value: str) -> list[Demand]:
    return [demand for node in nodes if node.values(key) == one_of(value) for demand in node.pods]


def _images(spec: Object) -> Iterator[str]:
    return filter(
        None, (string(one, "image") for key in ("containers", "initContainers") for one in sequence(spec, key))
    )


def _diff(edit: PoolEdit) -> Iterator[str]:
    for path, value in edit.changes.items():
        if path[-1] == "values":
            yield f"  - key: {dig(edit.pool.obj, *path[:-1], 'key')}"
        indent = "   " if type(path[-2]) is int else " "
        for sign, shown in (("-", dig(edit.pool.obj, *path)), ("+", value)):
            yield f"{sign}{indent}{path[-1]}: {shown if type(shown) is str else json.dumps(shown)}"
