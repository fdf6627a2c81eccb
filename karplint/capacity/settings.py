"""What the scheduler is given besides objects."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from karplint.capacity.catalogue import Catalogue
from karplint.capacity.prices import PriceList
from karplint.karpenter import feature_gates
from karplint.system import KarplintError

_DEFAULT_MEMORY_OVERHEAD = 0.075


class Settings(NamedTuple):
    memory_overhead: float = _DEFAULT_MEMORY_OVERHEAD
    reserved_interfaces: int = 0
    relaxes_min_values: bool = False
    ignores_preferences: bool = False
    applies_overlays: bool = True
    catalogue: Catalogue | None = None
    """In place of the one that karplint ships."""
    prices: PriceList | None = None
    trusts_unknown_types: bool = False
    """Whether a type that the catalogue lacks is taken to exist, and to be large enough."""

    @staticmethod
    def of_chart_values(values: Mapping[str, Any]) -> "Settings":
        if unknown := values.keys() - {"vmMemoryOverheadPercent", "reservedENIs"}:
            raise KarplintError(f"the settings are vmMemoryOverheadPercent and reservedENIs, not {unknown.pop()}")
        overhead = _number(values.get("vmMemoryOverheadPercent", _DEFAULT_MEMORY_OVERHEAD))
        interfaces = _number(values.get("reservedENIs", 0))
        if overhead is None or interfaces is None:
            raise KarplintError("vmMemoryOverheadPercent and reservedENIs must be numbers, and not negative")
        return Settings(overhead, int(interfaces))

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
        )


def _number(written: Any) -> float | None:
    return float(written) if re.fullmatch(r"[0-9]{0,6}\.?[0-9]{1,20}(e-[0-9]{1,2})?", str(written)) else None
