"""What the status of live objects says is wrong."""

from collections.abc import Iterator
from typing import NamedTuple

from karplint.capacity.catalogue import TypeSet
from karplint.capacity.pools import NODES, Launcher
from karplint.karpenter import amounts
from karplint.karpenter.amounts import Amounts, amounts_in
from karplint.kube import dig, entries, string
from karplint.model import Manifest

_LONGEST_MESSAGE = 300


class Condition(NamedTuple):
    type: str
    status: str
    reason: str
    message: str

    def __str__(self) -> str:
        """In Karpenter's own words."""
        return " ".join(self.message.split())[:_LONGEST_MESSAGE] or self.reason or f"{self.type} is {self.status}"


def conditions_of(manifest: Manifest) -> dict[str, Condition]:
    written = (one for _, one in entries(manifest.obj, "status", "conditions"))
    found = (
        Condition(string(one, "type"), str(one.get("status")), string(one, "reason"), string(one, "message"))
        for one in written
    )
    return {condition.type: condition for condition in found}


def failures_of_class(node_class: Manifest) -> list[Condition]:
    """The first causes. Ready and the validation only repeat the others, if there are any."""
    conditions = conditions_of(node_class)
    failed = [one for one in conditions.values() if one.status == "False"]
    first = [one for one in failed if one.type != "Ready" and one.reason != "DependenciesNotReady"]
    return [] if "Ready" in conditions and conditions["Ready"].status == "True" else first or failed[:1]


class Exhausted(NamedTuple):
    resource: str
    used: int
    limit: int

    def __str__(self) -> str:
        used, limit = (amounts.show(self.resource, amount) for amount in (self.used, self.limit))
        return f"its nodes have {used} of the {limit} {self.resource} that it may have"


def exhausted_limits(pool: Launcher, running: Manifest, types: TypeSet) -> Iterator[Exhausted]:
    """The limits under which what is running leaves room for none of some types. A limit of zero is meant."""
    used: Amounts = amounts_in(dig(running.obj, "status", "resources"))
    for resource, limit in pool.limits.items():
        if limit <= 0 or not used.get(resource):
            continue
        left = limit - used[resource]
        is_full = left <= 0 if not types or resource == NODES else not types & pool.within_limit(resource, left)
        if is_full:
            yield Exhausted(resource, used[resource], limit)
