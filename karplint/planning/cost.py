"""What the fleet costs, and what a change does to that."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from karplint.capacity.claims import Claim, Demand, price_per_month
from karplint.capacity.packing import Packing
from karplint.capacity.planning import TooLargeError
from karplint.capacity.pools import Launcher
from karplint.capacity.prices import HOURS_A_MONTH, Price
from karplint.capacity.settings import Settings
from karplint.capacity.values import some_of
from karplint.capacity.zones import is_assumed
from karplint.change.change import Change
from karplint.clusters.pods.fleet import ClusterFleet
from karplint.clusters.pods.launchers import settings_of
from karplint.clusters.pods.workloads import Workload
from karplint.karpenter.amounts import CPU, MEMORY, PODS
from karplint.planning.bill.result import NodeReport, Tenant, Total
from karplint.planning.bill.totals import price_basis

_Key = tuple[str, str]
"""A workload's namespace, and its kind and name."""


@dataclass
class PoolCost:
    name: str
    nodes: int
    cpu_use: float
    """The share of what its nodes leave to pods that pods and daemons request."""
    memory_use: float
    price_per_month: float


@dataclass
class Waiting:
    workload: str
    namespace: str
    replicas: int


@dataclass
class FleetCost:
    nodes: int | None = None
    """None if the fleet is past the limit."""
    price_per_month: float | None = None
    is_upper_bound: bool = False
    pools: list[PoolCost] = field(default_factory=list)
    pending: list[Waiting] = field(default_factory=list)
    basis: str = ""
    """What the figure is."""
    notes: list[str] = field(default_factory=list)
    spot_share: float | None = None
    """Set if some nodes are spot, and are priced at this share of what they cost on demand."""
    prices: str = ""
    """The user's file of prices, if there is one."""


@dataclass
class Share:
    workload: str
    namespace: str
    replicas_before: int
    replicas_after: int
    pools_before: list[str]
    pools_after: list[str]
    price_change: float
    """In its share of its nodes' price a month."""


@dataclass
class RunningChange:
    """For the nodes and the pods of the live export."""

    now: Total
    settled_before: Total | None = None
    """None unless the change edits pools or Karpenter's settings."""
    settled_after: Total | None = None


@dataclass
class CostChange:
    before: FleetCost
    after: FleetCost
    causes: list[Share]
    """The workloads whose pods or pools changed, those that account for the most first."""
    packing_noise: float = 0
    """The part of the difference that comes from packing the other pods in another way."""
    running: RunningChange | None = None


def change_in_cost(change: Change) -> CostChange | None:
    """None where no workload is in sight. The same goes for an earlier state that is an export without pods."""
    earlier, later = change.previous_placements, change.placements_in_effect
    if earlier is None or not (change.before or (change.live and change.live.of_kind("Pod"))):
        return None
    if not (earlier.resources or later.resources):
        return None
    if earlier is later:
        cost = PricedFleet(fleet).cost if (fleet := ClusterFleet(change.placements)).workload_of else None
        return CostChange(cost, cost, []) if cost else None
    fleets = [ClusterFleet(earlier), ClusterFleet(later)]
    unknown = {one.identity: one for one in (*fleets[0].unknown, *fleets[1].unknown, *_out_of_sight(change, *fleets))}
    if unknown:
        # What is not known on one side would look like a saving.
        fleets = [ClusterFleet(earlier, unknown), ClusterFleet(later, unknown)]
        fleets[1].unknown = list(unknown.values())
    if not any(fleet.workload_of for fleet in fleets):
        return None
    before, after = map(PricedFleet, fleets)
    if (before.unpriced ^ after.unpriced) & before.pods.keys() & after.pods.keys():
        after.cost = FleetCost(notes=after.cost.notes or before.cost.notes)
    return CostChange(before.cost, after.cost, *_causes(before, after))


def _out_of_sight(change: Change, earlier: ClusterFleet, later: ClusterFleet) -> Iterator[Workload]:
    """The workloads of one state that, in the other, may be in something that was not read."""
    for workload in earlier.workload_of.values():
        is_gone = not later.placements.counterpart(workload)
        if is_gone and change.before and change.may_have_lost_sight_of(workload.manifest, workload.manifest.name):
            yield workload
    incomplete = {bundle.label for bundle in earlier.placements.cluster.bundles if bundle.lacks_objects}
    for workload in later.workload_of.values():
        if workload.manifest.bundle.label in incomplete and not earlier.placements.counterpart(workload):
            yield workload


