"""The nodes that Karpenter would launch for all the workloads of a cluster that run all the time."""

from collections.abc import Collection, Iterable

from karplint.capacity.claims import Demand
from karplint.capacity.packing import Binding, Packing
from karplint.capacity.pools import Launcher
from karplint.capacity.scheduler import Scheduler
from karplint.capacity.zones import LEAST_ASSUMED, MOST_IN_A_REGION
from karplint.clusters.pods.intent import Intent
from karplint.clusters.pods.placements import Placements, Where
from karplint.clusters.pods.workloads import Workload
from karplint.clusters.pods.zoning import zoning_of
from karplint.karpenter import labels
from karplint.kube import dig, has_placeholder, sequence
from karplint.kube.live import WorkloadId
from karplint.sources.installs import install_in


class ClusterFleet:
    def __init__(self, placements: Placements, without: Collection[WorkloadId] = ()) -> None:
        self.placements = placements
        self.workload_of: dict[Demand, Workload] = {}
        self.unknown: list[Workload] = []
        """The workloads whose pool, replicas or requests are not known."""
        self.jobs: list[Workload] = []
        for workload in placements.workloads.values():
            if workload.identity not in without and not workload.is_parked and not install_in(workload.manifest):
                self._sort(workload)
        self.zoning = zoning_of(placements, (demand.pod for demand in self.workload_of))

    def pack(self) -> Packing:
        """Raises TooLargeError. No pod is left waiting for the sake of zones that are only assumed."""
        tried = [self._pack(LEAST_ASSUMED)]
        if not self.zoning.source and any(group.key == labels.ZONE for group in tried[0].obstructions.values()):
            tried += [self._pack(1), self._pack(len(self.zoning.names) + MOST_IN_A_REGION)]
        return min(tried, key=lambda packing: sum(packing.pending.values()))

    def pack_like(self, packing: Packing, pools: Iterable[Launcher], demands: Iterable[Demand] = ()) -> Packing:
        """In the zones of an earlier packing, with other pools, and with other demands if there are any."""
        placements, listed = self.placements, list(demands) or list(self.workload_of)
        scheduler = Scheduler(pools, placements.scheduler.daemon_pods)
        return Packing(scheduler, listed, packing.zones, placements.static_nodes, binding=Binding.WHERE_THERE_IS_ROOM)

    def _pack(self, least_zones: int) -> Packing:
        placements, zones = self.placements, self.zoning.with_at_least(least_zones)
        demands, static = list(self.workload_of), placements.static_nodes
        return Packing(placements.scheduler, demands, zones, static, binding=Binding.WHERE_THERE_IS_ROOM)

    def _sort(self, workload: Workload) -> None:
        placements = self.placements
        where, running = placements.of(workload).where, placements.running
        runs_elsewhere = running is not None and running.are_elsewhere(running.pods_of(workload))
        may_be_elsewhere = runs_elsewhere or where in (Where.OTHER_NODES, Where.NO_POOL)
        if may_be_elsewhere and placements.intent_of(workload) is Intent.NOT_SHOWN:
            return
        if workload.runs_to_completion:
            self.jobs.append(workload)
        elif where is Where.UNKNOWN or placements.replicas.count(workload) is None or _has_open_requests(workload):
            self.unknown.append(workload)
        else:
            self.workload_of.update((demand, workload) for demand in placements.demands_of(workload) if demand.count)


def _has_open_requests(workload: Workload) -> bool:
    return has_placeholder([dig(container, "resources") for container in sequence(workload.pod_spec, "containers")])
