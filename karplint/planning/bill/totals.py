"""What the running nodes cost: as they are, once settled under other pools, and packed afresh."""

from collections import Counter
from collections.abc import Collection, Iterable

from karplint.capacity import catalogue
from karplint.capacity.claims import Demand, RunningNode
from karplint.capacity.consolidation.nodes import LiveNode
from karplint.capacity.consolidation.waiting import Settled
from karplint.capacity.packing import Binding, Packing
from karplint.capacity.pools import Launcher
from karplint.capacity.prices import Price
from karplint.capacity.scheduler import Scheduler
from karplint.capacity.settings import Settings
from karplint.clusters.pods.running_fleet import RunningFleet
from karplint.planning.bill.result import Total
from karplint.report.words import counted


def total_of(nodes: Collection[LiveNode]) -> Total:
    return Total(len(nodes), round(sum(node.per_month for node in nodes), 2))


def running_total(running: RunningFleet) -> Total:
    return total_of([node for node in running.export.nodes.values() if node.is_karpenters])


def can_settle(running: RunningFleet) -> bool:
    """Without pods, every node would look empty."""
    return bool(running.pools) and "Pod" in running.export.by_kind


def settled_total(
    running: RunningFleet, pools: Iterable[Launcher], drifted: Collection[str] = (), deleted: Collection[str] = ()
) -> Total:
    """`drifted` has the names of nodes, and `deleted` those of pools."""
    controller = running.controller(pools)
    simulator = running.simulator(controller._replace(not_ready=controller.not_ready.union(deleted)))
    Settled(simulator, running.export.pending, drifted)
    return total_of(simulator.fleet.karpenters)


def repacked(running: RunningFleet) -> Packing:
    """The pods of Karpenter's nodes, and those that wait, in an empty cluster. Raises TooLargeError."""
    controller, nodes = running.controller(), running.export.nodes.values()
    counts = Counter(running.export.pending)
    for node in (node for node in nodes if node.is_karpenters):
        counts.update({replica: count for replica, count in node.pods.items() if replica.moves})
    demands = [Demand(replica.name, replica.pod, count) for replica, count in counts.items()]
    others = [RunningNode(one.labels, one.taints, Counter(one.pods)) for one in nodes if not one.is_karpenters]
    ready = [pool for pool in controller.pools if pool.name not in controller.not_ready]
    scheduler, static = (
        Scheduler((pool for pool in ready if pool.is_static == is_static), controller.daemons)
        for is_static in (False, True)
    )
    return Packing(scheduler, demands, controller.zones, static, others, Binding.WHERE_THERE_IS_ROOM)


def price_basis(prices: Collection[Price], settings: Settings) -> str:
    """Reads on from a noun, such as "Nodes"."""
    own, shipped = settings.prices, f"of {catalogue.built_in().priced}"
    unlisted = sum(not price.is_listed for price in prices)
    source = shipped if own is None else f"in {own.name}"
    source += f" ({counted(unlisted, 'node')} at those {shipped})" if own and unlisted else ""
    source += " with NodeOverlays" if any(price.is_overlaid for price in prices) else ""
    has_shares = any(price.is_a_share for price in prices)
    return f"at the prices {source}" + (f", with spot at {settings.spot_share:.0%} of on demand" if has_shares else "")