class PricedFleet:
    def __init__(self, fleet: ClusterFleet) -> None:
        self.fleet = fleet
        self.shares: dict[_Key, float] = {}
        self.pools: dict[_Key, dict[Launcher, None]] = {}
        self.placed: Counter[_Key] = Counter()
        self.unpriced: set[_Key] = set()
        """The workloads that have nodes with no known price."""
        self.pods: dict[_Key, Counter[object]] = {}
        for demand, workload in fleet.workload_of.items():
            self.pods.setdefault(_key(workload), Counter())[demand.pod._replace(labels=())] += demand.count
        self.packing: Packing | None = None
        try:
            self.packing = fleet.pack()
            self.cost = self._cost(self.packing)
        except TooLargeError as error:
            self.cost = FleetCost(notes=[f"the fleet was skipped: {error}"])

    def _cost(self, packing: Packing) -> FleetCost:
        by_pool: dict[Launcher, list[Claim]] = {}
        for node in filter(_is_priced, packing.nodes):
            by_pool.setdefault(node.pool, []).append(node)
            self._share_out(node)
        unpriced = (demand for node in packing.nodes if not _is_priced(node) for demand in node.pods)
        self.unpriced = {_key(self.fleet.workload_of[demand]) for demand in unpriced}
        pools = sorted((_pool_cost(packing, nodes) for nodes in by_pool.values()), key=lambda pool: pool.name)
        waiting: Counter[_Key] = Counter()
        for demand, count in packing.pending.items():
            waiting[_key(self.fleet.workload_of[demand])] += count
        prices = [node.price for nodes in by_pool.values() for node in nodes if node.price]
        notes, settings = list(self._notes(packing)), settings_of(self.fleet.placements.source)
        if not prices and packing.nodes:
            return FleetCost(notes=notes)
        return FleetCost(
            len(prices),
            round(sum(price.per_hour for price in prices) * HOURS_A_MONTH, 2),
            any(price.is_upper_bound for price in prices),
            pools,
            [Waiting(name, namespace, count) for (namespace, name), count in sorted(waiting.items())],
            _basis(prices, settings),
            notes,
            settings.spot_share if any(price.is_a_share for price in prices) else None,
            settings.prices.name if settings.prices else "",
        )

    def node_reports(self) -> list[NodeReport]:
        """Each node that has a price."""
        packing, numbers, reports = self.packing, Counter[str](), []
        for node in filter(_is_priced, packing.nodes if packing else ()):
            assert packing and node.price
            numbers[node.pool.name] += 1
            name, price = f"{node.pool.name}-{numbers[node.pool.name]}", round(node.price.per_hour * HOURS_A_MONTH, 2)
            cpu, memory = (round(packing.use_of([node], resource), 3) for resource in (CPU, MEMORY))
            zone = "" if is_assumed(node.zone) else node.zone
            facts = node.pool.name, node.instance_type or "", "spot" * node.price.is_a_share, zone
            reports.append(NodeReport(name, *facts, price, cpu, memory, None))
            for demand, share in _shares_of(node).items():
                namespace, workload = _key(self.fleet.workload_of[demand])
                reports[-1].tenants.append(Tenant(workload, namespace, node.pods[demand], round(share, 4)))
        return reports

    def _share_out(self, node: Claim) -> None:
        """Each pod pays by the resource of which it takes the largest share."""
        assert node.price
        weights = _shares_of(node)
        price_of_a_weight = node.price.per_hour * HOURS_A_MONTH / (sum(weights.values()) or 1)
        for demand, weight in weights.items():
            key = _key(self.fleet.workload_of[demand])
            self.shares[key] = self.shares.get(key, 0) + weight * price_of_a_weight
            self.pools.setdefault(key, {})[node.pool] = None
            self.placed[key] += node.pods[demand]

    def nature_of(self, name: str) -> object:
        """All that decides what a pool's nodes cost."""
        return self._natures.get(name)

    @cached_property
    def choices(self) -> list[object]:
        """All that decides which pool a pod gets."""
        return [(self.nature_of(pool.name), pool.taints) for pool in self.fleet.placements.scheduler.pools]

    @cached_property
    def _natures(self) -> dict[str, object]:
        placements, found = self.fleet.placements, dict[str, object]()
        for scheduler in (placements.scheduler, placements.static_nodes):
            for pool, daemons in scheduler.overheads.items():
                types = pool.launchable, pool.requirements, pool.setup, pool.limits, pool.replicas, pool.overlays
                found[pool.name] = pool.name, types, daemons, pool.settings.comparable
        return found

    def _notes(self, packing: Packing) -> Iterator[str]:
        fleet = self.fleet
        if unpriced := sorted({node.pool.name for node in packing.nodes if not _is_priced(node)}):
            yield f"left out of the fleet, as their nodes or prices are not known: the pools {some_of(unpriced, 'and')}"
        if fleet.unknown:
            names = some_of(map(str, fleet.unknown), "and")
            yield f"left out of the fleet, as their pool, replicas or requests are not known: {names}"
        if fleet.jobs:
            yield f"left out of the fleet, as they run to completion: {some_of(map(str, fleet.jobs), 'and')}"
        if unsettled := sorted(
            {node.pool.name for node in packing.nodes if _is_priced(node) and not node.pool.is_settled}
        ):
            yield f"what is filled in later may rule out the types of {some_of(unsettled, 'and')}"
        if len({node.zone for node in packing.nodes}) > 1 and any(is_assumed(node.zone) for node in packing.nodes):
            yield "the cluster's zones are assumed; the configuration can list them under zones"


