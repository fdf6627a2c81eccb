"""The user's own prices, which are read only when the scheduler is needed."""

import re
from functools import cached_property
from typing import TYPE_CHECKING, Any

from karplint.kube.objects import KeyPath
from karplint.model.source_text import Position, SourceText
from karplint.system.errors import KarplintError, did_you_mean

if TYPE_CHECKING:
    from karplint.capacity.prices import PriceList

_TABLES = ("on-demand", "spot")
_ADVICE = "the file of prices has the keys on-demand and spot, each with lines such as `m5.large: 0.107`"


class SavedPrices:
    def __init__(self, source: SourceText) -> None:
        self.source = source

    @cached_property
    def prices(self) -> "PriceList":
        from karplint.capacity.prices import PriceList

        source = self.source
        filled = [index for index, document in enumerate(source.documents) if document.data is not None]
        if source.error:
            raise KarplintError(f"{Position(source, source.error.offset)}: {source.error.message}; {_ADVICE}")
        if len(filled) != 1 or type(data := source.documents[filled[0]].data) is not dict:
            raise KarplintError(f"{Position(source)}: it must hold one mapping; {_ADVICE}")
        for path, why in _faults(data):
            raise KarplintError(f"{source.locate(filled[0], path)}: {why}; {_ADVICE}")
        on_demand, spot = ({name: float(price) for name, price in data.get(key, {}).items()} for key in _TABLES)
        return PriceList(source.name, on_demand, spot)


def _faults(data: dict[str, Any]) -> list[tuple[KeyPath, str]]:
    found: list[tuple[KeyPath, str]] = []
    for key, table in data.items():
        if key not in _TABLES:
            found.append(((key,), f"there is no key {key}{did_you_mean(key, _TABLES)}"))
        elif type(table) is not dict:
            found.append(((key,), f"{key} must be a mapping"))
        else:
            wrong = (name for name, price in table.items() if not _is_a_price(price))
            found += [((key, name), f"the price of {name} must be a number above zero") for name in wrong]
    return found


def _is_a_price(written: Any) -> bool:
    """AWS's own tools print prices in quotes."""
    is_a_number = type(written) in (int, float) or re.fullmatch(r"[0-9]{1,6}(\.[0-9]{1,12})?", str(written))
    return bool(is_a_number) and 0 < (float(written) if type(written) is str else written) < 10**6
