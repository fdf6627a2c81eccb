"""What a cluster shows of its providers beyond AWS's install: their releases, and their CRDs."""

import contextlib
import marshal
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from karplint.clusters.group import Group
from karplint.clusters.saved_files import KIND, SavedCrds, crd_in
from karplint.karpenter import Release, providers, releases
from karplint.karpenter.providers import Provider
from karplint.kube import Object, string
from karplint.kube.names import split_image
from karplint.model import Manifest
from karplint.sources.installs import containers_of
from karplint.system import KarplintError

if TYPE_CHECKING:
    from karplint.karpenter.by_crd import Crd


class FoundCrd(NamedTuple):
    crd: "Crd"
    manifest: Manifest


class Crds:
    """Finds the CRD of an object: among those that the user names, then in Git, then in the live export."""

    def __init__(self, named: SavedCrds | None, in_git: Group, running: Sequence[Manifest] = ()) -> None:
        self._named, self._in_git, self._running = named, in_git, running
        self._found: dict[tuple[str, str, str, bool], FoundCrd | None] = {}

    def of(self, manifest: Manifest, provider: Provider, is_known: bool) -> FoundCrd | None:
        """For a release that `is_known`, karplint's own facts hold unless the user names a CRD."""
        key = (manifest.group, manifest.kind, provider.name, is_known)
        if key not in self._found:
            self._found[key] = self._find(manifest, provider, is_known)
        return self._found[key]

    def _find(self, manifest: Manifest, provider: Provider, is_known: bool) -> FoundCrd | None:
        named = _defining(manifest, self._named.manifests if self._named else (), provider)
        if named:
            return FoundCrd(crd_in(named[-1]), named[-1])
        for candidates in () if is_known else (self._in_git.of_kind(KIND), self._running):
            copies = [one for one in _defining(manifest, candidates, provider) if not one.origin.is_sketch]
            # Files that only share a folder may be the CRDs of several releases.
            if copies and all(_versions(copy.obj) == _versions(copies[0].obj) for copy in copies):
                with contextlib.suppress(KarplintError):
                    return FoundCrd(crd_in(copies[0]), copies[0])
        return None


def _defining(manifest: Manifest, candidates: Sequence[Manifest], provider: Provider) -> list[Manifest]:
    def is_another_providers(crd: Manifest) -> bool:
        """Each provider writes its own labels into the CRD of NodePool."""
        text = marshal.dumps(_versions(crd.obj))
        named = [one for one in providers.PROVIDERS if f"{one.class_kind.group}/".encode() in text]
        return manifest.group == "karpenter.sh" and bool(named) and provider.is_known and provider not in named

    wanted = (manifest.group, manifest.kind)
    same = (one for one in candidates if (string(one.obj, "spec", "group"), _kind(one.obj)) == wanted)
    return [one for one in same if not is_another_providers(one)]


def _kind(crd: Object) -> str:
    return string(crd, "spec", "names", "kind")


def _versions(crd: Object) -> Any:
    return crd["spec"].get("versions")


def installed_releases(group: Group, provider: Provider) -> Iterator[tuple[Release, str]]:
    """The releases of a provider's controllers and remote charts, each with where it is written."""
    if not provider.image:
        return
    for deployment in group.of_kind("Deployment"):
        for path, container in containers_of(deployment):
            repository, tag = split_image(string(container, "image"))
            if re.search(provider.image, repository) and (release := _whole_release(tag)):
                yield release, str(deployment.locate((*path, "image")))
    for chart in group.unfetched_charts:
        version = string(chart.values, "controller", "image", "tag") or chart.version
        if (
            chart.name == "karpenter"
            and re.search(provider.image, chart.address)
            and (release := _whole_release(version))
        ):
            yield release, str(chart.declared_at)


def _whole_release(written: str) -> Release | None:
    return releases.find_release(written) if written.count(".") >= 2 else None
