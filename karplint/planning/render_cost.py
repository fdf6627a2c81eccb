"""The fleet and its price in words, for `fit` and `plan`."""

from collections.abc import Iterable, Iterator

from karplint.capacity.values import some_of
from karplint.planning.cost import CostChange, FleetCost, PoolCost, Share
from karplint.planning.result import Action, Plan
from karplint.report.words import counted, dollars, in_namespace, signed
from karplint.system import grouped

POOL_HEADING = ("pool", "nodes", "cpu", "memory", "a month")
_MOST_CAUSES = 5


def total(fleet: FleetCost) -> str:
    if fleet.nodes is None or fleet.price_per_month is None:
        return "not known"
    bound = "at most " if fleet.is_upper_bound else ""
    return f"{counted(fleet.nodes, 'node')}, {bound}{dollars(fleet.price_per_month)} a month"


def pool_row(pool: PoolCost) -> tuple[str, ...]:
    return pool.name, str(pool.nodes), f"{pool.cpu_use:.0%}", f"{pool.memory_use:.0%}", dollars(pool.price_per_month)


def remarks(fleet: FleetCost) -> Iterator[str]:
    yield from _pending(fleet)
    yield from (f"note: {note}" for note in fleet.notes)


def _pending(fleet: FleetCost) -> Iterator[str]:
    for waiting in fleet.pending:
        yield f"pending: {counted(waiting.replicas, 'replica')} of {in_namespace(waiting.workload, waiting.namespace)}"


def differs(change: CostChange) -> bool:
    return _packs_otherwise(change) or bool(_settled_step(change))


def _packs_otherwise(change: CostChange) -> bool:
    before, after = change.before, change.after
    return (before.nodes, before.price_per_month, before.pending) != (after.nodes, after.price_per_month, after.pending)


def _settled_step(change: CostChange) -> float:
    running = change.running
    if running is None or running.settled_before is None or running.settled_after is None:
        return 0
    return round(running.settled_after.price_per_month - running.settled_before.price_per_month, 2)


def before_and_after(change: CostChange) -> str:
    """Empty unless the fleet is known in both states."""
    if not is_known(change):
        return ""
    old, new = (fleet.price_per_month or 0 for fleet in (change.before, change.after))
    bound = " at most" if change.before.is_upper_bound or change.after.is_upper_bound else ""
    apart = f", and {signed(change.packing_noise)} of packing noise" if change.packing_noise else ""
    step = f" ({signed(_own_step(change))}{apart})" if round(new - old, 2) else ""
    nodes = f"{change.before.nodes} -> {counted(change.after.nodes or 0, 'node')}"
    return f"{nodes}, {dollars(old)} -> {dollars(new)} a month{bound}{step}"


def verdict(plan: Plan) -> str:
    """Empty if the change has no cost of its own."""
    changes = [cluster.fleet for cluster in plan.clusters if cluster.fleet]
    if settled := sum(map(_settled_step, changes)):
        return f"{signed(settled)} a month, once consolidation has settled."
    step = sum(_own_step(one) for one in changes)
    waiting = sum(_waiting(one.after) - _waiting(one.before) for one in changes if is_known(one))
    is_told = any(move.stranded for cluster in plan.clusters for move in cluster.workloads)
    pending = f"{counted(waiting, 'more replica')} with no node." if waiting > 0 and not is_told else ""
    return " ".join(filter(None, (pending, f"{signed(step)} a month." if abs(step) >= 1 else "")))


def is_known(change: CostChange) -> bool:
    return change.before.nodes is not None and change.after.nodes is not None


def _own_step(change: CostChange) -> float:
    step = (change.after.price_per_month or 0) - (change.before.price_per_month or 0) - change.packing_noise
    return round(step, 2) if is_known(change) else 0


def fleets(plan: Plan) -> list[tuple[list[str], CostChange]]:
    """Each fleet that changes, or may, with the clusters that have it."""
    edited = {one.cluster for one in plan.objects}
    edited |= {one.name for one in plan.clusters if any(pool.action is not Action.UNCHANGED for pool in one.pools)}
    listed = [(one.name, one.fleet) for one in plan.clusters if one.fleet]
    shown = [(name, one) for name, one in listed if differs(one) or (name in edited and _is_in_doubt(one))]
    alike = grouped((repr(fleet), (name, fleet)) for name, fleet in shown)
    return [([name for name, _ in twins], twins[0][1]) for twins in alike.values()]


def _is_in_doubt(change: CostChange) -> bool:
    return not is_known(change) or change.before.notes != change.after.notes


def title(names: list[str], change: CostChange, plan: Plan) -> str:
    whose = (
        f" of {some_of(names, 'and')}{', each' * (len(names) > 1)}" if plan.named_clusters or plan.clusters[1:] else ""
    )
    return f"fleet{whose}: {before_and_after(change) or 'not known'}"


def assumptions(changes: Iterable[CostChange]) -> list[str]:
    priced = [one.after if one.after.basis else one.before for one in changes if is_known(one)]
    return list(dict.fromkeys([*bases(priced), *(note for one in priced for note in one.notes)]))


def bases(fleets: list[FleetCost]) -> list[str]:
    """At equal prices, the basis that mentions spot nodes holds for the fleets without any too."""
    by_prices = grouped(((one.prices, one.is_upper_bound), one) for one in fleets if one.basis)
    return [max(alike, key=lambda one: one.spot_share is not None).basis for alike in by_prices.values()]


def _waiting(fleet: FleetCost) -> int:
    return sum(one.replicas for one in fleet.pending)


def details(change: CostChange) -> Iterator[str]:
    yield from map(_cause, change.causes[:_MOST_CAUSES])
    if rest := change.causes[_MOST_CAUSES:]:
        yield f"{signed(sum(share.price_change for share in rest))}: {counted(len(rest), 'other workload')}"
    yield from further_details(change)


def further_details(change: CostChange) -> Iterator[str]:
    if running := change.running:
        settled = ""
        if (old := running.settled_before) and (new := running.settled_after):
            settled = f"; once settled, {old.nodes} -> {counted(new.nodes, 'node')}, "
            settled += f"{dollars(old.price_per_month)} -> {dollars(new.price_per_month)} a month"
        yield f"running: {counted(running.now.nodes, 'node')}, {dollars(running.now.price_per_month)} a month{settled}"
    yield from _pending(change.after) if is_known(change) else remarks(change.after)
    yield from (f"note: before, {note}" for note in change.before.notes if change.before.nodes is None)


def _cause(share: Share) -> str:
    return f"{signed(share.price_change)}: {cause_name(share)}"


def cause_name(share: Share) -> str:
    parts = [in_namespace(share.workload, share.namespace)]
    if share.replicas_before != share.replicas_after:
        parts.append(f"{share.replicas_before} -> {counted(share.replicas_after, 'replica')}")
    if share.pools_before and share.pools_after and share.pools_before != share.pools_after:
        parts.append(f"from {some_of(share.pools_before, 'and')} to {some_of(share.pools_after, 'and')}")
    return ", ".join(parts)
