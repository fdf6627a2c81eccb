"""The CRDs, prices and instance types that the user has saved. Each is read only when a rule needs it."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from karplint.kube import KeyPath
from karplint.model import Bundle, Manifest, Position, SourceText
from karplint.system import KarplintError, did_you_mean

if TYPE_CHECKING:
    from karplint.karpenter.by_crd import Crd

KIND = "CustomResourceDefinition"


class SavedCrds:
    def __init__(self, name: str, sources: Sequence[SourceText]) -> None:
        self.name, self.sources = name, sources

    @cached_property
    def manifests(self) -> list[Manifest]:
        found = [one for source in self.sources for one in Bundle.of_file(source).manifests if one.kind == KIND]
        for source in self.sources:
            if source.error:
                raise KarplintError(f"{Position(source, source.error.offset)}: {source.error.message}")
        if not found:
            raise KarplintError(f"{self.name} holds no {KIND}; save the output of `kubectl get crd -o yaml`")
        return found


def crd_in(manifest: Manifest) -> "Crd":
    """Raises KarplintError, with the line, if the API server would not take it."""
    from karplint.karpenter.by_crd import Crd
    from karplint.kube.crd.definition import DefinitionError

    crd = Crd(manifest.obj)
    try:
        crd.check()
    except DefinitionError as error:
        raise KarplintError(f"{manifest.locate(error.path)}: {error}") from None
    return crd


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


if TYPE_CHECKING:
    from karplint.capacity.catalogue import Catalogue

_ADVICE = "instance-types must name the whole output of `aws ec2 describe-instance-types`"


class SavedInstanceTypes:
    def __init__(self, source: SourceText) -> None:
        self.source = source

    @cached_property
    def catalogue(self) -> "Catalogue":
        from karplint.capacity.described import DescriptionError, catalogue_of

        source = self.source
        documents = source.documents
        if source.error:
            raise KarplintError(f"{Position(source, source.error.offset)}: {source.error.message}; {_ADVICE}")
        index = next((index for index, document in enumerate(documents) if document.data is not None), None)
        if index is None:
            raise KarplintError(f"{Position(source)}: the file is empty; {_ADVICE}")
        try:
            return catalogue_of(documents[index].data, source.name)
        except DescriptionError as error:
            raise KarplintError(f"{source.locate(index, error.path)}: {error}; {_ADVICE}") from None
