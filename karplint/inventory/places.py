"""Where a bundle goes, as far as its path and its destination tell.

Two bundles are in one cluster only if they share a place. The one exception is that the in-cluster Applications of
several places may be joined.
"""

import os
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from karplint.inventory import folders, grouping
from karplint.inventory.settings import ClusterSettings
from karplint.sources.manifest import Bundle, SourceKind


class Sort(Enum):
    NAMED = auto()
    ENVIRONMENT = auto()
    BY_ITSELF = auto()
    """An overlay or a chart that nothing delivers."""


class Place(NamedTuple):
    sort: Sort
    name: str
    """A folder is named from the repository's root, so that its place is the same in the base."""


class Places:
    def __init__(self, root: str, declared: Sequence[ClusterSettings]) -> None:
        self._root, self._declared = root, declared
        self._environments: dict[str, Place] = {}

    def of(self, bundle: Bundle) -> list[Place]:
        if names := grouping.names_of(bundle, self._declared):
            return [Place(Sort.NAMED, name) for name in names]
        top = bundle.lineage()[0]
        if top.kind is SourceKind.FILE:
            return [self._environment(top.home.rpartition(os.sep)[0])]
        return [Place(Sort.BY_ITSELF, top.home.removeprefix(self._root))]

    def of_file(self, path: str) -> list[Place]:
        if self._declared:
            return self.of(Bundle(SourceKind.FILE, "", path))
        return [self._environment(path.rpartition(os.sep)[0])]

    def _environment(self, folder: str) -> Place:
        if folder not in self._environments:
            name = folders.environment_of(folder, self._root).removeprefix(self._root)
            self._environments[folder] = Place(Sort.ENVIRONMENT, name)
        return self._environments[folder]
