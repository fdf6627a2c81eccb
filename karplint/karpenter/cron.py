"""Budget schedules, as robfig/cron 3 reads them."""

import re
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from karplint.system import deferred

_MACROS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_FULL_NAME = deferred(
    r"\b(sunday|monday|tues(day)?|wednesday|thurs?(day)?|friday|saturday|january|february|march|april|june|july|august"
    r"|sept(ember)?|october|november|december)\b",
    re.I,
)


class _Field(NamedTuple):
    title: str
    low: int
    high: int
    names: tuple[str, ...] = ()


_FIELDS = (
    _Field("minute", 0, 59),
    _Field("hour", 0, 23),
    _Field("day of the month", 1, 31),
    _Field("month", 1, 12, _MONTHS),
    _Field("day of the week", 0, 6, _DAYS),
)


class CronError(ValueError):
    pass


class Schedule(NamedTuple):
    minutes: frozenset[int]
    hours: frozenset[int]
    days: frozenset[int]
    months: frozenset[int]
    weekdays: frozenset[int]
    either_day: bool
    """With both kinds of day restricted, either is enough."""

    def fires_on(self, day: date) -> bool:
        matches = (day.day in self.days, day.isoweekday() % 7 in self.weekdays)
        return day.month in self.months and (any(matches) if self.either_day else all(matches))

    @property
    def is_weekly(self) -> bool:
        return len(self.days) == 31 and len(self.months) == 12

    @property
    def never_fires(self) -> bool:
        longest = {2: 29, 4: 30, 6: 30, 9: 30, 11: 30}
        exists = any(day <= longest.get(month, 31) for month in self.months for day in self.days)
        return not (self.minutes and self.hours and self.months and (exists or self.either_day) and self.weekdays)


@lru_cache(maxsize=1024)
def parse(written: str) -> Schedule:
    written = written.strip()
    if written.startswith("@") and written not in _MACROS:
        raise CronError(f"the macros are {', '.join(_MACROS)}")
    parts = _MACROS.get(written, written).split()
    if re.match("(CRON_)?TZ=", written):
        raise CronError("it cannot name a time zone, as schedules are always in UTC")
    if len(parts) != len(_FIELDS):
        raise CronError(f"it has {len(parts)} fields, not 5")
    minutes, hours, days, months, weekdays = map(_parse_field, parts, _FIELDS)
    return Schedule(minutes[0], hours[0], days[0], months[0], weekdays[0], not days[1] and not weekdays[1])


@lru_cache(maxsize=1024)
def valid_spelling(written: str) -> str | None:
    """The same times in a form that Karpenter accepts, where the intent is plain."""
    parts = _FULL_NAME.sub(lambda match: match[0][:3], written).split()
    if parts[:1] in (["TZ=UTC"], ["CRON_TZ=UTC"]):
        parts = parts[1:]
    elif (
        len(parts) == 6
        and parts[0] == "0"
        and parts[3] in ("*", "?")
        and not re.search("[0-9]", parts[5])
        and parts[5] != "*"
    ):
        parts = parts[1:]  # Seconds first, as in Spring and Quartz. With a `*` last, it could be a year instead.
    try:
        if len(parts) == len(_FIELDS):
            parts = [
                ",".join(_unwrapped(term, field) for term in part.split(","))
                for part, field in zip(parts, _FIELDS, strict=True)
            ]
        parse(" ".join(parts))
    except CronError:
        return None
    return " ".join(parts)


def _unwrapped(term: str, field: _Field) -> str:
    """Rewrites Sunday as 7, and a range that wraps around."""
    first, dash, last = term.partition("-")
    if "/" in term or first in ("*", "?"):
        return term
    if field.names is _DAYS and "7" in (first, last):
        if first in ("0", "1") and last == "7":
            return "0-6"
        first, last = ("0" if day == "7" else day for day in (first, last))
    if not dash or _value(first, field) <= _value(last, field):
        return first + dash + last
    low, high = (field.names[0], field.names[-1]) if first.isalpha() else (str(field.low), str(field.high))
    halves = ((first, high), (low, last))
    return ",".join(a if _value(a, field) == _value(b, field) else f"{a}-{b}" for a, b in halves)


def _parse_field(written: str, field: _Field) -> tuple[frozenset[int], bool]:
    """The values, and whether a bare star gave them."""
    values: set[int] = set()
    starred = False
    for term in filter(None, written.split(",")):
        span, slash, step_text = term.partition("/")
        first, dash, last = span.partition("-")
        step = _value(step_text, field._replace(names=())) if slash else 1
        if first in ("*", "?"):
            start, end, starred = field.low, field.high, starred or step == 1
        else:
            start = _value(first, field)
            end = _value(last, field) if dash else field.high if slash else start
        if start < field.low or end > field.high:
            hint = ", with Sunday as 0" if field.names is _DAYS else ""
            raise CronError(f"the {field.title} runs from {field.low} to {field.high}{hint}")
        if start > end:
            raise CronError(f"the range {term} runs backwards")
        if step == 0:
            raise CronError(f"the step in {term} is zero")
        values.update(range(start, end + 1, step))
    return frozenset(values), starred


def _value(written: str, field: _Field) -> int:
    if written.lower() in field.names:
        return field.names.index(written.lower()) + field.low
    if not re.fullmatch(r"\+?[0-9]{1,18}", written):
        raise CronError(f"{written!r} is not a {field.title}")
    return int(written)
