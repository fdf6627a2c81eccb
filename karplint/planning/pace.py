"""Says how fast a pool's budgets let drifted nodes be replaced, and when."""

from functools import reduce
from itertools import groupby, islice, pairwise
from operator import or_

from karplint.capacity.values import some_of
from karplint.karpenter import budgets, cron
from karplint.karpenter.budgets import DAY, Budget
from karplint.kube import Object, entries, is_placeholder, string
from karplint.planning.result import Window

DAY_NAMES = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_MOST_SPANS_A_DAY = 4
BLOCKED = "budgets block replacement"
_SIZES_TO_TRY = (10, 100)
USUAL_NODES = 100
MINUTES_A_ROUND = 10
"""An assumption: the time to launch the new nodes, and to drain the old ones."""
_WEEK = 7 * DAY
_MOST_WINDOWS = 100


def loosening(before: list[Budget], after: list[Budget], nodes: int | None) -> str:
    """Empty unless the new budgets let more nodes go. A count and a percentage compare only for a size of pool."""
    sizes = (nodes,) if nodes else _SIZES_TO_TRY
    looser = {size: [why for why in budgets.REASONS if budgets.is_looser(before, after, why, size)] for size in sizes}
    size, reasons = max(looser.items(), key=lambda pair: len(pair[1]))
    if not reasons:
        return ""
    condition = "" if all(looser.values()) else f", in a pool of {size} nodes"
    return f"the budgets are loosened: more nodes can go at once when they are {some_of(reasons, 'or')}{condition}"


def has_an_invalid_schedule(pool: Object) -> bool:
    for _, budget in entries(pool, *budgets.PATH):
        if (schedule := string(budget, "schedule")) and not is_placeholder(schedule):
            try:
                cron.parse(schedule)
            except cron.CronError:
                return True
    return False


def week_of(listed: list[Budget], nodes: int | None) -> list[Window]:
    """Empty if the weeks differ, or if the budgets change too often to draw."""
    applying, size = [budget for budget in listed if "Drifted" in budget.reasons], nodes or USUAL_NODES
    if not all(budget.window.schedule.is_weekly for budget in applying if budget.window):
        return []
    masks = list(map(_minutes_of_the_week, applying))
    edges = reduce(or_, (mask ^ (mask << 1) for mask in masks), 1 | 1 << _WEEK)
    if edges.bit_count() > _MOST_WINDOWS:
        return []
    windows: list[Window] = []
    for start, end in pairwise(minute for minute, bit in enumerate(f"{edges:b}"[::-1]) if bit == "1"):
        active = [budget for budget, mask in zip(applying, masks, strict=True) if mask >> start & 1]
        limit, allowed = _limit(active, None), min([size, *(budget.allowance(size) for budget in active)])
        if windows and windows[-1].limit == limit:
            windows[-1].end = end
        else:
            windows.append(Window(start, end, limit, round(allowed / size, 4)))
    return windows


def _minutes_of_the_week(budget: Budget) -> int:
    if budget.window is None:
        return (1 << _WEEK) - 1
    return sum(day << DAY * number for number, day in enumerate(islice(budgets.active_minutes((budget.window,)), 7)))


def describe(pool: Object, nodes: int | None) -> list[str]:
    if has_an_invalid_schedule(pool):
        return [f"{BLOCKED} until the invalid schedule is fixed"]
    listed = budgets.of_pool(pool)
    if listed is None:
        return ["unknown: a budget holds a placeholder"]
    applying = [budget for budget in listed if "Drifted" in budget.reasons]
    always = [budget for budget in applying if not budget.window]
    scheduled = [budget for budget in applying if budget.window]
    if not scheduled or any(budget.is_zero for budget in always):
        return [f"{_limit(always, nodes)}, at any time"]
    lines = [f"{_limit([*always, budget], nodes)}, {_when(budget)}" for budget in scheduled]
    if not budgets.leave_no_gap(tuple(budget.window for budget in scheduled if budget.window)):
        lines.append(f"{_limit(always, nodes)}, at other times")
    if len(scheduled) > 1:
        lines.append("where windows overlap, the lowest limit holds")
    return lines


def _limit(active: list[Budget], nodes: int | None) -> str:
    if not active:
        return "all at once"
    if any(budget.is_zero for budget in active):
        return BLOCKED
    lowest = [
        min(group, key=lambda budget: budget.allowance(100)).nodes
        for is_percentage in (True, False)
        if (group := [budget for budget in active if budget.nodes.endswith("%") == is_percentage])
    ]
    words = " and at most ".join(lowest)
    if not nodes:
        return f"at most {words} at a time"
    allowed = min(nodes, *(budget.allowance(nodes) for budget in active))
    return f"at most {allowed} of {nodes} at a time ({words})"


def _when(budget: Budget) -> str:
    assert budget.window
    week = [_spans(day) for day in islice(budgets.active_minutes((budget.window,)), 7)]
    if not budget.window.schedule.is_weekly or max(map(len, week)) > _MOST_SPANS_A_DAY:
        return f"from each {budget.written_window} (UTC)"
    parts = []
    for spans, group in groupby(zip(DAY_NAMES, week, strict=True), key=lambda day: day[1]):
        first, *rest = (name for name, _ in group)
        days = "daily" if len(rest) == 6 else f"{first}-{rest[-1]}" if rest else first
        parts += [f"{days} {' and '.join(spans)}"] if spans else []
    return f"{', '.join(parts)} UTC" if parts else "never"


def _spans(minutes: int) -> list[str]:
    spans, start = [], 0
    for bit, run in groupby(f"{minutes:0{DAY}b}"[::-1]):
        end = start + len(list(run))
        spans += [f"{start // 60:02}:{start % 60:02}-{end // 60:02}:{end % 60:02}"] if bit == "1" else []
        start = end
    return spans
