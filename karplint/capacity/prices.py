"""What a pool's node costs: by the catalogue or the user's own list, and then by NodeOverlays."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from karplint.capacity.catalogue import Catalogue, TypeSet, rows_of
from karplint.system import deferred

SPOT, ON_DEMAND = "spot", "on-demand"
HOURS_A_MONTH = 730
_CHANGE = deferred(r"([-+]?)([0-9]{1,12}(?:\.[0-9]{1,12})?)(%?)")


@dataclass(frozen=True, eq=False)
class PriceList:
    """The user's own prices by instance type, in US dollars an hour."""

    name: str
    on_demand: Mapping[str, float]
    spot: Mapping[str, float]


class Price(NamedTuple):
    per_hour: float
    is_upper_bound: bool = False
    """The node may be spot, and its spot price is not known."""
    is_listed: bool = False
    """The price comes from the user's list."""
    is_overlaid: bool = False


class PriceTable:
    """The price of each type, as one capacity type or the cheaper of two."""

    def __init__(
        self, known: Catalogue, own: PriceList | None, changes: Mapping[str, list[tuple[TypeSet, str]]]
    ) -> None:
        """`changes` has each capacity type that is allowed, with what its overlays do to some types' prices."""
        self._known, self._own, self._changes = known, own, changes
        self._cheapest: dict[TypeSet, int | None] = {}
        self._prices: dict[int, Price | None] = {}

    def of(self, row: int) -> Price | None:
        if row not in self._prices:
            offers = list(filter(None, (self._offer(row, capacity_type) for capacity_type in self._changes)))
            is_a_bound = any(offer.is_upper_bound for offer in offers)
            self._prices[row] = min(offers)._replace(is_upper_bound=is_a_bound) if offers else None
        return self._prices[row]

    def cheapest(self, types: TypeSet) -> int | None:
        """The row of the cheapest type that has a price."""
        if not self._own and not any(self._changes.values()):
            return self._known.cheapest(types)
        if types not in self._cheapest:
            priced = [
                (price.per_hour, self._known.names[row], row) for row in rows_of(types) if (price := self.of(row))
            ]
            self._cheapest[types] = min(priced)[2] if priced else None
        return self._cheapest[types]

    def _offer(self, row: int, capacity_type: str) -> Price | None:
        name, own = self._known.names[row], self._own
        spot = own.spot.get(name) if own and capacity_type == SPOT else None
        listed = spot or (own.on_demand.get(name) if own else None)
        amount = listed or self._known.price(row)
        is_a_bound = capacity_type == SPOT and spot is None
        written = next((change for types, change in self._changes[capacity_type] if types >> row & 1), "")
        if not (change := _CHANGE.fullmatch(written)):
            return Price(amount, is_a_bound, bool(listed)) if amount else None
        if not change[1]:
            return Price(float(change[2]), is_overlaid=True)
        step = float(change[1] + change[2])
        if not amount:
            return None
        return Price(max(amount + (amount * step / 100 if change[3] else step), 0), is_a_bound, bool(listed), True)
