"""Amounts of resources as whole numbers: CPU in millicores, memory and storage in bytes, all else as counts."""

import math
from functools import lru_cache
from typing import Any

from karplint.kube import parse_quantity

CPU, MEMORY, STORAGE, PODS = "cpu", "memory", "ephemeral-storage", "pods"
MI, GI = 2**20, 2**30
UNBOUNDED = 2**80
"""Stands for an amount that the input does not settle, and that may be as large as is needed."""
Amounts = dict[str, int]


def amount_of(resource: str, written: Any) -> int | None:
    """None if it is no quantity."""
    return _parsed(str(written), resource == CPU) if type(written) in (str, int, float) else None


def amounts_in(written: Any) -> Amounts:
    """The values of a mapping that are quantities."""
    pairs = ((name, amount_of(name, value)) for name, value in written.items()) if type(written) is dict else ()
    return {name: amount for name, amount in pairs if amount is not None}


def added(first: Amounts, second: Amounts) -> Amounts:
    return first | {name: first.get(name, 0) + amount for name, amount in second.items()}


def show(resource: str, amount: int, decimals: int = 1) -> str:
    """An amount as a person would write it: 3.92, 28.6Gi."""
    amount = max(-UNBOUNDED, min(amount, UNBOUNDED))
    if resource == CPU:
        return f"{amount / 1000:.3f}".rstrip("0").removesuffix(".")
    if resource not in (MEMORY, STORAGE) and not resource.startswith("hugepages-"):
        return str(amount)
    for unit, size in (("Ti", 2**40), ("Gi", GI), ("Mi", MI)):
        if abs(amount) >= size:
            return f"{amount / size:.{decimals}f}".rstrip("0").removesuffix(".") + unit
    return f"{amount} bytes"


def show_apart(resource: str, first: int, second: int) -> tuple[str, str]:
    """Two amounts, with enough decimals to tell which is larger."""
    pairs = [(show(resource, first, decimals), show(resource, second, decimals)) for decimals in (1, 2, 3, 6)]
    return next((pair for pair in pairs if pair[0] != pair[1]), pairs[0])


@lru_cache(maxsize=4096)
def _parsed(written: str, in_thousandths: bool) -> int | None:
    quantity = parse_quantity(written)
    return None if quantity is None else min(math.ceil(quantity.amount * (1000 if in_thousandths else 1)), UNBOUNDED)
