"""Pods whose volumes can be in different zones, so that no node can mount them all."""

from collections.abc import Iterator
from itertools import combinations, islice

from karplint.capacity.values import some_of
from karplint.change.change import Change
from karplint.checks.problem import Problem, Related
from karplint.clusters.pods.placements import Placements
from karplint.clusters.pods.workloads import Workload
from karplint.clusters.pods.zoning import zoning_of
from karplint.kube.volumes import Volume
from karplint.model import Reach
from karplint.report.findings import Severity

# A node can attach only a few dozen volumes.
_MOST_COMPARED = 40


def may_differ(change: Change) -> Iterator[Problem]:
    placements = change.placements
    for placement, _ in placements.meant_for_karpenter if placements.resources else ():
        if not placement.workload.owner:
            yield from islice(_problems(placements, placement.workload), 1)


def _problems(placements: Placements, workload: Workload) -> Iterator[Problem]:
    for batch in placements.replicas.batches(workload):
        zonal = {volume.name: volume for volume in batch.volumes[:_MOST_COMPARED] if volume.is_zonal}
        for first, second in combinations(zonal.values(), 2):
            if first.zones and second.zones and set(first.zones).isdisjoint(second.zones):
                problem = _problem(placements, workload, first, second, "are never in one zone")
                problem.label = (
                    f"{first.name} is in {some_of(first.zones, 'or')}, and this in {some_of(second.zones, 'or')}"
                )
                problem.help, problem.severity = "give both claims a StorageClass with the same zones", Severity.ERROR
                if unread := workload.manifest.origin.doubt_on(Reach.VALUES):
                    problem.assumption = unread.message
                yield problem
            elif (_may_miss(first, second) or _may_miss(second, first)) and not _has_one_zone(placements):
                problem = _problem(placements, workload, first, second, "can bind in different zones")
                problem.notes = (
                    "With Immediate binding, the default, a volume gets its zone before its pod has a node.",
                )
                yield problem


def _may_miss(volume: Volume, other: Volume) -> bool:
    """Whether a volume may be made in a zone where the other is not, and cannot follow."""
    if not volume.binds_at_once:
        return False
    if not other.binds_at_once and not other.exists:
        return other.zones is not None and not (volume.zones and set(volume.zones) <= set(other.zones))
    if volume.zones != other.zones:
        return True
    # The provisioner picks the zone by the name, and gives the claims of one replica of a StatefulSet the same.
    are_of_one_replica = all("volumeClaimTemplates" in one.path for one in (volume, other)) and not other.exists
    return not are_of_one_replica and len(volume.zones or ()) != 1


def _has_one_zone(placements: Placements) -> bool:
    """Volumes are made only where there are nodes."""
    zoning = zoning_of(placements, ())
    zones = zoning.with_at_least(len(zoning.names) + 2)
    return len({zone for pool in placements.resources for zone in zones.of(pool)}) <= 1


def _problem(placements: Placements, workload: Workload, first: Volume, second: Volume, fault: str) -> Problem:
    message = f"the volumes {first.name} and {second.name} of {workload} {fault}, and no node can then mount both"
    related = {
        source: Related(source, ("volumeBindingMode",) if volume.binds_at_once else (), str(source))
        for volume in (first, second)
        if (source := placements.replicas.source_of(volume))
    }
    return Problem(workload.manifest, second.path, message, related=tuple(related.values()))
