"""What the scheduler is given besides objects."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from karplint.capacity.catalogue import Catalogue
from karplint.capacity.prices import PriceList
from karplint.capacity.values import some_of
from karplint.karpenter import feature_gates
from karplint.kube import dig
from karplint.system import KarplintError

_DEFAULT_MEMORY_OVERHEAD = 0.075
_CHART_SETTINGS = ("vmMemoryOverheadPercent", "reservedENIs", "minValuesPolicy", "preferencePolicy", "featureGates")


class Settings(NamedTuple):
    memory_overhead: float = _DEFAULT_MEMORY_OVERHEAD
    reserved_interfaces: int = 0
    relaxes_min_values: bool = False
    ignores_preferences: bool = False
    applies_overlays: bool = True
    catalogue: Catalogue | None = None
    """In place of the one that karplint ships."""
    prices: PriceList | None = None
    spot_share: float = 1
    """Of the price on demand, for a spot node whose price is not in the user's list."""
    replaces_spot_with_spot: bool = False
    trusts_unknown_types: bool = False
    """Whether a type that the catalogue lacks is taken to exist, and to be large enough."""

    @property
    def comparable(self) -> object:
        """Equal in two states that read equal files."""
        own = self.prices and (self.prices.on_demand, self.prices.spot)
        return self._replace(catalogue=None, prices=None), own, self.catalogue and self.catalogue.names

    @staticmethod
    def of_chart_values(values: Mapping[str, Any]) -> "Settings":
        if unknown := values.keys() - _CHART_SETTINGS:
            raise KarplintError(f"the settings are {some_of(_CHART_SETTINGS, 'and')}, not {unknown.pop()}")
        overhead = _number(values.get("vmMemoryOverheadPercent", _DEFAULT_MEMORY_OVERHEAD))
        interfaces = _number(values.get("reservedENIs", 0))
        if overhead is None or interfaces is None:
            raise KarplintError("vmMemoryOverheadPercent and reservedENIs must be numbers, and not negative")
        return Settings(
            overhead,
            int(interfaces),
            relaxes_min_values=values.get("minValuesPolicy") == "BestEffort",
            ignores_preferences=values.get("preferencePolicy") == "Ignore",
            replaces_spot_with_spot=dig(values.get("featureGates"), "spotToSpotConsolidation") is True,
        )

    @staticmethod
    def of_controller(env: Mapping[str, str]) -> "Settings":
        """A number that is filled in later is taken for zero, which leaves the most room on a node."""
        gates = env.get(feature_gates.VARIABLE, "")
        return Settings(
            memory_overhead=_number(env.get("VM_MEMORY_OVERHEAD_PERCENT", _DEFAULT_MEMORY_OVERHEAD)) or 0.0,
            reserved_interfaces=int(_number(env.get("RESERVED_ENIS", 0)) or 0),
            relaxes_min_values=env.get("MIN_VALUES_POLICY", "") not in ("", "Strict"),
            ignores_preferences=env.get("PREFERENCE_POLICY") == "Ignore",
            applies_overlays=feature_gates.is_on(gates, "NodeOverlay", default=not gates) is not False,
            replaces_spot_with_spot=feature_gates.is_on(gates, "SpotToSpotConsolidation", default=False) is True,
        )


def _number(written: Any) -> float | None:
    return float(written) if re.fullmatch(r"[0-9]{0,6}\.?[0-9]{1,20}(e-[0-9]{1,2})?", str(written)) else None
