"""Go durations, as whole nanoseconds."""

import re
from functools import lru_cache
from typing import Any

SECOND = 10**9
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE

_UNITS = {"ns": 1, "us": 10**3, "\u00b5s": 10**3, "\u03bcs": 10**3, "ms": 10**6, "s": SECOND, "m": MINUTE, "h": HOUR}
_PART = re.compile(rf"(?=\.?[0-9])([0-9]{{0,30}})(?:\.([0-9]{{0,30}}))?({'|'.join(_UNITS)})")


def parse_duration(value: Any) -> int | None:
    """What time.ParseDuration returns, or None where it fails."""
    return _parse(value) if type(value) is str else None


@lru_cache(maxsize=1024)
def _parse(value: str) -> int | None:
    body = value[1:] if value[:1] in ("+", "-") else value
    if body == "0":
        return 0
    total = position = 0
    while match := _PART.match(body, position):
        fraction = match[2] or ""
        total += int(match[1] + fraction) * _UNITS[match[3]] // 10 ** len(fraction)
        position = match.end()
    if not body or position < len(body) or total >= 2**63:
        return None
    return -total if value[0] == "-" else total


def format_duration(nanoseconds: int) -> str:
    """What Go's Duration.String returns: 8h is 8h0m0s."""
    if nanoseconds < 0:
        return "-" + format_duration(-nanoseconds)
    if 0 < nanoseconds < SECOND:
        unit = next(unit for unit in ("ms", "\u00b5s", "ns") if nanoseconds >= _UNITS[unit])
        return _decimal(nanoseconds, _UNITS[unit]) + unit
    hours, rest = divmod(nanoseconds, HOUR)
    minutes, rest = divmod(rest, MINUTE)
    return (f"{hours}h" if hours else "") + (f"{minutes}m" if hours or minutes else "") + _decimal(rest, SECOND) + "s"


def _decimal(amount: int, unit: int) -> str:
    whole, fraction = divmod(amount, unit)
    return f"{whole}.{fraction:0{len(str(unit)) - 1}}".rstrip("0") if fraction else str(whole)
