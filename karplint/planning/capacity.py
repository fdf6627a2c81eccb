"""What a change does to the instance types of pools, and to where workloads get their nodes."""

from collections.abc import Iterator
from dataclasses import dataclass

from karplint.capacity import daemons
from karplint.capacity.pools import Launcher
from karplint.capacity.values import ANY_VALUE, combined, some_of
from karplint.capacity.zones import LEAST_ASSUMED, Zones, is_assumed, named_by
from karplint.change.change import Change
from karplint.clusters import Resource
from karplint.clusters.pods.intent import Intent
from karplint.clusters.pods.launchers import launchers_of
from karplint.clusters.pods.placements import Placements, Where, WorkloadPlacement
from karplint.clusters.pods.zoning import zoning_of
from karplint.karpenter import amis, labels
from karplint.karpenter.node_setup import UNKNOWN
from karplint.kube import mapping
from karplint.report.words import in_namespace
from karplint.sources.installs import install_in


@dataclass
class TypeChange:
    before: int
    after: int
    added: list[str]
    removed: list[str]


@dataclass
class Move:
    workload: str
    namespace: str
    before: str | None
    """The pool that launches its nodes."""
    after: str | None
    stranded: bool = False
    """The workload has no pool now, and the evidence is that no other node takes it."""
    reason: str = ""
    """Why it has no pool now."""


def type_change(pool: Resource, change: Change) -> TypeChange | None:
    """None if the pool launches the same types as before, or if that is not known."""
    if change.previous is None or (old := change.previous.counterpart(pool)) is None:
        return None
    earlier, later = launchers_of(change.previous)[old], launchers_of(change.after)[pool]
    if (
        not (earlier.is_settled and later.is_settled)
        or (earlier.setup == UNKNOWN) != (later.setup == UNKNOWN)
        or bool(earlier.offer) != bool(later.offer)
        or earlier.launchable == later.launchable
    ):
        return None
    before, after = _names(earlier), _names(later)
    return TypeChange(len(before), len(after), sorted(after - before), sorted(before - after))


def daemons_left_behind(pool: Resource, change: Change) -> Iterator[str]:
    earlier, later = change.previous_placements, change.placements
    if earlier is None or earlier is later or not earlier.daemons or not change.previous:
        return
    if old := change.previous.counterpart(pool):
        before, after = launchers_of(change.previous)[old], launchers_of(change.after)[pool]
        for daemon in daemons.left_behind(earlier.daemons, before, later.daemons, after):
            name = in_namespace(daemon.name, daemon.namespace)
            yield f"DaemonSet {name} ran on all of its nodes, and will not run on each new one"


def moves(change: Change) -> list[Move]:
    before, after, found = change.previous_placements, change.placements, []
    if before is None or before is after or not (before.resources or after.resources):
        return []
    for workload in after.workloads.values():
        if workload.is_parked or not (earlier := before.counterpart(workload)) or install_in(workload.manifest):
            continue
        old, new = before.of(earlier), after.of(workload)
        names = [_pool_running(old, before), _pool_running(new, after)]
        is_open = any(one.where is Where.UNKNOWN or (one.fit and not one.fit.pool.is_settled) for one in (old, new))
        if is_open or names[0] == names[1] or (new.fit and not names[1]):
            continue
        move = Move(str(workload), workload.manifest.namespace, names[0], names[1])
        if new.pod and not new.fit:
            move.stranded = after.intent_of(workload) > Intent.NOT_SHOWN
            move.reason = after.explain(new.pod, names[0] or "")[0]
        found.append(move)
    return sorted(found, key=lambda move: (not move.stranded, move.namespace, move.workload))


def volumes_at_risk(change: Change) -> Iterator[str]:
    """The workloads that lose a zone in which one of their volumes may have been made."""
    before, after = change.previous_placements, change.placements
    if before is None or before is after or not (before.resources and after.resources):
        return
    zones = None
    for workload in after.workloads.values():
        claimed = (one for batch in after.replicas.batches(workload) for one in batch.volumes if not one.is_ephemeral)
        is_open = any(not volume.exists and (volume.is_zonal or volume.source is None) for volume in claimed)
        if not is_open or workload.is_parked or not (earlier := before.counterpart(workload)):
            continue
        if zones is None:
            zoning = zoning_of(before, ())
            named = zoning.names if zoning.source else sorted({*zoning.names, *named_by(after.resources, ())})
            zones = zoning._replace(names=named).with_at_least(LEAST_ASSUMED)
        had, has = _zones_of(before.of(earlier), before, zones), _zones_of(after.of(workload), after, zones)
        lost = sorted(zone for zone in had - has if not is_assumed(zone))
        if has and lost and after.intent_of(workload) > Intent.NOT_SHOWN:
            stays = "a pod whose volume is there gets no new node"
            yield f"{workload} loses {some_of(lost, 'and')}: {stays}; --live with its volumes shows whether one is"


def _zones_of(placement: WorkloadPlacement, placements: Placements, zones: Zones) -> set[str]:
    found: set[str] = set()
    if pod := placement.pod:
        for wish, *_ in pod.least_attempts():
            wanted = combined(wish.terms).get(labels.ZONE, ANY_VALUE)
            for fit in placements.scheduler.fits(pod, wish):
                found.update(filter(wanted.has, zones.of(fit.pool)))
    return found


def _pool_running(placement: WorkloadPlacement, placements: Placements) -> str | None:
    """None also where Karpenter would choose a pool whose nodes never come, or cannot run the pod's images."""
    if not placement.fit or not placement.pod:
        return None
    launcher, source = placement.fit.pool, placements.source
    pool = placements.resources[launcher]
    node_class = source.likely_class_of(pool)
    is_all_seen = source.view.is_complete and not source.view.may_hide_classes
    lacks_its_class = (
        is_all_seen
        and pool.provider.has_modelled_class
        and not source.has(pool.provider.class_kind.kind, pool.class_name)
    )
    family = amis.effective_family(mapping(node_class.manifest.obj, "spec")) if node_class else ""
    systems = launcher.requirements.get(labels.OS)
    is_windows = family.startswith("Windows") or (systems is not None and not systems.has("linux"))
    asks_for_windows = "windows" in str(placement.workload.pod_spec).lower()
    return None if (lacks_its_class and not node_class) or (is_windows and not asks_for_windows) else launcher.name


def _names(pool: Launcher) -> set[str]:
    return set(pool.offer.catalogue.names_of(pool.launchable)) if pool.offer else set()
