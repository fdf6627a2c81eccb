"""What a deployer may look at, besides the object that it was given."""

import hashlib
import json
from collections.abc import Container
from dataclasses import dataclass, field

from karplint.snapshot.listing import ancestors
from karplint.sources.manifest import Bundle, Manifest
from karplint.sources.workspace import Workspace

_REFERENCED_KINDS = ("GitRepository", "OCIRepository", "HelmRepository", "HelmChart", "ConfigMap", "Secret")


@dataclass(eq=False)
class Context:
    workspace: Workspace
    not_manifests: Container[str] = ()
    """The templates, values files and patches of the repository."""
    _referenced: dict[tuple[str, str], list[Manifest]] = field(default_factory=dict)

    def remember(self, bundle: Bundle) -> None:
        """Lets `find` see a bundle's objects."""
        for manifest in bundle.manifests:
            if manifest.kind in _REFERENCED_KINDS:
                self._referenced.setdefault((manifest.kind, manifest.name), []).append(manifest)

    def find(self, kind: str, name: str, near: Manifest) -> Manifest | None:
        """The nearest object of this name: in the same bundle, under the same root, or in the closest folder.

        A Secret is never found, so that its values cannot end up in a report.
        """
        return None if kind == "Secret" else self._nearest(kind, name, near)

    def digest(self, kind: str, name: str, near: Manifest) -> str:
        """A text that changes when the object does, and shows nothing of it."""
        found = self._nearest(kind, name, near)
        content = [found.obj.get(key) for key in ("data", "stringData")] if found else None
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()

    def _nearest(self, kind: str, name: str, near: Manifest) -> Manifest | None:
        root = near.bundle.lineage()[0]

        def nearness(candidate: Manifest) -> tuple[bool, bool, int]:
            shared_path = {*ancestors(candidate.bundle.home)} & {*ancestors(near.bundle.home)}
            return candidate.bundle is near.bundle, candidate.bundle.lineage()[0] is root, len(shared_path)

        ranked = sorted(self._referenced.get((kind, name), ()), key=nearness, reverse=True)
        # Another cluster's ConfigMap would give wrong values, so with a tie there is no evidence.
        tied = [candidate for candidate in ranked if nearness(candidate) == nearness(ranked[0])]
        return ranked[0] if ranked and all(candidate.obj == ranked[0].obj for candidate in tied) else None
