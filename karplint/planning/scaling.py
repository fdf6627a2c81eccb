"""How far each autoscaled workload gets when all of them grow at once, and what stops it."""

from dataclasses import dataclass

from karplint.capacity.claims import Demand
from karplint.capacity.packing import Packing
from karplint.clusters.pods import obstruction
from karplint.clusters.pods.fleet import ClusterFleet
from karplint.karpenter import amounts
from karplint.system import grouped


@dataclass
class Ceiling:
    workload: str
    namespace: str
    maximum: int
    """The autoscaler's, or else the workload's replicas."""
    replicas: int
    """Those that get a node."""
    limit: str


def ceilings(fleet: ClusterFleet, packing: Packing) -> list[Ceiling]:
    """Also for a workload with no autoscaler, if the others leave it short."""
    found = []
    for workload, demands in grouped((workload, demand) for demand, workload in fleet.workload_of.items()).items():
        autoscaler = fleet.placements.replicas.autoscaler_of(workload)
        short = [demand for demand in demands if demand in packing.pending]
        if autoscaler or short:
            wanted = sum(demand.count for demand in demands)
            limit = _limit(fleet, packing, short[0]) if short else f"the maximum of {autoscaler}"
            placed = wanted - sum(packing.pending[demand] for demand in short)
            found.append(Ceiling(str(workload), workload.identity.namespace, wanted, placed, limit))
    return sorted(found, key=lambda one: (one.replicas == one.maximum, one.namespace, one.workload))


def _limit(fleet: ClusterFleet, packing: Packing, demand: Demand) -> str:
    placements = fleet.placements
    if pool := packing.at_limit.get(demand):
        resource = packing.spent_limit(demand)
        return f"the limit of {amounts.show(resource, pool.limits[resource])} {resource} of NodePool {pool.name}"
    if group := packing.obstructions.get(demand):
        return obstruction.describe(placements.scheduler, packing.zones, demand, group).text
    if fit := placements.of(fleet.workload_of[demand]).fit:
        return (
            f"the {fit.pool.replicas} replicas of NodePool {fit.pool.name}"
            if fit.pool.is_static
            else f"the zones of NodePool {fit.pool.name}"
        )
    return f"it has no pool: {placements.explain(demand.pod)[0]}"
