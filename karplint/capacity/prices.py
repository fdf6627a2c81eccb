"""What a pool's node costs: by the catalogue or the user's own list, and then by NodeOverlays."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from karplint.capacity.catalogue import Catalogue, TypeSet, rows_of
from karplint.system import deferred

SPOT, ON_DEMAND = "spot", "on-demand"
HOURS_A_MONTH = 730
USUAL_SPOT_SHARE = 0.4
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
    """The node may be spot, and is priced as on demand."""
    is_listed: bool = False
    """The price comes from the user's list."""
    is_overlaid: bool = False
    is_a_share: bool = False
    """The node is spot, and is priced at a share of what it costs on demand."""


class PriceTable:
    """The price of each type, as one capacity type or the cheaper of two."""

    def __init__(
        self,
        known: Catalogue,
        own: PriceList | None,
        changes: Mapping[str, list[tuple[TypeSet, str]]],
        spot_share: float = 1,
    ) -> None:
        """`changes` has each capacity type that is allowed, with what its overlays do to some types' prices."""
        self._known, self._own, self._changes, self._spot_share = known, own, changes, spot_share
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

    def below(self, per_hour: float) -> TypeSet:
        """The types that cost less."""
        prices, cheaper = self._ascending
        # Sums of prices carry rounding errors, and two equal prices must not differ by those.
        return cheaper[bisect_left(prices, per_hour - 1e-9)]

    @cached_property
    def _ascending(self) -> tuple[list[float], list[TypeSet]]:
        priced = sorted((price.per_hour, row) for row in range(len(self._known.names)) if (price := self.of(row)))
        return [price for price, _ in priced], list(accumulate((1 << row for _, row in priced), initial=0))

    def _offer(self, row: int, capacity_type: str) -> Price | None:
        name, own = self._known.names[row], self._own
        spot = own.spot.get(name) if own and capacity_type == SPOT else None
        listed = spot or (own.on_demand.get(name) if own else None)
        amount = listed or self._known.price(row)
        lacks_a_spot_price = capacity_type == SPOT and spot is None
        is_a_share = lacks_a_spot_price and self._spot_share < 1
        is_a_bound = lacks_a_spot_price and not is_a_share
        amount = amount * self._spot_share if amount and is_a_share else amount
        written = next((change for types, change in self._changes[capacity_type] if types >> row & 1), "")
        if not (change := _CHANGE.fullmatch(written)):
            return Price(amount, is_a_bound, bool(listed), is_a_share=is_a_share) if amount else None
        if not change[1]:
            return Price(float(change[2]), is_overlaid=True)
        step = float(change[1] + change[2])
        if not amount:
            return None
        return Price(
            max(amount + (amount * step / 100 if change[3] else step), 0), is_a_bound, bool(listed), True, is_a_share
        )
