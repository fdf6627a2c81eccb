"""What the fleet costs, and what a change does to that."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from karplint.capacity import catalogue
from karplint.capacity.claims import Claim
from karplint.capacity.packing import Packing, TooLargeError
from karplint.capacity.pools import Launcher
from karplint.capacity.prices import HOURS_A_MONTH
from karplint.capacity.values import some_of
from karplint.capacity.zones import is_assumed
from karplint.change.change import Change
from karplint.clusters.pods.fleet import ClusterFleet
from karplint.clusters.pods.workloads import Workload
from karplint.karpenter.amounts import CPU, MEMORY, PODS
from karplint.report.words import counted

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
class CostChange:
    before: FleetCost
    after: FleetCost
    causes: list[Share]
    """The workloads whose pods or pools changed, those that account for the most first."""


def cost_of(change: Change) -> FleetCost | None:
    """None where no workload is in sight."""
    fleet = ClusterFleet(change.placements)
    return _Bill(fleet).cost if fleet.workload_of else None


def change_in_cost(change: Change) -> CostChange | None:
    """None also where the earlier state is an export without pods, as its workloads are then not known."""
    earlier, later = change.previous_placements, change.placements_in_effect
    if earlier is None or not (change.before or (change.live and change.live.of_kind("Pod"))):
        return None
    if not (earlier.resources or later.resources):
        return None
    if earlier is later:
        cost = cost_of(change)
        return CostChange(cost, cost, []) if cost else None
    fleets = [ClusterFleet(earlier), ClusterFleet(later)]
    unknown = {one.identity: one for one in (*fleets[0].unknown, *fleets[1].unknown, *_out_of_sight(change, *fleets))}
    if unknown:
        # What is not known on one side would look like a saving.
        fleets = [ClusterFleet(earlier, unknown), ClusterFleet(later, unknown)]
        fleets[1].unknown = list(unknown.values())
    if not any(fleet.workload_of for fleet in fleets):
        return None
    before, after = map(_Bill, fleets)
    if (before.unpriced ^ after.unpriced) & before.pods.keys() & after.pods.keys():
        after.cost = FleetCost(notes=after.cost.notes or before.cost.notes)
    return CostChange(before.cost, after.cost, _causes(before, after))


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


class _Bill:
    def __init__(self, fleet: ClusterFleet) -> None:
        self.fleet = fleet
        self.shares: dict[_Key, float] = {}
        self.pools: dict[_Key, dict[Launcher, None]] = {}
        self.unpriced: set[_Key] = set()
        """The workloads that have nodes with no known price."""
        self.pods: dict[_Key, Counter[object]] = {}
        for demand, workload in fleet.workload_of.items():
            self.pods.setdefault(_key(workload), Counter())[demand.pod._replace(labels=())] += demand.count
        try:
            self.cost = self._cost(fleet.pack())
        except TooLargeError as error:
            self.cost = FleetCost(notes=[f"the fleet was skipped: {error}"])

    def _cost(self, packing: Packing) -> FleetCost:
        by_pool: dict[Launcher, list[Claim]] = {}
        for node in filter(_is_priced, packing.nodes):
            by_pool.setdefault(node.pool, []).append(node)
            self._share_out(node)
        unpriced = (demand for node in packing.nodes if not _is_priced(node) for demand in node.pods)
        self.unpriced = {_key(self.fleet.workload_of[demand]) for demand in unpriced}
        pools = sorted(map(self._pool_cost, by_pool.values()), key=lambda pool: pool.name)
        waiting: Counter[_Key] = Counter()
        for demand, count in packing.pending.items():
            waiting[_key(self.fleet.workload_of[demand])] += count
        prices = [node.price for nodes in by_pool.values() for node in nodes if node.price]
        notes = list(self._notes(packing))
        if not prices and packing.nodes:
            return FleetCost(notes=notes)
        return FleetCost(
            len(prices),
            round(sum(price.per_hour for price in prices) * HOURS_A_MONTH, 2),
            any(price.is_upper_bound for price in prices),
            pools,
            [Waiting(name, namespace, count) for (namespace, name), count in sorted(waiting.items())],
            _basis([node for nodes in by_pool.values() for node in nodes]),
            notes,
        )

    def _pool_cost(self, nodes: list[Claim]) -> PoolCost:
        pool, placements = nodes[0].pool, self.fleet.placements
        overheads = (placements.static_nodes if pool.is_static else placements.scheduler).overheads[pool]

        def use(resource: str) -> float:
            daemons = (next(one.requests for one in overheads if one.types & node.types) for node in nodes)
            taken = sum(requests.get(resource, 0) for requests in (*daemons, *(node.requests for node in nodes)))
            return round(taken / max(sum(pool.most_allocatable(resource, node.types) for node in nodes), 1), 3)

        price = sum(node.price.per_hour for node in nodes if node.price) * HOURS_A_MONTH
        return PoolCost(pool.name, len(nodes), use(CPU), use(MEMORY), round(price, 2))

    def _share_out(self, node: Claim) -> None:
        """Each pod pays by the resource of which it takes the largest share."""
        assert node.price and node.row is not None
        sizes = {name: max(node.pool.allocatable(name, node.row), 1) for name in (*node.requests, PODS)}
        weights = {
            one: count * max(amount / sizes[name] for name, amount in one.pod.requests)
            for one, count in node.pods.items()
        }
        price_of_a_weight = node.price.per_hour * HOURS_A_MONTH / (sum(weights.values()) or 1)
        for demand, weight in weights.items():
            key = _key(self.fleet.workload_of[demand])
            self.shares[key] = self.shares.get(key, 0) + weight * price_of_a_weight
            self.pools.setdefault(key, {})[node.pool] = None

    def _notes(self, packing: Packing) -> Iterator[str]:
        fleet = self.fleet
        if unpriced := sorted({node.pool.name for node in packing.nodes if not _is_priced(node)}):
            yield f"left out, as their nodes or prices are not known: the pools {some_of(unpriced, 'and')}"
        if fleet.unknown:
            names = some_of(map(str, fleet.unknown), "and")
            yield f"left out, as their pool, replicas or requests are not known: {names}"
        if fleet.jobs:
            yield f"left out, as they run to completion: {some_of(map(str, fleet.jobs), 'and')}"
        if unsettled := sorted(
            {node.pool.name for node in packing.nodes if _is_priced(node) and not node.pool.is_settled}
        ):
            yield f"what is filled in later may rule out the types of {some_of(unsettled, 'and')}"
        if len({node.zone for node in packing.nodes}) > 1 and any(is_assumed(node.zone) for node in packing.nodes):
            yield "the cluster's zones are assumed; the configuration can list them under zones"


def _is_priced(node: Claim) -> bool:
    """A pool that is refused, or was not read, stands in as one that can launch anything."""
    return node.price is not None and "spec" in node.pool.obj


def _basis(nodes: list[Claim]) -> str:
    prices = [node.price for node in nodes if node.price]
    own, shipped = nodes[0].pool.settings.prices if nodes else None, f"of {catalogue.built_in().priced}"
    unlisted = sum(not price.is_listed for price in prices)
    source = shipped if own is None else f"in {own.name}"
    source += f" ({counted(unlisted, 'node')} at those {shipped})" if own and unlisted else ""
    source += " with NodeOverlays" if any(price.is_overlaid for price in prices) else ""
    is_a_bound = any(price.is_upper_bound for price in prices)
    bought = "spot where it is allowed" if own and own.spot else "on demand"
    basis = f"These workloads alone, {bought}, at the prices {source}, before consolidation."
    return basis + (" It is an upper bound, as some nodes may be spot and have no spot price." if is_a_bound else "")


def _causes(before: _Bill, after: _Bill) -> list[Share]:
    if before.cost.nodes is None or after.cost.nodes is None:
        return []
    found: dict[bool, list[Share]] = {True: [], False: []}
    for key in before.pods | after.pods:
        old, new = (bill.pods.get(key, Counter()) for bill in (before, after))
        old_pools, new_pools = (sorted(bill.pools.get(key, ()), key=lambda pool: pool.name) for bill in (before, after))
        names = [[pool.name for pool in pools] for pools in (old_pools, new_pools)]
        change = round(after.shares.get(key, 0) - before.shares.get(key, 0), 2)
        is_touched = old != new or list(map(_nature, old_pools)) != list(map(_nature, new_pools))
        if change:
            found[is_touched].append(Share(key[1], key[0], old.total(), new.total(), names[0], names[1], change))
    has_changed = before.cost.price_per_month != after.cost.price_per_month
    # A new DaemonSet or price touches no workload, and yet they all pay for it.
    causes = (found[True] or found[False]) if has_changed else []
    return sorted(causes, key=lambda share: -abs(share.price_change))


def _nature(pool: Launcher) -> object:
    return pool.name, pool.launchable, pool.requirements, pool.setup


def _key(workload: Workload) -> _Key:
    return workload.identity.namespace, str(workload)
