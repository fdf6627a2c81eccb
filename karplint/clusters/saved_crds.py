"""The CRDs that the user names, which are read only when an object is to be judged by one."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from karplint.model.manifest import Bundle, Manifest
from karplint.model.source_text import Position, SourceText
from karplint.system.errors import KarplintError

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
