"""The addresses of Terraform's resources, and how they move."""

import re
from collections.abc import Mapping

_INDEX = re.compile(r"""\[("(?:[^"\\]|\\.)*"|[^\]"]*)\]""")


def covers(address: str, other: str) -> bool:
    """The address of a module covers its resources, and that of a resource its instances."""
    return other == address or other.startswith((f"{address}.", f"{address}["))


def leads_to(old: str, new: str, moved: Mapping[str, str]) -> bool:
    """Whether Terraform keeps the object at one address under another. `moved` has the new address of each old one."""
    waiting = dict(moved)
    while not _are_alike(old, new):
        start = max((start for start in waiting if covers(start, old)), key=len, default=None)
        if start is None:
            return False
        old = waiting.pop(start) + old.removeprefix(start)
    return True


def _are_alike(old: str, new: str) -> bool:
    """An unknown key may be any. Terraform itself moves a resource that gains or loses a count."""
    if "[*" in old + new:
        return _INDEX.sub("", old) == _INDEX.sub("", new)
    return old.removesuffix("[0]") == new.removesuffix("[0]")
