"""What a change of pools does to the bill of the running nodes, with the pods that run now."""

from karplint.capacity.pools import Launcher
from karplint.change.change import Change
from karplint.planning.bill import totals
from karplint.planning.cost import RunningChange
from karplint.planning.result import Action, PoolPlan

_ARE_AS_THEY_WERE = (Action.UNCHANGED, Action.ORPHANED, Action.UNKNOWN)


def running_change(change: Change, verdicts: list[PoolPlan]) -> RunningChange | None:
    """None without running nodes."""
    if (running := change.running_fleet) is None:
        return None
    found, earlier = RunningChange(totals.running_total(running)), change.previous_placements
    unknown = {one.name for one in verdicts if one.action is Action.UNKNOWN}
    before = [pool for pool in earlier.resources if pool.name not in unknown] if change.before and earlier else []
    after = [pool for pool in change.placements.resources if pool.name not in unknown]
    is_edited = any(one.action not in _ARE_AS_THEY_WERE for one in verdicts)
    if totals.can_settle(running) and (is_edited or _settings(before or running.pools) != _settings(after)):
        deleted = {one.name for one in verdicts if one.action is Action.DELETED}
        drifted = {name for one in verdicts for name in one.nodes_that_go or ()}
        found.settled_before = totals.settled_total(running, before)
        found.settled_after = totals.settled_total(running, after, drifted, deleted)
    return found


def _settings(pools: list[Launcher]) -> list[object]:
    return [pool.settings.comparable for pool in pools[:1]]
