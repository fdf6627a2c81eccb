"""Finds the fewest of some items that still have a fault."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import TypeVar

Item = TypeVar("Item")
# With more, trying every three of them would take too long.
_MOST_TO_COMBINE = 16


def fewest(items: Sequence[Item], is_faulty: Callable[[Sequence[Item]], bool]) -> list[Item]:
    """All the items together must have the fault. No item of the result can be left out."""
    for size in range(4 if len(items) <= _MOST_TO_COMBINE else 2):
        if (found := next(filter(is_faulty, combinations(items, size)), None)) is not None:
            return list(found)
    needed = list(items)
    for item in items:
        if is_faulty(rest := [other for other in needed if other != item]):
            needed = rest
    return needed
