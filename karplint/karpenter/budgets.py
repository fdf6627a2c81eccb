"""Disruption budgets: which apply to a reason, and when they are active."""

import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from functools import lru_cache, reduce
from itertools import islice
from operator import or_
from typing import NamedTuple

from karplint.karpenter import cron
from karplint.kube import MINUTE, KeyPath, Object, entries, is_placeholder, parse_duration, string

REASONS = ("Drifted", "Empty", "Underutilized")
PATH: KeyPath = ("spec", "disruption", "budgets")
DAY = 24 * 60

_WHOLE_DAY = (1 << DAY) - 1
_A_MONDAY = date(2024, 1, 1)
# Enough to meet each date on each weekday, leap days aside.
_YEARS_TO_TRY = 12


class Window(NamedTuple):
    schedule: cron.Schedule
    minutes: int

    def is_open(self, at: datetime) -> bool:
        """`at` is in UTC."""
        return bool(next(_daily_masks(self, at.date())) >> (at.hour * 60 + at.minute) & 1)


class Budget(NamedTuple):
    path: KeyPath
    nodes: str
    reasons: tuple[str, ...]
    window: Window | None
    """None if it is always active."""
    written_window: str = ""

    @property
    def is_zero(self) -> bool:
        return not self.nodes.strip("0%")

    def allowance(self, nodes: int) -> int:
        """Percentages round up."""
        amount = int(self.nodes.removesuffix("%"))
        return -(-amount * nodes // 100) if self.nodes.endswith("%") else amount


def of_pool(pool: Object) -> list[Budget] | None:
    """None where a placeholder or a hopeless schedule leaves them open. A schedule with a slip is read as meant."""
    found = []
    for path, budget in entries(pool, *PATH):
        nodes, reasons = string(budget, "nodes"), tuple(budget.get("reasons", REASONS))
        if any(map(is_placeholder, reasons)) or not re.fullmatch("[0-9]{1,18}%?", nodes):
            return None
        window, written = None, ""
        if "schedule" in budget:
            spelling, duration = cron.valid_spelling(budget["schedule"]), parse_duration(budget.get("duration"))
            if spelling is None or duration is None:
                return None
            window = Window(cron.parse(spelling), duration // MINUTE)
            written = f'"{budget["schedule"]}" for {budget["duration"]}'
        found.append(Budget(path, nodes, reasons, window, written))
    return found


@lru_cache(maxsize=1024)
def leave_no_gap(windows: tuple[Window, ...]) -> bool:
    weekly = all(window.schedule.is_weekly for window in windows)
    return all(day == _WHOLE_DAY for day in islice(active_minutes(windows), 7 if weekly else 366 * _YEARS_TO_TRY))


def active_minutes(windows: tuple[Window, ...]) -> Iterator[int]:
    """For each day from a Monday on, a bit for each minute in which one of the windows is open."""
    for masks in zip(*map(_daily_masks, windows), strict=False) if windows else [()]:
        yield reduce(or_, masks, 0)


def _daily_masks(window: Window, first_day: date = _A_MONDAY) -> Iterator[int]:
    schedule, length = window
    while schedule.never_fires:
        # Karpenter takes the zero time that the library returns for a start in the past.
        yield _WHOLE_DAY
    starts = sorted(hour * 60 + minute for hour in schedule.hours for minute in schedule.minutes)
    same_day = 0
    for start in starts:
        same_day |= ((1 << min(length, DAY - start)) - 1) << start
    # Begin early enough to see a window that is already open on the first day.
    day = first_day - timedelta(min(length // DAY + 1, 366 * 8))
    still_open = 0
    while True:
        fires = schedule.fires_on(day)
        if day >= first_day:
            yield (same_day if fires else 0) | ((1 << min(still_open, DAY)) - 1)
        still_open = max(still_open - DAY, starts[-1] + length - DAY if fires else 0, 0)
        day += timedelta(1)


def most_at_once(listed: list[Budget], reason: str, nodes: int) -> int:
    """How many of a pool's nodes may be disrupted at once, at the best of times."""
    applying = [budget for budget in listed if reason in budget.reasons]
    for limit in sorted({budget.allowance(nodes) for budget in applying if budget.allowance(nodes) < nodes}):
        holding = [budget.window for budget in applying if budget.allowance(nodes) <= limit]
        if None in holding or leave_no_gap(tuple(filter(None, holding))):
            return limit
    return nodes


def allowed_at(listed: list[Budget], reason: str, nodes: int, at: datetime) -> tuple[int, Budget | None]:
    """How many of a pool's nodes may be disrupted at once at a time, and the budget that says so."""
    active = (one for one in listed if reason in one.reasons and (one.window is None or one.window.is_open(at)))
    tightest = min(active, key=lambda budget: budget.allowance(nodes), default=None)
    return tightest.allowance(nodes) if tightest else nodes, tightest


def is_looser(before: list[Budget], after: list[Budget], reason: str, nodes: int) -> bool:
    """Whether, at some time, more of a pool's nodes may be disrupted at once than before."""
    before, after = ([budget for budget in listed if reason in budget.reasons] for listed in (before, after))
    for limit in {budget.allowance(nodes) for budget in before if budget.allowance(nodes) < nodes}:
        held = [budget.window for budget in before if budget.allowance(nodes) <= limit]
        holds = [budget.window for budget in after if budget.allowance(nodes) <= limit]
        if None not in holds and not _covers(tuple(filter(None, holds)), held):
            return True
    return False


def _covers(windows: tuple[Window, ...], others: list[Window | None]) -> bool:
    """None among the others stands for all of the time."""
    if None in others:
        return leave_no_gap(windows)
    both = (*windows, *filter(None, others))
    days = 7 if all(window.schedule.is_weekly for window in both) else 366
    return all(
        own == joint for own, joint in islice(zip(active_minutes(windows), active_minutes(both), strict=True), days)
    )
