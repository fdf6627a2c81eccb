"""The fleet and its price in words, for `fit` and `plan`."""

from collections.abc import Iterator, Sequence

from karplint.capacity.values import some_of
from karplint.planning.cost import CostChange, FleetCost, PoolCost, Share
from karplint.report.words import counted, dollars

POOL_HEADING = ("pool", "nodes", "cpu", "memory", "a month")
_MOST_CAUSES, _MOST_IN_THE_HEADLINE = 5, 2


def total(fleet: FleetCost) -> str:
    if fleet.nodes is None or fleet.price_per_month is None:
        return "not known"
    bound = "at most " if fleet.is_upper_bound else ""
    return f"{counted(fleet.nodes, 'node')}, {bound}{dollars(fleet.price_per_month)} a month"


def pool_row(pool: PoolCost) -> tuple[str, ...]:
    return pool.name, str(pool.nodes), f"{pool.cpu_use:.0%}", f"{pool.memory_use:.0%}", dollars(pool.price_per_month)


def remarks(fleet: FleetCost) -> Iterator[str]:
    for waiting in fleet.pending:
        name = _name(waiting.workload, waiting.namespace)
        yield f"pending: {counted(waiting.replicas, 'replica')} of {name}"
    yield from (f"note: {note}" for note in fleet.notes)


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


def before_and_after(changes: Sequence[CostChange]) -> str:
    """The fleet of one or several clusters in both states. Empty if none is known in both."""
    known = [one for one in changes if one.before.nodes is not None and one.after.nodes is not None]
    if not known:
        return ""
    sides = [one.before for one in known], [one.after for one in known]
    nodes = [sum(fleet.nodes or 0 for fleet in side) for side in sides]
    old, new = (sum(fleet.price_per_month or 0 for fleet in side) for side in sides)
    bound = " at most" if any(fleet.is_upper_bound for side in sides for fleet in side) else ""
    noise = sum(one.packing_noise for one in known)
    apart = f", and {_signed(noise)} of packing noise" if noise else ""
    step = f" ({_signed(round(new - old - noise, 2))}{apart})" if round(new - old, 2) else ""
    return f"{nodes[0]} -> {counted(nodes[1], 'node')}, {dollars(old)} -> {dollars(new)} a month{bound}{step}"


def headline(changes: Sequence[CostChange]) -> str:
    """Empty if no fleet changes."""
    moved = list(filter(differs, changes))
    step = sum(map(_settled_step, moved))
    settled = f"Running nodes: {_signed(step)} a month, once consolidation has settled." if step else ""
    if not before_and_after(list(filter(_packs_otherwise, moved))):
        return settled
    causes = sorted((share for one in moved for share in one.causes), key=lambda share: -abs(share.price_change))
    names = list(dict.fromkeys(share.workload for share in causes))
    more = [f"{len(names) - _MOST_IN_THE_HEADLINE} more"] if len(names) > _MOST_IN_THE_HEADLINE else []
    why = f", from {some_of([*names[:_MOST_IN_THE_HEADLINE], *more], 'and')}" if names else ""
    more_waiting = sum(_waiting(one.after) - _waiting(one.before) for one in moved if one.after.nodes is not None)
    waiting = f"; {counted(more_waiting, 'more replica')} with no node" if more_waiting > 0 else ""
    return f"Fleet: {before_and_after(changes)}{why}{waiting}. {settled}".rstrip()


def _waiting(fleet: FleetCost) -> int:
    return sum(one.replicas for one in fleet.pending)


def details(change: CostChange) -> Iterator[str]:
    yield from map(_cause, change.causes[:_MOST_CAUSES])
    if rest := change.causes[_MOST_CAUSES:]:
        yield f"{_signed(sum(share.price_change for share in rest))}: {counted(len(rest), 'other workload')}"
    if running := change.running:
        settled = ""
        if (old := running.settled_before) and (new := running.settled_after):
            settled = f"; once settled, {old.nodes} -> {counted(new.nodes, 'node')}, "
            settled += f"{dollars(old.price_per_month)} -> {dollars(new.price_per_month)} a month"
        yield f"running: {counted(running.now.nodes, 'node')}, {dollars(running.now.price_per_month)} a month{settled}"
    yield from remarks(change.after)
    yield from (f"note: before, {note}" for note in change.before.notes if change.before.nodes is None)


def _cause(share: Share) -> str:
    parts = [_name(share.workload, share.namespace)]
    if share.replicas_before != share.replicas_after:
        parts.append(f"{share.replicas_before} -> {counted(share.replicas_after, 'replica')}")
    if share.pools_before and share.pools_after and share.pools_before != share.pools_after:
        parts.append(f"from {some_of(share.pools_before, 'and')} to {some_of(share.pools_after, 'and')}")
    return f"{_signed(share.price_change)}: {', '.join(parts)}"


def _name(workload: str, namespace: str) -> str:
    return f"{workload} in {namespace}" if namespace else workload


def _signed(amount: float) -> str:
    return ("-" if amount < 0 else "+") + dollars(abs(amount))
