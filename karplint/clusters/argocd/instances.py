"""Finds the Argo CD that runs each tree of Applications: its settings, its release and its projects.

They are often in another cluster than the Applications' objects, or in no cluster at all.
"""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from karplint.model import Manifest, SourceKind
from karplint.sources.argocd import release, settings
from karplint.sources.argocd.settings import Settings
from karplint.sources.index.discovery import Index
from karplint.sources.index.entry import Entry, version_of
from karplint.sources.workspace import Workspace
from karplint.system import ancestors, grouped, is_within
from karplint.system.cache import digest_of

_Item = TypeVar("_Item")
_Held = tuple[Entry | None, _Item]
"""Something with the root of the tree of Applications that delivers it, if one does."""


@dataclass
class Instance:
    settings: Settings = field(default_factory=Settings)
    releases: Sequence[release.Version] = ()
    """Several, if the repository does not show which install is this one."""
    projects: dict[str, list[Manifest]] = field(default_factory=dict)
    has_scoped_secrets: bool = False
    """A repository or a cluster may be allowed in a project that does not list it."""


class Instances:
    def __init__(self, index: Index, workspace: Workspace) -> None:
        self._index, self._workspace = index, workspace
        self._by_root: dict[Entry | None, Instance] = {}

    def of(self, root: Entry) -> Instance:
        own = root if root in self._roots_with_holders else None
        if own not in self._by_root:
            self._by_root[own] = self._instance(own)
        return self._by_root[own]

    def is_applied(self, root: Entry) -> bool:
        """Whether someone can be taken to apply, by hand, the Applications at the top of a tree."""
        if self._is_in_a_sample(root):
            return False
        if not root.is_a_file or root in self._roots_of_several_levels:
            return True
        if not self._folders_of_applications.isdisjoint(ancestors(root.home)):
            return False
        # Where parents deliver the Applications, only what stands beside a parent is applied by hand.
        folders = self._folders_of_roots
        return not folders or "ApplicationSet" in root.summary.names or os.path.dirname(root.home) in folders

    def version_for(self, entries: Sequence[Entry]) -> str:
        """A digest of all that this class tells about the Applications among some entries."""
        roots = dict.fromkeys(entry.lineage()[0] for entry in entries if entry.summary.kind == SourceKind.ARGOCD)
        return digest_of(self.version, list(map(self.is_applied, roots))) if roots else "none"

    @cached_property
    def version(self) -> str:
        digests = [(root and root.home, self._workspace.snapshot.digest(path)) for root, path in self._files]
        return digest_of(digests, version_of(self.sources) or self._workspace.session.id)

    @property
    def sources(self) -> list[Entry]:
        """Those with an install, with settings or with projects."""
        return [entry for _, entry in self._holders]

    def _instance(self, root: Entry | None) -> Instance:
        def nearest(held: Iterable[_Held[_Item]]) -> list[_Item]:
            """What another tree delivers counts only if this tree has none of its own."""
            listed = list(held)
            has_its_own = root is not None and any(holder is root for holder, _ in listed)
            return [item for holder, item in listed if not has_its_own or holder in (root, None)]

        bundles = [(holder, entry.bundle) for holder, entry in self._holders]
        manifests = [(holder, manifest) for holder, bundle in bundles for manifest in bundle.manifests]
        in_bundles = [(holder, data) for holder, bundle in bundles for data in settings.settings_in(bundle)]
        in_files = [
            (holder, one.data) for holder, path in self._files for one in self._workspace.source(path).documents
        ]
        instance = Instance(has_scoped_secrets=any(settings.may_widen_a_project(one) for _, one in manifests))
        for data in nearest([*in_bundles, *in_files]):
            instance.settings.add(data)
        instance.releases = nearest((holder, one) for holder, bundle in bundles for one in release.releases_in(bundle))
        projects = grouped((one.name, (holder, one)) for holder, one in manifests if settings.is_a_project(one))
        instance.projects = {name: nearest(copies) for name, copies in projects.items()}
        return instance

    @cached_property
    def _holders(self) -> list[_Held[Entry]]:
        found = (entry for entry in self._index.entries if entry.summary.configures_argo_cd)
        return [(self._tree_of(entry), entry) for entry in found if not self._is_in_a_sample(entry.lineage()[0])]

    @cached_property
    def _files(self) -> list[_Held[str]]:
        paths = set(self._index.with_argo_cds_settings)
        delivered = (entry for entry in self._index.entries if paths and self._tree_of(entry))
        held = {
            (self._tree_of(entry), path): None for entry in delivered for path in sorted(paths.intersection(entry.read))
        }
        loose = sorted(paths.difference(path for _, path in held))
        return [*held, *((None, path) for path in loose if not self._is_a_sample(path))]

    @cached_property
    def _roots_with_holders(self) -> set[Entry | None]:
        return {root for root, _ in (*self._holders, *self._files)}

    @cached_property
    def _parents(self) -> list[Entry]:
        """The sources, other than plain files, that hold Applications."""
        parents = (entry.parent for entry in self._index.entries if entry.summary.kind == SourceKind.ARGOCD)
        return [parent for parent in dict.fromkeys(parents) if parent and not parent.is_a_file]

    @cached_property
    def _folders_of_applications(self) -> set[str]:
        return {entry.home for entry in self._parents if entry.home != self._workspace.root}

    @cached_property
    def _roots_of_several_levels(self) -> set[Entry]:
        return {entry.lineage()[0] for entry in self._parents}

    @cached_property
    def _folders_of_roots(self) -> set[str]:
        """Those with the file of an Application that delivers others. One that delivers itself counts."""
        parents = (one for one in self._parents if one.summary.kind == SourceKind.ARGOCD)
        roots = (root for root in {one.lineage()[0] for one in parents} if not self._is_in_a_sample(root))
        return {os.path.dirname(root.home) if root.is_a_file else root.home for root in roots}

    def _is_in_a_sample(self, root: Entry) -> bool:
        """What Terraform or helmfile delivers is applied wherever it lies."""
        is_by_hand = root.summary.kind in (SourceKind.FILE, SourceKind.OVERLAY, SourceKind.CHART)
        return is_by_hand and self._is_a_sample(root.home if root.is_a_file else os.path.join(root.home, "_"))

    def _is_a_sample(self, path: str) -> bool:
        """Whoever names a folder of examples wants them checked."""
        workspace = self._workspace
        top = max((workspace.root, *(one for one in workspace.named_folders if is_within(path, one))), key=len)
        return workspace.conventions.role_of(path, top, test_is_a_stage=True).reaches_no_cluster

    def _tree_of(self, entry: Entry) -> Entry | None:
        return root if (root := entry.lineage()[0]) in self._roots else None

    @cached_property
    def _roots(self) -> set[Entry]:
        return {entry.lineage()[0] for entry in self._index.entries if entry.summary.kind == SourceKind.ARGOCD}