def _shares_of(node: Claim) -> dict[Demand, float]:
    assert node.row is not None
    sizes = {name: max(node.pool.allocatable(name, node.row), 1) for name in (*node.requests, PODS)}
    return {
        one: count * max(amount / sizes[name] for name, amount in one.pod.requests) for one, count in node.pods.items()
    }


def _is_priced(node: Claim) -> bool:
    """A pool that is refused, or was not read, stands in as one that can launch anything."""
    return node.price is not None and "spec" in node.pool.obj


def _pool_cost(packing: Packing, nodes: list[Claim]) -> PoolCost:
    cpu, memory = (round(packing.use_of(nodes, resource), 3) for resource in (CPU, MEMORY))
    price = price_per_month(nodes)
    return PoolCost(nodes[0].pool.name, len(nodes), cpu, memory, round(price, 2))


def _basis(prices: list[Price], settings: Settings) -> str:
    has_spot = (settings.prices and settings.prices.spot) or any(price.is_a_share for price in prices)
    bought = "spot where it is allowed" if has_spot else "on demand"
    basis = f"The fleet is for these workloads alone, {bought}, {price_basis(prices, settings)}, before consolidation."
    is_a_bound = any(price.is_upper_bound for price in prices)
    return basis + (" It is an upper bound, as spot nodes are priced as on demand." if is_a_bound else "")


def _causes(before: PricedFleet, after: PricedFleet) -> tuple[list[Share], float]:
    """The workloads that the change touches, and what is left of the difference without them."""
    if before.cost.price_per_month is None or after.cost.price_per_month is None:
        return [], 0
    shares = filter(None, (_share(key, before, after) for key in before.pods | after.pods))
    causes = sorted((share for share in shares if share.price_change), key=lambda share: -abs(share.price_change))
    difference = after.cost.price_per_month - before.cost.price_per_month
    if round(difference, 2) == 0:
        return [], 0
    noise = round(difference - sum(share.price_change for share in causes), 2)
    return causes, noise if abs(noise) >= 1 else 0


def _share(key: _Key, before: PricedFleet, after: PricedFleet) -> Share | None:
    """None if neither the workload nor its pools change."""
    old, new = (fleet.pods.get(key, Counter()) for fleet in (before, after))
    pools = [sorted(fleet.pools.get(key, ()), key=lambda pool: pool.name) for fleet in (before, after)]
    names = [[pool.name for pool in listed] for listed in pools]
    has_the_same_pools = all(before.nature_of(name) == after.nature_of(name) for name in (*names[0], *names[1]))
    has_the_same_pools &= before.choices == after.choices or names[0] == names[1]
    if old == new and has_the_same_pools:
        return None
    change = after.shares.get(key, 0) - before.shares.get(key, 0)
    if old.keys() == new.keys() and has_the_same_pools and before.placed[key] and after.placed[key]:
        # Only the count changes. The replicas that stay have other neighbours, which is no cost of the change.
        each = (before.shares[key] + after.shares[key]) / (before.placed[key] + after.placed[key])
        change = each * (after.placed[key] - before.placed[key])
    return Share(key[1], key[0], old.total(), new.total(), names[0], names[1], round(change, 2))


def _key(workload: Workload) -> _Key:
    return workload.identity.namespace, str(workload)
